"""Gomoku as a `Game`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from flygo.arrays import IntArray
from flygo.errors import FlygoError
from flygo.games.gomoku import evaluators, openings, puzzle_files, puzzle_generator, safety_filter
from flygo.games.gomoku import records as record_files
from flygo.games.gomoku.board import FREESTYLE, Board, Rules
from flygo.games.gomoku.evaluators import TIC_TAC_TOE
from flygo.games.gomoku.expert import evaluate_expert
from flygo.games.gomoku.line_encoder import LineEncoder
from flygo.games.gomoku.records.record import format_result
from flygo.games.gomoku.threat_encoder import ThreatEncoder
from flygo.games.protocols import CandidateFeatures, Evaluator, FeatureEncoder, GameRecord, Puzzle


class CellEncoder(FeatureEncoder, Protocol):
    """A Gomoku encoder, which can also encode a board as a fly's eyes estimated it."""

    def encode_cells(self, state: Board, cells: IntArray) -> CandidateFeatures:
        """Encode `cells`, int8[size * size], in place of `state.cells`. There is no candidate if all are occupied."""


@dataclass(frozen=True)
class GomokuGame:
    rules: Rules = FREESTYLE

    name = "gomoku"
    side_names = ("black", "white")
    record_formats = record_files.FORMATS
    default_teacher = "expert"

    def __str__(self) -> str:
        return str(self.rules)

    @property
    def options(self) -> Mapping[str, Any]:
        return {"size": self.rules.size, "connect": self.rules.connect, "exact": self.rules.exact}

    @property
    def evaluators(self) -> Mapping[str, Evaluator]:
        by_name: dict[str, Evaluator] = {
            "clever": evaluators.evaluate_clever,
            "classic": evaluators.evaluate_classic,
            "teacher": evaluators.evaluate_teacher,
            "expert": evaluate_expert,
        }
        if self.rules.size == TIC_TAC_TOE.size:
            by_name["minimax"] = evaluators.evaluate_minimax
        return by_name

    @property
    def ladder(self) -> tuple[str, ...]:
        return (
            ("random", "clever", "classic", "minimax")
            if self.rules.size == TIC_TAC_TOE.size
            else ("random", "classic", "teacher", "expert")
        )

    def create_state(self, start: str = "", actions: Iterable[int] = ()) -> Board:
        if start:
            raise FlygoError(f"Gomoku starts from an empty board, so start must be empty, got {start[:40]!r}.")
        return Board(self.rules, actions)

    def parse_position(self, text: str, start: str = "") -> Board:
        return self.create_state(start, Board.from_text(text, self.rules).moves)

    def format_action(self, action: int) -> str:
        return self.rules.format_point(action)

    def parse_action(self, state: Board, text: str) -> int:
        return state.validate_action(self.rules.point(text.strip()))

    def get_encoder(self, name: str | None = None, version: int | None = None) -> CellEncoder:
        encoders: list[CellEncoder] = [ThreatEncoder(self.rules), LineEncoder(self.rules)]
        for encoder in encoders:
            if name in (None, encoder.name) and version in (None, encoder.version):
                return encoder
        known = ", ".join(f"{encoder.name} version {encoder.version}" for encoder in encoders)
        raise FlygoError(
            f"Gomoku has no encoder {name!r} of version {version}. It has {known}; upgrade flygo for others."
        )

    def generate_opening(self, seed: int) -> Board:
        return Board(self.rules, openings.generate_opening(self.rules, seed))

    def get_symmetric_actions(self, actions: Sequence[int]) -> list[list[int]]:
        grid = np.arange(self.rules.size**2).reshape(self.rules.size, -1)
        mappings = (np.rot90(mirrored, turns).ravel() for mirrored in (grid, grid.T) for turns in range(4))
        return [mapping[list(actions)].tolist() for mapping in mappings]

    def get_phase(self, state: Board) -> None:
        return None

    def find_safe_actions(self, state: Board) -> IntArray:
        return safety_filter.find_safe_actions(state)

    def read_records(self, path: Path) -> Iterator[GameRecord]:
        return map(convert_record, record_files.scan_records(path, self.rules))

    def format_records(self, records: Sequence[GameRecord], record_format: str) -> bytes:
        file_records = [
            record_files.Record(
                Rules(**record.game.options),
                record.actions,
                record.player_names[0],
                record.player_names[1],
                result=format_result(record.outcome),
            )
            for record in records
        ]
        return record_files.format_records(file_records, record_format)

    def read_puzzles(self, path: Path) -> list[Puzzle]:
        return puzzle_files.read_puzzles(path, self.rules)

    def generate_puzzles(self, count_per_kind: int, seed: int) -> list[Puzzle]:
        return puzzle_generator.generate_puzzles(self.rules, count_per_kind, seed)


def convert_record(record: record_files.Record) -> GameRecord:
    names = (record.black, record.white)
    return GameRecord(GomokuGame(record.rules), record.moves, "", names, record.get_outcome(), fault=record.fault)


def create_game(size: int = FREESTYLE.size, connect: int = FREESTYLE.connect, exact: bool = False) -> GomokuGame:
    return GomokuGame(Rules(size, connect, exact))
