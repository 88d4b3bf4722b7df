"""Converts archived games and uploaded records into replays and downloads."""

import itertools
import re
from collections.abc import Sequence
from typing import Any

import msgspec

from flygo.errors import FlygoError
from flygo.games.protocols import GameRecord, Outcome
from flygo.games.registry import create_game
from flygo.protocol.errors import ApiError, ErrorDetails, ErrorInfo
from flygo.protocol.responses import ArchivedGame, GameSummary, MoveLesson, OpenedRecord, RecordSummary
from flygo.session.game_views import get_game_view
from flygo.session.record_files import parse_record_file
from flygo.storage.game_archive import ArchiveRow, StoredGame

INDEX_LENGTH = 500


def summarize_game(row: ArchiveRow) -> GameSummary:
    game = row.game
    return GameSummary(row.number, row.time, game.game, game.black, game.white, game.winner, len(game.moves))


def _create_record(stored: StoredGame) -> GameRecord:
    game = create_game(stored.game, stored.rules)
    state = get_game_view(game).replay_moves(stored.moves)
    first, second = (getattr(stored, color) for color in game.side_names)
    winner = None if stored.winner == "none" else game.side_names.index(stored.winner)
    # Rows of release 0.1 have no reason, and there only a forfeit ended a game early.
    outcome = state.get_outcome() or Outcome(winner, stored.reason or "forfeit")
    return GameRecord(game, tuple(state.actions), "", (first, second), outcome)


def _describe_record(record: GameRecord) -> dict[str, Any]:
    """Return the fields of a `Replay`."""
    view, state = get_game_view(record.game), record.game.create_state(record.start)
    positions, notation = [view.describe_position(state)], []
    for action in record.actions:
        notation.append(view.format_notation(state, action))
        state.apply_action(action)
        positions.append(view.describe_position(state))
    outcome = record.outcome or state.get_outcome()
    return {
        "game": view.name,
        "rules": view.rules,
        "start": record.start,
        "moves": view.format_moves(state),
        "notation": notation,
        "positions": positions,
        "line": view.get_winning_line(state),
        **dict(zip(record.game.side_names, record.player_names, strict=True)),
        "winner": view.get_color(outcome.winner) if outcome and outcome.winner is not None else "none",
        "reason": outcome and outcome.reason,
    }


def describe_game(row: ArchiveRow) -> ArchivedGame:
    record = _create_record(row.game)
    return ArchivedGame(
        **_describe_record(record),
        number=row.number,
        time=row.time,
        length=len(record.actions),
        connectome=row.game.connectome,
        formats=list(record.game.record_formats),
        lessons=msgspec.convert(row.game.lessons, list[MoveLesson]),
    )


def export_game(row: ArchiveRow, record_format: str) -> tuple[str, bytes]:
    """Return the file's name and content."""
    record = _create_record(row.game)
    if record_format not in record.game.record_formats:
        formats = ", ".join(record.game.record_formats)
        raise ApiError("not_found", f"Game {row.number} has no format {record_format!r}. Use {formats}.")
    size = record.game.options.get("size")
    stem = f"flygo-{f'{size}x{size}' if size else record.game.name}-game-{row.number}"
    return f"{stem}.{record_format}", record.game.format_records([record], record_format)


def _describe_fault(message: str, file_name: str, number: int | None, is_partial: bool = False) -> ErrorInfo:
    text = message.replace(file_name, "", 1)
    line = re.search(r"\b[Ll]ine (\d+)", text)
    details = ErrorDetails(file=file_name, game=number, line=int(line[1]) if line else None)
    if "not a known encoding" in text:
        return ErrorInfo("refused", message, "unknown_encoding", details)
    if "encoding" in text:
        return ErrorInfo("refused", message, "record_encoding", details)
    return ErrorInfo("refused", message, "record_stops_early" if is_partial else "invalid_record", details)


def _summarize_record(record: GameRecord | FlygoError, file_name: str, number: int) -> RecordSummary:
    if isinstance(record, FlygoError):
        return RecordSummary(number, "", "", 0, _describe_fault(str(record), file_name, number))
    names = dict(zip(record.game.side_names, record.player_names, strict=True))
    fault = _describe_fault(record.fault, file_name, number, bool(record.actions)) if record.fault else None
    return RecordSummary(number, names["black"], names["white"], len(record.actions), fault)


def _select_number(index: Sequence[RecordSummary]) -> int:
    """Return the first game that has moves, or else the first that is intact, or else 1."""
    usable = itertools.chain((each for each in index if each.length), (each for each in index if not each.fault))
    return next(usable, index[0]).number


def open_record(content: bytes, file_name: str, number: int | None, encoding: str | None) -> OpenedRecord:
    try:
        game_count, read_game = parse_record_file(content, file_name, encoding, max(number or 0, INDEX_LENGTH))
    except FlygoError as error:
        raise ApiError.from_info(_describe_fault(str(error), file_name, None)) from error
    index = [_summarize_record(read_game(each), file_name, each + 1) for each in range(min(game_count, INDEX_LENGTH))]
    number = _select_number(index) if number is None else number
    if not 1 <= number <= game_count:
        message = f"{file_name} has no game {number}. Choose 1 to {game_count}."
        raise ApiError("refused", message, "record_game_missing", file=file_name, game=number, limit=game_count)
    record = read_game(number - 1)
    fault = _summarize_record(record, file_name, number).fault
    if isinstance(record, FlygoError):
        assert fault is not None
        raise ApiError.from_info(fault)
    return OpenedRecord(
        **_describe_record(record),
        number=number,
        games=game_count,
        index=index,
        warning=record.fault or None,
        fault=fault,
    )
