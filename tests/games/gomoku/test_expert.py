import numpy as np
import pytest

from flygo.games.gomoku.board import Board, Rules
from flygo.games.gomoku.evaluators import DRAW_SCORE, evaluate_minimax, evaluate_teacher
from flygo.games.gomoku.expert import BEST_SCORE, LOSS_SCORE, WIN_SCORE, evaluate_expert
from flygo.games.gomoku.game import GomokuGame

pytestmark = pytest.mark.slow


def select_best_point(evaluator, board):
    points, scores = evaluator(board)
    return int(points[scores.argmax()])


def test_expert_solves_generated_puzzles():
    for kind, board, answers in GomokuGame().generate_puzzles(15, 0):
        points, scores = evaluate_expert(board)
        assert points[scores.argmax()] in answers or (kind == "stop_open_three" and scores.max() < LOSS_SCORE)


@pytest.mark.parametrize("rules", [Rules(), Rules(exact=True)], ids=str)
def test_proven_win_is_converted_against_the_expert_itself(rules):
    """Teacher plays both sides until expert proves a win that takes a threat sequence."""
    proof_count = 0
    for seed in range(8):
        board = GomokuGame(rules).generate_opening(seed)
        while not board.is_over and evaluate_expert(board).scores.max() < WIN_SCORE:
            board.play(select_best_point(evaluate_teacher, board))
        attacker, proof_ply = board.current_player, len(board.moves)
        while not board.is_over:
            board.play(select_best_point(evaluate_expert, board))
        assert board.get_outcome().winner == attacker
        proof_count += len(board.moves) - proof_ply >= 7
    assert proof_count >= 4


def test_scores_are_graded_and_deterministic():
    board = Board.from_text("h8 i9 h10 g9")
    scores = evaluate_expert(board).scores
    assert scores.max() == pytest.approx(BEST_SCORE)
    assert len(set(scores[scores > LOSS_SCORE])) >= 4
    assert len(set(scores[scores < LOSS_SCORE])) >= 4
    assert np.array_equal(evaluate_expert(Board.from_text("h10 g9 h8 i9")).scores, scores)


def test_overline_is_no_win_under_the_exact_rule():
    moves = "a1 a15 b1 c15 c1 e15 e1 g15 f1 i15"
    assert select_best_point(evaluate_expert, Board.from_text(moves)) == 3
    assert evaluate_expert(Board.from_text(moves, Rules(exact=True))).scores.max() < WIN_SCORE


def test_expert_plays_tic_tac_toe_perfectly():
    boards = [Board(Rules(3, 3))]
    for _ in range(5):
        children = (
            Board(board.rules, [*board.moves, point]) for board in boards for point in board.get_legal_actions()
        )
        boards = list({child.get_position_key(): child for child in children if not child.is_over}.values())
        for board in boards[::5]:
            results = np.sign(evaluate_minimax(board).scores - DRAW_SCORE)
            assert results[evaluate_expert(board).scores.argmax()] == results.max()
