"""The engine as a process, with pygomo as the protocol client and OpenSpiel as the referee."""

import math
import os
import subprocess
import sys
import threading

import pyspiel
import pytest
from pygomo import BoardPosition, EngineClient, Move

from flygo.cli.pbrain import MoveProvider
from flygo.errors import FlygoError
from flygo.games.gomoku.board import Board, Rules
from flygo.games.gomoku.game import GomokuGame
from flygo.games.gomoku.gomocup import LATE_MESSAGE
from flygo.games.loop import GameLoop
from flygo.games.player import Player
from flygo.players.builtin import create_builtin_player
from flygo.players.fly_player import FlyPlayer
from flygo.storage.checkpoint_store import CheckpointStore

ENGINE_ARGUMENTS = ["-m", "flygo.cli.pbrain"]
GAME_COUNT = int(os.environ.get("FLYGO_PROTOCOL_GAMES", "2"))
CLASSIC = create_builtin_player("classic", GomokuGame())
OPEN_FOUR = Board.from_text("b2 a9 c2 c9 d2 e9 e2 g9")


def get_store_options(store):
    return ["--connectome", store.connectome.name, "--saves", str(store.root)]


class ClientPlayer(Player):
    """Sends BOARD for its first move of a game and TURN for the others."""

    name = "pbrain-flygo"

    def __init__(self, client):
        self.client, self.has_moved = client, False

    def select_action(self, board, seed=0):
        moves = [Move(board.rules.format_point(point)) for point in board.moves]
        owners = [1 + (len(moves) - index) % 2 for index in range(len(moves))]
        position = BoardPosition(list(zip(moves, owners, strict=True)))
        reply = self.client.turn(moves[-1], timeout=300) if self.has_moved else self.client.board(position, timeout=300)
        self.has_moved = True
        return reply.move.row * board.rules.size + reply.move.col


def run_engine(script, *arguments):
    command = [sys.executable, *ENGINE_ARGUMENTS, *arguments]
    process = subprocess.run(command, input=script.encode(), capture_output=True, timeout=600)
    assert (process.returncode, process.stderr) == (0, b"")
    return process.stdout.decode("ascii").splitlines()


def test_move_waits_for_a_player_that_is_still_loading():
    is_late, lines = threading.Event(), []

    def send_line(line):
        lines.append(line)
        is_late.set()

    provider = MoveProvider(lambda report: is_late.wait(60) and CLASSIC, send_line)
    assert OPEN_FOUR.rules.format_point(provider.select_move(OPEN_FOUR, 0.01)) in ("a2", "f2")
    assert set(lines) == {LATE_MESSAGE}


def test_failed_load_is_retried():
    players = []

    def load_player(report):
        if not players:
            raise FlygoError("locked")
        return players[0]

    provider = MoveProvider(load_player, pytest.fail)
    with pytest.raises(FlygoError, match="locked"):
        provider.select_move(Board(), math.inf)
    players.append(CLASSIC)
    assert provider.select_move(Board(), math.inf) == 112


@pytest.mark.slow
@pytest.mark.parametrize(
    ("max_positions", "should_search", "limit_s", "expected_counts"),
    [(6, False, math.inf, [6]), (6, False, 0, [1]), (1, True, 0, [1]), (1, True, math.inf, range(2, 10**6))],
)
def test_search_ends_at_its_position_or_time_limit(trained_fly, max_positions, should_search, limit_s, expected_counts):
    player, lines = FlyPlayer(trained_fly, max_positions=max_positions), []
    provider = MoveProvider(lambda report: player, lines.append, should_search=should_search)
    point = provider.select_move(Board.from_text("h8 i9"), limit_s)
    _, _, count, _, _, first_move, *_ = lines[-1].split()
    assert int(count) in expected_counts
    assert Rules().point(first_move) == point


@pytest.mark.slow
def test_fly_plays_whole_games_and_the_referee_agrees(pretrained_store):
    with EngineClient(sys.executable, args=[*ENGINE_ARGUMENTS, *get_store_options(pretrained_store)]) as client:
        for game_index in range(GAME_COUNT):
            game = GomokuGame(Rules((15, 20)[game_index % 2]))
            assert client.start(board_size=game.rules.size)
            assert "flygo" in client.about()
            players = (ClientPlayer(client), CLASSIC)[:: 1 if game_index % 4 in (0, 3) else -1]
            loop = GameLoop(game, players, game.generate_opening(game_index), game_index).run()
            referee = pyspiel.load_game("gomoku", {"size": game.rules.size}).new_initial_state()
            for point in loop.state.actions:
                assert point in referee.legal_actions()
                referee.apply_action(point)
            assert referee.is_terminal()
            assert referee.returns() == [2 * loop.get_score(player) - 1 for player in (0, 1)]


@pytest.mark.slow
def test_library_output_does_not_reach_the_protocol(pretrained_store, monkeypatch):
    monkeypatch.setenv("NUMBA_DEBUG_CACHE", "1")
    script = "ABOUT\r\nSTART 20\r\nINFO rule 1\r\nBEGIN\r\n棋\r\nEND\r\n"
    about, ready, message, move, unknown = run_engine(script, *get_store_options(pretrained_store))
    assert (ready, message, move) == ("OK", "MESSAGE fly:ada on small", "10,10")
    assert about.startswith("name=")
    assert unknown.startswith("UNKNOWN")


@pytest.mark.slow
@pytest.mark.parametrize(("player", "cause"), [("fly:nobody", "nobody"), ("wizard", "not a player")])
def test_load_error_is_reported_when_a_move_is_due(pretrained_store, player, cause):
    ready, error, restarted = run_engine("START 15\nBEGIN\nRESTART\n", player, *get_store_options(pretrained_store))
    assert (ready, error[:6], restarted) == ("OK", "ERROR ", "OK")
    assert cause in error


@pytest.mark.slow
def test_default_fly_is_created_if_it_is_missing(small, tmp_path, monkeypatch):
    from flygo.cli import engine_startup

    monkeypatch.setattr("flygo.training.fly_setup.list_pretrained_flies", lambda game: [])
    store, game, messages = CheckpointStore(tmp_path, small), GomokuGame(Rules(3, 3)), []
    arguments = engine_startup.create_engine_parser("engine", "", "").parse_args(get_store_options(store))
    player = engine_startup.load_engine_player(arguments, game, messages.append)
    assert messages == ["fly:ada-3x3-3 on small"]
    assert store.has_fly(player.fly.name)
