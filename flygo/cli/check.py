"""`flygo check`."""

import argparse

from flygo.cli import options
from flygo.cli.output import CommandResult, open_progress_bar


def configure_parser(parser: argparse.ArgumentParser) -> None:
    options.add_connectome_option(parser)
    options.add_seed_option(parser)


def run(arguments: argparse.Namespace) -> CommandResult:
    from flygo.connectome import findings, registry
    from flygo.experiments.biology import STAND_IN_CAVEAT, check_biology

    with open_progress_bar() as progress:
        connectome = registry.load_connectome(arguments.connectome, progress)
        results = check_biology(connectome, arguments.seed, progress)
    caveat = STAND_IN_CAVEAT if connectome.is_stand_in else ""
    return CommandResult(
        {"connectome": connectome.name, "checks": findings.serialize_check_results(results), "caveat": caveat},
        f"{connectome.title}\n{findings.format_check_results(results)}\n{caveat}".rstrip(),
    )
