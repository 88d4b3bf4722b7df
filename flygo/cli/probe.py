"""`flygo probe`."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from flygo.cli import options
from flygo.cli.cell_names import add_cells, split_names
from flygo.cli.output import CommandResult, open_progress_bar
from flygo.errors import FlygoError


def configure_parser(parser: argparse.ArgumentParser) -> None:
    add_cells(parser, "--drive", "cells to make fire", required=True)
    add_cells(parser, "--watch", "cells to report on", required=True)
    add_cells(parser, "--silence", "cells to keep from firing")
    parser.add_argument("--rate", type=float, default=150.0, metavar="HZ", help="of the drive (default: 150)")
    parser.add_argument("--process", choices=("regular", "poisson"), default="regular", help="default: regular")
    parser.add_argument("--seconds", type=float, default=1.0, help="of simulated time (default: 1)")
    parser.add_argument(
        "--trials", type=options.create_integer_parser(1, 100_000), default=1, metavar="N", help="default: 1"
    )
    parser.add_argument("--plot", type=Path, metavar="FILE", help="draw the raster and rates as .png, .svg or .pdf")
    parser.add_argument("--output", type=Path, metavar="FILE", help="write every neuron's rate as .csv or .parquet")
    parser.add_argument("--force", action="store_true", help="let --plot and --output replace files")
    model = parser.add_mutually_exclusive_group()
    model.add_argument("--preset", choices=("flygo", "shiu2024"), help="the neuron model (default: flygo)")
    model.add_argument("--fly", metavar="NAME", help="probe a saved fly's brain instead of raw wiring")
    options.add_connectome_option(parser)
    options.add_saves_option(parser)
    options.add_seed_option(parser)
    options.add_jobs_option(parser)
    options.add_backend_option(parser)


def _require_suffix(option: str, path: Path | None, suffixes: Sequence[str]) -> None:
    if path and path.suffix.lower() not in suffixes:
        raise FlygoError(f"{option} must end with {' or '.join(suffixes)}, got {path.name}.")


def run(arguments: argparse.Namespace) -> CommandResult:
    from flygo import api
    from flygo.atomic_io import write_output_files
    from flygo.connectome import registry
    from flygo.experiments import plots, probe

    _require_suffix("--plot", arguments.plot, plots.PLOT_FORMATS)
    _require_suffix("--output", arguments.output, probe.TABLE_FORMATS)
    with open_progress_bar() as progress:
        connectome = registry.load_connectome(arguments.connectome, progress)
        driven, watched, silenced = (
            split_names(names, connectome.types.names)
            for names in (arguments.drive, arguments.watch, arguments.silence)
        )
        if arguments.fly:
            brain, first_seed = api.load_fly(arguments.fly, connectome, arguments.saves).brain(), arguments.seed
        else:
            brain, first_seed = api.make_brain(connectome, arguments.seed, arguments.preset or "flygo"), 0
        brain.set_backend(arguments.backend)
        brain.drive(driven, arguments.rate, arguments.process)
        brain.silence(silenced)
        noise_seeds = range(first_seed, first_seed + arguments.trials)
        group_names = list(dict.fromkeys(driven + watched))
        result = probe.run_probe(brain, group_names, arguments.seconds, noise_seeds, arguments.jobs, progress)
    rates_hz = {name: fmean(rates) for name, rates in result.group_rates_hz.items()}
    files = {}
    if arguments.plot:
        files[arguments.plot.expanduser()] = plots.render_summary(
            result.first_trial, rates_hz, arguments.plot.suffix[1:].lower()
        )
    if arguments.output:
        files[arguments.output.expanduser()] = result.render_table(arguments.output.suffix.lower())
    write_output_files(files, arguments.force)
    fired_count = int((result.mean_rates_hz > 0).sum())
    lines = [
        connectome.title,
        result.format_summary(),
        f"{fired_count:,} of {connectome.neuron_count:,} neurons fired.",
        *(f"Wrote {path}" for path in files),
    ]
    data = {
        "connectome": connectome.name,
        "rates_hz": {name: rates_hz[name] for name in watched},
        "trial_rates_hz": {name: result.group_rates_hz[name] for name in watched},
        "cells": {name: len(indices) for name, indices in result.groups.items()},
        "neurons_fired": fired_count,
        "seconds": result.first_trial.seconds,
        "trials": arguments.trials,
    }
    return CommandResult(data, "\n".join(lines))
