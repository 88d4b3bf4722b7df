"""Transports, and the list of them that turns one arrangement of pieces into the next."""

from collections.abc import Mapping
from typing import NamedTuple

from flygo.arrays import FloatArray
from flygo.physics.arena import STONE, Arena, ChessArena


class Transport(NamedTuple):
    """One payload carried between two locations of an arena."""

    source: int
    target: int
    piece: str = STONE
    """A FEN letter, for a chess piece."""

    def get_positions(self, arena: Arena) -> tuple[FloatArray, FloatArray]:
        """Return the payload's centre at the source and at the target. Raises `FlygoError` if `arena` lacks either."""
        return arena.get_payload_position(self.source, self.piece), arena.get_payload_position(self.target, self.piece)


def plan_piece_transports(
    arena: ChessArena, side: int, before: Mapping[int, str], after: Mapping[int, str], captured_count: int
) -> list[Transport]:
    """Return the transports of one move by `side`, from the FEN letter on each occupied square before and after it.

    A captured piece goes first, to slot `captured_count` of the side's tray. A promoted pawn goes to the side's
    supply, and the new piece comes from there. In castling the king moves before the rook.
    """
    removed = {square: piece for square, piece in before.items() if after.get(square) != piece}
    added = {square: piece for square, piece in after.items() if before.get(square) != piece}
    supply, is_white_move = arena.get_supply_location(side), any(piece.isupper() for piece in added.values())
    targets = {piece: square for square, piece in added.items()}
    captures, moves = [], []
    for square, piece in sorted(removed.items(), key=lambda item: item[1].lower() != "k"):
        if piece.isupper() == is_white_move:
            moves.append(Transport(square, targets.pop(piece, supply), piece))
        else:
            captures.append(Transport(square, arena.get_tray_location(side, captured_count), piece))
    return [*captures, *moves, *(Transport(supply, square, piece) for piece, square in targets.items())]
