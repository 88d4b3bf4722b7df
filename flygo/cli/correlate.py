"""flygo correlate: how alike two brains are while they study the same positions."""

import argparse
from dataclasses import asdict
from typing import Any

from flygo.cli import options
from flygo.cli.output import CommandResult, open_progress_bar
from flygo.errors import FlygoError


def configure_parser(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "players",
        nargs="*",
        metavar="PLAYER",
        help="two of fly:NAME, naive:NAME or pretrained:NAME (default: the table's pair)",
    )
    parser.add_argument("--games", type=options.create_integer_parser(1), default=2, metavar="N", help="default: 2")
    options.add_player_options(parser)


def _format_r(r: float | None, band: tuple[float, float] | None = None) -> str:
    return "undefined" if r is None else f"{r:+.3f}" + (f" (chance: {band[0]:+.3f} to {band[1]:+.3f})" if band else "")


def _format_report(data: dict[str, Any]) -> str:
    lines = [
        f"{' and '.join(data['players'])} on {data['connectome']}, with {data['senses']} senses",
        f"{data['active_share']:.1%} of the neurons fired in either brain, in pair of {data['positions']} positions",
        f"Structural r:  {_format_r(data['structural_r'], data['structural_band'])}",
        f"Fluctuation r: {_format_r(data['fluctuation_r'], data['fluctuation_band'])}",
    ]
    if data["largest_shifted_r"] is not None:
        lines.append(f"  largest over time shifts: {_format_r(data['largest_shifted_r'])}, at {data['shift_s']:+.2f} s")
    rows = [(name, *map(_format_r, pair.values())) for name, pair in data["populations"].items()]
    table = [("Population", "structural", "fluctuation"), *rows]
    return "\n".join([*lines, "", *(f"{name:<18}{first:>12}{second:>13}" for name, first, second in table)])


def run(arguments: argparse.Namespace) -> CommandResult:
    from flygo.cli.player_loading import load_players, open_store
    from flygo.experiments.paired_play import record_paired_games
    from flygo.games.registry import create_game
    from flygo.players.flies import get_default_fly_names
    from flygo.players.fly_player import FlyPlayer

    specs = arguments.players
    if not specs:
        store, pair = open_store(arguments), get_default_fly_names(options.parse_game(arguments) or create_game())
        specs = [f"{'fly' if store.has_fly(name) else 'naive'}:{name}" for name in pair]
    if len(specs) != 2 or not all(spec.startswith(("fly:", "naive:", "pretrained:")) for spec in specs):
        raise FlygoError(
            "Only two flies can be compared. Name two of fly:NAME, naive:NAME or pretrained:NAME, or none."
        )
    loaded = load_players(arguments, specs)
    players = [player for player in loaded.players if isinstance(player, FlyPlayer)]
    with open_progress_bar() as progress:
        correlator = record_paired_games(players, loaded.game, arguments.games, arguments.seed, progress)
    largest, shift_s = correlator.find_peak_lagged_r() or (None, None)
    data = {
        "connectome": loaded.connectome,
        "players": specs,
        "senses": arguments.senses,
        "games": arguments.games,
        "positions": correlator.position_count,
        **asdict(correlator.compute_result()),
        "largest_shifted_r": largest,
        "shift_s": shift_s,
    }
    return CommandResult(data, _format_report(data))
