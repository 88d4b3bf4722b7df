"""`flygo prepare`."""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

from flygo.cli import options
from flygo.cli.info import describe_connectome
from flygo.cli.output import CommandResult, open_progress_bar


def configure_parser(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group()
    source.add_argument(
        "--from", dest="directory", type=Path, metavar="DIR",
        help="read MaleCNS or FlyWire Codex tables in Feather, Parquet or CSV format",
    )  # fmt: skip
    source.add_argument("--mirror", metavar="URL", help="download the official files from another address")
    parser.add_argument("--name", help="default: malecns for the official files, else the directory's name")
    parser.add_argument("--check", action="store_true", help="test play, flight and sight on it (always, for malecns)")
    parser.add_argument("--force", action="store_true", help="replace a connectome even if flies depend on it")
    options.add_saves_option(parser)


def run(arguments: argparse.Namespace) -> CommandResult:
    from flygo.connectome import download, findings
    from flygo.experiments import preparation

    preparation_options = preparation.PreparationOptions(
        arguments.name, arguments.check, arguments.force, arguments.saves
    )
    with open_progress_bar() as progress:
        if arguments.directory:
            connectome, checks = preparation.prepare_directory(arguments.directory, preparation_options, progress)
        else:
            megabytes = download.get_malecns_release().bytes / 1e6
            print(
                f"MaleCNS v1.0 (Berg et al. 2026, CC BY 4.0) is {megabytes:,.0f} MB, "
                f"to be kept in {preparation.get_download_directory()}. Stop at any time; the download resumes.",
                file=sys.stderr,
            )
            connectome, checks = preparation.prepare_malecns(progress, preparation_options, arguments.mirror)
    result = describe_connectome(connectome)
    return replace(
        result,
        data={**result.data, "acceptance": findings.serialize_check_results(checks)},
        text=f"{result.text}\n\n{findings.format_check_results(checks)}".rstrip(),
    )
