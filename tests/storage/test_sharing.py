import dataclasses
import io
import json
import zipfile

import numpy as np
import pytest

from flygo.agent.config import RunOptions
from flygo.embodiment.motor import calibration as motor_calibration
from flygo.embodiment.vision import calibration as vision_calibration
from flygo.errors import FlygoError
from flygo.storage.checkpoint_store import CheckpointStore
from flygo.storage.errors import InvalidArchiveError
from flygo.storage.sharing import MAX_ARCHIVE_BYTES, export_fly, import_fly

pytestmark = pytest.mark.slow

EXAM = {"ladder": {"classic": {"score": 0.5, "interval": [0.4, 0.6]}}, "puzzles": {"win": 1.0}, "elo": 1000}


@pytest.fixture(scope="module")
def archive(pretrained_store):
    return export_fly(pretrained_store, "ada")


@pytest.fixture
def empty_store(small, tmp_path):
    return CheckpointStore(tmp_path / "recipient", small)


def replace_entry(content, name, change, compression=zipfile.ZIP_DEFLATED):
    """Return the ZIP archive `content` with entry `name` passed through `change`, which returns None to remove it."""
    output = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(content)) as source,
        zipfile.ZipFile(output, "w", compression, compresslevel=1) as target,
    ):
        entries = {entry: source.read(entry) for entry in source.namelist()}
        for entry, data in {**entries, name: change(entries.get(name))}.items():
            if data is not None:
                target.writestr(entry, data)
    return output.getvalue()


def replace_array(content, name, change):
    def change_file(data):
        output = io.BytesIO()
        np.save(output, change(data and np.load(io.BytesIO(data))))
        return output.getvalue()

    return replace_entry(content, "fly.npz", lambda checkpoint: replace_entry(checkpoint, f"{name}.npy", change_file))


def replace_header_value(content, path, value):
    def change_header(array):
        parent = header = json.loads(array.tobytes())
        *parents, key = path.split(".")
        for name in parents:
            parent = parent[name]
        parent[key] = value
        return np.frombuffer(json.dumps(header).encode(), np.uint8)

    return replace_array(content, "header", change_header)


def assert_refused(store, content, message):
    with pytest.raises(InvalidArchiveError, match=message):
        import_fly(store, content)
    assert [path for path in store.root.rglob("*") if path.is_file() and path.suffix != ".lock"] == []


def test_imported_fly_plays_and_learns_like_the_original(store, store_options, empty_store, flygo, tmp_path):
    store.save_evaluation(store.identify_state(store.load_fly("ada")), EXAM)
    path, recipient_options = tmp_path / "果蝇 ada.flygo", ("--connectome", "small", "--saves", empty_store.root)
    flygo("flies", "export", "ada", path, *store_options)
    assert path.stat().st_size < 1_000_000
    (row,) = flygo("flies", "import", path, *recipient_options)["flies"]
    assert (row["name"], row["checkpoints"], row["exam"]) == ("ada", ["20"], {**EXAM, "games": 20})
    for options in (store_options, recipient_options):
        flygo("train", "ada", "--games", 1, *options)
    assert np.array_equal(*(each.load_fly("ada").agent.learned_gains for each in (store, empty_store)))
    assert store.read_training_log("ada") == empty_store.read_training_log("ada")


@pytest.mark.parametrize(
    "words", [("--size", 3), ("--game", "chess"), ("--size", 7, "--reward", "outcome", "--control", "shuffled-wiring")]
)
def test_every_kind_of_fly_can_be_imported(small, empty_store, flygo, tmp_path, words):
    source = CheckpointStore(tmp_path / "source", small)
    flygo("train", "ada", "--games", int("chess" not in words), *words, "--connectome", "small", "--saves", source.root)
    import_fly(empty_store, export_fly(source, "ada"))
    assert empty_store.read_header("ada") == source.read_header("ada")


def test_neither_export_nor_import_overwrites(store, store_options, flygo, expect_error, read_files, tmp_path):
    (path := tmp_path / "notes").write_text("my notes")
    assert "--force" in expect_error("flies", "export", "ada", path, *store_options)
    assert "cannot be imported" in expect_error("flies", "import", path, *store_options)
    flygo("flies", "export", "ada", path, "--force", *store_options)
    flygo("flies", "export", "ada", path, *store_options)
    before = read_files(store.root)
    assert "already a fly" in expect_error("flies", "import", path, *store_options)
    assert read_files(store.root) == before
    assert flygo("flies", "import", path, "bo", *store_options)["imported"] == "bo"


def test_import_drops_commands_and_calibrations(archive, empty_store):
    run = {"opponents": ["engine:some-program"]}
    content = replace_header_value(replace_header_value(archive, "lifetime.run", run), "lifetime.goal", 99)
    for group in (motor_calibration.EXTRAS_KEY, vision_calibration.EXTRAS_KEY):
        content = replace_array(content, f"lessons/{group}/cells", lambda _: np.arange(3))
    fly = empty_store.load_fly(import_fly(empty_store, content))
    assert (fly.stats.run, fly.stats.goal) == (None, 20)
    assert not {motor_calibration.EXTRAS_KEY, vision_calibration.EXTRAS_KEY} & set(fly.extras)


