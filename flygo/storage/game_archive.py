"""The finished games of one session and its latest snapshot, in SQLite beside the saved flies."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import msgspec

from flygo.errors import FlygoError

MAX_GAME_COUNT = 100_000
LISTED_GAME_COUNT = 200
_LOCK_TIMEOUT_S = 0.5
_SCHEMA = """
    PRAGMA page_size = 1024;
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS games (number INTEGER PRIMARY KEY, time REAL NOT NULL, game TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS snapshot (id INTEGER PRIMARY KEY CHECK (id = 0), content BLOB NOT NULL);
"""


class StoredGame(msgspec.Struct, frozen=True):
    """The JSON of one row. Rows of release 0.1 lack the fields that have defaults, and read as Gomoku."""

    connectome: str
    rules: dict[str, Any]
    """`Game.options`."""
    black: str
    white: str
    winner: Literal["black", "white", "none"]
    moves: list[str]
    line: list[str]
    game: Literal["gomoku", "chess"] = "gomoku"
    reason: str | None = None
    lessons: list[Any] = []


class ArchiveRow(msgspec.Struct, frozen=True):
    number: int
    time: float
    game: StoredGame


class GameArchive:
    """Each write is committed before it returns, so it survives the death of the process."""

    def __init__(self, saves_directory: Path, max_game_count: int = MAX_GAME_COUNT) -> None:
        self._path = saves_directory / ".table" / "games.sqlite"
        self._max_game_count = max_game_count
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._translate_errors():
            self._database = sqlite3.connect(self._path, _LOCK_TIMEOUT_S, check_same_thread=False)
            self._database.executescript(_SCHEMA)

    def get_last_number(self) -> int:
        return int(self._execute_statement("SELECT coalesce(max(number), 0) FROM games")[0][0])

    def add_game(self, game: StoredGame) -> None:
        with self._translate_errors(), self._database:
            row = time.time(), msgspec.json.encode(game).decode()
            number = self._database.execute("INSERT INTO games (time, game) VALUES (?, ?)", row).lastrowid
            self._database.execute("DELETE FROM games WHERE number <= ? - ?", (number, self._max_game_count))

    def list_games(self) -> list[ArchiveRow]:
        """Return the latest games, newest first."""
        return self._select_games("ORDER BY number DESC LIMIT ?", LISTED_GAME_COUNT)

    def find_game(self, number: int) -> ArchiveRow | None:
        return next(iter(self._select_games("WHERE number = ?", number)), None)

    def read_snapshot(self) -> bytes | None:
        return next((bytes(content) for (content,) in self._execute_statement("SELECT content FROM snapshot")), None)

    def write_snapshot(self, content: bytes) -> None:
        self._execute_statement("INSERT OR REPLACE INTO snapshot VALUES (0, ?)", content)

    def close(self) -> None:
        self._database.close()

    def _select_games(self, clause: str, parameter: int) -> list[ArchiveRow]:
        rows = self._execute_statement(f"SELECT number, time, game FROM games {clause}", parameter)
        with self._translate_errors():
            return [ArchiveRow(row[0], row[1], msgspec.json.decode(row[2], type=StoredGame)) for row in rows]

    def _execute_statement(self, statement: str, *parameters: object) -> list[Any]:
        with self._translate_errors(), self._database:
            return self._database.execute(statement, parameters).fetchall()

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, msgspec.DecodeError) as error:
            raise FlygoError(
                f"Could not use the past games in {self._path}: {error}. "
                "Free some disk space, or move the file away if it is damaged."
            ) from error
