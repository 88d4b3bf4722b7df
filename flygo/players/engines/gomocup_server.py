"""The engine side of the Gomocup protocol: one reply, in order, for each command that has one."""

import math
import re
from collections.abc import Callable, Iterator
from importlib.metadata import version
from itertools import takewhile
from typing import TypeAlias

from flygo.errors import FlygoError
from flygo.games.gomoku.board import FREESTYLE, MAX_SIZE, Board, Rules, get_opponent_colour
from flygo.games.gomoku.gomocup import EXACT_FIVE, OPPONENT, OWN, format_point, parse_point

MoveSelector: TypeAlias = Callable[[Board, float], int]
"""Returns a move for a board, given the time limit in seconds."""
Stones: TypeAlias = dict[int, int]
"""OWN or OPPONENT for each occupied point, in the order of placement."""

_ZERO_TIMEOUT_S = 1.0
"""The limit for `timeout_turn 0`, which means "as fast as possible": the default grace of managers."""
_MATCH_TIME_FRACTION = 0.05
"""Of `time_left`, the fraction that one move may use."""
_TIME_KEYS = ("timeout_turn", "timeout_match", "time_left")
_MILLISECONDS = re.compile(r"-?[0-9]{1,19}")
_SIZES = {str(size): size for size in range(FREESTYLE.connect, MAX_SIZE + 1)}
_SWAP2_STONES = (0, 3, 5)


