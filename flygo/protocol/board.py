"""Games and positions as a viewer draws them. A point is a square's name; a move is "h8" or UCI such as "e7e8q"."""

from typing import Literal, TypeAlias

from msgspec import Struct

Side: TypeAlias = Literal[0, 1]
GameName: TypeAlias = Literal["gomoku", "chess"]
Color: TypeAlias = Literal["black", "white"]
Piece: TypeAlias = Literal[
    "black_stone", "white_stone",
    "black_pawn", "black_knight", "black_bishop", "black_rook", "black_queen", "black_king",
    "white_pawn", "white_knight", "white_bishop", "white_rook", "white_queen", "white_king",
]  # fmt: skip

SIDES: tuple[Side, Side] = (0, 1)


class BoardRules(Struct, frozen=True, forbid_unknown_fields=True):
    """The rules of Gomoku. Tic-tac-toe has size 3 and connect 3."""

    size: int = 15
    connect: int = 5
    exact: bool = False


class Position(Struct, frozen=True):
    """Everything needed to draw one position."""

    size: int
    pieces: dict[str, Piece]
    """By point."""
    to_move: Color | None
    """Null in a terminal position."""
    legal_moves: list[str]
    """Empty in the positions of a record."""
    last_points: list[str]
    """The points of the last move: one for a stone, source and target for a chess piece."""
    check: str | None = None
    """The point of a king in check."""
    fen: str | None = None
    captured: list[Piece] = []
    """In order of capture. The tray of a side holds those of the other color, from slot 0."""


class PieceTransport(Struct, frozen=True):
    """One flight of a move. A capture first carries the victim away, and castling carries two pieces."""

    piece: Piece
    source: str | None
    """Null for the mover's bowl."""
    target: str | None
    """Null for the mover's bowl, or its tray if `tray_slot` is set."""
    tray_slot: int | None = None
