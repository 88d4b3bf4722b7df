import os
import random
import subprocess
import sys
import time

import numpy as np
import pytest

from flygo.agent.config import RunOptions
from flygo.agent.learning_rules import comparison
from flygo.games.registry import create_game
from flygo.players import teaching
from flygo.storage.checkpoint_store import CheckpointStore
from flygo.training import parallel
from flygo.training.fly_setup import FlyOptions, load_or_create_fly

pytestmark = pytest.mark.slow

KILL_COUNT = int(os.environ.get("FLYGO_TEST_KILLS", "3"))
TIC_TAC_TOE = create_game("gomoku", {"size": 3, "connect": 3})
# Saving after every game and changing partners often puts most kills inside a save or between two.
FREQUENTLY_SAVING_TRAINER = """
import sys
from flygo.cli.main import main
from flygo.storage.checkpoint_store import CheckpointStore
from flygo.training import parallel, trainer
parallel.ROUND_GAMES, trainer.SAVE_INTERVAL_S = 3, 0
save_fly = CheckpointStore.save_fly
CheckpointStore.save_fly = lambda *arguments: (print(flush=True), save_fly(*arguments))
main(sys.argv[1:])
"""


def assert_same_flies(first_store, second_store, names):
    for name in names:
        first, second = first_store.load_fly(name), second_store.load_fly(name)
        assert np.array_equal(first.agent.learned_gains, second.agent.learned_gains)
        assert first.stats == second.stats
        assert first_store.read_training_log(name) == second_store.read_training_log(name)


def cancel_run(store, run, goal, cancel_at):
    def cancel(step, games, total):
        if games == cancel_at:
            raise KeyboardInterrupt

    fly = load_or_create_fly(store, "a", FlyOptions(game=TIC_TAC_TOE))
    fly.stats.goal, fly.stats.run = goal, run
    with pytest.raises(KeyboardInterrupt):
        parallel.train_in_parallel(store, [fly], progress=cancel)


@pytest.mark.parametrize("encoder", ["lines", "threats"])
def test_split_run_equals_a_whole_run_on_any_number_of_cores(small, flygo, tmp_path, monkeypatch, encoder):
    monkeypatch.setattr(parallel, "ROUND_GAMES", 7)
    monkeypatch.setattr(teaching, "COMPARISON", comparison.ComparisonSettings(shaping_start_games=12))
    arguments = ("train", "--connectome", "small", "--size", 7, "--connect", 4, "--exam-every", 0, "--encoder", encoder)
    for _ in range(2):
        result = flygo(*arguments, "--games", 10, "--saves", tmp_path / "split", "--jobs", 2)
    flygo(*arguments, "--games", 20, "--saves", tmp_path / "whole", "--jobs", 1)
    assert result["games"] == 20
    store = CheckpointStore(tmp_path / "split", small)
    assert_same_flies(store, CheckpointStore(tmp_path / "whole", small), store.list_flies())
    assert ("experience" in store.load_fly("ada-7x7-4").extras) == (encoder == "lines")
    opponents = {entry.get("opponent") for entry in store.read_training_log("ada-7x7-4")}
    assert opponents >= {"classic", "teacher", "clever", "fly:ada-7x7-4", "fly:bo-7x7-4"}


def test_cancelled_run_keeps_every_game_and_resumes_with_its_options(flygo, store, location):
    cancel_run(store, RunOptions(opponents=("random",), exam_every=4, exam_games=2), goal=12, cancel_at=8)
    stats = store.read_header("a").stats
    assert (stats.games, stats.goal, [point.games for point in stats.curve]) == (8, 12, [4])
    flygo("train", "a", "--until", 12, *location)
    stats = store.read_header("a").stats
    assert ([point.games for point in stats.curve], stats.run) == ([4, 8, 12], None)
    assert {entry["opponent"] for entry in store.read_training_log("a") if entry["kind"] == "game"} == {"random"}


def test_run_cancelled_before_its_last_exam_runs_that_exam_on_resume(flygo, store, location):
    cancel_run(store, RunOptions(exam_every=2, exam_games=2), goal=2, cancel_at=2)
    assert store.read_header("a").stats.curve == []
    flygo("train", "a", "--until", 2, *location)
    assert len(store.read_header("a").stats.curve) == 1


