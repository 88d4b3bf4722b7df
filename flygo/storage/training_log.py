"""A fly's training log: append-only JSON lines. A saved state owns a prefix of it, given by a byte count."""

import io
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import msgspec

LogEntry: TypeAlias = dict[str, Any]
"""Has `kind` ("game" or "milestone") and `games`, the fly's game count at that time."""

_BLOCK_BYTES = 1 << 16


class LogPage(NamedTuple):
    entries: list[LogEntry]
    """Oldest first."""
    before: int | None
    """The cursor of the next older page, or None if this page starts the log."""


def append_entries(path: Path, byte_count: int, entries: Sequence[LogEntry]) -> int:
    """Write `entries` after the first `byte_count` bytes, and return the new byte count."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+b") as file:
        # Later bytes describe games that were never saved, because of a crash.
        end = file.truncate(min(byte_count, file.seek(0, os.SEEK_END)))
        file.seek(max(end - 1, 0))
        separator = b"" if file.read(1) in (b"", b"\n") else b"\n"
        content = separator + msgspec.json.Encoder().encode_lines(entries)
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    return end + len(content)


def read_prefix(path: Path, byte_count: int) -> bytes:
    if not path.exists():
        return b""
    with path.open("rb") as file:
        return file.read(min(byte_count, path.stat().st_size))


def decode_entry(line: bytes) -> LogEntry | None:
    """Return None for a line that is not an entry. A rollback in version 0.1 could leave one."""
    try:
        entry = msgspec.json.decode(line, type=LogEntry)
    except ValueError:
        return None
    return entry if "kind" in entry and isinstance(entry.get("games"), int) else None


def truncate_to_game(log: bytes, game_count: int) -> bytes:
    """Return the complete lines of `log` that precede the first entry after `game_count` games."""
    byte_count = 0
    for line in io.BytesIO(log):
        entry = decode_entry(line)
        if not line.endswith(b"\n") or (entry and entry["games"] > game_count):
            break
        byte_count += len(line)
    return log[:byte_count]


def read_page(path: Path, end: int, limit: int) -> LogPage:
    """Return the last `limit` entries that lie before byte offset `end`."""
    entries: list[LogEntry] = []
    for start, line in _iterate_lines_backwards(path, end):
        if entry := decode_entry(line):
            if len(entries) >= limit:
                return LogPage(entries[::-1], end)
            entries.append(entry)
            end = start
    return LogPage(entries[::-1], None)


def _iterate_lines_backwards(path: Path, end: int) -> Iterator[tuple[int, bytes]]:
    """Yield the offset and content of each line before `end`, last first."""
    if not path.exists():
        return
    with path.open("rb") as file:
        offset, partial_line = min(end, path.stat().st_size), b""
        while offset > 0:
            block_size = min(offset, _BLOCK_BYTES)
            offset = file.seek(offset - block_size)
            block = file.read(block_size) + partial_line
            partial_line, *lines = block.split(b"\n")
            line_end = offset + len(block)
            for line in reversed(lines):
                yield line_end - len(line), line
                line_end -= len(line) + 1
        yield 0, partial_line
