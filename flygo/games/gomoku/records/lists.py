"""Lists with one position a line: pos strings (`h8i9g7`) or Gomocup's offsets from the centre (`0,0, 1,1`).

A game with move numbers (`1. h8 i9`) may span several lines.
"""

import re
from collections.abc import Iterator

from flygo.errors import FlygoError
from flygo.games.gomoku.records.record import Record, Transcript

_SEPARATOR = r"""[\s,;|"']"""
_COMMENT = re.compile(r"#(?![A-Z/0]+[!?]|N/A).*")  # A spreadsheet's error, such as #REF!, replaces a lost move.
_BLANK = re.compile(rf"{_SEPARATOR}*+(?:{_COMMENT.pattern})?|sep=.")
_POINT = re.compile(r"([a-z])([0-9]{1,2})")
_MOVE_NUMBER = re.compile(r"(?<![a-z0-9])([0-9]{1,4})[.)]")
_POINTS = re.compile(rf"{_SEPARATOR}*+(?:(?:[0-9]++[.)]{_SEPARATOR}*+)?[a-z][0-9]{{1,2}}+{_SEPARATOR}*+)++")
_OFFSET = re.compile(r"[-+]?[0-9]{1,2}")
_OFFSETS = re.compile(rf"{_SEPARATOR}*+(?:[-+]?[0-9]{{1,2}}+(?:{_SEPARATOR}++|$))++")
_NO_MOVES = "-"


def _normalize_text(text: str) -> str:
    return _COMMENT.sub("", text).strip().lower().replace("\N{MINUS SIGN}", "-")


def _find_move_numbers(line: str) -> list[int]:
    """Return the move numbers in `line`. A number before more than two moves labels a whole game instead."""
    pieces = _MOVE_NUMBER.split(line)
    is_move_list = all(len(_POINT.findall(moves)) <= 2 for moves in pieces[2::2])
    return list(map(int, pieces[1::2])) if is_move_list else []


def split_games(text: str) -> Iterator[tuple[str, str]]:
    """Yield each game's label and text. A line continues the game if it continues the game's move numbers."""
    label, game_lines, next_number, first_move = "", list[str](), -1, ""
    for line_number, line in enumerate(text.splitlines(), 1):
        if _BLANK.fullmatch(line):
            continue
        normalized_line = _normalize_text(line)
        numbers, move = _find_move_numbers(normalized_line), _POINT.search(normalized_line)
        if next_number > 0 and _POINT.fullmatch(normalized_line):
            game_lines.append(line)  # White's last move, wrapped onto a line of its own.
            continue
        # A numbered list of short openings also counts up, but repeats its first move.
        if numbers[:1] != [next_number] or (move and move[0] == first_move and len(game_lines) == 1):
            if game_lines:
                yield label, "\n".join(game_lines)
            label, game_lines, first_move = f"line {line_number}", [], move[0] if move else ""
        game_lines.append(line)
        next_number = numbers[-1] + 1 if numbers else -1
    if game_lines:
        yield label, "\n".join(game_lines)


def parse_game(text: str) -> Transcript:
    moves = _normalize_text(text)
    if moves == _NO_MOVES or _POINTS.fullmatch(moves):
        return Transcript([(ord(letter) - ord("a"), int(row) - 1) for letter, row in _POINT.findall(moves)])
    if _OFFSETS.fullmatch(moves) and len(offsets := _OFFSET.findall(moves)) % 2 == 0:
        return Transcript(list(zip(map(int, offsets[::2]), map(int, offsets[1::2]), strict=True)), is_centred=True)
    invalid_line = next((line for line in text.splitlines() if not _POINTS.fullmatch(_normalize_text(line))), text)
    raise FlygoError(
        f'{invalid_line[:40]!r} is neither moves such as "h8i9" nor pairs of offsets such as "0,0, 1,1". '
        "Correct it or start it with #, or give a psq or SGF file."
    )


def format_game(record: Record) -> str:
    return ("".join(map(record.rules.format_point, record.moves + record.illegal_moves)) or _NO_MOVES) + "\n"
