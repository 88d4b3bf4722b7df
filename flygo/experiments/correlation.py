"""The correlation between two networks' spikes while they evaluate the same position.

Spikes are counted in bins, over the neurons that fired in either brain. The structural r correlates the two rate
vectors across neurons, and the fluctuation r their differences from one bin to the next. Both are pooled over bins and
positions. The chance band holds 95% of the values that come from pairing each bin with one from another moment.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from flygo import randomness
from flygo.arrays import FloatArray, IntArray
from flygo.connectome.labels import Labels
from flygo.simulation.network import SpikeRecording
from flygo.simulation.parameters import TICK_S


@dataclass(frozen=True)
class BinningSettings:
    bin_ticks: int = 25
    chance_sample_count: int = 400
    min_chance_shift_bins: int = 2
    """Changes one bin apart share a bin, so they are no sample of chance."""
    max_lag_ticks: int = 500
    lag_step_ticks: int = 5


BINNING = BinningSettings()
STRUCTURAL, FLUCTUATION = 0, 1


@dataclass(frozen=True)
class CorrelationPair:
    """None means undefined: a brain was silent, or nothing varied."""

    structural_r: float | None
    fluctuation_r: float | None


@dataclass(frozen=True)
class Correlation(CorrelationPair):
    structural_band: tuple[float, float] | None
    fluctuation_band: tuple[float, float] | None
    active_share: float
    """Of all neurons, those that fired in either brain; the mean over positions."""
    populations: dict[str, CorrelationPair]


class _Moments(NamedTuple):
    """Centred sums over neurons, for each pair of bins and for each brain's own bins."""

    between: FloatArray
    first: FloatArray
    second: FloatArray

    def get_sums_at_lag(self, lag_bins: int) -> FloatArray:
        """Return the three sums, with the second network's bins shifted by `lag_bins`."""
        second_start, first_start = max(lag_bins, 0), max(-lag_bins, 0)
        first, second = self.first[first_start : max(len(self.first) - second_start, 0)], self.second[second_start:]
        return np.array([np.trace(self.between, lag_bins), first.sum(), second[: len(first)].sum()])


def _compute_moments(first: FloatArray, second: FloatArray) -> _Moments:
    """Both arrays are float[neuron_count, bin_count]. Counts are summed before centring, which keeps sums exact."""
    count = max(len(first), 1)
    first_sums, second_sums = first.sum(0, np.float64), second.sum(0, np.float64)
    return _Moments(
        first.T @ second - np.outer(first_sums, second_sums) / count,
        np.einsum("nb,nb->b", first, first) - first_sums**2 / count,
        np.einsum("nb,nb->b", second, second) - second_sums**2 / count,
    )


def _compute_r(sums: FloatArray) -> float | None:
    between, first, second = sums
    return float(np.clip(between / np.sqrt(first * second), -1, 1)) if min(first, second) > 1e-6 else None


def _bin_spikes(
    recording: SpikeRecording, row_indices: IntArray, row_count: int, bins: int, start_tick: int = 0
) -> FloatArray:
    """Return spike counts, float32[row_count, bins]."""
    counts = np.empty((bins, row_count), np.float32)
    for index in range(bins):
        start = start_tick + index * BINNING.bin_ticks
        counts[index] = np.bincount(
            row_indices[recording.get_spikes_between(start, start + BINNING.bin_ticks)], minlength=row_count
        )
    return counts.T


