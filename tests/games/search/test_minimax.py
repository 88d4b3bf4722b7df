import chess
import numpy as np
import pytest

from flygo.games.chess.evaluators import PIECE_VALUES
from flygo.games.chess.game import ChessGame
from flygo.games.protocols import ActionScores
from flygo.games.search.minimax import search_minimax

GAME = ChessGame()


class ScriptedEvaluator:
    """Prefers the listed moves, the first most, and values positions by material times `material_weight`."""

    def __init__(self, preferred_moves, material_weight=0.03):
        self.values = {move: 0.4 - 0.02 * index for index, move in enumerate(preferred_moves.split())}
        self.material_weight, self.position_keys = material_weight, set()

    def evaluate_actions(self, state):
        self.position_keys.add(state.get_position_key())
        actions = state.get_legal_actions()
        return ActionScores(actions, np.array([self.values.get(GAME.format_action(each), 0.0) for each in actions]))

    def evaluate_position(self, state):
        self.position_keys.add(state.get_position_key())
        pieces = [piece for piece in state.board.piece_map().values() if piece.piece_type != chess.KING]
        lead = sum(PIECE_VALUES[piece.piece_type] * (1 if piece.color == state.board.turn else -1) for piece in pieces)
        return self.material_weight * lead


def search_move(state, evaluator, max_positions=32, should_stop=lambda: False):
    return GAME.format_action(search_minimax(state, evaluator, max_positions, 0, should_stop).action)


@pytest.mark.parametrize("max_positions", [1, 2, 20])
def test_search_respects_its_budget_and_returns_a_legal_line(max_positions):
    state, evaluator = GAME.parse_position("e4 e5"), ScriptedEvaluator("g1f3 b8c6")
    result = search_minimax(state, evaluator, max_positions, 0, lambda: False)
    assert result.position_count == len(evaluator.position_keys) == max_positions
    assert str(state) == "e2e4 e7e5"
    assert GAME.create_state("", [*state.actions, *result.line]).actions[2] == result.action


def test_only_the_evaluator_makes_the_search_avoid_losing_the_queen():
    state, moves = GAME.parse_position("e4 e5 Qh5 Nc6"), "h5e5 f1c4 c6e5"
    assert search_move(state, ScriptedEvaluator(moves), max_positions=1) == "h5e5"
    assert search_move(state, ScriptedEvaluator(moves)) == "f1c4"
    assert search_move(state, ScriptedEvaluator(moves, material_weight=0)) == "h5e5"


def test_stopped_search_plays_the_highest_valued_action():
    state, evaluator = GAME.parse_position("e4 e5 Qh5 Nc6"), ScriptedEvaluator("h5e5 f1c4 c6e5")
    assert search_move(state, evaluator, should_stop=lambda: True) == "h5e5"
    assert len(evaluator.position_keys) == 1


def test_search_proves_a_mate_in_two():
    state = GAME.create_state("r5k1/5ppp/8/8/8/8/4RPPP/4R1K1 w - - 0 1")
    result = search_minimax(state, ScriptedEvaluator("h2h3 e2e8 e1e8", material_weight=0), 32, 0, lambda: False)
    assert list(map(GAME.format_action, result.line)) == ["e2e8", "a8e8", "e1e8"]


def test_search_avoids_a_move_that_allows_mate():
    assert search_move(GAME.parse_position("f3 e5"), ScriptedEvaluator("g2g4 e2e4 d8h4")) == "e2e4"


def test_a_draw_is_sought_when_behind_and_avoided_when_ahead():
    shuffle = "Kh1 Kh8 Kg1 Kg8 Kh1 Kh8 Kg1"
    behind = GAME.parse_position(shuffle, "6k1/5ppp/8/8/8/8/N4PPP/6K1 w - - 0 1")
    ahead = GAME.parse_position(shuffle, "6k1/n4ppp/8/8/8/8/5PPP/6K1 w - - 0 1")
    assert search_move(behind, ScriptedEvaluator("h7h6 h8g8")) == "h8g8"
    assert search_move(ahead, ScriptedEvaluator("h8g8 h7h6")) == "h7h6"
