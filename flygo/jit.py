"""The Numba decorators of this project, and their on-disk cache."""

import os
import pickle
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import xxhash
from numba.core.caching import FunctionCache, IndexDataCacheFile

from flygo import paths

Function = TypeVar("Function", bound=Callable[..., Any])

_CHECKSUM_BYTES = 8

if "NUMBA_CACHE_DIR" not in os.environ:
    numba.config.CACHE_DIR = str(paths.get_cache_directory() / "kernels")


class _VerifiedCacheFile(IndexDataCacheFile):  # type: ignore[misc]
    """Treats a damaged cache file as a miss. Numba would raise, or execute the damaged machine code."""

    def load(self, key: object) -> Any:
        # Two processes that compile different signatures at once can pick the same data file, so it stores its key.
        stored_key, data = super().load(key) or (None, None)
        return data if stored_key == key else None

    def save(self, key: object, data: object) -> None:
        # A full or read-only disk only costs another compilation.
        with suppress(OSError):
            super().save(key, (key, data))

    def _load_index(self) -> Any:
        try:
            return super()._load_index()
        except Exception:  # Unpickling damaged bytes can raise any type.
            return {}

    def _dump(self, value: object) -> bytes:
        # Unpickling ignores trailing bytes.
        content: bytes = super()._dump(value)
        return content + xxhash.xxh3_64_digest(content)

    def _load_data(self, name: str) -> Any:
        content = Path(self._data_path(name)).read_bytes()
        is_intact = xxhash.xxh3_64_digest(content[:-_CHECKSUM_BYTES]) == content[-_CHECKSUM_BYTES:]
        return pickle.loads(content) if is_intact else None


class _VerifiedCache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        source_stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _VerifiedCacheFile(self.cache_path, self._impl.filename_base, source_stamp)


def compile_kernel(function: Function) -> Function:
    """Compile with Numba: cached on disk, without the GIL, and without fast math, so that every CPU agrees."""
    dispatcher = numba.njit(nogil=True, error_model="numpy")(function)
    dispatcher._cache = _VerifiedCache(function)
    return cast(Function, dispatcher)


def compile_inline(function: Function) -> Function:
    """Inline a small function into each kernel that calls it, which avoids the cost of passing arrays."""
    return cast(Function, numba.njit(inline="always", error_model="numpy")(function))
