"""The CUDA back end against the CPU. `test_cuda.py` runs this file on a GPU, or else in Numba's CUDA simulator."""

import sys

import numpy as np
import pytest
from numba import config

from flygo.errors import FlygoError
from flygo.simulation.backends import create_backend, get_tick_kernel
from flygo.simulation.backends.cuda import backend as cuda_backend
from flygo.simulation.backends.cuda import device, network_runner
from flygo.simulation.parameters import DEFAULT_PARAMETERS, SHIU_2024
from tests.simulation.backends.trials import assert_matches_reference, create_clustered_network, create_trials

IS_SIMULATED = config.ENABLE_CUDASIM
NEURON_COUNT, TRIAL_COUNT = (200, 3) if IS_SIMULATED else (20_000, 600)
SHORT_DELAY = SHIU_2024.replace(tick_s=0.0005, synaptic_gain=0.6)

pytestmark = pytest.mark.filterwarnings("ignore:overflow encountered in scalar multiply")


@pytest.fixture(autouse=True)
def configure_simulator(monkeypatch):
    if IS_SIMULATED:
        sys.setswitchinterval(1e-5)  # The simulator polls its threads at each barrier.
        monkeypatch.setattr(network_runner, "SPIKE_CAPACITY", 10_000)
        monkeypatch.setattr(network_runner, "EVENT_CAPACITY", 100_000)


def create_warm_backend(network=None, max_rate=0.4):
    """Return a CUDA back end for which the CPU back end has already learned a subnetwork."""
    network = network or create_clustered_network(NEURON_COUNT)
    create_backend("cpu", network).run_trials(create_trials(network, 100, seed=9, max_rate=max_rate), [])
    return create_backend("cuda", network)


def test_trials_give_reference_spikes_before_and_after_a_plastic_update():
    network = create_clustered_network(NEURON_COUNT)
    writable_weights = network.synapses.declare_plastic_edges(np.arange(0, 900, 3))
    backend, trials = create_warm_backend(network, 1), create_trials(network, TRIAL_COUNT, tick_count=12, max_rate=1)
    network.clock = 0
    before = assert_matches_reference(backend, trials)
    writable_weights[0:900:3] *= 10
    network.clock = 0
    assert not np.array_equal(assert_matches_reference(backend, trials), before)
    assert np.delete(before, trials.driven_indices, axis=1).any()
    assert backend.fallback_count < TRIAL_COUNT


def test_monitored_cells_keep_their_order_and_repeats():
    backend = create_warm_backend()
    trials, monitored = create_trials(backend.network, 2, tick_count=6), np.array([3, 0, 150, 3, 1])
    expected = create_backend("cpu", backend.network.fork()).run_trials(trials, monitored)
    np.testing.assert_array_equal(backend.run_trials(trials, monitored), expected)
    assert expected.any()


def test_unproven_trials_are_repeated_and_counted_once():
    backend = create_warm_backend(max_rate=0.02)
    trials = create_trials(backend.network, TRIAL_COUNT, tick_count=12, max_rate=1)
    trials.rates[1] = 0
    assert_matches_reference(backend, trials)
    assert 0 < backend.fallback_count < TRIAL_COUNT


def test_subnetwork_beyond_shared_memory_runs_on_whole_network(monkeypatch):
    backend = create_warm_backend()
    monkeypatch.setattr(cuda_backend, "STATIC_SHARED_BYTES", device.get_device_limits().shared_memory_bytes)
    assert_matches_reference(backend, create_trials(backend.network, 2, tick_count=8))
    assert backend.fallback_count == 2


def run_schedule(network, kernels, tick_counts):
    """Run with every type of input, changing the kernel between segments. Return the recording and the voltages."""
    cell_count = NEURON_COUNT // 50
    network.seed_noise(4)
    network.set_drive(np.arange(cell_count)[::-1], 0.3)
    network.set_poisson_drive(cell_count + np.arange(3 * cell_count)[::-1], 0.2)
    network.set_injected_current(np.array([150, 160]), 3 * network.threshold[0])
    network.set_private_gains(np.arange(0, 400, 5), np.full(80, 1.7))
    network.silence_cells(np.array([1, 17]))
    network.start_recording()
    voltages = []
    for kernel, tick_count in zip(kernels, tick_counts, strict=True):
        network.tick_kernel = kernel
        voltages.append(network.record_voltages(tick_count, np.arange(NEURON_COUNT)[::-1]))
    return network.take_recording(), np.concatenate(voltages)


@pytest.mark.parametrize("parameters", [DEFAULT_PARAMETERS, SHORT_DELAY], ids=["default", "delay"])
def test_whole_network_continues_cpu_runs_with_identical_voltages(parameters):
    network, kernel = create_clustered_network(NEURON_COUNT, parameters), get_tick_kernel("cuda")
    reference, tick_counts = network.fork(), (55, 13, 2, 9) if IS_SIMULATED else (55, 500, 2, 90)
    expected, expected_voltages = run_schedule(reference, [None] * 4, tick_counts)
    recording, voltages = run_schedule(network, [None, kernel, kernel, None], tick_counts)
    np.testing.assert_array_equal(voltages, expected_voltages)
    np.testing.assert_array_equal(recording.offsets, expected.offsets)
    np.testing.assert_array_equal(recording.neurons, expected.neurons)
    np.testing.assert_array_equal(network.counts, reference.counts)
    assert (expected.get_spikes_between(55, 68) > NEURON_COUNT // 12).sum() >= 10


def test_launch_that_overflows_is_split_or_refused(monkeypatch):
    backend = create_backend("cuda", create_clustered_network(NEURON_COUNT, SHORT_DELAY))
    trials = create_trials(backend.network, 1, tick_count=12, max_rate=2)
    spike_count = assert_matches_reference(create_backend("cpu", backend.network), trials).sum()
    monkeypatch.setattr(network_runner, "SPIKE_CAPACITY", int(0.9 * spike_count))
    assert_matches_reference(backend, trials)
    monkeypatch.setattr(network_runner, "EVENT_CAPACITY", 5)
    with pytest.raises(FlygoError, match="holds 5 synaptic events in transit"):
        backend.run_trials(trials, [])
