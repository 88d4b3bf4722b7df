"""The built-in opponent, the safety filter, and the teacher of position values."""

import chess
import numpy as np

from flygo.arrays import FloatArray, IntArray
from flygo.games.chess.state import ChessState, decode_action, list_actions
from flygo.games.protocols import ActionScores, GameRecord

PIECE_VALUES = {chess.PAWN: 1, chess.KNIGHT: 3, chess.BISHOP: 3, chess.ROOK: 5, chess.QUEEN: 9}
MAX_POSITION_VALUE = 0.25
"""The value of a won position. Larger targets drive the plastic gains into their bounds."""
_MATERIAL_SCALE = 7
"""The lead, in pawns, that is valued at MAX_POSITION_VALUE * tanh(1)."""
_TRACE_DECAY = 0.75
_RESULT_WEIGHT = 0.15


def find_mating_moves(board: chess.Board) -> list[chess.Move]:
    mating_moves = []
    for move in list(board.generate_legal_moves()):
        board.push(move)
        if board.is_checkmate():
            mating_moves.append(move)
        board.pop()
    return mating_moves


def find_defending_moves(board: chess.Board) -> list[chess.Move]:
    """Return the moves after which the opponent has no mate in one."""
    defending_moves = []
    for move in list(board.generate_legal_moves()):
        board.push(move)
        if not find_mating_moves(board):
            defending_moves.append(move)
        board.pop()
    return defending_moves


def evaluate_greedy(state: ChessState) -> ActionScores:
    """Score a mate in one 1, a capture by a tenth of the captured piece's value in pawns, and any other move 0."""
    board = state.board.copy(stack=False)
    actions = list_actions(board.generate_legal_moves())
    mating_moves = find_mating_moves(board)

    def score_move(move: chess.Move) -> float:
        captured = chess.PAWN if board.is_en_passant(move) else board.piece_type_at(move.to_square)
        return 1.0 if move in mating_moves else PIECE_VALUES[captured] / 10 if captured else 0.0

    return ActionScores(actions, np.array([score_move(decode_action(action)) for action in actions]))


def find_safe_actions(state: ChessState) -> IntArray:
    """Return the mates in one; without any, the moves that allow none; without any, every move."""
    board = state.board.copy(stack=False)
    return list_actions(find_mating_moves(board) or find_defending_moves(board) or board.generate_legal_moves())


def _count_material_lead(board: chess.Board) -> int:
    """Return the lead of the side to move, in pawns."""
    return sum(
        sign * value * chess.popcount(board.pieces_mask(piece_type, color))
        for sign, color in ((1, board.turn), (-1, not board.turn))
        for piece_type, value in PIECE_VALUES.items()
    )


def estimate_position_values(record: GameRecord) -> FloatArray:
    """Return, for the mover before each action, the lambda-return of the material lead, blended with the result.

    The result alone has ten times the variance, which would disturb the synapses that positions share with moves.
    """
    board, leads = ChessState(record.start).board, []
    for action in record.actions:
        leads.append(_count_material_lead(board))
        board.push(decode_action(action))
    # Rounding keeps the platform's tanh out of the result.
    values = np.round(np.tanh(np.array([*leads, _count_material_lead(board)]) / _MATERIAL_SCALE), 6)
    if record.outcome:
        values[-1] = 2 * record.outcome.get_score(int(board.turn == chess.BLACK)) - 1
    for ply in reversed(range(len(leads))):
        values[ply] = (1 - _TRACE_DECAY) * values[ply] - _TRACE_DECAY * values[ply + 1]
    final_values = values[-1] * (-1) ** np.arange(len(leads), 0, -1)
    targets: FloatArray = (1 - _RESULT_WEIGHT) * values[:-1] + _RESULT_WEIGHT * final_values
    return MAX_POSITION_VALUE * targets


def convert_to_centipawns(position_value: float) -> int:
    """Return the material lead that `estimate_position_values` gives this value."""
    return round(100 * _MATERIAL_SCALE * float(np.arctanh(np.clip(position_value / MAX_POSITION_VALUE, -0.95, 0.95))))
