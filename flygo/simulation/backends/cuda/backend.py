"""Runs batches of trials on the GPU, and proves them exact on the host as the CPU back end does."""

import threading
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numba import cuda

from flygo.arrays import BoolArray, FloatArray, IntArray
from flygo.jit import compile_kernel
from flygo.simulation.backends.cpu import CpuBackend, supports_subnetworks
from flygo.simulation.backends.cuda import device
from flygo.simulation.backends.cuda.network_runner import run_ticks_on_device
from flygo.simulation.backends.cuda.trial_kernel import (
    NO_TARGET,
    STATIC_SHARED_BYTES,
    DeviceBatch,
    DeviceResult,
    DeviceSubnetwork,
    simulate_trials,
)
from flygo.simulation.backends.exclusion import Exclusion, compute_impulse_response, update_maxima, verify_exclusion
from flygo.simulation.backends.subnetwork import Subnetwork
from flygo.simulation.backends.subnetwork_cache import BoundedSubnetwork, CacheEntry, get_cache_entry
from flygo.simulation.backends.trial_kernel import TrialJob
from flygo.simulation.network import Network
from flygo.simulation.state import Wiring, get_coefficients

_MAX_LAUNCH_TRIALS = 16_384
_VIOLATIONS_PER_TRIAL = 64
_VIOLATIONS_PER_TICK = 50
"""Verifying this many violations on the host costs about as much as one tick of the whole network."""


@compile_kernel
def _repack_rows(subnetwork: Subnetwork, positions: IntArray, pass_size: int, row_offsets: IntArray) -> None:
    """Assign a position to each edge whose entry in `positions` is 0. A repeated target starts a new pass."""
    last_passes = np.full(len(subnetwork.threshold), -1, np.int64)
    end = 0
    for row in range(len(subnetwork.neurons)):
        row_offsets[row] = pass_start = end
        for edge in range(subnetwork.row_offsets[2 * row], subnetwork.row_offsets[2 * row + 2]):
            if positions[edge] == 0:
                target = subnetwork.targets[edge]
                if end == pass_start + pass_size or last_passes[target] == pass_start:
                    end = pass_start = pass_start + pass_size
                positions[edge], last_passes[target] = end, pass_start
                end += 1
    row_offsets[-1] = end


@compile_kernel
def _verify_trials(
    wiring: Wiring, exclusion: Exclusion, starts: IntArray, senders: IntArray, peaks: FloatArray, excess: FloatArray,
    holds: BoolArray,
) -> None:  # fmt: skip
    for index in range(len(holds)):
        start, stop = starts[index], starts[index + 1]
        holds[index] = verify_exclusion(wiring, exclusion, senders[start:stop], peaks[start:stop], excess)


class _UploadedSubnetwork:
    def __init__(self, network: Network, bounded: BoundedSubnetwork) -> None:
        subnetwork, dynamics = bounded.subnetwork, network.dynamics
        positions = np.where(subnetwork.weights != 0, 0, -1)
        positions[subnetwork.plastic_positions] = 0
        row_offsets = np.empty(len(subnetwork.neurons) + 1, np.uint32)
        _repack_rows(subnetwork, positions, device.get_device_limits().block_size, row_offsets)
        # The spare last element receives the edges that were left out.
        targets, weights = np.full(row_offsets[-1] + 1, NO_TARGET, np.uint16), np.zeros(row_offsets[-1] + 1, np.float32)
        targets[positions], weights[positions] = subnetwork.targets, subnetwork.weights
        peak_limits = np.where(network.synapses.fast, bounded.exclusion.peak_limits, np.float32(np.inf))
        self.bounded = bounded
        self.weights = device.DeviceWeights(
            weights, positions[subnetwork.plastic_positions], subnetwork.plastic_edge_indices
        )
        self.arrays = device.upload_arrays(
            DeviceSubnetwork(
                subnetwork.threshold, subnetwork.noise_offsets, subnetwork.initial_phases, row_offsets, targets,
                self.weights.array, peak_limits[subnetwork.neurons], network.resting_voltages,
                network.firing_lower_bounds.min(), get_coefficients(dynamics),
            )
        )  # fmt: skip


_uploads: WeakKeyDictionary[CacheEntry, _UploadedSubnetwork] = WeakKeyDictionary()
_lock = threading.Lock()


def _count_shared_bytes(subnetwork: Subnetwork) -> int:
    return 4 * (len(subnetwork.threshold) + len(subnetwork.neurons))


