from pathlib import Path

import pytest

from flygo import atomic_io
from flygo.errors import FlygoError


@pytest.fixture
def block_renames(monkeypatch):
    """Return a function that makes the next renames fail as Windows does while another process has the file open."""

    def block(failure_count):
        failures, replace = iter(range(failure_count)), Path.replace

        def replace_or_fail(source, target):
            if next(failures, None) is not None:
                error = PermissionError(13, "The file is being used by another process")
                error.winerror = 32
                raise error
            return replace(source, target)

        monkeypatch.setattr(Path, "replace", replace_or_fail)

    return block


def test_replacing_a_file_in_use_is_retried(tmp_path, block_renames):
    block_renames(3)
    atomic_io.write_output_files({tmp_path / "file": b"new"})
    assert (tmp_path / "file").read_bytes() == b"new"


def test_file_that_stays_in_use_is_reported_and_unchanged(tmp_path, block_renames, monkeypatch):
    (tmp_path / "file").write_bytes(b"old")
    monkeypatch.setattr(atomic_io, "MOVE_TIMEOUT_S", 0.02)
    block_renames(10**9)
    with pytest.raises(FlygoError, match="Close the program"):
        atomic_io.write_output_files({tmp_path / "file": b"new"}, force=True)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"file": b"old"}


def test_output_files_replace_other_content_only_with_force(tmp_path):
    (tmp_path / "second").write_bytes(b"user data")
    contents = {tmp_path / "first": b"1", tmp_path / "second": b"2"}
    with pytest.raises(FlygoError, match=r"second exists.*--force"):
        atomic_io.write_output_files(contents)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"second": b"user data"}
    atomic_io.write_output_files(contents, force=True)
    atomic_io.write_output_files(contents)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == contents


def test_output_path_below_a_file_raises_flygo_error(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(FlygoError, match="Could not write"):
        atomic_io.write_output_files({tmp_path / "file" / "output": b""})
