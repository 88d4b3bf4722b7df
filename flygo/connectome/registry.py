"""The prepared connectomes of this user, by name."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
import xxhash
from filelock import FileLock, Timeout

from flygo import paths
from flygo.atomic_io import InvalidNameError, list_subdirectories, open_atomic, require_distinct_case, validate_name
from flygo.connectome import store
from flygo.connectome.findings import Capabilities
from flygo.connectome.graph import STAND_IN_VERSION, Connectome
from flygo.errors import FlygoError
from flygo.progress import ProgressCallback, ignore_progress

STAND_IN = "stand-in"
MALECNS = "malecns"
_CAPABILITIES_FILE = "capabilities.json"
_SAVES_INDEX_DIRECTORY = "used-by"
_ACCEPTED_MARKER = "accepted"
"""The empty file with which version 0.1 recorded a passed play check."""


class _CapabilitiesRecord(msgspec.Struct):
    fingerprint: str
    capabilities: Capabilities


def get_connectome_directory(name: str) -> Path:
    return _get_registry_directory() / validate_name(name, "connectome")


def list_connectomes() -> list[str]:
    """Return every name that `load_connectome` accepts."""
    names = {STAND_IN}
    for name, directory in list_subdirectories(_get_registry_directory()).items():
        with suppress(InvalidNameError):
            if (directory / store.MANIFEST).exists():
                names.add(validate_name(name, "connectome"))
    return sorted(names)


def get_default_name() -> str:
    """Return MaleCNS once a check has shown that a fly can play on it, else the stand-in."""
    capabilities = read_capabilities(MALECNS)
    if capabilities is not None:
        return MALECNS if capabilities.play.available else STAND_IN
    directory = get_connectome_directory(MALECNS)
    is_accepted = (directory / store.MANIFEST).is_file() and (directory / _ACCEPTED_MARKER).is_file()
    return MALECNS if is_accepted else STAND_IN


def read_capabilities(name: str) -> Capabilities | None:
    """Return the stored result of `prepare --check`, or None if this content has not been checked."""
    directory = get_connectome_directory(name)
    try:
        record = msgspec.json.decode((directory / _CAPABILITIES_FILE).read_bytes(), type=_CapabilitiesRecord)
        return record.capabilities if record.fingerprint == store.read_manifest(directory).fingerprint else None
    except (OSError, ValueError, store.DamagedConnectomeError):
        return None


def write_capabilities(connectome: Connectome, capabilities: Capabilities) -> None:
    directory = get_connectome_directory(connectome.name)
    with open_atomic(directory / _CAPABILITIES_FILE) as file:
        file.write(msgspec.json.encode(_CapabilitiesRecord(connectome.fingerprint, capabilities)))
    (directory / _ACCEPTED_MARKER).unlink(missing_ok=True)


def register_saves_directory(name: str, saves_directory: Path) -> None:
    """Record that `saves_directory` holds flies of this connectome, so that `prepare` can find and protect them."""
    directory, content = get_connectome_directory(name), os.fsencode(saves_directory)
    path = directory / _SAVES_INDEX_DIRECTORY / xxhash.xxh3_64_hexdigest(content)
    if name != STAND_IN and directory.is_dir() and not path.exists():
        # A connectome in a read-only directory cannot be replaced either.
        with suppress(FlygoError), open_atomic(path) as file:
            file.write(content)


def list_saves_directories(name: str) -> list[Path]:
    records = (get_connectome_directory(name) / _SAVES_INDEX_DIRECTORY).glob("[!.]*")
    return sorted(Path(os.fsdecode(record.read_bytes())) for record in records)


def load_connectome(name: str | None = None, progress: ProgressCallback = ignore_progress) -> Connectome:
    """Open a prepared connectome; with no name, the default. The stand-in is generated if it is missing or damaged."""
    name = validate_name(name or get_default_name(), "connectome")
    if name == STAND_IN:
        return store_connectome(name, lambda: _generate_stand_in(progress), progress, _is_current_stand_in)
    if name not in list_connectomes():
        raise FlygoError(
            f'No connectome is named "{name}". Use {" or ".join(list_connectomes())}, or add one with `flygo prepare`.'
        )
    directory = get_connectome_directory(name)
    try:
        return store.read_connectome(directory)
    except store.DamagedConnectomeError:
        # Another process may have been replacing it during the read.
        with lock_directory(directory, progress):
            return store.read_connectome(directory)


def store_connectome(
    name: str,
    create_connectome: Callable[[], Connectome],
    progress: ProgressCallback = ignore_progress,
    is_current: Callable[[Connectome], bool] | None = None,
) -> Connectome:
    """Create and store a connectome, unless `is_current` accepts the stored one."""
    directory = get_connectome_directory(name)
    require_distinct_case(directory.parent, directory.name, "connectome")
    if connectome := _read_if_current(directory, is_current):
        return connectome
    with lock_directory(directory, progress):
        if connectome := _read_if_current(directory, is_current):
            return connectome
        store.write_connectome(create_connectome(), directory)
        return store.read_connectome(directory)


@contextmanager
def lock_directory(directory: Path, progress: ProgressCallback) -> Iterator[None]:
    """Become the only writer of `directory`, waiting for any other. A killed process holds no lock."""
    directory.mkdir(parents=True, exist_ok=True)
    lock = FileLock(directory / "lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        step = f"Waiting for another flygo to finish with {directory.name}"
        progress(step, 0, 1)
        lock.acquire()
        progress(step, 1, 1)
    try:
        yield
    finally:
        lock.release()


def _get_registry_directory() -> Path:
    return paths.get_cache_directory() / "connectomes"


def _read_if_current(directory: Path, is_current: Callable[[Connectome], bool] | None) -> Connectome | None:
    with suppress(store.DamagedConnectomeError):
        if is_current and is_current(connectome := store.read_connectome(directory)):
            return connectome
    return None


def _is_current_stand_in(connectome: Connectome) -> bool:
    return connectome.stand_in_version == STAND_IN_VERSION


def _generate_stand_in(progress: ProgressCallback) -> Connectome:
    # Imported here so that opening a prepared connectome does not load Numba.
    from flygo.connectome.synthetic.generator import generate_connectome

    return generate_connectome(STAND_IN, progress=progress)
