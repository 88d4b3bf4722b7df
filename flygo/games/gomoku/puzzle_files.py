"""Puzzles in a CSV file with the columns kind, moves and answers, as people and spreadsheets save it."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from flygo.errors import FlygoError
from flygo.games.gomoku.board import FREESTYLE, Board, Rules
from flygo.games.gomoku.records.text import collect_games, decode_text, prefix_errors, read_bytes
from flygo.games.protocols import Puzzle

_DELIMITERS = ",;\t|"
_MAX_HEADER_LINE = 50
_COLUMNS = {"kind": "kind", "moves": "moves", "position": "moves", "answers": "answers", "answer": "answers"}
_POINT = re.compile(r"[a-z][0-9]+|[^\s,;|/]+")


def read_puzzles(path: Path, rules: Rules = FREESTYLE) -> list[Puzzle]:
    content = read_bytes(path)
    with prefix_errors(str(path)):
        puzzles = []
        for line_number, cells in collect_games(_iterate_rows(decode_text(content))):
            with prefix_errors(f"line {line_number}"):
                puzzles.append(_parse_puzzle(cells, rules))
        if not puzzles:
            raise FlygoError("The file holds no puzzle. Add a row under the header.")
    return puzzles


def _iterate_rows(text: str) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield the line number and the cells, by column name, of each non-blank row under the header."""
    lines = io.StringIO(text, newline=None).readlines()
    try:
        header_line, delimiter, header = _find_header(lines)
        reader = csv.reader(lines[header_line:], delimiter=delimiter, skipinitialspace=True)
        for row in reader:
            cells = [cell.strip() for cell in row]
            is_blank = not any(cells[1:]) and "".join(cells)[:1] in ("", "#")
            if is_blank or _normalize_column_names(cells) == header:
                continue
            if any(cells[len(header) :]):
                raise FlygoError(
                    f"Line {header_line + reader.line_num} has more cells than the header. Put spaces between points."
                )
            yield header_line + reader.line_num, dict(zip(header, cells, strict=False))
    except csv.Error as error:
        raise FlygoError(f"This is not a table ({error}). Look for an unclosed quote, or save it as CSV.") from error


def _find_header(lines: list[str]) -> tuple[int, str, list[str]]:
    """Return the header's line number, its delimiter and its columns."""
    for line_number, line in enumerate(lines[:_MAX_HEADER_LINE], 1):
        for delimiter in _DELIMITERS:
            names = _normalize_column_names(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)))
            if names.count("moves") == names.count("answers") == 1:
                return line_number, delimiter, names
    raise FlygoError('No header names the columns "moves" and "answers". Save as CSV, headed kind,moves,answers.')


def _normalize_column_names(cells: list[str]) -> list[str]:
    return [_COLUMNS.get(cell.strip().lower(), "") for cell in cells]


def _parse_puzzle(cells: dict[str, str], rules: Rules) -> Puzzle:
    board = Board.from_text(cells.get("moves", ""), rules)
    answers = frozenset(map(rules.point, _POINT.findall(cells.get("answers", "").lower())))
    if not answers:
        raise FlygoError("The puzzle has no answer. Give one or more points, or remove the row.")
    for answer in answers:
        board.validate_action(answer)
    kind = unicodedata.normalize("NFC", cells.get("kind", "")).lower()
    return Puzzle("_".join(kind.split()) or "puzzle", board, answers)
