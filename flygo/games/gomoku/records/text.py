"""Reads and decodes a user's file, within limits on its size."""

import codecs
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import webencodings

from flygo.errors import FlygoError

MAX_BYTES = 4 * 2**20
MAX_GAMES = 20_000
UNDECODABLE = "\N{REPLACEMENT CHARACTER}"
ENCODING_ADVICE = "Give the file's encoding, such as --encoding gbk or shift_jis, or save it as UTF-8."

Item = TypeVar("Item")


def read_bytes(path: Path) -> bytes:
    """Return at most MAX_BYTES + 1 bytes, which is enough to show that a file is too large."""
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise FlygoError(f"Could not read {path}: {error.strerror}. Give the path of a readable file.") from error


def find_encoding(label: str) -> Any:
    """Return the `webencodings.Encoding` of a web label such as gbk, or of a Windows code page such as cp936."""
    encoding = webencodings.lookup(label)
    with suppress(LookupError, ValueError):
        codec = codecs.lookup(label)
        if codec.name.startswith("cp"):
            encoding = encoding or webencodings.Encoding(codec.name, codec)
        encoding = encoding or webencodings.lookup(codec.name.replace("_", "-")) or webencodings.lookup(codec.name)
    if not encoding:
        raise FlygoError(f"{label[:20]!r} is not a known encoding. Pass --encoding utf-8, gbk or shift_jis.")
    return encoding


def decode_text(content: bytes, encoding: str = "utf-8") -> str:
    """A byte-order mark overrides `encoding`, and an invalid byte becomes UNDECODABLE."""
    if len(content) > MAX_BYTES:
        raise FlygoError(f"The file is larger than {MAX_BYTES // 2**20} MiB. Split it into smaller files.")
    text: str = webencodings.decode(content, find_encoding(encoding))[0]
    return text


def collect_games(games: Iterable[Item]) -> list[Item]:
    """Return `games` as a list, or raise if there are more than MAX_GAMES."""
    collected = list(islice(games, MAX_GAMES + 1))
    if len(collected) > MAX_GAMES:
        raise FlygoError(f"The file holds more than {MAX_GAMES:,} positions. Split it into smaller files.")
    return collected


@contextmanager
def prefix_errors(location: str) -> Iterator[None]:
    """Prefix the message of any `FlygoError` with `location`: a file, game or line."""
    try:
        yield
    except FlygoError as error:
        raise FlygoError(f"{location}: {error}") from error
