"""`pbrain-flygo`: any player as a Gomocup engine. It loads in the background while commands are answered."""

import argparse
import math
import os
import random
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial
from typing import NoReturn

from flygo.cli import engine_startup, options
from flygo.games.gomoku.board import Board
from flygo.games.gomoku.gomocup import LATE_MESSAGE, read_lines
from flygo.games.player import Player
from flygo.players.engines.gomocup_server import GomocupServer

SEARCH_FRACTION = 0.8
"""Of a move's time limit, the fraction after which a search stops."""
DEFAULT_SEARCH_S = 2.0
"""The time limit of --search if the manager sets none."""
_MESSAGE_INTERVAL_S = 0.25
_MAX_WAIT_S = 86_400.0


def _parse_arguments() -> argparse.Namespace:
    parser = engine_startup.create_engine_parser("pbrain-flygo", "Play as a Gomocup engine.", "the table's first fly")
    options.add_senses_option(parser)
    parser.add_argument("--search", action="store_true", help="let a fly spend each move's time limit on lookahead")
    return engine_startup.parse_engine_arguments(parser)


def _load_player(arguments: argparse.Namespace, report: Callable[[str], None]) -> Player:
    from flygo.games.gomoku.game import GomokuGame

    return engine_startup.load_engine_player(arguments, GomokuGame(), report)


class MoveProvider:
    """Loads and runs a player on another thread. Every move is the player's own, even if that makes it late."""

    def __init__(
        self, load_player: Callable[[Callable[[str], None]], Player], send_line: Callable[[str], None],
        seed: int = 0, should_search: bool = False,
    ) -> None:  # fmt: skip
        self._send_line, self._random, self._should_search = send_line, random.Random(seed), should_search
        # A manager takes the line after ABOUT or START for the reply, so messages wait for the next move.
        self._pending_messages: list[str] = []
        self._load_player, self._executor = load_player, ThreadPoolExecutor(1)
        self._player_future = self._start_loading()

    def _start_loading(self) -> Future[Player]:
        return self._executor.submit(self._load_player, self._pending_messages.append)

    def select_move(self, board: Board, limit_s: float) -> int:
        if self._player_future.done() and self._player_future.exception():
            # The cause may have been temporary, such as another process's lock on the fly.
            self._player_future = self._start_loading()
        move_future = self._executor.submit(self._compute_move, board, time.monotonic(), limit_s)
        wait([move_future], min(limit_s, _MAX_WAIT_S))
        while not move_future.done():
            self._send_line(LATE_MESSAGE)
            wait([move_future], _MESSAGE_INTERVAL_S)
        while self._pending_messages:
            self._send_line(f"MESSAGE {self._pending_messages.pop(0)}")
        return move_future.result()

    def _compute_move(self, board: Board, start_time: float, limit_s: float) -> int:
        from flygo.games.gomoku.game import GomokuGame
        from flygo.players.fly_player import FlyPlayer
        from flygo.players.specs import MAX_SEARCH_POSITIONS

        player = self._player_future.result().bind_game(GomokuGame(board.rules))
        if isinstance(player, FlyPlayer):
            if self._should_search:
                player.max_positions = MAX_SEARCH_POSITIONS
                limit_s = DEFAULT_SEARCH_S if math.isinf(limit_s) else limit_s
            player.should_stop = lambda: time.monotonic() >= start_time + SEARCH_FRACTION * limit_s
        point = player.select_action(board, self._random.getrandbits(63))
        if isinstance(player, FlyPlayer) and (result := player.search_result):
            line = " ".join(map(board.rules.format_point, result.line))
            self._pending_messages.append(f"searched {result.position_count} positions, expects {line}")
        return point


def main() -> NoReturn:
    arguments = _parse_arguments()
    input_pipe, output_pipe = engine_startup.detach_standard_streams()

    def send_line(line: str) -> None:
        output_pipe.write(f"{' '.join(line.split())}\n".encode("ascii", "backslashreplace"))
        output_pipe.flush()

    provider = MoveProvider(partial(_load_player, arguments), send_line, arguments.seed, arguments.search)
    try:
        for reply in GomocupServer(read_lines(input_pipe), provider.select_move).iterate_replies():
            send_line(reply)
    except Exception as error:
        with suppress(OSError):
            send_line(f"ERROR flygo failed: {error!r}")
        os._exit(1)
    # Managers allow half a second after END, so do not wait for the loading thread. Saves are atomic.
    os._exit(0)


if __name__ == "__main__":
    main()
