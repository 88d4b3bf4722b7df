"""Random numbers that are the same on every platform and NumPy version.

Everything is a hash of a seed and a key, so there is no generator state to lose: a save that holds the seed and a
count of games restores every later draw.
"""

import hashlib
from statistics import NormalDist

import numpy as np

from flygo.arrays import Array, FloatArray, IntArray
from flygo.jit import compile_inline

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def derive_seed(*parts: int | str) -> int:
    """Return a 63-bit seed for the purpose that `parts` name, such as `derive_seed(seed, "opening", game)`."""
    digest = hashlib.blake2b("\x1f".join(map(str, parts)).encode(), digest_size=8).digest()
    return int.from_bytes(digest, "little") >> 1


def _mix_bits(bits: Array) -> Array:
    """The SplitMix64 finaliser."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    scrambled: Array = bits ^ (bits >> np.uint64(31))
    return scrambled


mix_bits = compile_inline(_mix_bits)
"""Hash one uint64 to another, inside a kernel."""


def hash_keys(seed: int, keys: IntArray) -> Array:
    """Return one uint64 for each key."""
    return _mix_bits(np.asarray(keys).astype(np.uint64) * _GOLDEN + np.uint64(seed))


def draw_uniform(seed: int, keys: IntArray) -> FloatArray:
    """Return one float in [0, 1) for each key."""
    return (hash_keys(seed, keys) >> np.uint64(11)) * 2.0**-53


def draw_permutation(seed: int, keys: IntArray) -> IntArray:
    """Return the indices that sort `keys` by their hashes, a random order that is independent of the input order."""
    return np.argsort(hash_keys(seed, keys), kind="stable")


def compute_normal_quantiles(count: int) -> FloatArray:
    """Return `count` evenly spaced quantiles of a standard normal, rounded to be equal on every platform."""
    normal = NormalDist()
    return np.array([round(normal.inv_cdf((rank + 0.5) / count), 5) for rank in range(count)])


def draw_integer(count: int, *parts: int | str) -> int:
    """Return one integer in [0, count), for the purpose that `parts` name."""
    return derive_seed(*parts) % count
