"""Options that several commands share. Importing this module is cheap, so that --help is quick."""

import argparse
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from flygo import paths
from flygo.errors import FlygoError
from flygo.games.gomoku.board import FREESTYLE, Rules
from flygo.games.protocols import Game
from flygo.games.registry import GAME_NAMES, create_game


def create_integer_parser(minimum: int, maximum: int = 10**9) -> Callable[[str], int]:
    def parse_integer(text: str) -> int:
        if not (text.lstrip("-").isdecimal() and minimum <= int(text) <= maximum):
            raise argparse.ArgumentTypeError(f"must be a whole number from {minimum} to {maximum}, got {text}")
        return int(text)

    return parse_integer


def add_connectome_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--connectome", metavar="NAME", help="default: malecns once prepared, else stand-in")


def add_seed_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", type=create_integer_parser(0, 2**63 - 1), default=0, metavar="N", help="default: 0")


def add_saves_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--saves",
        type=Path,
        default=paths.get_default_saves_directory(),
        metavar="DIR",
        help="directory of saved flies",
    )


def add_rules_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--size", type=int, metavar="N", help="points along the board's side (default: 15)")
    parser.add_argument("--connect", type=int, metavar="N", help="stones in a row that win (default: 5)")
    parser.add_argument("--exact", action="store_true", default=None, help="a longer line does not win")


def add_game_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--game", choices=GAME_NAMES, help="default: the first fly's own game, else gomoku")
    add_rules_options(parser)


def parse_rules(arguments: argparse.Namespace, default: Rules = FREESTYLE) -> Rules | None:
    """Return `default` as changed by --size, --connect and --exact, or None if none of them was given."""
    if (arguments.size, arguments.connect, arguments.exact) == (None, None, None):
        return None
    size = default.size if arguments.size is None else arguments.size
    connect = min(default.connect, size) if arguments.connect is None else arguments.connect
    return Rules(size, connect, arguments.exact or default.exact)


def parse_game(arguments: argparse.Namespace, default: Game | None = None) -> Game | None:
    """Return `default` as changed by --game and the rule options, or None if none of them was given."""
    name, has_rules = getattr(arguments, "game", None), parse_rules(arguments) is not None
    if name is None and not has_rules:
        return None
    if name not in (None, "gomoku") and has_rules:
        raise FlygoError(f"--size, --connect and --exact are rules of Gomoku, and do not apply to --game {name}.")
    name = name or "gomoku"
    options = default.options if default and default.name == name else {}
    if name == "gomoku" and (rules := parse_rules(arguments, Rules(**options))):
        options = asdict(rules)
    return create_game(name, options)


def add_record_filter_options(parser: argparse.ArgumentParser) -> None:
    count = create_integer_parser(0)
    parser.add_argument("--skip-plies", type=count, default=0, metavar="N", help="ignore each record's first N moves")
    parser.add_argument(
        "--min-rating", type=count, metavar="N", help="use games whose players are both rated N or more"
    )
    parser.add_argument(
        "--max-rating", type=count, metavar="N", help="use games whose players are both rated N or less"
    )


def add_senses_option(parser: argparse.ArgumentParser, default: str = "direct") -> None:
    parser.add_argument("--senses", choices=("eyes", "direct"), default=default, help=f"default: {default}")


def add_body_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--body", choices=("procedural", "flybody"), help="default: flybody once built")


def add_backend_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--backend", choices=("cpu", "cuda"), default="cpu", help="what runs the trials (default: cpu)")


def add_jobs_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--jobs", type=create_integer_parser(1, 1024), metavar="N", help="cores to use (default: all)")


PLAYER_HELP = (
    "random, clever, classic, teacher, expert, minimax, greedy, engine:COMMAND, uci:COMMAND, or a fly: fly:NAME, "
    "naive:NAME or pretrained:NAME, with +N to search N positions"
)


def add_player_options(parser: argparse.ArgumentParser) -> None:
    """Add every option that `load_players` reads."""
    for add_option in (add_connectome_option, add_saves_option, add_game_options, add_senses_option, add_seed_option):
        add_option(parser)
    parser.add_argument("--safety-filter", action="store_true", help="veto a fly's moves that lose at once")
