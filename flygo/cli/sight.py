"""`flygo sight`."""

import argparse
from pathlib import Path

from flygo.cli import options
from flygo.cli.output import CommandResult, open_progress_bar


def configure_parser(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("player", help="fly:NAME or naive:NAME")
    parser.add_argument(
        "--positions", type=options.create_integer_parser(1, 100_000), default=200, metavar="N", help="default: 200"
    )
    parser.add_argument(
        "--records", type=Path, nargs="+", default=[], metavar="PATH",
        help="record files or directories to draw them from (default: games of classic against teacher)",
    )  # fmt: skip
    parser.add_argument("--silence", metavar="TYPES", help="cell types to silence, such as L1,L2")
    for add_option in (
        options.add_connectome_option,
        options.add_saves_option,
        options.add_rules_options,
        options.add_seed_option,
        options.add_jobs_option,
    ):
        add_option(parser)


def run(arguments: argparse.Namespace) -> CommandResult:
    from flygo.cli.player_loading import load_fly_player
    from flygo.connectome.findings import serialize_check_results
    from flygo.embodiment.vision.board_estimate import Vision
    from flygo.experiments.board_reading import generate_records, read_boards, sample_positions
    from flygo.experiments.capabilities import check_eye_columns
    from flygo.games.gomoku.board import FREESTYLE
    from flygo.games.gomoku.game import GomokuGame
    from flygo.games.gomoku.records import read_all_records

    player = load_fly_player(arguments, arguments.player)
    fly, count, seed = player.fly, arguments.positions, arguments.seed
    own_rules = player.game.rules if isinstance(player.game, GomokuGame) else FREESTYLE
    rules = options.parse_rules(arguments, own_rules) or own_rules
    records = read_all_records(arguments.records) if arguments.records else generate_records(rules, count, seed)
    positions = sample_positions(records, count, seed)
    vision = Vision(fly, allow_unusable=True)
    if arguments.silence:
        fly.agent.network.silence_cells(fly.connectome.select(name.strip() for name in arguments.silence.split(",")))
    with open_progress_bar() as progress:
        data = read_boards(vision, positions, seed, arguments.jobs, progress).to_dict()
    reliability, checks = vision.decoder.reliability, [check_eye_columns(fly.connectome), vision.calibration_check]
    data |= {"eyes": len(vision.eyes), "columns": len(reliability), "usable_columns": int((reliability > 0).sum())}
    return CommandResult(
        {"connectome": fly.connectome.name, "player": player.name, **data, "checks": serialize_check_results(checks)},
        "".join(f"Failed {check.check}: {check.detail}\n" for check in checks if check.verdict == "fail")
        + f"{player.name} on {fly.connectome.name} read {data['points_right']:.3%} of points and "
        f"{data['boards_right']:.1%} of {data['positions']} boards correctly "
        f"({data['balanced_right']:.1%} balanced over black, white and empty).\n"
        f"It used {data['usable_columns']} of {data['columns']} eye columns and "
        f"{data['glimpses_per_board']:.1f} glimpses a board.",
    )
