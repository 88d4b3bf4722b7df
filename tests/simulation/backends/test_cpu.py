"""The CPU back end against `Network.run_trials`."""

import dataclasses
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from flygo.errors import FlygoError
from flygo.simulation.backends import TrialBatch, cpu, create_backend, exclusion, subnetwork_cache, trial_kernel
from flygo.simulation.parameters import DEFAULT_PARAMETERS
from tests.simulation.backends.trials import (
    assert_matches_reference,
    create_clustered_network,
    create_trials,
    run_reference_trials,
)

pytestmark = pytest.mark.slow


@pytest.fixture
def backend():
    """A back end that has already built its subnetwork."""
    backend = create_backend("cpu", create_clustered_network())
    backend.run_trials(create_trials(backend.network, 200, seed=99), [])
    backend.fallback_count = 0
    return backend


def get_subnetwork(backend):
    driven = create_trials(backend.network, 1).driven_indices.astype(np.uint32)
    return subnetwork_cache.get_cache_entry(backend.network, driven).bounded.subnetwork


@pytest.mark.parametrize("tick_count", [1, 30, 200])
def test_subnetwork_gives_reference_spikes(backend, tick_count):
    trials = create_trials(backend.network, 40, tick_count=tick_count)
    counts = assert_matches_reference(backend, trials)
    assert backend.fallback_count < 20
    assert tick_count == 1 or np.delete(counts, trials.driven_indices, axis=1).sum() > 1000


def test_subnetwork_omits_neurons_and_has_dense_and_sparse_groups(backend):
    subnetwork = get_subnetwork(backend)
    assert len(subnetwork.neurons) < 0.8 * backend.network.neuron_count
    assert np.diff(subnetwork.row_offsets).reshape(-1, 2).sum(axis=0).min() > 1000


def test_subnetwork_adds_currents_in_reference_order(backend, monkeypatch):
    """Spikes seldom reveal a different rounding, so this compares the final voltages bit for bit."""
    states = []

    def allocate_trial_state(*arguments):
        states.append(trial_kernel.allocate_trial_state(*arguments))
        return states[-1]

    monkeypatch.setattr(cpu, "allocate_trial_state", allocate_trial_state)
    trials = create_trials(backend.network, 1, tick_count=70, max_rate=0.3)
    _, reference = run_reference_trials(backend.network, trials, [])
    backend.run_trials(trials, [])
    subnetwork = get_subnetwork(backend)
    members = subnetwork.neurons[: np.isfinite(subnetwork.threshold).sum()]
    assert backend.fallback_count == 0
    np.testing.assert_array_equal(states[0].voltage_offset[: len(members)], reference._state.voltage_offset[members])


def test_voltage_bounds_hold_for_neurons_that_do_not_fire():
    network = create_clustered_network()
    trials, workspace = create_trials(network, 1), exclusion.allocate_workspace(network.neuron_count)
    network.set_drive(trials.driven_indices, trials.rates[0])
    network.start_recording()
    peak_offsets = np.zeros(network.neuron_count)
    for _ in range(50):
        network.run(1)
        peak_offsets = np.maximum(peak_offsets, network._state.voltage_offset[: network.neuron_count])
    recording, response = network.take_recording(), exclusion.compute_impulse_response(network.dynamics, 50)
    count = exclusion.measure_peaks(response, recording.neurons.view(np.uint32), recording.offsets, workspace)
    peaks = np.zeros(network.neuron_count, np.float32)
    peaks[workspace.senders[:count]] = workspace.peaks[:count]
    bounds = exclusion.compute_voltage_bounds(network.wiring, peaks)
    is_checked = (network.counts == 0) & (peak_offsets > 0)
    ratios = peak_offsets[is_checked] / bounds[is_checked]
    assert len(ratios) > 1000
    assert 0.97 < ratios.max() < 1


def test_trial_that_fires_neurons_outside_subnetwork_falls_back():
    backend = create_backend("cpu", create_clustered_network())
    backend.run_trials(create_trials(backend.network, 50, max_rate=0.05), [])
    members, backend.fallback_count = get_subnetwork(backend).neurons, 0
    counts = assert_matches_reference(backend, create_trials(backend.network, 60, max_rate=1))
    assert np.delete(counts, members, axis=1).any()
    assert 0 < backend.fallback_count < 60


def test_results_do_not_depend_on_batch_size_order_or_threads(backend):
    network = backend.network
    trials = dataclasses.replace(create_trials(network, 48, max_rate=0.8), clock_offsets=np.arange(48) * 7919)
    monitored = np.array([70, 3, 200, 70, 2999])
    expected, _ = run_reference_trials(network, trials, monitored)

    def run_rows(rows):
        batch = TrialBatch(trials.driven_indices, trials.rates[rows], 30, trials.clock_offsets[rows])
        return create_backend("cpu", network.fork()).run_trials(batch, monitored)

    order = np.random.default_rng(0).permutation(48)
    with ThreadPoolExecutor(3) as pool:
        counts = np.concatenate(list(pool.map(run_rows, np.split(order, [1, 2, 9, 30]))))
    np.testing.assert_array_equal(counts, expected[order])