class CudaBackend(CpuBackend):
    """Trials run side by side on a subnetwork, or one after another on the whole network where none applies."""

    name = "cuda"

    def __init__(self, network: Network) -> None:
        self._limits = device.get_device_limits()
        super().__init__(network)

    def _run_job(self, job: TrialJob) -> None:
        network = self.network
        pending: IntArray = np.arange(len(job.rates))
        if supports_subnetworks(network):
            if network.is_recording:  # The trial kernel keeps no spike times.
                return super()._run_job(job)
            pending = self._run_on_subnetworks(get_cache_entry(network, job.driven_cells), job, pending)
        previous_kernel, network.tick_kernel = network.tick_kernel, run_ticks_on_device
        try:
            for trial in pending:
                job.spike_counts[trial] = self._run_on_whole_network(network, job, trial)
        finally:
            network.tick_kernel = previous_kernel
        return None

    def _run_on_subnetworks(self, entry: CacheEntry, job: TrialJob, pending: IntArray) -> IntArray:
        """Run the `pending` trials, and return those that are left if the subnetwork outgrows shared memory."""
        while len(pending) and not entry.is_oversized:
            bounded, rejected = entry.bounded, pending[:_MAX_LAUNCH_TRIALS]
            if bounded:
                if _count_shared_bytes(bounded.subnetwork) + STATIC_SHARED_BYTES > self._limits.shared_memory_bytes:
                    break
                rejected = self._run_launch(entry, bounded, job, rejected)
            pending = pending[_MAX_LAUNCH_TRIALS:]
            # Rejected trials run on the CPU until they have caused a rebuild. The others then return to the GPU.
            while len(rejected) and entry.bounded is bounded and not entry.is_oversized:
                self._observe_whole_network(entry, job, rejected[0])
                rejected = rejected[1:]
            pending = np.concatenate((rejected, pending))
        return pending

    def _run_launch(self, entry: CacheEntry, bounded: BoundedSubnetwork, job: TrialJob, trials: IntArray) -> IntArray:
        """Run `trials` on the GPU, and return those that are not proven exact."""
        network, neurons = self.network, bounded.subnetwork.neurons
        with _lock:
            upload = _uploads.get(entry)
            if upload is None or upload.bounded is not bounded:
                upload = _uploads[entry] = _UploadedSubnetwork(network, bounded)
            upload.weights.refresh_plastic_weights(network.synapses.weights)
        monitored_cells, monitored_columns = np.unique(job.monitored_cells, return_inverse=True)
        columns = np.full(network.neuron_count, -1, np.int32)
        columns[monitored_cells] = np.arange(len(monitored_cells))

        result = self._launch_trials(upload, job, trials, columns[neurons], len(monitored_cells))
        violation_count, has_dropped_spikes = result.status.copy_to_host()
        if has_dropped_spikes:
            self._run_trials_on_cpu(job, trials)
            return trials[:0]
        is_rejected, total_counts = result.is_rejected.copy_to_host(), result.total_counts.copy_to_host()
        if violation_count:
            self._reject_unproven_trials(entry, bounded, result, violation_count, is_rejected)
            entry.record_fallback(network, job.driven_cells, violation_count // _VIOLATIONS_PER_TICK)
        spike_counts = result.spike_counts.copy_to_host()
        is_in_order = np.array_equal(monitored_cells, job.monitored_cells)
        job.spike_counts[_as_slice(trials)] = spike_counts if is_in_order else spike_counts[:, monitored_columns]
        if is_rejected.any():  # The kernel is deterministic, so a repeat gives the counts to take back.
            repeat = self._launch_trials(upload, job, trials[is_rejected], columns[neurons], len(monitored_cells))
            total_counts -= repeat.total_counts.copy_to_host()
        np.add.at(network.counts, neurons, total_counts)
        return trials[is_rejected]  # type: ignore[no-any-return]

    def _run_trials_on_cpu(self, job: TrialJob, trials: IntArray) -> None:
        part = job._replace(
            rates=job.rates[trials], clock_offsets=job.clock_offsets[trials], spike_counts=job.spike_counts[trials]
        )
        super()._run_job(part)
        job.spike_counts[trials] = part.spike_counts

    def _launch_trials(
        self, upload: _UploadedSubnetwork, job: TrialJob, trials: IntArray, columns: IntArray, column_count: int
    ) -> DeviceResult:
        response, rows = compute_impulse_response(self.network.dynamics, job.tick_count), _as_slice(trials)
        batch = DeviceBatch(
            job.rates[rows], job.clock_offsets[rows], np.stack(response[:3]), columns, job.tick_count,
            response.rise_ticks,
        )  # fmt: skip
        capacity = _VIOLATIONS_PER_TRIAL * len(trials) + len(columns)
        result = DeviceResult(
            spike_counts=cuda.device_array((len(trials), column_count), np.int32),
            total_counts=np.zeros(len(columns), np.int32),
            is_rejected=np.zeros(len(trials), bool),
            status=np.zeros(2, np.int32),
            violations=cuda.device_array((capacity, 2), np.int32),
            violation_peaks=cuda.device_array(capacity, np.float32),
        )
        block_count = min(len(trials), 2 * self._limits.processor_count)
        traces = cuda.device_array((block_count, 3, len(columns)), np.float32)
        arguments = upload.arrays, device.upload_arrays(batch), device.upload_arrays(result), traces
        device.allow_shared_memory(simulate_trials, arguments, self._limits.shared_memory_bytes - STATIC_SHARED_BYTES)
        shared_bytes = _count_shared_bytes(upload.bounded.subnetwork)
        device.launch_kernel(simulate_trials, block_count, *arguments, shared_memory_bytes=shared_bytes)
        return arguments[2]

    def _reject_unproven_trials(
        self, entry: CacheEntry, bounded: BoundedSubnetwork, result: DeviceResult, violation_count: int,
        is_rejected: BoolArray,
    ) -> None:  # fmt: skip
        count = min(int(violation_count), len(result.violation_peaks))
        trials, slots = result.violations[:count].copy_to_host().T.astype(np.int64)
        keys, inverse = np.unique(trials << 16 | slots, return_inverse=True)
        senders, peaks = bounded.subnetwork.neurons[keys & 0xFFFF], np.zeros(len(keys), np.float32)
        update_maxima(peaks, inverse.astype(np.uint32), result.violation_peaks[:count].copy_to_host())
        violating_trials, starts = np.unique(keys >> 16, return_index=True)
        holds = np.empty(len(starts), bool)
        _verify_trials(
            self.network.wiring, bounded.exclusion, np.append(starts, len(keys)), senders, peaks,
            self._workspace.excess, holds,
        )  # fmt: skip
        is_rejected[violating_trials[~holds]] = True
        update_maxima(entry.observed_peaks, senders, peaks)


def _as_slice(indices: IntArray) -> Any:
    """Return a slice for ascending `indices` without gaps, which selects rows without copying them."""
    return slice(indices[0], indices[-1] + 1) if indices[-1] - indices[0] + 1 == len(indices) else indices
