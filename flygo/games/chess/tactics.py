"""Compiled queries about attacks and threats. Pieces are compared by rank order only; none has a numeric value."""

import numpy as np
from chess import KING, PAWN, QUEEN

from flygo.games.chess.bitboards import (
    KING_ATTACKS,
    Position,
    apply_move,
    compute_attacks,
    count_legal_moves,
    count_squares,
    find_attackers,
    find_first_square,
    find_targets,
    get_piece_type,
    is_king_attacked,
)
from flygo.jit import compile_kernel

PIECE_CLASSES = np.array([0, 1, 2, 2, 3, 4, 5])
"""By piece type: none, pawn, minor piece, rook, queen, king."""

# The exposure of a piece to capture. From OUTNUMBERED on, it is en prise.
UNATTACKED, DEFENDED, OUTNUMBERED, ATTACKED_BY_LOWER, UNDEFENDED = range(5)
# Bits of the result of `find_threats`.
MATE, SAFE_CHECK, FORK = 1, 2, 4


@compile_kernel
def get_lowest_class(position: Position, pieces: int) -> int:
    for index in range(KING):
        if position[index] & pieces:
            return int(PIECE_CLASSES[index + 1])
    return 0


@compile_kernel
def get_highest_class(position: Position, pieces: int) -> int:
    for index in range(KING - 1, -1, -1):
        if position[index] & pieces:
            return int(PIECE_CLASSES[index + 1])
    return 0


@compile_kernel
def _find_unpinned_attackers(position: Position, square: int) -> int:
    """Return the pieces of both sides that could capture on `square` without uncovering their king."""
    occupied = position.own | position.opponent
    attackers = find_attackers(position, square, occupied)
    remaining = attackers & ~position.kings
    while remaining:
        attacker = remaining & -remaining
        remaining ^= attacker
        side = position.own if position.own & attacker else position.opponent
        king_square = find_first_square(position.kings & side)
        uncovered = find_attackers(position, king_square, occupied ^ attacker) & ~side & ~(1 << square)
        if uncovered and uncovered & ~find_attackers(position, king_square, occupied):
            attackers ^= attacker
    return attackers


@compile_kernel
def get_exposure(position: Position, square: int) -> int:
    """Classify the piece on `square`. A slider directly behind an attacker or defender counts for its own side."""
    occupied = position.own | position.opponent
    side = position.own if position.own >> square & 1 else position.opponent
    all_direct = find_attackers(position, square, occupied)
    direct = _find_unpinned_attackers(position, square) if all_direct & ~side else 0
    if not direct & ~side:
        return UNATTACKED
    involved = direct | find_attackers(position, square, occupied ^ direct) & ~all_direct
    if not involved & side:
        return UNDEFENDED
    attacker_class = get_lowest_class(position, direct & ~side)
    if attacker_class < PIECE_CLASSES[get_piece_type(position, square)]:
        return ATTACKED_BY_LOWER
    is_outnumbered = count_squares(involved & ~side) > count_squares(involved & side)
    return OUTNUMBERED if is_outnumbered and attacker_class <= get_lowest_class(position, involved & side) else DEFENDED


@compile_kernel
def find_en_prise(position: Position, pieces: int) -> int:
    """Return those of `pieces`, kings aside, that are en prise."""
    en_prise, remaining = 0, pieces & ~position.kings
    while remaining:
        square = find_first_square(remaining)
        remaining &= remaining - 1
        if get_exposure(position, square) >= OUTNUMBERED:
            en_prise |= 1 << square
    return en_prise


@compile_kernel
def merge_attacks(position: Position, pieces: int) -> int:
    attacks = 0
    while pieces:
        attacks |= compute_attacks(position, find_first_square(pieces))
        pieces &= pieces - 1
    return attacks


@compile_kernel
def find_threats(position: Position) -> int:
    """Return which of MATE, SAFE_CHECK and FORK the side to move can play, without castling or underpromotion.

    A safe check or a fork leaves the moved piece not en prise. A fork checks or puts en prise two pieces above a pawn.
    """
    threats, origins = 0, position.own
    while origins:
        origin = find_first_square(origins)
        origins &= origins - 1
        piece_type, targets = get_piece_type(position, origin), find_targets(position, origin)
        while targets:
            target = find_first_square(targets)
            targets &= targets - 1
            is_promotion = piece_type == PAWN and not 8 <= target < 56
            child = apply_move(position, origin, target, QUEEN if is_promotion else piece_type)
            is_check = is_king_attacked(child, child.own)
            victims = compute_attacks(child, target) & child.own & ~child.pawns
            if not (is_check or victims & victims - 1) or is_king_attacked(child, child.opponent):
                continue
            if is_check and not count_legal_moves(child):
                threats |= MATE
            if get_exposure(child, target) < OUTNUMBERED:
                threats |= SAFE_CHECK * is_check | FORK * (count_squares(find_en_prise(child, victims)) + is_check > 1)
    return threats


@compile_kernel
def count_king_region(position: Position) -> int:
    """Count the squares that the king of the side to move could walk to, if no other piece moved."""
    passable = ~merge_attacks(position, position.opponent) & ~position.own
    region = frontier = position.kings & position.own
    while frontier:
        reached = KING_ATTACKS[find_first_square(frontier)] & passable & ~region
        frontier = frontier & frontier - 1 | reached
        region |= reached
    return count_squares(region)
