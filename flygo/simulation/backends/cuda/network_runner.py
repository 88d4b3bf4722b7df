"""A replacement for `kernel.run_ticks` that copies a network's state to the GPU, runs it there and copies it back."""

import threading
from functools import lru_cache
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numba import cuda

from flygo.arrays import Array, IntArray
from flygo.errors import FlygoError
from flygo.simulation import kernel
from flygo.simulation.backends.cuda import device
from flygo.simulation.backends.cuda.network_kernel import (
    EVENT_BITS,
    SPIKE_NEURON,
    SPIKE_RANK,
    SPIKE_TICK,
    DeviceEdges,
    DeviceNetwork,
    DeviceState,
    EventBuffers,
    simulate_network,
)
from flygo.simulation.network import Network, SpikeRecording
from flygo.simulation.state import AGE, CLOCK, EPOCH, POISSON_SEED, RunRequest, State, get_coefficients
from flygo.simulation.synapses import Synapses

MAX_LAUNCH_TICKS = 5000
SPIKE_CAPACITY = 1 << 22
"""Spikes in one launch, and synaptic events in one window. A launch that exceeds either is repeated in halves."""
EVENT_CAPACITY = 1 << 25


class _UploadedSynapses(NamedTuple):
    version: int
    weights: device.DeviceWeights
    edges: DeviceEdges


_uploads: WeakKeyDictionary[Synapses, _UploadedSynapses] = WeakKeyDictionary()
_lock = threading.Lock()


def _upload_synapses(synapses: Synapses) -> DeviceEdges:
    upload = _uploads.get(synapses)
    if upload is None or upload.version != synapses.version:
        weights = device.DeviceWeights(synapses.weights, synapses.plastic_edge_indices, synapses.plastic_edge_indices)
        edges = device.upload_arrays(DeviceEdges(synapses.offsets, synapses.targets, weights.array))
        upload = _uploads[synapses] = _UploadedSynapses(synapses.version, weights, edges)
    upload.weights.refresh_plastic_weights(synapses.weights)
    return upload.edges


@lru_cache(maxsize=1)
def _allocate_buffers(list_count: int, spike_capacity: int, event_capacity: int) -> EventBuffers:
    return EventBuffers(
        cuda.device_array((spike_capacity, 3), np.int32),
        cuda.device_array(spike_capacity, np.int64),
        *(cuda.device_array(list_count, np.uint32) for _ in range(2)),
        *(cuda.device_array(event_capacity, dtype) for dtype in (np.int64, np.float32, *[np.uint32] * 3)),
    )


def _spread_values(neuron_count: int, cells: IntArray, values: Array, default: np.generic) -> Array:
    spread = np.full(neuron_count, default)
    spread[cells] = values
    return spread


def _list_delayed_spikes(state: State, delay_ticks: int) -> IntArray:
    """Return the tick, rank and neuron of each spike that is still in transit, int32[spike_count, 3]."""
    rows = [np.zeros((0, 3), np.int32)]
    for tick in range(-delay_ticks, 0):
        slot = (state.registers[AGE] + tick) % len(state.queue_lengths)
        neurons = state.spike_queue[slot, : state.queue_lengths[slot]]
        rows.append(np.column_stack((np.full(len(neurons), tick), np.arange(len(neurons)), neurons)).astype(np.int32))
    return np.concatenate(rows)


def _sort_spikes(spikes: IntArray, first_tick: int, stop_tick: int) -> SpikeRecording:
    """Return the rows of `spikes` from `first_tick` on, in the CPU's order."""
    spikes = spikes[spikes[:, SPIKE_TICK] >= first_tick]
    spikes = spikes[np.argsort(spikes[:, SPIKE_TICK].astype(np.int64) << 32 | spikes[:, SPIKE_RANK])]
    return SpikeRecording(
        np.searchsorted(spikes[:, SPIKE_TICK], np.arange(first_tick, stop_tick + 1)), spikes[:, SPIKE_NEURON]
    )


def _store_spikes(network: Network, state: State, spikes: IntArray, tick_count: int) -> None:
    """Put one launch's spikes in the counts, the recording and the queue, and advance the registers."""
    state.counts[:] += np.bincount(spikes[:, SPIKE_NEURON], minlength=network.neuron_count).astype(np.int32)
    queue_start = max(tick_count - len(state.queue_lengths), 0)
    first_tick = 0 if network.is_recording else queue_start
    recording = _sort_spikes(spikes, first_tick, tick_count)
    if network.is_recording:
        network.append_recording(recording)
    for tick in range(queue_start, tick_count):
        slot = (state.registers[AGE] + tick) % len(state.queue_lengths)
        neurons = recording.get_spikes_between(tick - first_tick, tick - first_tick + 1)
        state.spike_queue[slot, : len(neurons)], state.queue_lengths[slot] = neurons, len(neurons)
    state.registers[[CLOCK, AGE]] += tick_count
    state.registers[EPOCH] += 1
    state.awake.fill(True)


