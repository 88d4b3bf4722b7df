"""`flygo prepare --from` and `flygo info`."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from flygo.cli.main import main
from flygo.connectome import registry, store
from flygo.connectome.export import write_tables
from flygo.connectome.labels import Labels

NEURONS = {
    1: {"class": "Kenyon_Cell", "type": "KCg-m"},
    2: {"class": "MBON"},
    3: {"type": "PAM01"},
    4: {"type": "PPL101"},
    5: {"class": "ALPN"},
    6: {"superclass": "descending_neuron"},
}
TRANSMITTERS = {1: "acetylcholine", 3: "dopamine", 4: "dopamine"}


@pytest.fixture
def create_tables(write_test_tables, empty_home):
    return lambda edge=(1, 2, 7), name="果蝇 tables": write_test_tables(NEURONS, [edge], TRANSMITTERS, name)


@pytest.mark.slow
def test_directory_is_only_read_and_gives_its_name(create_tables, flygo):
    directory = create_tables()
    before = {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in directory.iterdir()}
    result = flygo("prepare", "--from", directory)
    assert {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in directory.iterdir()} == before
    assert [result[key] for key in ("connectome", "neurons", "edges", "synapses")] == [directory.name, 6, 1, 7]
    assert (result["default"], result["capabilities"]) == ("stand-in", None)
    info = flygo("info", "--connectome", directory.name, "--types")
    assert (info["populations"]["kenyon"], info["types"]["KCg-m"], info["audit"]) == (1, 1, result["audit"])


@pytest.mark.parametrize("name", ["malecns", "MaleCNS", "stand-in", "tables (1)"])
def test_reserved_or_unsafe_name_is_refused(create_tables, flygo, expect_error, name):
    directory = create_tables(name=name)
    assert "--name" in expect_error("prepare", "--from", directory)
    assert flygo("prepare", "--from", directory, "--name", "mine")["connectome"] == "mine"


def test_missing_directory_or_table_is_named(tmp_path, empty_home, expect_error):
    assert "is not a directory" in expect_error("prepare", "--from", tmp_path / "absent")
    assert "body-annotations" in expect_error("prepare", "--from", tmp_path)


def test_failed_audit_prints_its_report_and_exits_with_status_1(create_tables, capsys):
    directory = create_tables(edge=(2, 1, 7))
    for words in (["prepare", "--from", str(directory)], ["info", "--connectome", directory.name, "--types"]):
        assert main([*words, "--json"]) == 1
        assert json.loads(capsys.readouterr().out)["audit"]["direction"]["verdict"] == "fail"


def test_info_labels_the_stand_in(stand_in, flygo):
    info = flygo("info")
    assert (info["connectome"], info["stand_in"]) == ("stand-in", True)
    assert {result["verdict"] for result in info["audit"].values()} == {"pass"}


@pytest.mark.slow
def test_name_is_not_reused_while_flies_depend_on_it(
    small, pretrained_store, create_tables, tmp_path, flygo, expect_error
):
    original, saves = tmp_path / "small", ("--connectome", "small", "--saves", tmp_path / "saves")
    write_tables(small, original)
    replace_words = ("prepare", "--from", create_tables(), "--name", "small")
    flygo(*replace_words)
    flygo("prepare", "--from", original)
    shutil.copytree(pretrained_store.root, tmp_path / "saves")
    flygo("flies", "delete", "ada", *saves)
    assert "ada" in expect_error(*replace_words)
    flygo("flies", "restore", "ada", *saves)
    assert str(tmp_path / "saves" / "small" / "ada") in expect_error(*replace_words)
    flygo("prepare", "--from", original)
    assert flygo("move", "fly:ada", "h8", *saves)["move"]
    assert flygo(*replace_words, "--force")["neurons"] == 6


def test_connectome_of_version_0_1_is_replaced_only_with_force(create_tables, flygo, expect_error):
    directory = create_tables(name="mine")
    flygo("prepare", "--from", directory)
    path = registry.get_connectome_directory("mine") / store.MANIFEST
    path.write_bytes(path.read_bytes().replace(b',"tracks_saves":true', b""))
    flygo("prepare", "--from", directory)
    create_tables(edge=(1, 2, 8), name="mine")
    assert "did not record where its flies are" in expect_error("prepare", "--from", directory)
    assert flygo("prepare", "--from", directory, "--force")["synapses"] == 8


@pytest.mark.slow
def test_fly_of_a_former_fingerprint_opens_after_preparing_again(small, trained_fly, empty_home, tmp_path, flygo):
    from flygo.storage.checkpoint_store import CheckpointStore

    spellings = {"L": "left", "R": "right"}
    write_tables(replace(small, sides=Labels(small.sides.codes, tuple(spellings.values()))), tmp_path / "small")
    assert flygo("prepare", "--from", tmp_path / "small")["fingerprint"] == small.fingerprint
    (former_fingerprint,) = registry.load_connectome("small").former_fingerprints
    CheckpointStore(tmp_path / "saves", small).save_fly(trained_fly)
    path = tmp_path / "saves" / "small" / "ada" / "fly.npz"
    with np.load(path) as archive:
        arrays = dict(archive)
    header = arrays["header"].tobytes().replace(small.fingerprint.encode(), former_fingerprint.encode())
    np.savez(path, **{**arrays, "header": np.frombuffer(header, np.uint8)})
    assert flygo("move", "fly:ada", "h8", "--connectome", "small", "--saves", tmp_path / "saves")["move"]
