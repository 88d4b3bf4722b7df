"""The compiled searches of `expert`: threat-space search and alpha-beta, both limited by a node count.

Values are in hundredths of a logit, for the side to move. The weights are a smoothed softmax regression on a strong
engine's moves. Recursive calls pass int64 values only: Numba cannot cache a recursion whose argument types vary.
"""

from typing import Any, TypeAlias

import numpy as np

from flygo.games.gomoku.pattern_board import PLACE, REMOVE, WIDTH, PatternBoard, PatternTables, to_int64, update_stone
from flygo.games.gomoku.patterns import LINE_BITS, LINE_CLASS_COUNT, LINE_MASK, THREAT_CLASS_COUNT, Threat
from flygo.jit import compile_kernel

SearchState: TypeAlias = Any

WIN_VALUE = 100_000
"""A win in n plies from the root is worth WIN_VALUE - n."""
MAX_PLY = 60
_MAX_MOVES = to_int64(64)
_MAX_EXTENSION = 4
_BRANCHING, _EXTENSION_BRANCHING, _THREAT_BRANCHING = to_int64(7), to_int64(4), to_int64(10)
_INNER_PROOF_NODES = 40
_MAX_THREAT_DISTANCE = 4

# Rows: the side to move, then the other side. Columns: `Line` or `Threat` classes.
_LINE_PRIORITIES = np.array(
    [[0, 20, 32, 36, 124, 190, 200, 266, 350, 330, 2000, 9000], [0, 15, 15, 15, 54, 56, 110, 120, 220, 220, 320, 5000]]
)
_THREAT_PRIORITIES = np.array(
    [[0, 40, 114, 100, 170, 410, 135, 200, 620, 2000, 0], [0, 0, 0, 125, 125, 230, 150, 190, 380, 340, 0]]
)
_LINE_VALUES = np.array([[0, 4, 5, 8, 26, 32, 59, 102, 118, 179, 0, 0], [0, 2, 3, 6, 12, 12, 30, 66, 66, 140, 160, 0]])
_THREAT_VALUES = np.array([[0, -11, -20, 43, 46, 140, 59, 97, 302, 0, 0], [0, -7, -8, 31, 31, 45, 63, 67, 113, 113, 0]])

# Sets of `Threat` classes, with one bit for each.
_NO_THREATS = to_int64(0)
_ALL_THREATS = to_int64(2**THREAT_CLASS_COUNT - 2**Threat.TWO)
_FOURS = to_int64(2**THREAT_CLASS_COUNT - 2**Threat.FOUR)
_FIVES = to_int64(2**Threat.FIVE)
_LINKED_FOURS = to_int64(2**Threat.FOUR_PLUS + 2**Threat.FOUR_THREE)
_LINKED_THREES = to_int64(2**Threat.THREE_PLUS + 2**Threat.DOUBLE_THREE)
_FIVE, _OPEN_FOUR, _FOUR_THREE, _FOUR_PLUS, _FOUR, _DOUBLE_THREE = (
    int(Threat[name]) for name in ("FIVE", "OPEN_FOUR", "FOUR_THREE", "FOUR_PLUS", "FOUR", "DOUBLE_THREE")
)
NO_CELL = _NO_THREES = to_int64(0)

_STATE_DTYPE = np.dtype(
    [
        ("node_count", np.int64),
        ("node_limit", np.int64),  # of `prove_win`
        ("moves", np.int64, (MAX_PLY, _MAX_MOVES + 1)),
        ("priorities", np.int64, _MAX_MOVES + 1),
    ]
)


def create_search_state() -> SearchState:
    return np.zeros(1, _STATE_DTYPE)[0]


@compile_kernel
def compute_priority(board: PatternBoard, side: int, cell: int) -> int:
    """Return the static score by which the moves of `side` are ordered."""
    priority = 0
    for row in range(2):
        priority += _THREAT_PRIORITIES[row, board.threats[side ^ row, cell]]
        for direction in range(4):
            priority += _LINE_PRIORITIES[row, board.keys[side ^ row, cell] >> LINE_BITS * direction & LINE_MASK]
    return priority


@compile_kernel
def _generate_moves(
    board: PatternBoard, state: SearchState, side: int, ply: int, own_set: int, opponent_set: int, max_count: int
) -> int:
    """Put the best cells whose threat is in `own_set` or `opponent_set` in `state.moves[ply]`; return their count."""
    count = 0
    for cell in range(board.first_cell, board.end_cell):
        if (own_set >> board.threats[side, cell] | opponent_set >> board.threats[1 - side, cell]) & 1:
            priority, index = compute_priority(board, side, cell), count
            while index and state.priorities[index - 1] < priority:
                state.priorities[index], state.moves[ply, index] = (
                    state.priorities[index - 1],
                    state.moves[ply, index - 1],
                )
                index -= 1
            state.priorities[index], state.moves[ply, index] = priority, cell
            count += count < max_count
    return count


