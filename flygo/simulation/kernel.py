"""The event-driven simulation loop. `Network` owns the arrays."""

import numpy as np
from numpy import uint64

from flygo.arrays import BoolArray, IntArray
from flygo.jit import compile_inline, compile_kernel
from flygo.simulation.partitions import Partitions, merge_spikes, run_next_phase
from flygo.simulation.simd import BLOCK_SIZE
from flygo.simulation.state import (
    ACTIVE_COUNT,
    AGE,
    CLOCK,
    EPOCH,
    RECORDED_COUNT,
    TICK_COST,
    Dynamics,
    PrivateEdges,
    RunRequest,
    State,
    Wiring,
)
from flygo.simulation.tick_steps import (
    SLEEP_INTERVAL_TICKS,
    ZERO,
    advance_phases,
    deliver_edges,
    draw_poisson_spikes,
    flush_small_values,
    get_noise_index,
    integrate_blocks,
    release_refractory_cells,
)

END_OF_TICK = -1
_BLOCK_COST = 4
"""What an awake block adds to TICK_COST, in which a synaptic event counts 1."""


@compile_inline
def _list_awake_blocks(awake: BoolArray, block_starts: IntArray) -> int:
    awake_count = 0
    for block in range(len(awake)):
        block_starts[uint64(awake_count)] = block * BLOCK_SIZE
        awake_count += awake[block]
    return awake_count


@compile_kernel
def reset_state(state: State) -> None:
    """Return every neuron to rest, and discard delayed spikes."""
    for block in range(len(state.awake)):
        if state.awake[block]:
            state.awake[block] = state.always_awake[block]
            for cell in range(uint64(block * BLOCK_SIZE), uint64((block + 1) * BLOCK_SIZE)):
                state.voltage_offset[cell] = state.current[cell] = 0
    for slot in range(len(state.queue_lengths)):
        state.queue_lengths[slot] = 0
    state.registers[AGE] = state.registers[TICK_COST] = 0
    state.registers[EPOCH] += 1


@compile_kernel
def _flush_blocks(state: State, allow_sleep: bool) -> None:
    """Flush the small values of the awake blocks, and put those that are then at rest to sleep."""
    voltage_offset, current, awake = state.voltage_offset, state.current, state.awake
    for block in range(len(awake)):
        if awake[block]:
            is_active = flush_small_values(voltage_offset, current, block * BLOCK_SIZE, (block + 1) * BLOCK_SIZE)
            if allow_sleep and not is_active and not state.always_awake[block]:
                awake[block] = False
                state.registers[EPOCH] += 1


