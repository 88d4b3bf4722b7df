"""The three kinds of trial that a decision circuit runs, each from rest."""

import numpy as np

from flygo.agent.circuit import Circuit
from flygo.agent.settings import SELECTION, TrialSettings
from flygo.agent.stimuli import compute_projection_rates
from flygo.arrays import BoolArray, FloatArray, IntArray
from flygo.simulation.backends import TrialBatch, create_backend
from flygo.simulation.network import Network


class TrialRunner:
    """Without a `backend_name`, trials run on the reference kernel and leave `network` as the last one ended."""

    def __init__(
        self,
        network: Network,
        circuit: Circuit,
        settings: TrialSettings,
        backend_name: str | None = None,
        thread_count: int = 1,
    ) -> None:
        self.network, self.circuit, self.settings, self.backend_name = network, circuit, settings, backend_name
        self._backend = create_backend(backend_name, network, thread_count) if backend_name else None

    def drive_cells(self, cells: IntArray, rates: FloatArray, tick_count: int, monitored: IntArray) -> IntArray:
        """Run one trial for each row of `rates`. Return spike counts, int32[trial_count, len(monitored)]."""
        if self._backend is None:
            return self.network.run_trials(cells, rates, tick_count, monitored)
        return self._backend.run_trials(TrialBatch(cells, rates, tick_count), monitored)

    def present_stimuli(self, stimuli: BoolArray, monitored: IntArray) -> IntArray:
        """Return spike counts, int32[stimulus_count, len(monitored)]."""
        rates = compute_projection_rates(stimuli, self.circuit.projection_channels, self.settings)
        return self.drive_cells(self.circuit.projection, rates, self.settings.tick_count, monitored)

    def drive_pools(self, drives: FloatArray) -> IntArray:
        """Run one trial for each row of `drives` (1 is full drive). Return descending spikes, int[trials, pools]."""
        inputs, descending = self.circuit.pool_inputs, self.circuit.pool_descending
        rates = np.repeat(SELECTION.input_rate * drives, inputs.shape[1], axis=1)
        spikes = self.drive_cells(inputs.ravel(), rates, SELECTION.tick_count, descending.ravel())
        totals: IntArray = spikes.reshape(len(drives), *descending.shape).sum(axis=2)
        return totals
