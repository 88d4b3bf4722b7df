"""The ranking rule with a sampled softmax, for imitation: a quarter of the trials for each position."""

from collections.abc import Sequence

import numpy as np

from flygo import randomness
from flygo.agent.agent import Agent
from flygo.agent.dopamine import Eligibility
from flygo.agent.learning_rules import ranking
from flygo.agent.learning_rules.protocol import Example
from flygo.agent.stimuli import deduplicate_stimuli
from flygo.arrays import BoolArray, FloatArray

SAMPLE_SIZE = 6
MIN_INCLUSION_PROBABILITY = 0.08
_PROPOSAL_TEMPERATURE_RATIO = 1.5
_PROPOSAL_RATE = 0.3


class SampledRanking:
    """Presents the teacher's choice and a sample of the alternatives, mostly those that the agent may prefer.

    The proposal is a linear fit of the agent's own recent values. It selects trials, and is never a target. Subtracting
    each stimulus's log inclusion probability from its logit keeps the optimum that of the full softmax.
    """

    def __init__(self, agent: Agent) -> None:
        self._agent, self._weights = agent, np.zeros(len(agent.config.channel_names))

    def teach_examples(self, examples: Sequence[Example]) -> None:
        agent, first_number = self._agent, self._agent.stats.positions
        samples = [self._sample_stimuli(example, number) for number, example in enumerate(examples, first_number)]
        stimuli = np.concatenate([rows for rows, _, _ in samples])
        eligibility = agent.measure_eligibility(stimuli)
        groups = np.split(eligibility.values, np.cumsum([len(rows) for rows, _, _ in samples])[:-1])
        errors = np.concatenate(
            [
                ranking.compute_errors(values + offsets, targets)
                for values, (_, targets, offsets) in zip(groups, samples, strict=True)
            ]
        )
        self._fit_proposal(stimuli, eligibility.values)
        agent.stats.positions += len(examples)
        if (is_taught := errors != 0).any():
            taught = Eligibility(*(field[is_taught] for field in eligibility))
            agent.release_dopamine(taught, errors[is_taught], ranking.compute_learning_rate(first_number))

    def _predict_values(self, stimuli: BoolArray) -> FloatArray:
        values: FloatArray = (stimuli * self._weights).sum(axis=1)
        return values

    def _sample_stimuli(self, example: Example, number: int) -> tuple[BoolArray, FloatArray, FloatArray]:
        """Return the sampled distinct stimuli, their target probabilities, and the offsets of their values."""
        stimuli, indices = deduplicate_stimuli(example.stimuli)
        targets, temperature = ranking.compute_targets(example.scores, indices), ranking.RANKING.value_temperature
        proposal = ranking.compute_softmax(self._predict_values(stimuli), _PROPOSAL_TEMPERATURE_RATIO * temperature)
        probabilities = np.clip(SAMPLE_SIZE * proposal, MIN_INCLUSION_PROBABILITY, 1)
        seed = randomness.derive_seed(self._agent.config.seed, "alternatives", number)
        is_sampled = (randomness.draw_uniform(seed, np.arange(len(stimuli))) < probabilities) | (targets > 0)
        offsets = -temperature * np.round(np.log(probabilities[is_sampled]), 6)
        return stimuli[is_sampled], targets[is_sampled], offsets - offsets.mean()

    def _fit_proposal(self, stimuli: BoolArray, values: FloatArray) -> None:
        errors = (values - self._predict_values(stimuli)) / np.maximum(stimuli.sum(axis=1), 1)
        self._weights += _PROPOSAL_RATE * (stimuli * errors[:, None]).sum(axis=0) / np.maximum(stimuli.sum(axis=0), 1)
