"""Smart Game Format. Go libraries reject real Gomoku files, such as those with a property named `5A`."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, zip_longest
from typing import TypeAlias

from flygo.errors import FlygoError
from flygo.games.gomoku.board import MAX_SIZE
from flygo.games.gomoku.records.record import Coordinates, Record, Transcript, format_result
from flygo.games.gomoku.records.text import ENCODING_ADVICE, UNDECODABLE

MAX_DEPTH = 1000
"""Above the number of points on the largest board, because some editors open a branch at every move."""

START = re.compile(r"\(\s*+(?:;|[A-Z]{1,2}\s*+\[)")
"""Some programs omit the semicolon before the root node."""
_CHARSET = re.compile(rb"[(;\]\s]CA\[([\w-]{1,20})\]")
_VALUE = r"\[(?:[^\\\]]++|\\.)*+\]"
_VALUES = re.compile(_VALUE, re.DOTALL)
_UP_TO_BRACKET = re.compile(rf"(?:[^()\[]++|{_VALUE})*+([()])", re.DOTALL)
_TOKEN = re.compile(rf"[\s;(]*+(?:(\))|(\w++)((?:\s*+{_VALUE})++))", re.DOTALL)
_ESCAPE = re.compile(r"\\(?:\r\n|[\r\n]|(.))", re.DOTALL)
_POINT = re.compile(r"[a-z]{2}")
_SIZE = re.compile(r"([0-9]{1,4})(?::\1)?")
_USED_PROPERTIES = {"B", "W", "AB", "AW", "AE", "GM", "SZ", "RU", "PB", "PW", "RE"}
_MAX_SIZE_WITH_TT_PASS = 19

Property: TypeAlias = tuple[str, list[str]]


def find_stated_encoding(content: bytes) -> str | None:
    match = _CHARSET.search(content)
    return match[1].decode() if match else None


def split_games(text: str) -> Iterator[tuple[str, str]]:
    """Yield each game's label and text. A truncated game extends to the end, and is rejected when it is parsed."""
    number = position = 0
    while start := START.search(text, position):
        number, position, depth = number + 1, start.start() + 1, 1
        while depth and (bracket := _UP_TO_BRACKET.match(text, position)):
            position, depth = bracket.end(), depth + (1 if bracket[1] == "(" else -1)
            if depth > MAX_DEPTH:
                raise FlygoError(f"Variations nest more than {MAX_DEPTH} deep. Save the main line alone.")
        position = len(text) if depth else position
        yield f"game {number}", text[start.start() : position]


def _parse_main_line(game: str) -> list[Property]:
    """Return the properties along the first branch of every fork, which ends at the first closing bracket."""
    properties: list[Property] = []
    position = 0
    while token := _TOKEN.match(game, position):
        position = token.end()
        if token[1]:
            return properties
        if (name := token[2].upper()) in _USED_PROPERTIES:
            properties.append((name, [value[1:-1].strip() for value in _VALUES.findall(token[3])]))
    rest = game[position : position + 200].lstrip("(; \t\r\n")[:20]
    cause = f"{rest!r} is not a whole SGF property" if rest else "The file ends before the game's closing bracket"
    raise FlygoError(f"{cause}. If it was cut short, save it again; else correct it.")


def parse_game(game: str) -> Transcript:
    """In GBK and Shift-JIS a character's second byte may be a backslash or a bracket, which breaks the syntax."""
    if UNDECODABLE not in game:
        return _parse_transcript(game)
    with suppress(FlygoError):
        if not any(UNDECODABLE in value and "\\]" in value for value in _VALUES.findall(game)):
            transcript = _parse_transcript(game)
            if not transcript.fault:
                return transcript
    raise FlygoError(f"The game cannot be read, because its text is in another encoding. {ENCODING_ADVICE}")


