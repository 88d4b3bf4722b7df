"""Evaluators without search, and perfect tic-tac-toe. They teach and play as opponents, but never for a fly.

`classic` and `teacher` are frozen baselines: changing either would invalidate every published figure.
"""

from functools import cache

import numpy as np

from flygo.games.gomoku.board import Board, Rules
from flygo.games.gomoku.lines import (
    CLOSED_THREE,
    FIVE,
    FOUR,
    OPEN_FOUR,
    OPEN_THREE,
    OPPONENT,
    OWN,
    count_lines,
    find_candidate_points,
)
from flygo.games.protocols import ActionScores

TIC_TAC_TOE = Rules(3, 3)
DRAW_SCORE = 0.5
_CLASSIC_LINE_SCORES = np.array([0.02, 0.08, 0.18, 0.38, 0.62, 0.86, 1.0])
_TEACHER_LINE_WEIGHTS = np.array([[0.02, 0.13, 0.16, 0.15, 0.11, 0, 0], [0.005, 0.05, 0.07, 0.30, 0.07, 0, 0]])
_FORCING_SCORE = 0.6
"""`teacher` scores a move this high only if it wins by force, or prevents the opponent from doing so."""
_MINIMAX_DISCOUNT = 0.8


def evaluate_classic(state: Board, /) -> ActionScores:
    """Score a point by its best line, or as a four if it has two open threes. A block scores slightly less."""
    points, counts = count_lines(state)
    scores = ((counts > 0) * _CLASSIC_LINE_SCORES).max(axis=2)
    own, opponent = np.maximum(scores, 0.62 * (counts[:, :, OPEN_THREE] >= 2)).T
    return ActionScores(points, np.maximum(own, np.where(opponent == 1, 0.92, 0.88 * opponent)))


def evaluate_teacher(state: Board, /) -> ActionScores:
    """Rank forcing moves and forks, and sum the lesser threats over all lines of both colours."""
    if state.rules.size == TIC_TAC_TOE.size:
        return _evaluate_tic_tac_toe(state)
    points, counts = count_lines(state)
    is_double_three = counts[:, :, OPEN_THREE] >= 2
    is_four_three = (counts[:, :, FOUR] > 0) & (counts[:, :, OPEN_THREE] > 0)
    is_open_four = (counts[:, :, OPEN_FOUR] > 0) | (counts[:, :, FOUR] >= 2)
    threats = (np.minimum(counts, 2) * _TEACHER_LINE_WEIGHTS).sum(axis=(1, 2))
    threats += 1.1 * is_double_three[:, OWN] + 0.43 * is_double_three[:, OPPONENT] + 0.8 * is_four_three[:, OPPONENT]
    normalized_threats = np.round(threats / (0.45 + threats), 9)
    scores = _FORCING_SCORE * normalized_threats
    for is_forcing, min_score in (
        (is_open_four[:, OPPONENT], _FORCING_SCORE),
        (is_four_three[:, OWN], 0.66),
        (is_open_four[:, OWN], 0.76),
        (counts[:, OPPONENT, FIVE] > 0, 0.86),
        (counts[:, OWN, FIVE] > 0, 0.96),
    ):
        scores[is_forcing] = min_score + 0.03 * normalized_threats[is_forcing]
    return ActionScores(points, scores)


def _evaluate_tic_tac_toe(board: Board) -> ActionScores:
    """Win, block or fork; otherwise prefer the point on most unblocked lines, counting the opponent's twice."""
    points, counts = count_lines(board)
    own, opponent = np.minimum(counts, 3).transpose(1, 2, 0)
    line_scores = (own[CLOSED_THREE] + own[FOUR] + 2 * opponent[FOUR]) / 14
    return ActionScores(
        points, np.select([own[FIVE] > 0, opponent[FIVE] > 0, own[FOUR] > 1], [1.0, 0.8, 0.6], line_scores)
    )


def evaluate_clever(state: Board, /) -> ActionScores:
    """Win if possible, else block; all other candidates are equal."""
    points, counts = count_lines(state)
    return ActionScores(points, np.maximum(counts[:, OWN, FIVE] > 0, 0.5 * (counts[:, OPPONENT, FIVE] > 0)))


@cache
def _solve_tic_tac_toe() -> dict[bytes, float]:
    """Map each position's key to its value for the side that moved last: 0 for a draw, and more for an earlier win."""
    board, values = Board(TIC_TAC_TOE), dict[bytes, float]()

    def compute_action_value(point: int) -> float:
        board.apply_action(point)
        if (key := board.get_position_key()) not in values:
            replies = board.get_legal_actions().tolist()
            values[key] = (
                -_MINIMAX_DISCOUNT * max(map(compute_action_value, replies)) if replies else bool(board.winner)
            )
        board.undo_action()
        return values[key]

    for point in range(len(board.cells)):
        compute_action_value(point)
    return values


def compute_minimax_score(board: Board, point: int) -> float:
    """Return DRAW_SCORE if `point` draws at tic-tac-toe under perfect play, more if it wins and less if it loses."""
    cells = board.cells.copy()
    cells[point] = board.colour_to_move
    return DRAW_SCORE + _solve_tic_tac_toe()[cells.tobytes()] / 2


def evaluate_minimax(state: Board, /) -> ActionScores:
    points = find_candidate_points(state.rules.size, state.cells)
    return ActionScores(points, np.array([compute_minimax_score(state, point) for point in points]))
