import pytest

from flygo.games.gomoku.board import FREESTYLE, Board, Rules
from flygo.games.gomoku.game import GomokuGame
from flygo.players.builtin import create_builtin_player
from flygo.training.match import play_match

REMOTE_POINTS = ["a1", "o1", "a15", "o15", "a8", "o8"]
TIC_TAC_TOE = GomokuGame(Rules(3, 3))


def get_score(evaluator_name, black_points, point, black_to_move=True):
    """Return the score of `point`, with black's stones on `black_points` and white's on REMOTE_POINTS."""
    moves = [move for pair in zip(black_points.split(), REMOTE_POINTS, strict=False) for move in pair]
    points, scores = GomokuGame().evaluators[evaluator_name](Board(FREESTYLE, moves if black_to_move else moves[:-1]))
    return scores[points.tolist().index(FREESTYLE.point(point))]


def play_builtin_match(game, names, game_count):
    return play_match(*(create_builtin_player(name, game) for name in names), game, game_count, jobs=1)


@pytest.mark.parametrize(
    ("black_points", "point", "own_score", "block_score"),
    [
        ("e7 f7 g7 h7", "i7", 1.0, 0.92),
        ("f7 g7 h7", "i7", 0.86, 0.88 * 0.86),
        ("f7 g7 h7", "j7", 0.62, 0.88 * 0.62),
        ("f7 h7", "g7", 0.38, 0.88 * 0.38),
        ("f7 h7 g6 g8", "g7", 0.62, 0.88 * 0.62),
        ("f7", "g7", 0.08, 0.88 * 0.08),
    ],
)
def test_classic_gives_the_published_scores(black_points, point, own_score, block_score):
    assert get_score("classic", black_points, point) == pytest.approx(own_score)
    assert get_score("classic", black_points, point, black_to_move=False) == pytest.approx(block_score)


def test_teacher_ranks_forks_above_their_parts():
    double_four = get_score("teacher", "d7 e7 g7 h4 h3 h6", "h7")
    assert double_four > get_score("teacher", "d7 e7 g7 h5 h6", "h7") > get_score("teacher", "f7 g7 h5 h6", "h7")


@pytest.mark.slow
def test_teacher_scores_at_least_85_percent_against_classic():
    assert play_builtin_match(GomokuGame(), ("teacher", "classic"), 200).score >= 0.85


@pytest.mark.slow
@pytest.mark.parametrize("opponent", ["random", "clever", "teacher"])
def test_minimax_never_loses(opponent):
    assert play_builtin_match(TIC_TAC_TOE, ("minimax", opponent), 100).losses == 0


@pytest.mark.slow
def test_no_sequence_of_safe_actions_loses_at_tic_tac_toe():
    def collect_winners(board, player):
        if outcome := board.get_outcome():
            return {outcome.winner}
        actions = TIC_TAC_TOE.find_safe_actions(board) if board.current_player == player else board.get_legal_actions()
        children = (Board(board.rules, [*board.moves, action]) for action in actions)
        new_children = {key: child for child in children if (key := (player, child.get_position_key())) not in visited}
        visited.update(new_children)
        return set().union(*(collect_winners(child, player) for child in new_children.values()))

    visited = set()
    assert [collect_winners(TIC_TAC_TOE.create_state(), player) for player in (0, 1)] == [{0, None}, {1, None}]


def test_safety_filter_allows_only_blocks_and_wins_against_a_four():
    game = GomokuGame()
    board = game.parse_position("a1 a3 b1 b3 c1 c3 d1 d3")
    assert list(map(game.format_action, game.find_safe_actions(board))) == ["e1", "e3"]
    assert len(game.find_safe_actions(game.parse_position("h8"))) == 224


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rules", "game_count", "min_score"),
    [(Rules(), 20, 0.9), (Rules(20, exact=True), 6, 0.8), (Rules(9, 4), 10, 0.5), (Rules(12, 6, True), 2, 0.5)],
    ids=str,
)
def test_expert_beats_teacher(rules, game_count, min_score):
    """At four in a row the opening decides the game, and six in a row is drawn."""
    assert play_builtin_match(GomokuGame(rules), ("expert", "teacher"), game_count).score >= min_score
