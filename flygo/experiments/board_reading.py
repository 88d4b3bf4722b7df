"""Measures the accuracy with which a fly reads boards through its eyes."""

import time
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np

from flygo import randomness
from flygo.arrays import IntArray
from flygo.embodiment.vision.board_estimate import Vision
from flygo.errors import FlygoError
from flygo.games.gomoku.board import Board, Rules
from flygo.games.gomoku.game import GomokuGame
from flygo.games.gomoku.records import Record
from flygo.games.loop import GameLoop
from flygo.players.builtin import create_builtin_player
from flygo.progress import ProgressCallback, ignore_progress
from flygo.training.worker_pool import resolve_job_count

POINT_KINDS = ("empty", "black", "white")
_POSITIONS_PER_GAME = 5
_POSITIONS_PER_BATCH = 10


@dataclass(frozen=True, eq=False)
class ReadingResult:
    confusions: IntArray
    """int[position_count, actual kind, estimated kind]."""
    sample_count: int
    seconds: float

    def to_dict(self) -> dict[str, Any]:
        positions, total = len(self.confusions), self.confusions.sum(axis=0)
        misread = self.confusions.sum(axis=(1, 2)) - np.trace(self.confusions, axis1=1, axis2=2)
        kinds = {
            name: row[kind] / row.sum()
            for kind, (name, row) in enumerate(zip(POINT_KINDS, total, strict=True))
            if row.any()
        }
        return {
            "positions": positions,
            "points_right": float(total.trace() / total.sum()),
            "boards_right": float((misread == 0).mean()),
            "balanced_right": float(np.mean(list(kinds.values()))),
            "right_by_kind": {name: float(fraction) for name, fraction in kinds.items()},
            "points_wrong": int(misread.sum()),
            "glimpses_per_board": self.sample_count / positions,
            "ms_per_board": 1000 * self.seconds / positions,
        }


def generate_records(rules: Rules, position_count: int, seed: int) -> list[Record]:
    """Return enough games between built-in players to sample `position_count` positions from."""
    game, records = GomokuGame(rules), []
    black, white = players = [create_builtin_player(name, game) for name in ("classic", "teacher")]
    for index in range(-(-position_count // _POSITIONS_PER_GAME)):
        game_seed = randomness.derive_seed(seed, "sight game", index)
        state = GameLoop(game, players, game.generate_opening(game_seed), game_seed).run().state
        records.append(Record.from_board(Board(rules, state.actions), black.name, white.name))
    return records


def sample_positions(records: Iterable[Record], count: int, seed: int) -> list[IntArray]:
    """Return the cells of up to `count` positions, sampled uniformly from those after each move of each game."""
    prefixes = [(record, length) for record in records for length in range(1, len(record.moves) + 1)]
    if not prefixes:
        raise FlygoError("Those paths hold no recorded move. Give psq, SGF or pos files, or directories of them.")
    selected = np.sort(
        randomness.draw_permutation(randomness.derive_seed(seed, "positions"), np.arange(len(prefixes)))[:count]
    )
    return [
        Board(record.rules, record.moves[:length]).cells for record, length in (prefixes[each] for each in selected)
    ]


def read_boards(
    vision: Vision,
    positions: Sequence[IntArray],
    seed: int = 0,
    jobs: int | None = None,
    progress: ProgressCallback = ignore_progress,
) -> ReadingResult:
    """Scan each position, from the two sides in turn. The result is the same for any number of `jobs`."""
    worker_count = min(resolve_job_count(jobs), len(positions))
    forks = [vision.copy_for_fly(vision.fly.fork()) for _ in range(worker_count)]
    confusions = np.zeros((len(positions), len(POINT_KINDS), len(POINT_KINDS)), np.int32)
    sample_counts, seconds = np.zeros((2, len(positions)))

    def read_positions(fork: Vision, indices: range) -> None:
        for index in indices:
            started = time.perf_counter()
            estimate = fork.scan_board(fork.get_scene(positions[index]), index % 2, randomness.derive_seed(seed, index))
            np.add.at(confusions[index], (positions[index], estimate.cells), 1)
            sample_counts[index], seconds[index] = estimate.sample_count, time.perf_counter() - started

    with ThreadPoolExecutor(worker_count) as executor:
        for start in range(0, len(positions), _POSITIONS_PER_BATCH * worker_count):
            stop = min(start + _POSITIONS_PER_BATCH * worker_count, len(positions))
            list(
                executor.map(
                    read_positions, forks, [range(start + worker, stop, worker_count) for worker in range(worker_count)]
                )
            )
            progress("ReadingResult boards", stop, len(positions))
    return ReadingResult(confusions, int(sample_counts.sum()), float(seconds.sum()))
