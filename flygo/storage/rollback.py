"""Returns a copy of a fly's directory to one of its checkpoints."""

from contextlib import suppress
from pathlib import Path

from flygo.agent.fly import Fly
from flygo.atomic_io import open_atomic
from flygo.connectome.graph import Connectome
from flygo.storage import checkpoint_file, layout, training_log
from flygo.storage.checkpoint_file import DamagedSaveError
from flygo.storage.errors import CheckpointNotFoundError


def load_checkpoint(directory: Path, label: str, connectome: Connectome) -> tuple[str, Fly]:
    """Return the label and the fly of a checkpoint. "latest" is the most recent one that is not damaged."""
    labels = layout.list_checkpoint_labels(directory)
    if label == layout.LATEST:
        for candidate in filter(str.isdecimal, reversed(labels)):
            with suppress(DamagedSaveError):
                return load_checkpoint(directory, candidate, connectome)
        label = layout.BEST
    if label not in labels:
        raise CheckpointNotFoundError(
            f'Fly "{directory.name}" has no checkpoint {label[:60]!r}. It has: {", ".join(labels) or "none"}.'
        )
    path = layout.get_checkpoint_path(directory, label)
    return label, checkpoint_file.read_checkpoint(path, connectome, directory.name)


def reset_directory(directory: Path, label: str, fly: Fly) -> None:
    """Make checkpoint `label`, loaded as `fly`, the current state of a staged copy.

    Earlier checkpoints stay. Of those on the abandoned branch only "best" stays, with its own training log.
    """
    logs = {other: _read_checkpoint_log(directory, other) for other in layout.list_checkpoint_labels(directory)}
    restored_log = logs[label] or b""
    for other, log in logs.items():
        path = layout.get_checkpoint_path(directory, other)
        layout.remove_branch_logs(directory, other)
        is_later = other.isdecimal() and int(other) > fly.stats.games
        if not is_later and (log is None or restored_log.startswith(log)):
            continue
        if other.isdecimal():
            path.unlink()
        else:
            _write_file(layout.get_branch_log_path(path), log or b"")
    _write_file(directory / layout.LOG_FILE, restored_log)
    fly.stats.journal_bytes = len(restored_log)
    checkpoint_file.write_checkpoint(fly, directory / layout.CURRENT_FILE)
    checkpoint_file.write_checkpoint(fly, layout.get_checkpoint_path(directory, str(fly.stats.games)))


def _read_checkpoint_log(directory: Path, label: str) -> bytes | None:
    """Return the training log of a checkpoint, or None if the checkpoint is damaged."""
    path = layout.get_checkpoint_path(directory, label)
    try:
        stats = checkpoint_file.read_header(path).stats
    except DamagedSaveError:
        return None
    branch_log_path = layout.get_branch_log_path(path)
    log_path = branch_log_path if branch_log_path.exists() else directory / layout.LOG_FILE
    return training_log.truncate_to_game(training_log.read_prefix(log_path, stats.journal_bytes), stats.games)


def _write_file(path: Path, content: bytes) -> None:
    with open_atomic(path) as file:
        file.write(content)
