import shutil
import sys
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

import oslex
import psutil
import pytest

from flygo.errors import FlygoError
from flygo.games.gomoku.board import Board, Rules
from flygo.games.gomoku.game import GomokuGame
from flygo.games.loop import GameLoop
from flygo.games.player import ForfeitError
from flygo.players.builtin import RandomPlayer
from flygo.players.engines.command import parse_command
from flygo.players.engines.gomocup_client import TURN_VARIABLE, EnginePlayer, TimeControl

SCRIPT = Path(__file__).with_name("scripted_engine.py")
LONG_TIMEOUTS = TimeControl(grace_s=60, start_timeout_s=60)
SHORT_TIMEOUTS = TimeControl(turn_ms=0, first_move_grace_s=0, grace_s=1, start_timeout_s=60)


@pytest.fixture
def log_path(tmp_path):
    return tmp_path / "引擎 $(input); log.txt"


def create_command(behaviour, log_path):
    return oslex.join([sys.executable, "-S", str(SCRIPT), behaviour, str(log_path)])


def read_received_lines(log_path):
    return [line for line in log_path.read_text().splitlines() if not line.startswith("INFO time")]


def test_engine_receives_each_position_as_a_manager_would_send_it(log_path):
    with closing(EnginePlayer(create_command("plain", log_path), LONG_TIMEOUTS)) as engine:
        positions = [Board(), Board.from_text("a1 h9"), Board.from_text("a1 b1 c2"), Board(Rules(20, exact=True))]
        assert [engine.select_action(board) for board in positions] == [0, 1, 2, 0]
    assert read_received_lines(log_path) == [
        *["START 15", "INFO rule 0", "BEGIN", "TURN 7,8"],
        *["RESTART", "INFO rule 0", "BOARD", "0,0,2", "1,0,1", "2,1,2", "DONE", "END"],
        *["START 20", "INFO rule 1", "BEGIN", "END"],
    ]
    assert {line for line in log_path.read_text().splitlines() if "timeout_turn" in line} == {"INFO timeout_turn 2000"}


@pytest.mark.parametrize(
    ("behaviour", "launch_count"),
    [("verbose", 1), ("suggests", 1), ("no_restart", 2), ("carriage_returns", 1), ("reads_sibling_file", 1)],
)
def test_protocol_variants_are_accepted(log_path, behaviour, launch_count):
    with closing(EnginePlayer(create_command(behaviour, log_path), LONG_TIMEOUTS)) as engine:
        assert [engine.select_action(Board.from_text(moves)) for moves in ("a1", "h8")] == [1, 0]
    assert read_received_lines(log_path).count("START 15") == launch_count


def test_relative_paths_stay_valid_in_the_engine_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for directory in ("engine", "saves", "expert"):
        (tmp_path / directory).mkdir()
    program = shutil.copy(sys.executable, tmp_path / "engine" / "pbrain-x.exe")
    (tmp_path / "book.txt").touch()
    arguments, directory = parse_command("engine/pbrain-x.exe expert --saves saves --book=book.txt book.txt")
    assert directory == program.parent
    assert arguments == [
        *[str(program), "expert", "--saves", str(tmp_path / "saves")],
        *[f"--book={tmp_path / 'book.txt'}", str(tmp_path / "book.txt")],
    ]
    assert parse_command(oslex.join([sys.executable, "-m", "engine", "book.txt"])).working_directory is None


@pytest.mark.parametrize(
    ("behaviour", "time_control", "reason"),
    [
        ("crashes", LONG_TIMEOUTS, "stopped with status 1: 'assertion failed'"),
        ("occupied_point", LONG_TIMEOUTS, "illegal move: h8 is taken"),
        ("off_board", LONG_TIMEOUTS, "illegal move: '15,0' is not a point"),
        ("error_reply", LONG_TIMEOUTS, "'ERROR no memory' in place of a move"),
        pytest.param("floods", SHORT_TIMEOUTS, "no answer within 1 s", marks=pytest.mark.slow),
    ],
)
def test_faulty_engine_forfeits_with_the_reason(log_path, behaviour, time_control, reason):
    players = [RandomPlayer(), EnginePlayer(create_command(behaviour, log_path), time_control)]
    loop = GameLoop(GomokuGame(), players, Board.from_text("h8")).run()
    assert loop.outcome == (0, "forfeit")
    assert reason in loop.forfeit_reason


@pytest.mark.parametrize(
    ("behaviour", "cause"),
    [("fails_to_start", "status 1: 'weights.bin not found . exiting'"), ("rejects_size", "'ERROR too small' to START")],
)
def test_start_failure_is_an_error_and_not_a_forfeit(log_path, behaviour, cause):
    players = [EnginePlayer(create_command(behaviour, log_path), LONG_TIMEOUTS), RandomPlayer()]
    with pytest.raises(FlygoError, match=f"did not start.*{cause}"):
        GameLoop(GomokuGame(), players).run()


@pytest.mark.slow
def test_late_messages_extend_a_move_up_to_the_late_timeout(log_path):
    command = create_command("reports_lateness", log_path)
    with closing(EnginePlayer(command, SHORT_TIMEOUTS)) as engine:
        assert [engine.select_action(Board(moves=moves)) for moves in ("", "a1 h8")] == [0, 1]
    with pytest.raises(ForfeitError, match="no answer"):
        EnginePlayer(command, replace(SHORT_TIMEOUTS, late_timeout_s=0)).select_action(Board())


@pytest.mark.slow
def test_hung_engine_forfeits_and_is_killed_with_its_children(log_path):
    with pytest.raises(ForfeitError, match="no answer"):
        EnginePlayer(create_command("hangs", log_path), SHORT_TIMEOUTS).select_action(Board())
    for pid in map(int, log_path.with_suffix(".pids").read_text().split()):
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(pid)
            psutil.wait_procs([process], timeout=1)
            assert process.status() == psutil.STATUS_ZOMBIE


def test_invalid_configuration_is_an_error(log_path, monkeypatch):
    for command in ("pbrain-absent", " "):
        with pytest.raises(FlygoError, match="names no program"):
            EnginePlayer(command)
    with pytest.raises(FlygoError, match="five in a row"):
        GameLoop(GomokuGame(Rules(3, 3)), [EnginePlayer(create_command("plain", log_path)), RandomPlayer()]).run()
    monkeypatch.setenv(TURN_VARIABLE, "soon")
    with pytest.raises(FlygoError, match="milliseconds"):
        EnginePlayer(create_command("plain", log_path))


@pytest.mark.slow
def test_match_plays_an_engine_and_stops_if_it_cannot_start(flygo, expect_error, log_path, monkeypatch):
    monkeypatch.setenv(TURN_VARIABLE, "60000")
    match = flygo("match", "classic", f"engine:{create_command('plain', log_path)}", "--games", 4)
    assert (match["games"], match["forfeits"]) == (4, [])
    assert "INFO timeout_turn 60000" in log_path.read_text()
    failing_engine = f"engine:{create_command('fails_to_start', log_path)}"
    assert "weights.bin not found" in expect_error("match", "random", failing_engine, "--games", 4)
    assert "weights.bin not found" in expect_error("exam", "random", "--against", failing_engine)
