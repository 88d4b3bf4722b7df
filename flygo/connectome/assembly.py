"""Builds a connectome from annotations and an unordered edge list.

An edge is packed into one int64 (sender, target, synapse count, from the top bits down), so one sort orders the graph.
"""

import hashlib
import json
from typing import Any

import numpy as np

from flygo.arrays import Array, IntArray
from flygo.connectome.annotations import LABEL_COLUMNS, Annotations
from flygo.connectome.graph import Connectome
from flygo.connectome.positions import estimate_positions
from flygo.errors import FlygoError
from flygo.jit import compile_inline, compile_kernel
from flygo.randomness import hash_keys, mix_bits

MAX_NEURONS = 2**23
MAX_SYNAPSES = 2**16 - 1
SENDER_SHIFT = 40
TARGET_SHIFT = 16


def pack_edges(senders: IntArray, targets: IntArray, synapses: IntArray) -> IntArray:
    return senders.astype(np.int64) << SENDER_SHIFT | targets.astype(np.int64) << TARGET_SHIFT | synapses


def unpack_edges(packed: IntArray) -> tuple[IntArray, IntArray, IntArray]:
    return packed >> SENDER_SHIFT, packed >> TARGET_SHIFT & (MAX_NEURONS - 1), packed & MAX_SYNAPSES


def assemble_connectome(
    name: str, cells: Annotations, packed: IntArray, stand_in_version: int = 0, former_cells: Annotations | None = None
) -> Connectome:
    """Sort `packed` in place and build the graph. Rows of the same pair are summed, as in tables split by region.

    `former_cells` are the same neurons as version 0.1 read them, which gives the fingerprint in its saves.
    """
    packed.sort()
    degrees, totals = np.zeros(cells.neuron_count + 1, np.int64), np.zeros(cells.neuron_count, np.int64)
    targets, synapses = np.empty(len(packed), np.int32), np.empty(len(packed), np.uint16)
    id_hashes = hash_keys(0, cells.ids)
    edge_count, max_synapses, checksum = _fill_rows(packed, id_hashes, degrees, targets, synapses, totals)
    if max_synapses > MAX_SYNAPSES:
        raise FlygoError(f"A pair of neurons has {max_synapses:,} synapses, past the limit of {MAX_SYNAPSES:,}.")
    offsets, targets, synapses = np.cumsum(degrees), targets[:edge_count], synapses[:edge_count]
    fingerprint = compute_fingerprint(cells, checksum)
    former_fingerprint = compute_fingerprint(former_cells, checksum) if former_cells else fingerprint
    return Connectome(
        **{column: getattr(cells, column) for column in ("ids", "hex", *LABEL_COLUMNS)},
        name=name,
        fingerprint=fingerprint,
        former_fingerprints=() if former_fingerprint == fingerprint else (former_fingerprint,),
        stand_in_version=stand_in_version,
        offsets=offsets,
        targets=targets,
        synapses=synapses,
        input_totals=totals.astype(np.float32),
        positions=estimate_positions(cells, offsets, targets, synapses),
        position_estimated=np.isnan(cells.positions[:, 0]),
    )


def compute_fingerprint(cells: Annotations, edge_checksum: int) -> str:
    """Hash everything that a fly's behaviour depends on, which excludes positions."""
    id_order = np.argsort(cells.ids)
    digest = hashlib.sha256(str(edge_checksum).encode())
    digest.update(cells.ids[id_order].astype("<i8").tobytes() + cells.hex[id_order].astype("<i2").tobytes())
    for column in LABEL_COLUMNS:
        digest.update(json.dumps(getattr(cells, column).texts(id_order)).encode())
    return digest.hexdigest()[:16]


@compile_inline
def hash_edge(sender_hash: Any, target_hash: Any, synapse_count: int) -> Any:
    """Return one edge's uint64 term of the edge checksum, which is a sum and therefore independent of order."""
    return mix_bits(sender_hash * np.uint64(3) + target_hash + np.uint64(synapse_count))


@compile_kernel
def _fill_rows(
    packed: IntArray, id_hashes: Array, degrees: IntArray, targets: IntArray, synapses: IntArray, totals: IntArray
) -> tuple[int, int, int]:
    """Fill the last four arguments. Return the edge count, the largest synapse count and the edge checksum."""
    edge_count, max_synapses, synapse_count = 0, 0, 0
    checksum: Any = np.uint64(0)
    for row in range(len(packed)):
        synapse_count += packed[row] & MAX_SYNAPSES
        pair = packed[row] >> TARGET_SHIFT
        if row + 1 < len(packed) and packed[row + 1] >> TARGET_SHIFT == pair:
            continue
        sender, target = packed[row] >> SENDER_SHIFT, pair & (MAX_NEURONS - 1)
        targets[edge_count], synapses[edge_count] = target, synapse_count
        degrees[sender + 1] += 1
        totals[target] += synapse_count
        checksum += hash_edge(id_hashes[sender], id_hashes[target], synapse_count)
        edge_count, max_synapses, synapse_count = edge_count + 1, max(max_synapses, synapse_count), 0
    return edge_count, max_synapses, checksum