@compile_kernel
def prove_win(
    board: PatternBoard, tables: PatternTables, state: SearchState,
    attacker: int, side: int, three_count: int, last_attack: int, ply: int,
) -> int:  # fmt: skip
    """Return the ply at which `attacker` wins by continuous fours and at most `three_count` threes, or 0 if unproven.

    `side` is to move. Each attack but a fork must lie near `last_attack`, unless that is NO_CELL.
    """
    is_attacking, must_block = side == attacker, board.threat_counts[1 - side, _FIVE]
    if board.threat_counts[side, _FIVE]:
        return (ply + 1) * is_attacking
    if must_block > 1:
        return (ply + 2) * (not is_attacking)
    if not must_block and board.threat_counts[side, _OPEN_FOUR]:
        return (ply + 3) * is_attacking
    if ply >= MAX_PLY or state.node_count >= state.node_limit:
        return 0
    if must_block:
        own_set, opponent_set, max_count = _NO_THREATS, _FIVES, _THREAT_BRANCHING
    elif is_attacking:
        own_set, opponent_set = _LINKED_FOURS | _LINKED_THREES * (three_count > 0), _NO_THREATS
        max_count = _THREAT_BRANCHING
    elif board.threat_counts[attacker, _OPEN_FOUR]:
        own_set, opponent_set, max_count = _FOURS, _FOURS, _MAX_MOVES
    else:
        return 0
    longest = 0
    for index in range(_generate_moves(board, state, side, ply, own_set, opponent_set, max_count)):
        cell, next_attack, next_three_count = state.moves[ply, index], last_attack, three_count
        if is_attacking and not must_block:
            threat, next_attack = board.threats[side, cell], cell
            next_three_count -= threat < _FOUR
            is_far = (
                abs(cell // WIDTH - last_attack // WIDTH) > _MAX_THREAT_DISTANCE
                or abs(cell % WIDTH - last_attack % WIDTH) > _MAX_THREAT_DISTANCE
            )
            if is_far and last_attack != NO_CELL and threat != _FOUR_THREE and threat != _DOUBLE_THREE:
                continue
        state.node_count += 1
        update_stone(board, tables, cell, side, PLACE)
        win_ply = prove_win(board, tables, state, attacker, 1 - side, next_three_count, next_attack, ply + 1)
        update_stone(board, tables, cell, side, REMOVE)
        if (win_ply > 0) == is_attacking:
            return win_ply
        if win_ply > longest:
            longest = win_ply
    return longest


@compile_kernel
def _evaluate_position(board: PatternBoard, side: int) -> int:
    value = 0
    for row in range(2):
        for line in range(LINE_CLASS_COUNT):
            value += (1 - 2 * row) * _LINE_VALUES[row, line] * board.line_counts[side ^ row, line]
        for threat in range(THREAT_CLASS_COUNT):
            value += (1 - 2 * row) * _THREAT_VALUES[row, threat] * board.threat_counts[side ^ row, threat]
    return value


@compile_kernel
def search_alpha_beta(
    board: PatternBoard, tables: PatternTables, state: SearchState,
    side: int, depth: int, alpha: int, beta: int, ply: int,
) -> int:  # fmt: skip
    """Return the fail-soft negamax value for `side`. Threats extend `depth` two plies at a time."""
    must_block = board.threat_counts[1 - side, _FIVE]
    is_threatened = must_block or board.threat_counts[1 - side, _OPEN_FOUR]
    if board.threat_counts[side, _FIVE]:
        return WIN_VALUE - ply - 1
    if must_block > 1:
        return ply + 2 - WIN_VALUE
    four_count = board.threat_counts[side, _FOUR_PLUS] + board.threat_counts[side, _FOUR_THREE]
    if not must_block and four_count + board.threat_counts[side, _OPEN_FOUR]:
        state.node_limit = state.node_count + _INNER_PROOF_NODES
        win_ply = prove_win(board, tables, state, side, side, _NO_THREES, NO_CELL, ply)
        if win_ply:
            return WIN_VALUE - win_ply
    if depth <= -_MAX_EXTENSION or (depth <= 0 and depth % 2 == 0 and not is_threatened):
        return _evaluate_position(board, side)
    own_set, opponent_set = _ALL_THREATS, _ALL_THREATS
    if must_block:
        own_set, opponent_set = _NO_THREATS, _FIVES
    elif is_threatened:
        own_set, opponent_set = _FOURS, _FOURS
    count = _generate_moves(
        board, state, side, ply, own_set, opponent_set, _BRANCHING if depth > 0 else _EXTENSION_BRANCHING
    )
    best = -WIN_VALUE if count else 0
    for index in range(count):
        cell = state.moves[ply, index]
        state.node_count += 1
        update_stone(board, tables, cell, side, PLACE)
        value = -search_alpha_beta(board, tables, state, 1 - side, depth - 1, -beta, -alpha, ply + 1)
        update_stone(board, tables, cell, side, REMOVE)
        if value > best:
            best = value
        if value > alpha:
            alpha = value
        if alpha >= beta:
            break
    return best
