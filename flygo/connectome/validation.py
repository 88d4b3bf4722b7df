"""Checks the arrays of a prepared connectome against each other and against its fingerprint."""

from typing import Any

import numpy as np

from flygo.arrays import Array, IntArray
from flygo.connectome.annotations import LABEL_COLUMNS
from flygo.connectome.assembly import compute_fingerprint, hash_edge
from flygo.connectome.graph import Connectome
from flygo.jit import compile_kernel
from flygo.randomness import hash_keys


def find_inconsistency(connectome: Connectome) -> str | None:
    """Return a description of the first inconsistency, or None if there is none."""
    neuron_count, edge_count = connectome.ids.size, connectome.targets.size
    expected_layouts = {
        "ids": (np.int64, (neuron_count,)),
        "hex": (np.int16, (neuron_count, 2)),
        "positions": (np.float32, (neuron_count, 3)),
        "position_estimated": (np.bool_, (neuron_count,)),
        "offsets": (np.int64, (neuron_count + 1,)),
        "targets": (np.int32, (edge_count,)),
        "synapses": (np.uint16, (edge_count,)),
        "input_totals": (np.float32, (neuron_count,)),
    }
    for name, layout in expected_layouts.items():
        if (getattr(connectome, name).dtype, getattr(connectome, name).shape) != layout:
            return f"{name} has the wrong type or shape"
    for name in LABEL_COLUMNS:
        labels = getattr(connectome, name)
        if labels.codes.shape != (neuron_count,) or not _is_index_array(labels.codes, len(labels.names)):
            return f"{name} has an invalid code"
    offsets = connectome.offsets
    if offsets[0] != 0 or offsets[-1] != edge_count or (offsets[1:] < offsets[:-1]).any():
        return "offsets is not ascending from 0 to the edge count"
    if not _is_index_array(connectome.targets, neuron_count):
        return "targets has an index out of range"
    if not np.isfinite(connectome.positions).all():
        return "positions has a non-finite value"
    input_totals = np.zeros(neuron_count, np.int64)
    checksum = _sum_edges(offsets, connectome.targets, connectome.synapses, hash_keys(0, connectome.ids), input_totals)
    if compute_fingerprint(connectome, checksum) != connectome.fingerprint:
        return "its content does not match its fingerprint"
    if not np.array_equal(input_totals.astype(np.float32), connectome.input_totals):
        return "input_totals does not match the edges"
    return None


def _is_index_array(values: Array, limit: int) -> bool:
    return values.dtype.kind in "iu" and bool(values.min(initial=0) >= 0 and values.max(initial=0) < limit)


@compile_kernel
def _sum_edges(offsets: IntArray, targets: IntArray, synapses: IntArray, id_hashes: Array, totals: IntArray) -> int:
    """Add each edge to `totals`, int64[neuron_count], and return the edge checksum of the fingerprint."""
    checksum: Any = np.uint64(0)
    for sender in range(len(totals)):
        for edge in range(offsets[sender], offsets[sender + 1]):
            totals[targets[edge]] += synapses[edge]
            checksum += hash_edge(id_hashes[sender], id_hashes[targets[edge]], synapses[edge])
    return checksum  # type: ignore[no-any-return]
