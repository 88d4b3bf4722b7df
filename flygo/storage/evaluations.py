"""Stored exam results. Each belongs to the state that was evaluated, and is shown for that state's descendants."""

import time
from pathlib import Path
from typing import Any, Self, TypeAlias

import msgspec
import xxhash

from flygo.atomic_io import open_atomic
from flygo.storage.training_log import truncate_to_game

EvaluationResult: TypeAlias = dict[str, Any]
"""The result of an exam, with `games`: the fly's game count when it was evaluated."""

_DIRECTORY = "exams"
UNVERSIONED_FILE = "exam.json"
"""Version 0.1's single result, which identifies its state by the game count alone."""


class StateId(msgspec.Struct, frozen=True):
    """Identifies a state by its individual and its training log. Neither a rename nor a copy changes it."""

    seed: int
    games: int
    log_byte_count: int
    log_hash: str

    @classmethod
    def from_log(cls, seed: int, games: int, log: bytes) -> Self:
        return cls(seed, games, len(log), xxhash.xxh3_64_hexdigest(log))

    def is_ancestor_of(self, history: "History") -> bool:
        """Return whether this is the last state of `history` or an earlier one."""
        expected = StateId.from_log(history.seed, self.games, history.log[: self.log_byte_count])
        return self.games <= history.games and self == expected


class History(msgspec.Struct, frozen=True):
    """A saved state with its complete training log."""

    seed: int
    games: int
    log: bytes

    def identify_state(self, games: int | None = None) -> StateId:
        """Return the id of the last state, or of the state after `games` games."""
        if games is None:
            return StateId.from_log(self.seed, self.games, self.log)
        return StateId.from_log(self.seed, games, truncate_to_game(self.log, games))


class _Record(msgspec.Struct):
    state: StateId
    result: EvaluationResult


def write_evaluation(directory: Path, state: StateId, result: EvaluationResult) -> None:
    """Add a result in a file of its own, so that the fly's lock is not needed."""
    numbers = [int(path.stem) + 1 for path in _list_record_paths(directory)]
    with open_atomic(directory / _DIRECTORY / f"{max([time.time_ns(), *numbers])}.json") as file:
        file.write(msgspec.json.encode(_Record(state, {**result, "games": state.games})))


def read_evaluations(directory: Path, history: History) -> list[EvaluationResult]:
    """Return the results of the states in `history`, oldest first. Unreadable files are skipped."""
    records = [_read_unversioned_record(directory, history)]
    records += [_decode_file(path, _Record) for path in _list_record_paths(directory)]
    results = [record.result for record in records if record and record.state.is_ancestor_of(history)]
    return sorted(results, key=lambda result: result["games"])


def migrate_evaluation(directory: Path, history: History) -> None:
    """Bind version 0.1's result to its state, before `history` changes. The caller holds the fly's lock."""
    if record := _read_unversioned_record(directory, history):
        if not record.state.is_ancestor_of(history):
            # Its state was rolled back. The record is kept, and matches no history.
            record.state = msgspec.structs.replace(record.state, log_hash="")
        with open_atomic(directory / _DIRECTORY / "0.json") as file:
            file.write(msgspec.json.encode(record))
        (directory / UNVERSIONED_FILE).unlink()


def _read_unversioned_record(directory: Path, history: History) -> _Record | None:
    result = _decode_file(directory / UNVERSIONED_FILE, EvaluationResult)
    if not result or not isinstance(result.get("games"), int):
        return None
    return _Record(history.identify_state(result["games"]), result)


def _list_record_paths(directory: Path) -> list[Path]:
    paths = (path for path in (directory / _DIRECTORY).glob("*.json") if path.stem.isdecimal())
    return sorted(paths, key=lambda path: int(path.stem))


def _decode_file(path: Path, expected_type: Any) -> Any:
    try:
        return msgspec.json.decode(path.read_bytes(), type=expected_type)
    except (OSError, ValueError):
        return None
