import itertools
import json
from pathlib import Path

import pytest

from flygo.errors import FlygoError
from flygo.storage.errors import CheckpointNotFoundError

pytestmark = pytest.mark.slow


@pytest.fixture
def train(store, record_wins):
    def add_games(game_count, opponent, best=False):
        store.save_checkpoint(record_wins(store.load_fly("ada"), game_count, opponent), best)

    return add_games


def list_opponents(store, name="ada"):
    """Return the opponents of the games after the first 20."""
    return [entry["opponent"] for entry in store.read_training_log(name) if entry["games"] > 20]


def evaluate_fly(store, elo):
    store.save_evaluation(store.identify_state(store.load_fly("ada")), {"elo": elo})


def test_rollback_moves_the_later_fly_to_the_trash(store, train):
    train(1, "later")
    store.roll_back("ada", "20")
    store.restore_fly("ada", "later")
    assert [store.summarize_fly(name)["games"] for name in ("ada", "later")] == [20, 21]
    assert (list_opponents(store), list_opponents(store, "later")) == ([], ["later"])
    with pytest.raises(CheckpointNotFoundError, match="It has: 20"):
        store.roll_back("ada", "21")


def test_each_checkpoint_keeps_its_own_log(store, train):
    train(2, "first", best=True)
    store.roll_back("ada", "20")
    train(1, "second branch")
    train(3, "second branch")
    store.copy_fly("ada", "copy")
    store.roll_back("ada", "best")
    train(1, "third")
    assert list_opponents(store) == ["first", "first", "third"]
    assert store.list_checkpoints("ada") == ["20", "22", "23", "best"]
    store.roll_back("copy", "best")
    assert list_opponents(store, "copy") == ["first", "first"]


def test_new_best_checkpoint_does_not_inherit_the_old_log(store, train):
    train(2, "first", best=True)
    store.roll_back("ada", "20")
    train(2, "second", best=True)
    store.roll_back("ada", "best")
    assert list_opponents(store) == ["second", "second"]


def test_rollback_on_a_full_disk_changes_nothing(store, train, read_files, fill_disk):
    train(2, "first", best=True)
    before = read_files(store.root)
    for write_count in itertools.count():
        fill_disk(write_count)
        try:
            store.roll_back("ada", "20")
            break
        except FlygoError as error:
            assert "No space left on device" in str(error)
        assert read_files(store.root) == before
        assert store.list_deleted_flies() == []
    assert write_count > 5


def test_failed_directory_swap_changes_nothing(store, read_files, monkeypatch):
    before, replace = read_files(store.root), Path.replace

    def replace_unless_staged(source, target):
        if source.parent.name == ".staging":
            raise PermissionError(13, "Access is denied")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", replace_unless_staged)
    with pytest.raises(FlygoError, match="Access is denied"):
        store.roll_back("ada", "20")
    assert read_files(store.root) == before


def test_evaluation_belongs_to_its_state_and_descendants(store, train):
    evaluate_fly(store, 800)
    train(2, "first", best=True)
    evaluate_fly(store, 900)
    train(1, "first")
    assert store.read_evaluations("ada") == [{"elo": 800, "games": 20}, {"elo": 900, "games": 22}]
    store.roll_back("ada", "20")
    train(5, "other")
    assert store.read_evaluations("ada") == [{"elo": 800, "games": 20}]
    store.roll_back("ada", "best")
    assert store.read_evaluation("ada") == {"elo": 900, "games": 22}


def test_evaluation_follows_a_rename_and_not_the_name(store, store_options, flygo):
    state = store.identify_state(store.load_fly("ada"))
    store.rename_fly("ada", "renamed")
    flygo("train", "ada", "--games", 0, *store_options)
    store.save_evaluation(state, {"elo": 800})
    assert (store.read_evaluation("ada"), store.read_evaluation("renamed")) == (None, {"elo": 800, "games": 20})


@pytest.mark.parametrize(("games", "is_shown"), [(22, True), (25, False)])
def test_released_exam_file_is_bound_to_its_state(store, train, games, is_shown):
    train(2, "first")
    result = {"games": games, "elo": 900}
    (store.get_fly_directory("ada") / "exam.json").write_text(json.dumps(result))
    expected = result if is_shown else None
    assert store.read_evaluation("ada") == expected
    with store.lock_fly("ada"):
        train(5, "first")
    assert store.read_evaluation("ada") == expected
    store.roll_back("ada", "20")
    train(9, "other")
    assert store.read_evaluation("ada") is None
