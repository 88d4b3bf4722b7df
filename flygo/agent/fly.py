"""A named agent together with everything else that is saved with it."""

import copy
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

from flygo.agent.agent import Agent
from flygo.agent.config import AgentConfig, TrainingStats
from flygo.agent.learning_rules.replay_buffer import ReplayBuffer
from flygo.arrays import Array, FloatArray
from flygo.connectome.graph import Connectome


class LearnedState(NamedTuple):
    """Everything that learning changes, independent of any network."""

    gains: FloatArray
    stats: TrainingStats
    replay_buffer: ReplayBuffer
    extras: dict[str, dict[str, Array]]
    pending_log_entries: list[dict[str, object]]


@dataclass(eq=False)
class Fly:
    name: str
    agent: Agent
    extras: dict[str, dict[str, Array]] = field(default_factory=dict)
    """Named groups of arrays, such as the calibrations of vision and flight. Cells are given by id."""
    replay_buffer: ReplayBuffer = field(default_factory=ReplayBuffer)
    pending_log_entries: list[dict[str, object]] = field(default_factory=list)
    """Entries of the training log that the next save writes."""

    @property
    def connectome(self) -> Connectome:
        return self.agent.connectome

    @property
    def config(self) -> AgentConfig:
        return self.agent.config

    @property
    def stats(self) -> TrainingStats:
        return self.agent.stats

    @property
    def seed(self) -> int:
        return self.config.seed

    def log_event(self, kind: str, **details: object) -> None:
        """Append a "game" or a "milestone" to the training log."""
        self.pending_log_entries.append({"kind": kind, "games": self.stats.games, **details})

    def fork(self) -> Self:
        """See `Agent.fork`."""
        return replace(self, agent=self.agent.fork())

    def copy_untrained(self) -> Self:
        """See `Agent.copy_untrained`."""
        return replace(self, agent=self.agent.copy_untrained(), replay_buffer=ReplayBuffer(), pending_log_entries=[])

    def copy_learned_state(self) -> LearnedState:
        stats, replay_buffer, extras = copy.deepcopy((self.stats, self.replay_buffer, self.extras))
        return LearnedState(self.agent.learned_gains, stats, replay_buffer, extras, self.pending_log_entries.copy())

    def restore_learned_state(self, state: LearnedState) -> None:
        """Take ownership of `state`, which must come from the same individual."""
        self.agent.learned_gains, self.agent.stats, self.replay_buffer, self.extras, self.pending_log_entries = state
