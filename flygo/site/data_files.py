"""The site's data files: compressed, and named by their SHA-256 so that a cached one is never stale."""

import hashlib
import zlib
from typing import Any

import msgspec
import numpy as np

from flygo.arrays import Array
from flygo.errors import FlygoError

MAX_FILE_BYTES = 25_000_000
_ARRAY_TYPES = ("|u1", "<u2", "<i4", "<u4", "<u8", "<f4", "<f8")
"""By MessagePack extension code. web/src/simulation/download.ts has the same list."""


def _encode_array(array: Array) -> msgspec.msgpack.Ext:
    """Flatten `array`. Booleans become uint8, and int64, which is only used for indices and counts, int32."""
    dtype = {"b1": "|u1", "i1": "|u1", "i8": "<i4"}.get(array.dtype.str[1:], array.dtype.newbyteorder("<").str)
    return msgspec.msgpack.Ext(_ARRAY_TYPES.index(dtype), np.asarray(array, dtype).tobytes())


class DataFiles:
    def __init__(self) -> None:
        self.contents: dict[str, bytes] = {}
        """By path within the site. Equal data is stored once."""

    def add_bytes(self, content: bytes, strategy: int = zlib.Z_DEFAULT_STRATEGY) -> str:
        """Return the path of the new file. Its suffix is not .gz, which some hosts would decompress in transit."""
        compressor = zlib.compressobj(strategy=strategy)
        compressed = compressor.compress(content) + compressor.flush()
        if len(compressed) > MAX_FILE_BYTES:
            raise FlygoError(
                f"A file of the site would have {len(compressed):,} bytes, and the limit is {MAX_FILE_BYTES:,}. "
                "Pass a smaller --connectome."
            )
        path = f"data/{hashlib.sha256(compressed).hexdigest()}.bin"
        self.contents[path] = compressed
        return path

    def add_document(self, document: Any) -> str:
        """Add `document` as MessagePack, in which NumPy arrays become typed arrays."""
        return self.add_bytes(msgspec.msgpack.encode(document, enc_hook=_encode_array))
