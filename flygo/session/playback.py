"""Plays one network's recorded spikes back over time, and accumulates them for frames and samples."""

import zlib
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from flygo.agent.action_selection import Decision
from flygo.arrays import IntArray
from flygo.connectome.labels import Labels
from flygo.physics.world import PERIOD_S
from flygo.protocol.messages import FiringRates
from flygo.simulation.network import SpikeRecording
from flygo.simulation.parameters import TICK_S


def concatenate_recordings(recordings: Sequence[SpikeRecording]) -> SpikeRecording:
    spike_counts = np.concatenate([[0], *(np.diff(recording.offsets) for recording in recordings)])
    neurons = np.concatenate([np.zeros(0, np.int32), *(recording.neurons for recording in recordings)])
    return SpikeRecording(np.cumsum(spike_counts), neurons)


@dataclass
class PlaybackSegment:
    """A recording that was computed at once and is shown over time."""

    recording: SpikeRecording
    phase: Literal["looking", "glancing", "learning"]
    decision: Decision | None = None
    trial_tick_count: int = 1
    shown_periods: int = 0
    shown_ticks: int = 0

    @property
    def trial_index(self) -> int:
        return self.shown_ticks // self.trial_tick_count

    def get_presented_actions(self) -> list[int]:
        """Return the actions that share the stimulus of the current trial; none during action selection."""
        if self.decision is None or self.trial_index >= len(self.decision.trial_indices):
            return []
        is_presented = self.decision.stimulus_indices == self.decision.trial_indices[self.trial_index]
        return list(self.decision.actions[is_presented].tolist())

    def get_known_values(self) -> dict[int, float]:
        """Return the values of the actions whose first trial has been shown."""
        assert self.decision is not None
        is_known = self.decision.stimulus_indices < self.trial_index
        return dict(zip(self.decision.actions[is_known].tolist(), self.decision.values[is_known].tolist(), strict=True))


class SpikePlayback:
    def __init__(self, groups: Labels) -> None:
        self._groups = groups
        self._group_sizes = np.maximum(np.bincount(groups.codes, minlength=len(groups.names)), 1)
        self._dopamine_groups = [groups.names.index("pam"), groups.names.index("ppl1")]
        self.segments: deque[PlaybackSegment] = deque()
        self._has_fired = np.zeros(len(groups.codes), bool)
        self._frame_counts, self._sample_counts = np.zeros((2, len(groups.names)), np.int64)
        self._move_counts = np.zeros((2, len(groups.codes)), np.int32)
        """Each neuron's spikes during the current move and the previous one."""
        self._move_durations_s = np.zeros(2)

    def add_spikes(self, neurons: IntArray) -> None:
        if len(neurons):
            self._has_fired[neurons] = True
            np.add.at(self._move_counts[0], neurons, np.int32(1))
            group_counts = np.bincount(self._groups.codes[neurons], minlength=len(self._group_sizes))
            self._frame_counts += group_counts
            self._sample_counts += group_counts

    def play_period(self, fraction: float) -> None:
        """Show the current period up to `fraction` of it. At 1 the next period begins."""
        if self.segments:
            segment = self.segments[0]
            start, segment.shown_ticks = (
                segment.shown_ticks,
                int((segment.shown_periods + fraction) * PERIOD_S / TICK_S),
            )
            self.add_spikes(segment.recording.get_spikes_between(start, segment.shown_ticks))
            segment.shown_periods += fraction == 1
            if fraction == 1 and segment.shown_ticks >= segment.recording.tick_count:
                self.segments.popleft()
        self._move_durations_s[0] += PERIOD_S * (fraction == 1)

    def finish_move(self) -> float:
        """Return the mean rate of all neurons since the last call, in Hz."""
        self._move_counts[1], self._move_durations_s[1] = self._move_counts[0], self._move_durations_s[0]
        self._move_counts[0], self._move_durations_s[0] = 0, 0.0
        return float(self._move_counts[1].mean() / max(self._move_durations_s[1], TICK_S))

    def get_rate_hz(self, neuron: int) -> float:
        return float(self._move_counts[:, neuron].sum() / max(self._move_durations_s.sum(), TICK_S))

    def take_spikes(self) -> tuple[bytes, int, int]:
        """Return the `spikes`, `reward` and `punishment` of a frame, and start the next."""
        spikes = zlib.compress(np.packbits(self._has_fired, bitorder="little").tobytes(), 1)
        reward, punishment = self._frame_counts[self._dopamine_groups].tolist()
        self._has_fired.fill(False)
        self._frame_counts.fill(0)
        return spikes, reward, punishment

    def take_rates(self, duration_s: float) -> FiringRates:
        rates_hz = self._sample_counts / self._group_sizes / duration_s
        mean_hz = float(self._sample_counts.sum() / len(self._has_fired) / duration_s)
        self._sample_counts.fill(0)
        return FiringRates(mean_hz, dict(zip(self._groups.names, rates_hz.tolist(), strict=True)))
