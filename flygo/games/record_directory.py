"""Writes each game of a match to a file of its own."""

import itertools
from pathlib import Path

from flygo.atomic_io import open_atomic
from flygo.games.protocols import GameRecord


class RecordDirectory:
    """Numbers its files after the existing ones, so that a second match overwrites nothing."""

    def __init__(self, directory: Path, record_format: str) -> None:
        directory.mkdir(parents=True, exist_ok=True)
        numbered_paths = (directory / f"game-{number:04}.{record_format}" for number in itertools.count(1))
        self._unused_paths = (path for path in numbered_paths if not path.exists())
        self._format = record_format

    def add_record(self, record: GameRecord) -> None:
        with open_atomic(next(self._unused_paths)) as file:
            file.write(record.game.format_records([record], self._format))
