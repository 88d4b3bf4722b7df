"""Finds the saved flies that replacing a prepared connectome would make unloadable."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from flygo.connectome.graph import Connectome
from flygo.errors import FlygoError
from flygo.storage import checkpoint_file, layout
from flygo.storage.fly_directories import FlyDirectories


def find_dependent_flies(fingerprints: Iterable[str], replacement: Connectome, roots: Iterable[Path]) -> list[Path]:
    """Return the flies under `roots`, deleted ones included, that open on `fingerprints` but not on `replacement`."""
    lost_fingerprints = {
        fingerprint for fingerprint in fingerprints if not replacement.matches_fingerprint(fingerprint)
    }
    directories = {path for root in roots for path in FlyDirectories(root, replacement.name).list_all_directories()}
    return sorted(directory for directory in directories if _read_fingerprint(directory) in lost_fingerprints)


def _read_fingerprint(directory: Path) -> str | None:
    """Return the fingerprint in the first readable state, since a damaged fly can be restored from a checkpoint."""
    checkpoints = [layout.get_checkpoint_path(directory, label) for label in layout.list_checkpoint_labels(directory)]
    for path in (directory / layout.CURRENT_FILE, *checkpoints):
        with suppress(FlygoError):
            return checkpoint_file.read_header(path).fingerprint
    return None
