"""A Gomocup engine as a player. After a timeout, a crash or an illegal move it forfeits, and is launched again."""

import os
import time
from dataclasses import dataclass
from typing import Self

from flygo.errors import FlygoError
from flygo.games.gomoku.board import FREESTYLE, Board
from flygo.games.gomoku.gomocup import EXACT_FIVE, LATE_MESSAGE, OPPONENT, OWN, POINT, format_point, parse_point
from flygo.games.player import ForfeitError, Player
from flygo.games.protocols import GameState, IllegalMoveError
from flygo.players.engines.command import parse_command
from flygo.players.engines.process import EngineProcess

TURN_VARIABLE = "FLYGO_ENGINE_TURN_MS"
_UNLIMITED_MS = 2**31 - 1
_REPLY_KEYWORDS = ("OK", "ERROR", "UNKNOWN", "SUGGEST")


@dataclass(frozen=True)
class TimeControl:
    turn_ms: int = 2000
    grace_s: float = 1.0
    first_move_grace_s: float = 5.0
    """Further grace for the first move of each process, which may still be loading."""
    start_timeout_s: float = 30.0
    late_timeout_s: float = 600.0
    """For a move during which the engine keeps sending LATE_MESSAGE."""

    @classmethod
    def from_environment(cls) -> Self:
        turn_ms = os.environ.get(TURN_VARIABLE, str(cls.turn_ms))
        if not (turn_ms.isdecimal() and len(turn_ms) < 9):
            raise FlygoError(f"{TURN_VARIABLE} must be a whole number of milliseconds, got {turn_ms!r}.")
        return cls(int(turn_ms))


class EnginePlayer(Player):
    """The process is launched for the first move. If it cannot start, that is a `FlygoError` and not a forfeit."""

    def __init__(self, command: str, time_control: TimeControl | None = None) -> None:
        self.name, self._command_text, self._command = f"engine:{command}", command, parse_command(command)
        self._time_control = time_control or TimeControl.from_environment()
        self._process: EngineProcess | None = None
        self._engine_board = Board()
        """The position that the running engine holds."""

    def fork(self) -> Self:
        return type(self)(self._command_text, self._time_control)

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            process.close()

    def select_action(self, state: GameState, seed: int = 0) -> int:
        assert isinstance(state, Board)
        if state.rules.connect != FREESTYLE.connect:
            raise FlygoError(f"Gomocup engines play five in a row, not {state.rules}. Choose another player.")
        try:
            return self._request_move(state)
        except IllegalMoveError as error:
            reason = f"played an illegal move: {error}"
        except (EOFError, ForfeitError) as error:
            reason = str(error)
        self.close()
        raise ForfeitError(f"{self.name} {reason}")

    def _request_move(self, board: Board) -> int:
        size, limits = board.rules.size, self._time_control
        timeout_s = limits.turn_ms / 1000 + limits.grace_s
        if self._process and board.rules == self._engine_board.rules and board.moves[:-1] == self._engine_board.moves:
            request = [f"TURN {format_point(board.moves[-1], size)}"]
        else:
            if not self._try_restart(board):
                self._launch_engine(size)
                timeout_s += limits.first_move_grace_s
            request = [f"INFO rule {EXACT_FIVE * board.rules.exact}", "INFO timeout_match 0", *_format_board(board)]
        request = [f"INFO timeout_turn {limits.turn_ms}", f"INFO time_left {_UNLIMITED_MS}", *request]
        reply = self._send_request(request, timeout_s)
        if reply.upper().startswith("SUGGEST"):
            reply = self._send_request([f"PLAY {reply[len('SUGGEST') :].strip()}"], timeout_s)
        if not POINT.fullmatch(reply):
            raise ForfeitError(f"answered {reply[:200]!r} in place of a move")
        self._engine_board = board.copy()
        self._engine_board.apply_action(parse_point(reply, size))
        return self._engine_board.moves[-1]

    def _try_restart(self, board: Board) -> bool:
        """RESTART is optional, and an engine may exit after a game, so a failure only causes a new launch."""
        if not self._process or board.rules != self._engine_board.rules:
            return False
        try:
            return self._send_request(["RESTART"], self._time_control.grace_s).upper() == "OK"
        except (EOFError, ForfeitError):
            return False

    def _launch_engine(self, size: int) -> None:
        self.close()
        try:
            self._process = EngineProcess(self._command)
            reply = self._send_request([f"START {size}"], self._time_control.start_timeout_s)
        except OSError as error:
            cause = f"could not be run ({error.strerror}). Use a build for this operating system"
        except (EOFError, ForfeitError) as error:
            cause = str(error)
        else:
            if reply.upper() == "OK":
                return
            cause = f"answered {reply[:200]!r} to START {size}"
        self.close()
        raise FlygoError(f"{self.name} did not start: it {cause}.")

    def _send_request(self, lines: list[str], timeout_s: float) -> str:
        """Return the reply. Other output is skipped; only LATE_MESSAGE restarts the timeout."""
        assert self._process
        self._process.send_lines(*lines)
        late_deadline, is_waiting = time.monotonic() + self._time_control.late_timeout_s, True
        while is_waiting:
            is_waiting = False
            for line in self._process.receive_lines(timeout_s):
                if POINT.fullmatch(line) or line.upper().partition(" ")[0] in _REPLY_KEYWORDS:
                    return line
                if is_waiting := line == LATE_MESSAGE and time.monotonic() < late_deadline:
                    break
        raise ForfeitError(f"gave no answer within {timeout_s:g} s{self._process.format_error_output()}")


def _format_board(board: Board) -> list[str]:
    stones = [
        f"{format_point(point, board.rules.size)},{OWN if board.cells[point] == board.colour_to_move else OPPONENT}"
        for point in board.moves
    ]
    return ["BOARD", *stones, "DONE"] if stones else ["BEGIN"]
