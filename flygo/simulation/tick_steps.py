"""The steps of one tick. Those that take a range can run on several threads at once.

Indices are unsigned throughout, which avoids Numba's check for negative ones. Short loops without branches let their
cache misses overlap: an append writes first, and then counts the entry only if it belongs.
"""

from typing import Any

import numpy as np
from numpy import uint64

from flygo.arrays import FloatArray, IntArray
from flygo.jit import compile_inline, compile_kernel
from flygo.randomness import mix_bits
from flygo.simulation.parameters import NOISE_PERIOD
from flygo.simulation.simd import (
    BLOCK_SIZE,
    GROUP_SIZE,
    add_sparse_group,
    advance_phase_block,
    count_trailing_zeros,
    integrate_block,
    prefetch_element,
)
from flygo.simulation.state import AGE, CLOCK, POISSON_SEED, Dynamics, ExternalInput, State, Wiring

SLEEP_INTERVAL_TICKS = 64
FLUSH_THRESHOLD = 1e-7
"""Voltage offsets and currents below this are lost when added to a float32 voltage."""

ZERO: Any = np.int64(0)
"""As an argument, a literal 0 would compile the callee a second time."""

_PREFETCH_DISTANCE, _PREFETCH_EDGE_COUNT, _CACHE_LINE_EDGES = 4, 256, 16
"""How many spikes ahead a sender's edges are prefetched, how many of them, and how many weights fill a cache line."""


@compile_inline
def get_noise_index(clock: int, noise_offset: int) -> int:
    return (uint64(clock) + noise_offset) & uint64(NOISE_PERIOD - 1)  # type: ignore[return-value]


@compile_kernel
def integrate_blocks(
    voltage_offset: FloatArray, current: FloatArray, lower_bounds: FloatArray, threshold: FloatArray,
    noise_offsets: IntArray, resting_voltages: FloatArray, dynamics: Dynamics, clock: int, block_starts: IntArray,
    masks: IntArray, fired: IntArray,
) -> int:  # fmt: skip
    """Advance the blocks by one tick, list the neurons that fire in `fired` and reset them. Return their number."""
    coefficients = (
        np.float32(dynamics.membrane_decay), np.float32(dynamics.current_coupling), np.float32(dynamics.current_decay)
    )  # fmt: skip
    mask_count = candidate_count = spike_count = 0
    for index in range(len(block_starts)):
        mask = integrate_block(voltage_offset, current, lower_bounds, coefficients, block_starts[index])
        masks[uint64(mask_count), 0], masks[uint64(mask_count), 1] = mask, block_starts[index]
        mask_count += mask != 0
    for index in range(mask_count):
        mask, start = masks[index, 0], masks[index, 1]
        while mask:
            fired[uint64(candidate_count)] = start + count_trailing_zeros(mask)
            mask &= mask - uint64(1)
            candidate_count += 1
    for index in range(candidate_count):
        cell = fired[index]
        resting_voltage = resting_voltages[get_noise_index(clock, noise_offsets[cell])]
        fired[uint64(spike_count)] = cell
        spike_count += voltage_offset[cell] + resting_voltage >= threshold[cell]
    for index in range(spike_count):
        cell = fired[index]
        voltage_offset[cell] = -resting_voltages[get_noise_index(clock, noise_offsets[cell])]
    return spike_count


@compile_kernel
def advance_phases(
    cells: IntArray, rates: FloatArray, phases: FloatArray, start: int, stop: int, fired: IntArray
) -> int:
    """List the regularly driven `cells[start:stop]` that fire, in whole blocks, and return their number."""
    spike_count = 0
    for block_start in range(uint64(start), uint64(stop), uint64(BLOCK_SIZE)):
        mask = advance_phase_block(phases, rates, block_start)
        while mask:
            fired[uint64(spike_count)] = cells[block_start + count_trailing_zeros(mask)]
            mask &= mask - uint64(1)
            spike_count += 1
    return spike_count


@compile_kernel
def draw_poisson_spikes(external: ExternalInput, registers: IntArray, start: int, stop: int, fired: IntArray) -> int:
    """List the Poisson cells from `start` to `stop` that fire, and return their number."""
    cells, keys, probabilities = external.poisson_cells, external.poisson_keys, external.poisson_probabilities
    tick_key, spike_count = mix_bits(uint64(registers[POISSON_SEED]) + uint64(registers[CLOCK])), 0  # type: ignore[arg-type]
    for index in range(uint64(start), uint64(stop)):
        draw = np.float32(np.int32(mix_bits(keys[index] ^ tick_key) >> uint64(40))) * np.float32(2.0**-24)
        fired[uint64(spike_count)] = cells[index]
        spike_count += draw < probabilities[index]
    return spike_count


@compile_kernel
def release_refractory_cells(wiring: Wiring, dynamics: Dynamics, state: State) -> None:
    age, previous_clock = state.registers[AGE], state.registers[CLOCK] - 1
    slot = (age - dynamics.refractory_ticks) % len(state.queue_lengths)
    for index in range(state.queue_lengths[slot]):
        cell = state.spike_queue[slot, index]
        if state.voltage_offset[cell] == -np.inf and state.release_age[cell] == age:
            noise_index = get_noise_index(previous_clock, wiring.noise_offsets[cell])
            state.voltage_offset[cell], state.current[cell] = -wiring.resting_voltages[noise_index], 0


@compile_kernel
def deliver_edges(current: FloatArray, targets: IntArray, weights: FloatArray, edge_ranges: IntArray) -> int:
    """Add each range of edges to `current`, and return their total length.

    Prefetches of a later range are interleaved with the additions, because a burst of them would stall.
    """
    event_count = 0
    for index in range(len(edge_ranges)):
        later = uint64(min(index + _PREFETCH_DISTANCE, len(edge_ranges) - 1))
        edge, stop, prefetch_edge = edge_ranges[index, 0], edge_ranges[index, 1], edge_ranges[later, 0]
        prefetch_stop = min(edge_ranges[later, 1] + uint64(GROUP_SIZE), prefetch_edge + uint64(_PREFETCH_EDGE_COUNT))
        event_count += np.int64(stop - edge)  # type: ignore[assignment]
        while edge + uint64(GROUP_SIZE) <= stop:
            if prefetch_edge < prefetch_stop:
                prefetch_element(targets, prefetch_edge)
                prefetch_element(weights, prefetch_edge)
                prefetch_edge += uint64(_CACHE_LINE_EDGES)
            add_sparse_group(current, targets, weights, edge)
            edge += uint64(GROUP_SIZE)
        while prefetch_edge < prefetch_stop:
            prefetch_element(targets, prefetch_edge)
            prefetch_element(weights, prefetch_edge)
            prefetch_edge += uint64(_CACHE_LINE_EDGES)
        for remaining_edge in range(edge, stop):
            current[targets[remaining_edge]] += weights[remaining_edge]
    return event_count


@compile_kernel
def flush_small_values(voltage_offset: FloatArray, current: FloatArray, start: int, stop: int) -> bool:
    """Zero the values that no longer matter, which also avoids slow denormals. Return whether any other remains."""
    active_count = 0
    for cell in range(uint64(start), uint64(stop)):
        has_offset, has_current = abs(voltage_offset[cell]) > FLUSH_THRESHOLD, abs(current[cell]) > FLUSH_THRESHOLD
        voltage_offset[cell] *= np.float32(has_offset)
        current[cell] *= np.float32(has_current)
        active_count += has_offset | has_current
    return active_count > 0
