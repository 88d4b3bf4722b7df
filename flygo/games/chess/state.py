"""A chess position with its history, and the integer form of a move."""

from collections.abc import Hashable, Iterable, Sequence
from copy import copy
from typing import Self

import chess
import numpy as np

from flygo.arrays import IntArray
from flygo.errors import FlygoError
from flygo.games.protocols import IllegalMoveError, Outcome

_ACTION_LIMIT = chess.KING << 12
# GUIs often write castling and en passant fields that the position contradicts. python-chess ignores those rights.
_IGNORED_STATUS = chess.STATUS_INVALID_CASTLING_RIGHTS | chess.STATUS_INVALID_EP_SQUARE


def encode_move(move: chess.Move) -> int:
    """Return the action: bits 0-5 are the origin, 6-11 the target (a1 is 0), 12-14 the promotion's piece type."""
    return move.from_square | move.to_square << 6 | (move.promotion or 0) << 12


def decode_action(action: int) -> chess.Move:
    action = int(action)
    return chess.Move(action & 63, action >> 6 & 63, action >> 12 or None)


def list_actions(moves: Iterable[chess.Move]) -> IntArray:
    """Return the actions of `moves`, int[n], ascending."""
    return np.array(sorted(map(encode_move, moves)), np.int64)


def get_phase(board: chess.Board) -> str:
    """Return "endgame" with at most six pieces besides kings and pawns, else "opening" through move 10."""
    if chess.popcount(board.occupied & ~board.pawns & ~board.kings) <= 6:
        return "endgame"
    return "opening" if board.fullmove_number <= 10 else "middlegame"


def parse_fen(fen: str) -> chess.Board:
    try:
        board = chess.Board(fen)
    except ValueError as error:
        cause = str(error).partition(":")[0]
        raise FlygoError(f"FEN {fen[:100]!r} is malformed ({cause}). Expected {chess.STARTING_FEN!r}.") from error
    status = board.status()
    if faults := status & ~_IGNORED_STATUS:
        causes = ", ".join(str(flag.name).lower().replace("_", " ") for flag in chess.Status if flag & faults)
        raise FlygoError(f"FEN {fen[:100]!r} is not a legal position ({causes}).")
    board.castling_rights = board.clean_castling_rights()
    if status & chess.STATUS_INVALID_EP_SQUARE:
        board.ep_square = None
    return board


class ChessState:
    """Implements `GameState`.

    The third occurrence of a position and the fiftieth move without a capture or pawn move end the game. Recorded games
    and GUIs continue past draws that nobody claimed, so `apply_action` accepts such moves.
    """

    def __init__(self, start: str = "", actions: Iterable[int] = ()) -> None:
        self.board = parse_fen(start) if start.strip() else chess.Board()
        """Read-only: `apply_action` and `undo_action` change it."""
        self._waived_ply_count = -1
        self._start = self.board.fen() if start.strip() and self.board.fen() != chess.STARTING_FEN else ""
        self._actions: list[int] = []
        self._position_keys = [self._compute_position_key()]
        for action in actions:
            self.apply_action(action)

    def __str__(self) -> str:
        """Return the moves since `start` in UCI notation."""
        return " ".join(move.uci() for move in self.board.move_stack)

    @property
    def current_player(self) -> int:
        return int(self.board.turn == chess.BLACK)

    @property
    def start(self) -> str:
        return self._start

    @property
    def actions(self) -> Sequence[int]:
        return self._actions

    @property
    def fen(self) -> str:
        return self.board.fen()

    def get_legal_actions(self) -> IntArray:
        return list_actions(() if self._is_draw_claimed() else self.board.generate_legal_moves())

    def apply_action(self, action: int) -> None:
        if not 0 <= action < _ACTION_LIMIT:
            raise IllegalMoveError(f"action must be between 0 and {_ACTION_LIMIT - 1}, got {action}.")
        move = decode_action(action)
        origin_mask = chess.BB_SQUARES[move.from_square]
        # `is_legal` would also accept castling written as the king capturing its rook, a second action for one move.
        if move not in self.board.generate_legal_moves(origin_mask):
            raise IllegalMoveError(f"{move.uci()} is not a legal move in {self.fen}.")
        self.board.push(move)
        self._actions.append(int(action))
        self._position_keys.append(self._compute_position_key())

    def undo_action(self) -> None:
        if not self._actions:
            raise IllegalMoveError("There is no move to undo.")
        self.board.pop()
        self._actions.pop()
        self._position_keys.pop()

    def get_outcome(self) -> Outcome | None:
        if not any(self.board.generate_legal_moves()):
            return (
                Outcome(1 - self.current_player, "checkmate") if self.board.is_check() else Outcome(None, "stalemate")
            )
        return Outcome(None, self._find_draw_reason()) if self._is_draw_claimed() else None

    def get_position_key(self) -> Hashable:
        return self._position_keys[-1]

    def waive_draw(self) -> None:
        """Treat the current position as unfinished even if it is drawn by rule, for a GUI that plays on."""
        self._waived_ply_count = len(self._actions)

    def was_capture(self) -> bool:
        """Return whether the last action captured a piece."""
        piece_counts = [sum(key[:6]).bit_count() for key in self._position_keys[-2:]]
        return piece_counts[-1] < piece_counts[0]

    def find_drawing_actions(self, actions: IntArray) -> list[int]:
        """Return those of the legal `actions` that draw by repetition, the fifty-move rule or insufficient material."""
        board, keys = self.board, self._get_repeatable_keys()
        mating_piece_count = chess.popcount(board.pawns | board.rooks | board.queens)
        if len(set(keys)) == len(keys) and board.halfmove_clock < 99 and mating_piece_count > 2:
            return []
        probe, drawing_actions = self.copy(), []
        for action in actions.tolist():
            probe.apply_action(action)
            if probe._find_draw_reason() and not probe.board.is_checkmate():
                drawing_actions.append(action)
            probe.undo_action()
        return drawing_actions

    def copy(self) -> Self:
        clone = copy(self)
        clone.board = self.board.copy()
        clone._actions = self._actions.copy()
        clone._position_keys = self._position_keys.copy()
        return clone

    def _is_draw_claimed(self) -> bool:
        return len(self._actions) != self._waived_ply_count and bool(self._find_draw_reason())

    def _find_draw_reason(self) -> str:
        if self.board.is_insufficient_material():
            return "insufficient_material"
        if self.board.halfmove_clock >= 100:
            return "fifty_moves"
        return "repetition" if self._get_repeatable_keys().count(self._position_keys[-1]) >= 3 else ""

    def _get_repeatable_keys(self) -> list[tuple[int, ...]]:
        """Return the keys of the positions since the last capture or pawn move."""
        return self._position_keys[-1 - self.board.halfmove_clock :]

    def _compute_position_key(self) -> tuple[int, ...]:
        """Return the bitboards of the six piece types and of White, then the turn and the rights."""
        board = self.board
        en_passant_square = board.ep_square if board.ep_square and board.has_legal_en_passant() else 0
        pieces = (board.pawns, board.knights, board.bishops, board.rooks, board.queens, board.kings)
        return (*pieces, board.occupied_co[chess.WHITE], board.turn, board.castling_rights, en_passant_square)
