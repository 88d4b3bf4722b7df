"""The "classic" reward: the evaluator's absolute score for each move, and 1 or -1 for the last."""

import numpy as np

from flygo.agent.action_selection import Decision
from flygo.agent.agent import Agent
from flygo.agent.dopamine import DopamineSpikes, Eligibility
from flygo.agent.learning_rules.comparison import compute_learning_rate
from flygo.agent.learning_rules.protocol import Example
from flygo.agent.settings import DOPAMINE


class AbsoluteRewardRule:
    observes_opponent = False

    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self._last_eligibility: Eligibility | None = None

    def learn_from_decision(self, example: Example, decision: Decision, step: int) -> DopamineSpikes:
        is_selected = example.actions == decision.action
        self._last_eligibility = self._agent.measure_eligibility(example.stimuli[is_selected])
        reward = float(np.clip((example.scores[is_selected][0] - 0.2) * 2.5, -1, 1))
        return self._apply_reward(self._last_eligibility, reward)

    def learn_from_opponent(self, example: Example, action: int) -> None:
        return

    def finish_episode(self, score: float, advantage: float) -> None:
        if self._last_eligibility:
            self._apply_reward(self._last_eligibility, 2 * score - 1)

    def _apply_reward(self, eligibility: Eligibility, reward: float) -> DopamineSpikes:
        errors = np.array([reward * DOPAMINE.max_error])
        return self._agent.release_dopamine(eligibility, errors, compute_learning_rate(self._agent.stats.games) / 10)[0]
