"""Counts what each candidate move makes, blocks and leaves. It looks no further than the opponent's forced block."""

from enum import IntEnum

import numpy as np

from flygo.arrays import IntArray
from flygo.games.gomoku.board import Rules
from flygo.games.gomoku.pattern_board import (
    PLACE,
    REMOVE,
    STEPS,
    VACANT,
    WALL,
    WIDTH,
    PatternBoard,
    PatternTables,
    create_pattern_board,
    get_point_cells,
    get_tables,
    to_int64,
    update_stone,
)
from flygo.games.gomoku.patterns import LINE_BITS, LINE_CLASS_COUNT, LINE_MASK, THREAT_CLASS_COUNT, Threat
from flygo.jit import compile_kernel


class Fact(IntEnum):
    """A row of counts, with a column for each `Line`, `Threat`, `FollowUp` or `Neighbour`."""

    OWN_LINES = 0
    """The four lines through the point, by the class that an own stone gives them."""
    OPPONENT_LINES = 1
    OWN_THREAT = 2
    """1 in the column of the point's class."""
    OPPONENT_THREAT = 3
    OWN_LINES_GAINED = 4
    """Over all other empty points, the net change that the move causes."""
    OPPONENT_LINES_LOST = 5
    OWN_POINTS_GAINED = 6
    OPPONENT_POINTS_LOST = 7
    OWN_POINTS = 8
    """The empty points of each class after the move."""
    OPPONENT_POINTS = 9
    BLOCK_THREAT = 10
    """The opponent's blocks of the move's three or four, by the class that each has for the opponent."""
    BLOCK_POINTS = 11
    """The opponent's points of each class after a block, added up over the blocks."""
    FOLLOW_UPS = 12
    """The own points that remain after every block."""
    NEIGHBOURS = 13


class FollowUp(IntEnum):
    """Each column includes those before it, except that FOUR_PLUS leaves out double threes."""

    OPEN_FOUR = 0
    FOUR_THREE = 1
    FORK = 2
    FOUR_PLUS = 3
    THREE_PLUS = 4


class Neighbour(IntEnum):
    OWN = 0
    """Stones on the eight adjacent points."""
    OPPONENT = 1
    EDGE = 2
    """4 on the edge of the board, falling by 1 with each row inwards."""


FACT_COUNT = len(Fact)
_FOLLOW_UP_COUNT = len(FollowUp)
_EDGE_RANGE = 4
FOLLOW_UP_CLASSES = np.zeros((_FOLLOW_UP_COUNT, THREAT_CLASS_COUNT), np.int64)
FOLLOW_UP_CLASSES[:, Threat.OPEN_FOUR] = 1
FOLLOW_UP_CLASSES[FollowUp.FOUR_THREE :, Threat.FOUR_THREE] = 1
FOLLOW_UP_CLASSES[[FollowUp.FORK, FollowUp.THREE_PLUS], Threat.DOUBLE_THREE] = 1
FOLLOW_UP_CLASSES[FollowUp.FOUR_PLUS :, Threat.FOUR_PLUS] = 1
FOLLOW_UP_CLASSES[FollowUp.THREE_PLUS, Threat.THREE_PLUS] = 1
_THREE, _FOUR, _OPEN_FOUR, _FIVE = (int(Threat[name]) for name in ("THREE", "FOUR", "OPEN_FOUR", "FIVE"))
_OWN, _OPPONENT = to_int64(0), to_int64(1)
(_LINES, _THREAT, _LINE_CHANGES, _POINT_CHANGES, _POINTS) = map(int, list(Fact)[: Fact.BLOCK_THREAT : 2])
_BLOCK_THREAT, _BLOCK_POINTS, _FOLLOW_UPS, _NEIGHBOURS = map(int, list(Fact)[Fact.BLOCK_THREAT :])


