"""Estimates the position of a neuron when the tables give it no cell body."""

import numpy as np

from flygo.arrays import BoolArray, FloatArray, IntArray
from flygo.connectome.annotations import Annotations
from flygo.jit import compile_kernel

MAX_PROPAGATION_STEPS = 3


def estimate_positions(cells: Annotations, offsets: IntArray, targets: IntArray, synapses: IntArray) -> FloatArray:
    """Replace each NaN by the synapse-weighted mean of located partners, else by the centroid of similar cells."""
    positions = cells.positions.astype(np.float64)
    for _ in range(MAX_PROPAGATION_STEPS):
        has_position = ~np.isnan(positions[:, 0])
        if has_position.all():
            break
        sums = np.zeros((cells.neuron_count, 4))
        _sum_partners(offsets, targets, synapses, positions, has_position, sums)
        has_partner = sums[:, 3] > 0
        if not has_partner.any():
            break
        positions[has_partner] = sums[has_partner, :3] / sums[has_partner, 3:]
    has_position = ~np.isnan(positions[:, 0])
    centroid = positions[has_position].mean(axis=0) if has_position.any() else np.zeros(3)
    group_codes = cells.superclasses.codes * len(cells.sides.names) + cells.sides.codes
    for group_code in np.unique(group_codes[~has_position]):
        is_reference = has_position & (group_codes == group_code)
        positions[~has_position & (group_codes == group_code)] = (
            positions[is_reference].mean(axis=0) if is_reference.any() else centroid
        )
    return positions.astype(np.float32)


@compile_kernel
def _sum_partners(
    offsets: IntArray,
    targets: IntArray,
    synapses: IntArray,
    positions: FloatArray,
    has_position: BoolArray,
    sums: FloatArray,
) -> None:
    for sender in range(len(has_position)):
        for edge in range(offsets[sender], offsets[sender + 1]):
            target = np.int64(targets[edge])
            if has_position[sender] != has_position[target]:
                known, unknown = (sender, target) if has_position[sender] else (target, sender)
                for axis in range(3):
                    sums[unknown, axis] += synapses[edge] * positions[known, axis]
                sums[unknown, 3] += synapses[edge]
