"""Lookup tables that classify what a stone on an empty point would make, on one line and on all four.

The classes are named as in five in a row. Each is defined by what one more stone could make, so they apply to every
rule set: in tic-tac-toe two stones in a row are a FOUR, and a fork is an OPEN_FOUR.
"""

from enum import IntEnum
from functools import cache

import numpy as np

from flygo.arrays import BoolArray, IntArray


class Line(IntEnum):
    NONE = 0
    CLOSED_ONE = 1
    OPEN_ONE = 2
    CLOSED_TWO = 3
    NARROW_TWO = 4
    WIDE_TWO = 5
    CLOSED_THREE = 6
    NARROW_THREE = 7
    WIDE_THREE = 8
    FOUR = 9
    OPEN_FOUR = 10
    FIVE = 11


class Threat(IntEnum):
    """The class of a point. A "two" is an open two or a closed three; PLUS means a two on another line."""

    NONE = 0
    TWO = 1
    DOUBLE_TWO = 2
    THREE = 3
    THREE_PLUS = 4
    DOUBLE_THREE = 5
    FOUR = 6
    FOUR_PLUS = 7
    FOUR_THREE = 8
    OPEN_FOUR = 9
    """Or two fours: either leaves two points that make a five."""
    FIVE = 10


LINE_CLASS_COUNT, THREAT_CLASS_COUNT = len(Line), len(Threat)
LINE_BITS = 4
LINE_MASK = 2**LINE_BITS - 1
"""A point's key holds the `Line` of direction d in bits 4d to 4d + 3."""
EMPTY_DIGIT, OWN_DIGIT, BLOCKED_DIGIT = range(3)

_LINE_DEFINITIONS = (
    # A line has the class of the first row for which at least this many empty points would make a class in this range.
    (Line.OPEN_FOUR, 2, Line.FIVE, Line.FIVE),
    (Line.FOUR, 1, Line.FIVE, Line.FIVE),
    (Line.WIDE_THREE, 2, Line.OPEN_FOUR, Line.OPEN_FOUR),
    (Line.NARROW_THREE, 1, Line.OPEN_FOUR, Line.OPEN_FOUR),
    (Line.CLOSED_THREE, 1, Line.FOUR, Line.FOUR),
    (Line.WIDE_TWO, 3, Line.NARROW_THREE, Line.WIDE_THREE),
    (Line.NARROW_TWO, 1, Line.NARROW_THREE, Line.WIDE_THREE),
    (Line.CLOSED_TWO, 1, Line.CLOSED_THREE, Line.CLOSED_THREE),
    (Line.OPEN_ONE, 1, Line.NARROW_TWO, Line.WIDE_TWO),
    (Line.CLOSED_ONE, 1, Line.CLOSED_TWO, Line.CLOSED_TWO),
)


def get_neighbour_offsets(connect: int, exact: bool) -> IntArray:
    """Return the offsets along a line that decide its class. Digit i of a base-3 line code describes offset i."""
    radius = connect if exact else connect - 1
    return np.array([*range(-radius, 0), *range(1, radius + 1)])


@cache
def build_line_table(connect: int, exact: bool) -> IntArray:
    """Return the `Line` of every line code, int8[3 ** offset_count]."""
    offset_count = len(get_neighbour_offsets(connect, exact))
    # Axis i is one digit. The classes are symmetric under reflection, so the order of the axes does not matter.
    is_own = np.indices((3,) * offset_count, np.int8) == OWN_DIGIT
    halves = is_own[offset_count // 2 - 1 :: -1], is_own[offset_count // 2 :]
    run_lengths = 1 + sum(np.logical_and.accumulate(half).sum(axis=0) for half in halves)
    table = np.where(run_lengths == connect if exact else run_lengths >= connect, Line.FIVE, Line.NONE).astype(np.int8)
    for line, min_count, min_child, max_child in _LINE_DEFINITIONS:
        is_child = (table >= min_child) & (table <= max_child)
        child_counts = np.zeros_like(table)
        for axis in range(offset_count):
            np.moveaxis(child_counts, axis, 0)[EMPTY_DIGIT] += np.moveaxis(is_child, axis, 0)[OWN_DIGIT]
        table[(table == Line.NONE) & (child_counts >= min_count)] = line
    return table.ravel()


def unpack_keys() -> IntArray:
    """Return the `Line` of each direction for every key, uint8[4, 65536]."""
    keys = np.arange(2 ** (4 * LINE_BITS), dtype=np.uint16)
    return np.array([keys >> LINE_BITS * direction & LINE_MASK for direction in range(4)], np.uint8)


@cache
def build_threat_table() -> IntArray:
    """Return the `Threat` of every key, int8[65536]."""
    _, _, second, first = np.sort(unpack_keys(), axis=0)
    has_two, has_three = second >= Line.NARROW_TWO, second >= Line.NARROW_THREE
    conditions: dict[Threat, BoolArray] = {
        Threat.FIVE: first == Line.FIVE,
        Threat.OPEN_FOUR: (first == Line.OPEN_FOUR) | (second == Line.FOUR),
        Threat.FOUR_THREE: (first == Line.FOUR) & has_three,
        Threat.FOUR_PLUS: (first == Line.FOUR) & has_two,
        Threat.FOUR: first == Line.FOUR,
        Threat.DOUBLE_THREE: has_three,
        Threat.THREE_PLUS: (first >= Line.NARROW_THREE) & has_two,
        Threat.THREE: first >= Line.NARROW_THREE,
        Threat.DOUBLE_TWO: has_two,
        Threat.TWO: first >= Line.NARROW_TWO,
    }
    return np.select(list(conditions.values()), list(conditions), Threat.NONE).astype(np.int8)
