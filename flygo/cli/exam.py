"""`flygo exam`."""

import argparse
from pathlib import Path
from typing import Any

from flygo.cli import options
from flygo.cli.output import CommandResult, open_progress_bar
from flygo.errors import FlygoError


def configure_parser(parser: argparse.ArgumentParser) -> None:
    count = options.create_integer_parser(1)
    parser.add_argument("player", help=options.PLAYER_HELP)
    parser.add_argument("--games", type=count, default=100, metavar="N", help="for each opponent (default: 100)")
    parser.add_argument(
        "--against", action="append", default=[], metavar="PLAYER", help="add an opponent to the ladder"
    )
    parser.add_argument("--puzzles", type=Path, metavar="CSV", help="solve these puzzles, and skip the ladder")
    parser.add_argument(
        "--records", type=Path, nargs="+", default=[], metavar="PATH",
        help="record files or directories: report how often the player picks the recorded move, and skip the ladder",
    )  # fmt: skip
    parser.add_argument("--sample", type=count, metavar="N", help="use a seeded sample of N recorded positions")
    options.add_record_filter_options(parser)
    options.add_player_options(parser)
    options.add_jobs_option(parser)


def _describe_results(data: dict[str, Any]) -> list[str]:
    lines = [f"{data['player']} on {data['connectome']}"]
    for name, result in data["ladder"].items():
        low, high = result["interval"]
        lines.append(f"  against {name}: {result['score']:.3f} (95%: {low:.2f} to {high:.2f}, {result['games']} games)")
        lines += [f"    not counted: {forfeit}" for forfeit in result["forfeits"]]
    if data.get("elo") is not None:
        ratings = ", ".join(f"{name} {result['opponent_elo']}" for name, result in data["ladder"].items())
        lines.append(f"  Elo about {data['elo']}, on a scale with {ratings}")
    lines += [f"  {kind}: {fraction:.1%} solved" for kind, fraction in data["puzzles"].items()]
    if "agreement" in data:
        lines.append(f"  picks the recorded move in {data['agreement']:.1%} of {data['positions']} positions")
        lines += [
            f"    {name}: {each['agreement']:.1%} of {each['positions']}" for name, each in data["phases"].items()
        ]
    return lines


def run(arguments: argparse.Namespace) -> CommandResult:
    from flygo.cli.player_loading import load_players
    from flygo.training import evaluation
    from flygo.training.recorded_positions import RecordSource

    if arguments.against and (arguments.puzzles or arguments.records):
        raise FlygoError("--puzzles and --records skip the ladder, so --against needs an exam of its own.")
    (player, *opponents), game, connectome = load_players(arguments, [arguments.player, *arguments.against])
    data: dict[str, Any] = {"connectome": connectome, "player": player.name, "ladder": {}, "puzzles": {}}
    seed, jobs = arguments.seed, arguments.jobs
    source = RecordSource(game, arguments.records, arguments.min_rating, arguments.max_rating, arguments.skip_plies)
    with open_progress_bar() as progress:
        if arguments.puzzles:
            puzzles = game.read_puzzles(arguments.puzzles)
            data["puzzles"] = evaluation.evaluate_puzzles(player, puzzles, seed, jobs, progress)
        if arguments.records:
            data |= evaluation.evaluate_move_match(player, source, arguments.sample, seed, jobs, progress)
        if not (arguments.puzzles or arguments.records):
            ladder = list({each.name: each for each in (*evaluation.get_default_ladder(game), *opponents)}.values())
            data |= evaluation.evaluate_player(
                player, game, arguments.games, seed, ladder=ladder, jobs=jobs, progress=progress
            )
    return CommandResult(data, "\n".join([*_describe_results(data), *source.describe_skipped_games()]))
