"""The stimuli of a recorded position that are taught an absolute value, for a fly whose search compares positions."""

from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from flygo.arrays import BoolArray, FloatArray
from flygo.games.protocols import CandidateFeatures, GameRecord, GameState, PositionEncoder

WINNING_ACTION_VALUE = 0.5
"""Above the value that ranking gives any other action. Ranking alone leaves a win little margin."""


@runtime_checkable
class PositionTeacher(Protocol):
    """A `Game` whose encoder is a `PositionEncoder`."""

    def estimate_position_values(self, record: GameRecord) -> FloatArray:
        """Return the value in [-0.25, 0.25] of the position before each action, for the player who moves there."""


class ValueTargets(NamedTuple):
    stimuli: BoolArray
    """bool[n, channel_count]: the position, then one action for each result that an action ends the game with."""
    values: FloatArray
    is_winning: BoolArray
    """For each candidate action, whether it wins at once."""


def create_value_targets(
    encoder: PositionEncoder, state: GameState, candidates: CandidateFeatures, position_value: float
) -> ValueTargets:
    player, scores = state.current_player, np.full(len(candidates.actions), np.nan)
    for index in encoder.find_terminal_candidates(candidates):
        state.apply_action(int(candidates.actions[index]))
        if outcome := state.get_outcome():
            scores[index] = outcome.get_score(player)
        state.undo_action()
    terminal_indices = np.flatnonzero(~np.isnan(scores))
    indices = terminal_indices[np.unique(scores[terminal_indices], return_index=True)[1]]
    return ValueTargets(
        np.vstack((encoder.encode_position(state), candidates.stimuli[indices])),
        np.append(position_value, WINNING_ACTION_VALUE * (2 * scores[indices] - 1)),
        scores == 1,
    )
