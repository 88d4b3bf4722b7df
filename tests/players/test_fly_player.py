"""A fly's spikes select its move, and evaluators only teach."""

import inspect

import msgspec
import numpy as np
import pytest

from flygo.errors import FlygoError
from flygo.games.gomoku import evaluators
from flygo.games.gomoku.board import Board
from flygo.games.registry import create_game
from flygo.players import teaching
from flygo.players.builtin import create_builtin_player
from flygo.players.flies import create_fly
from flygo.players.fly_player import FlyPlayer
from flygo.training.evaluation import evaluate_puzzles
from flygo.training.match import play_match
from flygo.training.trainer import TrainingOptions, play_training_game

GOMOKU, TIC_TAC_TOE = create_game(), create_game("gomoku", {"size": 3, "connect": 3})


@pytest.fixture(scope="module")
def puzzles():
    return GOMOKU.generate_puzzles(10, 0)


def measure_score(fly, game_count=10, opponent="classic"):
    return play_match(FlyPlayer(fly), create_builtin_player(opponent, GOMOKU), GOMOKU, game_count, jobs=1).score


def train_new_fly(connectome, game_count, **options):
    fly = create_fly(connectome, "test", 5, **options)
    for _ in range(game_count):
        play_training_game(fly)
    return fly


@pytest.mark.slow
def test_default_fly_learns_and_its_untrained_copy_cannot_play(small):
    fly = train_new_fly(small, 30)
    assert measure_score(fly, 20) >= 0.5
    assert measure_score(fly.copy_untrained(), 10) < 0.15


@pytest.mark.slow
def test_fly_selects_the_same_moves_with_every_evaluator_disabled(trained_fly, puzzles, monkeypatch):
    actions = [FlyPlayer(trained_fly).select_action(puzzle.state) for puzzle in puzzles]
    assert np.mean([action in puzzle.answers for action, puzzle in zip(actions, puzzles, strict=True)]) > 0.8
    searched_action = FlyPlayer(trained_fly, max_positions=8).select_action(puzzles[-1].state)

    def fail(*_):
        raise AssertionError("an evaluator was called")

    for evaluator in GOMOKU.evaluators.values():
        function = evaluator if inspect.isfunction(evaluator) else type(evaluator).__call__
        monkeypatch.setattr(function, "__code__", fail.__code__)
    # Replacing the code reaches the functions under any name by which they were imported.
    for name in (name for name in dir(evaluators) if name.startswith("evaluate_")):
        monkeypatch.setattr(getattr(evaluators, name), "__code__", fail.__code__)
    trained_fly.replay_buffer = None
    for name in GOMOKU.evaluators:
        with pytest.raises(AssertionError):
            create_builtin_player(name, GOMOKU).select_action(Board())
    assert [FlyPlayer(trained_fly).select_action(puzzle.state) for puzzle in puzzles] == actions
    assert FlyPlayer(trained_fly, max_positions=8).select_action(puzzles[-1].state) == searched_action


@pytest.mark.slow
@pytest.mark.parametrize("population", ["kenyon", "descending", "mbon"])
def test_silencing_the_decision_path_destroys_play(trained_fly, puzzles, population):
    trained_fly.agent.network.silence_cells(getattr(trained_fly.connectome.populations, population))
    assert np.mean(list(evaluate_puzzles(FlyPlayer(trained_fly), puzzles, jobs=1).values())) < 0.2
    assert measure_score(trained_fly, 4) == 0


def test_silent_selections_are_counted(trained_fly):
    trained_fly.agent.network.silence_cells(trained_fly.connectome.populations.descending)
    result = play_match(FlyPlayer(trained_fly), create_builtin_player("classic", GOMOKU), GOMOKU, 2)
    assert result.to_dict()["silent_races"] == result.move_count > 0


@pytest.mark.slow
@pytest.mark.parametrize("reward", ["error", "classic", "outcome"])
def test_every_reward_needs_dopamine(trained_fly, reward):
    for control in ("no-dopamine", "none"):
        fly = trained_fly.copy_untrained()
        fly.agent.config = msgspec.structs.replace(fly.config, reward=reward, control=control)
        fly.agent.apply_control()
        play_training_game(fly)
        assert fly.agent.learned_gains.any() == (control == "none")


def test_outcome_reward_calls_no_teacher(trained_fly, monkeypatch):
    monkeypatch.setattr(teaching, "score_actions", None)
    options, event_count = TrainingOptions(opponents=[create_builtin_player("random", GOMOKU)]), 0
    with pytest.raises(TypeError):
        play_training_game(trained_fly, options)
    trained_fly.agent.config = msgspec.structs.replace(trained_fly.config, reward="outcome")
    event_count, initial_gains = trained_fly.stats.dopamine_events, trained_fly.agent.learned_gains
    play_training_game(trained_fly, options)
    assert trained_fly.stats.dopamine_events > event_count
    assert 0 < np.abs(trained_fly.agent.learned_gains - initial_gains).mean() < 0.01 * np.abs(initial_gains).mean()


@pytest.mark.slow
def test_outcome_reward_learns_to_block_from_lost_games(small, puzzles):
    fly = train_new_fly(small, 150, reward="outcome", encoder_name="lines")
    assert evaluate_puzzles(FlyPlayer(fly), puzzles, jobs=1)["must_block"] >= 0.8
    assert evaluate_puzzles(FlyPlayer(fly.copy_untrained()), puzzles, jobs=1)["must_block"] <= 0.3


@pytest.mark.slow
def test_fly_learns_tic_tac_toe_and_never_loses_with_the_safety_filter(small):
    fly, opponent = train_new_fly(small, 100, game=TIC_TAC_TOE), create_builtin_player("clever", TIC_TAC_TOE)
    assert play_match(FlyPlayer(fly), opponent, TIC_TAC_TOE, 60, jobs=1).losses <= 2
    untrained = fly.copy_untrained()
    assert play_match(FlyPlayer(untrained), opponent, TIC_TAC_TOE, 40, jobs=1).losses > 5
    assert play_match(FlyPlayer(untrained, safety_filter=True), opponent, TIC_TAC_TOE, 40, jobs=1).losses == 0


def test_fly_plays_other_rules_only_if_its_channels_match(trained_fly):
    game = create_game("gomoku", {"size": 20, "exact": True})
    assert FlyPlayer(trained_fly, game).select_action(game.parse_position("t20")) in (
        357,
        358,
        359,
        377,
        378,
        379,
        397,
        398,
    )
    for other_game in (TIC_TAC_TOE, create_game("chess")):
        with pytest.raises(FlygoError, match="cannot sense"):
            FlyPlayer(trained_fly, other_game)


def test_safety_filter_forces_a_block_and_lists_the_vetoed_actions(trained_fly):
    player = FlyPlayer(trained_fly.copy_untrained(), safety_filter=True)
    action = player.select_action(GOMOKU.parse_position("a1 h8 b1 h10 c1 j12 d1"))
    assert GOMOKU.format_action(action) == "e1"
    assert len(player.vetoed_actions) > 20
    assert action not in player.vetoed_actions
    assert "safety filter" in player.name


def test_search_stays_within_its_budget_and_reports_its_line(trained_fly):
    player, state = FlyPlayer(trained_fly, max_positions=12), GOMOKU.parse_position("h8 i9 h9 j7")
    action = player.select_action(state)
    assert 1 < player.search_result.position_count <= 12
    assert player.search_result.line[0] == action == player.decision.action
    assert len(state.actions) == 4
