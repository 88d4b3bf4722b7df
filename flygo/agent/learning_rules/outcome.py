"""The "outcome" reward: learning from the result of the episode alone, with no evaluator."""

from dataclasses import dataclass

import numpy as np

from flygo.agent.action_selection import Decision
from flygo.agent.agent import Agent
from flygo.agent.dopamine import DopamineSpikes, Eligibility
from flygo.agent.fly import Fly
from flygo.agent.learning_rules.protocol import Example
from flygo.agent.settings import DOPAMINE
from flygo.agent.stimuli import deduplicate_stimuli, pack_stimuli
from flygo.arrays import BoolArray, FloatArray


@dataclass(frozen=True)
class OutcomeSettings:
    initial_rate: float = 0.15
    rate_halving_games: int = 400
    fine_tuning_rate: float = 0.012
    """For an agent that has had a teacher. Results are noisy, and a higher rate would undo that training."""
    win_value: float = 0.6
    """A loss has the negative of it."""
    discount: float = 0.7
    """For each of the agent's own moves."""
    trace_decay: float = 0.9
    """The lambda of TD(lambda)."""
    temporal_fraction: float = 0.04
    """The fraction of the learning rate that applies to the temporal-difference error."""
    contrast_decay: float = 0.85
    regret_decay: float = 0.3
    """For the actions left to the opponent, of which only the last few decided the game."""
    value_noise: float = 0.015
    """The scale of the noise in a difference of two values."""


OUTCOME = OutcomeSettings()


class ContrastiveTrace:
    """Two eligibility traces that span an episode: of the selected stimuli, and of their best alternatives."""

    def __init__(self, agent: Agent, decay: float = OUTCOME.contrast_decay) -> None:
        self._agent, self._decay = agent, decay
        self._traces = np.zeros((2, len(agent.circuit.kenyon)), np.float32)

    def add_choice(self, selected: BoolArray, stimuli: BoolArray, values: FloatArray) -> Eligibility:
        """Present `selected` and the highest-valued other stimulus. Return the eligibility of `selected`.

        The pair is weighted by the agent's preference for the alternative in these two trials.
        """
        alternative = stimuli[np.where((stimuli == selected).all(axis=1), -np.inf, values).argmax()]
        eligibility = self._agent.measure_eligibility(np.array([selected, alternative]))
        weight = (1 + np.tanh((eligibility.values[1] - eligibility.values[0]) / (2 * OUTCOME.value_noise))) / 2
        self._traces = self._decay * self._traces + weight * eligibility.traces
        return Eligibility(*(part[:1] for part in eligibility))

    def apply_reward(self, reward: float, learning_rate: float) -> None:
        """A positive `reward`, at most 1, reinforces the selected stimuli and punishes the alternatives."""
        factors = np.tile(self._agent.circuit.valence, (2, 1)).astype(np.float32)
        errors = reward * DOPAMINE.max_error * np.array([1, -1])
        eligibility = Eligibility(np.zeros(2), self._traces, factors)
        self._agent.release_dopamine(eligibility, errors, learning_rate / DOPAMINE.max_error)


class OutcomeRule:
    """TD(lambda) on the values of the moves played, with traces that span the episode.

    That alone learns no defence: an agent blocks only when it is losing, so blocking predicts a loss. The advantage
    therefore also reinforces each choice against its best alternative, and after a loss an agent without a teacher
    imitates the winner's moves, both as the winner's stimuli and as its own one move earlier.
    """

    def __init__(self, fly: Fly) -> None:
        self._agent = agent = fly.agent
        self.observes_opponent = not (len(fly.replay_buffer.rows) or fly.stats.positions)
        self._trace = np.zeros((1, len(agent.circuit.kenyon)), np.float32)
        self._last_eligibility: Eligibility | None = None
        self._last_choice: tuple[Example, BoolArray] | None = None
        self._own_choices, self._opponent_choices = ContrastiveTrace(agent), ContrastiveTrace(agent)
        self._missed_blocks = ContrastiveTrace(agent, OUTCOME.regret_decay)
        self._value_cache: dict[bytes, float] = {}

    def _get_learning_rate(self) -> float:
        if not self.observes_opponent:
            return OUTCOME.fine_tuning_rate
        return OUTCOME.initial_rate / (1 + self._agent.stats.games / OUTCOME.rate_halving_games)

    def learn_from_decision(self, example: Example, decision: Decision, step: int) -> DopamineSpikes:
        self._value_cache |= zip(pack_stimuli(example.stimuli).tolist(), decision.values.tolist(), strict=True)
        selected = decision.stimuli[decision.get_stimulus_index(decision.action)]
        eligibility = self._own_choices.add_choice(selected, example.stimuli, decision.values)
        spikes = self._apply_temporal_difference(OUTCOME.discount * float(eligibility.values[0]))
        self._trace = OUTCOME.discount * OUTCOME.trace_decay * self._trace + eligibility.traces
        self._last_eligibility, self._last_choice = eligibility, (example, selected)
        return spikes

    def learn_from_opponent(self, example: Example, action: int) -> None:
        if self._last_choice and (index := self._last_choice[0].find_index(action)) is not None:
            last_example, selected = self._last_choice
            self._missed_blocks.add_choice(last_example.stimuli[index], selected[None], np.zeros(1))
        if (index := example.find_index(action)) is not None:
            self._opponent_choices.add_choice(example.stimuli[index], example.stimuli, self._get_values(example))

    def _get_values(self, example: Example) -> FloatArray:
        distinct, indices = deduplicate_stimuli(example.stimuli)
        keys = pack_stimuli(distinct)
        is_new = np.array([key not in self._value_cache for key in keys.tolist()])
        new_values = self._agent.evaluate_stimuli(distinct[is_new])
        self._value_cache |= zip(keys[is_new].tolist(), new_values.tolist(), strict=True)
        return np.array([self._value_cache[key] for key in keys[indices].tolist()])

    def finish_episode(self, score: float, advantage: float) -> None:
        self._apply_temporal_difference(OUTCOME.win_value * (2 * score - 1))
        self._own_choices.apply_reward(advantage, 2 * self._get_learning_rate())
        if score == 0 and self.observes_opponent:
            self._opponent_choices.apply_reward(1, self._get_learning_rate())
            self._missed_blocks.apply_reward(1, self._get_learning_rate())

    def _apply_temporal_difference(self, target: float) -> DopamineSpikes:
        """Apply the difference between `target` and the last move's value to the episode's trace."""
        if (last := self._last_eligibility) is None:
            return DopamineSpikes()
        # These errors span twice the range that the dopamine cells can encode.
        errors, rate = (target - last.values) / 2, 2 * OUTCOME.temporal_fraction * self._get_learning_rate()
        return self._agent.release_dopamine(last._replace(traces=self._trace), errors, rate)[0]
