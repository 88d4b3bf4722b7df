import pytest

from flygo.games.loop import GameLoop
from flygo.games.player import ForfeitError, Player
from flygo.games.registry import create_game
from flygo.players.builtin import create_builtin_player
from flygo.players.fly_player import FlyPlayer
from flygo.training.match import compute_wilson_interval, play_match

GAME = create_game()
CLASSIC = create_builtin_player("classic", GAME)


class FirstActionPlayer(Player):
    name = "first"

    def select_action(self, state, seed=0):
        return int(state.get_legal_actions()[0])


def collect_games(player, jobs):
    loops = []
    play_match(player, CLASSIC, GAME, 4, jobs=jobs, on_game=loops.append)
    return loops


@pytest.mark.slow
def test_match_pairs_openings_and_is_independent_of_the_thread_count(trained_fly):
    player, gains = FlyPlayer(trained_fly, learning=True), trained_fly.agent.learned_gains
    loops = collect_games(player, 1)
    games = [loop.state.actions for loop in loops]
    assert games == [loop.state.actions for loop in collect_games(player, 3)]
    assert games[0][:4] == games[1][:4] != games[2][:4]
    assert loops[0].players[0].name == loops[1].players[1].name == "fly:ada"
    assert (trained_fly.agent.learned_gains == gains).all()


def test_illegal_move_forfeits_with_its_reason():
    class ConstantPlayer(Player):
        name = "constant"

        def select_action(self, state, seed=0):
            return 0

    loop = GameLoop(GAME, [ConstantPlayer(), CLASSIC]).run()
    assert (loop.outcome, len(loop.state.actions)) == ((1, "forfeit"), 2)
    assert "constant played an illegal move: a1" in loop.forfeit_reason


def test_forfeited_games_are_listed_and_not_counted():
    class FailingAsBlack(FirstActionPlayer):
        def select_action(self, state, seed=0):
            if state.current_player == 0:
                raise ForfeitError("timed out")
            return super().select_action(state)

    result = play_match(CLASSIC, FailingAsBlack(), GAME, 6)
    assert result.games == 3
    assert result.forfeits == [f"Game {number}: timed out" for number in (2, 4, 6)]


def test_repeated_games_do_not_narrow_the_interval():
    result = play_match(FirstActionPlayer(), FirstActionPlayer(), GAME, 100, openings=[GAME.parse_position("h8")])
    assert (result.games, result.repeated_games) == (2, 98)
    assert result.interval == compute_wilson_interval(0.5, 2)


def test_random_games_without_openings_all_count_in_the_score():
    game, actions = create_game("gomoku", {"size": 3, "connect": 3}), set()
    player = create_builtin_player("minimax", game)
    result = play_match(player, player, game, 200, on_game=lambda loop: actions.add((*loop.state.actions,)))
    assert (result.draws, result.repeated_games > 0) == (200, True)
    assert result.interval == compute_wilson_interval(0.5, 200 - result.repeated_games)


def test_wilson_interval_matches_published_values():
    assert compute_wilson_interval(0.8, 100) == pytest.approx((0.7112, 0.8666), abs=1e-4)
    assert compute_wilson_interval(0, 10) == pytest.approx((0, 0.2775), abs=1e-4)


def test_match_command_never_overwrites_records(flygo, tmp_path):
    for _ in range(2):
        result = flygo("match", "classic", "random", "--games", 2, "--records", tmp_path)
    assert (result["wins"], result["draws"], result["losses"], result["score"]) == (2, 0, 0, 1)
    assert {"connectome", "interval", "ms_per_move"} <= set(result)
    assert [record.outcome.winner for record in GAME.read_records(tmp_path)] == [0, 1] * 2


def test_match_plays_from_an_opening_list(flygo, tmp_path):
    (tmp_path / "list.txt").write_text("0,0, 0,-1, 2,-2\n")
    flygo(
        "match", "classic", "classic", "--games", 1, "--openings", tmp_path / "list.txt", "--records", tmp_path / "out"
    )
    (record,) = GAME.read_records(tmp_path / "out" / "game-0001.psq")
    assert list(map(GAME.format_action, record.actions[:3])) == ["h8", "h7", "j6"]


def test_move_command_lists_the_selected_move_first(flygo, expect_error, pretrained_store):
    location = ("--connectome", "small", "--saves", pretrained_store.root)
    result = flygo("move", "fly:ada", "h8 a1 h9 a3 h10 h7 h11 a5", *location)
    assert result["move"] == max(result["values"], key=result["values"].get) == "h12"
    for seed in range(3):
        result = flygo("move", "clever", "h8", "--seed", seed)
        assert result["move"] == next(iter(result["values"]))
    assert "game is over" in expect_error("move", "classic", "a1 b1 a2 b2 a3 b3 a4 b4 a5")
    assert "Use ada" in expect_error("move", "fly:eve", "h8", *location)
    assert "not a player" in expect_error("move", "clasic", "h8", *location)
    assert "--size 3" in expect_error("move", "minimax", "h8")
