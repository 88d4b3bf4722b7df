"""Eligibility traces, and the dopamine spikes that turn them into weight changes."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from flygo.agent.circuit import Circuit
from flygo.agent.settings import DOPAMINE
from flygo.agent.trials import TrialRunner
from flygo.arrays import FloatArray, IntArray
from flygo.connectome.compartments import compute_innervation
from flygo.connectome.graph import Connectome

INNERVATION_SCALE = 1 << 16


class Eligibility(NamedTuple):
    """The activity of some trials that dopamine can act on, with one row for each trial."""

    values: FloatArray
    traces: FloatArray
    """float[trial_count, kenyon_count]."""
    factors: FloatArray
    """float[trial_count, mbon_count]."""


class DopamineSpikes(NamedTuple):
    """The spike counts of the reward and the punishment cells."""

    pam: int = 0
    ppl1: int = 0


def sum_dopamine_spikes(spikes: Iterable[DopamineSpikes]) -> DopamineSpikes:
    return DopamineSpikes(*map(sum, zip(*spikes, strict=True)))


def compute_eligibility_traces(kenyon_spikes: IntArray, expected_active_count: float | FloatArray) -> FloatArray:
    """Normalize spike counts [trial_count, kenyon_count], so that an update does not depend on how many cells fired."""
    spikes = kenyon_spikes.astype(np.float32)
    norms = np.maximum((spikes**2).sum(axis=1, keepdims=True), expected_active_count / 4)
    traces: FloatArray = spikes * (expected_active_count / norms)
    return traces


def compute_mbon_factors(mbon_spikes: IntArray, expected_spikes: float, valence: IntArray) -> FloatArray:
    """Return each MBON's clipped relative activity times its valence, float[trial_count, mbon_count]."""
    factors: FloatArray = np.clip(mbon_spikes / expected_spikes, *DOPAMINE.mbon_factor_range) * valence
    return factors


class DopamineSystem:
    """Turns prediction errors into the spikes of PAM and PPL1 cells, and those into a signal at each MBON."""

    def __init__(self, connectome: Connectome, circuit: Circuit, uses_compartments: bool) -> None:
        self._connectome, self._circuit, self._uses_compartments = connectome, circuit, uses_compartments
        self._pam_count, self._ppl1_count = len(connectome.populations.pam), len(connectome.populations.ppl1)
        self._cells = np.concatenate((connectome.populations.pam, connectome.populations.ppl1))

    @cached_property
    def _innervation(self) -> IntArray:
        """int[dopamine cell, MBON], in units of 1 / `INNERVATION_SCALE`, so that sums are exact on any platform."""
        fractions = compute_innervation(self._connectome, self._cells, self._circuit.mbon)
        return np.rint(fractions * INNERVATION_SCALE).astype(np.int64)

    def _drive_cells(self, runner: TrialRunner, errors: FloatArray) -> IntArray:
        """Drive PAM cells for each positive error and PPL1 cells for each negative one. Return int[error, cell]."""
        signs = np.repeat([1, -1], [self._pam_count, self._ppl1_count])
        drives = np.outer(errors / DOPAMINE.max_error, signs).clip(min=0)
        return runner.drive_cells(self._cells, drives, DOPAMINE.tick_count, self._cells)

    def compute_signals(self, runner: TrialRunner, errors: FloatArray) -> tuple[list[DopamineSpikes], FloatArray]:
        """Return the spikes for each error, and the error that they deliver, float[error, MBON or 1].

        In compartments, dopamine after a stimulus depresses the synapses of its Kenyon cells, and dopamine before it
        potentiates them. A positive error is therefore PPL1 before and PAM after, and a negative one the reverse.
        """
        if self._uses_compartments:
            before, after = np.split(self._drive_cells(runner, np.concatenate((-errors, errors))), 2)
            spikes, delivered = before + after, (before - after) @ self._innervation / INNERVATION_SCALE
            totals = np.add.reduceat(spikes, [0, self._pam_count], axis=1)
            # `Eligibility.factors` carries the valence, which this cancels: the sign comes from the timing alone.
            delivered = delivered * self._circuit.valence
        else:
            totals = np.add.reduceat(self._drive_cells(runner, errors), [0, self._pam_count], axis=1)
            delivered = totals[:, :1] / self._pam_count - totals[:, 1:] / self._ppl1_count
        return [DopamineSpikes(*row) for row in totals.tolist()], delivered / DOPAMINE.tick_count * DOPAMINE.max_error
