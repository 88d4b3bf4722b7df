"""Piskvork's and Gomocup's records: a header, one move a line, then optional names, status and league."""

import re
from collections.abc import Iterator
from itertools import takewhile

from flygo.errors import FlygoError
from flygo.games.gomoku.board import FREESTYLE
from flygo.games.gomoku.records.record import Record, Transcript

HEADER = re.compile(r'\s*"?piskvor\w{0,9}\s+([0-9]{1,4})\s*x\s*([0-9]{1,4})', re.IGNORECASE)
_SECOND_SEAT_BEGAN = re.compile(r'.*:[0-9: APM]*["\s]*[,;\t]["\s]*1\b.*')
_MOVE = re.compile(r"(-?[0-9]{1,4})\s*[,;\t]\s*(-?[0-9]{1,4})(\s*[,;\t]\s*-?[0-9]+(?:[,;\t].*)?)?")
_QUOTED_CELL = re.compile(r'(?<![^,;\t])"([^"]*)"(?![^,;\t])')
_DAMAGED_MOVE = re.compile(r"-?[0-9][0-9.]*\s*[,;\t].*|[^,;\t]*[,;\t]\s*[0-9]+\s*[,;\t]\s*-?[0-9]+")
_STATUS = re.compile(r"-?[0-9]+")
_LEAGUE = re.compile(r"[012],([^\W\d][^,]+)")
_PADDING = " \t,;"


def split_games(text: str) -> Iterator[tuple[str, str]]:
    yield "game 1", text


def _strip_line(line: str) -> str:
    """Remove the quotes and the empty cells that a spreadsheet adds."""
    return _QUOTED_CELL.sub(r"\1", line).strip(_PADDING)


def _drop_cut_line(text: str, lines: list[tuple[int, str]], size: int) -> str:
    """Remove the last of `lines` if the file ends inside that move, and return the fault."""
    if len(lines) < 2 or text.rstrip(" \t")[-1] in "\r\n" or not (previous_move := _MOVE.fullmatch(lines[-2][1])):
        return ""
    line_number, line = lines[-1]
    # Where moves have a time, the row is complete only if a separator follows it.
    lacks_time = previous_move[3] and (move := _MOVE.fullmatch(line)) and not move[3] and text[-1] not in ",;\t"
    if not (lacks_time or line in map(str, range(1, size + 1))):
        return ""
    lines.pop()
    return f"The file is cut short in line {line_number}, {line!r}, inside move {len(lines) + 1}."


def parse_game(text: str) -> Transcript:
    header = HEADER.match(text)
    assert header, "the header identifies a file as psq"
    size = int(header[1])
    if size != int(header[2]):
        raise FlygoError(f"The board is {header[1]}x{header[2]}. Only square boards are supported.")
    stripped_lines = enumerate(map(_strip_line, text.splitlines()), 1)
    (_, header_line), *lines = [(line_number, line) for line_number, line in stripped_lines if line]
    fault = _drop_cut_line(text, lines, size)
    moves = [move for move in takewhile(bool, (_MOVE.fullmatch(line) for _, line in lines)) if move]
    trailer = [line for _, line in lines[len(moves) :]]
    if any(map(HEADER.match, trailer)):
        raise FlygoError("A psq file holds one game, and this has more. Split it, or use SGF.")
    league = _LEAGUE.fullmatch(trailer[-1]) if trailer else None
    names = trailer[:-1] if league else trailer
    has_later_moves = any(map(_MOVE.fullmatch, names)) or sum(bool(_DAMAGED_MOVE.fullmatch(name)) for name in names) > 2
    if has_later_moves or (names and _DAMAGED_MOVE.fullmatch(names[0])):
        fault = f"Move {len(moves) + 1} in line {lines[len(moves)][0]}, {names.pop(0)[:40]!r}, is not x,y,milliseconds."
        if has_later_moves:
            raise FlygoError(f"{fault} Correct or remove it.")
    names = names[:-1] if len(names) % 2 and _STATUS.fullmatch(names[-1]) else names
    seats = ["" if name == "?" else name for name in (names if len(names) > 1 else ["", ""])[:2]]
    black, white = reversed(seats) if _SECOND_SEAT_BEGAN.fullmatch(header_line[:200]) else seats
    coordinates = [(int(move[1]) - 1, int(move[2]) - 1) for move in moves]
    return Transcript(coordinates, size, league[1] if league else "", black, white, fault=fault)


def format_game(record: Record) -> str:
    size = record.rules.size
    lines = [f"Piskvorky {size}x{size}, 11:11, 0"]
    lines += [f"{column + 1},{row + 1},0" for column, row in record.list_coordinates()]
    if record.black or record.white:
        lines += [_format_name(record.black), _format_name(record.white)]
    lines.append("-1")
    if record.rules.exact or record.rules.connect != FREESTYLE.connect:
        # Only the league's name can hold the rule. With no preset opening, the result digit is the winner's colour.
        lines.append(f"{record.create_board().winner},{record.rule_name}")
    return "".join(f"{line}\r\n" for line in lines)


def _format_name(name: str) -> str:
    """Return `name` on one line that cannot be parsed as a move, a header or a league."""
    line = _strip_line(" ".join(name.split()))
    return f"({line})" if _DAMAGED_MOVE.fullmatch(line) or line.startswith('"') or HEADER.match(line) else line or "?"
