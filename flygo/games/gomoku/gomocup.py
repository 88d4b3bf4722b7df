"""The lines and points of the Gomocup protocol, for both its client and its server."""

import re
from collections.abc import Iterator
from io import BufferedIOBase

from flygo.games.protocols import IllegalMoveError

OWN, OPPONENT = 1, 2
"""The owner of a stone in a BOARD command."""
EXACT_FIVE = 1
"""The value of `INFO rule` for exactly five in a row; 0 is freestyle."""
LATE_MESSAGE = "MESSAGE flygo needs more time, so this move is late."
"""Repeated by `pbrain-flygo` while a move is overdue. It has stopped any search by then, so it gains nothing."""
MAX_LINE_BYTES = 4096
POINT = re.compile(r"(-?[0-9]{1,9})\s*,\s*(-?[0-9]{1,9})")


def read_lines(pipe: BufferedIOBase) -> Iterator[str]:
    """Yield each non-empty line, stripped and truncated to MAX_LINE_BYTES. CR, LF and CR LF all end a line.

    Universal newlines would block after a CR until the next byte arrived.
    """
    partial_line, chunk = b"", b"\n"
    while chunk:
        chunk = pipe.read1(MAX_LINE_BYTES)
        *lines, partial_line = (line[:MAX_LINE_BYTES] for line in re.split(b"[\r\n]", partial_line + (chunk or b"\n")))
        yield from filter(None, (line.decode("utf-8-sig", errors="replace").strip() for line in lines))


def format_point(point: int, size: int) -> str:
    return f"{point % size},{point // size}"


def parse_point(text: str, size: int) -> int:
    match = POINT.fullmatch(text.strip())
    if not match or not all(0 <= int(coordinate) < size for coordinate in match.groups()):
        raise IllegalMoveError(f"{text[:20]!r} is not a point of this board. Use 0,0 to {size - 1},{size - 1}.")
    return int(match[2]) * size + int(match[1])
