"""Streams the lines of a text file, plain or compressed."""

import bz2
import gzip
import io
import sys
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import webencodings

from flygo.errors import FlygoError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAX_LINE_LENGTH = 2**20
DECOMPRESSORS: dict[str, Callable[..., Any]] = {".zst": zstd.open, ".gz": gzip.open, ".bz2": bz2.open}


def read_lines(path: Path) -> Iterator[str]:
    """Yield each line in constant memory. The suffix selects the compression, and a byte-order mark the encoding."""
    line_count = 0
    try:
        with DECOMPRESSORS.get(path.suffix.lower(), open)(path, "rb") as stream:
            encoding = webencodings.decode(stream.peek(4)[:4], "utf-8")[1]
            text = io.TextIOWrapper(stream, encoding.codec_info.name, errors="replace")
            while line := text.readline(MAX_LINE_LENGTH):
                line_count += 1
                if len(line) == MAX_LINE_LENGTH:
                    raise FlygoError(f"{path}: line {line_count} exceeds the limit of {MAX_LINE_LENGTH:,} characters.")
                # Concatenated files have a byte-order mark at the start of each part.
                yield line.lstrip("\ufeff")
    except (OSError, EOFError, zlib.error, zstd.ZstdError) as error:
        location = f" after line {line_count:,}" if line_count else ""
        cause = getattr(error, "strerror", None) or error
        raise FlygoError(f"Could not read {path}{location}: {cause}. Give a complete, readable file.") from error
