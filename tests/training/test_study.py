import csv
import threading
import time
from pathlib import Path

import psutil
import pytest

from flygo.games.registry import create_game
from flygo.training.study import StudyPlan, estimate_mean_score

QUICK_STUDY = ("study", "--connectome", "small", "--size", 3, "--games", 24, "--exam-games", 10, "--encoder", "lines")


def read_result_files(directory):
    return {path.name: (path.read_bytes(), path.stat().st_mtime_ns) for path in directory.rglob("results/*.json")}


def call_when_training_starts(directory, callback):
    def wait_and_call():
        for _ in range(6000):
            if next(directory.rglob("fly.npz"), None):
                return callback()
            time.sleep(0.01)
        return None

    thread = threading.Thread(target=wait_and_call)
    thread.start()
    return thread


@pytest.mark.slow
def test_study_keeps_finished_flies_and_the_fuller_report(small, flygo, tmp_path):
    arguments = (*QUICK_STUDY, "--flies", 1, "--jobs", 1, "--saves", tmp_path)
    flygo(*arguments, "--conditions", "normal")
    finished = read_result_files(tmp_path)
    result = flygo(*arguments)
    assert finished.items() < read_result_files(tmp_path).items()
    scores = {name: condition["score"] for name, condition in result["conditions"].items()}
    assert len(scores) == 10
    assert min(scores["normal"], scores["linear"]) > scores["untrained"] == scores["no-dopamine"]

    next(tmp_path.rglob("results/normal-1.json")).write_bytes(b"")
    repeated = flygo(*arguments, "--conditions", "normal")
    assert repeated["conditions"] == {"normal": result["conditions"]["normal"]}
    report = Path(repeated["report"])
    page = report.read_text("utf-8")
    assert ("shuffled-wiring" in page, "<svg" in page, "src=" in page) == (True, True, False)
    with (report.parent / "scores.csv").open(encoding="utf-8-sig") as file:
        assert {row["condition"]: float(row["score"]) for row in csv.DictReader(file)} == scores


def test_study_of_the_first_release_keeps_its_directory_and_results(small, flygo, tmp_path):
    label = f"40-games-40-exam-15x5-seed-0-{small.fingerprint[:8]}"
    assert StudyPlan("small", small.fingerprint, create_game(), "lines", 40, 40, 0).label == label
    results = tmp_path / ".studies" / "small" / label / "results"
    results.mkdir(parents=True)
    curve = '[{"games":0,"opponent":"classic","score":0.0,"interval":[0.0,0.28]}]'
    (results / "normal-1.json").write_text(f'{{"condition":"normal","individual":1,"score":0.825,"curve":{curve}}}')
    result = flygo("study", "--connectome", "small", "--flies", 1, "--conditions", "normal", "--saves", tmp_path)
    assert (result["encoder"], result["conditions"]["normal"]["score"]) == ("lines", 0.825)


@pytest.mark.slow
def test_killed_local_worker_gives_one_error_and_the_study_resumes(small, flygo, expect_error, tmp_path):
    def kill_worker():
        next(child for child in psutil.Process().children() if "popen_loky" in " ".join(child.cmdline())).kill()

    arguments = (*QUICK_STUDY, "--flies", 2, "--conditions", "normal", "--saves", tmp_path)
    thread = call_when_training_starts(tmp_path, kill_worker)
    assert "A worker process died" in expect_error(*arguments, "--jobs", 2)
    thread.join()
    assert "normal" in flygo(*arguments, "--jobs", 1)["conditions"]


@pytest.mark.slow
def test_study_on_a_dask_cluster_survives_a_killed_worker(small, flygo, tmp_path):
    distributed = pytest.importorskip("distributed")
    arguments, killed = (*QUICK_STUDY, "--flies", 3, "--conditions", "normal"), []
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:

        def kill_busy_worker():
            name = next(worker.name for worker in cluster.scheduler.workers.values() if worker.processing)
            killed.append(psutil.Process(cluster.workers[name].pid))
            killed[0].kill()

        thread = call_when_training_starts(tmp_path / "dask", kill_busy_worker)
        remote = flygo(*arguments, "--saves", tmp_path / "dask", "--scheduler", cluster.scheduler_address)
        thread.join()
        assert not killed[0].is_running()
    assert remote["conditions"] == flygo(*arguments, "--saves", tmp_path / "local", "--jobs", 1)["conditions"]


def test_interval_widens_when_flies_differ():
    assert estimate_mean_score([0.5] * 4, 100).interval == pytest.approx((0.451, 0.549), abs=1e-3)
    assert estimate_mean_score([0.1, 0.9, 0.2, 0.8], 100).interval == (0, 1)
