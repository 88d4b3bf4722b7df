"""File writes that survive a crash or a full disk, and file names that are valid on every platform."""

import os
import re
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4

from flygo.errors import FlygoError

MAX_NAME_LENGTH = 60
MOVE_TIMEOUT_S = 5.0
_NAME_PATTERN = re.compile(r"\w(?:[\w .+-]*[\w+-])?")
_WINDOWS_DEVICE_PATTERN = re.compile(r"(con|prn|aux|nul|(com|lpt)[\d¹²³]) *(\..*)?", re.IGNORECASE)
_JOINERS = "\u200c\u200d"
_WINDOWS_IN_USE_ERRORS = (5, 32, 33)
"""ERROR_ACCESS_DENIED, ERROR_SHARING_VIOLATION and ERROR_LOCK_VIOLATION."""


class InvalidNameError(FlygoError):
    """A name that cannot be a directory name on every platform."""


@contextmanager
def report_os_errors(action: str) -> Iterator[None]:
    """Convert an `OSError` to a `FlygoError`, around an `action` such as "write PATH" that is all-or-nothing."""
    try:
        yield
    except OSError as error:
        advice = " Close the program that is using it." if _is_in_use_error(error) else ""
        message = f"Could not {action}: {error.strerror or error}. What was there is unchanged.{advice}"
        raise FlygoError(message) from error


@contextmanager
def open_atomic(path: Path) -> Iterator[BinaryIO]:
    """Open a temporary file that replaces `path` once it is complete and flushed to disk."""
    temporary_path = path.with_name(f".{uuid4().hex}.draft")
    try:
        with report_os_errors(f"write {path}"):
            path.parent.mkdir(parents=True, exist_ok=True)
            with temporary_path.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            move_path(temporary_path, path)
    finally:
        with suppress(OSError):
            temporary_path.unlink()


def move_path(source: Path, target: Path) -> None:
    """Rename a file or directory atomically. An existing file at `target` is replaced.

    Windows rejects this while a reader or a virus scanner has a file open, so it is retried for `MOVE_TIMEOUT_S`.
    """
    try:
        source.replace(target)
    except PermissionError as error:
        if not _is_in_use_error(error):
            raise
        # Imported here to keep it out of every command's start-up time.
        import tenacity

        tenacity.Retrying(
            retry=tenacity.retry_if_exception(_is_in_use_error),
            wait=tenacity.wait_random_exponential(multiplier=0.005, max=0.25),
            stop=tenacity.stop_after_delay(MOVE_TIMEOUT_S),
            reraise=True,
        )(source.replace, target)


def _is_in_use_error(error: BaseException) -> bool:
    return getattr(error, "winerror", None) in _WINDOWS_IN_USE_ERRORS


def write_output_files(contents: Mapping[Path, bytes], force: bool = False) -> None:
    """Write files at paths that the user chose. Unless `force`, write none if one already holds other content."""
    for path, content in contents.items():
        if not force and path.exists() and not (path.is_file() and _is_empty_or_equal(path, content)):
            raise FlygoError(
                f"{path} exists and holds other content. Give another path, or pass --force to replace it."
            )
    for path, content in contents.items():
        with open_atomic(path) as file:
            file.write(content)


def _is_empty_or_equal(path: Path, content: bytes) -> bool:
    size = path.stat().st_size
    return size == 0 or (size == len(content) and path.read_bytes() == content)


def validate_name(name: str, kind: str) -> str:
    """Return `name` in NFC if it is a valid directory name on every platform. `kind` is "fly", for example."""
    if not isinstance(name, str):
        raise InvalidNameError(f"The name of a {kind} must be a string, got {repr(name)[:MAX_NAME_LENGTH]}.")
    name = unicodedata.normalize("NFC", name)
    # `\w` excludes the combining marks and joiners of scripts such as Devanagari, Thai and Persian.
    base_characters = name[:1] + "".join(
        "_" if unicodedata.category(character).startswith("M") or character in _JOINERS else character
        for character in name[1 : MAX_NAME_LENGTH + 1]
    )
    if len(name) > MAX_NAME_LENGTH or not _NAME_PATTERN.fullmatch(base_characters):
        raise InvalidNameError(
            f"{name[: MAX_NAME_LENGTH + 1]!r} cannot name a {kind}. Use up to {MAX_NAME_LENGTH} letters, digits, "
            "spaces, dots, dashes and underscores, starting with a letter or digit."
        )
    if _WINDOWS_DEVICE_PATTERN.fullmatch(name):
        raise InvalidNameError(
            f"{name!r} cannot name a {kind}, because Windows reserves it for a device. Use another name."
        )
    return name


def list_subdirectories(directory: Path) -> dict[str, Path]:
    """Map the NFC name of each visible subdirectory to its path. A missing `directory` has none."""
    try:
        with os.scandir(directory) as entries:
            paths = [Path(entry.path) for entry in entries if entry.is_dir() and not entry.name.startswith(".")]
    except (FileNotFoundError, NotADirectoryError):
        return {}
    return {unicodedata.normalize("NFC", path.name): path for path in sorted(paths)}


def require_distinct_case(directory: Path, name: str, kind: str) -> None:
    """Raise if the new `name` differs only in case from a subdirectory: Windows and macOS would merge the two."""
    existing_names = list_subdirectories(directory)
    for existing_name in () if name in existing_names else existing_names:
        if existing_name.casefold() == name.casefold():
            raise FlygoError(
                f'There is already a {kind} named "{existing_name}", and "{name}" differs from it only in case. '
                "Use that spelling, or another name."
            )


def escape_spreadsheet_cell(text: str) -> str:
    """Prevent a spreadsheet from evaluating a CSV cell as a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text
