"""One individual's nervous system as a learner: stimuli in, values and actions out, dopamine to the synapses."""

import copy
from functools import cached_property
from typing import Self

import numpy as np

from flygo import randomness
from flygo.agent.action_selection import ActionSelector, Decision
from flygo.agent.calibration import calibrate_circuit
from flygo.agent.circuit import Circuit, apply_gains, compute_row_indices
from flygo.agent.circuit_selection import select_circuit
from flygo.agent.config import LESIONS, AgentConfig, TrainingStats
from flygo.agent.dopamine import (
    DopamineSpikes,
    DopamineSystem,
    Eligibility,
    compute_eligibility_traces,
    compute_mbon_factors,
)
from flygo.agent.individual import create_network, get_wiring
from flygo.agent.stimuli import deduplicate_stimuli
from flygo.agent.trials import TrialRunner
from flygo.arrays import Array, BoolArray, FloatArray, IntArray
from flygo.connectome.graph import Connectome
from flygo.simulation.network import Network
from flygo.simulation.plasticity import PlasticSynapses


class Agent:
    """Without a `circuit`, a new individual is selected and calibrated.

    Stimuli are bool[count, channel_count]. `samples` are typical ones, for calibration.
    """

    def __init__(
        self,
        connectome: Connectome,
        config: AgentConfig,
        circuit: Circuit | None = None,
        samples: BoolArray | None = None,
    ) -> None:
        self.connectome, self.config, self.stats = connectome, config, TrainingStats()
        wiring = get_wiring(connectome, config)
        network = create_network(wiring, config.seed)
        if circuit is None:
            channel_count = 1 if config.trial.hashed_projection_count else len(config.channel_names)
            circuit = select_circuit(wiring, config.seed, channel_count)
            circuit = calibrate_circuit(wiring, TrialRunner(network, circuit, config.trial), config.seed, samples)
        else:
            apply_gains(wiring, network, circuit, config.trial)
        self.circuit = circuit
        self.runner = TrialRunner(network, circuit, config.trial, "cpu")
        edges = wiring.edges_between(circuit.kenyon, circuit.mbon)
        self.plastic = PlasticSynapses(
            network.synapses,
            edges.edge_indices,
            innate=network.synapses.weights[edges.edge_indices],
            senders=compute_row_indices(circuit.kenyon, wiring.neuron_count)[edges.senders],
            receivers=compute_row_indices(circuit.mbon, wiring.neuron_count)[edges.targets],
            sender_count=len(circuit.kenyon),
        )
        self._selector = ActionSelector(len(circuit.pool_inputs), config.seed)
        self._dopamine = DopamineSystem(connectome, circuit, config.plasticity == "compartment")
        self.apply_control()

    @property
    def network(self) -> Network:
        return self.runner.network

    @cached_property
    def _id_order(self) -> IntArray:
        ids, circuit, plastic = self.connectome.ids, self.circuit, self.plastic
        order: IntArray = np.lexsort((ids[circuit.mbon[plastic.receivers]], ids[circuit.kenyon[plastic.senders]]))
        return order

    @property
    def learned_gains(self) -> FloatArray:
        """A copy of the gain of every plastic synapse, ordered by the ids of its Kenyon cell and then its MBON."""
        return self.plastic.gains[self._id_order]

    @learned_gains.setter
    def learned_gains(self, gains: FloatArray) -> None:
        reordered = np.empty_like(self.plastic.gains)
        reordered[self._id_order] = gains
        self.plastic.set_gains(reordered)

    def apply_control(self) -> None:
        """Silence the populations that `config.control` lesions, and no others."""
        self.network.clear_silencing()
        for population in LESIONS.get(self.config.control, ()):
            self.network.silence_cells(getattr(self.connectome.populations, population))

    def fork(self) -> Self:
        """Return a clone for another thread. It shares these synapses, so neither may learn while the other runs."""
        return self._clone_with_network(self.network.fork())

    def copy_untrained(self) -> Self:
        """Return the same individual with innate weights, on its own synapses."""
        clone = self._clone_with_network(self.network.fork(self.network.synapses.copy()))
        clone.plastic = self.plastic.copy_with_innate_weights(clone.network.synapses)
        clone.stats = TrainingStats()
        return clone

    def _clone_with_network(self, network: Network) -> Self:
        clone = copy.copy(self)
        clone.runner = TrialRunner(network, self.circuit, self.config.trial, self.runner.backend_name)
        return clone

    def set_backend(self, name: str, thread_count: int = 1) -> None:
        """Run trials on the back end `name`. Neither argument changes any spike, and forks use one thread."""
        self.runner = TrialRunner(self.network, self.circuit, self.config.trial, name, thread_count)

    def evaluate_stimuli(self, stimuli: BoolArray) -> FloatArray:
        """Return the value of each stimulus, from the MBON spikes of one trial."""
        return self._compute_values(self.runner.present_stimuli(stimuli, self.circuit.mbon))

    def select_action(self, stimuli: BoolArray, seed: int = 0, actions: IntArray | None = None) -> Decision:
        """Select one of the ascending `actions` (default: row indices), given one stimulus for each."""
        actions = np.arange(len(stimuli)) if actions is None else actions
        distinct, indices = deduplicate_stimuli(stimuli)
        self.network.seed_noise(seed)
        trial_indices, mbon_spikes = self._average_repeated_trials(distinct)
        values = self._compute_values(mbon_spikes)
        action, pool_actions, pool_spikes = self._selector.select_action(self.runner, actions, values[indices], seed)
        approach, avoid = self._average_by_valence(mbon_spikes)
        return Decision(
            action, actions, distinct, indices, trial_indices, approach, avoid, values, pool_actions, pool_spikes
        )

    def _average_repeated_trials(self, stimuli: BoolArray) -> tuple[IntArray, FloatArray]:
        """Present every stimulus, and again those near the highest value. Return the trials and mean MBON spikes."""
        settings, mbon = self.config.trial, self.circuit.mbon
        trial_indices, trial_counts = np.arange(len(stimuli)), np.ones((len(stimuli), 1))
        spikes = self.runner.present_stimuli(stimuli, mbon)
        for _ in range(settings.repeat_rounds):
            values = self._compute_values(spikes / trial_counts)
            repeated = np.argsort(-values, kind="stable")[: settings.max_repeated]
            repeated = repeated[values[repeated] > values.max() - settings.repeat_margin]
            if len(repeated) == 1:
                break
            spikes[repeated] += self.runner.present_stimuli(stimuli[repeated], mbon)
            trial_counts[repeated] += 1
            trial_indices = np.append(trial_indices, repeated)
        return trial_indices, spikes / trial_counts

    def _average_by_valence(self, mbon_spikes: Array) -> tuple[FloatArray, FloatArray]:
        is_approach = self.circuit.valence > 0
        return mbon_spikes[:, is_approach].mean(axis=1), mbon_spikes[:, ~is_approach].mean(axis=1)

    def _compute_values(self, mbon_spikes: Array) -> FloatArray:
        approach, avoid = self._average_by_valence(mbon_spikes)
        return (approach - avoid) / self.config.trial.spikes_per_value

    def measure_eligibility(self, stimuli: BoolArray) -> Eligibility:
        """Present each stimulus once, and return its value and traces."""
        circuit, settings = self.circuit, self.config.trial
        spikes = self.runner.present_stimuli(stimuli, np.concatenate((circuit.mbon, circuit.kenyon)))
        mbon, kenyon = spikes[:, : len(circuit.mbon)], spikes[:, len(circuit.mbon) :]
        return Eligibility(
            self._compute_values(mbon),
            compute_eligibility_traces(kenyon, settings.kenyon_fraction * len(circuit.kenyon)),
            compute_mbon_factors(mbon, settings.mbon_rate * settings.tick_count, circuit.valence),
        )

    def release_dopamine(
        self, eligibility: Eligibility, errors: FloatArray, learning_rate: float
    ) -> list[DopamineSpikes]:
        """For each row, drive the dopamine cells by its error. Only the spikes that they fire update the synapses."""
        if self.config.control == "random-dopamine":
            events = self.stats.dopamine_events + np.arange(len(errors))
            sign_seed = randomness.derive_seed(self.config.seed, "sign")
            errors = errors * np.sign(randomness.draw_uniform(sign_seed, events) - 0.5)
        totals, signals = self._dopamine.compute_signals(self.runner, errors)
        for total, traces, factors, signal in zip(
            totals, eligibility.traces, eligibility.factors, signals, strict=True
        ):
            if any(total):
                self.plastic.update_gains(traces, factors * (learning_rate * signal), 1.0)
                self.stats.dopamine_events += 1
        return totals

    def apply_dopamine(self, stimuli: BoolArray, errors: FloatArray, learning_rate: float) -> list[DopamineSpikes]:
        """Pair each stimulus with the dopamine of its prediction error, which saturates at `DOPAMINE.max_error`."""
        return self.release_dopamine(self.measure_eligibility(stimuli), errors, learning_rate)
