"""Any UCI engine as a player. One that hangs, crashes or plays illegally forfeits, and restarts for the next game."""

import re
import subprocess
import threading
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, NamedTuple, Self

import chess.engine

from flygo.errors import FlygoError
from flygo.games.chess.state import ChessState, encode_move
from flygo.games.player import ForfeitError, Player
from flygo.games.protocols import GameState
from flygo.players.engines.command import EngineCommand, parse_command

DEFAULT_MOVE_TIME_MS = 100
STARTUP_TIMEOUT_S = 120.0
"""For the first `isready`. An engine may load a network or tables first."""
HANDSHAKE_TIMEOUT_S = 30.0
"""For `uci`."""
MOVE_GRACE_S = 10.0
"""Added to the move time."""
UNTIMED_MOVE_TIMEOUT_S = 600.0
"""The move time of an engine that is limited only by depth or nodes."""
_LIMIT_NAMES = ("movetime", "depth", "nodes")
_SETTING = re.compile(r"([A-Za-z][\w ]*)=(.*)")
_ENGINE_ERRORS = (chess.engine.EngineError, TimeoutError)


class EngineSettings(NamedTuple):
    command: EngineCommand
    options: dict[str, str]
    limit: chess.engine.Limit


def parse_engine_settings(text: str) -> EngineSettings:
    """Split off the trailing NAME=VALUE arguments: `movetime` in ms, `depth`, `nodes`, and the engine's UCI options."""
    arguments, working_directory = parse_command(text)
    settings: dict[str, str] = {}
    while len(arguments) > 1 and (match := _SETTING.fullmatch(arguments[-1])):
        settings.setdefault(match[1].lower(), match[2])
        arguments.pop()
    limits = {name: _parse_limit(name, settings.pop(name)) for name in _LIMIT_NAMES if name in settings}
    if "uci_elo" in settings:
        # Engines ignore UCI_Elo without this, and the exam would then credit a full-strength engine with that rating.
        settings.setdefault("uci_limitstrength", "true")
    move_time_s = limits.get("movetime", 0 if limits else DEFAULT_MOVE_TIME_MS) / 1000 or UNTIMED_MOVE_TIMEOUT_S
    limit = chess.engine.Limit(time=move_time_s, depth=limits.get("depth"), nodes=limits.get("nodes"))
    return EngineSettings(EngineCommand(arguments, working_directory), settings, limit)


def _parse_limit(name: str, text: str) -> int:
    if not re.fullmatch("[1-9][0-9]{0,8}", text):
        raise FlygoError(f"{name} must be a whole number between 1 and 999999999, got {text[:20]!r}.")
    return int(text)


class UciPlayer(Player):
    """The engine starts at the first request for a move. No shell reads `command`."""

    def __init__(self, command: str) -> None:
        self.name, self._command, self._settings = f"uci:{command}", command, parse_engine_settings(command)
        options = self._settings.options
        if "uci_elo" in options and options["uci_limitstrength"].lower() == "true":
            self.rating = _parse_limit("UCI_Elo", options["uci_elo"])
        self._engine: chess.engine.SimpleEngine | None = None
        self._game_token = object()
        """python-chess sends `ucinewgame` when this changes."""

    def fork(self) -> Self:
        return type(self)(self._command)

    def close(self) -> None:
        engine, self._engine = self._engine, None
        if engine:
            with suppress(*_ENGINE_ERRORS):
                engine.timeout = 1.0
                engine.quit()
            engine.close()

    def finish_game(self, state: GameState, player: int, score: float, opponent_name: str) -> None:
        self._game_token = object()

    def discard_game(self) -> None:
        self._game_token = object()

    def select_action(self, state: GameState, seed: int = 0) -> int:
        assert isinstance(state, ChessState)
        engine = self._engine or self._start_engine()
        try:
            if move := engine.play(state.board, self._settings.limit, game=self._game_token).move:
                return encode_move(move)
            cause = "returned no move"
        except _ENGINE_ERRORS as error:
            cause = _describe_error(error)
        self.close()
        raise ForfeitError(f"{self.name} {cause}")

    def _start_engine(self) -> chess.engine.SimpleEngine:
        try:
            self._engine = engine = _open_engine(self._settings.command)
            engine.configure(
                {name: _convert_option(engine, name, text) for name, text in self._settings.options.items()}
            )
            engine.timeout = STARTUP_TIMEOUT_S
            engine.ping()
        except (*_ENGINE_ERRORS, OSError, FlygoError) as error:
            self.close()
            raise FlygoError(f"Could not start {self.name}: it {_describe_error(error)}.") from error
        engine.timeout = MOVE_GRACE_S
        return engine


def _open_engine(command: EngineCommand) -> chess.engine.SimpleEngine:
    """Launch from a daemon thread. python-chess's thread inherits that flag, so an unclosed engine blocks no exit."""
    future: Future[chess.engine.SimpleEngine] = Future()

    def launch_engine() -> None:
        try:
            options: dict[str, Any] = {"timeout": HANDSHAKE_TIMEOUT_S, "stderr": subprocess.DEVNULL}
            future.set_result(
                chess.engine.SimpleEngine.popen_uci(command.arguments, cwd=command.working_directory, **options)
            )
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=launch_engine, daemon=True).start()
    return future.result()


def _convert_option(engine: chess.engine.SimpleEngine, name: str, text: str) -> Any:
    if name not in engine.options:
        raise FlygoError(f"has no option {name!r}. Its options are {', '.join(engine.options)}")
    if engine.options[name].type != "check":
        return text
    if text.lower() not in ("true", "false"):
        raise FlygoError(f"expects true or false for {name}, got {text[:20]!r}")
    return text.lower() == "true"


def _describe_error(error: Exception) -> str:
    if isinstance(error, TimeoutError):
        return "gave no answer in time"
    return str(error) if isinstance(error, FlygoError) else f"failed ({str(error)[:200]})"
