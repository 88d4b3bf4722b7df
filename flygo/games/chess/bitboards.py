"""Compiled attack and move generation for the encoder. python-chess remains the authority on legal moves.

A bitboard is a signed 64-bit integer with bit 0 for a1 and bit 63 for h8. Piece types are those of python-chess.
"""

from typing import NamedTuple

import chess
import numpy as np
from chess import BISHOP, KING, KNIGHT, PAWN, QUEEN, ROOK
from numba.cpython.unsafe.numbers import leading_zeros, trailing_zeros

from flygo.arrays import IntArray
from flygo.jit import compile_kernel


def to_signed(bitboards: object) -> IntArray:
    """Reinterpret python-chess's unsigned bitboards as int64, which Numba never promotes to float."""
    return np.array(bitboards, np.uint64).view(np.int64)


def _trace_ray(square: int, file_step: int, rank_step: int) -> int:
    cells = ((square % 8 + file_step * distance, square // 8 + rank_step * distance) for distance in range(1, 8))
    return sum(1 << 8 * rank + file for file, rank in cells if 0 <= file < 8 and 0 <= rank < 8)


# Even directions are orthogonal and odd ones diagonal. The first four point towards higher square indices.
_DIRECTIONS = ((1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1))
_ORTHOGONAL, _DIAGONAL = 0, 1
RAYS = to_signed([[_trace_ray(square, *direction) for square in range(64)] for direction in _DIRECTIONS])
KNIGHT_ATTACKS = to_signed(chess.BB_KNIGHT_ATTACKS)
KING_ATTACKS = to_signed(chess.BB_KING_ATTACKS)
PAWN_ATTACKS = to_signed([chess.BB_PAWN_ATTACKS[chess.WHITE], chess.BB_PAWN_ATTACKS[chess.BLACK]])
"""int64[player, square]."""


class Position(NamedTuple):
    pawns: int
    knights: int
    bishops: int
    rooks: int
    queens: int
    kings: int
    own: int
    """The pieces of `player`."""
    opponent: int
    player: int
    """The side to move: 0 moves up the board, and 1 down."""
    en_passant: int
    """The bitboard of the square that a pawn has just skipped, else 0."""


@compile_kernel
def find_first_square(bitboard: int) -> int:
    return int(trailing_zeros(bitboard))


@compile_kernel
def count_squares(bitboard: int) -> int:
    count = 0
    while bitboard:
        bitboard &= bitboard - 1
        count += 1
    return count


@compile_kernel
def get_piece_type(position: Position, square: int) -> int:
    """Return 0 for an empty square."""
    for index in range(KING):
        if position[index] >> square & 1:
            return index + 1
    return 0


@compile_kernel
def _compute_slider_attacks(square: int, occupied: int, first_direction: int) -> int:
    attacks = 0
    for direction in range(first_direction, 8, 2):
        ray = RAYS[direction, square]
        blockers = ray & occupied
        if blockers:
            nearest = trailing_zeros(blockers) if direction < 4 else 63 - leading_zeros(blockers)
            ray ^= RAYS[direction, nearest]
        attacks |= ray
    return attacks


@compile_kernel
def compute_attacks(position: Position, square: int) -> int:
    """Return the squares that the piece on `square` attacks or defends."""
    piece_type, occupied = get_piece_type(position, square), position.own | position.opponent
    if piece_type == PAWN:
        return int(PAWN_ATTACKS[position.player ^ (position.opponent >> square & 1), square])
    if piece_type in (KNIGHT, KING):
        return int(KNIGHT_ATTACKS[square] if piece_type == KNIGHT else KING_ATTACKS[square])
    orthogonal = _compute_slider_attacks(square, occupied, _ORTHOGONAL) if piece_type != BISHOP else 0
    return orthogonal | (_compute_slider_attacks(square, occupied, _DIAGONAL) if piece_type != ROOK else 0)


@compile_kernel
def find_attackers(position: Position, square: int, occupied: int) -> int:
    """Return the pieces of both sides within `occupied` that attack `square`, if only `occupied` blocks lines."""
    pawns = PAWN_ATTACKS[1 - position.player, square] & position.own
    pawns |= PAWN_ATTACKS[position.player, square] & position.opponent
    attackers = pawns & position.pawns
    attackers |= KNIGHT_ATTACKS[square] & position.knights | KING_ATTACKS[square] & position.kings
    attackers |= _compute_slider_attacks(square, occupied, _ORTHOGONAL) & (position.rooks | position.queens)
    attackers |= _compute_slider_attacks(square, occupied, _DIAGONAL) & (position.bishops | position.queens)
    return int(attackers & occupied)


@compile_kernel
def is_king_attacked(position: Position, side: int) -> bool:
    """`side` is the bitboard of the king's side."""
    king_square = find_first_square(position.kings & side)
    return find_attackers(position, king_square, position.own | position.opponent) & ~side != 0


@compile_kernel
def pass_turn(position: Position) -> Position:
    pawns, knights, bishops, rooks, queens, kings, own, opponent, player, _ = position
    return Position(pawns, knights, bishops, rooks, queens, kings, opponent, own, 1 - player, 0)


@compile_kernel
def apply_move(position: Position, origin: int, target: int, piece_type: int) -> Position:
    """Return the position after a move. `piece_type` is what arrives on `target`, which a promotion changes."""
    placed, rook_move, en_passant = 1 << target, 0, 0
    kept = ~(1 << origin | placed)
    if piece_type == PAWN and placed == position.en_passant:
        kept &= ~(1 << (origin & 56 | target & 7))
    elif piece_type == PAWN and abs(target - origin) == 16:
        en_passant = 1 << (origin + target) // 2
    elif piece_type == KING and abs(target - origin) == 2:
        rook_move = 1 << (origin + target) // 2 | 1 << (origin + 3 if target > origin else origin - 4)
    return Position(
        position.pawns & kept | placed * (piece_type == PAWN),
        position.knights & kept | placed * (piece_type == KNIGHT),
        position.bishops & kept | placed * (piece_type == BISHOP),
        (position.rooks & kept | placed * (piece_type == ROOK)) ^ rook_move,
        position.queens & kept | placed * (piece_type == QUEEN),
        position.kings & kept | placed * (piece_type == KING),
        position.opponent & kept,
        (position.own & kept | placed) ^ rook_move,
        1 - position.player,
        en_passant,
    )


@compile_kernel
def find_targets(position: Position, origin: int) -> int:
    """Return the pseudo-legal targets of the piece on `origin`, without castling."""
    if not position.pawns >> origin & 1:
        return compute_attacks(position, origin) & ~position.own
    empty, step = ~(position.own | position.opponent), 8 - 16 * position.player
    targets = 1 << origin + step & empty
    if targets and origin >> 3 == 1 + 5 * position.player:
        targets |= 1 << origin + 2 * step & empty
    return targets | compute_attacks(position, origin) & (position.opponent | position.en_passant)


@compile_kernel
def count_legal_moves(position: Position) -> int:
    """Count the legal moves, up to 2. Castling is omitted, and a promotion counts once."""
    count, origins = 0, position.own
    while origins:
        origin = find_first_square(origins)
        origins &= origins - 1
        piece_type, targets = get_piece_type(position, origin), find_targets(position, origin)
        while targets:
            child = apply_move(position, origin, find_first_square(targets), piece_type)
            targets &= targets - 1
            count += not is_king_attacked(child, child.opponent)
            if count == 2:
                return count
    return count
