"""Opt-in search in which every ordering and value comes from a fly's spikes."""

from collections.abc import Callable

import numpy as np

from flygo.agent.action_selection import Decision
from flygo.agent.agent import Agent
from flygo.agent.stimuli import deduplicate_stimuli, pack_stimuli
from flygo.arrays import BoolArray, FloatArray
from flygo.games.protocols import ActionScores, FeatureEncoder, GameState, PositionEncoder
from flygo.games.search.forcing import search_forcing_lines
from flygo.games.search.minimax import search_minimax
from flygo.games.search.protocols import Search, SearchResult

POSITION_TRIALS = 4
"""Position values are compared across the whole search tree, so their spike noise is averaged."""


class SpikeEvaluator:
    """A `SearchEvaluator` for one move. It presents each distinct stimulus once and caches its value."""

    def __init__(self, agent: Agent, encoder: FeatureEncoder, root: GameState, decision: Decision) -> None:
        self._agent, self._encoder = agent, encoder
        self._root_ply, self._decision = len(root.actions), decision
        self._cache = dict(zip(pack_stimuli(decision.stimuli).tolist(), decision.stimulus_values.tolist(), strict=True))

    def evaluate_actions(self, state: GameState) -> ActionScores:
        if len(state.actions) == self._root_ply:
            return ActionScores(self._decision.actions, self._decision.values)
        actions, stimuli = self._encoder.encode_actions(state)
        return ActionScores(actions, self._evaluate_stimuli(stimuli))

    def evaluate_position(self, state: GameState) -> float:
        assert isinstance(self._encoder, PositionEncoder)
        stimulus = self._encoder.encode_position(state)[None]
        if (key := pack_stimuli(stimulus).tolist()[0]) not in self._cache:
            self._cache[key] = self._agent.evaluate_stimuli(stimulus.repeat(POSITION_TRIALS, axis=0)).mean()
        return float(self._cache[key])

    def _evaluate_stimuli(self, stimuli: BoolArray) -> FloatArray:
        distinct, indices = deduplicate_stimuli(stimuli)
        keys = pack_stimuli(distinct).tolist()
        if missing := [index for index, key in enumerate(keys) if key not in self._cache]:
            values = self._agent.evaluate_stimuli(distinct[missing]).tolist()
            self._cache |= zip((keys[index] for index in missing), values, strict=True)
        return np.array([self._cache[key] for key in keys])[indices]


def search_position(
    agent: Agent,
    encoder: FeatureEncoder,
    state: GameState,
    decision: Decision,
    max_positions: int,
    seed: int,
    should_stop: Callable[[], bool],
) -> SearchResult:
    """Search from `state`, whose values `decision` holds, on a fork of `agent` that records no spikes."""
    fork = agent.fork()
    fork.network.seed_noise(seed + 1)
    search: Search = search_minimax if isinstance(encoder, PositionEncoder) else search_forcing_lines
    return search(state.copy(), SpikeEvaluator(fork, encoder, state, decision), max_positions, seed, should_stop)
