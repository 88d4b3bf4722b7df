"""Moves as text, and as the pieces that they displace."""

import re
from typing import NamedTuple

import chess

from flygo.games.chess.state import ChessState, decode_action, encode_move
from flygo.games.protocols import IllegalMoveError

_NORMALIZATION = str.maketrans(
    "\u2654\u2655\u2656\u2657\u2658\u265a\u265b\u265c\u265d\u265e\u2010\u2011\u2013\u2014\u2212\u00d7",
    "KQRBNKQRBN-----x",
    "\u2659\u265f",
)
_SUFFIX = re.compile(r"(?:[+#!?=/\-\u00b1\u2213\u221e\u2a71\u2a72\u25a1\u2020\u2021]|e\.?p\.?)+$")
_CASE_INSENSITIVE_MOVE = re.compile(r"([a-h][1-8]-?[a-h][1-8][nbrq]?)|[o0]-?[o0](-?[o0])?", re.IGNORECASE)


def normalize_symbols(text: str) -> str:
    """Replace figurines, typographic dashes and capture signs with their ASCII forms."""
    return text if text.isascii() else text.translate(_NORMALIZATION)


def parse_move(board: chess.Board, text: str) -> chess.Move:
    """Return the legal move that `text` names in SAN, long algebraic or UCI notation, ignoring annotations."""
    san = _SUFFIX.sub("", normalize_symbols(text.strip()[:40]))
    if match := _CASE_INSENSITIVE_MOVE.fullmatch(san):
        san = san.lower() if match[1] else "O-O-O" if match[2] else "O-O"
    try:
        move = board.parse_san(san)
    except chess.AmbiguousMoveError as error:
        raise IllegalMoveError(f"{text!r} is ambiguous in {board.fen()}. Add the origin's file or rank.") from error
    except chess.IllegalMoveError as error:
        raise IllegalMoveError(f"{text!r} is not a legal move in {board.fen()}.") from error
    except ValueError:
        move = chess.Move.null()
    if not move:
        raise IllegalMoveError(f"{text[:40]!r} is not a move. Use English SAN, such as Nf3, or UCI, such as g1f3.")
    return move


def parse_action(state: ChessState, text: str) -> int:
    return encode_move(parse_move(state.board, text))


def format_san(state: ChessState, action: int) -> str:
    """Return a legal action of `state` in standard algebraic notation, such as "Nxf7+"."""
    return state.board.san(decode_action(action))


class PieceTransport(NamedTuple):
    """One piece's displacement. Squares are named, such as "e4"; None is off the board."""

    origin: str | None
    target: str | None
    piece: str
    """The FEN letter: upper case for White."""


def list_transports(state: ChessState, action: int) -> list[PieceTransport]:
    """Return the displacements of a legal action of `state`, ordered so that each target is vacant.

    A captured piece leaves first. A promoting pawn leaves the board, and the new piece arrives from off the board.
    """
    before, move = state.board, decode_action(action)
    after = before.copy(stack=False)
    after.push(move)

    def create_transport(origin: int | None, target: int | None) -> PieceTransport:
        piece = before.piece_at(origin) if origin is not None else after.piece_at(move.to_square)
        names = [None if square is None else chess.square_name(square) for square in (origin, target)]
        return PieceTransport(names[0], names[1], str(piece))

    captured_mask = before.occupied_co[after.turn] & ~after.occupied_co[after.turn]
    paths: list[tuple[int | None, int | None]] = [(square, None) for square in chess.scan_forward(captured_mask)]
    if move.promotion:
        paths += [(move.from_square, None), (None, move.to_square)]
    else:
        paths.append((move.from_square, move.to_square))
    if before.is_castling(move):
        paths.append((chess.lsb(before.rooks & ~after.rooks), chess.lsb(after.rooks & ~before.rooks)))
    return [create_transport(origin, target) for origin, target in paths]
