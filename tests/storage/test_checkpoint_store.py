import dataclasses
import errno
import json

import numpy as np
import pytest

from flygo.errors import FlygoError
from flygo.storage.checkpoint_store import CheckpointStore, FlyBusyError

pytestmark = pytest.mark.slow


def list_logged_games(store, name):
    return [entry["games"] for entry in store.read_training_log(name, 10**6) if entry["kind"] == "game"]


def flip_one_bit(content):
    index = len(content) // 4
    return content[:index] + bytes([content[index] ^ 1]) + content[index + 1 :]


def test_saved_fly_round_trips(store, record_wins):
    fly = record_wins(store.load_fly("ada"), 1)
    fly.extras["skill"] = {"cells": np.arange(3)}
    store.save_fly(fly)
    loaded = store.load_fly("ada")
    assert np.array_equal(loaded.agent.network.synapses.weights, fly.agent.network.synapses.weights)
    assert (loaded.config, loaded.stats) == (fly.config, fly.stats)
    assert loaded.extras["skill"]["cells"].tolist() == [0, 1, 2]
    assert list_logged_games(store, "ada") == list(range(1, 22))


@pytest.mark.parametrize(
    "damage", [lambda content: content[:5000], lambda _: b"", lambda _: b"not a fly", flip_one_bit]
)
def test_damaged_save_is_refused_kept_and_recoverable(store, store_options, flygo, expect_error, damage):
    path, gains = store.get_fly_directory("ada") / "fly.npz", store.load_fly("ada").agent.plastic.gains
    path.write_bytes(damaged := damage(path.read_bytes()))
    assert "damaged" in expect_error("train", "ada", "--games", 1, *store_options)
    assert path.read_bytes() == damaged
    flygo("flies", "restore", "ada", "--checkpoint", "latest", *store_options)
    assert np.array_equal(store.load_fly("ada").agent.plastic.gains, gains)


def test_missing_save_is_not_replaced_by_a_new_fly(store, store_options, expect_error):
    (store.get_fly_directory("ada") / "fly.npz").unlink()
    assert "--checkpoint latest" in expect_error("train", "ada", "--games", 1, *store_options)


def test_foreign_pickled_and_newer_saves_are_refused(store, store_options, flygo):
    for arrays, message in (
        ({"weights": np.ones(3)}, "not a flygo save"),
        ({"header": np.array([{}], object)}, "not a flygo save"),
        ({"header": np.frombuffer(json.dumps({"flygo_save": 99}).encode(), np.uint8)}, "newer flygo"),
    ):
        np.savez(store.get_fly_directory("ada") / "fly.npz", **arrays)
        with pytest.raises(FlygoError, match=message):
            store.load_fly("ada")
        assert message in flygo("flies", *store_options)["flies"][0]["fault"]


def test_fly_of_another_connectome_is_refused_with_the_fix(store):
    with pytest.raises(FlygoError, match="Pass --connectome small"):
        CheckpointStore(store.root, dataclasses.replace(store.connectome, name="other")).load_fly("ada")
    mismatched_store = CheckpointStore(store.root, dataclasses.replace(store.connectome, fingerprint="0" * 16))
    with pytest.raises(FlygoError, match='was trained on "small"'):
        mismatched_store.load_fly("ada")
    assert "other tables" in mismatched_store.summarize_fly("ada")["fault"]


@pytest.mark.parametrize("write_count", [0, 1])
def test_save_on_a_full_disk_keeps_the_previous_state_and_can_be_retried(store, record_wins, fill_disk, write_count):
    fly = record_wins(store.load_fly("ada"), 1)
    fill_disk(write_count)
    with pytest.raises(FlygoError, match="No space left") as raised:
        store.save_fly(fly)
    assert raised.value.__cause__.errno == errno.ENOSPC
    assert (store.summarize_fly("ada")["games"], list_logged_games(store, "ada")[-1]) == (20, 20)
    assert not list(store.root.rglob("*.draft"))
    fill_disk(2)
    store.save_fly(fly)
    assert list_logged_games(store, "ada") == list(range(1, 22))


def test_second_writer_is_refused_and_readers_are_not(store, store_options, flygo, expect_error):
    with store.lock_fly("ada"):
        assert "another flygo" in expect_error("train", "ada", "--games", 1, *store_options)
        with pytest.raises(FlyBusyError):
            store.delete_fly("ada")
        assert flygo("move", "fly:ada", "h8", *store_options)["move"]
    with store.lock_fly("new"):
        assert "another flygo" in expect_error("flies", "rename", "ada", "new", *store_options)


def test_save_progress_adds_a_checkpoint_every_ten_games(store, record_wins):
    fly = store.load_fly("ada")
    for _ in range(45):
        store.save_progress(record_wins(fly, 1))
    assert store.list_checkpoints("ada") == ["30", "40", "50", "60"]
    assert store.summarize_fly("ada")["games"] == 65


def test_log_pages_reach_the_first_entry(store, record_wins):
    store.save_fly(record_wins(store.load_fly("ada"), 300, opponent="x" * 3000))
    pages = [store.read_log_page("ada", 70)]
    while pages[-1].before is not None:
        pages.append(store.read_log_page("ada", 70, pages[-1].before))
    lines = (store.get_fly_directory("ada") / "journal.jsonl").read_bytes().splitlines()
    assert [entry for page in reversed(pages) for entry in page.entries] == list(map(json.loads, lines))
    assert [len(page.entries) for page in pages[:-1]] == [70] * 4


def test_log_with_a_cut_line_stays_readable(store, record_wins):
    path = store.get_fly_directory("ada") / "journal.jsonl"
    path.write_bytes(path.read_bytes()[:-5])
    entries = store.read_training_log("ada")
    store.save_fly(record_wins(store.load_fly("ada"), 1))
    assert store.read_training_log("ada")[:-1] == entries
    assert list_logged_games(store, "ada")[-1] == 21
