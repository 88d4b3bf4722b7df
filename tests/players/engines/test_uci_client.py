import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import oslex
import pytest

from flygo.errors import FlygoError
from flygo.games.chess.game import ChessGame
from flygo.games.chess.state import ChessState
from flygo.games.player import ForfeitError
from flygo.players.engines import uci_client
from flygo.players.engines.uci_client import UciPlayer

GAME = ChessGame()
STOCKFISH = shutil.which("stockfish") or shutil.which("/usr/games/stockfish")


def format_command(tmp_path, reply, settings=""):
    script = Path(__file__).with_name("scripted_uci_engine.py")
    return f"{oslex.join([sys.executable, str(script), str(tmp_path / 'log'), reply])} {settings}"


def test_settings_reach_the_engine(tmp_path):
    with closing(UciPlayer(format_command(tmp_path, "e7e5", 'UCI_Elo=1500 "Skill Level=3" movetime=20'))) as player:
        assert GAME.format_action(player.select_action(GAME.parse_position("e4"))) == "e7e5"
        player.finish_game(ChessState(), 1, 0, "random")
        player.select_action(GAME.parse_position("d4"))
    lines = (tmp_path / "log").read_text().lower().splitlines()
    assert player.rating == 1500
    assert lines.count("ucinewgame") == 2
    assert set(lines) >= {
        "setoption name uci_elo value 1500",
        "setoption name uci_limitstrength value true",
        "setoption name skill level value 3",
        "position startpos moves e2e4",
        "go movetime 20",
    }


def test_engine_at_full_strength_has_no_rating(tmp_path):
    assert UciPlayer(format_command(tmp_path, "e2e4", "UCI_Elo=1500 UCI_LimitStrength=false")).rating is None


@pytest.mark.parametrize(
    ("reply", "message"), [("crash", "died"), ("e2e5", "illegal"), ("(none)", "no move"), ("0000", "no move")]
)
def test_failing_engine_forfeits_and_restarts(tmp_path, reply, message):
    with closing(UciPlayer(format_command(tmp_path, reply))) as player:
        for _ in range(2):
            with pytest.raises(ForfeitError, match=message):
                player.select_action(ChessState())
    assert (tmp_path / "log").read_text().splitlines().count("uci") == 2


@pytest.mark.slow
def test_hanging_engine_forfeits(tmp_path, monkeypatch):
    monkeypatch.setattr(uci_client, "MOVE_GRACE_S", 0.1)
    with closing(UciPlayer(format_command(tmp_path, "hang"))) as player, pytest.raises(ForfeitError, match="in time"):
        player.select_action(ChessState())


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("Speed=3", "no option 'speed'"),
        ("UCI_Elo=900", "1350"),
        ("movetime=0", "movetime"),
        ("UCI_LimitStrength=1", "true"),
    ],
)
def test_bad_setting_is_an_error_and_no_forfeit(tmp_path, settings, message):
    with pytest.raises(FlygoError, match=message) as error:
        UciPlayer(format_command(tmp_path, "e2e4", settings)).select_action(ChessState())
    assert not isinstance(error.value, ForfeitError)


def test_program_that_is_no_engine_is_an_error():
    with pytest.raises(FlygoError, match="Could not start"):
        UciPlayer(oslex.join([sys.executable, "-c", "pass"])).select_action(ChessState())


@pytest.mark.slow
def test_unclosed_engine_does_not_block_exit(tmp_path):
    code = (
        "import sys; from flygo.players.engines.uci_client import ChessState, UciPlayer;"
        "player = UciPlayer(sys.argv[1]); print(player.select_action(ChessState()))"
    )
    output = subprocess.check_output([sys.executable, "-c", code, format_command(tmp_path, "e2e4")], timeout=120)
    assert GAME.format_action(int(output)) == "e2e4"


@pytest.mark.slow
@pytest.mark.skipif(not STOCKFISH, reason="Stockfish is not installed")
def test_stockfish_beats_greedy(flygo):
    result = flygo("match", f"uci:{STOCKFISH} depth=4", "greedy", "--games", 2, "--jobs", 1)
    assert result["wins"] == 2
