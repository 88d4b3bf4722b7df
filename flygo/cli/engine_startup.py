"""The start-up that `pbrain-flygo` and `uci-flygo` share: arguments, settings file, pipes and player loading."""

import argparse
import configparser
import os
import sys
from collections.abc import Callable
from io import BufferedReader, BufferedWriter
from pathlib import Path
from typing import TYPE_CHECKING

import webencodings

from flygo.cli import options

if TYPE_CHECKING:
    from flygo.games.player import Player
    from flygo.games.protocols import Game

_SECTION = "engine"


def create_engine_parser(program: str, description: str, default_player: str) -> argparse.ArgumentParser:
    epilog = f"Defaults are read from {program}.ini beside this program, in lines such as: player = fly:ada"
    parser = argparse.ArgumentParser(prog=program, description=description, epilog=epilog)
    parser.add_argument("player", nargs="?", help=f"{options.PLAYER_HELP} (default: {default_player})")
    options.add_connectome_option(parser)
    options.add_saves_option(parser)
    options.add_seed_option(parser)
    parser.add_argument("--safety-filter", action="store_true", help="veto moves that lose at once")
    parser.set_defaults(senses="direct")
    return parser


def parse_engine_arguments(parser: argparse.ArgumentParser) -> argparse.Namespace:
    """Parse the command line. Its defaults come from NAME.ini beside the executable NAME or NAME.exe, if it exists."""
    executable = Path(sys.argv[0]).absolute()
    stem = executable.stem if executable.suffix.lower() == ".exe" else executable.name
    settings_path = executable.with_name(f"{stem}.ini")
    if settings_path.is_file():
        program, parser.prog = parser.prog, str(settings_path)  # Errors then name the file.
        parser.set_defaults(**vars(parser.parse_args(_read_settings(settings_path, parser))))
        parser.prog = program
    return parser.parse_args()


def _read_settings(path: Path, parser: argparse.ArgumentParser) -> list[str]:
    """Return the settings as command-line arguments. A relative `saves` is relative to the file."""
    settings = configparser.ConfigParser(interpolation=None, strict=False, inline_comment_prefixes=("#", ";"))
    arguments = []
    try:
        lines = webencodings.decode(path.read_bytes(), "utf-8")[0].splitlines()
        settings.read_file([f"[{_SECTION}]", *(line.strip() for line in lines)], path.name)
        for section in settings.sections():
            for key, quoted_value in settings.items(section):
                option, value = "--" + key.lstrip("-").replace("_", "-"), quoted_value.strip("\"'")
                settings.set(section, key, value)
                if value and isinstance(parser.get_default(option[2:].replace("-", "_")), bool):
                    arguments += [option] * settings.getboolean(section, key)
                elif value and key == "saves":
                    arguments.append(f"{option}={path.parent / Path(value).expanduser()}")
                elif value:
                    arguments.append(value if key == "player" else f"{option}={value}")
    except configparser.ParsingError as error:
        line_number, line = error.errors[0]
        parser.error(f"line {line_number - 1} must have the form key = value, got {line}")
    except (OSError, ValueError) as error:
        parser.error(str(error))
    return arguments


def detach_standard_streams() -> tuple[BufferedReader, BufferedWriter]:
    """Return the original input and output, and redirect the standard streams: one stray warning would lose a game."""
    pipes = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    null_descriptor = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(null_descriptor, descriptor)
    return pipes


def load_engine_player(arguments: argparse.Namespace, game: "Game", report: Callable[[str], None]) -> "Player":
    """Return `arguments.player`, by default the table's first fly, with its kernels loaded by one move."""
    from flygo.connectome import registry
    from flygo.players.specs import FLY_KINDS, create_player, parse_player_spec
    from flygo.storage.checkpoint_store import CheckpointStore

    spec, store = arguments.player, None
    if not spec or parse_player_spec(spec, lambda _: True).kind in FLY_KINDS:
        store = CheckpointStore(arguments.saves, registry.load_connectome(arguments.connectome))
        if not spec:
            from flygo.training.fly_setup import ensure_default_fly

            spec = f"fly:{ensure_default_fly(store, game, 0)}"
    player = create_player(spec, store, game, safety_filter=arguments.safety_filter, senses=arguments.senses)
    if store:
        from flygo.players.fly_player import FlyPlayer

        assert isinstance(player, FlyPlayer)
        report(f"{player.name} on {store.connectome.name}")
        player.should_stop = lambda: True
    player.select_action(game.generate_opening(0))
    return player
