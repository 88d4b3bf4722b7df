"""Adds a connectome to the registry, by download or from a directory, and checks what works on it."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from flygo import paths
from flygo.atomic_io import validate_name
from flygo.connectome import download, registry, store
from flygo.connectome.findings import CheckResult
from flygo.connectome.graph import Connectome
from flygo.connectome.registry import MALECNS, STAND_IN
from flygo.connectome.tables import TableFiles, find_tables, read_tables
from flygo.errors import FlygoError
from flygo.progress import ProgressCallback, ignore_progress

_MAX_LISTED_FLIES = 5


@dataclass(frozen=True)
class PreparationOptions:
    name: str | None = None
    check: bool = False
    """Test play, flight and sight. MaleCNS is always tested."""
    force: bool = False
    """Replace other content of the same name even if flies depend on it."""
    saves_directory: Path | None = None
    """Searched for dependent flies, in addition to the default directory and the registered ones."""


DEFAULT_OPTIONS = PreparationOptions()


class PreparationResult(NamedTuple):
    connectome: Connectome
    checks: list[CheckResult]
    """Empty unless it was tested."""


def get_download_directory() -> Path:
    return paths.get_cache_directory() / "downloads" / MALECNS


def prepare_malecns(
    progress: ProgressCallback = ignore_progress,
    options: PreparationOptions = DEFAULT_OPTIONS,
    mirror: str | None = None,
) -> PreparationResult:
    """Download, prepare and check MaleCNS. It becomes the default, or the error says why a fly cannot play on it."""
    name = _validate_connectome_name(options.name or MALECNS, is_official=True)
    release, directory = download.get_malecns_release(), get_download_directory()
    release = replace(release, base_url=mirror or release.base_url)
    if not release.base_url.startswith(("http://", "https://")):
        raise FlygoError(
            f"The mirror must be an http or https URL, got {release.base_url[:80]!r}. For local tables, use --from DIR."
        )
    with registry.lock_directory(directory, progress):
        download.download_release(release, directory, progress)
    return _prepare_tables(TableFiles(*(directory / file.name for file in release.files)), name, options, progress)


def prepare_directory(
    directory: Path, options: PreparationOptions = DEFAULT_OPTIONS, progress: ProgressCallback = ignore_progress
) -> PreparationResult:
    """Read the tables in `directory`. The official files are recognised by checksum and treated as if downloaded."""
    directory = directory.expanduser().resolve()
    files = find_tables(directory)
    is_official = _matches_official_files(files)
    name = _validate_connectome_name(options.name or (MALECNS if is_official else directory.name), is_official)
    return _prepare_tables(files, name, options, progress)


def _matches_official_files(files: TableFiles) -> bool:
    pairs = list(zip(download.get_malecns_release().files, files.required_paths, strict=True))
    if any(path.stat().st_size != official.bytes for official, path in pairs):
        return False
    for official, path in pairs:
        if not official.matches_file(path):
            raise FlygoError(f"{path} has the size of the official table but not its SHA-256. Download it again.")
    return True


def _validate_connectome_name(name: str, is_official: bool) -> str:
    try:
        name = validate_name(name, "connectome")
    except FlygoError as error:
        raise FlygoError(f"{error} Give one with --name.") from error
    if name.casefold() in (STAND_IN, MALECNS) and not (is_official and name == MALECNS):
        raise FlygoError(
            f'"{STAND_IN}" is reserved for the generated connectome and "{MALECNS}" for the official files, '
            "by their checksums. Give these tables another name with --name."
        )
    return name


def _prepare_tables(
    files: TableFiles, name: str, options: PreparationOptions, progress: ProgressCallback
) -> PreparationResult:
    def read_replacement() -> Connectome:
        replacement = read_tables(files, name, progress)
        if not options.force:
            _require_no_dependents(replacement, options.saves_directory)
        return replacement

    connectome = registry.store_connectome(name, read_replacement, progress)
    if not options.check and name != MALECNS:
        return PreparationResult(connectome, [])
    # Imported here so that plain preparation does not load the simulator.
    from flygo.experiments.capabilities import check_capabilities

    capabilities, checks = check_capabilities(connectome, progress)
    registry.write_capabilities(connectome, capabilities)
    if not capabilities.play.available:
        raise FlygoError(
            f'"{name}" is prepared, but a fly cannot play on it, so the default is "{registry.get_default_name()}". '
            f"You can still use it with --connectome {name}.\n{capabilities.play.reason}"
        )
    return PreparationResult(connectome, checks)


def _require_no_dependents(replacement: Connectome, saves_directory: Path | None) -> None:
    name = replacement.name
    try:
        manifest = store.read_manifest(registry.get_connectome_directory(name))
    except store.DamagedConnectomeError:
        return
    fingerprints = (manifest.fingerprint, *manifest.former_fingerprints)
    if all(map(replacement.matches_fingerprint, fingerprints)):
        return
    from flygo.storage.dependents import find_dependent_flies

    roots = [paths.get_default_saves_directory(), *registry.list_saves_directories(name)]
    dependents = find_dependent_flies(fingerprints, replacement, [*roots, *filter(None, [saves_directory])])
    advice = "Give these tables another --name, or pass --force to replace it."
    if dependents:
        listing = ", ".join(map(str, dependents[:_MAX_LISTED_FLIES])) + ", ..." * (len(dependents) > _MAX_LISTED_FLIES)
        raise FlygoError(f'"{name}" holds other tables, and these flies would no longer open: {listing}. {advice}')
    if not manifest.tracks_saves and not replacement.matches_fingerprint(manifest.fingerprint):
        raise FlygoError(
            f'"{name}" holds other tables. An earlier flygo prepared it and did not record where its flies are '
            f"saved; any such fly would no longer open. {advice}"
        )
