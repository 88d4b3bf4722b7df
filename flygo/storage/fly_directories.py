"""Names, locks, copies, renames and deletes the fly directories of one connectome, without reading their content."""

import shutil
import time
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from flygo.atomic_io import list_subdirectories, move_path, report_os_errors, validate_name
from flygo.storage import layout
from flygo.storage.errors import FlyBusyError, FlyExistsError, FlyNotFoundError


class FlyDirectories:
    """Each fly is in `<root>/<connectome>/<name>/`. It has one writer at a time, and any number of readers."""

    def __init__(self, root: Path, connectome_name: str) -> None:
        self.root = Path(root).expanduser().resolve()
        self.directory = self.root / connectome_name
        self._trash_directory = self.directory / ".deleted"

    def get_fly_directory(self, name: str) -> Path:
        """A new name must be valid. An existing directory may have any name, such as a file manager's "ada (1)"."""
        return self._find_directory(name) or self.directory / validate_name(name, "fly")

    def has_fly(self, name: str) -> bool:
        # The name must be listed, because Windows and macOS would also open the directory of "ada" as "Ada".
        return layout.contains_fly(self.get_fly_directory(name)) and self._find_directory(name) is not None

    def list_flies(self) -> list[str]:
        return [name for name, path in list_subdirectories(self.directory).items() if layout.contains_fly(path)]

    def list_deleted_flies(self) -> list[str]:
        return sorted({_normalize_name(path.name) for path in self._list_deleted_directories()})

    def list_all_directories(self) -> list[Path]:
        """Return the directory of every fly, followed by those of the deleted ones."""
        return [*map(self.get_fly_directory, self.list_flies()), *self._list_deleted_directories()]

    def list_checkpoints(self, name: str) -> list[str]:
        return layout.list_checkpoint_labels(self.get_fly_directory(name))

    def require_fly(self, name: str) -> Path:
        """Return the directory of an existing fly."""
        if self.has_fly(name):
            return self.get_fly_directory(name)
        for connectome_name in list_subdirectories(self.root):
            if _normalize_name(name) in FlyDirectories(self.root, connectome_name).list_flies():
                raise FlyNotFoundError(
                    f'Fly "{name}" was trained on "{connectome_name}", not "{self.directory.name}". '
                    f"Pass --connectome {connectome_name}, or train a new fly."
                )
        advice = f"Use {', '.join(self.list_flies())}, or make" if self.list_flies() else "Make"
        raise FlyNotFoundError(f'No fly is named "{name}" in {self.directory}. {advice} it with `flygo train`.')

    def require_unused_name(self, name: str, ignored: Path | None = None) -> Path:
        """Return the directory for a new fly. Names that differ only in case are the same name."""
        directory = self.get_fly_directory(name)
        for path in self.directory.glob("*"):
            if _normalize_name(path.name).casefold() == _normalize_name(name).casefold() and path != ignored:
                raise FlyExistsError(
                    f'There is already a fly named "{path.name}" in {self.directory}. Choose another name.'
                )
        return directory

    @contextmanager
    def lock_fly(self, name: str) -> Iterator[None]:
        """Become the fly's only writer. The operating system releases the lock if the process dies."""
        directory = self.get_fly_directory(name)
        lock = FileLock(self.directory / ".locks" / f"{directory.name.casefold()}.lock", thread_local=False)
        with report_os_errors(f'lock fly "{name}" in {self.directory}'):
            try:
                lock.acquire(blocking=False)
            except Timeout:
                raise FlyBusyError(
                    f'Fly "{name}" is being written by another flygo: a training run or the live table. '
                    "Stop that first, or work on a copy made with `flygo flies copy`."
                ) from None
        try:
            for parent in (directory, directory / layout.CHECKPOINT_DIRECTORY):
                for path in parent.glob(layout.TEMPORARY_FILE_PATTERN):
                    with suppress(OSError):
                        path.unlink()
            yield
        finally:
            lock.release()

    @contextmanager
    def open_staging_directory(self, name: str) -> Iterator[Path]:
        """Yield an empty directory in which to assemble a fly before moving it. The caller holds the fly's lock."""
        directory = self.directory / ".staging" / name
        shutil.rmtree(directory, ignore_errors=True)
        try:
            directory.mkdir(parents=True)
            yield directory
        finally:
            shutil.rmtree(directory, ignore_errors=True)

    def copy_fly(self, name: str, new_name: str) -> None:
        """Copy a fly with its checkpoints, training log and evaluations. It may be in training meanwhile."""
        source = self.require_fly(name)
        self.require_unused_name(new_name)
        with self.lock_fly(new_name), report_os_errors(f'copy fly "{name}" to "{new_name}"'):
            target, inode = self.require_unused_name(new_name), source.stat().st_ino
            with self.open_staging_directory(target.name) as staging_directory:
                layout.copy_fly_files(source, staging_directory)
                if source.stat().st_ino != inode:
                    raise FlyBusyError(f'Fly "{name}" was replaced while it was being copied. Copy it again.')
                move_path(staging_directory, target)

    def rename_fly(self, name: str, new_name: str) -> None:
        source = self.require_fly(name)
        target = self.require_unused_name(new_name, None if source == self._find_directory(new_name) else source)
        has_same_lock = source.name.casefold() == target.name.casefold()
        with (
            self.lock_fly(name),
            nullcontext() if has_same_lock else self.lock_fly(new_name),
            report_os_errors(f'rename fly "{name}" to "{new_name}"'),
        ):
            move_path(self.require_fly(name), self.require_unused_name(new_name, source))

    def delete_fly(self, name: str) -> None:
        """Move a fly to the trash, from which `restore_fly` recovers it."""
        with self.lock_fly(name), report_os_errors(f'delete fly "{name}"'):
            self._move_to_trash(self.require_fly(name))

    def restore_fly(self, name: str, new_name: str | None = None) -> None:
        """Recover the most recently deleted fly of this name."""
        new_name = new_name or name
        with self.lock_fly(new_name), report_os_errors(f'restore fly "{name}"'):
            matches = [
                path for path in self._list_deleted_directories() if _normalize_name(path.name) == _normalize_name(name)
            ]
            if not matches:
                raise FlyNotFoundError(
                    f'No deleted fly is named "{name}". To go back to a checkpoint, pass --checkpoint.'
                )
            self._move_from_trash(matches[-1], self.require_unused_name(new_name))

    def _replace_directory(self, directory: Path, replacement: Path) -> None:
        """Move `directory` to the trash and `replacement` to its path, or do neither."""
        deleted_directory = self._move_to_trash(directory)
        try:
            move_path(replacement, directory)
        finally:
            if not directory.exists():
                self._move_from_trash(deleted_directory, directory)

    def _move_to_trash(self, directory: Path) -> Path:
        # Numbers must increase even if the clock is coarse or was set back.
        numbers = [int(number) + 1 for number in list_subdirectories(self._trash_directory) if number.isdecimal()]
        parent = self._trash_directory / str(max([time.time_ns(), *numbers]))
        parent.mkdir(parents=True, exist_ok=True)
        try:
            move_path(directory, parent / directory.name)
        except OSError:
            _remove_if_empty(parent)
            raise
        return parent / directory.name

    def _move_from_trash(self, deleted_directory: Path, target: Path) -> None:
        move_path(deleted_directory, target)
        _remove_if_empty(deleted_directory.parent)

    def _list_deleted_directories(self) -> list[Path]:
        """Return them in order of deletion."""
        parents = list_subdirectories(self._trash_directory).values()
        return [path for parent in parents for path in list_subdirectories(parent).values()]

    def _find_directory(self, name: str) -> Path | None:
        return list_subdirectories(self.directory).get(_normalize_name(name)) if isinstance(name, str) else None


def _normalize_name(name: str) -> str:
    return unicodedata.normalize("NFC", name)


def _remove_if_empty(directory: Path) -> None:
    with suppress(OSError):
        directory.rmdir()
