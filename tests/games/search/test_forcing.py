import numpy as np
import pytest

from flygo.games.gomoku.board import Board
from flygo.games.gomoku.evaluators import evaluate_teacher
from flygo.games.gomoku.game import GomokuGame
from flygo.games.protocols import ActionScores
from flygo.games.registry import create_game
from flygo.games.search.forcing import search_forcing_lines

# Black's four at h7 forces i7, and h4 then makes an open four.
FOUR_THREE = "e7 d7 f7 a1 g7 o1 h5 a15 h6 o15"


class StubEvaluator:
    """Returns `evaluator`'s scores, except that `root_values` replaces some of those of the first position."""

    def __init__(self, evaluator=evaluate_teacher, root_values=None):
        self.evaluator, self.root_values, self.call_count = evaluator, root_values or {}, 0

    def evaluate_actions(self, state):
        actions, scores = self.evaluator(state)
        for name, value in self.root_values.items() if not self.call_count else ():
            scores[actions == state.rules.point(name)] = value
        self.call_count += 1
        return ActionScores(actions, scores)


def run_search(board, evaluator, max_positions=64, should_stop=lambda: False):
    return search_forcing_lines(board, evaluator, max_positions, 0, should_stop)


def test_forced_win_replaces_a_better_valued_move():
    board = Board.from_text(FOUR_THREE)
    assert run_search(board, StubEvaluator(root_values={"b2": 0.7}), 1).action == board.rules.point("b2")
    result = run_search(board, StubEvaluator(root_values={"b2": 0.7}))
    assert Board(board.rules, [*board.moves, *result.line]).get_outcome().winner == 0
    assert result.action == result.line[0]


def test_refuted_move_is_replaced():
    board = Board.from_text("f7 a1 g7 o1 h7")
    result = run_search(board, StubEvaluator(root_values={"b2": 0.7}))
    assert board.rules.format_point(result.action) in ("e7", "i7")


@pytest.mark.parametrize("max_positions", [1, 2, 7, 64])
def test_evaluations_stay_within_the_limit(max_positions):
    board, evaluator = Board.from_text("h8 i9"), StubEvaluator()
    assert run_search(board, evaluator, max_positions).position_count == evaluator.call_count == max_positions
    assert str(board) == "h8 i9"


def test_should_stop_ends_the_search_after_the_root():
    evaluator = StubEvaluator()
    assert run_search(Board.from_text("h8 i9"), evaluator, 1000, lambda: evaluator.call_count >= 5).position_count == 5
    assert run_search(Board.from_text("h8 i9"), StubEvaluator(), 1000, lambda: True).position_count == 1


def test_search_ends_when_the_game_tree_is_exhausted():
    board = create_game("gomoku", {"size": 3, "connect": 3}).parse_position("b2 a1")
    assert 1 < run_search(board, StubEvaluator(), 10**6).position_count < 1000


def test_search_finds_a_mate_at_chess():
    def prefer_checks(state):
        actions, scores = state.get_legal_actions(), []
        for action in actions:
            state.apply_action(action)
            scores.append(0.1 * state.board.is_check() - 1e-6 * action)
            state.undo_action()
        return ActionScores(actions, np.array(scores))

    game = create_game("chess")
    state = game.create_state("5r1k/6pp/7N/8/8/1Q6/8/6K1 w - - 0 1")
    result = run_search(state, StubEvaluator(prefer_checks))
    assert game.create_state(state.start, result.line).get_outcome() == (0, "checkmate")


def test_unproven_line_follows_the_best_values():
    game = GomokuGame()
    board = game.parse_position("h8 i9")
    result = run_search(board, StubEvaluator(), 8)
    assert len(result.line) > 1
    for action in result.line:
        actions, scores = evaluate_teacher(board)
        assert action in actions[scores == scores.max()]
        board.apply_action(action)
