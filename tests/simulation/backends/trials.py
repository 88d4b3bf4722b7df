"""A generated network and trials on it, for the tests of every back end."""

import numpy as np

from flygo.simulation.backends import TrialBatch
from flygo.simulation.network import Network
from flygo.simulation.parameters import DEFAULT_PARAMETERS
from flygo.simulation.synapses import Synapses


def create_clustered_network(neuron_count=3000, parameters=DEFAULT_PARAMETERS):
    """Half of all edges end in the first tenth of the neurons, which has little effect on the others.

    Rows are unsorted and repeat targets.
    """
    generator = np.random.default_rng(1)
    degrees = generator.integers(0, 60, neuron_count)
    degrees[: neuron_count // 50] *= 8
    edge_count = degrees.sum()
    targets = generator.integers(0, generator.choice([neuron_count // 10, neuron_count], edge_count), dtype=np.int32)
    is_peripheral = np.minimum(targets, np.repeat(np.arange(neuron_count), degrees)) >= neuron_count // 10
    synapse_counts = np.ceil(generator.pareto(1.5, edge_count) * 3).clip(1, 500) + 60 * is_peripheral
    signs = generator.choice([1, -1, 0], neuron_count, p=[0.66, 0.3, 0.04])
    ids = generator.choice(10**18, neuron_count)
    offsets = np.concatenate(([0], np.cumsum(degrees)))
    synapses = Synapses(offsets, targets, synapse_counts.astype(np.uint16), signs, ids, 5, parameters)
    return Network(synapses, ids, 5, parameters)


def create_trials(network, trial_count, seed=0, tick_count=30, max_rate=0.4):
    """Drive a random half of the neurons with the most edges on each trial, in descending order."""
    generator = np.random.default_rng(seed)
    driven = np.arange(network.neuron_count // 50)[::-1]
    rates = generator.uniform(-max_rate, max_rate, (trial_count, len(driven))).clip(0)
    return TrialBatch(driven, rates, tick_count)


def run_reference_trials(network, trials, monitored):
    """Return the spike counts from a fork of `network`, and the fork, which has recorded the spikes."""
    reference = network.fork()
    reference.start_recording()
    rows = []
    for rates, clock in zip(trials.rates, trials.get_clock_offsets(network.clock), strict=True):
        reference.clock = int(clock)
        rows.append(reference.run_trials(trials.driven_indices, rates[None], trials.tick_count, monitored)[0])
    return np.array(rows), reference


def assert_matches_reference(backend, trials):
    """Compare every neuron's count on each trial, the total counts and the clock. Return the counts."""
    network = backend.network
    monitored = np.arange(network.neuron_count)
    expected, reference = run_reference_trials(network, trials, monitored)
    network.clear_counts()
    np.testing.assert_array_equal(backend.run_trials(trials, monitored), expected)
    np.testing.assert_array_equal(network.counts, reference.counts)
    assert network.clock == reference.clock
    return expected
