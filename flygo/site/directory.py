"""Writes a site's directory, replacing only the files that an earlier export wrote."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from flygo.atomic_io import open_atomic
from flygo.errors import FlygoError

INVENTORY_NAME = ".flygo-site"
_INVENTORY_HEADER = "Files that `flygo site` wrote, and may replace or delete:"


def read_inventory(directory: Path) -> set[str]:
    """Return the paths that earlier exports wrote. Raise `FlygoError` if `directory` has content and is no site."""
    if not directory.exists() or (directory.is_dir() and not any(directory.iterdir())):
        return set()
    inventory_path = directory / INVENTORY_NAME
    lines = inventory_path.read_text("utf-8", "replace").splitlines() if inventory_path.is_file() else []
    if lines[:1] != [_INVENTORY_HEADER]:
        raise FlygoError(f"{directory} exists and was not written by flygo site. Pass a new or empty directory.")
    return set(lines[1:])


def write_site_directory(directory: Path, contents: Mapping[str, bytes]) -> None:
    """Write `contents` in order. Files that the owner added, such as CNAME or .git, are kept."""
    previous_paths = read_inventory(directory)
    for path in contents.keys() - previous_paths:
        if (directory / path).exists():
            raise FlygoError(f"{directory / path} was not written by flygo site. Move it, or pass another directory.")
    # The inventory comes first, so that an interrupted export can be repeated.
    _write_inventory(directory, previous_paths | contents.keys())
    for path, content in contents.items():
        with open_atomic(directory / path) as file:
            file.write(content)
    obsolete_paths = previous_paths - contents.keys()
    for file_path in list(directory.rglob("*")):
        if file_path.relative_to(directory).as_posix() in obsolete_paths:
            file_path.unlink()
    _write_inventory(directory, contents)


def _write_inventory(directory: Path, paths: Iterable[str]) -> None:
    with open_atomic(directory / INVENTORY_NAME) as file:
        file.write("".join(f"{line}\n" for line in (_INVENTORY_HEADER, *sorted(paths))).encode())
