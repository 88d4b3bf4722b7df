"""Classifies the four lines through each candidate point, for both colours, by windows of `connect` points.

A line's class depends on its fullest unblocked window: how many stones it lacks after a move on the point, and
whether several windows are that full. The "lines" encoder and the frozen evaluators depend on exactly these classes.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from flygo.arrays import FloatArray, IntArray
from flygo.games.gomoku.board import DIRECTIONS, EMPTY, Board
from flygo.jit import compile_kernel

OWN, OPPONENT = 0, 1
CLOSED_TWO, OPEN_TWO, CLOSED_THREE, OPEN_THREE, FOUR, OPEN_FOUR, FIVE = range(7)
"""What a move on the point would make, named as in five in a row. In tic-tac-toe an empty line is CLOSED_THREE."""
CLASS_COUNT = 7
CLASS_NAMES = ("closed_two", "open_two", "closed_three", "open_three", "four", "open_four", "five")
CANDIDATE_RADIUS = 2


class LineCounts(NamedTuple):
    points: IntArray
    """int[n], ascending: the candidates."""
    counts: IntArray
    """int8[n, 2, CLASS_COUNT]: the lines of each class, for OWN and OPPONENT."""

    def find_points(self, side: int, *classes: int) -> IntArray:
        """Return the candidates on which `side` would make a line of one of `classes`."""
        return self.points[self.counts[:, side, classes].any(axis=1)]


@cache
def _get_proximity_matrix(size: int) -> FloatArray:
    distances = np.abs(np.subtract.outer(np.arange(size), np.arange(size)))
    matrix: FloatArray = (distances <= CANDIDATE_RADIUS).astype(np.float32)
    return matrix


def find_candidate_points(size: int, cells: IntArray) -> IntArray:
    """Return the empty points within CANDIDATE_RADIUS rows and columns of a stone, or the centre of an empty board."""
    is_stone = cells.reshape(size, size) != EMPTY
    if not is_stone.any():
        return np.array([size // 2 * (size + 1)])
    proximity = _get_proximity_matrix(size)
    return np.flatnonzero((proximity @ is_stone @ proximity > 0) & ~is_stone)


@compile_kernel
def _count_lines(
    cells: IntArray, size: int, connect: int, exact: bool, mover: int, points: IntArray, counts: IntArray
) -> None:
    # A margin that blocks both colours removes the need for bounds checks.
    width = size + 2 * connect
    grid = np.full(width * width, -1, np.int8)
    for point in range(size * size):
        grid[(point // size + connect) * width + point % size + connect] = cells[point]
    for index, point in enumerate(points):
        centre = (point // size + connect) * width + point % size + connect
        for side in range(2):
            colour = 3 - mover if side else mover
            for column_step, row_step in DIRECTIONS:
                step = row_step * width + column_step
                max_stone_count, window_count, stone_count, run_length = -1, 0, 0, 0
                for offset in range(1 - connect, connect):
                    window_end = centre + offset * step
                    if grid[window_end] != 0 and grid[window_end] != colour:
                        stone_count = run_length = 0
                        continue
                    run_length += 1
                    stone_count += grid[window_end] == colour
                    follows_stone = grid[window_end - connect * step] == colour if run_length >= connect else False
                    stone_count -= run_length > connect and follows_stone
                    if run_length < connect or (exact and (follows_stone or grid[window_end + step] == colour)):
                        continue
                    if stone_count > max_stone_count:
                        max_stone_count, window_count = stone_count, 0
                    window_count += stone_count == max_stone_count
                line = min(FIVE - 2 * (connect - 1 - max_stone_count) + (window_count > 1), FIVE)
                if window_count and line >= 0:
                    counts[index, side, line] += 1


def count_lines(board: Board, cells: IntArray | None = None) -> LineCounts:
    """Classify the candidates of the side to move. `cells` replaces `board.cells`, as a visual estimate does."""
    rules, cells = board.rules, board.cells if cells is None else cells
    points = find_candidate_points(rules.size, cells)
    counts = np.zeros((len(points), 2, CLASS_COUNT), np.int8)
    _count_lines(cells, rules.size, rules.connect, bool(rules.exact), board.colour_to_move, points, counts)
    return LineCounts(points, counts)
