"""Trials on a subnetwork, with the arithmetic of `kernel.run_ticks` in the same order."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy import uint64

from flygo.arrays import FloatArray, IntArray
from flygo.jit import compile_kernel
from flygo.simulation.backends.exclusion import (
    Exclusion,
    ImpulseResponse,
    Workspace,
    measure_peaks,
    update_maxima,
    verify_exclusion,
)
from flygo.simulation.backends.subnetwork import Subnetwork
from flygo.simulation.parameters import NOISE_PERIOD, NeuronParameters, compute_resting_voltages
from flygo.simulation.simd import (
    BLOCK_SIZE,
    GROUP_SIZE,
    add_dense_group,
    add_sparse_group,
    prefetch_element,
)
from flygo.simulation.state import Dynamics, Wiring, allocate_aligned_zeros
from flygo.simulation.tick_steps import (
    SLEEP_INTERVAL_TICKS,
    ZERO,
    advance_phases,
    flush_small_values,
    get_noise_index,
    integrate_blocks,
)

_PREFETCH_DISTANCE = 2
"""How many spikes ahead a sender's row is prefetched."""


class TrialJob(NamedTuple):
    """A batch after silencing and background drive, and the arrays for its results."""

    driven_cells: IntArray
    rates: FloatArray
    clock_offsets: IntArray
    tick_count: int
    monitored_cells: IntArray
    spike_counts: IntArray
    total_counts: IntArray
    """int32[neuron_count], to which every spike is added."""


class TrialState(NamedTuple):
    """Scratch arrays of one call. The first three have a value for each slot before the driven cells."""

    voltage_offset: FloatArray
    current: FloatArray
    threshold_lower_bound: FloatArray
    active_slots: IntArray
    """The driven cells with a positive rate. Their rates and phases are followed by one block of zeros."""
    active_rates: FloatArray
    phases: FloatArray
    block_starts: IntArray
    masks: IntArray
    spikes: IntArray
    tick_offsets: IntArray
    """The spikes of tick `t` are `spikes[tick_offsets[t] : tick_offsets[t + 1]]`."""


