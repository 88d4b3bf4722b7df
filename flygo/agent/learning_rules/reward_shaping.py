"""A bonus that game results add to the teacher's scores in the comparison rule. No decision reads it.

Spike noise decides between stimuli of nearly equal value, so each such choice is a randomized experiment. A positive
advantage favours the channels of the selected stimuli, and a negative one those of the alternatives.
"""

from dataclasses import dataclass

import numpy as np

from flygo.agent.action_selection import Decision
from flygo.agent.fly import Fly
from flygo.arrays import BoolArray, FloatArray


@dataclass(frozen=True)
class ShapingSettings:
    alternative_count: int = 3
    value_scale: float = 0.03
    """An alternative's weight falls by a factor of e for each such difference from the selected value."""
    trace_decay: float = 0.87
    """For each of the agent's own moves."""
    step_size: float = 0.008
    initial_accumulator: float = 8.0
    """Keeps the first AdaGrad steps small."""


SHAPING = ShapingSettings()


class RewardShapingModel:
    """A bonus for each channel and for the number of active channels, fitted by AdaGrad and saved with the fly."""

    def __init__(self, fly: Fly) -> None:
        channel_count = len(fly.config.channel_names)
        zeros = {name: np.zeros(channel_count) for name in ("bonus", "evidence")}
        self._parameters = fly.extras.setdefault("experience", zeros)
        self._trace = np.zeros(channel_count)

    def compute_bonus(self, stimuli: BoolArray) -> FloatArray:
        bonus: FloatArray = _compute_features(stimuli) @ self._parameters["bonus"]
        return bonus

    def update_trace(self, decision: Decision, is_forced: bool) -> None:
        self._trace *= SHAPING.trace_decay
        if not is_forced:
            values, selected = decision.stimulus_values, decision.get_stimulus_index(decision.action)
            alternatives = np.argsort(-values)[: SHAPING.alternative_count + 1]
            features = _compute_features(decision.stimuli[[selected, *alternatives]])
            weights = np.exp(-abs(values[alternatives] - values[selected]) / SHAPING.value_scale)
            self._trace += weights @ (features[0] - features[1:])

    def update_bonus(self, advantage: float) -> None:
        gradient, parameters = advantage * self._trace, self._parameters
        parameters["evidence"] += gradient**2
        parameters["bonus"] += (
            SHAPING.step_size * gradient / np.sqrt(parameters["evidence"] + SHAPING.initial_accumulator)
        )


def _compute_features(stimuli: BoolArray) -> FloatArray:
    """The active count replaces the last channel, which only states that the count is 0."""
    features = np.ascontiguousarray(stimuli, float)
    features[:, -1] = features[:, :-1].sum(axis=1)
    return features
