"""Partitioned ticks against ticks on one thread."""

import numpy as np
import pytest

from flygo.simulation import cpu_runner, partitions
from flygo.simulation.parameters import DEFAULT_PARAMETERS, SHIU_2024
from tests.simulation.backends.trials import create_clustered_network
from tests.simulation.networks import create_random_network

pytestmark = pytest.mark.slow


def run_with_every_input(network):
    """Return the spikes, the voltages and the counts of a run in which the activity rises and then dies out."""
    network.seed_noise(2)
    network.start_recording()
    network.set_drive(np.arange(0, 1500, 7)[::-1], 0.2)
    network.set_poisson_drive(np.arange(3, 1500, 7), 0.1)
    network.set_injected_current(np.array([1, 1499]), 3 * network.threshold[0])
    network.set_private_gains(np.arange(0, 4000, 5), np.full(800, 1.7))
    voltages = [network.record_voltages(tick_count, np.arange(0, 1500, 3)) for tick_count in (150, 1, 37)]
    network.set_drive(np.array([0]), 0.01)
    network.set_poisson_drive(np.array([], int), 0)
    voltages.append(network.record_voltages(1200, np.arange(0, 1500, 3)))
    recording = network.take_recording()
    return recording.offsets, recording.neurons, np.concatenate(voltages), network.counts


def force_partitions(monkeypatch, core_count):
    """Return the list to which each partitioned run appends its arrays."""
    runs = []

    def allocate_partitions(edges):
        runs.append(partitions.allocate_partitions(edges))
        return runs[-1]

    monkeypatch.setattr(cpu_runner, "MIN_PARTITIONED_TICK_COST", 200)
    monkeypatch.setattr(cpu_runner, "MIN_PARTITIONED_RUN_COST", 0)
    monkeypatch.setattr(cpu_runner, "count_cores", lambda: core_count)
    monkeypatch.setattr(cpu_runner, "allocate_partitions", allocate_partitions)
    return runs


@pytest.mark.parametrize("core_count", [1, 2, 3])
@pytest.mark.parametrize("parameters", [DEFAULT_PARAMETERS, SHIU_2024], ids=["default", "shiu2024"])
def test_spikes_and_voltages_do_not_depend_on_partitions_or_threads(monkeypatch, parameters, core_count):
    network = create_random_network(parameters=parameters)
    expected = run_with_every_input(network.fork())
    runs = force_partitions(monkeypatch, core_count)
    for actual_array, expected_array in zip(run_with_every_input(network), expected, strict=True):
        np.testing.assert_array_equal(actual_array, expected_array)
    assert len(runs) >= 3
    assert cpu_runner._busy_thread_count == 0


def test_unsorted_rows_run_on_one_thread(monkeypatch):
    network = create_clustered_network()
    expected = run_with_every_input(network.fork())
    runs = force_partitions(monkeypatch, 2)
    np.testing.assert_array_equal(run_with_every_input(network)[2], expected[2])
    assert not runs
