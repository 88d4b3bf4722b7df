"""Exports a fly as one ZIP file, and imports such a file from an untrusted source."""

import io
import tempfile
import tokenize
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import msgspec

from flygo.agent.fly import Fly
from flygo.atomic_io import move_path, report_os_errors, write_output_files
from flygo.connectome.graph import Connectome
from flygo.errors import FlygoError
from flygo.storage import checkpoint_file, evaluations, layout, training_log, validation
from flygo.storage.checkpoint_file import DamagedSaveError
from flygo.storage.checkpoint_store import CheckpointStore
from flygo.storage.errors import InvalidArchiveError
from flygo.storage.evaluations import EvaluationResult, History
from flygo.storage.validation import require

FORMAT = 1
SUFFIX = ".flygo"
MAX_ARCHIVE_BYTES = 32 << 20
MAX_LOG_BYTES = 96 << 20
RECOMPUTED_EXTRAS = ("motor", "sight", "partner")
"""Calibrations and snapshots that are computed again when needed. They reach compiled code, so none is imported."""

_MANIFEST_FILE = "manifest.json"
_MAX_MANIFEST_BYTES = 1 << 20
_MAX_LOG_LINE_BYTES = 1 << 16
_MAX_EVALUATION_COUNT = 100
_PARSE_ERRORS = (
    ValueError, LookupError, TypeError, EOFError, OverflowError, RecursionError, SyntaxError, NotImplementedError,
    tokenize.TokenError, zipfile.BadZipFile, zlib.error,
)  # fmt: skip

_Count = Annotated[int, msgspec.Meta(ge=0, le=2**31)]
_Fraction = Annotated[float, msgspec.Meta(ge=0, le=1)]
_Identifier = Annotated[str, msgspec.Meta(pattern=r"^[a-z_]{1,40}$")]


class _Manifest(msgspec.Struct):
    flygo_fly: int
    name: str
    exams: Annotated[list[EvaluationResult], msgspec.Meta(max_length=_MAX_EVALUATION_COUNT)] = []


class _LogEntrySchema(msgspec.Struct):
    kind: _Identifier
    games: _Count
    milestone: _Identifier | None = None
    score: _Fraction | None = None
    opponent: str | None = None


class _MatchSchema(msgspec.Struct):
    score: _Fraction
    interval: tuple[float, float]


class _EvaluationSchema(msgspec.Struct):
    games: _Count
    ladder: dict[str, _MatchSchema]
    puzzles: dict[str, _Fraction]
    elo: float | None = None


