"""The board and its rules. A point is the integer `row * size + column`, and `a1` is 0."""

import operator
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from flygo.arrays import IntArray
from flygo.errors import FlygoError
from flygo.games.protocols import IllegalMoveError, Outcome

EMPTY, BLACK, WHITE = 0, 1, 2
COLOUR_NAMES = ("none", "black", "white")
DIRECTIONS = ((1, 0), (0, 1), (1, 1), (1, -1))
MAX_SIZE = 26
MAX_CONNECT = 6

_POINT = re.compile(r"([a-z])([0-9]{1,2})")
_MOVE_TOKEN = re.compile(r"[a-z][0-9]+|[^\s,;]+")


def get_opponent_colour(colour: int) -> int:
    return BLACK + WHITE - colour


@dataclass(frozen=True)
class Rules:
    size: int = 15
    connect: int = 5
    exact: bool = False
    """Whether a line longer than `connect` fails to win."""

    def __post_init__(self) -> None:
        if not 3 <= self.size <= MAX_SIZE:
            raise FlygoError(f"A board of size {self.size} is not supported. Use 3 to {MAX_SIZE}.")
        if not 3 <= self.connect <= min(self.size, MAX_CONNECT):
            raise FlygoError(
                f"Cannot play {self.connect} in a row on a board of size {self.size}. "
                f"Use a line of 3 to {min(self.size, MAX_CONNECT)}."
            )

    def __str__(self) -> str:
        return f"{self.size}x{self.size}, {'exactly ' if self.exact else ''}{self.connect} in a row"

    def format_point(self, point: int) -> str:
        row, column = divmod(point, self.size)
        return f"{chr(ord('a') + column)}{row + 1}"

    def point(self, name: str) -> int:
        match = _POINT.fullmatch(name.lower())
        column, row = (ord(match[1]) - ord("a"), int(match[2]) - 1) if match else (-1, -1)
        if not (0 <= column < self.size and 0 <= row < self.size):
            raise IllegalMoveError(
                f"{name[:20]!r} is not a point of this board. Use a1 to {self.format_point(self.size**2 - 1)}."
            )
        return row * self.size + column


FREESTYLE = Rules()


class Board:
    """A Gomoku position with its move history. It implements `GameState`; player 0 is black.

    >>> board = Board.from_text("h8 i9 h9")
    >>> board.play("h10")
    >>> str(board), board.is_over
    ('h8 i9 h9 h10', False)
    """

    def __init__(self, rules: Rules = FREESTYLE, moves: Iterable[int | str] = ()) -> None:
        self.rules = rules
        self.cells = np.zeros(rules.size**2, np.int8)
        """int8[size * size]: EMPTY, BLACK or WHITE."""
        self.moves: list[int] = []
        self.winning_line: tuple[int, ...] = ()
        if isinstance(moves, str):
            moves = _MOVE_TOKEN.findall(moves.lower())
        for point in moves:
            self.play(point)

    @classmethod
    def from_text(cls, position: str, rules: Rules = FREESTYLE) -> Self:
        """Parse moves such as "h8 i9 h9" or "h8i9h9", black first."""
        return cls(rules, position)

    def __str__(self) -> str:
        return " ".join(map(self.rules.format_point, self.moves))

    @property
    def current_player(self) -> int:
        return len(self.moves) % 2

    @property
    def start(self) -> str:
        return ""

    @property
    def actions(self) -> list[int]:
        return self.moves

    @property
    def colour_to_move(self) -> int:
        return BLACK + self.current_player

    @property
    def winner(self) -> int:
        """BLACK, WHITE, or EMPTY if there is no winning line."""
        return get_opponent_colour(self.colour_to_move) if self.winning_line else EMPTY

    @property
    def is_over(self) -> bool:
        return bool(self.winning_line) or len(self.moves) == len(self.cells)

    def get_outcome(self) -> Outcome | None:
        if self.winning_line:
            return Outcome(1 - self.current_player, "line")
        return Outcome(None, "full") if self.is_over else None

    def get_legal_actions(self) -> IntArray:
        return np.empty(0, np.int64) if self.winning_line else np.flatnonzero(self.cells == EMPTY)

    def get_position_key(self) -> bytes:
        return self.cells.tobytes()

    def require_unfinished(self) -> None:
        if self.is_over:
            raise IllegalMoveError("The game is over, so there is no move to choose. Give an earlier position.")

    def play(self, point: int | str) -> None:
        """Apply a move given as a point index or as a name such as "h8"."""
        self.apply_action(self.rules.point(point) if isinstance(point, str) else point)

    def validate_action(self, action: int) -> int:
        """Return `action` as a Python integer, or raise `IllegalMoveError`."""
        try:
            point = operator.index(action)
        except TypeError:
            raise IllegalMoveError(f'A move must be a point index or a name such as "h8", got {action!r}.') from None
        if not 0 <= point < len(self.cells):
            raise IllegalMoveError(f"Point {point} is off the board ({self.rules}).")
        if self.is_over:
            raise IllegalMoveError(
                f"The game was over before {self.rules.format_point(point)}, after move {len(self.moves)}."
            )
        if self.cells[point]:
            raise IllegalMoveError(f"{self.rules.format_point(point)} is taken. Choose an empty point.")
        return point

    def apply_action(self, action: int) -> None:
        point = self.validate_action(action)
        self.cells[point] = self.colour_to_move
        self.moves.append(point)
        self.winning_line = self._find_winning_line(point)

    def undo_action(self) -> None:
        if not self.moves:
            raise IllegalMoveError("The board is empty, so there is no move to undo.")
        self.cells[self.moves.pop()] = EMPTY
        self.winning_line = ()

    def copy(self) -> Self:
        board = type(self)(self.rules)
        board.cells[:], board.moves, board.winning_line = self.cells, self.moves.copy(), self.winning_line
        return board

    def _find_winning_line(self, point: int) -> tuple[int, ...]:
        size, connect, cells = self.rules.size, self.rules.connect, self.cells.tobytes()
        row, column = divmod(point, size)
        for column_step, row_step in DIRECTIONS:
            line = [point]
            for sign in (1, -1):
                x, y = column + sign * column_step, row + sign * row_step
                while 0 <= x < size and 0 <= y < size and cells[y * size + x] == cells[point]:
                    line.append(y * size + x)
                    x, y = x + sign * column_step, y + sign * row_step
            if len(line) == connect or (len(line) > connect and not self.rules.exact):
                return tuple(sorted(line))
        return ()