def _launch_ticks(network: Network, state: State, request: RunRequest, row: int, ticks: range) -> bool:
    """Run `ticks` of one row. Returns False, with nothing changed, if a buffer overflowed."""
    neuron_count, external, dynamics = network.neuron_count, request.external, network.dynamics
    driven_cells = np.concatenate((request.driven_cells, external.poisson_cells))
    voltage_cells, voltage_columns = np.unique(request.voltage_cells, return_inverse=True)
    constants = DeviceNetwork(
        network.synapses.fast, network.threshold, state.threshold_lower_bound, network.noise_offsets,
        network.resting_voltages,
        _spread_values(neuron_count, external.injected_cells, external.injected_voltages, np.float32(0)),
        _spread_values(neuron_count, driven_cells, np.arange(len(driven_cells)), np.int32(-1)),
        np.concatenate((request.rates[row], external.poisson_probabilities)), external.poisson_keys,
        _spread_values(neuron_count, voltage_cells, np.arange(len(voltage_cells)), np.int32(-1)),
        get_coefficients(dynamics), dynamics.refractory_ticks,
        int(state.registers[POISSON_SEED]), int(state.registers[CLOCK]), int(state.registers[AGE]), len(ticks),
    )  # fmt: skip
    buffers = _allocate_buffers((dynamics.delay_ticks + 1) * neuron_count, SPIKE_CAPACITY, EVENT_CAPACITY)
    delayed = _list_delayed_spikes(state, dynamics.delay_ticks)
    senders, offsets, private = delayed[:, SPIKE_NEURON], network.synapses.offsets, network.private_edges
    event_counts = (offsets[senders + 1] - offsets[senders]) * network.synapses.fast[senders]
    if len(private.targets):
        event_counts += private.offsets[senders + 1] - private.offsets[senders]
    if len(delayed) > SPIKE_CAPACITY:
        return False
    if len(delayed):
        buffers.spikes[: len(delayed)].copy_to_device(delayed)
        buffers.first_events[: len(delayed)].copy_to_device(np.cumsum(event_counts) - event_counts)
    uploaded = device.upload_arrays(
        DeviceState(
            state.voltage_offset, state.current, state.release_age, state.phase[request.driven_cells],
            cuda.device_array((len(ticks), len(voltage_cells)), np.float32),
            np.array([(len(delayed) << EVENT_BITS) + event_counts.sum(), 0], np.int64),
        )
    )  # fmt: skip
    arguments = (
        _upload_synapses(network.synapses), device.upload_arrays(DeviceEdges(*private)),
        device.upload_arrays(constants), uploaded, buffers,
    )  # fmt: skip
    device.launch_kernel(simulate_network, device.count_cooperative_blocks(simulate_network, arguments), *arguments)

    counter, has_overflowed = uploaded.status.copy_to_host()
    spike_count = int(counter) >> EVENT_BITS
    if has_overflowed or spike_count > SPIKE_CAPACITY:
        return False
    for name in ("voltage_offset", "current", "release_age"):
        getattr(uploaded, name).copy_to_host(getattr(state, name))
    state.phase[request.driven_cells] = uploaded.phases.copy_to_host()
    if len(voltage_cells):
        request.voltages[ticks.start : ticks.stop] = uploaded.voltages.copy_to_host()[:, voltage_columns]
    spikes = buffers.spikes[len(delayed) : spike_count].copy_to_host() if spike_count > len(delayed) else delayed[:0]
    _store_spikes(network, state, spikes, len(ticks))
    return True


def run_ticks_on_device(network: Network, state: State, request: RunRequest) -> None:
    """The `TickKernel` of the CUDA back end. One network runs at a time, on all of the GPU."""
    launch_ticks = MAX_LAUNCH_TICKS
    for row in range(len(request.rates)):
        if request.reset_each_row:
            kernel.reset_state(state)
            state.phase[request.driven_cells] = network.initial_phases[request.driven_cells]
        previous_counts, tick = state.counts[request.monitored_cells], 0
        while tick < request.tick_count:
            ticks = range(tick, min(tick + launch_ticks, request.tick_count))
            with _lock:
                has_fitted = _launch_ticks(network, state, request, row, ticks)
            if has_fitted:
                tick = ticks.stop
            elif not (launch_ticks := len(ticks) // 2):
                raise FlygoError(
                    f'backend "cuda" holds {EVENT_CAPACITY:,} synaptic events in transit, and this network has more. '
                    'Reduce the drive or synaptic_gain, or use backend "cpu".'
                )
        request.spike_counts[row] = state.counts[request.monitored_cells] - previous_counts
