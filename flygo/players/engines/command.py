"""Parses the command of an external engine, and chooses its working directory. No shell is involved."""

import os
import re
import shutil
from pathlib import Path
from typing import NamedTuple

import oslex

from flygo.errors import FlygoError

_INTERPRETER = re.compile(r"(python|pypy|py|wine|java|node|mono|dotnet|ruby|perl|(ba|z)?sh|env|nice|uv)w?[0-9.]*(exe)?")


class EngineCommand(NamedTuple):
    arguments: list[str]
    """The absolute path of the program, then its arguments."""
    working_directory: Path | None
    """The engine's own directory, where Piskvork would run it; None for the current one."""


def parse_command(command: str) -> EngineCommand:
    """Arguments that name existing files become absolute, so that they stay valid in the working directory."""
    try:
        words = [command] if shutil.which(command) else oslex.split(command)
    except ValueError as error:
        raise FlygoError(f"Cannot parse the engine command {command!r}: {error}. Check its quotes.") from error
    program_name = shutil.which(os.path.expanduser(words[0])) if words else None  # noqa: PTH111  # Path drops a "./".
    if not program_name:
        raise FlygoError(f"{command!r} names no program that can be run. Give the path of an executable file.")
    program = Path(program_name).absolute()
    engine_file: Path | None = program
    if _INTERPRETER.fullmatch(program.name.lower()):
        engine_file = next((Path(word) for word in words[1:] if os.path.isfile(word)), None)  # noqa: PTH113
    if engine_file is None or "-m" in words[1:3]:
        return EngineCommand([str(program), *words[1:]], None)
    return EngineCommand([str(program), *map(_make_absolute, words[1:], words)], engine_file.resolve().parent)


def _make_absolute(word: str, previous_word: str) -> str:
    """A bare directory name counts as a path only as the value of an option, since it could be any word."""
    option, separator, value = word.partition("=") if word.startswith("-") else ("", "", word)
    may_be_directory = separator or previous_word.startswith("-") or os.sep in value or "/" in value
    # Unlike Path's methods, these return False for a word that is too long to be a path.
    if os.path.isfile(value) or (may_be_directory and os.path.isdir(value)):  # noqa: PTH112, PTH113
        return f"{option}{separator}{Path(value).absolute()}"
    return word
