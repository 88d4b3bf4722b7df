"""Decisions, spikes and weight updates recorded with release 0.1.0. A format-1 fly must reproduce them exactly."""

import hashlib
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import flygo as api
from flygo.games.gomoku.board import Board
from flygo.players.fly_player import FlyPlayer
from flygo.storage.checkpoint_store import CheckpointStore

RELEASED = Path(__file__).parent / "released"
GOLDEN = json.loads((RELEASED / "golden.json").read_text())


def compute_digest(*arrays):
    return hashlib.sha256(b"".join(np.ascontiguousarray(array).tobytes() for array in arrays)).hexdigest()[:16]


@pytest.fixture
def store(small, tmp_path):
    for name in ("format-1-small", "format-1-tictactoe"):
        (tmp_path / small.name / name).mkdir(parents=True)
        shutil.copy(RELEASED / f"{name}.npz", tmp_path / small.name / name / "fly.npz")
    return CheckpointStore(tmp_path, small)


def test_decisions_match_release_spike_for_spike(store):
    fly = store.load_fly("format-1-small")
    player, actual = FlyPlayer(fly), {}
    fly.agent.network.start_recording()
    for seed, position in enumerate(GOLDEN["decisions"]):
        board = Board.from_text(position)
        move = board.rules.format_point(player.select_action(board, seed))
        recording = fly.agent.network.take_recording()
        actual[position] = [move, compute_digest(recording.offsets.astype("<i8"), recording.neurons.astype("<i8"))]
    assert actual == GOLDEN["decisions"]


@pytest.mark.parametrize(
    ("case", "arguments"),
    [
        ("error", ["format-1-small", "--games", 3]),
        ("classic", ["child", "--from-fly", "format-1-small", "--reward", "classic", "--games", 2]),
        ("outcome", ["child", "--from-fly", "format-1-small", "--reward", "outcome", "--games", 2]),
        ("tictactoe", ["format-1-tictactoe", "--games", 10]),
    ],
)
@pytest.mark.slow
def test_training_matches_release_bit_for_bit(store, flygo, case, arguments):
    flygo("train", *arguments, "--connectome", "small", "--saves", store.root, "--exam-every", 0)
    assert compute_digest(store.load_fly(arguments[0]).agent.learned_gains) == GOLDEN["training"][case]


def test_raw_brain_matches_release_spike_for_spike(small):
    brain = api.make_brain(small, seed=0)
    brain.drive("projection", rate_hz=120)
    times_s, ids = brain.run(seconds=0.3).spikes()
    assert compute_digest(np.rint(times_s / 0.002).astype("<i8"), ids.astype("<i8")) == GOLDEN["raw_brain"]
