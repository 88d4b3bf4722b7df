"""The contract of `flygo.games.protocols`. Every game in the registry must pass it."""

import json
import pickle

import numpy as np
import pytest

from flygo.errors import FlygoError
from flygo.games.loop import GameLoop
from flygo.games.protocols import GameRecord, IllegalMoveError, PositionEncoder
from flygo.games.registry import GAME_NAMES, create_game
from flygo.players.builtin import RandomPlayer, list_builtin_players

pytestmark = pytest.mark.slow

VARIANTS = [("gomoku", {"size": 3, "connect": 3}), ("gomoku", {"size": 9, "connect": 4, "exact": True})]
SAMPLED_STATES_PER_GAME = 12


@pytest.fixture(scope="module", params=[*((name, {}) for name in GAME_NAMES), *VARIANTS], ids=str)
def game(request):
    return create_game(*request.param)


@pytest.fixture(scope="module")
def final_states(game):
    return [GameLoop(game, [RandomPlayer()] * 2, seed=seed).run().state for seed in range(3)]


@pytest.fixture(scope="module")
def sampled_states(game, final_states):
    """Non-terminal states, from the start to the last move of each game."""
    return [
        game.create_state(state.start, state.actions[:ply])
        for state in final_states
        for ply in np.unique(np.linspace(0, len(state.actions) - 1, SAMPLED_STATES_PER_GAME).astype(int))
    ]


def get_snapshot(state):
    return state.get_position_key(), list(state.actions), state.current_player, state.get_legal_actions().tolist()


def assert_legal_subset(actions, state):
    assert len(actions) > 0
    assert np.all(np.diff(actions) > 0)
    assert np.isin(actions, state.get_legal_actions()).all()


def test_game_is_recreated_from_its_options(game):
    for clone in (create_game(game.name, json.loads(json.dumps(dict(game.options)))), pickle.loads(pickle.dumps(game))):
        assert (clone, hash(clone), str(clone)) == (game, hash(game), str(game))


def test_named_players_exist(game):
    assert len(set(game.side_names)) == 2
    assert set(game.ladder) <= set(list_builtin_players(game))
    assert game.default_teacher in (None, *game.evaluators)
    assert game.default_teacher or isinstance(game.get_encoder(), PositionEncoder)


def test_terminal_state_has_an_outcome_and_no_actions(final_states):
    for state in final_states:
        outcome = state.get_outcome()
        assert outcome.get_score(0) + outcome.get_score(1) == 1
        assert outcome.reason.isidentifier()
        assert len(state.get_legal_actions()) == 0


def test_undo_restores_the_state_and_copies_are_independent(game, sampled_states):
    assert game.create_state().current_player == 0
    for state in sampled_states:
        snapshot, clone = get_snapshot(state), state.copy()
        assert state.get_outcome() is None
        assert_legal_subset(state.get_legal_actions(), state)
        for action in state.get_legal_actions()[::7]:
            clone.apply_action(action)
            assert clone.get_position_key() != state.get_position_key()
            assert get_snapshot(state) == snapshot
            clone.undo_action()
            assert get_snapshot(clone) == snapshot
        assert hash(clone.get_position_key()) == hash(state.get_position_key())


def test_illegal_action_is_rejected_and_changes_nothing(game, sampled_states):
    for state in sampled_states:
        snapshot = get_snapshot(state)
        for action in (-1, 10**9, *state.actions[-1:]):
            with pytest.raises(IllegalMoveError):
                state.apply_action(action)
        for text in ("", "nonsense", *map(game.format_action, state.actions[-1:])):
            with pytest.raises(IllegalMoveError):
                game.parse_action(state, text)
        assert get_snapshot(state) == snapshot


def test_move_text_round_trips(game, sampled_states):
    for state in sampled_states:
        actions = state.get_legal_actions().tolist()
        assert [game.parse_action(state, game.format_action(action)) for action in actions] == actions
        text = " ".join(map(game.format_action, state.actions))
        assert get_snapshot(game.parse_position(text, state.start)) == get_snapshot(state)


def test_encoder_presents_legal_actions_deterministically(game, sampled_states):
    encoder = game.get_encoder()
    assert game.get_encoder(encoder.name, encoder.version).channel_names == encoder.channel_names
    assert len(set(encoder.channel_names)) == len(encoder.channel_names)
    for state in sampled_states:
        snapshot = get_snapshot(state)
        actions, stimuli = encoder.encode_actions(state)
        assert_legal_subset(actions, state)
        assert (stimuli.shape, stimuli.dtype) == ((len(actions), len(encoder.channel_names)), bool)
        assert np.array_equal(encoder.encode_actions(state.copy()).stimuli, stimuli)
        if isinstance(encoder, PositionEncoder):
            assert encoder.encode_position(state).shape == stimuli.shape[1:]
        assert get_snapshot(state) == snapshot


def test_unknown_encoder_is_rejected(game):
    for name, version in (("unknown", None), (game.get_encoder().name, 999)):
        with pytest.raises(FlygoError):
            game.get_encoder(name, version)


def test_evaluators_and_safety_filter_return_legal_actions(game, sampled_states):
    for state in sampled_states:
        snapshot = get_snapshot(state)
        assert_legal_subset(game.find_safe_actions(state), state)
        for evaluator in game.evaluators.values():
            actions, scores = evaluator(state)
            assert_legal_subset(actions, state)
            assert scores.shape == actions.shape
            assert 0 <= scores.min() <= scores.max() <= 1
        assert get_snapshot(state) == snapshot


def test_openings_are_seeded_and_not_terminal(game):
    openings = [game.generate_opening(seed) for seed in range(20)]
    assert all(opening.get_outcome() is None for opening in openings)
    assert get_snapshot(game.generate_opening(3)) == get_snapshot(openings[3])
    if game == create_game(game.name):
        assert len({opening.get_position_key() for opening in openings}) >= 15


def test_symmetric_games_have_the_same_outcome(game, final_states):
    for state in final_states:
        sequences = game.get_symmetric_actions(state.actions)
        assert sequences[0] == list(state.actions)
        assert {game.create_state("", actions).get_outcome() for actions in sequences} == {state.get_outcome()}


def test_records_round_trip(game, final_states, tmp_path):
    for record_format in game.record_formats:
        for state in final_states:
            record = GameRecord(game, tuple(state.actions), state.start, ("Ada", "Bo"), state.get_outcome())
            path = tmp_path / f"game.{record_format}"
            path.write_bytes(game.format_records([record], record_format))
            (parsed,) = game.read_records(path)
            assert (parsed.game, parsed.actions, parsed.fault) == (game, record.actions, "")
            assert parsed.outcome.winner == record.outcome.winner
            if record_format == game.record_formats[0]:
                assert parsed.player_names == record.player_names
    assert len(list(game.read_records(tmp_path))) == len(game.record_formats)


def test_generated_puzzles_have_legal_answers(game):
    puzzles = game.generate_puzzles(2, 0)
    assert puzzles
    for puzzle in puzzles:
        assert_legal_subset(sorted(puzzle.answers), puzzle.state)
