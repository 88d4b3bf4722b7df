"""A recorded game, and the validation that turns a file's move list into one."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Self, TypeAlias

from flygo.errors import FlygoError
from flygo.games.gomoku.board import FREESTYLE, Board, Rules
from flygo.games.gomoku.records.text import ENCODING_ADVICE, UNDECODABLE
from flygo.games.protocols import IllegalMoveError, Outcome

Coordinates: TypeAlias = tuple[int, int]
"""Column and row, from 0. Unlike a point index, they do not depend on the board's size."""

_EXACT = re.compile(r"standard|exact|^1$", re.IGNORECASE)
_CONNECT = re.compile(r"connect ([0-9])\b")
_WIN_RESULT = re.compile(r"([BW])(?:LACK|HITE)?\s*(?:\+\s*(.?).*)?", re.DOTALL)
_DRAW_RESULTS = ("0", "DRAW", "JIGO")
_RESULT_REASONS = {"R": "resignation", "T": "timeout", "F": "forfeit"}


def format_result(outcome: Outcome | None) -> str:
    """Return `outcome` as SGF's RE property states it; empty if it is unknown."""
    if outcome is None or outcome.winner is None:
        return "0" if outcome else ""
    letter = next((letter for letter, reason in _RESULT_REASONS.items() if reason == outcome.reason), "")
    return f"{'BW'[outcome.winner]}+{letter}"


@dataclass(frozen=True)
class Record:
    rules: Rules
    moves: tuple[int, ...]
    """The legal moves, black first."""
    black: str = ""
    white: str = ""
    illegal_moves: tuple[int, ...] = ()
    """The first illegal move and any after it, kept so that conversion loses nothing."""
    fault: str = field(default="", compare=False)
    """Why the record stops early; empty if it is complete."""
    size_is_guess: bool = field(default=False, compare=False)
    result: str = field(default="", compare=False)
    """The result that the file states, such as "W+R"; empty if it states none."""

    @classmethod
    def from_board(cls, board: Board, black: str = "", white: str = "") -> Self:
        return cls(board.rules, tuple(board.moves), black, white)

    def create_board(self) -> Board:
        return Board(self.rules, self.moves)

    def get_outcome(self) -> Outcome | None:
        """Return the outcome on the board or, if that game is unfinished, the stated result."""
        if outcome := self.create_board().get_outcome():
            return outcome
        if win := _WIN_RESULT.fullmatch(self.result.upper()):
            return Outcome("BW".index(win[1]), _RESULT_REASONS.get(win[2], "recorded"))
        return Outcome(None, "recorded") if self.result.upper() in _DRAW_RESULTS else None

    def list_coordinates(self) -> list[Coordinates]:
        """Return every move as it is written to a file, legal or not."""
        return [(point % self.rules.size, point // self.rules.size) for point in self.moves + self.illegal_moves]

    @property
    def rule_name(self) -> str:
        """Gomocup's name for the rule, which `Transcript` parses again."""
        name = "Standard" if self.rules.exact else "Freestyle"
        return name if self.rules.connect == FREESTYLE.connect else f"{name} connect {self.rules.connect}"

    @property
    def warning(self) -> str:
        """A defect that leaves the moves intact; empty if there is none."""
        is_garbled = UNDECODABLE in self.black + self.white + self.result
        return f"The names are garbled, because the file is in another encoding. {ENCODING_ADVICE}" * is_garbled


@dataclass(frozen=True)
class Transcript:
    """A game as a file states it, not yet validated against any rules."""

    coordinates: list[Coordinates]
    size: int | None = None
    rule_name: str = ""
    black: str = ""
    white: str = ""
    is_centred: bool = False
    """Whether `coordinates` are offsets from the centre."""
    fault: str = ""
    """Why the file's moves could not be read further."""
    result: str = ""

    def _get_absolute_coordinates(self, size: int) -> list[Coordinates]:
        shift = size // 2 if self.is_centred else 0
        return [(column + shift, row + shift) for column, row in self.coordinates]

    def count_moves_on_board(self, size: int) -> int:
        """Return the number of moves before the first that lies off a board of `size`."""
        is_inside = [0 <= column < size and 0 <= row < size for column, row in self._get_absolute_coordinates(size)]
        return [*is_inside, False].index(False)

    def _resolve_rules(self, size: int, connect: int | None, exact: bool | None) -> Rules:
        if connect is None:
            match = _CONNECT.search(self.rule_name)
            connect = int(match[1]) if match else min(size, FREESTYLE.connect)
        return Rules(size, connect, bool(_EXACT.search(self.rule_name)) if exact is None else exact)

    def create_record(self, size: int, connect: int | None, exact: bool | None) -> Record:
        """Replay the moves. `size` applies if the file states none; `connect` and `exact` override the file."""
        rules = self._resolve_rules(size if self.size is None else self.size, connect, exact)
        move_count, fault = self.count_moves_on_board(rules.size), self.fault
        if move_count < len(self.coordinates):
            fault = f"Move {move_count + 1} is off the {rules.size}x{rules.size} board."
            if self.size is None or move_count < len(self.coordinates) - 1:
                raise FlygoError(f"{fault} {'Correct the file' if self.size else 'Give the size with --size'}.")
        points = [row * rules.size + column for column, row in self._get_absolute_coordinates(rules.size)[:move_count]]
        board = _replay_legal_prefix(rules, points)
        if exact is None and len(board.winning_line) > rules.connect and len(board.moves) < len(points):
            # Play continued after an overline, so the rule, which most files omit, was exact.
            board = _replay_legal_prefix(replace(rules, exact=True), points)
        illegal_moves = tuple(points[len(board.moves) :])
        if illegal_moves:
            reason = "the game was over" if board.is_over else "the point was taken"
            fault = f"Move {len(board.moves) + 1} ({rules.format_point(illegal_moves[0])}) is illegal: {reason}."
        fault = fault and f"{fault} The record opens up to that move."
        return Record(board.rules, tuple(board.moves), self.black, self.white, illegal_moves, fault, result=self.result)


def _replay_legal_prefix(rules: Rules, points: list[int]) -> Board:
    board = Board(rules)
    with suppress(IllegalMoveError):
        for point in points:
            board.apply_action(point)
    return board
