"""The prepared form on disk: arrays to map into memory, their checksums, and a manifest that is written last."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

import msgspec
import numpy as np
import xxhash

from flygo.arrays import Array
from flygo.atomic_io import open_atomic
from flygo.connectome.annotations import LABEL_COLUMNS
from flygo.connectome.graph import Connectome
from flygo.connectome.labels import Labels
from flygo.errors import FlygoError

FORMAT = 1
MANIFEST = "manifest.json"
_ARRAYS = ("ids", "hex", "positions", "position_estimated", "offsets", "targets", "synapses", "input_totals")
_CHECKSUM_SUFFIX = ".checksum"


class DamagedConnectomeError(FlygoError):
    """A prepared connectome that cannot be opened."""

    def __init__(self, name: str, cause: object = "unknown cause") -> None:
        super().__init__(name, str(cause))

    def __str__(self) -> str:
        return (
            f'The prepared connectome "{self.args[0]}" is damaged ({self.args[1]}). '
            "Run `flygo prepare` for it again; saved flies are not affected."
        )


class Manifest(msgspec.Struct):
    format: int
    edition: str
    """The prefix of the array files, which lets a new set be written beside the one in use."""
    fingerprint: str
    stand_in_version: int
    labels: dict[str, tuple[str, ...]]
    former_fingerprints: tuple[str, ...] = ()
    tracks_saves: bool = False
    """Whether every saves directory that has used this content is registered. Version 0.1 registered none."""


def write_connectome(connectome: Connectome, directory: Path) -> None:
    """Replace the content of `directory` atomically. The caller holds the directory's lock."""
    labels = {column: getattr(connectome, column).names for column in LABEL_COLUMNS}
    edition, tracks_saves = uuid4().hex[:8], True
    with suppress(DamagedConnectomeError):
        previous = read_manifest(directory)
        tracks_saves = previous.tracks_saves or not connectome.matches_fingerprint(previous.fingerprint)
    manifest = Manifest(
        FORMAT, edition, connectome.fingerprint, connectome.stand_in_version, labels,
        connectome.former_fingerprints, tracks_saves,
    )  # fmt: skip
    arrays = _collect_arrays(connectome)
    try:
        for name, array in arrays.items():
            with open_atomic(directory / f"{edition}.{name}.npy") as file:
                np.save(file, array, allow_pickle=False)
        _write_checksum(directory, edition, _compute_checksum(connectome))
        with open_atomic(directory / MANIFEST) as file:
            file.write(msgspec.json.encode(manifest))
    except FlygoError:
        _remove_files(directory.glob(f"{edition}.*"))
        raise
    suffixes = (".npy", ".draft", _CHECKSUM_SUFFIX)
    _remove_files(path for path in directory.iterdir() if path.suffix in suffixes and edition not in path.name)


def read_manifest(directory: Path) -> Manifest:
    try:
        manifest = msgspec.json.decode((directory / MANIFEST).read_bytes(), type=Manifest)
    except (OSError, ValueError) as error:
        raise DamagedConnectomeError(directory.name, error) from error
    if manifest.format != FORMAT:
        raise DamagedConnectomeError(directory.name, f"it has format {manifest.format}, expected {FORMAT}")
    return manifest


def read_connectome(directory: Path) -> Connectome:
    """Map a prepared connectome into memory, and verify every byte of it."""
    manifest = read_manifest(directory)
    try:
        columns: dict[str, Any] = {
            name: np.asarray(np.load(directory / f"{manifest.edition}.{name}.npy", mmap_mode="r"))
            for name in (*_ARRAYS, *LABEL_COLUMNS)
        }
        columns |= {name: Labels(columns[name], manifest.labels[name]) for name in LABEL_COLUMNS}
    except Exception as error:  # NumPy's header parser raises many types, tokenizer errors among them.
        raise DamagedConnectomeError(directory.name, error) from error
    connectome = Connectome(
        name=directory.name,
        fingerprint=manifest.fingerprint,
        former_fingerprints=manifest.former_fingerprints,
        stand_in_version=manifest.stand_in_version,
        **columns,
    )
    _verify_content(connectome, directory, manifest.edition)
    return connectome


def _verify_content(connectome: Connectome, directory: Path, edition: str) -> None:
    checksum = _compute_checksum(connectome)
    try:
        expected_checksum = (directory / f"{edition}{_CHECKSUM_SUFFIX}").read_bytes()
    except FileNotFoundError:
        # Version 0.1 wrote no checksum. Validating against the fingerprint needs Numba, so it is done only once.
        from flygo.connectome.validation import find_inconsistency

        if inconsistency := find_inconsistency(connectome):
            raise DamagedConnectomeError(directory.name, inconsistency) from None
        with suppress(FlygoError):
            _write_checksum(directory, edition, checksum)
        return
    if checksum != expected_checksum:
        raise DamagedConnectomeError(directory.name, "its content does not match its checksum")


def _collect_arrays(connectome: Connectome) -> dict[str, Array]:
    codes = {name: getattr(connectome, name).codes for name in LABEL_COLUMNS}
    return {name: getattr(connectome, name) for name in _ARRAYS} | codes


def _compute_checksum(connectome: Connectome) -> bytes:
    label_names = [getattr(connectome, name).names for name in LABEL_COLUMNS]
    digest = xxhash.xxh3_128(msgspec.json.encode([connectome.fingerprint, label_names]))
    for array in _collect_arrays(connectome).values():
        digest.update(f"{array.dtype.str}{array.shape}".encode())
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest().encode()


def _write_checksum(directory: Path, edition: str, checksum: bytes) -> None:
    with open_atomic(directory / f"{edition}{_CHECKSUM_SUFFIX}") as file:
        file.write(checksum)


def _remove_files(paths: Iterable[Path]) -> None:
    for path in list(paths):
        # Windows cannot delete a file that another process has mapped; the next write removes it.
        with suppress(PermissionError):
            path.unlink(missing_ok=True)
