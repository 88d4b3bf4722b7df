"""Chooses what a fly is taught from a position, and passes it to the fly's learning rule as stimuli and scores."""

from dataclasses import dataclass

import numpy as np

from flygo import randomness
from flygo.agent.action_selection import Decision
from flygo.agent.dopamine import DopamineSpikes
from flygo.agent.fly import Fly
from flygo.agent.learning_rules.absolute_reward import AbsoluteRewardRule
from flygo.agent.learning_rules.comparison import COMPARISON, ComparisonRule
from flygo.agent.learning_rules.outcome import OutcomeRule
from flygo.agent.learning_rules.protocol import Example, LearningRule
from flygo.agent.learning_rules.ranking import RankingRule
from flygo.arrays import FloatArray, IntArray
from flygo.games.player import Player
from flygo.games.protocols import FeatureEncoder, Game, GameState
from flygo.players.builtin import EvaluatorPlayer


@dataclass(frozen=True)
class UpdateResult:
    """The dopamine that followed one of the fly's own moves, and the teacher's scores if it has a teacher."""

    dopamine: DopamineSpikes
    score: float | None = None
    best_action: int | None = None
    """The teacher's choice, which is the fly's action if none scored higher."""
    best_score: float | None = None


def get_default_teacher_name(fly: Fly, game: Game) -> str | None:
    """Return the name of an evaluator, or None if the fly's own search teaches or its reward needs no teacher."""
    if fly.config.reward == "outcome":
        return None
    if fly.config.reward == "classic":
        return "classic"
    return "teacher" if fly.config.error_rule == "comparison" else game.default_teacher


def uses_reward_shaping(fly: Fly, game: Game) -> bool:
    """Never at tic-tac-toe, where the teacher is close to optimal."""
    if fly.config.error_rule != "comparison":
        return False
    return bool(fly.stats.games >= COMPARISON.shaping_start_games and game.options["size"] > game.options["connect"])


def score_actions(teacher: Player, state: GameState, actions: IntArray, seed: int) -> FloatArray:
    """Return an evaluator's score for each of `actions`; any other player scores its choice 1 and the rest 0."""
    if not isinstance(teacher, EvaluatorPlayer):
        return np.equal(actions, teacher.select_action(state, seed)).astype(float)
    scored_actions, scores = teacher.evaluator(state)
    indices = np.searchsorted(scored_actions, actions).clip(max=len(scored_actions) - 1)
    return np.where(scored_actions[indices] == actions, scores[indices], 0.0)


def _create_learning_rule(fly: Fly, game: Game, evaluates_opponent_positions: bool) -> LearningRule:
    if fly.config.reward == "outcome":
        return OutcomeRule(fly)
    if fly.config.reward == "classic":
        return AbsoluteRewardRule(fly.agent)
    if fly.config.error_rule == "comparison":
        return ComparisonRule(fly, uses_reward_shaping(fly, game))
    return RankingRule(fly.agent, evaluates_opponent_positions)


class LearningEpisode:
    """One fly's learning during one game. It runs after each move, and never selects one."""

    def __init__(
        self, fly: Fly, game: Game, encoder: FeatureEncoder, teacher: Player | None, evaluates_opponent_positions: bool
    ) -> None:
        self._fly, self._game, self._encoder, self._teacher = fly, game, encoder, teacher
        self._initial_state = fly.copy_learned_state()
        self._rule = _create_learning_rule(fly, game, evaluates_opponent_positions)
        self._first_noise_seed = fly.stats.games * len(game.create_state().get_legal_actions())

    def _seed_noise(self, state: GameState) -> None:
        self._fly.agent.network.seed_noise(self._first_noise_seed + len(state.actions))

    def _score_actions(self, state: GameState, actions: IntArray) -> FloatArray:
        if self._teacher is None:
            return np.zeros(len(actions))
        seed = randomness.derive_seed(self._first_noise_seed, "teacher", len(state.actions))
        return score_actions(self._teacher, state, actions, seed)

    def learn_from_decision(self, state: GameState, decision: Decision) -> UpdateResult:
        scores = self._score_actions(state, decision.actions)
        example = Example(decision.actions, decision.stimuli[decision.stimulus_indices], scores)
        self._seed_noise(state)
        dopamine = self._rule.learn_from_decision(example, decision, len(state.actions))
        if self._teacher is None:
            return UpdateResult(dopamine)
        score = float(scores[decision.actions == decision.action][0])
        best_action = decision.action if score == scores.max() else int(decision.actions[scores.argmax()])
        return UpdateResult(dopamine, score, best_action, float(scores.max()))

    def learn_from_opponent(self, state: GameState, action: int) -> None:
        self._seed_noise(state)
        if self._rule.observes_opponent:
            actions, stimuli = self._encoder.encode_actions(state)
            self._rule.learn_from_opponent(Example(actions, stimuli, self._score_actions(state, actions)), action)

    def finish(self, state: GameState, player: int, score: float, opponent_name: str) -> None:
        """Learn from the result, and count and log the game."""
        fly, side = self._fly, self._game.side_names[player]
        self._rule.finish_episode(score, fly.stats.update_baseline(f"{side} against {opponent_name}", score))
        fly.stats.count_game(score)
        moves = " ".join(map(self._game.format_action, state.actions))
        fly.log_event("game", opponent=opponent_name, colour=side, score=score, moves=moves)
        if score == 1 and fly.stats.wins == 1:
            fly.log_event("milestone", milestone="first_win", opponent=opponent_name)

    def discard(self) -> None:
        """Undo everything that was learned in this game."""
        log_length, pending_entries = self._fly.stats.journal_bytes, self._fly.pending_log_entries
        self._fly.restore_learned_state(self._initial_state)
        # The fly may have been saved during the game.
        self._fly.stats.journal_bytes, self._fly.pending_log_entries = log_length, pending_entries
