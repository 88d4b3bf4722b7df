"""Finds the command, runs it and prints its result. Only the chosen command's module is imported."""

import argparse
import importlib
import io
import json
import sys
from collections.abc import Sequence

from flygo.errors import FlygoError
from flygo.version import VERSION

COMMANDS = {
    "serve": "run the live table in the browser (the default)",
    "site": "export a static site in which the browser simulates the flies",
    "prepare": "download MaleCNS, or read connectome tables from a directory",
    "build-body": "download the flybody model, or read it from a directory",
    "info": "describe and audit a connectome",
    "train": "create flies or continue their training",
    "flies": "list, copy, rename, delete, restore, export and import saved flies",
    "match": "play two players against each other",
    "move": "ask a player for one move",
    "exam": "evaluate a player on the ladder, puzzles or recorded games",
    "study": "train many flies under control conditions and write a report",
    "flight": "carry stones with a body, without the browser",
    "correlate": "measure how alike two brains are",
    "sight": "read boards through a fly's eyes",
    "record": "read or convert a game record",
    "probe": "drive and silence cell types",
    "choose": "let a tethered fly choose between two pictures",
    "check": "test known biology on a connectome",
    "circuit": "export the decision circuit or a neighbourhood",
    "bench": "time every feature",
}


def parse_arguments(argv: Sequence[str]) -> argparse.Namespace:
    if not argv or (argv[0].startswith("-") and argv[0] not in ("-h", "--help", "--version")):
        argv = ["serve", *argv]
    parser = argparse.ArgumentParser(
        prog="flygo", description="Two whole-brain fruit flies learn and play Gomoku and chess."
    )
    parser.add_argument("--version", action="version", version=f"flygo {VERSION}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name == argv[0]:
            module = importlib.import_module(f"flygo.cli.{name.replace('-', '_')}")
            module.configure_parser(command)
            command.add_argument("--json", action="store_true", help="print one JSON object")
            command.set_defaults(run=module.run)
    return parser.parse_args(argv)


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    arguments = parse_arguments(sys.argv[1:] if argv is None else argv)
    try:
        result = arguments.run(arguments)
    except (FlygoError, OSError) as error:
        print(f"flygo: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("flygo: interrupted.", file=sys.stderr)
        return 130
    print(json.dumps(result.data, allow_nan=False) if arguments.json else result.text)
    return int(result.exit_status)
