"""The interface between agents and the code that simulates their trials."""

from dataclasses import dataclass
from typing import Protocol, TypeAlias

import numpy as np

from flygo.arrays import FloatArray, IntArray
from flygo.errors import FlygoError

SpikeCounts: TypeAlias = IntArray
"""int32[trial_count, monitored_count]."""


@dataclass(frozen=True, eq=False)
class TrialBatch:
    """Independent trials, each of which starts from rest and drives the same cells at its own rates."""

    driven_indices: IntArray
    """Distinct neuron indices, int[driven_count]."""
    rates: FloatArray
    """Spikes a tick, float[trial_count, driven_count]."""
    tick_count: int
    clock_offsets: IntArray | None = None
    """The noise clock before each trial's first tick, int[trial_count]. By default the trials follow one another
    from the network's clock."""

    def __post_init__(self) -> None:
        shape, driven_count = np.shape(self.rates), len(self.driven_indices)
        if len(shape) != 2 or shape[1] != driven_count:
            raise FlygoError(f"rates must have the shape (trial_count, {driven_count}), got {shape}.")
        if self.tick_count < 0:
            raise FlygoError(f"tick_count must not be negative, got {self.tick_count}.")
        if self.clock_offsets is not None and np.shape(self.clock_offsets) != shape[:1]:
            raise FlygoError(f"clock_offsets must have the shape {shape[:1]}, got {np.shape(self.clock_offsets)}.")

    def get_clock_offsets(self, clock: int) -> IntArray:
        """Return int64[trial_count]: `clock_offsets`, or else consecutive offsets that start at `clock`."""
        if self.clock_offsets is None:
            return clock + self.tick_count * np.arange(len(self.rates), dtype=np.int64)
        return np.array(self.clock_offsets, np.int64)


class SimulationBackend(Protocol):
    """Runs trials on one `Network`, with the spikes of `Network.run_trials`. Each thread needs its own."""

    name: str

    def run_trials(self, trials: TrialBatch, monitored_indices: IntArray) -> SpikeCounts:
        """Return each trial's spike counts of the monitored neurons.

        The network's silencing and background drive apply, and its counts and recording receive every spike. It is
        left undriven and at rest, with its clock at the end of the last trial.
        """
        ...
