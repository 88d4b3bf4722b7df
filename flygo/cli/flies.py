"""`flygo flies`."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from flygo.cli import options
from flygo.cli.output import CommandResult
from flygo.errors import FlygoError

if TYPE_CHECKING:
    from flygo.storage.checkpoint_store import CheckpointStore

_OPERANDS = {
    "list": "",
    "copy": "NAME NEW_NAME",
    "rename": "NAME NEW_NAME",
    "delete": "NAME",
    "restore": "NAME [NEW_NAME]",
    "journal": "NAME",
    "export": "NAME FILE",
    "import": "FILE [NAME]",
}


def configure_parser(parser: argparse.ArgumentParser) -> None:
    usage = "; ".join(f"{action} {operands}".strip() for action, operands in _OPERANDS.items())
    parser.add_argument("action", nargs="?", choices=_OPERANDS, default="list", help=usage)
    parser.add_argument("operands", nargs="*", metavar="NAME")
    parser.add_argument("--checkpoint", metavar="WHICH", help="with restore: go back to best, latest or a game count")
    parser.add_argument(
        "--last", type=options.create_integer_parser(1), default=200, metavar="N",
        help="with journal: the number of entries (default: 200)",
    )  # fmt: skip
    parser.add_argument("--force", action="store_true", help="with export: replace a FILE that holds other content")
    options.add_connectome_option(parser)
    options.add_saves_option(parser)


def run(arguments: argparse.Namespace) -> CommandResult:
    from flygo.cli.player_loading import open_store

    action, operands, syntax = arguments.action, arguments.operands, _OPERANDS[arguments.action]
    if arguments.checkpoint is not None and (action != "restore" or len(operands) != 1):
        raise FlygoError("Use: flygo flies restore NAME --checkpoint WHICH")
    if not len(syntax.split()) - syntax.count("[") <= len(operands) <= len(syntax.split()):
        raise FlygoError(f"Use: flygo flies {action} {syntax}".strip())
    store = open_store(arguments)
    data: dict[str, Any] = {"connectome": store.connectome.name, "path": str(store.directory)}
    if action == "journal":
        entries = store.read_training_log(operands[0], arguments.last)
        lines = [", ".join(f"{key} {value}" for key, value in entry.items()) for entry in entries]
        data |= {"flies": [store.summarize_fly(operands[0])], "journal": entries}
        return CommandResult(data, "\n".join(map(_escape_control_characters, lines)))
    lines = _apply_action(store, arguments, data)
    rows, deleted_names = [_summarize_fly(store, name) for name in store.list_flies()], store.list_deleted_flies()
    lines += [f"Flies of {store.connectome.name} in {store.directory}", *map(_format_row, rows)]
    if not rows:
        lines.append("None yet. Make one with `flygo train`.")
    if deleted_names:
        lines.append(f"Deleted, and can be restored: {', '.join(deleted_names)}")
    return CommandResult({**data, "flies": rows, "deleted": deleted_names}, "\n".join(lines))


def _apply_action(store: "CheckpointStore", arguments: argparse.Namespace, data: dict[str, Any]) -> list[str]:
    """Run the action, add its keys to `data`, and return the lines that report it."""
    from flygo.atomic_io import write_output_files
    from flygo.storage import sharing

    action, operands = arguments.action, arguments.operands
    if action == "export":
        content, path = sharing.export_fly(store, operands[0]), Path(operands[1]).expanduser().resolve()
        write_output_files({path: content}, arguments.force)
        data["file"] = str(path)
        return [f"Exported {operands[0]} to {path} ({len(content) / 1000:,.0f} kB)."]
    if action == "import":
        content = sharing.read_archive_file(Path(operands[0]).expanduser())
        data["imported"] = sharing.import_fly(store, content, *operands[1:])
        return [f"Imported {data['imported']}."]
    if arguments.checkpoint is not None:
        store.roll_back(operands[0], arguments.checkpoint)
    elif action != "list":
        getattr(store, f"{action}_fly")(*operands)
    return []


def _summarize_fly(store: "CheckpointStore", name: str) -> dict[str, Any]:
    row = store.summarize_fly(name)
    return row if "fault" in row else {**row, "exam": store.read_evaluation(name)}


def _format_row(row: dict[str, Any]) -> str:
    if "fault" in row:
        return f"{row['name']}: {row['fault']}"
    details = [f"{row['games']} games", row["rules"], f"reward {row['reward']}"]
    if row["positions"]:
        details.append(f"{row['positions']:,} positions taught")
    if row["control"] != "none":
        details.append(f"control {row['control']}")
    if row["score"] is not None:
        details.append(f"last short exam {row['score']:.2f}")
    if row["exam"] and row["exam"].get("elo") is not None:
        details.append(f"Elo about {row['exam']['elo']} after {row['exam']['games']} games")
    if row["goal"] > row["games"]:
        details.append(f"finish its run with --until {row['goal']}")
    return f"{row['name']}: {'; '.join(details)}; checkpoints: {', '.join(row['checkpoints']) or 'none'}"


def _escape_control_characters(line: str) -> str:
    """An imported journal is another person's text, and must not control the terminal."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in line)
