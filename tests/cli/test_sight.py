import csv
import shutil
from pathlib import Path

import pytest

from flygo.embodiment.vision.board_estimate import BoardEstimate
from flygo.games.registry import create_game
from flygo.players.flies import create_fly
from flygo.storage.checkpoint_store import CheckpointStore

pytestmark = pytest.mark.slow

IMAGES = [Path(__file__).parents[2] / "docs" / "images" / f"{name}.png" for name in ("disc", "cross")]


@pytest.fixture
def options(small, tmp_path):
    return "--connectome", small.name, "--saves", tmp_path / "saves"


def test_real_wiring_reads_real_games(flygo, patchwork, shared_data, tmp_path):
    result = flygo(
        "sight", "naive:ada", "--positions", 40, "--records", shared_data / "gomoku" / "psq",
        "--connectome", patchwork.name, "--saves", tmp_path,
    )  # fmt: skip
    assert (result["connectome"], result["eyes"], result["positions"]) == ("patchwork", 1, 40)
    assert result["points_right"] >= 0.999
    assert result["boards_right"] >= 0.95


def test_sight_reports_the_blindness_of_a_silenced_lamina(flygo, options):
    seeing, blind = (
        flygo("sight", "naive:ada", "--positions", 7, *options, *extra_options)
        for extra_options in ([], ["--silence", "L1,L2"])
    )
    assert (seeing["positions"], seeing["boards_right"], blind["boards_right"]) == (7, 1, 0)
    assert blind["balanced_right"] <= 0.4


def test_sight_needs_a_fly_and_recorded_moves(expect_error, options, tmp_path):
    assert "is not a fly" in expect_error("sight", "classic", *options)
    assert "no recorded move" in expect_error("sight", "naive:ada", "--records", tmp_path, *options)


def test_playing_with_eyes_changes_no_save(flygo, pretrained_store, options, tmp_path):
    shutil.copytree(pretrained_store.root, tmp_path / "saves")

    def read_files():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    before = read_files()
    eyes, direct = (
        flygo("match", "fly:ada", "classic", "--games", 2, "--senses", senses, *options)
        for senses in ("eyes", "direct")
    )
    flygo("sight", "fly:ada", "--positions", 2, *options)
    assert eyes["score"] == direct["score"]
    assert read_files() == before


@pytest.mark.parametrize("arguments", [("move", "fly:ada", "h8"), ("train", "ada", "--games", 1)])
def test_senses_option_reaches_the_eyes(flygo, options, small, tmp_path, monkeypatch, arguments):
    store = CheckpointStore(tmp_path / "saves", small)
    store.save_fly(create_fly(small, "ada", 0, create_game("gomoku", {"size": 8}), "lines"))
    samples, take_sample = [], BoardEstimate.take_sample
    monkeypatch.setattr(BoardEstimate, "take_sample", lambda *parameters: samples.append(take_sample(*parameters)))
    flygo(*arguments, *options)
    assert not samples
    flygo(*arguments, "--senses", "eyes", *options)
    assert len(samples) >= 6
    assert ("sight" in store.load_fly("ada").extras) == (arguments[0] == "train")


def test_choose_compares_with_the_untrained_fly_and_logs_every_trial(flygo, options, tmp_path):
    result = flygo("choose", *IMAGES, "--trials", 10, "--log", tmp_path / "试验 log.csv", *options)
    rows = list(csv.DictReader((tmp_path / "试验 log.csv").read_text().splitlines()))
    assert [row["rewarded"] for row in rows] == [""] * 10 + ["0"] * 10 + ["1"] * 10
    assert result["rewarded_share"] == pytest.approx(sum(row["chosen"] == row["rewarded"] for row in rows) / 20)
    assert result["rewarded_share"] >= 0.8
    assert result["untrained_shares"][0] == sum(row["chosen"] == "0" for row in rows[:10]) / 10


def test_choose_refuses_bad_files_and_overwrites_nothing(expect_error, options, tmp_path):
    user_file = tmp_path / "notes.png"
    user_file.write_text("mine")
    assert "notes.png is not a whole PNG" in expect_error("choose", IMAGES[0], user_file, *options)
    assert "absent.png" in expect_error("choose", IMAGES[0], tmp_path / "absent.png", *options)
    assert "already exists" in expect_error("choose", *IMAGES, "--log", user_file, *options)
    assert user_file.read_text() == "mine"
