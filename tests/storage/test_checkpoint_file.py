"""The serialized keys are pinned: renaming a field must not change what a save holds."""

import json
from pathlib import Path

import numpy as np

from flygo.agent.stimuli import unpack_stimuli
from flygo.storage.checkpoint_file import read_checkpoint, write_checkpoint

FORMAT_1_SAVE = Path(__file__).parents[1] / "released" / "format-1-small.npz"


def read_archive(path):
    with np.load(path) as archive:
        arrays = dict(archive)
    return json.loads(arrays.pop("header").tobytes()), arrays


def test_format_1_migrates_without_loss_to_the_pinned_keys_of_format_2(small, tmp_path):
    write_checkpoint(read_checkpoint(FORMAT_1_SAVE, small, "ada"), tmp_path / "fly.npz")
    (old_header, old_arrays), (header, arrays) = read_archive(FORMAT_1_SAVE), read_archive(tmp_path / "fly.npz")

    assert set(header) == set(old_header)
    assert header["flygo_save"] == 2
    assert header["lifetime"] == old_header["lifetime"] | {"positions": 0, "run": None}
    assert len(header["identity"].pop("channel_names")) == 25
    task = {"game": "gomoku", "options": old_header["identity"].pop("rules"), "encoder": "lines", "encoder_version": 1}
    trial = {
        "tick_count": 30, "projection_rate": 0.3, "typical_active_count": 2, "gain_control": 0.5,
        "kenyon_fraction": 0.12, "mbon_rate": 0.2, "apl_rate": 0.15, "apl_gain_scales_projection": False,
        "spikes_per_value": 10.0, "repeat_rounds": 2, "max_repeated": 4, "hashed_projection_count": 0,
        "repeat_margin": 0.06,
    }  # fmt: skip
    added = {"task": task, "error_rule": "comparison", "plasticity": "global", "trial": trial}
    assert header["identity"] == old_header["identity"] | added

    old_rows, rows = old_arrays.pop("memory"), arrays.pop("memory")
    assert np.array_equal(unpack_stimuli(rows["stimulus"], 25) @ (1 << np.arange(25)), old_rows["view"])
    assert rows[["score", "value", "game"]].tolist() == old_rows[["score", "value", "game"]].tolist()
    assert arrays.keys() == old_arrays.keys()
    assert all(np.array_equal(arrays[key], old_arrays[key]) for key in arrays)
