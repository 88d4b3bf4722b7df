import errno
import os
import shutil

import pytest

from flygo.storage.checkpoint_store import CheckpointStore


@pytest.fixture
def store(pretrained_store, tmp_path):
    """A writable store with "ada" after 20 games, and her checkpoint "20"."""
    shutil.copytree(pretrained_store.root, tmp_path / "存档 saves")
    return CheckpointStore(tmp_path / "存档 saves", pretrained_store.connectome)


@pytest.fixture
def store_options(store):
    return "--connectome", "small", "--saves", store.root


@pytest.fixture
def record_wins():
    """Return a function that logs and counts wins without simulating them."""

    def record(fly, game_count, opponent="classic"):
        for _ in range(game_count):
            fly.stats.wins += 1
            fly.log_event("game", opponent=opponent, colour="black", score=1.0)
        return fly

    return record


@pytest.fixture
def read_files():
    """Return a function that reads every file under a directory, apart from locks."""
    return lambda root: {
        path: path.read_bytes() for path in root.rglob("*") if path.is_file() and path.suffix != ".lock"
    }


@pytest.fixture
def fill_disk(monkeypatch):
    """Return a function after which only `write_count` more files can be flushed or copied."""

    def fill(write_count):
        remaining_writes = iter(range(write_count))

        def limit_writes(function):
            def write_or_fail(*arguments):
                if next(remaining_writes, None) is None:
                    raise OSError(errno.ENOSPC, "No space left on device")
                return function(*arguments)

            return write_or_fail

        monkeypatch.setattr(os, "fsync", limit_writes(fsync))
        monkeypatch.setattr(shutil, "copyfile", limit_writes(copyfile))

    fsync, copyfile = os.fsync, shutil.copyfile
    return fill