class GomocupServer:
    """A command that is answered with ERROR leaves the state unchanged."""

    def __init__(self, lines: Iterator[str], select_move: MoveSelector) -> None:
        self._lines = takewhile(lambda line: line.upper() != "END", lines)
        self._select_move = select_move
        self._size: int | None = None
        self._stones: Stones = {}
        self._rule = "0"
        self._times_ms: dict[str, int] = {}
        self._handlers: dict[str, Callable[[str], str | None]] = {
            "ABOUT": self._handle_about,
            "BEGIN": lambda _: self._play_moves(self._stones),
            "BOARD": self._handle_board,
            "INFO": self._handle_info,
            "PLAY": self._handle_play,
            "RECTSTART": self._handle_rectstart,
            "RESTART": lambda _: self._handle_start(str(self.size)),
            "START": self._handle_start,
            "SWAP2BOARD": self._handle_swap2,
            "TAKEBACK": self._handle_takeback,
            "TURN": lambda point: self._play_moves(self._add_stone(self._stones, point, OPPONENT)),
            "YXSTOP": lambda _: None,
        }

    def iterate_replies(self) -> Iterator[str]:
        """Yield replies until END or the end of the input."""
        for line in self._lines:
            keyword, argument = _split_keyword(line)
            handler = self._handlers.get(keyword.upper())
            try:
                reply = handler(argument) if handler else f"UNKNOWN {keyword[:20]!r} is not a command of this engine."
            except FlygoError as error:
                reply = f"ERROR {error}"
            except EOFError:
                return
            if reply:
                yield reply

    @property
    def size(self) -> int:
        if self._size is None:
            raise FlygoError("There is no board yet. Send START first.")
        return self._size

    def _handle_about(self, _: str) -> str:
        return f'name="flygo", version="{version("flygo")}", author="the flygo project", country=""'

    def _handle_start(self, size: str) -> str:
        if size not in _SIZES:
            raise FlygoError(f"A board of size {size[:20]!r} is not supported. Use {FREESTYLE.connect} to {MAX_SIZE}.")
        self._size, self._stones = _SIZES[size], {}
        return "OK"

    def _handle_rectstart(self, dimensions: str) -> str:
        width, _, height = dimensions.partition(",")
        if width.strip() != height.strip():
            raise FlygoError("Only square boards are supported. Use START.")
        return self._handle_start(width.strip())

    def _handle_info(self, argument: str) -> None:
        key, value = _split_keyword(argument.lower())
        if key == "rule":
            self._rule = value
        elif key in _TIME_KEYS and _MILLISECONDS.fullmatch(value):
            self._times_ms[key] = int(value)

    def _handle_play(self, point: str) -> str:
        self._stones = self._add_stone(self._stones, point, OWN)
        return format_point(next(reversed(self._stones)), self.size)

    def _handle_takeback(self, point: str) -> str:
        if not self._stones.pop(parse_point(point, self.size), None):
            raise FlygoError(f"There is no stone on {point} to take back.")
        return "OK"

    def _handle_board(self, _: str) -> str:
        stones: Stones = {}
        for line in self._read_until_done():
            point, _, owner = line.rpartition(",")
            if owner.strip() not in (str(OWN), str(OPPONENT)):
                raise FlygoError(f"{line[:20]!r} is not x,y,1 or x,y,2. Continuous games are not supported.")
            stones = self._add_stone(stones, point, int(owner))
        return self._play_moves(stones)

    def _handle_swap2(self, _: str) -> str:
        """On an empty board, play the first three moves; otherwise choose white and play one."""
        lines = self._read_until_done()
        if len(lines) not in _SWAP2_STONES:
            raise FlygoError(f"SWAP2BOARD takes 0, 3 or 5 stones, not {len(lines)}.")
        stones: Stones = {}
        for index, point in enumerate(lines):
            stones = self._add_stone(stones, point, (OPPONENT, OWN)[index % 2])
        return self._play_moves(stones, (OWN,) if stones else (OWN, OPPONENT, OWN))

    def _read_until_done(self) -> list[str]:
        """Read the whole list before validating it, so that its remainder is not parsed as commands."""
        lines: list[str] = []
        for line in self._lines:
            if line.upper() == "DONE":
                return lines
            if len(lines) <= MAX_SIZE**2:
                lines.append(line)
        raise EOFError

    def _add_stone(self, stones: Stones, text: str, owner: int) -> Stones:
        point = parse_point(text, self.size)
        if point in stones:
            raise FlygoError(f"{format_point(point, self.size)} is taken. MoveSelector an empty point.")
        return stones | {point: owner}

    def _play_moves(self, stones: Stones, movers: tuple[int, ...] = (OWN,)) -> str:
        if self._rule not in ("0", str(EXACT_FIVE)):
            raise FlygoError(
                f"Rule {self._rule[:20]!r} is not supported: flygo plays neither renju, caro nor continuous games. "
                "Use rule 0 (freestyle) or 1 (exactly five)."
            )
        rules = Rules(self.size, exact=self._rule == str(EXACT_FIVE))
        if len(stones) == self.size**2:
            raise FlygoError("The board is full. Send RESTART.")
        for mover in movers:
            stones = stones | {
                self._select_move(_create_board(rules, stones, mover), self._compute_time_limit() / len(movers)): mover
            }
        self._stones = stones
        return " ".join(format_point(point, self.size) for point in list(stones)[-len(movers) :])

    def _compute_time_limit(self) -> float:
        turn_ms, match_ms = (self._times_ms.get(key, math.inf) for key in ("timeout_turn", "timeout_match"))
        remaining_ms = self._times_ms.get("time_left", match_ms) if match_ms else math.inf
        return max(0.0, min(turn_ms / 1000 or _ZERO_TIMEOUT_S, remaining_ms / 1000 * _MATCH_TIME_FRACTION))


def _split_keyword(line: str) -> tuple[str, str]:
    keyword, rest, *_ = *line.split(maxsplit=1), "", ""
    return keyword, rest


def _create_board(rules: Rules, stones: Stones, mover: int) -> Board:
    """Set the cells directly: stones come in any order, and a prefix of an overline would end the game."""
    board = Board(rules)
    board.moves = list(stones)
    for point, owner in stones.items():
        board.cells[point] = board.colour_to_move if owner == mover else get_opponent_colour(board.colour_to_move)
    return board
