import hashlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flygo.games.gomoku.board import Board, Rules
from flygo.games.gomoku.evaluators import evaluate_teacher
from flygo.games.gomoku.game import GomokuGame
from flygo.games.gomoku.pattern_board import (
    PLACE,
    REMOVE,
    create_pattern_board,
    get_point_cells,
    get_tables,
    update_stone,
)
from flygo.games.gomoku.patterns import Threat

pytestmark = pytest.mark.slow

REMOTE_POINTS = ["a1", "o1", "a15", "o15", "a8", "o8"]
RULES = [Rules(3, 3), Rules(6, 4), Rules(7, 5), Rules(7, 5, True), Rules(8, 6), Rules(26, 6, True)]


@st.composite
def generate_boards(draw):
    """Non-terminal boards with stones in the last rows, where the margins of the pattern board meet."""
    board = Board(draw(st.sampled_from(RULES)))
    for point in draw(st.permutations(board.get_legal_actions()[-52:].tolist()))[: draw(st.integers(1, 40))]:
        board.play(point)
        if board.is_over:
            board.undo_action()
    return board


def count_winning_points(rules, cells, colour):
    probe = Board(rules)
    probe.cells = cells.copy()
    count = 0
    for point in np.flatnonzero(cells == 0)[-52:]:
        probe.cells[point] = colour
        count += bool(probe._find_winning_line(point))
        probe.cells[point] = 0
    return count


def get_active_channels(black_points, white_points, point):
    black_points, white_points = black_points.split(), white_points.split()
    count = max(len(black_points), len(white_points))
    sides = (black_points + REMOTE_POINTS[::-1])[:count], (white_points + REMOTE_POINTS)[:count]
    board, encoder = (
        Board(moves=[move for pair in zip(*sides, strict=True) for move in pair]),
        GomokuGame().get_encoder(),
    )
    actions, stimuli = encoder.encode_actions(board)
    return set(np.array(encoder.channel_names)[stimuli[actions.tolist().index(board.rules.point(point))]])


@given(generate_boards())
def test_five_points_agree_with_the_rules(board):
    counts = create_pattern_board(board.rules, board.cells, 1)["threat_counts"][:, Threat.FIVE]
    assert counts.tolist() == [count_winning_points(board.rules, board.cells, colour) for colour in (1, 2)]


@given(generate_boards())
def test_incremental_update_equals_classification_from_scratch(board):
    rules, colour, point = board.rules, board.colour_to_move, board.get_legal_actions()[-1]
    pattern_board, cell = create_pattern_board(rules, board.cells, colour), get_point_cells(rules.size)[point]
    for sign, stone in ((PLACE, colour), (REMOVE, 0)):
        update_stone(pattern_board, get_tables(rules.connect, rules.exact), cell, 0, sign)
        board.cells[point] = stone
        expected = create_pattern_board(rules, board.cells, colour)
        for field in ("line_counts", "threat_counts", "threats"):
            assert np.array_equal(pattern_board[field], expected[field])


@given(generate_boards(), st.integers(1, 7))
def test_stimuli_are_invariant_under_board_symmetries(board, symmetry):
    game = GomokuGame(board.rules)
    actions, stimuli = game.get_encoder().encode_actions(board)
    image = Board(board.rules, game.get_symmetric_actions(board.moves)[symmetry])
    order = np.argsort(game.get_symmetric_actions(actions)[symmetry])
    assert np.array_equal(game.get_encoder().encode_actions(image).stimuli, stimuli[order])
    assert stimuli.any(axis=1).all()


@pytest.mark.parametrize(
    ("black_points", "white_points", "point", "active", "inactive"),
    [
        ("e7 f7 g7 h7", "", "i7", "makes five", "makes open two 1"),
        ("e7 f7 g7 h7", "", "h8", "skips five", "makes five"),
        ("", "e7 f7 g7 h7", "i7", "leaves five", "makes five"),
        ("", "f7 g7 h7", "i7", "blocks open four", "leaves open four or more"),
        ("", "f7 g7 h7", "j7", "leaves open four or more", "blocks open four"),
        ("f7 g7 h5 h6", "", "h7", "makes fork or more", "makes four or more"),
        ("e7 f7 g7 h5 h6", "d7", "h7", "four keeps open four", "makes open four or more"),
        ("e7 f7 g7", "d7 i5 i6", "h7", "block makes three or more", "block makes four or more"),
        ("f7 g7 h5", "", "h4", "prepares double three 1", "makes open three"),
        ("", "f7 g7 h5 h6", "j4", "leaves double three 1", "blocks fork"),
    ],
)
def test_channels_state_the_facts_of_a_move(black_points, white_points, point, active, inactive):
    channels = get_active_channels(black_points, white_points, point)
    assert active in channels
    assert inactive not in channels
    assert inactive in GomokuGame().get_encoder().channel_names


@pytest.mark.parametrize("name", ["lines", "threats"])
def test_encode_cells_uses_the_estimate_and_not_the_board(name):
    encoder, board, estimate = GomokuGame().get_encoder(name), Board(moves="h8 i9"), Board(moves="c3 c4 d3 e5")
    for actual, expected in zip(
        encoder.encode_cells(board, estimate.cells), encoder.encode_actions(estimate), strict=True
    ):
        assert np.array_equal(actual, expected)
    assert encoder.encode_cells(board, np.ones_like(board.cells)).stimuli.shape == (0, len(encoder.channel_names))


@pytest.mark.parametrize(
    ("rules", "expected_digest"), [(Rules(), "8c9798dad6be7317"), (Rules(3, 3), "836daee2f9c450ea")], ids=["15", "3"]
)
def test_version_1_stimuli_are_unchanged(rules, expected_digest):
    """Saved flies depend on them."""
    game = GomokuGame(rules)
    encoder = game.get_encoder("threats", 1)
    digest = hashlib.sha256(",".join(encoder.channel_names).encode())
    for seed in range(9):
        board = Board(rules, game.generate_opening(seed).moves or [seed])
        while not board.is_over:
            digest.update(encoder.encode_actions(board).stimuli.tobytes())
            points, scores = evaluate_teacher(board)
            board.play(points[scores.argmax()])
    assert digest.hexdigest()[:16] == expected_digest
