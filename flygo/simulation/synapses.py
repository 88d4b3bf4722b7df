"""One individual's weights on a shared graph."""

import copy
import math
from functools import lru_cache
from typing import Self

import numpy as np
from numpy import uint64

from flygo import randomness
from flygo.arrays import Array, FloatArray, IntArray
from flygo.jit import compile_kernel
from flygo.simulation.parameters import DEFAULT_PARAMETERS, NeuronParameters

_JITTER_BITS = 10


def _create_read_only_view(array: Array, dtype: type) -> Array:
    """Kernels compile once for each array type, so shared arrays are always passed as read-only views."""
    view: Array = np.asarray(array).view(dtype)
    view.flags.writeable = False
    return view


@lru_cache(maxsize=16)
def compute_jitter_table(jitter_sd: float) -> FloatArray:
    quantiles = randomness.compute_normal_quantiles(1 << _JITTER_BITS)
    return np.array([round(math.exp(jitter_sd * quantile), 4) for quantile in quantiles], np.float32)


@compile_kernel
def _compute_weights(
    offsets: IntArray, targets: IntArray, synapse_counts: IntArray, sender_gains: FloatArray, keys: IntArray,
    jitter_table: FloatArray, normalize: bool, weights: FloatArray,
) -> None:  # fmt: skip
    input_totals = np.zeros(len(sender_gains), np.float32)
    for sender in range(len(sender_gains)):
        multiplier = uint64(keys[sender]) * uint64(0x9E3779B97F4A7C15) | uint64(1)
        for edge in range(uint64(offsets[sender]), uint64(offsets[sender + 1])):
            draw = multiplier * uint64(keys[targets[edge]]) >> uint64(64 - _JITTER_BITS)
            magnitude = np.float32(synapse_counts[edge]) * jitter_table[draw]
            weights[edge] = magnitude * sender_gains[sender]
            input_totals[targets[edge]] += magnitude
    for edge in range(len(targets) if normalize else 0):
        weights[edge] /= input_totals[targets[edge]]


class Synapses:
    """weight = synaptic_gain x the sender's sign x jittered synapse count [/ the receiver's jittered total].

    `offsets` (int64), `targets` (int32) and `synapse_counts` (uint16) are in CSR order by sender. Jitter is a function
    of `seed` and the two neurons' ids.
    """

    def __init__(
        self, offsets: IntArray, targets: IntArray, synapse_counts: IntArray, signs: FloatArray, ids: IntArray,
        seed: int, parameters: NeuronParameters = DEFAULT_PARAMETERS,
    ) -> None:  # fmt: skip
        self.offsets = _create_read_only_view(offsets, np.int64)
        self.targets = _create_read_only_view(targets, np.uint32)
        self.fast = np.asarray(signs) != 0
        keys = (randomness.hash_keys(randomness.derive_seed(seed, "jitter"), ids) >> uint64(32)).astype(np.uint32)
        sender_gains = np.array(signs, np.float32) * np.float32(parameters.synaptic_gain)
        self._assign_weight_array(np.empty(len(targets), np.float32))  # NumPy requests huge pages, and Numba does not.
        _compute_weights(
            self.offsets, self.targets, _create_read_only_view(synapse_counts, np.uint16), sender_gains, keys,
            compute_jitter_table(parameters.weight_jitter_sd), bool(parameters.normalize_weights), self._weights,
        )  # fmt: skip
        self.version = 0
        """Incremented by every change that a back end's copy of the weights must follow."""
        self.plastic_edge_indices: IntArray = np.zeros(0, np.int64)
        """Ascending. These weights may change without a new `version`."""

    def _assign_weight_array(self, weights: FloatArray) -> None:
        self._weights = weights
        self.weights = _create_read_only_view(weights, np.float32)
        """Read-only, so that no change can bypass `version`."""

    def set_weights(self, edge_indices: IntArray, weights: FloatArray) -> None:
        self._weights[edge_indices] = weights
        self.version += 1

    def declare_plastic_edges(self, edge_indices: IntArray) -> FloatArray:
        """Return the writable weight array, in which the caller may modify `edge_indices` at any time."""
        self.plastic_edge_indices = np.union1d(self.plastic_edge_indices, edge_indices)
        self.version += 1
        return self._weights

    def copy(self) -> Self:
        """Return a clone with its own weight array."""
        clone = copy.copy(self)
        clone._assign_weight_array(self._weights.copy())
        return clone