def test_export_omits_the_commands_of_an_unfinished_run(store):
    fly = store.load_fly("ada")
    fly.stats.run = RunOptions(teacher="engine:/private/path")
    store.save_fly(fly)
    assert b"/private/path" not in zipfile.ZipFile(io.BytesIO(export_fly(store, "ada"))).read("fly.npz")


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("gains", lambda array: array * np.nan, "gains has a value that is not finite"),
        ("gains", lambda array: array + 100, "gains has a value outside"),
        ("gains", lambda array: array[:1], "gains has the wrong shape"),
        ("gains", lambda array: array[:-1], "shape"),
        ("gains", lambda array: np.array([{}], object), "pickled"),
        ("memory", lambda array: np.arange(5), "memory has the wrong shape"),
        ("circuit/kenyon", lambda array: array[[0, *range(len(array) - 1)]], "repeats a cell"),
        ("circuit/kenyon", lambda array: array + 1, "no neuron with id"),
        ("circuit/kenyon_gain", lambda array: array[:-1], "kenyon_gain has the wrong shape"),
        ("circuit/mbon_gain", lambda array: array * np.inf, "not finite"),
        ("circuit/valence", np.abs, "must hold -1 and 1"),
        ("circuit/channel_of", lambda array: array + 25, "channel out of range"),
        ("circuit/bucket_descending", lambda array: array[:-1], "action pools"),
        ("lessons/experience/bonus", lambda _: np.zeros(3), "experience has the wrong shape"),
    ],
)
def test_invalid_array_is_refused(archive, empty_store, name, change, message):
    assert_refused(empty_store, replace_array(archive, name, change), message)


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("flygo_save", 99, "newer flygo"),
        ("fingerprint", "0" * 16, "trained on connectome 'small'"),
        ("identity.seed", -1, "seed must be"),
        ("identity.trial.tick_count", 10**9, "tick_count must be"),
        ("identity.channel_names", ["a"] * 25, "channels are not those"),
        ("identity.task.game", "os", "game must be"),
        ("identity.task.options", {"size": 10**6}, "cannot be imported"),
        ("lifetime.wins", -30, "wins must be"),
        ("lifetime.losses", "many", "losses"),
    ],
)
def test_invalid_header_is_refused(archive, empty_store, path, value, message):
    assert_refused(empty_store, replace_header_value(archive, path, value), message)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("manifest.json", lambda _: None, "not written by"),
        ("manifest.json", lambda _: b'{"flygo_fly": 2, "name": "a"}', "Upgrade flygo"),
        ("manifest.json", lambda _: b'{"flygo_fly": 1, "name": "a", "exams": [{"games": 1}]}', "ladder"),
        ("fly.npz", lambda _: None, "'fly.npz' is missing"),
        ("fly.npz", lambda checkpoint: checkpoint[:-100], "not a zip file"),
        ("fly.npz", lambda checkpoint: replace_entry(checkpoint, "big.npy", lambda _: bytes(40 << 20)), "expands to"),
        (
            "fly.npz",
            lambda checkpoint: replace_entry(checkpoint, "gains.npy", lambda data: data[:200]),
            "size of its shape",
        ),
        ("journal.jsonl", lambda log: b"{}\n" + log, "line 1 of journal.jsonl"),
        ("journal.jsonl", lambda log: log + b'{"kind":"game","games":21}\n', "only 20 games"),
        ("journal.jsonl", lambda _: bytes(130 << 20), "expands to"),
    ],
)
def test_invalid_entry_is_refused(archive, empty_store, name, change, message):
    assert_refused(empty_store, replace_entry(archive, name, change), message)


def test_truncated_oversized_and_unsupported_archives_are_refused(archive, empty_store):
    assert_refused(empty_store, archive[:-50], "not a zip file")
    assert_refused(empty_store, archive + bytes(MAX_ARCHIVE_BYTES), "larger than the limit")
    assert_refused(empty_store, replace_entry(archive, "fly.npz", bytes, zipfile.ZIP_BZIP2), "compression method")
    other_store = CheckpointStore(empty_store.root, dataclasses.replace(empty_store.connectome, fingerprint="0" * 16))
    assert_refused(other_store, archive, "Import it with that connectome")


def test_names_in_an_archive_cannot_leave_the_store(archive, empty_store, tmp_path):
    content = replace_entry(archive, "manifest.json", lambda data: data.replace(b'"ada"', b'"../../outside"'))
    with pytest.raises(FlygoError, match="cannot name a fly"):
        import_fly(empty_store, content)
    assert import_fly(empty_store, replace_entry(content, "../../../outside", lambda _: b"x"), "safe") == "safe"
    assert not list(tmp_path.rglob("outside"))


def test_import_on_a_full_disk_leaves_nothing(archive, empty_store, read_files, fill_disk):
    fill_disk(2)
    with pytest.raises(FlygoError, match="No space left"):
        import_fly(empty_store, archive)
    assert read_files(empty_store.root) == {}


def test_journal_command_escapes_terminal_control_characters(archive, empty_store, capsys):
    from flygo.cli.main import main

    import_fly(empty_store, replace_entry(archive, "journal.jsonl", lambda log: log.replace(b"classic", rb"\u001b[2J")))
    assert main(["flies", "journal", "ada", "--connectome", "small", "--saves", str(empty_store.root)]) == 0
    assert r"opponent \x1b[2J" in capsys.readouterr().out
