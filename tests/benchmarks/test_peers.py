"""The search that brings simulators to one firing rate."""

import numpy as np
import pytest

from flygo.benchmarks import peers
from flygo.simulation.parameters import DEFAULT_PARAMETERS, SHIU_2024
from tests.simulation.networks import create_random_network


@pytest.mark.slow
@pytest.mark.parametrize("parameters", [DEFAULT_PARAMETERS, SHIU_2024], ids=["default", "shiu2024"])
@pytest.mark.parametrize("spikes_per_s", [0, 3000, 40_000])
def test_drive_is_adjusted_to_the_requested_spike_rate(parameters, spikes_per_s):
    simulator = peers.create_flygo_simulator(create_random_network(parameters=parameters))
    timing = peers.measure_at_spike_rate(simulator, np.arange(0, 1500, 5), spikes_per_s, 0.4)
    assert timing.spike_count == pytest.approx(spikes_per_s, rel=0.05)
