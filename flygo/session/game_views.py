"""Presents a game to viewers: positions, notation, and the transports that carry out a move.

This is the only module of the session and the server that knows individual games.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, NamedTuple, cast

import chess
import numpy as np
from msgspec.structs import asdict

from flygo.arrays import IntArray
from flygo.errors import FlygoError
from flygo.games.chess import notation
from flygo.games.chess.state import ChessState, decode_action
from flygo.games.gomoku.board import Board
from flygo.games.protocols import Game, GameState
from flygo.games.registry import create_game
from flygo.physics.arena import Arena, ChessArena
from flygo.physics.transport_plan import Transport, plan_piece_transports
from flygo.protocol.board import BoardRules, Color, GameName, Piece, PieceTransport, Position, Side


class PlannedTransport(NamedTuple):
    physical: Transport
    shown: PieceTransport


class GameView(ABC):
    rules: BoardRules | None = None
    arena: Arena

    def __init__(self, game: Game) -> None:
        self.game = game
        self.name = cast(GameName, game.name)

    def get_color(self, player: int) -> Color:
        return cast(Color, self.game.side_names[player])

    def format_moves(self, state: GameState) -> list[str]:
        return list(map(self.game.format_action, state.actions))

    def format_values(self, values: Mapping[int, float]) -> dict[str, float]:
        return {self.game.format_action(action): round(value, 4) for action, value in values.items()}

    def replay_moves(self, moves: tuple[str, ...] | list[str], start: str = "") -> GameState:
        state = self.game.create_state(start)
        for move in moves:
            state.apply_action(self.game.parse_action(state, move))
        return state

    def _get_color_to_move(self, state: GameState) -> Color | None:
        return None if state.get_outcome() else self.get_color(state.current_player)

    def _format_legal_moves(self, state: GameState, is_included: bool) -> list[str]:
        return list(map(self.game.format_action, state.get_legal_actions().tolist())) if is_included else []

    @abstractmethod
    def describe_position(self, state: Any, with_legal_moves: bool = False) -> Position: ...

    @abstractmethod
    def format_notation(self, state: Any, action: int) -> str:
        """Return a legal action of `state` as people write it."""

    @abstractmethod
    def get_target_point(self, action: int) -> str: ...

    @abstractmethod
    def plan_transports(self, state: Any, action: int, side: Side) -> list[PlannedTransport]: ...

    def get_winning_line(self, state: Any) -> list[str]:
        return []

    def get_stones(self, state: Any) -> IntArray:
        """Return int8[point_count] for the physical scene: 0 for no stone, 1 for black and 2 for white."""
        return np.zeros(self.arena.point_count, np.int8)

    def pack_values(self, values: Mapping[int, float]) -> tuple[bytes | None, dict[str, float] | None]:
        """Return `values` and `move_values` of a frame."""
        return None, self.format_values(values)


class GomokuView(GameView):
    def __init__(self, game: Game) -> None:
        super().__init__(game)
        self.rules = BoardRules(**game.options)
        self.arena = Arena(self.rules.size)

    def describe_position(self, state: Board, with_legal_moves: bool = False) -> Position:
        moves = self.format_moves(state)
        pieces = {
            move: self._get_stone(int(state.cells[action]) - 1)
            for move, action in zip(moves, state.actions, strict=True)
        }
        legal_moves = self._format_legal_moves(state, with_legal_moves)
        return Position(self.arena.size, pieces, self._get_color_to_move(state), legal_moves, moves[-1:])

    def format_notation(self, state: Board, action: int) -> str:
        return self.game.format_action(action)

    def get_target_point(self, action: int) -> str:
        return self.game.format_action(action)

    def plan_transports(self, state: Board, action: int, side: Side) -> list[PlannedTransport]:
        shown = PieceTransport(self._get_stone(state.current_player), None, self.game.format_action(action))
        return [PlannedTransport(Transport(self.arena.get_supply_location(side), action), shown)]

    def get_winning_line(self, state: Board) -> list[str]:
        return list(map(self.game.format_action, state.winning_line))

    def get_stones(self, state: Board) -> IntArray:
        return state.cells

    def pack_values(self, values: Mapping[int, float]) -> tuple[bytes | None, dict[str, float] | None]:
        packed = np.full(self.arena.point_count, np.nan, "<f4")
        packed[list(values)] = list(values.values())
        return packed.tobytes(), None

    def _get_stone(self, player: int) -> Piece:
        return cast(Piece, f"{self.get_color(player)}_stone")


def _name_piece(letter: str) -> Piece:
    piece = chess.Piece.from_symbol(letter)
    return cast(Piece, f"{chess.COLOR_NAMES[piece.color]}_{chess.piece_name(piece.piece_type)}")


def _map_squares(board: chess.Board) -> dict[int, str]:
    return {square: piece.symbol() for square, piece in board.piece_map().items()}


def _list_captured_pieces(board: chess.Board) -> list[chess.Piece]:
    replay, captured = board.root(), []
    for move in board.move_stack:
        if replay.is_capture(move):
            captured.append(replay.piece_at(move.to_square) or chess.Piece(chess.PAWN, not replay.turn))
        replay.push(move)
    return captured


class ChessView(GameView):
    arena: ChessArena = ChessArena()

    def describe_position(self, state: ChessState, with_legal_moves: bool = False) -> Position:
        board = state.board
        king = board.king(board.turn) if board.is_check() else None
        last_squares = [square for move in board.move_stack[-1:] for square in (move.from_square, move.to_square)]
        return Position(
            size=self.arena.size,
            pieces={chess.square_name(square): _name_piece(letter) for square, letter in _map_squares(board).items()},
            to_move=self._get_color_to_move(state),
            legal_moves=self._format_legal_moves(state, with_legal_moves),
            last_points=list(map(chess.square_name, last_squares)),
            check=None if king is None else chess.square_name(king),
            fen=state.fen,
            captured=[_name_piece(piece.symbol()) for piece in _list_captured_pieces(board)],
        )

    def format_notation(self, state: ChessState, action: int) -> str:
        return notation.format_san(state, action)

    def get_target_point(self, action: int) -> str:
        return chess.square_name(decode_action(action).to_square)

    def plan_transports(self, state: ChessState, action: int, side: Side) -> list[PlannedTransport]:
        after = state.board.copy(stack=False)
        after.push(decode_action(action))
        slot = sum(piece.color == after.turn for piece in _list_captured_pieces(state.board))
        transports = plan_piece_transports(self.arena, side, _map_squares(state.board), _map_squares(after), slot)
        return [PlannedTransport(transport, self._describe_transport(transport, side)) for transport in transports]

    def _describe_transport(self, transport: Transport, side: Side) -> PieceTransport:
        source, target = (
            chess.square_name(location) if location < self.arena.point_count else None for location in transport[:2]
        )
        slot = transport.target - self.arena.get_tray_location(side, 0)
        return PieceTransport(_name_piece(transport.piece), source, target, slot if slot >= 0 else None)


_VIEWS: dict[str, type[GomokuView | ChessView]] = {"gomoku": GomokuView, "chess": ChessView}


def get_game_view(game: Game) -> GameView:
    return _VIEWS[game.name](game)


def create_game_view(name: GameName, rules: BoardRules | None) -> GameView:
    if rules and name != "gomoku":
        raise FlygoError(f"rules apply to Gomoku only, but game is {name!r}. Leave them out.")
    return get_game_view(create_game(name, asdict(rules) if rules else None))
