from types import SimpleNamespace

import numpy as np

from flygo.agent.dopamine import Eligibility
from flygo.agent.learning_rules.protocol import Example
from flygo.agent.learning_rules.ranking import RANKING
from flygo.agent.learning_rules.sampled_ranking import SampledRanking
from flygo.randomness import draw_uniform

ACTION_COUNT = 30


class TabularAgent:
    """One value for each one-hot stimulus."""

    def __init__(self):
        self.values, self.trial_count = np.zeros(ACTION_COUNT), 0
        self.config = SimpleNamespace(seed=0, channel_names=range(ACTION_COUNT))
        self.stats = SimpleNamespace(positions=0)

    def measure_eligibility(self, stimuli):
        self.trial_count += len(stimuli)
        return Eligibility(stimuli @ self.values, stimuli, stimuli)

    def release_dopamine(self, eligibility, errors, learning_rate):
        self.values += 0.01 * errors @ eligibility.traces


def test_sampled_softmax_learns_the_teachers_probabilities_with_few_trials():
    probabilities = np.array([0.5, 0.2, *[0.3 / 28] * 28])
    choices = np.searchsorted(probabilities.cumsum(), draw_uniform(0, np.arange(1200))).reshape(-1, 8)
    agent, stimuli = TabularAgent(), np.eye(ACTION_COUNT, dtype=bool)
    rule = SampledRanking(agent)
    for batch in choices:
        rule.teach_examples([Example(np.arange(ACTION_COUNT), stimuli, 1.0 * stimuli[choice]) for choice in batch])
    weights = np.exp(agent.values / RANKING.value_temperature)
    assert np.allclose(weights / weights.sum(), probabilities, atol=0.09)
    assert agent.stats.positions == choices.size
    assert agent.trial_count < choices.size * ACTION_COUNT / 4