@compile_kernel
def _deliver_spikes(wiring: Wiring, state: State, senders: IntArray, is_any_asleep: bool) -> tuple[int, bool]:
    """Add the senders' edges to the currents. Return their number, and whether a block may have woken."""
    offsets, targets, fast, awake = wiring.offsets, wiring.targets, wiring.fast, state.awake
    edge_ranges, wake_epoch, epoch = state.edge_ranges, state.wake_epoch, state.registers[EPOCH]
    range_count, has_woken = 0, False
    for sender in senders:
        edge_ranges[uint64(range_count), 0], edge_ranges[uint64(range_count), 1] = offsets[sender], offsets[sender + 1]
        range_count += fast[sender]
    event_count = deliver_edges(state.current, targets, wiring.weights, edge_ranges[:range_count])
    for index in range(len(senders) if is_any_asleep else 0):
        sender = senders[index]
        if wake_epoch[sender] != epoch and fast[sender]:
            wake_epoch[sender], has_woken = epoch, True
            for edge in range(uint64(offsets[sender]), uint64(offsets[sender + 1])):
                awake[uint64(targets[edge]) // uint64(BLOCK_SIZE)] = True
    return event_count, has_woken


@compile_kernel
def _record_tick(spike_buffer: IntArray, registers: IntArray, spikes: IntArray) -> IntArray:
    """Append `spikes` and END_OF_TICK, and return the buffer: a new array if it had to grow."""
    start = registers[RECORDED_COUNT]
    if start + len(spikes) >= len(spike_buffer):
        larger_buffer = np.empty(2 * (start + len(spikes) + 1), np.int32)
        for index in range(start):
            larger_buffer[index] = spike_buffer[index]
        spike_buffer = larger_buffer
    for index in range(len(spikes)):
        spike_buffer[uint64(start + index)] = spikes[index]
    spike_buffer[start + len(spikes)] = END_OF_TICK
    registers[RECORDED_COUNT] += len(spikes) + 1
    return spike_buffer


@compile_kernel
def _start_row(wiring: Wiring, state: State, request: RunRequest, row: int) -> int:
    """Pack the driven cells with a positive rate, followed by one block of zeros, and return their number."""
    driven_cells, rates, phase, active_count = request.driven_cells, request.rates[row], state.phase, 0
    active_cells, active_rates, active_phases = state.active_cells, state.active_rates, state.active_phases
    if request.reset_each_row:
        reset_state(state)
        for cell in driven_cells:
            phase[cell] = wiring.initial_phases[cell]
    for index in range(len(driven_cells)):
        position = uint64(active_count)
        active_cells[position], active_rates[position] = driven_cells[index], rates[index]
        active_phases[position] = phase[driven_cells[index]]
        active_count += rates[index] > 0
    for index in range(active_count, active_count + BLOCK_SIZE):
        active_rates[index] = active_phases[index] = 0
    state.registers[ACTIVE_COUNT] = active_count
    return active_count


@compile_kernel
def run_ticks(
    wiring: Wiring, dynamics: Dynamics, private_edges: PrivateEdges, state: State, request: RunRequest,
    spike_buffer: IntArray, max_tick_cost: int, partitions: Partitions | None, thread_count: int,
) -> IntArray:  # fmt: skip
    """Advance `state` as `request` says, and fill in its results. Stop after a tick that costs over `max_tick_cost`.

    With `partitions`, every block must be awake, and none sleeps before the last tick.
    Appends spikes to `spike_buffer` unless it is empty, and returns it: a new array if it had to grow.
    """
    voltage_offset, current, counts, registers = state.voltage_offset, state.current, state.counts, state.registers
    external, monitored_cells, voltage_cells = request.external, request.monitored_cells, request.voltage_cells
    private_offsets, private_targets, private_weights = private_edges
    slot_count = len(state.queue_lengths)
    for row in range(len(request.rates)):
        active_count = _start_row(wiring, state, request, row)
        awake_count = _list_awake_blocks(state.awake, state.block_starts)
        for index in range(len(monitored_cells)):
            request.spike_counts[row, index] = -counts[monitored_cells[index]]

        for tick in range(request.tick_count):
            registers[CLOCK] += 1
            clock, age, epoch = registers[CLOCK], registers[AGE], registers[EPOCH]
            if dynamics.refractory_ticks:
                release_refractory_cells(wiring, dynamics, state)
            for index in range(len(external.injected_cells)):
                voltage_offset[external.injected_cells[index]] += external.injected_voltages[index]

            fired, crossing_count, spike_count = state.spike_queue[age % slot_count], 0, 0
            if partitions is None:
                if awake_count:
                    spike_count = crossing_count = integrate_blocks(
                        voltage_offset, current, state.threshold_lower_bound, wiring.threshold, wiring.noise_offsets,
                        wiring.resting_voltages, dynamics, clock, state.block_starts[:awake_count], state.masks, fired,
                    )  # fmt: skip
                if active_count:
                    spike_count += advance_phases(
                        state.active_cells, state.active_rates, state.active_phases, ZERO, active_count,
                        fired[spike_count:],
                    )  # fmt: skip
                if len(external.poisson_cells):
                    stop = len(external.poisson_cells)
                    spike_count += draw_poisson_spikes(external, registers, ZERO, stop, fired[spike_count:])
            else:
                run_next_phase(wiring, dynamics, external, state, partitions, thread_count)
                crossing_count, spike_count = merge_spikes(partitions, fired)
            state.queue_lengths[age % slot_count] = spike_count
            for index in range(crossing_count if dynamics.refractory_ticks else 0):
                voltage_offset[fired[index]], state.release_age[fired[index]] = -np.inf, age + dynamics.refractory_ticks
            for index in range(spike_count):
                counts[fired[index]] += 1

            delivery_slot, event_count, has_woken = (age - dynamics.delay_ticks) % slot_count, 0, False
            senders = state.spike_queue[delivery_slot][: state.queue_lengths[delivery_slot]]
            if partitions is None:
                if len(senders):
                    event_count, has_woken = _deliver_spikes(wiring, state, senders, awake_count < len(state.awake))
            else:
                event_count = run_next_phase(wiring, dynamics, external, state, partitions, thread_count)
            for index in range(len(senders) if len(private_targets) else 0):
                for edge in range(uint64(private_offsets[senders[index]]), uint64(private_offsets[senders[index] + 1])):
                    current[private_targets[edge]] += private_weights[edge]

            for index in range(len(voltage_cells)):
                noise_index = get_noise_index(clock, wiring.noise_offsets[voltage_cells[index]])
                request.voltages[tick, index] = (
                    voltage_offset[voltage_cells[index]] + wiring.resting_voltages[noise_index]
                )
            if len(spike_buffer):
                spike_buffer = _record_tick(spike_buffer, registers, fired[:spike_count])
            registers[AGE] += 1
            if registers[AGE] % SLEEP_INTERVAL_TICKS == 0:
                _flush_blocks(state, partitions is None or tick + 1 == request.tick_count)
            if has_woken or registers[EPOCH] != epoch:
                awake_count = _list_awake_blocks(state.awake, state.block_starts)
            registers[TICK_COST] = event_count + _BLOCK_COST * awake_count
            if registers[TICK_COST] > max_tick_cost:
                break

        for index in range(active_count):
            state.phase[state.active_cells[index]] = state.active_phases[index]
        for index in range(len(monitored_cells)):
            request.spike_counts[row, index] += counts[monitored_cells[index]]
    return spike_buffer
