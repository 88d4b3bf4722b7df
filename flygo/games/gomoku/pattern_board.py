"""A board for compiled code, which keeps the `Line` and `Threat` classes of every empty point up to date.

The board and its tables are NumPy records, which Numba passes as one pointer without reference counting. A cell is an
index into a grid with a margin of walls. A side is 0 for the player to move at the root and 1 for the opponent.
"""

from functools import cache
from typing import Any, TypeAlias, cast

import numpy as np

from flygo.arrays import IntArray
from flygo.games.gomoku import patterns
from flygo.games.gomoku.board import EMPTY, MAX_CONNECT, MAX_SIZE, Rules
from flygo.games.gomoku.patterns import (
    BLOCKED_DIGIT,
    LINE_BITS,
    LINE_CLASS_COUNT,
    LINE_MASK,
    OWN_DIGIT,
    THREAT_CLASS_COUNT,
)
from flygo.jit import compile_kernel

PatternBoard: TypeAlias = Any
PatternTables: TypeAlias = Any

MARGIN = MAX_CONNECT
WIDTH = MAX_SIZE + MARGIN
"""The left margin of a row is also the right margin of the row above."""
CELL_COUNT = (MAX_SIZE + 2 * MARGIN + 1) * WIDTH
STEPS = (1, WIDTH, WIDTH + 1, WIDTH - 1)
VACANT, WALL = -1, 2


def to_int64(value: int) -> int:
    """Return a constant that Numba types as int64. For each Python int it would compile the callee again."""
    return cast(int, np.int64(value))


PLACE, REMOVE = to_int64(1), to_int64(-1)

_TABLES_DTYPE = np.dtype(
    [
        ("offset_count", np.int64),
        ("offsets", np.int64, 2 * MAX_CONNECT),
        ("powers", np.int64, 2 * MAX_CONNECT),
        ("threats", np.int8, 2 ** (4 * LINE_BITS)),
        ("lines", np.int8, 3 ** (2 * MAX_CONNECT)),
    ],
    align=True,
)
_BOARD_DTYPE = np.dtype(
    [
        ("first_cell", np.int64),
        ("end_cell", np.int64),
        ("line_counts", np.int32, (2, LINE_CLASS_COUNT)),  # by side and class, over all empty points
        ("threat_counts", np.int32, (2, THREAT_CLASS_COUNT)),
        ("codes", np.int32, (CELL_COUNT, 4, 2)),  # by cell, direction and side
        ("keys", np.uint16, (2, CELL_COUNT)),
        ("threats", np.int8, (2, CELL_COUNT)),  # Threat.NONE in a cell that is not vacant
        ("stones", np.int8, CELL_COUNT),  # a side, VACANT or WALL
    ],
    align=True,
)


@cache
def get_tables(connect: int, exact: bool) -> PatternTables:
    tables = np.zeros(1, _TABLES_DTYPE)[0]
    offsets, lines = patterns.get_neighbour_offsets(connect, exact), patterns.build_line_table(connect, exact)
    tables["offset_count"] = len(offsets)
    tables["offsets"][: len(offsets)] = offsets
    tables["powers"] = 3 ** np.arange(2 * MAX_CONNECT)
    tables["threats"] = patterns.build_threat_table()
    tables["lines"][: len(lines)] = lines
    return tables


@cache
def get_point_cells(size: int) -> IntArray:
    """Return the cell of each point, int64[size * size]."""
    rows, columns = np.divmod(np.arange(size * size), size)
    cells: IntArray = (rows + MARGIN) * WIDTH + columns + MARGIN
    return cells


def create_pattern_board(rules: Rules, colours: IntArray, mover_colour: int) -> PatternBoard:
    """Return the board with the stones of `colours`, int8[size * size]. `mover_colour` becomes side 0."""
    board = np.zeros(1, _BOARD_DTYPE)[0]
    cells = get_point_cells(rules.size)
    board["first_cell"], board["end_cell"] = cells[0], cells[-1] + 1
    board["stones"] = WALL
    board["stones"][cells] = np.where(colours == EMPTY, VACANT, colours != mover_colour)
    _classify_cells(board, get_tables(rules.connect, rules.exact))
    return board


@compile_kernel
def _count_cell(board: PatternBoard, tables: PatternTables, cell: int, sign: int) -> None:
    """Add a cell that became vacant to the counts (`sign` 1), or subtract one that became occupied (-1)."""
    for side in range(2):
        key = board.keys[side, cell]
        board.threats[side, cell] = tables.threats[key] * (sign > 0)
        board.threat_counts[side, tables.threats[key]] += sign
        for direction in range(4):
            board.line_counts[side, key >> LINE_BITS * direction & LINE_MASK] += sign


@compile_kernel
def _classify_cells(board: PatternBoard, tables: PatternTables) -> None:
    for cell in range(board.first_cell, board.end_cell):
        if board.stones[cell] != VACANT:
            continue
        for direction in range(4):
            for side in range(2):
                code = 0
                for digit in range(tables.offset_count):
                    stone = board.stones[cell + tables.offsets[digit] * STEPS[direction]]
                    if stone != VACANT:
                        code += tables.powers[digit] * (OWN_DIGIT if stone == side else BLOCKED_DIGIT)
                board.codes[cell, direction, side] = code
                board.keys[side, cell] += tables.lines[code] << LINE_BITS * direction
        _count_cell(board, tables, cell, PLACE)


@compile_kernel
def update_stone(board: PatternBoard, tables: PatternTables, cell: int, mover: int, sign: int) -> None:
    """PLACE or REMOVE a stone of side `mover`. Stones must be removed in the reverse order of their placement."""
    board.stones[cell] = mover if sign == PLACE else VACANT
    _count_cell(board, tables, cell, -sign)
    for direction in range(4):
        shift = LINE_BITS * direction
        for digit in range(tables.offset_count):
            neighbour = cell - tables.offsets[digit] * STEPS[direction]
            if board.stones[neighbour] != VACANT:
                continue
            for side in range(2):
                code = board.codes[neighbour, direction, side]
                code += sign * tables.powers[digit] * (OWN_DIGIT if side == mover else BLOCKED_DIGIT)
                board.codes[neighbour, direction, side] = code
                key = board.keys[side, neighbour]
                old_line, new_line = key >> shift & LINE_MASK, tables.lines[code]
                if new_line != old_line:
                    key += (new_line - old_line) << shift
                    board.keys[side, neighbour] = key
                    board.line_counts[side, old_line] -= 1
                    board.line_counts[side, new_line] += 1
                    board.threat_counts[side, board.threats[side, neighbour]] -= 1
                    board.threat_counts[side, tables.threats[key]] += 1
                    board.threats[side, neighbour] = tables.threats[key]
