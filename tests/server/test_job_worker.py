from types import SimpleNamespace

import pytest

from flygo.agent.config import TrainingStats
from flygo.games.registry import create_game
from flygo.protocol.commands import CreateCommand, TrainCommand
from flygo.protocol.ipc import JobSpec, SessionConfig
from flygo.server.job_worker import MAX_CURVE_LENGTH, JobRunner, LiveCurve
from flygo.storage.checkpoint_store import CheckpointStore
from flygo.training.fly_setup import pretrain_fly

pytestmark = pytest.mark.slow


@pytest.fixture
def store(small, tmp_path):
    store = CheckpointStore(tmp_path, small)
    pretrain_fly(store, "tic", 0, create_game("gomoku", {"size": 3, "connect": 3}), encoder="lines")
    return store


def run_job(store, command):
    """Return the response and the changes that the job reported."""
    updates, spec = [], JobSpec(command, command.fly, SessionConfig(store.root, "small"))
    return JobRunner(SimpleNamespace(send=updates.append), spec).run_job(), [update.changes for update in updates]


def test_training_between_two_exams_reports_its_phases_and_both_ages(store):
    response, changes = run_job(store, TrainCommand(fly="tic", games=6, exams=True))
    phases = list(dict.fromkeys(change["phase"] for change in changes if change.get("phase", "loading") != "loading"))
    assert phases == ["exam_before", "training", "exam_after", "exam"]
    assert (response.value.before.games, response.value.after.games) == (0, 6)
    assert [exam["games"] for exam in store.read_evaluations("tic")] == [0, 6]
    curve = [change["curve"] for change in changes if "curve" in change][-1]
    stats = store.read_header("tic").stats
    assert (curve[-1].games, curve[-1].score) == (6, pytest.approx((stats.wins + stats.draws / 2) / 6, abs=1e-3))


def test_a_name_that_was_taken_while_the_job_waited_is_refused(store):
    assert run_job(store, CreateCommand(fly="tic"))[0].error.code == "name_taken"


def test_the_live_curve_starts_with_the_first_game_and_stays_bounded():
    fly = SimpleNamespace(stats=TrainingStats(wins=7))
    curve, lengths = LiveCurve(fly), []
    for index in range(1000):
        fly.stats.count_game(index % 2)
        curve.update_points()
        lengths.append(len(curve.points))
    assert (lengths[0], max(lengths)) == (1, MAX_CURVE_LENGTH)
    assert [(point.games, point.score) for point in curve.points[-2:]] == [(976, 0.5), (992, 0.5)]
