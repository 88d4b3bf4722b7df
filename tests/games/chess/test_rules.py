import numpy as np
import pytest

from flygo.errors import FlygoError
from flygo.games.chess.evaluators import convert_to_centipawns
from flygo.games.chess.game import ChessGame, create_game
from flygo.games.chess.notation import format_san, list_transports
from flygo.games.chess.state import ChessState
from flygo.games.protocols import GameRecord, IllegalMoveError, Outcome

GAME = ChessGame()
CASTLING_FEN = "r3k2r/8/8/8/8/8/8/R3K2R w KQkq - 0 1"
PROMOTION_FEN = "1n2k3/P7/8/8/8/8/8/4K3 w - - 0 1"
REPETITION = "Nf3 Nf6 Ng1 Ng8 Nf3 Nf6 Ng1 Ng8"


def format_actions(actions):
    return set(map(GAME.format_action, actions))


@pytest.mark.parametrize(
    ("fen", "moves", "expected"),
    [
        ("", "f3 e5 g4 Qh4#", Outcome(1, "checkmate")),
        ("7k/8/5K2/8/8/8/8/6Q1 w - - 0 1", "Qg6", Outcome(None, "stalemate")),
        ("7k/8/5K2/8/8/8/8/6Q1 w - - 99 80", "Qa1", Outcome(None, "fifty_moves")),
        ("7k/8/5K2/8/8/8/8/6Q1 w - - 99 80", "Qg7#", Outcome(0, "checkmate")),
        ("7k/8/8/8/8/8/1r6/KB6 w - - 0 1", "Kxb2", Outcome(None, "insufficient_material")),
        ("", REPETITION, Outcome(None, "repetition")),
    ],
)
def test_game_ends_by_each_rule(fen, moves, expected):
    state = GAME.parse_position(moves, fen)
    assert state.get_outcome() == expected
    assert len(state.get_legal_actions()) == 0
    state.undo_action()
    assert state.get_outcome() is None


def test_positions_with_other_castling_rights_are_no_repetition():
    assert GAME.parse_position("Rb1 Rb8 Ra1 Ra8 Rb1 Rb8 Ra1 Ra8", CASTLING_FEN).get_outcome() is None


def test_play_can_continue_past_an_unclaimed_draw():
    assert GAME.parse_position(f"{REPETITION} e4").get_outcome() is None
    state = GAME.parse_position(REPETITION)
    state.waive_draw()
    assert len(state.get_legal_actions()) == 20


@pytest.mark.parametrize(
    ("fen", "text", "expected"),
    [
        *[("", text, "g1f3") for text in ("Nf3", "Nf3!?", "Ng1-f3", "g1f3", "G1F3", "\u2658f3", "Nf3+-")],
        *[(CASTLING_FEN, text, "e1g1") for text in ("O-O", "0-0", "o-o", "0\u20130", "e1g1", "e1h1")],
        (CASTLING_FEN, "0-0-0", "e1c1"),
        *[(PROMOTION_FEN, text, "a7b8n") for text in ("axb8=N", "axb8N", "a7b8n")],
    ],
)
def test_move_notations_name_one_action(fen, text, expected):
    assert GAME.format_action(GAME.parse_action(ChessState(fen), text)) == expected


@pytest.mark.parametrize(
    ("fen", "text", "message"),
    [
        ("", "e5", "not a legal move"),
        ("", "Sf3", "not a move"),
        ("", "0000", "not a move"),
        ("", "", "not a move"),
        (PROMOTION_FEN, "a7a8", "not a legal move"),
        ("4k3/8/8/8/8/8/4K3/R6R w - - 0 1", "Rd1", "ambiguous"),
    ],
)
def test_bad_move_text_is_refused(fen, text, message):
    with pytest.raises(IllegalMoveError, match=message):
        GAME.parse_action(ChessState(fen), text)


