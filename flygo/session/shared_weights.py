"""Lets many flies of one individual share one network, so that each costs only its learned gains.

A batch of trials waits for its turn, loads its fly's gains, noise clock and manipulations into the network and runs, so
every fly gets exactly the spikes that it would have alone.
"""

import copy
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Self, cast

import numpy as np

from flygo.agent.agent import Agent
from flygo.agent.config import TrainingStats
from flygo.agent.trials import TrialRunner
from flygo.arrays import FloatArray, IntArray
from flygo.session.playback import concatenate_recordings
from flygo.simulation.network import NO_CELLS, Network, SpikeRecording
from flygo.simulation.plasticity import PlasticSynapses
from flygo.simulation.synapses import Synapses


class _DetachedWeights:
    """Stands in for `Synapses` so that a fly's learning changes its own gains and not the shared network."""

    def __init__(self, edge_count: int) -> None:
        self.weights = np.empty(edge_count, np.float32)

    def declare_plastic_edges(self, edge_indices: IntArray) -> FloatArray:
        return self.weights


class NetworkContext:
    """Stands in for a fly's `Network`: it holds the state that outlasts a trial, and no state of any neuron."""

    def __init__(self) -> None:
        self.clock = 0
        self.noise_seed: int | None = None
        """If set, it replaces `clock` at the next trial."""
        self.silenced: IntArray = NO_CELLS
        self.background_drive: tuple[IntArray, float] = (NO_CELLS, 0.0)
        self.recordings: list[SpikeRecording] | None = None

    def fork(self) -> "NetworkContext":
        clone = NetworkContext()
        clone.silenced, clone.background_drive = self.silenced, self.background_drive
        return clone

    def seed_noise(self, seed: int) -> None:
        self.noise_seed = seed

    def silence_cells(self, cells: IntArray) -> None:
        self.silenced = np.union1d(self.silenced, cells)

    def clear_silencing(self) -> None:
        self.silenced = NO_CELLS

    def set_background_drive(self, cells: IntArray, spikes_per_tick: float) -> None:
        self.background_drive = (cells, spikes_per_tick)

    def start_recording(self) -> None:
        self.recordings = []

    def take_recording(self) -> SpikeRecording:
        recordings, self.recordings = self.recordings or [], []
        return concatenate_recordings(recordings)


class SharedIndividual:
    """Takes ownership of `agent`, which must not run trials of its own afterwards."""

    def __init__(self, agent: Agent) -> None:
        self.agent = agent
        self._recording_agent = agent.fork()
        self._recording_agent.network.start_recording()
        self._queue = ThreadPoolExecutor(1, "shared trials")
        """First come, first served, so that neither a long search nor a training run starves another fly."""

    def create_untrained_agent(self) -> "SharedAgent":
        return SharedAgent(self)

    def run_trials(
        self, context: NetworkContext, gains: FloatArray, run: Callable[[TrialRunner], IntArray]
    ) -> IntArray:
        return self._queue.submit(self._run_in_context, context, gains, run).result()

    def _run_in_context(
        self, context: NetworkContext, gains: FloatArray, run: Callable[[TrialRunner], IntArray]
    ) -> IntArray:
        runner = (self.agent if context.recordings is None else self._recording_agent).runner
        network = runner.network
        if not np.array_equal(gains, self.agent.plastic.gains):
            self.agent.plastic.set_gains(gains)
        if not np.array_equal(context.silenced, network.silenced):
            network.clear_silencing()
            network.silence_cells(context.silenced)
        if len(context.background_drive[0]) or len(network.background_cells):
            network.set_background_drive(*context.background_drive)
        network.clock = context.clock
        if context.noise_seed is not None:
            network.seed_noise(context.noise_seed)
        spike_counts = run(runner)
        context.clock, context.noise_seed = network.clock, None
        if context.recordings is not None:
            context.recordings.append(network.take_recording())
        return spike_counts


class _SharedTrialRunner(TrialRunner):
    def __init__(self, context: NetworkContext, individual: SharedIndividual, plastic: PlasticSynapses) -> None:
        super().__init__(cast(Network, context), individual.agent.circuit, individual.agent.config.trial)
        self._context, self._individual, self._plastic = context, individual, plastic

    def drive_cells(self, cells: IntArray, rates: FloatArray, tick_count: int, monitored: IntArray) -> IntArray:
        return self._individual.run_trials(
            self._context, self._plastic.gains, lambda runner: runner.drive_cells(cells, rates, tick_count, monitored)
        )


class SharedAgent(Agent):
    def __init__(self, individual: SharedIndividual) -> None:
        template, plastic = individual.agent, individual.agent.plastic
        vars(self).update(vars(template), _id_order=template._id_order)
        self._individual, self.stats = individual, TrainingStats()
        self.plastic = PlasticSynapses(
            cast(Synapses, _DetachedWeights(len(plastic.gains))),
            np.arange(len(plastic.gains)),
            plastic.innate,
            plastic.senders,
            plastic.receivers,
            len(template.circuit.kenyon),
        )
        self.runner = _SharedTrialRunner(NetworkContext(), individual, self.plastic)
        self.apply_control()

    def copy_untrained(self) -> Self:
        return type(self)(self._individual)

    def _clone_with_network(self, network: Network) -> Self:
        clone = copy.copy(self)
        clone.runner = _SharedTrialRunner(cast(NetworkContext, network), self._individual, self.plastic)
        return clone
