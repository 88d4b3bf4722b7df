import chess
import numpy as np
import pytest

from flygo.errors import FlygoError
from flygo.games.chess import facts
from flygo.games.chess.game import ChessGame
from flygo.games.chess.state import ChessState, decode_action, encode_move
from flygo.randomness import draw_integer
from tests.games.chess import reference_facts

pytestmark = pytest.mark.slow
GAME = ChessGame()
ENCODER = GAME.get_encoder()
SPECIAL_POSITIONS = [
    ("", ""),
    ("", "e4 e5 Qh5 Nc6 Bc4"),
    ("", "e4 e5 Qh5 Nc6 Bc4 Nf6"),
    ("", "e4 a6 e5 d5"),
    ("", "Nf3 Nf6 Ng1 Ng8 Nf3 Nf6 Ng1"),
    ("r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 20", "a4"),
    ("8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w - - 0 40", "e4"),
    ("1n2k3/P7/8/8/8/8/1p6/4K2R w K - 0 50", ""),
    ("7k/8/5K2/8/8/8/8/6Q1 w - - 99 80", ""),
    ("7k/8/5K2/8/8/8/8/6Q1 w - - 0 80", ""),
    ("7k/8/8/8/8/8/1r6/KB6 w - - 0 80", ""),
    ("6k1/1P6/8/8/8/2q5/r1r1n1p1/3K4 b - - 0 50", ""),
    ("2q1k1qq/8/8/8/8/8/5PPP/RR3NK1 w - - 0 50", ""),
    ("2q1k1qq/8/8/8/8/8/5PPP/RR3NK1 b - - 0 50", ""),
]


def list_channels(stimulus):
    return {name for name, is_on in zip(ENCODER.channel_names, stimulus, strict=True) if is_on}


def list_move_channels(state, text):
    actions, stimuli = ENCODER.encode_actions(state)
    return list_channels(stimuli[actions == GAME.parse_action(state, text)][0])


@pytest.fixture(scope="module")
def states():
    """The special positions, and every seventh position of three random games."""
    states = [GAME.parse_position(moves, fen) for fen, moves in SPECIAL_POSITIONS]
    for seed in range(3):
        state = ChessState()
        while len(state.actions) < 170 and len(actions := state.get_legal_actions()):
            if len(state.actions) % 7 == 6:
                states.append(state.copy())
            state.apply_action(actions[draw_integer(len(actions), seed, len(state.actions))])
    return states


def test_move_facts_equal_the_plain_version(states):
    for index, state in enumerate(states):
        actions = state.get_legal_actions()[:: 1 if index < len(SPECIAL_POSITIONS) else 4]
        for action, row in zip(actions, facts.compute_move_facts(state, actions), strict=True):
            expected = reference_facts.compute_move_facts(state.board, decode_action(action))
            assert dict(zip(facts.MOVE_FACTS, row.tolist(), strict=True)) == {
                name: expected[name] for name in facts.MOVE_FACTS
            }, (state.fen, GAME.format_action(action))


def test_position_facts_equal_the_plain_version(states):
    for state in states:
        row = facts.compute_position_facts(state)[0].tolist()
        expected = reference_facts.compute_position_facts(state.board)
        assert dict(zip(facts.POSITION_FACTS, row, strict=True)) == expected, state.fen


def test_every_channel_is_used_and_no_stimulus_is_empty(states):
    stimuli = np.vstack([(*ENCODER.encode_actions(state).stimuli, ENCODER.encode_position(state)) for state in states])
    assert list_channels(~stimuli.any(axis=0)) == set()
    assert stimuli.any(axis=1).all()
    assert len(set(ENCODER.channel_names)) == len(ENCODER.channel_names) == 128


def test_both_colors_get_the_same_stimuli(states):
    for state in states[::3]:
        original, mirrored = ChessState(state.fen), ChessState(state.board.mirror().fen())
        actions, stimuli = ENCODER.encode_actions(original)
        mirrored_stimuli = ENCODER.encode_actions(mirrored).stimuli
        moves = map(decode_action, actions)
        mirrored_actions = [encode_move(chess.Move(m.from_square ^ 56, m.to_square ^ 56, m.promotion)) for m in moves]
        assert np.array_equal(stimuli[np.argsort(mirrored_actions)], mirrored_stimuli)
        assert np.array_equal(ENCODER.encode_position(original), ENCODER.encode_position(mirrored))


def test_channels_name_what_the_move_does():
    state = GAME.parse_position("e4 e5 Qh5 Nc6 Bc4 Nf6")
    assert list_move_channels(state, "Qxf7#") == {"check", "checkmate"}
    assert list_move_channels(state, "b3") == {
        *("moves pawn", "to file b", "to rank 3", "single step", "leaves queen en prise", "threatens mate"),
        "first moves",
    }
    assert list_move_channels(ChessState("7k/8/5K2/8/8/8/8/6Q1 w - - 0 80"), "Qg6") == {"draws"}


def test_unknown_encoder_version_is_refused():
    with pytest.raises(FlygoError, match="version 2"):
        GAME.get_encoder("chess-facts", 2)
