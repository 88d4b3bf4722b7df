"""`flygo site`."""

import argparse
from pathlib import Path

from flygo.cli import options
from flygo.cli.output import CommandResult, open_progress_bar
from flygo.errors import FlygoError


def configure_parser(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("directory", type=Path, metavar="DIRECTORY", help="new, empty, or written by this command")
    parser.add_argument(
        "--players", nargs="+", metavar="FLY",
        help="fly:NAME, naive:NAME or pretrained:NAME (default: every pretrained fly)",
    )  # fmt: skip
    for add_option in (options.add_connectome_option, options.add_saves_option, options.add_body_option):
        add_option(parser)


def run(arguments: argparse.Namespace) -> CommandResult:
    import msgspec

    from flygo.cli.player_loading import open_store
    from flygo.physics.registry import load_body
    from flygo.players.pretrained import list_pretrained_flies
    from flygo.site.export import export_site

    players = arguments.players or [f"pretrained:{name}" for name in list_pretrained_flies()]
    if not players:
        raise FlygoError("There is no pretrained fly. Pass --players, such as fly:ada.")
    store = open_store(arguments)
    with open_progress_bar() as progress:
        summary = export_site(arguments.directory, store, players, load_body(arguments.body, progress), progress)
    lines = [
        f"Wrote {summary.files} files, {summary.bytes / 1e6:.1f} MB, to {summary.directory}.",
        f"Connectome: {store.connectome.title}",
        f"Players: {', '.join(summary.players)}",
        f"Games: {'; '.join(summary.games)}",
        f"Two-image choice: {'on' if summary.image_choice else f'off. {summary.image_choice_reason}'}",
        "Upload the directory to any static host, or try it with `python -m http.server --directory DIRECTORY`.",
    ]
    return CommandResult(msgspec.structs.asdict(summary), "\n".join(lines))
