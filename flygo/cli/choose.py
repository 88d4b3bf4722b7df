"""`flygo choose`."""

import argparse
import csv
import io
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from flygo.atomic_io import write_output_files
from flygo.cli import options
from flygo.cli.output import CommandResult, open_progress_bar
from flygo.errors import FlygoError

if TYPE_CHECKING:
    from flygo.experiments.image_choice import ChoiceResult

_LETTERS = "AB"
_REWARDED = {"each": (0, 1), "a": (0,), "b": (1,), "none": ()}
_MEASURES = {"head_turn": "the turn of its head", "value": "its MBONs' values, since it has one eye"}


def configure_parser(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("images", type=Path, nargs=2, metavar="PICTURE", help="A and B: PNG or JPEG, up to 25 MB")
    parser.add_argument("--player", default="naive:ada", help="fly:NAME or naive:NAME (default: naive:ada)")
    parser.add_argument(
        "--rewarded", choices=_REWARDED, type=str.lower, default="each",
        help="the picture to reward (default: each in turn); none runs only the untrained trials",
    )  # fmt: skip
    parser.add_argument(
        "--trials",
        type=options.create_integer_parser(2, 10_000),
        default=40,
        metavar="N",
        help="a condition (default: 40)",
    )
    parser.add_argument("--log", type=Path, metavar="CSV", help="write every trial to this new file")
    parser.add_argument("--force", action="store_true", help="replace the file of --log if it exists")
    for add_option in (options.add_connectome_option, options.add_saves_option, options.add_seed_option):
        add_option(parser)


def run(arguments: argparse.Namespace) -> CommandResult:
    from flygo.cli.player_loading import load_fly_player
    from flygo.connectome.findings import serialize_check_results
    from flygo.embodiment.vision.tether import Tether
    from flygo.experiments.image_choice import run_trials
    from flygo.experiments.image_loading import read_image_file

    if arguments.log and arguments.log.exists() and not arguments.force:
        raise FlygoError(f"{arguments.log} already exists. Give --log a new name, or pass --force to replace it.")
    images = [read_image_file(path) for path in arguments.images]
    player = load_fly_player(arguments, arguments.player)
    with open_progress_bar() as progress:
        tether = Tether(player.fly, progress)
        untrained, *trained = choices = [
            run_trials(tether, images, rewarded, arguments.trials, arguments.seed, progress)
            for rewarded in (None, *_REWARDED[arguments.rewarded])
        ]
    if arguments.log:
        _write_log(arguments.log, choices, arguments.force)

    connectome = player.fly.connectome.name
    fractions = {
        rewarded: choice.get_choice_fraction(rewarded)
        for choice in trained
        if (rewarded := choice.rewarded) is not None
    }
    mean_fraction = sum(fractions.values()) / len(fractions) if fractions else None
    untrained_fractions = [untrained.get_choice_fraction(image) for image in (0, 1)]
    lines = [
        f"{player.name} on {connectome}, {len(untrained.trials)} trials each, judged by {_MEASURES[untrained.measure]}",
        f"  untrained: chose A in {untrained_fractions[0]:.1%} and B in {untrained_fractions[1]:.1%}",
        *(f"  rewarded for {_LETTERS[image]}: chose it in {fraction:.1%}" for image, fraction in fractions.items()),
        *(f"Failed {check.check}: {check.detail}" for check in tether.checks if check.verdict == "fail"),
    ]
    data = {
        "connectome": connectome,
        "player": player.name,
        "measure": untrained.measure,
        "untrained_shares": untrained_fractions,
        "rewarded_share": mean_fraction,
        "conditions": [choice.to_dict() for choice in choices],
        "checks": serialize_check_results(tether.checks),
    }
    return CommandResult(data, "\n".join(lines))


def _write_log(path: Path, choices: Sequence["ChoiceResult"], force: bool) -> None:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(("rewarded", *choices[0].trials[0]._fields))
    writer.writerows((choice.rewarded, *trial) for choice in choices for trial in choice.trials)
    write_output_files({path: text.getvalue().encode()}, force)
