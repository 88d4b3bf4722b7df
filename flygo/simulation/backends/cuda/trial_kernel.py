"""Trials on a subnetwork: one block of threads for each trial, with its neurons in shared memory.

The block delivers one spike's edges at a time, with a barrier after each pass, so every current receives its additions
in the CPU's order.
"""

from typing import Any, NamedTuple

from numba import cuda, types
from numpy import float32, int32, uint16, uint32

from flygo.simulation.backends.cuda.device import (
    DeviceArray,
    compile_device_function,
    compile_device_kernel,
    multiply_rounded,
)
from flygo.simulation.parameters import NOISE_PERIOD
from flygo.simulation.tick_steps import FLUSH_THRESHOLD, SLEEP_INTERVAL_TICKS

MAX_TICK_SPIKES = 1024
"""A launch with more spikes on one tick of one trial is repeated on the CPU."""

STATIC_SHARED_BYTES = 10 * MAX_TICK_SPIKES + 2048
"""The kernel's own lists, and room for the 1 kB that the driver reserves."""

NO_TARGET = 0xFFFF
VIOLATION_COUNT, HAS_DROPPED_SPIKES = range(2)


class DeviceSubnetwork(NamedTuple):
    """A `Subnetwork` without groups. No target repeats within one pass of a block's threads over a row."""

    threshold: DeviceArray
    noise_offsets: DeviceArray
    initial_phases: DeviceArray
    row_offsets: DeviceArray
    targets: DeviceArray
    weights: DeviceArray
    peak_limits: DeviceArray
    resting_voltages: DeviceArray
    min_lower_bound: Any
    coefficients: tuple[Any, Any, Any]


class DeviceBatch(NamedTuple):
    rates: DeviceArray
    clock_offsets: DeviceArray
    response_tables: DeviceArray
    """The three tables of an `ImpulseResponse`, float32[3, tick_count + 2]."""
    columns: DeviceArray
    """Each slot's column in the spike counts, or -1."""
    tick_count: int
    rise_ticks: int


class DeviceResult(NamedTuple):
    spike_counts: DeviceArray
    """int32[trial_count, column_count]."""
    total_counts: DeviceArray
    is_rejected: DeviceArray
    status: DeviceArray
    """int32[2], indexed by VIOLATION_COUNT and HAS_DROPPED_SPIKES."""
    violations: DeviceArray
    """int32[capacity, 2]: the trial and slot of each spike after which a peak response exceeds its limit."""
    violation_peaks: DeviceArray


@compile_device_function
def _append_spike(fired: DeviceArray, fired_count: DeviceArray, slot: int) -> None:
    index = cuda.atomic.add(fired_count, 0, 1)
    if index < MAX_TICK_SPIKES:
        fired[index] = slot


@compile_device_function
def _update_peak(
    subnetwork: DeviceSubnetwork, batch: DeviceBatch, result: DeviceResult, traces: DeviceArray, trial: int, tick: int,
    slot: int,
) -> None:  # fmt: skip
    """The step of `exclusion.measure_peaks` for one spike. `traces` holds its current, voltage and tick."""
    block, tables = cuda.blockIdx.x, batch.response_tables
    current, voltage, peak = traces[block, 0, slot], float32(0), float32(0)
    if current:
        elapsed = tick - int32(traces[block, 2, slot])
        voltage = traces[block, 1, slot] * tables[0, elapsed] + current * tables[2, elapsed]
        current *= tables[1, elapsed]
    current += float32(1)
    traces[block, 0, slot], traces[block, 1, slot], traces[block, 2, slot] = current, voltage, tick
    for delay in range(1, batch.rise_ticks + 1):
        peak = max(peak, voltage * tables[0, delay] + current * tables[2, delay])
    if peak > subnetwork.peak_limits[slot]:
        index = cuda.atomic.add(result.status, VIOLATION_COUNT, 1)
        if index < len(result.violation_peaks):
            result.violations[index, 0], result.violations[index, 1], result.violation_peaks[index] = trial, slot, peak
        else:
            result.is_rejected[trial] = True


@compile_device_function
def _load_pass(subnetwork: DeviceSubnetwork, ranges: DeviceArray, range_count: int, cursor: Any) -> Any:
    """Return this thread's target and weight in the pass at `cursor` (next range, edge, stop), and the next cursor."""
    index, edge, stop = cursor
    if edge >= stop and index < range_count:
        index, edge, stop = uint32(index + 1), ranges[index, 0], ranges[index, 1]
    own_edge, target, weight = uint32(edge + cuda.threadIdx.x), uint16(NO_TARGET), float32(0)
    if own_edge < stop:
        target, weight = subnetwork.targets[own_edge], subnetwork.weights[own_edge]
    return (target, weight), (index, uint32(edge + cuda.blockDim.x), stop)


