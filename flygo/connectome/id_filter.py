"""Selects the rows between two neurons from a weights table, most of whose ids are fragments."""

import numpy as np

from flygo.arrays import IntArray
from flygo.connectome.assembly import SENDER_SHIFT, TARGET_SHIFT
from flygo.jit import compile_inline, compile_kernel

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_BLOOM_FILTER_BITS = 22


class IdFilter:
    """An open-addressed hash table from neuron id to index. Arrow's own would be rebuilt for every batch.

    A Bloom filter with one hash function fits the CPU's cache and rejects most fragments before the lookup.
    """

    def __init__(self, ids: IntArray) -> None:
        self._ids = np.array(ids, np.int64)
        self._slots = np.full(4 << len(ids).bit_length(), -1, np.int32)
        self._bloom_filter = np.zeros(1 << _BLOOM_FILTER_BITS - 3, np.uint8)
        _insert_ids(self._bloom_filter, self._slots, self._ids)

    def pack_known_edges(self, senders: IntArray, targets: IntArray, weights: IntArray) -> IntArray:
        packed = np.empty(len(senders), np.int64)
        edge_count = _filter_edges(self._bloom_filter, self._slots, self._ids, senders, targets, weights, packed)
        return packed[:edge_count].copy()


@compile_inline
def _hash_id(neuron_id: int, bit_count: int) -> np.uint64:
    return np.uint64(neuron_id) * _MULTIPLIER >> np.uint64(64 - bit_count)


@compile_inline
def _find_slot(slots: IntArray, ids: IntArray, neuron_id: int) -> int:
    """Return the slot that holds `neuron_id`, or the empty slot where it would be inserted."""
    slot = np.int64(_hash_id(neuron_id, 28)) & (len(slots) - 1)
    while slots[slot] >= 0 and ids[slots[slot]] != neuron_id:
        slot = (slot + 1) & (len(slots) - 1)
    return int(slot)


@compile_kernel
def _insert_ids(bloom_filter: IntArray, slots: IntArray, ids: IntArray) -> None:
    for index in range(len(ids)):
        slots[_find_slot(slots, ids, ids[index])] = index
        bit = np.int64(_hash_id(ids[index], _BLOOM_FILTER_BITS))
        bloom_filter[bit >> 3] |= 1 << (bit & 7)


@compile_kernel
def _filter_edges(
    bloom_filter: IntArray,
    slots: IntArray,
    ids: IntArray,
    senders: IntArray,
    targets: IntArray,
    weights: IntArray,
    packed: IntArray,
) -> int:
    # Candidate rows are listed in `packed` without a branch, which the CPU could not predict.
    candidate_count = 0
    for row in range(len(targets)):
        bit = np.int64(_hash_id(targets[row], _BLOOM_FILTER_BITS))
        packed[candidate_count] = row
        candidate_count += bloom_filter[bit >> 3] >> (bit & 7) & 1
    edge_count = 0
    for candidate in range(candidate_count):
        row = packed[candidate]
        sender = np.int64(slots[_find_slot(slots, ids, senders[row])])
        target = np.int64(slots[_find_slot(slots, ids, targets[row])])
        packed[edge_count] = sender << SENDER_SHIFT | target << TARGET_SHIFT | weights[row]
        edge_count += (sender >= 0) & (target >= 0) & (weights[row] > 0)
    return edge_count
