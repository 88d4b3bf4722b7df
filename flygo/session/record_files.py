"""Reads an uploaded record file of either game."""

import itertools
from collections.abc import Callable
from dataclasses import replace

from flygo.errors import FlygoError
from flygo.games.chess.pgn import parse_pgn
from flygo.games.gomoku.game import convert_record
from flygo.games.gomoku.records import parse_records
from flygo.games.gomoku.records.text import decode_text
from flygo.games.protocols import GameRecord
from flygo.games.record_detection import detect_game_name
from flygo.games.registry import create_game


def parse_record_file(
    content: bytes, file_name: str, encoding: str | None, max_chess_games: int
) -> tuple[int, Callable[[int], GameRecord | FlygoError]]:
    """Return the number of games, and a function from an index to that game, or to its error."""
    if detect_game_name(file_name, content) == "chess":
        text = decode_text(content, encoding or "utf-8")
        games = list(itertools.islice(parse_pgn(create_game("chess"), text.splitlines(), file_name), max_chess_games))
        if not games:
            raise FlygoError(f"{file_name} contains no chess game.")
        return len(games), games.__getitem__
    records = parse_records(content, file_name, encoding=encoding)

    def read_game(index: int) -> GameRecord | FlygoError:
        try:
            record = records[index]
        except FlygoError as error:
            return error
        return replace(convert_record(record), fault=record.fault or record.warning)

    return len(records), read_game
