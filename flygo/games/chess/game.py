"""Chess as a `Game`."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import chess

from flygo.arrays import FloatArray, IntArray
from flygo.errors import FlygoError
from flygo.games.chess import evaluators, notation, pgn, puzzles
from flygo.games.chess.encoder import ChessEncoder
from flygo.games.chess.state import ChessState, decode_action, get_phase, list_actions
from flygo.games.protocols import Evaluator, FeatureEncoder, Game, GameRecord, IllegalMoveError, Puzzle
from flygo.randomness import draw_integer

OPENING_PLY_COUNT = 4


@dataclass(frozen=True)
class ChessGame:
    name = "chess"
    side_names = ("white", "black")
    default_teacher = None
    ladder = ("random", "greedy")
    record_formats = ("pgn",)

    def __str__(self) -> str:
        return "chess"

    @property
    def options(self) -> Mapping[str, Any]:
        return {}

    @property
    def evaluators(self) -> Mapping[str, Evaluator]:
        return {"greedy": evaluators.evaluate_greedy}

    def create_state(self, start: str = "", actions: Iterable[int] = ()) -> ChessState:
        return ChessState(start, actions)

    def parse_position(self, text: str, start: str = "") -> ChessState:
        """Return the state after `text`: SAN or UCI moves, with or without move numbers, or one game in PGN."""
        state = ChessState(start)
        for index, record in enumerate(pgn.parse_pgn(self, text.splitlines(), start=state.start)):
            if record.fault or index:
                raise IllegalMoveError(
                    record.fault.removeprefix("game 1, line 1: ") or "Expected one game, got several."
                )
            state = ChessState(record.start, record.actions)
        return state

    def format_action(self, action: int) -> str:
        return decode_action(action).uci()

    def parse_action(self, state: ChessState, text: str) -> int:
        return notation.parse_action(state, text)

    def get_encoder(self, name: str | None = None, version: int | None = None) -> FeatureEncoder:
        encoder = ChessEncoder()
        if name not in (None, encoder.name) or version not in (None, encoder.version):
            raise FlygoError(
                f"Chess has the encoder {encoder.name!r}, version {encoder.version}, not {name!r}, version {version}. "
                "Update flygo, or train a new fly."
            )
        return encoder

    def generate_opening(self, seed: int) -> ChessState:
        """Return four random plies that give no check and offer no capture, so that neither side starts ahead."""
        state = ChessState()
        for attempt in itertools.count():
            moves = [move for move in list(state.board.legal_moves) if _is_quiet_move(state.board, move)]
            if not moves:
                state = ChessState()
                continue
            state.apply_action(list_actions(moves)[draw_integer(len(moves), seed, "opening", attempt)])
            if len(state.actions) == OPENING_PLY_COUNT:
                break
        return state

    def get_symmetric_actions(self, actions: Sequence[int]) -> list[list[int]]:
        return [list(actions)]

    def get_phase(self, state: ChessState) -> str:
        return get_phase(state.board)

    def find_safe_actions(self, state: ChessState) -> IntArray:
        return evaluators.find_safe_actions(state)

    def estimate_position_values(self, record: GameRecord) -> FloatArray:
        return evaluators.estimate_position_values(record)

    def read_records(self, path: Path) -> Iterator[GameRecord]:
        return pgn.read_pgn(self, path)

    def format_records(self, records: Sequence[GameRecord], record_format: str) -> bytes:
        if record_format not in self.record_formats:
            raise FlygoError(f"record_format must be pgn for chess, got {record_format[:20]!r}.")
        return pgn.format_pgn(records)

    def read_puzzles(self, path: Path) -> list[Puzzle]:
        return puzzles.read_puzzles(path)

    def generate_puzzles(self, count_per_kind: int, seed: int) -> list[Puzzle]:
        return puzzles.generate_puzzles(count_per_kind, seed)


def _is_quiet_move(board: chess.Board, move: chess.Move) -> bool:
    if board.piece_type_at(move.from_square) in (chess.KING, chess.ROOK):
        return False
    board.push(move)
    is_quiet = not board.is_check() and not any(board.generate_legal_captures())
    board.pop()
    return is_quiet


def create_game(**options: Any) -> Game:
    if options:
        raise FlygoError(f"Chess has no options, got {', '.join(options)}. They apply to Gomoku only.")
    return ChessGame()
