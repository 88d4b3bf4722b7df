"""The files in one fly's directory. Each is either replaced atomically or append-only, so readers need no lock."""

import shutil
from contextlib import suppress
from pathlib import Path

import xxhash

CURRENT_FILE = "fly.npz"
LOG_FILE = "journal.jsonl"
CHECKPOINT_DIRECTORY = "checkpoints"
BEST, LATEST = "best", "latest"
TEMPORARY_FILE_PATTERN = ".*.draft"


def contains_fly(directory: Path) -> bool:
    """Return True for a damaged fly too, so that a new one never replaces it."""
    try:
        return (directory / CURRENT_FILE).exists() or bool(list_checkpoint_labels(directory))
    except PermissionError:
        # Another user's directory, such as lost+found, must not hide the flies beside it.
        return False


def get_checkpoint_path(directory: Path, label: str) -> Path:
    return directory / CHECKPOINT_DIRECTORY / f"{label}.npz"


def list_checkpoint_labels(directory: Path) -> list[str]:
    """Return the game counts in ascending order, followed by "best"."""
    labels = (path.stem for path in (directory / CHECKPOINT_DIRECTORY).glob("[!.]*.npz"))
    return sorted(labels, key=lambda label: (not label.isdecimal(), len(label), label))


def get_branch_log_path(checkpoint_path: Path) -> Path:
    """Return the path of the training log that a checkpoint has if a rollback left it on another branch.

    The name includes a hash of the checkpoint, so the log can never be attributed to a newer one of the same label.
    """
    return checkpoint_path.with_suffix(f".{xxhash.xxh3_64_hexdigest(checkpoint_path.read_bytes())}.jsonl")


def remove_branch_logs(directory: Path, label: str) -> None:
    for path in (directory / CHECKPOINT_DIRECTORY).glob("*.jsonl"):
        if path.name.rsplit(".", 2)[0] == label:
            path.unlink()


def copy_fly_files(source: Path, target: Path) -> None:
    """Copy every file of a fly, consistently even while it is being trained."""

    def get_copy_rank(path: Path) -> int:
        # Each file is copied before those that must be at least as recent: the log covers every earlier state.
        return {CURRENT_FILE: 2, LOG_FILE: 3}.get(str(path), int(path.suffix != ".jsonl"))

    paths = [path for path in source.rglob("*") if path.is_file() and not path.match(TEMPORARY_FILE_PATTERN)]
    for path in sorted((path.relative_to(source) for path in paths), key=get_copy_rank):
        (target / path).parent.mkdir(parents=True, exist_ok=True)
        # The writer may have pruned an old checkpoint since it was listed.
        with suppress(FileNotFoundError):
            shutil.copyfile(source / path, target / path)
