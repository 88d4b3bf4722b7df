"""A new dispatcher for the same function reads the disk cache, as a new process would."""

import numba
import pytest

from flygo.jit import compile_kernel


def add_offset(value):
    return value + 12345


@pytest.fixture
def cache_directory(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    return tmp_path


def count_cache_hits():
    kernel = compile_kernel(add_offset)
    assert kernel(1) == 12346
    return sum(kernel.stats.cache_hits.values())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("pattern", "damage"),
    [
        ("*.nbc", lambda content: b""),
        ("*.nbc", lambda content: content.replace((12345).to_bytes(2, "little"), (12000).to_bytes(2, "little"))),
        ("*.nbi", lambda content: b""),
        ("*.nbi", lambda content: content[:40]),
    ],
)
def test_damaged_cache_file_is_rebuilt(cache_directory, pattern, damage):
    assert [count_cache_hits(), count_cache_hits()] == [0, 1]
    (path,) = cache_directory.rglob(pattern)
    path.write_bytes(damage(path.read_bytes()))
    assert [count_cache_hits(), count_cache_hits()] == [0, 1]


@pytest.mark.slow
def test_data_file_of_another_signature_is_not_used(cache_directory):
    kernel = compile_kernel(add_offset)
    assert (kernel(1), kernel(0.5)) == (12346, 12345.5)
    integer_file, float_file = sorted(cache_directory.rglob("*.nbc"))
    integer_file.write_bytes(float_file.read_bytes())
    assert type(compile_kernel(add_offset)(1)) is int
