"""The no-brain control of a study: a linear model of the same channels, taught by the same learning rule."""

import copy
from typing import Self

import numpy as np

from flygo import randomness
from flygo.agent.action_selection import Decision
from flygo.agent.agent import Agent
from flygo.agent.config import AgentConfig
from flygo.agent.dopamine import DopamineSpikes, Eligibility
from flygo.agent.stimuli import deduplicate_stimuli
from flygo.arrays import BoolArray, FloatArray, IntArray
from flygo.connectome.graph import Connectome


class LinearAgent(Agent):
    """Replaces every use of the network with a weighted sum and the normalized delta rule. It is never saved."""

    def __init__(self, connectome: Connectome, config: AgentConfig) -> None:
        super().__init__(connectome, config)
        self._weights = np.zeros(len(config.channel_names))

    def fork(self) -> Self:
        return copy.copy(self)

    def evaluate_stimuli(self, stimuli: BoolArray) -> FloatArray:
        values: FloatArray = (stimuli * self._weights).sum(axis=1)
        return values

    def select_action(self, stimuli: BoolArray, seed: int = 0, actions: IntArray | None = None) -> Decision:
        actions = np.arange(len(stimuli)) if actions is None else actions
        distinct, indices = deduplicate_stimuli(stimuli)
        values = self.evaluate_stimuli(distinct)
        best = actions[values[indices] == values.max()]
        action = int(best[randomness.draw_integer(len(best), seed)])
        return Decision(
            action, actions, distinct, indices, indices[:0], values, 0 * values, values, best, np.ones_like(best)
        )

    def measure_eligibility(self, stimuli: BoolArray) -> Eligibility:
        traces = stimuli / np.maximum(stimuli.sum(axis=1, keepdims=True), 1)
        return Eligibility(self.evaluate_stimuli(stimuli), traces, np.ones((len(stimuli), 1)))

    def release_dopamine(
        self, eligibility: Eligibility, errors: FloatArray, learning_rate: float
    ) -> list[DopamineSpikes]:
        self._weights += learning_rate * (errors[:, None] * eligibility.traces).sum(axis=0)
        return [DopamineSpikes()] * len(errors)
