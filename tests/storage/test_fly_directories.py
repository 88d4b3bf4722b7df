import shutil

import pytest

from flygo.errors import FlygoError
from flygo.storage.errors import FlyExistsError

pytestmark = pytest.mark.slow


@pytest.fixture
def run_flies(flygo, store_options):
    """Return a function that runs `flygo flies` and returns the listed names."""
    return lambda *words: [fly["name"] for fly in flygo("flies", *words, *store_options)["flies"]]


def test_flies_are_copied_renamed_deleted_and_restored_without_overwriting(
    store, store_options, run_flies, expect_error
):
    assert run_flies("copy", "ada", "小蝇") == ["ada", "小蝇"]
    for words in (("copy", "ada", "小蝇"), ("rename", "ada", "小蝇"), ("rename", "ada", "ada")):
        assert "already" in expect_error("flies", *words, *store_options)
    assert run_flies("delete", "ada") == ["小蝇"]
    assert run_flies("rename", "小蝇", "ada") == ["ada"]
    assert "already" in expect_error("flies", "restore", "ada", *store_options)
    assert run_flies("restore", "ada", "old") == ["ada", "old"]
    assert store.read_training_log("old") == store.read_training_log("ada")


def test_copy_has_every_file(store, read_files):
    fly = store.load_fly("ada")
    store.save_checkpoint(fly, best=True)
    store.save_evaluation(store.identify_state(fly), {"elo": 900})
    store.copy_fly("ada", "copy")
    original, copy = (
        {path.relative_to(directory): content for path, content in read_files(directory).items()}
        for directory in map(store.get_fly_directory, ("ada", "copy"))
    )
    assert copy == original
    assert store.list_checkpoints("copy") == ["20", "best"]


def test_copy_on_a_full_disk_leaves_nothing(store, read_files, fill_disk):
    before = read_files(store.root)
    fill_disk(1)
    with pytest.raises(FlygoError, match="No space left"):
        store.copy_fly("ada", "copy")
    assert read_files(store.root) == before


def test_stray_entries_hide_no_fly_and_can_be_renamed(store, run_flies):
    shutil.copytree(store.get_fly_directory("ada"), store.directory / "ada (1)")
    (store.directory / "New folder (2)").mkdir()
    (store.get_fly_directory("ada") / "checkpoints" / "._20.npz").touch()
    assert run_flies() == ["ada", "ada (1)"]
    assert store.list_checkpoints("ada") == ["20"]
    assert run_flies("delete", "ada (1)") == ["ada"]
    (next((store.directory / ".deleted").iterdir()) / ".DS_Store").touch()
    assert store.list_deleted_flies() == ["ada (1)"]
    assert run_flies("restore", "ada (1)", "bo") == ["ada", "bo"]
    store.get_fly_directory("bo").rename(store.directory / "bo [old]")
    assert run_flies("rename", "bo [old]", "cy") == ["ada", "cy"]


@pytest.mark.parametrize("name", ["राम", "น้ำ", "\u0645\u06cc\u200c\u0631\u0648\u062f"])
def test_names_with_combining_marks_are_accepted(run_flies, name):
    assert run_flies("rename", "ada", name) == [name]


@pytest.mark.parametrize(
    "name", ["../out", "/etc", "a/b", "a\\b", ".hidden", "..", "x" * 61, "a\nb", "=1+1", "a.", "a:b", "\u0301a"]
)
def test_unsafe_name_is_refused(store_options, expect_error, name):
    assert "cannot name a fly" in expect_error("flies", "copy", "ada", name, *store_options)


@pytest.mark.parametrize("name", ["nul", "CON.txt", "aux .x", "com1", "LPT²"])
def test_windows_device_name_is_refused(store_options, expect_error, name):
    assert "Windows reserves" in expect_error("flies", "copy", "ada", name, *store_options)


def test_names_that_differ_only_in_case_cannot_coexist(store, store_options, run_flies, expect_error):
    assert 'named "ada"' in expect_error("train", "ADA", "--games", 0, *store_options)
    with pytest.raises(FlyExistsError):
        store.copy_fly("ada", "Ada")
    assert run_flies("rename", "ada", "Ada") == ["Ada"]
    assert not store.has_fly("ada")


def test_last_deleted_fly_is_restored_when_the_clock_stands_still(store, record_wins, monkeypatch):
    monkeypatch.setattr("time.time_ns", lambda: 10**18)
    fly = store.load_fly("ada")
    store.delete_fly("ada")
    store.save_fly(record_wins(fly, 1))
    store.delete_fly("ada")
    store.restore_fly("ada")
    assert store.summarize_fly("ada")["games"] == 21