def export_fly(store: CheckpointStore, name: str) -> bytes:
    """Return the fly's current state, training log and evaluations. Its older checkpoints are not included."""
    fly = store.load_fly(name)
    log = training_log.read_prefix(store.get_fly_directory(name) / layout.LOG_FILE, fly.stats.journal_bytes)
    results = [result for result in store.read_evaluations(name) if result["games"] <= fly.stats.games]
    log = b"".join(line for line in io.BytesIO(log) if line.endswith(b"\n") and training_log.decode_entry(line))
    # The latest entries of a log that is past the limit.
    log = log[log.find(b"\n", len(log) - MAX_LOG_BYTES) + 1 :] if len(log) > MAX_LOG_BYTES else log
    _detach_fly(fly, log)
    with report_os_errors(f'export fly "{name}"'), tempfile.TemporaryDirectory() as directory:
        checkpoint_file.write_checkpoint(fly, path := Path(directory, layout.CURRENT_FILE))
        checkpoint = path.read_bytes()
    manifest = msgspec.json.encode(_Manifest(FORMAT, fly.name, results[-_MAX_EVALUATION_COUNT:]))
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for file_name, content in {
            _MANIFEST_FILE: manifest,
            layout.CURRENT_FILE: checkpoint,
            layout.LOG_FILE: log,
        }.items():
            # `ZipInfo` has a constant timestamp, so the same fly always gives the same bytes.
            archive.writestr(zipfile.ZipInfo(file_name), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def import_fly(store: CheckpointStore, content: bytes, name: str | None = None) -> str:
    """Validate an exported fly and add it under `name`, by default its own. Return that name. Nothing is replaced."""
    with _report_invalid_content():
        manifest, checkpoint, log = _unpack_archive(content)
    name = name or manifest.name
    store.require_unused_name(name)
    with store.lock_fly(name), report_os_errors(f'import fly "{name}"'):
        target = store.require_unused_name(name)
        with store.open_staging_directory(target.name) as directory:
            (directory / layout.CURRENT_FILE).write_bytes(checkpoint)
            with _report_invalid_content():
                fly = _load_untrusted_fly(directory / layout.CURRENT_FILE, store.connectome, target.name)
                _validate_history(log, manifest.exams, fly.stats.games)
            _detach_fly(fly, log)
            _write_fly_files(directory, fly, log, manifest.exams)
            move_path(directory, target)
    store.register_directory()
    return target.name


def read_archive_file(path: Path) -> bytes:
    """Read at most one byte more than `import_fly` accepts."""
    try:
        with path.open("rb") as file:
            return file.read(MAX_ARCHIVE_BYTES + 1)
    except OSError as error:
        raise FlygoError(f"Could not read {path}: {error.strerror or error}.") from error


@contextmanager
def _report_invalid_content() -> Iterator[None]:
    try:
        yield
    except (FlygoError, *_PARSE_ERRORS) as error:
        # The message of a damaged save names the staging path, and advises a rollback.
        cause = error.__cause__ if isinstance(error, DamagedSaveError) else error
        detail = f"{cause} is missing" if isinstance(cause, KeyError) else str(cause)
        raise InvalidArchiveError(f"This file cannot be imported as a fly: {detail[:400].rstrip('.')}.") from error


def _unpack_archive(content: bytes) -> tuple[_Manifest, bytes, bytes]:
    require(len(content) <= MAX_ARCHIVE_BYTES, f"it is larger than the limit of {MAX_ARCHIVE_BYTES >> 20} MiB")
    require(content.startswith(b"PK"), "it was not written by `flygo flies export`")
    entries = validation.read_zip_entries(content, MAX_LOG_BYTES + validation.MAX_CHECKPOINT_BYTES)
    require(_MANIFEST_FILE in entries, "it was not written by `flygo flies export`")
    require(len(entries[_MANIFEST_FILE]) <= _MAX_MANIFEST_BYTES, f"{_MANIFEST_FILE} is too large")
    manifest = msgspec.json.decode(entries[_MANIFEST_FILE], type=_Manifest)
    require(manifest.flygo_fly == FORMAT, f"it has format {manifest.flygo_fly}. Upgrade flygo to open it")
    return manifest, entries[layout.CURRENT_FILE], entries[layout.LOG_FILE]


def _load_untrusted_fly(path: Path, connectome: Connectome, name: str) -> Fly:
    arrays = validation.read_arrays(path.read_bytes())
    header = checkpoint_file.read_header(path)
    require(
        connectome.matches_fingerprint(header.fingerprint),
        f"it was trained on connectome {header.connectome[:60]!r} ({header.fingerprint[:16]!r}), not on "
        f"{connectome.name!r} ({connectome.fingerprint!r}). Import it with that connectome",
    )
    validation.validate_header(header)
    validation.validate_circuit(arrays, header, connectome)
    fly = checkpoint_file.read_checkpoint(path, connectome, name)
    validation.validate_learned_state(arrays, fly)
    return fly


def _validate_history(log: bytes, results: list[EvaluationResult], game_count: int) -> None:
    decoder = msgspec.json.Decoder(_LogEntrySchema)
    for line_number, line in enumerate(io.BytesIO(log), 1):
        try:
            require(len(line) <= _MAX_LOG_LINE_BYTES and line.endswith(b"\n"), "it is too long or incomplete")
            entry = decoder.decode(line)
            require(entry.games <= game_count, f"the fly has played only {game_count} games")
            is_complete = (
                entry.score in (0, 0.5, 1) and entry.opponent is not None if entry.kind == "game" else entry.milestone
            )
            require(is_complete, "it is neither a game nor a milestone")
        except ValueError as error:
            raise ValueError(f"line {line_number} of {layout.LOG_FILE} is invalid: {error}") from error
    for result in msgspec.convert(results, list[_EvaluationSchema]):
        require(result.games <= game_count, f"an exam is from game {result.games} of {game_count}")


def _detach_fly(fly: Fly, log: bytes) -> None:
    """Remove what belongs to one machine. The options of an unfinished run can name programs to execute."""
    fly.stats.run, fly.stats.goal, fly.stats.journal_bytes = None, fly.stats.games, len(log)
    fly.extras = {group: entries for group, entries in fly.extras.items() if group not in RECOMPUTED_EXTRAS}


def _write_fly_files(directory: Path, fly: Fly, log: bytes, results: list[EvaluationResult]) -> None:
    write_output_files({directory / layout.LOG_FILE: log})
    checkpoint_file.write_checkpoint(fly, directory / layout.CURRENT_FILE)
    checkpoint_file.write_checkpoint(fly, layout.get_checkpoint_path(directory, str(fly.stats.games)))
    history = History(fly.seed, fly.stats.games, log)
    states = {games: history.identify_state(games) for games in {result["games"] for result in results}}
    for result in results:
        evaluations.write_evaluation(directory, states[result["games"]], result)
