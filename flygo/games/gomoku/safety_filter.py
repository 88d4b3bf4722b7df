"""The opt-in safety filter, which removes actions that lose by force."""

import numpy as np

from flygo.arrays import IntArray
from flygo.games.gomoku.board import Board
from flygo.games.gomoku.evaluators import DRAW_SCORE, TIC_TAC_TOE, compute_minimax_score
from flygo.games.gomoku.lines import FIVE, OPPONENT, OWN, count_lines


def find_safe_actions(board: Board) -> IntArray:
    """Return the legal actions, ascending, that win at once or block the opponent's immediate win, if it has one.

    On a 3x3 board, return those that do not lose against perfect play. If every action loses, the first rule applies.
    """
    actions = board.get_legal_actions()
    if board.rules.size == TIC_TAC_TOE.size:
        is_safe = [compute_minimax_score(board, point) >= DRAW_SCORE for point in actions]
        if any(is_safe):
            return actions[is_safe]
    lines = count_lines(board)
    blocks = lines.find_points(OPPONENT, FIVE)
    return np.union1d(blocks, lines.find_points(OWN, FIVE)) if len(blocks) else actions
