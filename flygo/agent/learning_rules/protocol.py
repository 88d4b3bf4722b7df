"""The interface of a learning rule. A rule sees stimuli and targets, never a game state."""

from typing import NamedTuple, Protocol

import numpy as np

from flygo.agent.action_selection import Decision
from flygo.agent.dopamine import DopamineSpikes
from flygo.arrays import BoolArray, FloatArray, IntArray


class Example(NamedTuple):
    """One choice among candidate actions."""

    actions: IntArray
    """int[n], ascending."""
    stimuli: BoolArray
    """bool[n, channel_count]."""
    scores: FloatArray
    """float[n]: the teacher's scores in [0, 1]; all 0 if the rule uses no teacher."""

    def find_index(self, action: int) -> int | None:
        matches = np.flatnonzero(self.actions == action)
        return int(matches[0]) if len(matches) else None


class LearningRule(Protocol):
    """Holds the state of one episode."""

    @property
    def observes_opponent(self) -> bool:
        """Whether `learn_from_opponent` needs to be called."""

    def learn_from_decision(self, example: Example, decision: Decision, step: int) -> DopamineSpikes:
        """Learn from the agent's own `decision` among `example.actions`, at `step` of the episode."""

    def learn_from_opponent(self, example: Example, action: int) -> None:
        """Learn from the opponent's choice of `action`, which may be missing from `example.actions`."""

    def finish_episode(self, score: float, advantage: float) -> None:
        """`score` is 1, 0.5 or 0, and `advantage` is its excess over the baseline."""