@pytest.mark.parametrize("thread_count", [2, 5])
def test_threads_of_one_backend_give_reference_spikes(thread_count):
    backend = create_backend("cpu", create_clustered_network(), thread_count)
    for trial_count in (101, 1, 9):
        assert_matches_reference(backend, create_trials(backend.network, trial_count))
    assert 0 < backend.fallback_count < 100


def test_recording_has_reference_spikes_in_order(backend):
    network = backend.network
    trials = create_trials(network, 30)
    trials.rates[[4, 17]] = 1
    _, reference = run_reference_trials(network, trials, [])
    network.start_recording()
    backend.run_trials(trials, [])
    recording, expected = network.take_recording(), reference.take_recording()
    assert 0 < backend.fallback_count < 15
    np.testing.assert_array_equal(recording.offsets, expected.offsets)
    np.testing.assert_array_equal(recording.neurons, expected.neurons)


@pytest.mark.parametrize("is_plastic", [False, True])
def test_changed_weights_take_effect_on_next_call(backend, is_plastic):
    network, synapses = backend.network, backend.network.synapses
    trials, edges = create_trials(network, 60), np.arange(0, synapses.offsets[60], 7)
    writable_weights = synapses.declare_plastic_edges(edges) if is_plastic else None
    network.clock = 0
    before = assert_matches_reference(backend, trials)
    if is_plastic:
        writable_weights[edges] *= 4
    else:
        synapses.set_weights(edges, 4 * synapses.weights[edges])
    network.clock = backend.fallback_count = 0
    assert not np.array_equal(assert_matches_reference(backend, trials), before)
    assert backend.fallback_count < 60


def test_silencing_and_background_drive_apply_and_can_be_removed(backend):
    network, trials = backend.network, create_trials(backend.network, 40)
    network.silence_cells(np.arange(50, 150))
    assert not assert_matches_reference(backend, trials)[:, 50:150].any()
    network.clear_silencing()
    network.set_background_drive(np.array([3, 500, 501]), 0.5)
    assert (assert_matches_reference(backend, trials)[:, [3, 500, 501]] == 15).all()
    network.set_background_drive(np.array([3, 500, 501]), 0.25)
    trials.rates[::3] *= 3
    assert assert_matches_reference(backend, trials)[:, [500, 501]].max() == 8
    network.set_background_drive(np.array([], int), 0)
    assert assert_matches_reference(backend, trials)[:, 60:150].any()


@pytest.mark.parametrize("changes", [{"delay_s": 0.004}, {"refractory_s": 0.006}, {"threshold_range": (0.15, 0.4)}])
def test_unsupported_parameters_run_on_whole_network(changes):
    backend = create_backend("cpu", create_clustered_network(parameters=DEFAULT_PARAMETERS.replace(**changes)))
    assert_matches_reference(backend, create_trials(backend.network, 20))
    assert backend.fallback_count == 20


def test_private_gains_apply(backend):
    backend.network.set_private_gains(np.arange(2000), np.full(2000, 3.0))
    assert_matches_reference(backend, create_trials(backend.network, 5))


@pytest.mark.parametrize(("module", "limit"), [(subnetwork_cache, "MAX_MEMBER_COUNT"), (cpu, "_SPIKE_BUFFER_SIZE")])
def test_trials_past_a_size_limit_run_on_whole_network(monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 100)
    backend = create_backend("cpu", create_clustered_network())
    assert_matches_reference(backend, create_trials(backend.network, 30))
    assert backend.fallback_count == 30


def test_cache_does_not_keep_weights_alive():
    backend = create_backend("cpu", create_clustered_network())
    backend.run_trials(create_trials(backend.network, 30), [])
    synapses = weakref.ref(backend.network.synapses)
    del backend
    assert synapses() is None


def test_empty_batch_leaves_clock_unchanged(backend):
    clock = backend.network.clock
    assert backend.run_trials(create_trials(backend.network, 0), [1, 2]).shape == (0, 2)
    assert backend.network.clock == clock


def test_invalid_arguments_are_named(backend):
    with pytest.raises(FlygoError, match=r"rates must have the shape \(trial_count, 2\), got \(1, 3\)"):
        TrialBatch(np.arange(2), np.zeros((1, 3)), 30)
    with pytest.raises(FlygoError, match=r"clock_offsets must have the shape \(1,\), got \(2,\)"):
        TrialBatch(np.arange(2), np.zeros((1, 2)), 30, np.arange(2))
    with pytest.raises(FlygoError, match=r"backend must be one of 'cpu'.*got 'tpu'"):
        create_backend("tpu", backend.network)
    with pytest.raises(IndexError, match="below 3000, got 3000"):
        backend.run_trials(create_trials(backend.network, 1), [3000])