class Correlator:
    """Pools positions. With `lags`, it also looks for the time shift at which the fluctuations agree most."""

    def __init__(self, groups: Labels, lags: bool = False) -> None:
        self._groups = groups
        self._by_group = np.argsort(groups.codes, kind="stable")
        max_lag, step = BINNING.max_lag_ticks, BINNING.lag_step_ticks
        self._lag_sums = {lag: np.zeros(3) for lag in range(-max_lag, max_lag + 1, step)} if lags else {}
        self.clear()

    @property
    def position_count(self) -> int:
        return len(self._active_fractions)

    def clear(self) -> None:
        self._sums = np.zeros((2, 3))
        self._group_sums = np.zeros((len(self._groups.names), 2, 3))
        self._chance = np.zeros((2, BINNING.chance_sample_count))
        self._active_fractions: list[float] = []
        for sums in self._lag_sums.values():
            sums.fill(0)

    def add_recordings(self, first: SpikeRecording, second: SpikeRecording) -> None:
        """Add one position. Only the interval that both recordings cover is used; one too short is skipped."""
        bins = min(first.tick_count, second.tick_count) // BINNING.bin_ticks
        if bins <= 2 * BINNING.min_chance_shift_bins:
            return
        has_fired = np.zeros(len(self._groups.codes), bool)
        for recording in (first, second):
            has_fired[recording.get_spikes_between(0, bins * BINNING.bin_ticks)] = True
        active = self._by_group[has_fired[self._by_group]]
        row_indices = np.full(len(has_fired), len(active), np.int32)  # Neurons that fire only later go to a spare row.
        row_indices[active] = np.arange(len(active))
        ends = np.cumsum(np.bincount(self._groups.codes[active], minlength=len(self._groups.names)))

        def count_spikes(recording: SpikeRecording, start_tick: int = 0) -> FloatArray:
            return _bin_spikes(recording, row_indices, len(active) + 1, bins, start_tick)[:-1]

        rates = count_spikes(first), count_spikes(second)
        differences = np.diff(rates[0]), np.diff(rates[1])
        self._accumulate_moments(STRUCTURAL, *rates, ends)
        self._accumulate_moments(FLUCTUATION, *differences, ends)
        for offset in range(0, BINNING.bin_ticks, BINNING.lag_step_ticks) if self._lag_sums else ():
            moments = _compute_moments(differences[0], np.diff(count_spikes(second, offset)))
            for lag, sums in self._lag_sums.items():
                if lag % BINNING.bin_ticks == offset:
                    sums += moments.get_sums_at_lag(lag // BINNING.bin_ticks)
        self._active_fractions.append(len(active) / len(has_fired))

    def _accumulate_moments(self, kind: int, first: FloatArray, second: FloatArray, group_ends: IntArray) -> None:
        moments = _compute_moments(first, second)
        self._sums[kind] += moments.get_sums_at_lag(0)
        bins, min_shift = np.arange(first.shape[1]), BINNING.min_chance_shift_bins
        shifted = moments.between[bins, (bins + bins[min_shift : len(bins) - min_shift + 1, None]) % len(bins)].sum(1)
        seed = randomness.derive_seed("chance", self.position_count)
        self._chance[kind] += shifted[
            randomness.draw_permutation(seed, np.arange(BINNING.chance_sample_count)) % len(shifted)
        ]
        for group, (start, end) in enumerate(zip([0, *group_ends], group_ends, strict=False)):
            self._group_sums[group, kind] += _compute_moments(first[start:end], second[start:end]).get_sums_at_lag(0)

    def compute_result(self) -> Correlation:
        return Correlation(
            structural_r=_compute_r(self._sums[STRUCTURAL]),
            fluctuation_r=_compute_r(self._sums[FLUCTUATION]),
            structural_band=self._compute_chance_band(STRUCTURAL),
            fluctuation_band=self._compute_chance_band(FLUCTUATION),
            active_share=float(np.mean(self._active_fractions or [0.0])),
            populations={
                name: CorrelationPair(_compute_r(sums[STRUCTURAL]), _compute_r(sums[FLUCTUATION]))
                for name, sums in zip(self._groups.names, self._group_sums, strict=True)
            },
        )

    def find_peak_lagged_r(self) -> tuple[float, float] | None:
        """Return the fluctuation r of largest magnitude over time shifts, and the second network's lag in seconds."""
        lagged = [(r, lag * TICK_S) for lag, sums in self._lag_sums.items() if (r := _compute_r(sums)) is not None]
        return max(lagged, key=lambda pair: abs(pair[0]), default=None)

    def _compute_chance_band(self, kind: int) -> tuple[float, float] | None:
        if _compute_r(self._sums[kind]) is None:
            return None
        low, high = np.percentile(self._chance[kind], [2.5, 97.5]) / np.sqrt(self._sums[kind, 1:].prod())
        return float(low), float(high)
