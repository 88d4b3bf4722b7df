"""A player's move in one chess position, with the line and score that a UCI `info` message reports."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from flygo.games.chess.evaluators import convert_to_centipawns
from flygo.games.chess.state import ChessState
from flygo.games.player import Player
from flygo.games.protocols import CandidateFeatures, PositionEncoder
from flygo.players.fly_player import FlyPlayer


class Analysis(NamedTuple):
    line: tuple[int, ...]
    position_count: int = 1
    score: str = ""
    """Such as "cp 35" or "mate 1"; empty if the player has no position values."""


def analyse_position(
    player: Player,
    state: ChessState,
    allowed_actions: Sequence[int],
    max_positions: int,
    seed: int,
    should_stop: Callable[[], bool],
) -> Analysis:
    """Select among the legal `allowed_actions`, or among all actions if there are none. Only a fly searches."""
    if not isinstance(player, FlyPlayer):
        action = player.select_action(state, seed)
        if allowed_actions and action not in allowed_actions:
            values = player.get_action_values(state)
            action = max(allowed_actions, key=lambda allowed: values.get(allowed, 0.0))
        return Analysis((action,))
    player.max_positions, player.should_stop = max_positions, should_stop
    actions, stimuli = player.encoder.encode_actions(state)
    is_allowed = np.isin(actions, allowed_actions or actions)
    action = player.select_candidate(state, CandidateFeatures(actions[is_allowed], stimuli[is_allowed]), seed).action
    score, result = _format_score(player, state, action), player.search_result
    return Analysis(result.line, result.position_count, score) if result else Analysis((action,), 1, score)


def _format_score(player: FlyPlayer, state: ChessState, action: int) -> str:
    """Return the fly's value of the position after `action`."""
    child = state.copy()
    child.apply_action(action)
    if outcome := child.get_outcome():
        return "cp 0" if outcome.winner is None else "mate 1"
    assert isinstance(player.encoder, PositionEncoder)
    value = player.fly.agent.evaluate_stimuli(player.encoder.encode_position(child)[None])[0]
    return f"cp {convert_to_centipawns(-float(value))}"