def allocate_trial_state(subnetwork: Subnetwork, spike_buffer: IntArray, recorded_tick_count: int) -> TrialState:
    size, driven_count = len(subnetwork.threshold), len(subnetwork.initial_phases)
    voltage_offset, current, threshold_lower_bound = allocate_aligned_zeros(3 * size).reshape(3, size)
    active_rates, phases = np.empty((2, driven_count + BLOCK_SIZE), np.float32)
    return TrialState(
        voltage_offset, current, threshold_lower_bound, np.empty(driven_count, np.uint32), active_rates, phases,
        np.arange(0, size, BLOCK_SIZE, np.uint64), np.empty((size // BLOCK_SIZE + 1, 2), np.uint64), spike_buffer,
        np.zeros(recorded_tick_count + 1, np.int64),
    )  # fmt: skip


@lru_cache(maxsize=16)
def compute_noise_maxima(parameters: NeuronParameters, tick_count: int) -> FloatArray:
    """Return the highest of the `tick_count` resting voltages from each index on, float32[NOISE_PERIOD]."""
    maxima, window = compute_resting_voltages(parameters), 1
    while window < min(tick_count, NOISE_PERIOD):
        shift = min(window, tick_count - window)
        maxima, window = np.maximum(maxima, np.roll(maxima, -shift)), window + shift
    return np.array(maxima)


@compile_kernel
def _deliver_spikes(subnetwork: Subnetwork, current: FloatArray, spikes: IntArray, start: int, stop: int) -> None:
    """Add the rows of the slots `spikes[start:stop]` to `current`, while prefetching later rows."""
    row_offsets, targets, weights = subnetwork.row_offsets, subnetwork.targets, subnetwork.weights
    step = uint64(GROUP_SIZE)
    for index in range(uint64(start), uint64(stop)):
        row = uint64(2) * uint64(spikes[index])
        later_row = uint64(2) * uint64(spikes[min(index + uint64(_PREFETCH_DISTANCE), uint64(stop - 1))])
        prefetched = uint64(row_offsets[later_row])
        edge, dense_stop = uint64(row_offsets[row]), uint64(row_offsets[row + uint64(1)])
        sparse_stop = uint64(row_offsets[row + uint64(2)])
        while edge < dense_stop:
            prefetch_element(weights, prefetched)
            prefetch_element(targets, prefetched)
            add_dense_group(current, targets, weights, edge)
            edge, prefetched = edge + step, prefetched + step
        while edge < sparse_stop:
            prefetch_element(weights, prefetched)
            prefetch_element(targets, prefetched)
            add_sparse_group(current, targets, weights, edge)
            edge, prefetched = edge + step, prefetched + step


@compile_kernel
def _simulate_trial(
    subnetwork: Subnetwork, dynamics: Dynamics, resting_voltages: FloatArray, noise_maxima: FloatArray,
    rates: FloatArray, clock: int, state: TrialState, tick_offsets: IntArray,
) -> bool:  # fmt: skip
    """Append the slots that fire to `state.spikes` from `tick_offsets[0]` on, and fill in the other `tick_offsets`.

    Returns whether they fitted.
    """
    voltage_offset, current, lower_bounds, active_slots, active_rates, phases, block_starts, masks, spikes, _ = state
    threshold, noise_offsets, driven_start = subnetwork.threshold, subnetwork.noise_offsets, len(subnetwork.threshold)
    for slot in range(uint64(driven_start)):
        voltage_offset[slot] = current[slot] = 0
    # The noise of this trial alone gives a tighter bound than the network's, and a fifth of the candidates.
    for slot in range(uint64(driven_start)):
        noise_maximum = noise_maxima[get_noise_index(clock + 1, noise_offsets[slot])]
        lower_bounds[slot] = (
            threshold[slot] * np.float32(1 - 1e-6) - noise_maximum - np.float32(1e-6) * abs(noise_maximum)
        )
    active_count = ZERO
    for index in range(len(rates)):
        if rates[index] > 0:
            active_slots[active_count], active_rates[active_count] = driven_start + index, rates[index]
            phases[active_count] = subnetwork.initial_phases[index]
            active_count += 1
    for index in range(active_count, active_count + BLOCK_SIZE):
        active_rates[index] = phases[index] = 0

    for tick in range(len(tick_offsets) - 1):
        start = tick_offsets[tick]
        if start + len(subnetwork.neurons) >= len(spikes):
            return False
        stop = start + integrate_blocks(
            voltage_offset, current, lower_bounds, threshold, noise_offsets, resting_voltages, dynamics,
            clock + tick + 1, block_starts, masks, spikes[start:],
        )  # fmt: skip
        stop += advance_phases(active_slots, active_rates, phases, ZERO, active_count, spikes[stop:])
        tick_offsets[tick + 1] = stop
        if tick + 2 < len(tick_offsets):  # The last tick's spikes reach no one before the trial ends.
            _deliver_spikes(subnetwork, current, spikes, start, stop)
        if (tick + 1) % SLEEP_INTERVAL_TICKS == 0:
            flush_small_values(voltage_offset, current, ZERO, driven_start)
    return True


@compile_kernel
def count_spikes(neurons: IntArray, monitored_cells: IntArray, counts: IntArray, monitored_counts: IntArray) -> None:
    """Add one spike for each of `neurons` to `counts`, and put the monitored cells' share in `monitored_counts`."""
    for index in range(len(monitored_cells)):
        monitored_counts[index] = -counts[monitored_cells[index]]
    for index in range(len(neurons)):
        counts[np.uint32(neurons[index])] += 1
    for index in range(len(monitored_cells)):
        monitored_counts[index] += counts[monitored_cells[index]]


@compile_kernel
def run_subnetwork_trials(
    subnetwork: Subnetwork, exclusion: Exclusion, wiring: Wiring, dynamics: Dynamics, noise_maxima: FloatArray,
    response: ImpulseResponse, job: TrialJob, first_trial: int, state: TrialState, workspace: Workspace,
    observed_peaks: FloatArray, record: bool,
) -> int:  # fmt: skip
    """Run trials from `first_trial` until one cannot be proven exact. Return its index, or the trial count.

    If `record`, `state` keeps the neuron index of every spike of the completed trials.
    """
    neurons, spikes, senders, peaks = subnetwork.neurons, state.spikes, workspace.senders, workspace.peaks
    for trial in range(first_trial, len(job.rates)):
        first_tick = (trial - first_trial) * job.tick_count * record
        tick_offsets = state.tick_offsets[first_tick : first_tick + job.tick_count + 1]
        rates, clock = job.rates[trial], job.clock_offsets[trial]
        if not _simulate_trial(
            subnetwork, dynamics, wiring.resting_voltages, noise_maxima, rates, clock, state, tick_offsets
        ):
            return trial
        trial_spikes = spikes[tick_offsets[0] : tick_offsets[-1]]
        for index in range(len(trial_spikes)):
            trial_spikes[index] = neurons[trial_spikes[index]]
        sender_count = measure_peaks(response, spikes, tick_offsets, workspace)
        if not verify_exclusion(wiring, exclusion, senders[:sender_count], peaks, workspace.excess):
            return trial
        update_maxima(observed_peaks, senders[:sender_count], peaks)
        count_spikes(trial_spikes, job.monitored_cells, job.total_counts, job.spike_counts[trial])
    return len(job.rates)
