"""Reads records, detecting the format from the content, and writes them in the format of the path's suffix."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path, PurePath
from typing import overload

from flygo.atomic_io import write_output_files
from flygo.errors import FlygoError
from flygo.games.gomoku.board import FREESTYLE, MAX_SIZE, Rules
from flygo.games.gomoku.records import lists, psq, sgf
from flygo.games.gomoku.records.record import Record, Transcript
from flygo.games.gomoku.records.text import collect_games, decode_text, prefix_errors, read_bytes

_WRITERS = {"psq": psq.format_game, "sgf": sgf.format_game, "pos": lists.format_game}
FORMATS = tuple(_WRITERS)
_COMMON_SIZES = (15, 20)
_SIZE_IN_NAME = re.compile(r"(?<![0-9])([0-9]{1,2})x\1(?![0-9])|(?:freestyle|standard|renju)([0-9]{2})(?![0-9])")


@dataclass(frozen=True)
class _LazyRecords(Sequence[Record]):
    """A file's games, parsed and replayed on access, so that a long file opens at once."""

    name: str
    texts: list[tuple[str, str]]
    """Each game's label, such as "line 3", and its text."""
    parse_game: Callable[[str], Transcript]
    size: int | None = None
    connect: int | None = None
    exact: bool | None = None
    offset_size: int | None = None
    """Replaces `size` for games that are offsets from the centre."""

    def __len__(self) -> int:
        return len(self.texts)

    @overload
    def __getitem__(self, index: int) -> Record: ...
    @overload
    def __getitem__(self, index: slice) -> list[Record]: ...
    def __getitem__(self, index: int | slice) -> Record | list[Record]:
        if isinstance(index, slice):
            return [self[game_index] for game_index in range(len(self))[index]]
        transcript = self._parse_transcript(index)
        size = transcript.size or (transcript.is_centred and self.offset_size) or self.size
        size_is_guess = size is None and transcript.size is None
        size = self._inferred_size if size_is_guess else size
        with prefix_errors(f"{self.name}: {self.texts[index][0]}"):
            return replace(transcript.create_record(size or 0, self.connect, self.exact), size_is_guess=size_is_guess)

    def _parse_transcript(self, index: int) -> Transcript:
        label, text = self.texts[index]
        with prefix_errors(f"{self.name}: {label}"):
            return self.parse_game(text)

    def _iterate_valid_transcripts(self) -> Iterator[Transcript]:
        for index in range(len(self)):
            with suppress(FlygoError):
                yield self._parse_transcript(index)

    @cached_property
    def _inferred_size(self) -> int:
        match = _SIZE_IN_NAME.search(PurePath(self.name).name.lower())
        if match and int(match[1] or match[2]) <= MAX_SIZE:
            return int(match[1] or match[2])
        unsized = (game for game in self._iterate_valid_transcripts() if game.size is None)
        small, large = _COMMON_SIZES
        return small if all(game.count_moves_on_board(small) == len(game.coordinates) for game in unsized) else large


def _split_content(content: bytes, name: str, encoding: str | None = None) -> _LazyRecords:
    with prefix_errors(name):
        text = decode_text(content, encoding or sgf.find_stated_encoding(content) or "utf-8")
        reader = psq if psq.HEADER.match(text) else sgf if sgf.START.search(text) else lists
        texts = collect_games(reader.split_games(text))
        if not texts:
            raise FlygoError("The file holds no game. Give a psq, SGF or pos file, or a list of openings.")
    return _LazyRecords(name, texts, reader.parse_game)


def parse_records(
    content: bytes,
    name: str = "record",
    *,
    size: int | None = None,
    connect: int | None = None,
    exact: bool | None = None,
    encoding: str | None = None,
) -> Sequence[Record]:
    """Return the games or openings in `content`, at least one. Accessing a damaged one raises `FlygoError`.

    `size` is for formats that store none. Without it, the size comes from a name such as `games-20x20.pos`, or is the
    smaller of 15 and 20 that holds every move. `connect`, `exact` and `encoding` override the file.

    >>> record = parse_records(b"(;GM[4]SZ[15]PB[Ada];B[hh];W[ii])")[0]
    >>> record.black, str(record.create_board())
    ('Ada', 'h8 i9')
    """
    return replace(_split_content(content, name, encoding), size=size, connect=connect, exact=exact)


def _list_record_files(path: Path) -> list[Path]:
    """Return `path` if it is not a directory, else the files under it that have the suffix of a record format."""
    if not path.is_dir():
        return [path]
    return [file for file in sorted(path.rglob("*")) if file.suffix.lower()[1:] in FORMATS and file.is_file()]


def read_records(
    path: Path,
    *,
    size: int | None = None,
    connect: int | None = None,
    exact: bool | None = None,
    encoding: str | None = None,
) -> Sequence[Record]:
    """Apply `parse_records` to a file."""
    return parse_records(read_bytes(path), str(path), size=size, connect=connect, exact=exact, encoding=encoding)


def read_all_records(paths: Iterable[Path]) -> Iterator[Record]:
    """Yield every game in the files at `paths`, and in the record files under those that are directories."""
    return (record for path in paths for file in _list_record_files(path) for record in read_records(file))


def scan_records(path: Path, rules: Rules) -> Iterator[Record]:
    """Like `read_all_records`, but a game that cannot be read has no moves, and every fault names its file and game.

    Those of `rules` that are not the default apply as they do in `parse_records`. Offsets always use `rules.size`.
    """
    size, connect = rules.size, rules.connect
    for file in _list_record_files(path):
        try:
            records = _split_content(read_bytes(file), str(file))
        except FlygoError as error:
            if file == path:
                raise
            yield Record(rules, (), fault=str(error))
            continue
        records = replace(
            records,
            size=None if size == FREESTYLE.size else size,
            connect=None if connect == FREESTYLE.connect else connect,
            exact=rules.exact or None,
            offset_size=size,
        )
        for index, (label, _) in enumerate(records.texts):
            try:
                record = records[index]
                yield replace(record, fault=record.fault and f"{file}: {label}: {record.fault}")
            except FlygoError as error:
                yield Record(rules, (), fault=str(error))


def format_records(records: Sequence[Record], record_format: str) -> bytes:
    """Return the content of a file in `record_format`, one of FORMATS."""
    if record_format not in FORMATS:
        raise FlygoError(f"Cannot write a record as {record_format!r}. End the file's name with .psq, .sgf or .pos.")
    if record_format == "psq" and len(records) != 1:
        raise FlygoError(f"A psq file holds one game, not {len(records)}. Use .sgf or .pos.")
    return "".join(map(_WRITERS[record_format], records)).encode(errors="replace")


def write_records(path: Path, records: Sequence[Record], *, force: bool = False) -> None:
    """A file with other content is replaced only with `force`, since it may be the only copy of its games."""
    write_output_files({path: format_records(records, path.suffix.lower().removeprefix("."))}, force)
