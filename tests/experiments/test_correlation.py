import numpy as np
import pytest

from flygo.connectome.labels import Labels
from flygo.experiments.correlation import Correlator
from flygo.simulation.network import SpikeRecording

NEURON_COUNT, TICK_COUNT = 300, 1500
GROUPS = Labels.from_texts(["early"] * 100 + ["late"] * 150 + ["mute"] * 50)
SPIKE_PROBABILITIES = np.concatenate([np.linspace(0.01, 0.3, 250), np.zeros(50)])


def generate_raster(seed, tick_count=TICK_COUNT):
    return np.random.default_rng(seed).random((tick_count, NEURON_COUNT)) < SPIKE_PROBABILITIES


def create_recording(spikes):
    return SpikeRecording(np.concatenate([[0], np.cumsum(spikes.sum(1))]), np.nonzero(spikes)[1])


def pool_rasters(*pairs, lags=False):
    correlator = Correlator(GROUPS, lags)
    for first, second in pairs:
        correlator.add_recordings(create_recording(first), create_recording(second))
    return correlator


def test_both_coefficients_agree_with_numpy():
    first = generate_raster(1)
    second = np.where(np.random.default_rng(2).random(first.shape) < 0.5, first, generate_raster(3))
    result = pool_rasters((first, second)).compute_result()

    def compute_expected_r(cells, changes):
        rates = [spikes[:, cells].reshape(-1, 25, len(cells)).sum(1) for spikes in (first, second)]
        rates = [np.diff(each, axis=0) for each in rates] if changes else rates
        return np.corrcoef(*((each - each.mean(1, keepdims=True)).ravel() for each in rates))[0, 1]

    assert result.structural_r == pytest.approx(compute_expected_r(np.arange(250), False))
    assert result.fluctuation_r == pytest.approx(compute_expected_r(np.arange(250), True))
    assert result.populations["late"].fluctuation_r == pytest.approx(compute_expected_r(np.arange(100, 250), True))
    assert result.fluctuation_r > result.fluctuation_band[1]
    assert result.active_share == pytest.approx(250 / 300)
    assert result.populations["mute"].structural_r is None


@pytest.mark.slow
def test_unrelated_spikes_fall_within_the_chance_band_nineteen_times_in_twenty():
    pairs = [
        [
            (generate_raster([trial, position, 0], 600), generate_raster([trial, position, 1], 600))
            for position in range(3)
        ]
        for trial in range(60)
    ]
    results = [pool_rasters(*positions).compute_result() for positions in pairs]
    inside = [each.fluctuation_band[0] <= each.fluctuation_r <= each.fluctuation_band[1] for each in results]
    assert sum(inside) >= 52
    assert all(each.fluctuation_band[1] < 0.05 and each.structural_r > 0.5 for each in results)


@pytest.mark.parametrize("other", [generate_raster(1), np.zeros((TICK_COUNT, NEURON_COUNT), bool)])
def test_correlation_with_a_silent_network_is_undefined(other):
    correlator = pool_rasters((np.zeros((TICK_COUNT, NEURON_COUNT), bool), other), lags=True)
    result = correlator.compute_result()
    assert (result.structural_r, result.fluctuation_r, result.fluctuation_band) == (None, None, None)
    assert correlator.find_peak_lagged_r() is None


@pytest.mark.parametrize("lag_ticks", [160, -335])
def test_time_shifts_find_a_lagged_correlation(lag_ticks):
    correlator = pool_rasters((generate_raster(1), np.roll(generate_raster(1), lag_ticks, axis=0)), lags=True)
    r, lag_s = correlator.find_peak_lagged_r()
    assert abs(correlator.compute_result().fluctuation_r) < 0.05
    assert r > 0.97
    assert lag_s == pytest.approx(lag_ticks * 0.002)
