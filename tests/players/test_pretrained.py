import shutil

import numpy as np
import pytest

from flygo import paths
from flygo.games.registry import create_game
from flygo.players import distillation
from flygo.players.builtin import create_builtin_player
from flygo.players.fly_player import FlyPlayer
from flygo.players.pretrained import list_pretrained_flies, load_pretrained_fly
from flygo.storage.checkpoint_store import CheckpointStore
from flygo.training.fly_setup import ensure_default_fly
from flygo.training.match import play_match

pytestmark = pytest.mark.usefixtures("shipped_flies")

GOMOKU, TIC_TAC_TOE = create_game(), create_game("gomoku", {"size": 3, "connect": 3})


def test_each_game_has_its_shipped_flies_of_under_one_megabyte():
    games = (GOMOKU, TIC_TAC_TOE, create_game("chess"))
    assert [list_pretrained_flies(game) for game in games] == [["ada", "bo"], ["tictactoe"], ["chess"]]
    assert max(path.stat().st_size for path in (paths.ASSETS / "pretrained").iterdir()) < 1_000_000


@pytest.mark.slow
def test_first_start_copies_a_shipped_fly_and_leaves_an_existing_one(stand_in, tmp_path):
    store = CheckpointStore(tmp_path, stand_in)
    store.get_fly_directory("ada").mkdir(parents=True)
    existing = shutil.copy(paths.CHECKOUT / "tests/released/format-1.npz", store.get_fly_directory("ada") / "fly.npz")
    content = existing.read_bytes()
    assert [ensure_default_fly(store, GOMOKU, side) for side in (0, 1)] == ["ada", "bo"]
    assert existing.read_bytes() == content
    copy, shipped = store.load_fly("bo"), load_pretrained_fly("bo", stand_in)
    assert np.array_equal(copy.agent.learned_gains, shipped.agent.learned_gains)
    assert (copy.stats.games, copy.stats.dopamine_events) == (0, 0)
    assert play_match(FlyPlayer(copy), create_builtin_player("classic", GOMOKU), GOMOKU, 10).score >= 0.7


@pytest.mark.slow
def test_student_on_another_connectome_learns_through_dopamine_and_is_cached(stand_in, small, tmp_path, monkeypatch):
    for name in ("small", "stand-in"):
        (tmp_path / "connectomes").mkdir(exist_ok=True)
        shutil.copytree(paths.get_cache_directory() / "connectomes" / name, tmp_path / "connectomes" / name)
    monkeypatch.setenv("FLYGO_HOME", str(tmp_path))
    monkeypatch.setattr(distillation, "DISTILLATION", distillation.DistillationSettings(position_count=1000))
    steps = set()
    student = load_pretrained_fly("tictactoe", small, lambda step, done, total: steps.add(step))
    assert "Teaching tictactoe on small" in steps
    assert student.stats.dopamine_events > 1000
    opponent = create_builtin_player("clever", TIC_TAC_TOE)
    assert play_match(FlyPlayer(student), opponent, TIC_TAC_TOE, 60).losses <= 3

    monkeypatch.setattr(distillation, "distil_fly", None)
    assert np.array_equal(load_pretrained_fly("tictactoe", small).agent.learned_gains, student.agent.learned_gains)


def test_unknown_name_lists_the_shipped_flies(small, expect_error, tmp_path):
    message = expect_error("move", "pretrained:eve", "h8", "--connectome", "small", "--saves", tmp_path)
    assert "Use ada, bo, chess, tictactoe" in message
