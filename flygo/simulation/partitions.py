"""Ticks of a highly active network, split by target neuron among several threads.

A partition's currents fit in a core's cache and are indexed with 16 bits. Each receives its additions in the usual
order, so the spikes depend on neither the partitions nor the threads. A tick has two phases, integration and delivery.
The calling thread opens each phase and takes every partition that no helper has claimed, so helpers are optional.
"""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy import uint64

from flygo.arrays import BoolArray, IntArray
from flygo.jit import compile_kernel
from flygo.simulation.simd import BLOCK_SIZE, compare_and_swap, load_acquire, store_release
from flygo.simulation.state import ACTIVE_COUNT, AGE, CLOCK, Dynamics, ExternalInput, State, Wiring
from flygo.simulation.synapses import Synapses
from flygo.simulation.tick_steps import ZERO, advance_phases, deliver_edges, draw_poisson_spikes, integrate_blocks

MIN_PARTITION_COUNT = 4
_MAX_PARTITION_SIZE = 1 << 16
_MAX_WAIT_ITERATIONS = 20_000_000
"""After about 10 ms of waiting on helpers, beyond a share of each phase, they evidently have no core of their own."""

_CLAIMED, _FINISHED, _THRESHOLD_SPIKES, _REGULAR_SPIKES, _POISSON_SPIKES, _EVENT_COUNT = range(6)
"""Columns of `Partitions.status`. The first two hold the number of a phase."""
_PHASE, IS_DISMISSED, _WAIT_COUNT = range(3)


class PartitionedEdges(NamedTuple):
    partition_size: int
    row_splits: IntArray
    """uint32[neuron_count, partition_count + 1]: where each sender's edges to each partition start."""
    targets: IntArray
    """uint16, relative to the first neuron of the target's partition."""


class Partitions(NamedTuple):
    """The edges and scratch arrays of one run. Each of the last four has a row for each partition."""

    edges: PartitionedEdges
    control: IntArray
    status: IntArray
    fired: IntArray
    masks: IntArray
    edge_ranges: IntArray


@compile_kernel
def _split_rows(offsets: IntArray, targets: IntArray, fast: BoolArray, edges: PartitionedEdges) -> bool:
    """Fill `edges`, and return whether every row's targets were in the order of their partitions."""
    size, row_splits, local_targets = edges
    for sender in range(len(fast)):
        edge, stop = uint64(offsets[sender]), uint64(offsets[sender + fast[sender]])
        row_splits[sender, 0] = edge
        for partition in range(row_splits.shape[1] - 1):
            while edge < stop and 0 <= targets[edge] - partition * size < size:
                local_targets[edge] = targets[edge] - partition * size
                edge += uint64(1)
            row_splits[sender, partition + 1] = edge
        if edge < stop:
            return False
    return True


_partitioned_edges: WeakKeyDictionary[Synapses, PartitionedEdges | None] = WeakKeyDictionary()


