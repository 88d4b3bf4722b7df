"""A compact copy of the part of a network that can fire in one type of trial.

Its slots hold the members in neuron order, padding to whole blocks, and then the driven cells in the order given.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint64

from flygo.arrays import FloatArray, IntArray
from flygo.jit import compile_kernel
from flygo.simulation.backends.exclusion import Exclusion, compute_voltage_bounds
from flygo.simulation.network import Network
from flygo.simulation.simd import BLOCK_SIZE, GROUP_SIZE, prefetch_element
from flygo.simulation.state import Wiring, allocate_aligned_zeros

MEMBERSHIP_FRACTION = 0.6
"""A neuron is a member if its voltage bound reaches this fraction of its threshold lower bound. The remainder is the
slack for senders that exceed their peak limits."""

MAX_MEMBER_COUNT = 40_000
"""Slots are uint16, and a larger subnetwork is no faster than the whole network."""

_MIN_DENSE_EDGE_COUNT = 3
"""A vector addition to GROUP_SIZE consecutive slots is faster than this many scalar ones."""

_PREFETCH_DISTANCE = 96
_EDGE_COUNT, _START, _FREE_LANES = range(3)


class Subnetwork(NamedTuple):
    neurons: IntArray
    """The neuron index of each slot, uint32[slot_count]."""
    threshold: FloatArray
    """Like `noise_offsets`, one value for each slot before the driven cells."""
    noise_offsets: IntArray
    initial_phases: FloatArray
    """float32[driven_count]."""
    row_offsets: IntArray
    """uint32[2 * slot_count + 1]. Slot `s` has dense groups of edges from entry `2s` to entry `2s + 1`, and sparse
    groups from there to entry `2s + 2`. A dense group has GROUP_SIZE consecutive targets."""
    targets: IntArray
    """uint16 slots. Groups are filled up with edges of weight 0."""
    weights: FloatArray
    plastic_positions: IntArray
    """Where in `weights` each of `plastic_edge_indices` is."""
    plastic_edge_indices: IntArray


@compile_kernel
def _pack_rows(
    wiring: Wiring, subnetwork: Subnetwork, slots: IntArray, padding_slot: int, plastic_starts: IntArray,
    plastic_edges: IntArray, member_edges: IntArray, group_table: IntArray,
) -> int:  # fmt: skip
    """Fill the arrays of `subnetwork` from `row_offsets` on, and return the number of its plastic edges.

    `slots` is each neuron's slot, or `padding_slot` if it is no member. `plastic_edges` ascends to a sentinel, and
    `plastic_starts` is each row's first index into it, or -1 for an empty row. The last two arrays are scratch.
    """
    offsets, source_targets, source_weights = wiring.offsets, wiring.targets, wiring.weights
    neurons, _, _, _, row_offsets, targets, weights, plastic_positions, plastic_edge_indices = subnetwork
    group_size, end, plastic_count = uint64(GROUP_SIZE), uint64(0), 0
    for row in range(len(neurons)):
        next_plastic, edge_count = plastic_starts[row], 0
        for edge in range(uint64(offsets[neurons[row]]), uint64(offsets[neurons[row] + 1] * (next_plastic >= 0))):
            slot = slots[source_targets[edge]]
            member_edges[uint64(edge_count), 0], member_edges[uint64(edge_count), 1] = edge, slot
            edge_count += slot != padding_slot
        row_offsets[2 * row] = end
        for index in range(edge_count):
            group = member_edges[index, 1] // group_size
            group_table[group, _EDGE_COUNT] += 1
            if group_table[group, _EDGE_COUNT] == _MIN_DENSE_EDGE_COUNT:
                group_table[group, _START], group_table[group, _FREE_LANES] = end, (1 << GROUP_SIZE) - 1
                for lane in range(group_size):
                    targets[end + lane], weights[end + lane] = group * group_size + lane, 0
                end += group_size
        row_offsets[2 * row + 1] = end
        for index in range(edge_count):
            edge, slot = member_edges[index, 0], member_edges[index, 1]
            group, lane = slot // group_size, slot % group_size
            # A second edge to the same target goes to a sparse group, which keeps the order of the additions.
            is_dense = group_table[group, _FREE_LANES] >> lane & uint64(1)
            group_table[group, _FREE_LANES] &= ~(uint64(1) << lane)
            position = is_dense * (group_table[group, _START] + lane) + (uint64(1) - is_dense) * end
            end += uint64(1) - is_dense
            targets[position], weights[position] = slot, source_weights[edge]
            while plastic_edges[next_plastic] < edge:
                next_plastic += 1
            if plastic_edges[next_plastic] == edge:
                plastic_positions[plastic_count], plastic_edge_indices[plastic_count] = position, edge
                plastic_count += 1
        for index in range(edge_count):
            group = member_edges[index, 1] // group_size
            group_table[group, _EDGE_COUNT] = group_table[group, _FREE_LANES] = 0
        while end % group_size:
            targets[end], weights[end] = padding_slot + end % group_size, 0
            end += uint64(1)
    row_offsets[-1] = end
    return plastic_count


def select_members(network: Network, driven_cells: IntArray, peak_limits: FloatArray) -> tuple[IntArray, Exclusion]:
    """Return the ascending indices of the neurons that must be simulated, and the bounds on all others."""
    synapses, lower_bounds = network.synapses, network.firing_lower_bounds
    voltage_bounds = compute_voltage_bounds(network.wiring, peak_limits)
    plastic_senders = np.searchsorted(synapses.offsets, synapses.plastic_edge_indices, side="right") - 1
    # Plastic weights change without notice, so no bound holds for their receivers.
    voltage_bounds[synapses.targets[synapses.plastic_edge_indices[peak_limits[plastic_senders] > 0]]] = np.inf
    is_member = voltage_bounds >= MEMBERSHIP_FRACTION * lower_bounds
    slack = np.where(is_member, np.float32(np.inf), lower_bounds - voltage_bounds)
    for cells in (driven_cells, network.silenced):
        is_member[cells], slack[cells] = False, np.inf
    return np.flatnonzero(is_member), Exclusion(peak_limits, slack)


def build_subnetwork(network: Network, members: IntArray, driven_cells: IntArray) -> Subnetwork:
    """Copy the edges from `members` and `driven_cells` to `members`."""
    synapses = network.synapses
    padding_slot = -(-len(members) // GROUP_SIZE) * GROUP_SIZE
    padding = (0, -(-(padding_slot + GROUP_SIZE) // BLOCK_SIZE) * BLOCK_SIZE - len(members))
    neurons = np.concatenate((np.pad(members, padding), driven_cells)).astype(np.uint32)
    has_row = np.concatenate((np.pad(synapses.fast[members], padding), synapses.fast[driven_cells]))
    slots = np.full(network.neuron_count, padding_slot, np.uint16)
    slots[members] = np.arange(len(members))

    degrees = (synapses.offsets[neurons + 1] - synapses.offsets[neurons]) * has_row
    # Pages past the used length are never touched, so the worst case costs no memory.
    capacity = (GROUP_SIZE // _MIN_DENSE_EDGE_COUNT + 2) * int(degrees.sum()) + GROUP_SIZE * len(neurons)
    plastic_edges = np.append(synapses.plastic_edge_indices, len(synapses.targets))
    subnetwork = Subnetwork(
        neurons=neurons,
        threshold=np.pad(network.threshold[members], padding, constant_values=np.inf),
        noise_offsets=np.pad(network.noise_offsets[members], padding),
        initial_phases=network.initial_phases[driven_cells],
        row_offsets=np.empty(2 * len(neurons) + 1, np.uint32),
        targets=np.empty(capacity, np.uint16),
        weights=allocate_aligned_zeros(capacity),
        plastic_positions=np.empty(len(plastic_edges), np.uint32),
        plastic_edge_indices=np.empty(len(plastic_edges), np.uint32),
    )
    plastic_starts = np.where(has_row, np.searchsorted(plastic_edges, synapses.offsets[neurons]), -1)
    plastic_count = _pack_rows(
        network.wiring, subnetwork, slots, padding_slot, plastic_starts, plastic_edges.astype(np.uint64),
        np.empty((degrees.max() + 1, 2), np.uint64), np.zeros((padding_slot // GROUP_SIZE, 3), np.uint64),
    )  # fmt: skip
    return subnetwork._replace(
        targets=subnetwork.targets[: subnetwork.row_offsets[-1]],
        weights=subnetwork.weights[: subnetwork.row_offsets[-1]],
        plastic_positions=subnetwork.plastic_positions[:plastic_count],
        plastic_edge_indices=subnetwork.plastic_edge_indices[:plastic_count],
    )


@compile_kernel
def refresh_plastic_weights(subnetwork: Subnetwork, source_weights: FloatArray) -> None:
    weights, positions, edge_indices = subnetwork.weights, subnetwork.plastic_positions, subnetwork.plastic_edge_indices
    for index in range(len(positions)):
        later = uint64(min(index + _PREFETCH_DISTANCE, len(positions) - 1))
        prefetch_element(weights, positions[later])
        prefetch_element(source_weights, edge_indices[later])
        # Threads share the subnetwork, and a write of the same value would evict it from the others' caches.
        if weights[positions[index]] != source_weights[edge_indices[index]]:
            weights[positions[index]] = source_weights[edge_indices[index]]