def test_forfeits_teach_nothing_and_end_the_run(expect_error, store, location, crashing_engine):
    message = expect_error("train", "a", "--opponent", crashing_engine, "--games", 30, "--encoder", "lines", *location)
    assert "forfeited, and none counts" in message
    fly = store.load_fly("a")
    assert (fly.stats.games, fly.stats.dopamine_events, fly.agent.learned_gains.any()) == (0, 0, False)
    assert [entry["kind"] for entry in store.read_training_log("a")] == ["milestone"]


def test_training_killed_at_random_times_ends_with_the_same_flies(small, tmp_path):
    def start_trainer(name):
        arguments = ["train", "a", "b", "--until", 20 + 4 * KILL_COUNT, "--size", 3, "--exam-every", 10]
        arguments += ["--connectome", "small", "--saves", tmp_path / name]
        command = [sys.executable, "-c", FREQUENTLY_SAVING_TRAINER, *map(str, arguments)]
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)

    store, generator = CheckpointStore(tmp_path / "killed", small), random.Random(1)
    for _ in range(KILL_COUNT):
        with start_trainer("killed") as process:
            for _ in range(generator.randint(1, 12)):
                process.stdout.readline()
            time.sleep(generator.uniform(0, 0.01))
            process.kill()
        assert process.returncode != 0
        for name in store.list_flies():
            store.load_fly(name)
    for name in ("killed", "whole"):
        with start_trainer(name) as process:
            process.communicate()
    assert_same_flies(store, CheckpointStore(tmp_path / "whole", small), "ab")
    assert "best" in store.list_checkpoints("a")
    assert len(store.list_checkpoints("a")) <= 5


def test_fly_keeps_its_configuration_and_a_copy_may_differ(flygo, expect_error, store, location):
    flygo("train", "a", "--games", 1, "--encoder", "lines", *location)
    for name, change in zip("bcd", [("--reward", "outcome"), ("--control", "no-apl"), ("--exact",)], strict=True):
        assert "--from-fly a" in expect_error("train", "a", *change, *location)
        assert flygo("train", name, "--from-fly", "a", "--games", 1, *change, *location)["games"] == 2
    assert "already" in expect_error("train", "b", "--from-fly", "a", *location)
    assert "has the encoder lines" in expect_error("train", "a", "--encoder", "threats", *location)
    assert store.read_header("a").stats.games == 1


def test_minutes_end_an_open_ended_run_and_a_longer_one(flygo, store, location):
    first = flygo("train", "a", "--size", 3, "--minutes", 0.0001, *location)
    second = flygo("train", "a", "--games", 10**6, "--minutes", 0.02, *location)
    assert first["games"] == 0 <= second["games"] < 10**6
    assert store.read_header("a").stats.goal == second["games"]


def test_teacher_option_changes_what_is_learned(flygo, location):
    for name, teacher in (("a", "minimax"), ("b", "random")):
        flygo("train", name, "--size", 3, "--games", 30, "--teacher", teacher, *location)
    taught, misled = (flygo("match", f"fly:{name}", "minimax", "--games", 30, *location)["score"] for name in "ab")
    assert taught > misled + 0.15


def test_imitation_raises_move_match_and_reports_skipped_games(flygo, store, location, tmp_path):
    flygo("match", "teacher", "teacher", "--games", 12, "--records", tmp_path / "train")
    flygo("match", "teacher", "teacher", "--games", 4, "--seed", 1, "--records", tmp_path / "test")
    (tmp_path / "train" / "broken.pos").write_text("h8h8\n")
    result = flygo("train", "a", "--imitate", tmp_path / "train", "--skip-plies", 4, *location)
    assert (result["games"], result["skipped_games"], result["recorded_games"]) == (0, 1, 12)
    assert result["positions"] == store.read_header("a").stats.positions > 200
    exam = ("--records", tmp_path / "test", "--skip-plies", 4, *location)
    assert flygo("exam", "fly:a", *exam)["agreement"] > 0.4 > 0.15 > flygo("exam", "naive:a", *exam)["agreement"]
    assert flygo("train", "a", "--imitate", tmp_path / "train", "--positions", 21, *location)["positions"] == 21
