"""The default "error" reward: the softmax cross-entropy gradient of the teacher's choice, delivered as dopamine."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from flygo.agent.action_selection import Decision
from flygo.agent.agent import Agent
from flygo.agent.dopamine import DopamineSpikes, sum_dopamine_spikes
from flygo.agent.learning_rules.protocol import Example
from flygo.agent.settings import DOPAMINE
from flygo.agent.stimuli import deduplicate_stimuli
from flygo.arrays import BoolArray, FloatArray, IntArray


@dataclass(frozen=True)
class RankingSettings:
    initial_rate: float = 0.2
    rate_halving_positions: int = 3000
    value_temperature: float = 0.06
    rewarded_count: int = 2
    punished_count: int = 3
    min_error: float = 0.03
    """A position whose probabilities are this close to the teacher's releases no dopamine."""
    centring_weight: float = 0.05
    """Draws the values towards 0, which keeps the MBONs within their dynamic range."""


RANKING = RankingSettings()


def compute_learning_rate(position_count: int) -> float:
    return RANKING.initial_rate / (1 + position_count / RANKING.rate_halving_positions)


def compute_softmax(values: FloatArray, temperature: float) -> FloatArray:
    # Rounding keeps the platform's exponential function out of the result.
    weights = np.round(np.exp((values - values.max()) / temperature), 6)
    probabilities: FloatArray = weights / weights.sum()
    return probabilities


def compute_targets(scores: FloatArray, stimulus_indices: IntArray) -> FloatArray:
    """Return a probability for each distinct stimulus: equal among those of the highest-scored actions, else 0."""
    is_best = np.bincount(stimulus_indices, scores == scores.max()) > 0
    probabilities: FloatArray = is_best / is_best.sum()
    return probabilities


def compute_errors(values: FloatArray, target_probabilities: FloatArray) -> FloatArray:
    """Return a prediction error for each stimulus. Only the largest few of each sign are kept, with equal sums."""
    gradient = target_probabilities - compute_softmax(values, RANKING.value_temperature)
    order, errors = np.argsort(gradient, kind="stable"), np.zeros(len(values))
    if (total := gradient.clip(min=0).sum()) >= RANKING.min_error:
        for sign, indices in ((1, order[-RANKING.rewarded_count :]), (-1, order[: RANKING.punished_count])):
            sizes = (sign * gradient[indices]).clip(min=0)
            errors[indices] += sign * total * sizes / sizes.sum()
        errors -= RANKING.centring_weight * np.abs(errors) * values.mean() / DOPAMINE.max_error
    return errors * DOPAMINE.max_error


def teach_examples(
    agent: Agent, examples: Sequence[Example], known_values: Sequence[FloatArray] | None = None
) -> DopamineSpikes:
    """Teach one minibatch. `known_values` are those of each example's distinct stimuli, if already measured."""
    distinct = [deduplicate_stimuli(example.stimuli) for example in examples]
    stimuli: BoolArray = np.concatenate([rows for rows, _ in distinct])
    if known_values is None:
        boundaries = np.cumsum([len(rows) for rows, _ in distinct])[:-1]
        known_values = np.split(agent.evaluate_stimuli(stimuli), boundaries)
    errors = np.concatenate(
        [
            compute_errors(values, compute_targets(example.scores, indices))
            for example, (_, indices), values in zip(examples, distinct, known_values, strict=True)
        ]
    )
    learning_rate, is_taught = compute_learning_rate(agent.stats.positions), errors != 0
    agent.stats.positions += len(examples)
    if not is_taught.any():
        return DopamineSpikes()
    return sum_dopamine_spikes(agent.apply_dopamine(stimuli[is_taught], errors[is_taught], learning_rate))


def teach_values(agent: Agent, stimuli: BoolArray, targets: FloatArray, learning_rate: float) -> None:
    """Move the value of each stimulus towards its target."""
    eligibility = agent.measure_eligibility(stimuli)
    agent.release_dopamine(eligibility, targets - eligibility.values, learning_rate)


class RankingRule:
    """Rewards the teacher's choice and punishes the alternatives that the agent values too highly."""

    def __init__(self, agent: Agent, observes_opponent: bool) -> None:
        self._agent, self.observes_opponent = agent, observes_opponent

    def learn_from_decision(self, example: Example, decision: Decision, step: int) -> DopamineSpikes:
        return teach_examples(self._agent, [example], [decision.stimulus_values])

    def learn_from_opponent(self, example: Example, action: int) -> None:
        teach_examples(self._agent, [example])

    def finish_episode(self, score: float, advantage: float) -> None:
        return
