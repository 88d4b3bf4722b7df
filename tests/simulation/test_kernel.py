"""The kernel against a NumPy and SciPy reference implementation of the equations."""

import numpy as np
import pytest
from scipy import sparse

from flygo.simulation.parameters import DEFAULT_PARAMETERS, NOISE_PERIOD, SHIU_2024, generate_noise
from tests.simulation.networks import create_random_network, list_spikes_by_tick

NOISE = generate_noise()


def get_weight_matrix(network):
    synapses = network.synapses
    return sparse.csr_array((synapses.weights, synapses.targets, synapses.offsets), shape=(network.neuron_count,) * 2).T


def compute_reference_spikes(network, driven, rate, driven_tick_count, tick_count):
    weights, noise_index = get_weight_matrix(network), network.noise_offsets.astype(int) + network.clock
    voltage, current, spikes = np.zeros((3, network.neuron_count))
    for tick in range(-400, 1):
        voltage = 0.905 * voltage + 0.095 * NOISE[(noise_index + tick) % NOISE_PERIOD]
    raster = []
    for tick in range(1, tick_count + 1):
        current = 0.75 * current + weights @ spikes
        if tick <= driven_tick_count + 1:
            current[driven] = 0
        voltage = 0.905 * voltage + 0.095 * (current + NOISE[(noise_index + tick) % NOISE_PERIOD])
        spikes = voltage >= network.threshold
        voltage[spikes] = 0
        if tick <= driven_tick_count:
            phase = network.initial_phases[driven].astype(float)
            spikes[driven] = np.floor(phase + rate * tick) > np.floor(phase + rate * (tick - 1))
        raster.append(np.flatnonzero(spikes).tolist())
    return raster


@pytest.mark.parametrize(("driven", "seed"), [(np.arange(150), 1), (np.arange(700, 706), 2)])
def test_kernel_matches_reference_equations_spike_for_spike(driven, seed):
    network = create_random_network()
    network.seed_noise(seed)
    expected = compute_reference_spikes(network, driven, 0.25, 200, 500)
    network.start_recording()
    network.set_drive(driven, 0.25)
    network.run(77)
    network.run(123)
    network.set_drive([], 0)
    network.run(300)
    assert sum(map(len, expected)) > 1.5 * len(driven) * 50
    assert list_spikes_by_tick(network.take_recording()) == expected
    assert network.counts.sum() == sum(map(len, expected))


def test_sleeping_blocks_do_not_change_spikes():
    network, driven = create_random_network(), np.arange(700, 706)
    network.set_drive(driven, 0.25)
    network.run(10)
    network.set_drive([], 0)
    network.run(1000)
    expected = compute_reference_spikes(network, driven, 0.25, 100, 100)
    network.start_recording()
    network.set_drive(driven, 0.25)
    network.run(100)
    assert list_spikes_by_tick(network.take_recording()) == expected


def test_each_trial_starts_from_rest():
    network, driven, all_cells = create_random_network(), np.arange(150), np.arange(1500)
    spike_counts = network.run_trials(driven, np.array([[0.5] * 150, [0.25] * 150]), 30, all_cells)
    clone = network.fork()
    clone.run(30)
    expected = np.bincount(
        np.concatenate(compute_reference_spikes(clone, driven, 0.25, 30, 30)).astype(int), minlength=1500
    )
    assert spike_counts[1].tolist() == expected.tolist()


def test_resting_network_is_silent_for_a_full_noise_period():
    network = create_random_network(300)
    assert not any(compute_reference_spikes(network, [], 0, 0, 3000))
    network.run(NOISE_PERIOD)
    assert network.counts.sum() == 0


def test_silenced_cells_never_fire_even_when_driven():
    network = create_random_network()
    network.silence_cells(np.arange(100, 800))
    network.set_drive(np.arange(150), 0.5)
    network.run(100)
    assert network.counts[100:800].sum() == 0 < network.counts[800:].sum()
    network.clear_silencing()
    network.run(100)
    assert network.counts[100:150].all()
    assert network.counts[150:800].any()


def test_individual_is_independent_of_neuron_order():
    order = np.random.default_rng(1).permutation(1500)
    network, renumbered = create_random_network(), create_random_network(order=order)
    assert np.array_equal(network.threshold[order], renumbered.threshold)
    assert abs(get_weight_matrix(network).tocsr()[order][:, order] - get_weight_matrix(renumbered)).max() < 1e-6


def test_individuals_differ_by_the_stated_jitter():
    first, second = create_random_network(seed=1), create_random_network(seed=2)
    fast = first.synapses.weights != 0
    log_ratio_sd = np.log(first.synapses.weights[fast] / second.synapses.weights[fast]).std()
    assert 0.15 < log_ratio_sd < 0.30
    assert abs(get_weight_matrix(first)).sum(axis=1).max() == pytest.approx(2)
    assert 0.26 <= first.threshold.min() < first.threshold.max() <= 0.40


def test_out_of_range_cell_index_is_rejected():
    with pytest.raises(IndexError):
        create_random_network(100).set_drive([100], 0.5)


def test_background_drive_persists_through_trials_and_reset():
    network = create_random_network()
    network.set_background_drive(np.arange(10), 0.5)
    network.reset_state()
    spike_counts = network.run_trials(np.arange(5, 15), np.full((1, 10), 0.25), 40, np.arange(15))
    assert spike_counts[0].tolist() == [20] * 10 + [10] * 5
    network.set_background_drive([], 0)
    network.reset_state()
    network.run(40)
    assert network.counts.sum() == 0


def test_private_gains_act_like_scaled_weights_without_modifying_shared_ones():
    network = create_random_network()
    edges, shared_weights = np.arange(900, 0, -3), network.synapses.weights.copy()
    scaled, unmodified = network.fork(network.synapses.copy()), network.fork()
    scaled.synapses.set_weights(edges, 3 * shared_weights[edges])
    network.set_private_gains(edges, np.full(len(edges), 3.0))
    trial = np.arange(150), np.full((1, 150), 0.25), 60, np.arange(1500)
    actual = network.fork().run_trials(*trial)
    assert np.array_equal(actual, scaled.run_trials(*trial))
    assert not np.array_equal(actual, unmodified.run_trials(*trial))
    assert np.array_equal(network.synapses.weights, shared_weights)


def test_noise_above_threshold_fires_cells_without_input():
    network = create_random_network(300, parameters=DEFAULT_PARAMETERS.replace(noise_sd=0.4, synaptic_gain=0))
    network.run(500)
    network.reset_state()
    network.run(500)
    assert network.counts.sum() > 100


def test_reset_discards_delayed_spikes_and_refractory_periods():
    network = create_random_network(parameters=SHIU_2024, degree=16)
    spike_counts = network.run_trials(np.arange(150), np.full((2, 150), 0.02), 301, np.arange(1500))
    assert spike_counts[0, 150:].sum() > 100
    assert np.array_equal(spike_counts[0], spike_counts[1])


def test_appended_recording_follows_buffered_spikes():
    network = create_random_network()
    network.start_recording()
    network.set_drive(np.arange(1000), 0.5)
    network.run(200)
    first = network.take_recording()
    network.run(3)
    network.append_recording(first)
    assert list_spikes_by_tick(network.take_recording())[3:] == list_spikes_by_tick(first)
