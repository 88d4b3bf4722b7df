"""A fly as a player."""

import copy
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Self

import numpy as np

from flygo.agent.action_selection import Decision
from flygo.agent.config import Senses
from flygo.agent.fly import Fly
from flygo.arrays import IntArray
from flygo.games.loop import require_non_terminal
from flygo.games.player import Player
from flygo.games.protocols import CandidateFeatures, Game, GameState
from flygo.games.search.protocols import SearchResult
from flygo.players.builtin import EvaluatorPlayer
from flygo.players.flies import get_fly_encoder, get_fly_game
from flygo.players.teaching import LearningEpisode, UpdateResult, get_default_teacher_name

if TYPE_CHECKING:
    from flygo.embodiment.vision.board_estimate import BoardEstimate, Misread, Vision
    from flygo.physics.optics import Viewpoint

TEACHER_SEARCH_POSITIONS = 32
"""The search size of a fly that is its own teacher."""


class FlyPlayer(Player):
    """With `learning`, the fly is taught after each move, and its games are counted and logged.

    With "eyes" it plays the board that it sees from its `side` of the table, and with "direct" senses the true one.
    With `max_positions` above 1 it searches that many positions. `game` defaults to the fly's own.
    """

    def __init__(
        self,
        fly: Fly,
        game: Game | None = None,
        name: str = "",
        *,
        learning: bool = False,
        safety_filter: bool = False,
        senses: Senses = "direct",
        side: int = 0,
        max_positions: int = 1,
        teacher: Player | None = None,
        evaluates_opponent_positions: bool = False,
    ) -> None:
        self.fly, self.game = fly, game or get_fly_game(fly.name, fly.config)
        self.encoder = get_fly_encoder(fly.name, fly.config, self.game)
        self.name = (name or f"fly:{fly.name}") + (" (safety filter)" if safety_filter else "")
        self.learning, self.safety_filter, self.senses, self.side = learning, safety_filter, senses, side
        self.max_positions = max_positions
        self.should_stop: Callable[[], bool] = lambda: False
        """Polled during a search, which ends once it returns True."""
        self.decision: Decision | None = None
        self.vetoed_actions: IntArray = np.zeros(0, int)
        """The candidates that the safety filter removed from the last decision."""
        self.search_result: SearchResult | None = None
        self.update_result: UpdateResult | None = None
        """For the last decision, once its action was applied."""
        self.board_estimate: BoardEstimate | None = None
        """What the eyes read of the last position."""
        self.silent_selection_count = self.misread_count = 0
        self._teacher, self._evaluates_opponent_positions = teacher, evaluates_opponent_positions
        self._vision: Vision | None = None
        self._decided_actions: list[int] | None = None
        self._episode: LearningEpisode | None = None

    @property
    def vision(self) -> "Vision":
        """Calibrated on first use. Direct senses never import MuJoCo."""
        from flygo.embodiment.vision.board_estimate import Vision

        if self._vision is None or self._vision.fly is not self.fly:
            self._vision = Vision(self.fly)
        return self._vision

    def select_action(self, state: GameState, seed: int = 0) -> int:
        *_, decision = self.iterate_decision_steps(state, seed)
        assert isinstance(decision, Decision)
        return decision.action

    def iterate_decision_steps(self, state: GameState, seed: int = 0) -> Iterator["Viewpoint | Decision | Misread"]:
        """Run `select_action` step by step. The last step is a decision for a legal action.

        At a viewpoint, a caller that has a body flies it there and calls `board_estimate.take_sample`.
        """
        require_non_terminal(state)
        self.board_estimate = None
        if self.senses == "direct":
            yield self.select_candidate(state, self.encoder.encode_actions(state), seed)
        else:
            from flygo.players.visual_play import iterate_visual_steps

            yield from iterate_visual_steps(self, state, seed)

    def select_candidate(self, state: GameState, candidates: CandidateFeatures, seed: int) -> Decision:
        """Let the fly's spikes select among `candidates`, after the opt-in filter and before the opt-in search."""
        actions, stimuli = candidates
        self.vetoed_actions = actions[:0]
        if self.safety_filter and (is_safe := np.isin(actions, self.game.find_safe_actions(state))).any():
            self.vetoed_actions, actions, stimuli = actions[~is_safe], actions[is_safe], stimuli[is_safe]
        decision, self.search_result = self.fly.agent.select_action(stimuli, seed, actions), None
        self.silent_selection_count += not decision.pool_spikes.any()
        # A search applies actions to the true state, which a fly that misread the board must not know.
        if self.max_positions > 1 and len(actions) > 1 and self._has_read_correctly(state):
            from flygo.players.lookahead import search_position

            self.search_result = search_position(
                self.fly.agent, self.encoder, state, decision, self.max_positions, seed, self.should_stop
            )
            decision = replace(decision, action=self.search_result.action)
        self.decision, self.update_result, self._decided_actions = decision, None, list(state.actions)
        return decision

    def _has_read_correctly(self, state: GameState) -> bool:
        return self.board_estimate is None or np.array_equal(self.board_estimate.cells, getattr(state, "cells", ()))

    def get_action_values(self, state: GameState) -> dict[int, float]:
        if self.decision is None:
            return {}
        return dict(zip(self.decision.actions.tolist(), self.decision.values.tolist(), strict=True))

    def _create_default_teacher(self) -> Player | None:
        if self.fly.config.reward == "outcome":
            return None
        if name := get_default_teacher_name(self.fly, self.game):
            return EvaluatorPlayer(name, self.game)
        return FlyPlayer(self.fly.fork(), self.game, max_positions=TEACHER_SEARCH_POSITIONS)

    def _get_episode(self) -> LearningEpisode:
        if self._episode is None:
            teacher = self._teacher or self._create_default_teacher()
            self._episode = LearningEpisode(
                self.fly, self.game, self.encoder, teacher, self._evaluates_opponent_positions
            )
        return self._episode

    def observe_action(self, state: GameState, action: int) -> None:
        if not self.learning:
            return
        if self.decision is None or list(state.actions) != self._decided_actions or action != self.decision.action:
            self._get_episode().learn_from_opponent(state, action)
        elif self._has_read_correctly(state):
            # Otherwise scores of the true board would be paired with the stimuli of another.
            self.update_result = self._get_episode().learn_from_decision(state, self.decision)
        self._decided_actions = None

    def finish_game(self, state: GameState, player: int, score: float, opponent_name: str) -> None:
        if self.learning:
            self._get_episode().finish(state, player, score, opponent_name)
        self._episode = None

    def abandon_game(self) -> None:
        """End the episode without a result. What its moves taught is kept."""
        self._episode = None

    def discard_game(self) -> None:
        if self._episode:
            self._episode.discard()
        self._episode = None

    def bind_game(self, game: Game) -> Self:
        if game == self.game:
            return self
        clone = copy.copy(self)
        clone.game, clone.encoder, clone._episode = game, get_fly_encoder(self.fly.name, self.fly.config, game), None
        return clone

    def fork(self) -> Self:
        clone = copy.copy(self)
        clone.fly, clone.learning, clone._episode = self.fly.fork(), False, None
        clone.silent_selection_count = clone.misread_count = 0
        if self.senses == "eyes":
            clone._vision = self.vision.copy_for_fly(clone.fly)
        return clone
