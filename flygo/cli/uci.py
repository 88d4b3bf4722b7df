"""`uci-flygo`: any chess player as a UCI engine. It loads in the background while commands are answered."""

import argparse
import os
import threading
from contextlib import suppress
from functools import partial
from typing import NoReturn

from flygo.cli import engine_startup
from flygo.errors import FlygoError
from flygo.games.chess.game import ChessGame
from flygo.games.chess.state import ChessState
from flygo.games.player import Player
from flygo.players.engines.uci_server import UciServer
from flygo.players.specs import parse_player_spec

DEFAULT_PLAYER = "pretrained:chess"


def _load_player(arguments: argparse.Namespace) -> Player:
    from flygo.players.engines.uci_analysis import analyse_position

    player = engine_startup.load_engine_player(arguments, ChessGame(), lambda message: None)
    # Load the kernels of search and scoring too, before any clock runs.
    analyse_position(player, ChessState(), (), 2, 0, lambda: False)
    return player


def main() -> NoReturn:
    parser = engine_startup.create_engine_parser("uci-flygo", "Play chess as a UCI engine.", DEFAULT_PLAYER)
    parser.set_defaults(player=DEFAULT_PLAYER)
    arguments = engine_startup.parse_engine_arguments(parser)
    try:
        max_positions = parse_player_spec(arguments.player).max_positions
    except FlygoError as error:
        parser.error(str(error))
    error_descriptor, lock = os.dup(2), threading.Lock()
    input_pipe, output_pipe = engine_startup.detach_standard_streams()

    def send_line(line: str) -> None:
        with lock, suppress(OSError):
            output_pipe.write(f"{' '.join(line.split())}\n".encode("ascii", "backslashreplace"))
            output_pipe.flush()

    def abort_engine(error: BaseException) -> NoReturn:
        message = str(error) if isinstance(error, FlygoError) else repr(error)
        send_line(f"info string error: {message}")
        with suppress(OSError):
            os.write(error_descriptor, f"uci-flygo: {message}\n".encode(errors="replace"))
        os._exit(2)

    load_player = partial(_load_player, arguments)
    server = UciServer(arguments.player, load_player, send_line, abort_engine, max_positions, arguments.seed)
    server.serve_commands(line.decode("utf-8-sig", "replace") for line in input_pipe)
    # A normal exit would wait for a thread that is still loading. Cached files are written atomically.
    os._exit(0)


if __name__ == "__main__":
    main()