def get_partitioned_edges(synapses: Synapses) -> PartitionedEdges | None:
    """Return the cached partitions of `synapses`, or None if its rows are not sorted by target."""
    if synapses not in _partitioned_edges:
        neuron_count = len(synapses.fast)
        count = max(MIN_PARTITION_COUNT, -(-neuron_count // _MAX_PARTITION_SIZE))
        size = -(-neuron_count // (count * BLOCK_SIZE)) * BLOCK_SIZE
        row_splits, targets = np.empty((neuron_count, count + 1), np.uint32), np.empty(len(synapses.targets), np.uint16)
        edges = PartitionedEdges(size, row_splits, targets)
        is_split = len(targets) < 1 << 32 and _split_rows(synapses.offsets, synapses.targets, synapses.fast, edges)
        _partitioned_edges[synapses] = edges if is_split else None
    return _partitioned_edges[synapses]


def allocate_partitions(edges: PartitionedEdges) -> Partitions:
    neuron_count, count = len(edges.row_splits), edges.row_splits.shape[1] - 1
    return Partitions(
        edges,
        control=np.zeros(16, np.int64),
        status=np.zeros((count, 16), np.int64),  # Rows on cache lines of their own.
        fired=np.empty((count, 3 * (edges.partition_size + BLOCK_SIZE)), np.uint32),
        masks=np.empty((count, edges.partition_size // BLOCK_SIZE + 1, 2), np.uint64),
        edge_ranges=np.empty((count, neuron_count + 1, 2), np.uint64),
    )


@compile_kernel
def _integrate_partition(
    wiring: Wiring, dynamics: Dynamics, external: ExternalInput, state: State, partitions: Partitions, index: int
) -> None:
    """List the spikes of this partition's neurons, and then those of its share of each type of driven cell."""
    status, fired, count = partitions.status[index], partitions.fired[index], len(partitions.status)
    block_count = partitions.edges.partition_size // BLOCK_SIZE
    block_starts = state.block_starts[index * block_count : min((index + 1) * block_count, len(state.awake))]
    status[_THRESHOLD_SPIKES] = spike_count = integrate_blocks(
        state.voltage_offset, state.current, state.threshold_lower_bound, wiring.threshold, wiring.noise_offsets,
        wiring.resting_voltages, dynamics, state.registers[CLOCK], block_starts, partitions.masks[index], fired,
    )  # fmt: skip
    active_count = state.registers[ACTIVE_COUNT]
    share = -(-active_count // (count * BLOCK_SIZE)) * BLOCK_SIZE
    status[_REGULAR_SPIKES] = advance_phases(
        state.active_cells, state.active_rates, state.active_phases, index * share,
        min((index + 1) * share, active_count), fired[spike_count:],
    )  # fmt: skip
    poisson_count = len(external.poisson_cells)
    status[_POISSON_SPIKES] = draw_poisson_spikes(
        external, state.registers, index * poisson_count // count, (index + 1) * poisson_count // count,
        fired[spike_count + status[_REGULAR_SPIKES] :],
    )  # fmt: skip


@compile_kernel
def _deliver_partition(wiring: Wiring, dynamics: Dynamics, state: State, partitions: Partitions, index: int) -> None:
    size, row_splits, targets = partitions.edges
    slot = (state.registers[AGE] - dynamics.delay_ticks) % len(state.queue_lengths)
    senders, edge_ranges, range_count = state.spike_queue[slot], partitions.edge_ranges[index], 0
    for position in range(state.queue_lengths[slot]):
        start, stop = row_splits[senders[position], uint64(index)], row_splits[senders[position], uint64(index + 1)]
        edge_ranges[uint64(range_count), 0], edge_ranges[uint64(range_count), 1] = start, stop
        range_count += start < stop
    partitions.status[index, _EVENT_COUNT] = deliver_edges(
        state.current[index * size :], targets, wiring.weights, edge_ranges[:range_count]
    )


@compile_kernel
def _work_on_phase(
    wiring: Wiring, dynamics: Dynamics, external: ExternalInput, state: State, partitions: Partitions, phase: int,
    thread: int, thread_count: int,
) -> None:  # fmt: skip
    """Process the unclaimed partitions: first this thread's own, whose state is in its cache, and then the others."""
    count = len(partitions.status)
    for step in range(2 * count):
        index = step if step < count else 2 * count - 1 - step
        status = partitions.status[index]
        if (step >= count or index % thread_count == thread) and compare_and_swap(status, _CLAIMED, phase - 1, phase):
            if phase % 2:
                _integrate_partition(wiring, dynamics, external, state, partitions, index)
            else:
                _deliver_partition(wiring, dynamics, state, partitions, index)
            store_release(status, _FINISHED, phase)


@compile_kernel
def run_helper(
    wiring: Wiring, dynamics: Dynamics, external: ExternalInput, state: State, partitions: Partitions, thread: int,
    thread_count: int,
) -> None:  # fmt: skip
    """Work on each phase as it opens, until dismissed. A phase is too short for a blocking wait."""
    last_phase, control = 0, partitions.control
    while not load_acquire(control, IS_DISMISSED):
        phase = load_acquire(control, _PHASE)
        if phase != last_phase:
            _work_on_phase(wiring, dynamics, external, state, partitions, phase, thread, thread_count)
            last_phase = phase


@compile_kernel
def run_next_phase(
    wiring: Wiring, dynamics: Dynamics, external: ExternalInput, state: State, partitions: Partitions, thread_count: int
) -> int:
    """Open the next phase and wait until it is finished. Return the synaptic events of the latest delivery."""
    control, event_count, wait_count = partitions.control, 0, 0
    phase = control[_PHASE] + 1
    store_release(control, _PHASE, phase)
    _work_on_phase(wiring, dynamics, external, state, partitions, phase, ZERO, thread_count)
    for index in range(len(partitions.status)):
        status = partitions.status[index]
        while load_acquire(status, _FINISHED) != phase:
            wait_count += 1
        event_count += status[_EVENT_COUNT]
    allowance = event_count + len(state.current)
    control[_WAIT_COUNT] = max(control[_WAIT_COUNT] + wait_count - allowance, 0)
    if control[_WAIT_COUNT] > _MAX_WAIT_ITERATIONS:
        store_release(control, IS_DISMISSED, 1)
    return event_count


@compile_kernel
def merge_spikes(partitions: Partitions, fired: IntArray) -> tuple[int, int]:
    """List the partitions' spikes in the order of one thread. Return the number of threshold crossings, and of all."""
    status, spike_count, crossing_count = partitions.status, 0, 0
    for column in range(_THRESHOLD_SPIKES, _POISSON_SPIKES + 1):
        for index in range(len(status)):
            start = 0
            for earlier_column in range(_THRESHOLD_SPIKES, column):
                start += status[index, earlier_column]
            source, destination = partitions.fired[index, start:], fired[spike_count:]
            for position in range(status[index, column]):
                destination[position] = source[position]
            spike_count += status[index, column]
        if column == _THRESHOLD_SPIKES:
            crossing_count = spike_count
    return crossing_count, spike_count