def _parse_transcript(game: str) -> Transcript:
    properties = _parse_main_line(game)
    root = {name: _ESCAPE.sub(r"\1", values[0]) for name, values in properties if name not in ("B", "W")}
    if root.get("GM", "") not in ("", "4"):
        raise FlygoError(f"GM[{root['GM'][:9]}] marks another game. If this is Gomoku, change it to GM[4].")
    size_match = _SIZE.fullmatch(root.get("SZ", ""))
    if root.get("SZ") and not size_match:
        raise FlygoError(f"SZ[{root['SZ'][:9]}] is not the size of a square board. Use SZ[15], for example.")
    size = int(size_match[1]) if size_match else None
    coordinates, fault = _parse_moves(properties, ("", "tt") if (size or 0) <= _MAX_SIZE_WITH_TT_PASS else ("",))
    rule_name, black, white, result = (root.get(name, "") for name in ("RU", "PB", "PW", "RE"))
    return Transcript(coordinates, size, rule_name, black, white, fault=fault, result=result.strip("?"))


def _parse_moves(properties: list[Property], passes: tuple[str, ...]) -> tuple[list[Coordinates], str]:
    """Return the set-up stones as alternating moves, then the moves for as long as they alternate, and any fault."""
    first_move = next((index for index, (name, _) in enumerate(properties) if name in ("B", "W")), len(properties))
    black, white = (_parse_setup_stones(properties[:first_move], name) for name in ("AB", "AW"))
    if len(black) - len(white) not in (0, 1):
        raise FlygoError(
            f"{len(black)} black and {len(white)} white set-up stones cannot come from alternating moves. "
            "Give black as many as white, or one more."
        )
    coordinates = [stone for stone in chain(*zip_longest(black, white)) if stone]
    for name, values in properties[first_move:]:
        if name in ("AB", "AW", "AE"):
            return coordinates, f"Stones were added or removed by hand before move {len(coordinates) + 1}."
        if name in ("B", "W") and values[0].lower() not in passes:
            if name != "BW"[len(coordinates) % 2]:
                return coordinates, f"Move {len(coordinates) + 1} is out of turn: colours must alternate, black first."
            coordinates.append(_parse_point(values[0]))
    return coordinates, ""


def _parse_setup_stones(properties: list[Property], colour: str) -> list[Coordinates]:
    coordinates: list[Coordinates] = []
    for value in (value for name, values in properties if name == colour for value in values if value):
        coordinates += _expand_rectangle(value)
        if len(coordinates) > MAX_SIZE**2:
            raise FlygoError(f"{colour} lists more stones than any board holds. Correct the file.")
    return coordinates


def _expand_rectangle(value: str) -> Iterator[Coordinates]:
    first, _, last = value.partition(":")
    (left, top), (right, bottom) = _parse_point(first), _parse_point(last or first)
    return ((column, row) for row in range(top, bottom + 1) for column in range(left, right + 1))


def _parse_point(value: str) -> Coordinates:
    if not _POINT.fullmatch(letters := value.lower()):
        raise FlygoError(f"[{value[:9]}] is not a point. SGF writes two letters, such as [hh].")
    return ord(letters[0]) - ord("a"), ord(letters[1]) - ord("a")


def format_game(record: Record) -> str:
    result = record.result or format_result(record.get_outcome()) or "?"
    root = {"FF": 4, "GM": 4, "CA": "UTF-8", "SZ": record.rules.size, "RU": record.rule_name}
    root |= {"PB": record.black, "PW": record.white, "RE": result}
    root_text = "".join(f"{name}[{_escape_value(str(value))}]" for name, value in root.items() if value)
    moves = "".join(
        f";{'BW'[index % 2]}[{chr(ord('a') + column)}{chr(ord('a') + row)}]"
        for index, (column, row) in enumerate(record.list_coordinates())
    )
    return f"(;{root_text}{moves})\n"


def _escape_value(value: str) -> str:
    return value.replace("\\", "\\\\").replace("]", "\\]")
