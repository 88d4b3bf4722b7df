import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flygo.errors import FlygoError
from flygo.games.gomoku.board import BLACK, DIRECTIONS, EMPTY, Board, Rules
from flygo.games.gomoku.lines import CLASS_COUNT, FIVE, OPPONENT, OWN, count_lines
from flygo.games.protocols import IllegalMoveError

SIX_BY_FILLING_A_GAP = "a1 a15 b1 c15 c1 e15 e1 g15 f1 i15 d1"
RULES = st.sampled_from([Rules(7, 5), Rules(7, 5, True), Rules(6, 4), Rules(6, 4, True), Rules(3, 3), Rules(8, 6)])


@st.composite
def generate_boards(draw):
    rules = draw(RULES)
    board = Board(rules)
    for point in draw(st.permutations(range(rules.size**2)))[: draw(st.integers(1, rules.size**2))]:
        if not board.is_over:
            board.play(point)
    return board


def iterate_windows(board):
    """Yield each straight window of `connect` points, with its direction and the points at its two ends."""
    size, connect = board.rules.size, board.rules.connect
    for direction, (column_step, row_step) in enumerate(DIRECTIONS):
        for x, y in np.ndindex(size, size):
            coordinates = [(x + step * column_step, y + step * row_step) for step in range(-1, connect + 1)]
            points = [y * size + x if 0 <= x < size and 0 <= y < size else None for x, y in coordinates]
            if None not in points[1:-1]:
                yield direction, points[1:-1], [end for end in (points[0], points[-1]) if end is not None]


def is_open_to(board, colour, window, ends):
    is_overline = board.rules.exact and colour in board.cells[ends]
    return set(board.cells[window]) <= {EMPTY, colour} and not is_overline


@given(generate_boards())
def test_winner_is_the_colour_that_fills_a_window(board):
    winners = {
        colour
        for colour in (1, 2)
        for _, window, ends in iterate_windows(board)
        if board.cells[window].all() and is_open_to(board, colour, window, ends)
    }
    assert winners == {board.winner} - {EMPTY}


@given(generate_boards())
def test_line_classes_follow_from_the_fullest_windows(board):
    lines, all_windows = count_lines(board), list(iterate_windows(board))
    for point, counts in list(zip(lines.points, lines.counts, strict=True))[::5]:
        expected = np.zeros((2, CLASS_COUNT), int)
        for side, colour in ((OWN, board.colour_to_move), (OPPONENT, 3 - board.colour_to_move)):
            for line in range(4):
                missing_counts = [
                    int((board.cells[window] == EMPTY).sum()) - 1
                    for direction, window, ends in all_windows
                    if direction == line and point in window and is_open_to(board, colour, window, ends)
                ]
                if missing_counts and min(missing_counts) <= 3:
                    expected[
                        side,
                        min(FIVE, FIVE - 2 * min(missing_counts) + (missing_counts.count(min(missing_counts)) > 1)),
                    ] += 1
        assert counts.tolist() == expected.tolist()


@given(generate_boards())
def test_a_five_point_is_exactly_a_winning_move(board):
    if board.is_over:
        board.undo_action()
    lines = count_lines(board)
    winning_points = [
        point for point in np.flatnonzero(board.cells == 0) if Board(board.rules, [*board.moves, point]).winner
    ]
    assert lines.find_points(OWN, FIVE).tolist() == winning_points


def test_six_in_a_row_wins_freestyle_but_not_exact_five():
    assert Board.from_text(SIX_BY_FILLING_A_GAP).winner == BLACK
    assert not Board.from_text(SIX_BY_FILLING_A_GAP, Rules(exact=True)).is_over


def test_a_full_board_is_a_draw():
    board = Board.from_text("a1 b1 c1 b2 a2 c2 b3 a3 c3", Rules(3, 3))
    assert (board.is_over, board.winner) == (True, EMPTY)


def test_candidates_are_the_centre_and_then_points_near_stones():
    assert count_lines(Board()).points.tolist() == [112]
    assert len(count_lines(Board.from_text("h8")).points) == 24
    assert len(count_lines(Board.from_text("a1")).points) == 8


@pytest.mark.parametrize(
    ("position", "message"),
    [
        ("h8 h8", "h8 is taken"),
        ("p1", "a1 to o15"),
        ("h0", "a1 to o15"),
        ("8h", "not a point"),
        ("h100", "not a point"),
    ],
)
def test_invalid_positions_name_the_cause(position, message):
    with pytest.raises(IllegalMoveError, match=message):
        Board.from_text(position)


def test_play_accepts_a_point_name():
    board = Board()
    board.play("H8")
    assert board.moves == Board(moves=["h8"]).moves == Board(moves="h8").moves == [112]


@pytest.mark.parametrize("move", ["h99", "", None, 1.5, (7, 7), -1, 225])
def test_play_rejects_an_invalid_move(move):
    board = Board()
    with pytest.raises(IllegalMoveError):
        board.play(move)
    assert not board.cells.any()


def test_undo_on_an_empty_board_is_rejected():
    with pytest.raises(IllegalMoveError, match="no move"):
        Board().undo_action()


def test_positions_are_read_as_people_type_them():
    assert {str(Board.from_text(text)) for text in ("H8, I9;h10", " h8i9h10\n")} == {"h8 i9 h10"}


@pytest.mark.parametrize("rules", [(2, 3), (27, 5), (4, 5), (15, 2), (15, 7)])
def test_unsupported_rules_are_rejected(rules):
    with pytest.raises(FlygoError):
        Rules(*rules)
