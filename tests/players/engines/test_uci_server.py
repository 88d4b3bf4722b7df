import threading
from contextlib import contextmanager
from queue import SimpleQueue

import pytest

from flygo.errors import FlygoError
from flygo.games.chess.game import ChessGame
from flygo.games.chess.state import ChessState
from flygo.players.builtin import create_builtin_player
from flygo.players.engines import uci_request
from flygo.players.engines.uci_server import UciServer
from flygo.players.flies import create_fly
from flygo.players.fly_player import FlyPlayer

GAME = ChessGame()
MATE_IN_ONE = "position startpos moves f2f3 e7e5 g2g4"


def load_greedy():
    return create_builtin_player("greedy", GAME)


def run_commands(*commands, load_player=load_greedy):
    replies = []
    UciServer("test", load_player, replies.append, replies.append).serve_commands(commands)
    return replies


@contextmanager
def open_dialogue(load_player):
    """Yield a function that sends commands, and returns the replies through the first that starts with `until`."""
    commands, replies = SimpleQueue(), SimpleQueue()
    server = UciServer("test", load_player, replies.put, replies.put)
    thread = threading.Thread(target=server.serve_commands, args=[iter(commands.get, None)], daemon=True)
    thread.start()

    def exchange_lines(*lines, until):
        for line in lines:
            commands.put(line)
        received = [replies.get(timeout=120)]
        while not received[-1].startswith(until):
            received.append(replies.get(timeout=120))
        return received

    yield exchange_lines
    commands.put("quit")
    thread.join()


@pytest.fixture(scope="module")
def chess_player(small):
    return FlyPlayer(create_fly(small, "test", 0, GAME))


@pytest.mark.parametrize(
    "command",
    [
        *("go", "go movetime 0", "go depth 3", "go nodes 5", "go mate 1", "go infinite", "go ponder wtime 10 btime 10"),
        *("go wtime -5 btime -5 winc 0 binc 0 movestogo 0", "joho go\tdepth  x", "go searchmoves a7a6 d8h4 depth 1"),
    ],
)
def test_every_form_of_go_gets_one_move(command):
    replies = run_commands(MATE_IN_ONE, command)
    assert [reply for reply in replies if not reply.startswith("info depth")] == ["bestmove d8h4"]


def test_searchmoves_restricts_the_move():
    assert run_commands(MATE_IN_ONE, "go searchmoves a7a6 movetime 5")[-1] == "bestmove a7a6"


@pytest.mark.parametrize(
    "command", ["position startpos moves e2e5", "position fen 8/8 w", "position", "position fen moves e2e4"]
)
def test_faulty_position_is_reported_and_gets_no_move(command):
    error, answer = run_commands(MATE_IN_ONE, command, "go")
    assert error.startswith("info string error: ")
    assert answer == "bestmove 0000"


def test_mated_position_gets_the_null_move():
    assert run_commands(f"{MATE_IN_ONE} d8h4", "go") == ["info depth 0 score mate 0", "bestmove 0000"]


def test_position_past_a_claimable_draw_gets_a_move():
    assert run_commands("position fen 7k/8/5K2/8/8/8/8/6Q1 w - - 100 90", "go")[-1] == "bestmove g1g7"


@pytest.mark.parametrize("setting", ["SearchPositions value 0", "SearchPositions value many", "Hash value 16"])
def test_bad_option_is_reported(setting):
    assert run_commands(f"setoption name {setting}")[0].startswith("info string error: ")


def test_uci_is_answered_while_loading_and_isready_after():
    may_load = threading.Event()
    with open_dialogue(lambda: may_load.wait() and load_greedy()) as exchange_lines:
        assert "readyok" not in exchange_lines("isready", "uci", until="uciok")
        may_load.set()
        assert exchange_lines(until="readyok") == ["readyok"]


def test_failure_to_load_aborts():
    def load_player():
        raise FlygoError("No such fly.")

    assert str(run_commands("go", load_player=load_player)[0]) == "No such fly."


@pytest.mark.parametrize(("start", "end"), [("go infinite", "stop"), ("go ponder", "ponderhit"), ("go ponder", "stop")])
def test_bestmove_is_withheld_until_the_gui_asks(start, end):
    with open_dialogue(load_greedy) as exchange_lines:
        exchange_lines(MATE_IN_ONE, start, until="info depth")
        assert exchange_lines("isready", until="readyok") == ["readyok"]
        assert exchange_lines(end, until="bestmove") == ["bestmove d8h4"]


@pytest.mark.parametrize(
    ("parameters", "expected_ms"),
    [
        ("movetime 500", 470),
        ("wtime 60000 btime 1 winc 100", 2070),
        ("wtime 1000 movestogo 1", 470),
        ("wtime 100 winc 5000", 20),
    ],
)
def test_search_stops_at_its_fraction_of_the_clock(monkeypatch, parameters, expected_ms):
    monkeypatch.setattr(uci_request.time, "monotonic", lambda: 0.0)
    request = uci_request.SearchRequest(ChessState(), parameters.split())
    request.start_clock(30)
    for now_ms, expected in ((expected_ms - 1, False), (expected_ms + 1, True)):
        monkeypatch.setattr(uci_request.time, "monotonic", lambda now_ms=now_ms: now_ms / 1000)
        assert request.create_stop_predicate()() == expected


@pytest.mark.slow
def test_fly_searches_only_as_far_as_the_option_and_the_limits_allow(chess_player):
    def count_nodes(*commands):
        return int(run_commands(*commands, load_player=lambda: chess_player)[0].split()[4])

    option = "setoption name searchpositions value 6"
    assert [count_nodes("go nodes 50"), count_nodes(option, "go")] == [1, 6]
    assert [count_nodes(option, "go nodes 3"), count_nodes(option, "go depth 2")] == [3, 2]
    assert run_commands(option, "go searchmoves h2h4 a2a4", load_player=lambda: chess_player)[-1][9:13] in (
        "h2h4",
        "a2a4",
    )


@pytest.mark.slow
def test_long_search_answers_isready_and_stop(chess_player):
    with open_dialogue(lambda: chess_player) as exchange_lines:
        assert exchange_lines("setoption name SearchPositions value 1000000", "go", "isready", until="") == ["readyok"]
        answer = exchange_lines("stop", until="bestmove")[-1]
    assert GAME.parse_action(ChessState(), answer.split()[1]) in ChessState().get_legal_actions()
