"""`uci-flygo` as a process, with python-chess as the GUI."""

import subprocess
import sys

import chess.engine
import pytest

from flygo.benchmarks.chess import referee_games

pytestmark = pytest.mark.slow
COMMAND = [sys.executable, "-m", "flygo.cli.uci"]


def test_shipped_fly_plays_and_analyses_under_python_chess(stand_in, shipped_flies):
    board = chess.Board("6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1")
    with chess.engine.SimpleEngine.popen_uci([*COMMAND, "--connectome", stand_in.name], timeout=300) as engine:
        assert "pretrained:chess" in engine.id["name"]
        result = referee_games(engine, 2, clock_s=3600)
        assert (result.illegal_count, result.late_count) == (0, 0)
        assert len(result.move_times_s) > 4
        analysis = engine.analyse(board, chess.engine.Limit(depth=1))
        assert (analysis["pv"][0].uci(), analysis["score"].white().mate()) == ("a1a8", 1)
        engine.configure({"SearchPositions": 8})
        assert engine.analyse(chess.Board(), chess.engine.Limit(time=300))["nodes"] == 8


def test_unknown_player_ends_the_process_with_the_cause():
    process = subprocess.run(
        [*COMMAND, "nobody"], input="isready\r\ngo\r\n", capture_output=True, text=True, timeout=300
    )
    assert process.returncode == 2
    assert process.stdout.startswith("info string error: ")
    assert "nobody" in process.stderr
    assert "bestmove" not in process.stdout