@pytest.mark.parametrize("action", [-1, 0, 4 | 7 << 6, 1 << 20])
def test_illegal_action_leaves_the_state_unchanged(action):
    state = ChessState(CASTLING_FEN)
    with pytest.raises(IllegalMoveError):
        state.apply_action(action)
    assert (state.fen, state.actions) == (CASTLING_FEN, [])


@pytest.mark.parametrize(
    ("fen", "message"),
    [("8/8/8 w - - 0 1", "malformed"), ("8/8/8/8/8/8/8/K7 w - - 0 1", "king"), ("k7/8/8/8/8/8/8/R3K3 w - -", "check")],
)
def test_bad_fen_is_refused(fen, message):
    with pytest.raises(FlygoError, match=message):
        ChessState(fen)


def test_impossible_rights_in_a_fen_are_dropped():
    assert ChessState("4k3/8/8/8/8/8/4P3/4K3 w KQkq e6").start == "4k3/8/8/8/8/8/4P3/4K3 w - - 0 1"


@pytest.mark.parametrize(
    ("fen", "moves", "san", "expected"),
    [
        ("", "", "e4", [("e2", "e4", "P")]),
        ("", "e4 d5 Nc3", "dxe4", [("e4", None, "P"), ("d5", "e4", "p")]),
        ("", "e4 a6 e5 d5", "exd6", [("d5", None, "p"), ("e5", "d6", "P")]),
        (CASTLING_FEN, "Rb1", "O-O-O", [("e8", "c8", "k"), ("a8", "d8", "r")]),
        (PROMOTION_FEN, "", "axb8=R+", [("b8", None, "n"), ("a7", None, "P"), (None, "b8", "R")]),
    ],
)
def test_transports_list_every_displaced_piece(fen, moves, san, expected):
    state = GAME.parse_position(moves, fen)
    action = GAME.parse_action(state, san)
    assert list_transports(state, action) == expected
    assert format_san(state, action) == san


@pytest.mark.parametrize(
    ("moves", "expected"),
    [("e4 e5 Qh5 Nc6 Bc4 Nf6", {"h5f7"}), ("e4 d5 Nc3 Qd6 Nb5 a6", {"b5d6"}), ("e4 a6 e5 d5 a3 f5", {"e5f6", "f1a6"})],
)
def test_greedy_prefers_mate_then_the_most_valuable_capture(moves, expected):
    actions, scores = GAME.evaluators["greedy"](GAME.parse_position(moves))
    assert format_actions(actions[scores == scores.max()]) == expected


def test_safety_filter_keeps_mates_and_drops_moves_that_allow_one():
    assert format_actions(GAME.find_safe_actions(GAME.parse_position("f3 e5 g4"))) == {"d8h4"}
    state = GAME.parse_position("f3 e5")
    assert format_actions(np.setdiff1d(state.get_legal_actions(), GAME.find_safe_actions(state))) == {"g2g4"}


def test_openings_are_seeded_distinct_and_quiet():
    states = [GAME.generate_opening(seed) for seed in range(20)]
    assert len({state.fen for state in states}) == 20
    assert GAME.generate_opening(3).actions == states[3].actions
    assert not any(any(state.board.generate_legal_captures()) for state in states)


def test_phases_follow_the_move_number_and_the_piece_count():
    middlegame = "rnbqkbnr/8/8/8/8/8/8/RNBQKBNR w - - 0 11"
    assert [GAME.get_phase(ChessState(fen)) for fen in ("", middlegame, CASTLING_FEN)] == [
        "opening",
        "middlegame",
        "endgame",
    ]


def test_position_values_anticipate_material_for_the_side_to_move():
    state = GAME.parse_position("e4 e5 Qh5 Nf6 a3 Nxh5 a4 a6")
    values = GAME.estimate_position_values(GameRecord(GAME, tuple(state.actions)))
    assert values[0] < 0 < values[1] < values[5] < values[7]
    assert convert_to_centipawns(values[7]) == 900


def test_gomoku_options_are_refused():
    with pytest.raises(FlygoError, match="size"):
        create_game(size=9)
