"""The full-size stand-in, from a released save to a move."""

import shutil
from pathlib import Path

import pytest

from flygo.agent.calibration import find_persistent_cells
from flygo.storage.checkpoint_store import CheckpointStore

RELEASED = Path(__file__).parent / "released"
POSITION = "h8 i9 h9 h10 g11 j8 k7 i8 i7 g9"


@pytest.mark.slow
def test_format_1_fly_opens_whole_plays_the_same_and_continues_training(stand_in, flygo, tmp_path):
    store = CheckpointStore(tmp_path, stand_in)
    store.get_fly_directory("ada").mkdir(parents=True)
    shutil.copyfile(RELEASED / "format-1.npz", store.get_fly_directory("ada") / "fly.npz")
    fly = store.load_fly("ada")
    assert (fly.agent.network.neuron_count, len(fly.agent.network.synapses.weights)) == (166_700, 25_582_938)
    assert (fly.stats.games, len(fly.replay_buffer.rows), sorted(fly.extras)) == (20, 296, ["motor", "sight"])
    assert len(find_persistent_cells(fly.agent.runner)) == 0

    location = ("--connectome", "stand-in", "--saves", tmp_path)
    for senses in ("direct", "eyes"):
        assert flygo("move", "fly:ada", POSITION, "--senses", senses, *location)["move"] == "i11"
    values = flygo("move", "fly:ada", POSITION, *location)["values"]
    assert [values[point] for point in ("i11", "m8", "h13")] == pytest.approx([0.0797, -0.0495, -0.278], abs=0.002)
    assert flygo("match", "fly:ada", "classic", "--games", 10, *location)["score"] >= 0.5
    assert flygo("train", "ada", "--games", 1, *location)["games"] == 21
