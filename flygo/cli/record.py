"""flygo record: read or convert a game record of either game."""

import argparse
from pathlib import Path
from typing import Any, NamedTuple

from flygo.cli import options
from flygo.cli.output import CommandResult
from flygo.errors import FlygoError


class _SelectedGame(NamedTuple):
    game_count: int
    data: dict[str, Any]
    title: str
    lines: list[str]
    output: bytes
    """The content for --to; empty without that option."""


def configure_parser(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="psq, SGF, pos, a list of openings, or PGN")
    parser.add_argument(
        "--game", type=options.create_integer_parser(1), default=1, metavar="N", help="default: the first"
    )
    parser.add_argument("--to", type=Path, metavar="FILE", help="write the game as .psq, .sgf or .pos; chess as .pgn")
    parser.add_argument("--force", action="store_true", help="let --to replace a file that holds other content")
    parser.add_argument("--encoding", metavar="NAME", help="of the file, such as gbk (default: as it says, or UTF-8)")
    options.add_rules_options(parser)


def run(arguments: argparse.Namespace) -> CommandResult:
    from flygo.atomic_io import write_output_files
    from flygo.games.gomoku.records.text import read_bytes
    from flygo.games.record_detection import detect_game_name

    content = read_bytes(arguments.file)
    game_name = detect_game_name(arguments.file.name, content)
    selected = _read_chess_game(arguments) if game_name == "chess" else _read_gomoku_game(arguments, content)
    lines = [f"Game {arguments.game} of {selected.game_count}: {selected.title}", *filter(None, selected.lines)]
    if arguments.to:
        if arguments.to.exists() and arguments.to.samefile(arguments.file):
            raise FlygoError(f"--to would overwrite {arguments.file}, which is being read. Choose another name.")
        write_output_files({arguments.to: selected.output}, arguments.force)
        lines.append(f"Written to {arguments.to}")
    data = {"game": arguments.game, "games": selected.game_count, "game_name": game_name, **selected.data}
    return CommandResult(data, "\n".join(lines))


def _require_game_number(arguments: argparse.Namespace, game_count: int) -> None:
    if arguments.game > game_count:
        raise FlygoError(f"{arguments.file} has no game {arguments.game}. Use --game 1 to {game_count}.")


def _get_output_format(path: Path) -> str:
    return path.suffix.lower().removeprefix(".")


def _read_gomoku_game(arguments: argparse.Namespace, content: bytes) -> _SelectedGame:
    from flygo.games.gomoku.board import COLOUR_NAMES
    from flygo.games.gomoku.records import format_records, parse_records

    overrides = {name: getattr(arguments, name) for name in ("size", "connect", "exact", "encoding")}
    records = parse_records(content, str(arguments.file), **overrides)
    _require_game_number(arguments, len(records))
    record = records[arguments.game - 1]
    rules, board = record.rules, record.create_board()
    if arguments.size not in (None, rules.size):
        raise FlygoError(f"{arguments.file} says that its board is {rules.size}x{rules.size}. Leave out --size.")
    data = {
        "size": rules.size,
        "size_is_guess": record.size_is_guess,
        "connect": rules.connect,
        "exact": rules.exact,
        "black": record.black,
        "white": record.white,
        "moves": [rules.format_point(point) for point in record.moves],
        "winner": COLOUR_NAMES[board.winner],
        "result": record.result or None,
        "illegal_move": rules.format_point(record.illegal_moves[0]) if record.illegal_moves else None,
        "fault": record.fault or None,
        "warning": record.warning or None,
    }
    ending = ("A draw" if board.is_over else "No winner on the board", "Black wins", "White wins")[board.winner]
    lines = [
        "The file stores no size; pass --size if this one is wrong." if record.size_is_guess else "",
        f"Black {record.black!r}, white {record.white!r}" if record.black or record.white else "",
        record.warning,
        str(board),
        f"{ending} after {len(board.moves)} moves.",
        f"Recorded result: {record.result!r}" if record.result else "",
        record.fault,
    ]
    output = format_records([record], _get_output_format(arguments.to)) if arguments.to else b""
    return _SelectedGame(len(records), data, str(rules), lines, output)


def _read_chess_game(arguments: argparse.Namespace) -> _SelectedGame:
    from flygo.games.chess.files import read_lines
    from flygo.games.chess.pgn import parse_pgn
    from flygo.games.chess.state import ChessState
    from flygo.games.gomoku.records.text import decode_text, read_bytes
    from flygo.games.registry import create_game

    if options.parse_rules(arguments):
        raise FlygoError(f"{arguments.file} holds chess, to which --size, --connect and --exact do not apply.")
    game, game_count, record = create_game("chess"), 0, None
    text_lines = read_lines(arguments.file)
    if arguments.encoding:
        text_lines = iter(decode_text(read_bytes(arguments.file), arguments.encoding).splitlines())
    for game_count, candidate in enumerate(parse_pgn(game, text_lines, str(arguments.file)), 1):
        record = candidate if game_count == arguments.game else record
    if not game_count:
        raise FlygoError(f"{arguments.file} holds no game. Give a PGN, psq, SGF or pos file.")
    _require_game_number(arguments, game_count)
    assert record is not None
    board, (white, black) = ChessState(record.start, record.actions).board, record.player_names
    result = record.outcome and {0: "1-0", 1: "0-1", None: "1/2-1/2"}[record.outcome.winner]
    data = {
        "size": 8,
        "white": white,
        "black": black,
        "ratings": list(record.ratings),
        "start": record.start or None,
        "fen": board.fen(),
        "moves": list(map(game.format_action, record.actions)),
        "winner": "none"
        if not record.outcome or record.outcome.winner is None
        else game.side_names[record.outcome.winner],
        "result": result,
        "fault": record.fault or None,
    }
    lines = [
        f"White {white!r}, black {black!r}" if white or black else "",
        record.start and f"From {record.start}",
        board.root().variation_san(board.move_stack),
        f"{result or 'No result'} after {len(record.actions)} plies.",
        record.fault,
    ]
    output = game.format_records([record], _get_output_format(arguments.to)) if arguments.to else b""
    return _SelectedGame(game_count, data, str(game), lines, output)