@compile_kernel
def _count_blocks(board: PatternBoard, tables: PatternTables, cell: int, is_four: bool, facts: IntArray) -> None:
    """Fill the three rows on blocks in `facts`, for a board on which the three or four at `cell` was played."""
    is_first_block = True
    for direction in range(4):
        for digit in range(tables.offset_count):
            block = cell + tables.offsets[digit] * STEPS[direction]
            if board.threats[_OWN, block] < (_FIVE if is_four else _FOUR):
                continue
            block_threat = board.threats[_OPPONENT, block]
            update_stone(board, tables, block, _OPPONENT, PLACE)
            if is_four or not board.threat_counts[_OWN, _OPEN_FOUR]:
                facts[_BLOCK_THREAT, block_threat] += 1
                for threat in range(THREAT_CLASS_COUNT):
                    facts[_BLOCK_POINTS, threat] += board.threat_counts[_OPPONENT, threat]
                # A three is too slow against the opponent's three, and nothing is fast enough against a four.
                min_threat = _FOUR if board.threat_counts[_OPPONENT, _OPEN_FOUR] else _THREE
                if board.threat_counts[_OPPONENT, _FIVE]:
                    min_threat = _FIVE
                for column in range(_FOLLOW_UP_COUNT):
                    count = 0
                    for threat in range(min_threat, THREAT_CLASS_COUNT):
                        count += FOLLOW_UP_CLASSES[column, threat] * board.threat_counts[_OWN, threat]
                    if is_first_block or count < facts[_FOLLOW_UPS, column]:
                        facts[_FOLLOW_UPS, column] = count
                is_first_block = False
            update_stone(board, tables, block, _OPPONENT, REMOVE)


@compile_kernel
def _count_facts(board: PatternBoard, tables: PatternTables, cells: IntArray, facts: IntArray) -> None:
    for index in range(len(cells)):
        cell = cells[index]
        own_threat = board.threats[_OWN, cell]
        for side in range(2):
            facts[index, _THREAT + side, board.threats[side, cell]] = 1
            for direction in range(4):
                facts[index, _LINES + side, board.keys[side, cell] >> LINE_BITS * direction & LINE_MASK] += 1
            for column in range(LINE_CLASS_COUNT):
                facts[index, _LINE_CHANGES + side, column] = board.line_counts[side, column]
            for column in range(THREAT_CLASS_COUNT):
                facts[index, _POINT_CHANGES + side, column] = board.threat_counts[side, column]
        for step in STEPS:
            for neighbour in (cell - step, cell + step):
                if VACANT < board.stones[neighbour] < WALL:
                    facts[index, _NEIGHBOURS, board.stones[neighbour]] += 1
        for distance in range(_EDGE_RANGE, 0, -1):
            for step in (1, -1, WIDTH, -WIDTH):
                if board.stones[cell + distance * step] == WALL:
                    facts[index, _NEIGHBOURS, 2] = _EDGE_RANGE + 1 - distance

        update_stone(board, tables, cell, _OWN, PLACE)
        for side in range(2):
            sign = 1 - 2 * side
            for column in range(LINE_CLASS_COUNT):
                before = facts[index, _LINE_CHANGES + side, column] - facts[index, _LINES + side, column]
                facts[index, _LINE_CHANGES + side, column] = sign * (board.line_counts[side, column] - before)
            for column in range(THREAT_CLASS_COUNT):
                before = facts[index, _POINT_CHANGES + side, column] - facts[index, _THREAT + side, column]
                facts[index, _POINT_CHANGES + side, column] = sign * (board.threat_counts[side, column] - before)
                facts[index, _POINTS + side, column] = board.threat_counts[side, column]
        if _THREE <= own_threat < _OPEN_FOUR:
            _count_blocks(board, tables, cell, own_threat >= _FOUR, facts[index])
        update_stone(board, tables, cell, _OWN, REMOVE)


def count_facts(rules: Rules, colours: IntArray, mover_colour: int, points: IntArray) -> IntArray:
    """Return int16[len(points), FACT_COUNT, LINE_CLASS_COUNT] for moves of `mover_colour` on the empty `points`."""
    facts = np.zeros((len(points), FACT_COUNT, LINE_CLASS_COUNT), np.int16)
    board, tables = create_pattern_board(rules, colours, mover_colour), get_tables(rules.connect, rules.exact)
    _count_facts(board, tables, get_point_cells(rules.size)[points], facts)
    return facts