@compile_device_function
def _apply_pass(state: DeviceArray, edge: Any) -> None:
    target, weight = edge
    if target != NO_TARGET:
        state[target] += weight
    cuda.syncthreads()


@compile_device_kernel
def simulate_trials(
    subnetwork: DeviceSubnetwork, batch: DeviceBatch, result: DeviceResult, traces: DeviceArray
) -> None:
    """`traces` is float32[block_count, 3, slot_count]. Dynamic shared memory holds currents, voltages and phases."""
    state = cuda.shared.array(0, types.float32)
    fired = cuda.shared.array(MAX_TICK_SPIKES, uint16)
    ranges = cuda.shared.array((MAX_TICK_SPIKES, 2), uint32)
    fired_count = cuda.shared.array(1, int32)
    thread, stride = cuda.threadIdx.x, cuda.blockDim.x
    membrane_decay, current_coupling, current_decay = subnetwork.coefficients
    size, slot_count = len(subnetwork.threshold), len(batch.columns)
    if thread == 0:
        fired_count[0] = 0

    for trial in range(cuda.blockIdx.x, len(batch.clock_offsets), cuda.gridDim.x):
        for slot in range(thread, slot_count, stride):
            traces[cuda.blockIdx.x, 0, slot] = 0
            if slot < size:
                state[slot] = state[size + slot] = 0
            else:
                state[size + slot] = subnetwork.initial_phases[slot - size]
        for column in range(thread, result.spike_counts.shape[1], stride):
            result.spike_counts[trial, column] = 0
        clock = batch.clock_offsets[trial]
        cuda.syncthreads()

        for tick in range(batch.tick_count):
            is_flushed = tick > 0 and tick % SLEEP_INTERVAL_TICKS == 0
            for index in range(thread, size, stride):
                member, voltage_index = uint32(index), uint32(size + index)
                current, voltage = state[member], state[voltage_index]
                if is_flushed:
                    current *= float32(abs(current) > FLUSH_THRESHOLD)
                    voltage *= float32(abs(voltage) > FLUSH_THRESHOLD)
                voltage = multiply_rounded(voltage, membrane_decay)
                voltage += multiply_rounded(current, current_coupling)
                if voltage >= subnetwork.min_lower_bound:
                    noise_index = (clock + tick + 1 + int32(subnetwork.noise_offsets[member])) & (NOISE_PERIOD - 1)
                    resting_voltage = subnetwork.resting_voltages[noise_index]
                    if voltage + resting_voltage >= subnetwork.threshold[member]:
                        voltage = -resting_voltage
                        _append_spike(fired, fired_count, member)
                state[member], state[voltage_index] = multiply_rounded(current, current_decay), voltage
            for slot in range(size + thread, slot_count, stride):
                rate = batch.rates[trial, slot - size]
                if rate > 0:
                    state[size + slot] += rate
                    if state[size + slot] >= 1:
                        state[size + slot] -= float32(1)
                        _append_spike(fired, fired_count, slot)
            cuda.syncthreads()

            spike_count = min(fired_count[0], MAX_TICK_SPIKES)
            if thread == 0 and fired_count[0] > MAX_TICK_SPIKES:
                result.status[HAS_DROPPED_SPIKES] = 1
            for index in range(thread, spike_count, stride):
                slot, rank = fired[index], 0
                for other in range(spike_count):
                    rank += fired[uint32(other)] < slot
                ranges[rank, 0], ranges[rank, 1] = subnetwork.row_offsets[slot], subnetwork.row_offsets[slot + 1]
                cuda.atomic.add(result.total_counts, slot, 1)
                if batch.columns[slot] >= 0:
                    result.spike_counts[trial, batch.columns[slot]] += 1
                _update_peak(subnetwork, batch, result, traces, trial, tick, slot)
            cuda.syncthreads()
            if thread == 0:
                fired_count[0] = 0

            # Four passes are loaded before the first is applied, so that their memory latencies overlap.
            cursor = uint32(0), uint32(0), uint32(0)
            while tick + 1 < batch.tick_count and (cursor[0] < spike_count or cursor[1] < cursor[2]):
                first, cursor = _load_pass(subnetwork, ranges, spike_count, cursor)
                second, cursor = _load_pass(subnetwork, ranges, spike_count, cursor)
                third, cursor = _load_pass(subnetwork, ranges, spike_count, cursor)
                fourth, cursor = _load_pass(subnetwork, ranges, spike_count, cursor)
                _apply_pass(state, first)
                _apply_pass(state, second)
                _apply_pass(state, third)
                _apply_pass(state, fourth)
            cuda.syncthreads()
