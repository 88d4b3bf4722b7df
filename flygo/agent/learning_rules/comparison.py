"""The "error" reward of flies with the `lines` encoder: pairwise comparison with replay and reward shaping."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from flygo import randomness
from flygo.agent.action_selection import Decision
from flygo.agent.dopamine import DopamineSpikes, sum_dopamine_spikes
from flygo.agent.fly import Fly
from flygo.agent.learning_rules.protocol import Example
from flygo.agent.learning_rules.reward_shaping import RewardShapingModel
from flygo.agent.stimuli import unpack_stimuli
from flygo.arrays import Array, BoolArray, FloatArray, IntArray


@dataclass(frozen=True)
class ComparisonSettings:
    initial_rate: float = 2.2
    rate_halving_games: int = 30
    max_margin: float = 0.1
    """Two values should differ by the difference of their scores, up to this."""
    regression_weight: float = 0.2
    """The fraction of (score - value) that is added to each stimulus's error."""
    neutral_score: float = 0.3
    """The score that corresponds to a value of 0."""
    pair_count: int = 2
    """The pairs taught after each of the agent's own moves."""
    replay_sample_size: int = 32
    shaping_start_games: int = 100
    shaped_regression_weight: float = 0.04
    """Replaces `regression_weight` under reward shaping, where order matters more than level."""
    forcing_score: float = 0.6
    """Scores from here up mark forcing moves, whose order reward shaping must not change."""
    min_forcing_margin: float = 0.04
    """Under reward shaping, a smaller score difference between two forcing moves is not taught."""
    forcing_margin_scale: float = 1.8
    """Widens the remaining ones, since the bonus of a stimulus with many channels generalizes to forcing moves."""


COMPARISON = ComparisonSettings()


def compute_learning_rate(game_count: int) -> float:
    return COMPARISON.initial_rate / (1 + game_count / COMPARISON.rate_halving_games)


class Targets(NamedTuple):
    scores: FloatArray
    """Including any bonus."""
    forcing_scores: FloatArray
    """The teacher's score where the bonus must not override it, else 0."""

    def compute_margins(self, better: IntArray, worse: IntArray) -> FloatArray:
        """Return by how much the values of `better` should exceed those of `worse`."""
        high, low = self.forcing_scores[better], self.forcing_scores[worse]
        forcing = (high - low) * (high - low >= COMPARISON.min_forcing_margin)
        differences = np.where(high + low > 0, forcing, self.scores[better] - self.scores[worse])
        margins: FloatArray = np.minimum(differences, COMPARISON.max_margin)
        return np.where(low > 0, margins * COMPARISON.forcing_margin_scale, margins)


class ComparisonRule:
    """After each move, teaches the pairs of a better and a worse stimulus whose values violate their margin most.

    The pairs come from the agent's own position, from the opponent's last one, and from the replay buffer.
    """

    observes_opponent = True

    def __init__(self, fly: Fly, uses_shaping: bool) -> None:
        self._fly = fly
        self._opponent_example: Example | None = None
        self._shaping = RewardShapingModel(fly) if uses_shaping else None

    def learn_from_decision(self, example: Example, decision: Decision, step: int) -> DopamineSpikes:
        buffer, game = self._fly.replay_buffer, self._fly.stats.games
        other = self._opponent_example or example
        stimuli = np.concatenate((example.stimuli, other.stimuli))
        rows = buffer.add_stimuli(stimuli, np.concatenate((example.scores, other.scores)), game)
        own_rows, opponent_rows = rows[: len(example.actions)], rows[len(example.actions) :]
        buffer.rows["value"][own_rows] = decision.values
        replay_seed = randomness.derive_seed(self._fly.seed, "replay", game, step)
        replayed_rows = buffer.sample_indices(replay_seed, COMPARISON.replay_sample_size)
        violations = {
            self._find_largest_violation(own_rows, top_count=1),
            self._find_largest_violation(opponent_rows, top_count=1),
            self._find_largest_violation(replayed_rows, top_count=len(replayed_rows)),
        }
        if self._shaping:
            self._shaping.update_trace(decision, is_forced=example.scores.max() >= COMPARISON.forcing_score)
        pairs = [pair for size, *pair in sorted(violations, reverse=True)[: COMPARISON.pair_count] if size > 0]
        return self._teach_pairs(np.array(pairs)) if pairs else DopamineSpikes()

    def learn_from_opponent(self, example: Example, action: int) -> None:
        """A new agent first encounters winning moves in its opponent's positions."""
        self._opponent_example = example

    def finish_episode(self, score: float, advantage: float) -> None:
        if example := self._opponent_example:
            self._fly.replay_buffer.add_stimuli(example.stimuli, example.scores, self._fly.stats.games)
        self._fly.replay_buffer.evict_oldest()
        if self._shaping:
            self._shaping.update_bonus(advantage)

    def _get_stimuli(self, rows: Array) -> BoolArray:
        return unpack_stimuli(rows["stimulus"], len(self._fly.config.channel_names))

    def _compute_targets(self, rows: Array) -> Targets:
        if self._shaping is None:
            return Targets(rows["score"], np.zeros_like(rows["score"]))
        scores, bonus = rows["score"].astype(float), self._shaping.compute_bonus(self._get_stimuli(rows))
        return Targets(scores + bonus, scores * (scores >= COMPARISON.forcing_score))

    def _find_largest_violation(self, indices: IntArray, top_count: int) -> tuple[float, int, int]:
        """Return its size and its two buffer rows. The better row is among the `top_count` highest targets."""
        rows = self._fly.replay_buffer.rows[indices]
        targets, values = self._compute_targets(rows), rows["value"]
        better = np.lexsort((-targets.scores, -targets.forcing_scores))[:top_count]
        margins = targets.compute_margins(better[:, None], np.arange(len(indices)))
        violations = (values - values[better, None] + margins) * (margins > 0)
        row, column = divmod(int(violations.argmax()), len(indices))
        return float(violations[row, column]), int(indices[better[row]]), int(indices[column])

    def _teach_pairs(self, pairs: IntArray) -> DopamineSpikes:
        agent, rows = self._fly.agent, self._fly.replay_buffer.rows
        eligibility = agent.measure_eligibility(self._get_stimuli(rows[pairs.ravel()]))
        values, targets = eligibility.values.reshape(-1, 2), self._compute_targets(rows[pairs.ravel()])
        better = np.arange(0, pairs.size, 2)
        violations = np.maximum(values[:, 1] - values[:, 0] + targets.compute_margins(better, better + 1), 0) / 2
        weight = COMPARISON.shaped_regression_weight if self._shaping else COMPARISON.regression_weight
        residuals = targets.scores.reshape(-1, 2) - COMPARISON.neutral_score - values
        errors, rate = violations[:, None] * (1, -1) + weight * residuals, compute_learning_rate(agent.stats.games)
        rows["value"][pairs] = values + min(rate, 1) * errors
        return sum_dopamine_spikes(agent.release_dopamine(eligibility, errors.ravel(), rate))
