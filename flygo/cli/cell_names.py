"""Options that name cells."""

import argparse
from collections.abc import Collection, Sequence

from flygo.errors import FlygoError

CELLS_HELP = "comma-separated types (LC4, LC4_R, 'KCg*'), ids or populations (kenyon)"


def add_cells(parser: argparse.ArgumentParser, option: str, purpose: str, required: bool = False) -> None:
    parser.add_argument(
        option, action="append", default=[], required=required, metavar="TYPES", help=f"{purpose}: {CELLS_HELP}"
    )


def split_names(arguments: Sequence[str], types: Collection[str]) -> list[str]:
    """Split at commas, except those within a type's own name, such as "DLMn a, b"."""
    types_with_commas = sorted((name for name in types if "," in name), key=len, reverse=True)
    names = []
    for text in arguments:
        while text := text.lstrip(", "):
            prefix = next((name for name in types_with_commas if text.startswith(name)), "")
            rest, _, text = text[len(prefix) :].partition(",")
            names.append(f"{prefix}{rest}".strip())
    if arguments and not names:
        raise FlygoError(f"An empty list names no cells. Give {CELLS_HELP}.")
    return list(dict.fromkeys(names))
