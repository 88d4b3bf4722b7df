import numpy as np
import pytest

from flygo.games.chess.game import ChessGame
from flygo.players.value_targets import WINNING_ACTION_VALUE, create_value_targets


@pytest.mark.slow
def test_position_and_each_kind_of_final_move_get_one_target():
    game = ChessGame()
    encoder, state = game.get_encoder(), game.create_state("7k/8/5K2/8/8/8/8/6Q1 w - - 0 80")
    candidates = encoder.encode_actions(state)
    stimuli, values, is_winning = create_value_targets(encoder, state, candidates, 0.2)
    assert values.tolist() == [0.2, 0, WINNING_ACTION_VALUE]
    assert np.array_equal(stimuli[0], encoder.encode_position(state))
    assert [np.array(encoder.channel_names)[row].tolist() for row in stimuli[1:]] == [["draws"], ["check", "checkmate"]]
    assert list(map(game.format_action, candidates.actions[is_winning])) == ["g1g7"]
    assert state.actions == []
