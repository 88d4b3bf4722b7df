"""The default back end: trials on a cached subnetwork, and on the whole network where that is not proven exact."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import pairwise

import numpy as np

from flygo.arrays import IntArray
from flygo.simulation.backends import exclusion
from flygo.simulation.backends.protocols import SpikeCounts, TrialBatch
from flygo.simulation.backends.subnetwork import refresh_plastic_weights
from flygo.simulation.backends.subnetwork_cache import BoundedSubnetwork, CacheEntry, get_cache_entry
from flygo.simulation.backends.trial_kernel import (
    TrialJob,
    allocate_trial_state,
    compute_noise_maxima,
    count_spikes,
    run_subnetwork_trials,
)
from flygo.simulation.network import Network, SpikeRecording

_MIN_THREAD_TICKS = 120
"""Fewer ticks do not repay handing them to another thread."""

_SPIKE_BUFFER_SIZE = 1_000_000
"""A trial whose spikes do not fit runs on the whole network."""


def supports_subnetworks(network: Network) -> bool:
    """Return whether regular drive is the only cause of spikes, with no delay, refractory period or private edge."""
    external, dynamics = network.external_input, network.dynamics
    return not (
        dynamics.delay_ticks
        or dynamics.refractory_ticks
        or len(external.poisson_cells)
        or len(external.injected_cells)
        or len(network.private_edges.targets)
        or len(network.spontaneous_cells)
    )


class CpuBackend:
    """Runs trials without the GIL, on the calling thread and up to `thread_count - 1` others."""

    name = "cpu"

    def __init__(self, network: Network, thread_count: int = 1) -> None:
        self.network = network
        self.fallback_count = 0
        """The trials so far that ran on the whole network."""
        self._workers = [CpuBackend(network) for _ in range(thread_count - 1)]

    @cached_property
    def _pool(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(len(self._workers))

    @cached_property
    def _workspace(self) -> exclusion.Workspace:
        return exclusion.allocate_workspace(self.network.neuron_count)

    @cached_property
    def _spike_buffer(self) -> IntArray:
        return np.empty(_SPIKE_BUFFER_SIZE, np.uint32)

    def run_trials(self, trials: TrialBatch, monitored_indices: IntArray) -> SpikeCounts:
        network = self.network
        driven_cells, rates = network.resolve_drive(trials.driven_indices, trials.rates)
        monitored_cells = network.validate_cells(monitored_indices)
        clock_offsets = trials.get_clock_offsets(network.clock)
        spike_counts = np.empty((len(rates), len(monitored_cells)), np.int32)
        tick_count = int(trials.tick_count)
        self._run_job(
            TrialJob(driven_cells, rates, clock_offsets, tick_count, monitored_cells, spike_counts, network.counts)
        )
        network.reset_state(clear_counts=False)
        if len(rates):
            network.clock = int(clock_offsets[-1]) + trials.tick_count
        return spike_counts

    def _run_job(self, job: TrialJob) -> None:
        pending: Iterable[int] = range(len(job.rates))
        if supports_subnetworks(self.network):
            pending = self._run_in_threads(get_cache_entry(self.network, job.driven_cells), job)
        for trial in pending:
            job.spike_counts[trial] = self._run_on_whole_network(self.network, job, trial)

    def _run_in_threads(self, entry: CacheEntry, job: TrialJob) -> list[int]:
        """Give each thread consecutive trials, and return those for which the subnetwork would be too large."""
        trial_count = len(job.rates)
        max_workers = 0 if self.network.is_recording else trial_count * job.tick_count // _MIN_THREAD_TICKS - 1
        workers = self._workers[: max(max_workers, 0)]
        stops = [trial_count * index // (len(workers) + 1) for index in range(1, len(workers) + 2)]
        parts = [job._replace(total_counts=np.zeros_like(job.total_counts)) for _ in workers]
        futures = [
            self._pool.submit(worker._run_range, entry, part, *bounds)
            for worker, part, bounds in zip(workers, parts, pairwise(stops), strict=True)
        ]
        pending = list(self._run_range(entry, job, 0, stops[0]))
        for worker, part, future in zip(workers, parts, futures, strict=True):
            pending += future.result()
            job.total_counts[:] += part.total_counts
            self.fallback_count, worker.fallback_count = self.fallback_count + worker.fallback_count, 0
        return pending

    def _run_range(self, entry: CacheEntry, job: TrialJob, trial: int, stop_trial: int) -> range:
        job = job._replace(rates=job.rates[:stop_trial])
        while not entry.is_oversized and trial < stop_trial:
            if bounded := entry.bounded:
                trial = self._run_on_subnetwork(entry, bounded, job, trial)
            if trial < stop_trial:
                self._observe_whole_network(entry, job, trial)
                trial += 1
        return range(trial, stop_trial)

    def _run_on_subnetwork(self, entry: CacheEntry, bounded: BoundedSubnetwork, job: TrialJob, first_trial: int) -> int:
        """Return the index of the first trial from `first_trial` on that is not proven exact."""
        network = self.network
        refresh_plastic_weights(bounded.subnetwork, network.synapses.weights)
        response = exclusion.compute_impulse_response(network.dynamics, job.tick_count)
        recorded_tick_count = (len(job.rates) - first_trial if network.is_recording else 1) * job.tick_count
        state = allocate_trial_state(bounded.subnetwork, self._spike_buffer, recorded_tick_count)
        stop_trial = run_subnetwork_trials(
            *bounded, network.wiring, network.dynamics, compute_noise_maxima(network.parameters, job.tick_count),
            response, job, first_trial, state, self._workspace, entry.observed_peaks, network.is_recording,
        )  # fmt: skip
        if network.is_recording:
            tick_offsets = state.tick_offsets[: (stop_trial - first_trial) * job.tick_count + 1]
            network.append_recording(SpikeRecording(tick_offsets, state.spikes[: tick_offsets[-1]]))
        return stop_trial

    def _run_on_whole_network(self, network: Network, job: TrialJob, trial: int) -> SpikeCounts:
        self.fallback_count += 1
        network.clock = int(job.clock_offsets[trial])
        return network.run_trials(job.driven_cells, job.rates[trial : trial + 1], job.tick_count, job.monitored_cells)

    def _observe_whole_network(self, entry: CacheEntry, job: TrialJob, trial: int) -> None:
        """Run `trial` on the whole network, and let `entry` learn from its spikes."""
        network, workspace = self.network, self._workspace
        with entry.borrow_recording_fork(network) as fork:
            self._run_on_whole_network(fork, job, trial)
            recording = fork.take_recording()
        neurons = recording.neurons.view(np.uint32)
        count_spikes(neurons, job.monitored_cells, job.total_counts, job.spike_counts[trial])
        if network.is_recording:
            network.append_recording(recording)
        response = exclusion.compute_impulse_response(network.dynamics, job.tick_count)
        sender_count = exclusion.measure_peaks(response, neurons, recording.offsets, workspace)
        exclusion.update_maxima(entry.observed_peaks, workspace.senders[:sender_count], workspace.peaks)
        entry.record_fallback(network, job.driven_cells, job.tick_count)
