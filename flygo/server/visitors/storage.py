"""Visitors' directories, which several server processes may share.

A directory is named by the hash of its cookie, so the disk holds no credential. The process that runs a session holds
that directory's lock, and the operating system releases it if the process dies.
"""

import hashlib
import os
import shutil
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

import msgspec
from filelock import BaseFileLock, FileLock, Timeout

from flygo.atomic_io import open_atomic
from flygo.protocol.errors import ApiError
from flygo.server.visitors.options import VisitorOptions

RECORD_FILE, LOCK_FILE, OWNER_FILE = "visitor.json", "session.lock", "owner.txt"
RETRY_AFTER_S = 30


class VisitorRecord(msgspec.Struct):
    connectome_key: str
    """Names the connectome on which the visitor last played."""
    quota_window_start: float = 0.0
    quota_games_used: int = 0


def create_full_error() -> ApiError:
    message = "This server has as many visitors as it can hold. Please come back a little later."
    return ApiError("too_many", message, "server_full", retry_after_s=RETRY_AFTER_S)


def get_visitor_id(cookie: str) -> str:
    return hashlib.sha256(cookie.encode()).hexdigest()[:32]


@dataclass(frozen=True)
class VisitorDirectory:
    """A directory whose lock this process holds."""

    path: Path
    lock: BaseFileLock

    def read_record(self) -> VisitorRecord | None:
        """Return None for a visitor who has not sent a command yet."""
        with suppress(FileNotFoundError, msgspec.DecodeError):
            return msgspec.json.decode((self.path / RECORD_FILE).read_bytes(), type=VisitorRecord)
        return None

    def write_record(self, record: VisitorRecord) -> None:
        with open_atomic(self.path / RECORD_FILE) as file:
            file.write(msgspec.json.encode(record))


class VisitorStorage:
    """A directory's modification time is its visitor's last activity. The methods block, so call them in a thread."""

    def __init__(self, data_directory: Path, options: VisitorOptions) -> None:
        self._root, self._trash = data_directory / "visitors", data_directory / ".visitors-expired"
        self._options = options
        for directory in (self._root, self._trash):
            directory.mkdir(parents=True, exist_ok=True, mode=0o700)
        self._registry_lock = FileLock(data_directory / ".visitors.lock")
        """Held while a directory is created, claimed or removed."""

    def count_sessions(self) -> int:
        with os.scandir(self._root) as entries:
            return sum(1 for _ in entries)

    def claim_directory(self, visitor_id: str, owner_url: str) -> VisitorDirectory | str:
        """Lock the visitor's directory, creating it if necessary. If another process has it, return that one's URL."""
        path = self._root / visitor_id
        with self._registry_lock:
            if path.is_dir() and self._is_expired(path):
                self._discard_unlocked(path)
            if not path.is_dir():
                self._require_free_capacity()
                path.mkdir()
            if (lock := self._try_lock(path)) is None:
                return (path / OWNER_FILE).read_text()
            try:
                (path / OWNER_FILE).write_text(owner_url)
                os.utime(path)
            except OSError:
                lock.release()
                raise
            return VisitorDirectory(path, lock)

    def release_directory(self, directory: VisitorDirectory) -> None:
        """Unlock the directory. That of a visitor who only looked is removed."""
        with self._registry_lock:
            directory.lock.release()
            if (directory.path / RECORD_FILE).exists():
                (directory.path / OWNER_FILE).unlink(missing_ok=True)
                os.utime(directory.path)
            else:
                shutil.rmtree(directory.path)

    def remove_expired_sessions(self) -> None:
        for path in filter(self._is_expired, self._root.iterdir()):
            with self._registry_lock:
                if self._is_expired(path):
                    self._discard_unlocked(path)
        for path in self._trash.iterdir():
            shutil.rmtree(path, ignore_errors=True)

    def _require_free_capacity(self) -> None:
        if self.count_sessions() >= self._options.max_stored_sessions:
            self.remove_expired_sessions()
            if self.count_sessions() >= self._options.max_stored_sessions:
                raise create_full_error()

    def _is_expired(self, path: Path) -> bool:
        try:
            return time.time() - path.stat().st_mtime > self._options.time_to_live_s
        except FileNotFoundError:
            return False

    def _discard_unlocked(self, path: Path) -> None:
        """Move `path` out of the visitors in one step, unless its session is running."""
        if lock := self._try_lock(path):
            lock.release()
            path.rename(self._trash / uuid4().hex)

    @staticmethod
    def _try_lock(path: Path) -> BaseFileLock | None:
        lock = FileLock(path / LOCK_FILE, thread_local=False)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            return None
        return lock
