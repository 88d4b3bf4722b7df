import json
import zlib

import numpy as np
import pytest

from flygo.errors import FlygoError
from flygo.site import data_files, networks
from flygo.site.data_files import DataFiles
from flygo.site.directory import INVENTORY_NAME, write_site_directory
from flygo.site.export import MANIFEST_NAME
from tests.static_site.conftest import SUB_PATH


def read_tree(directory):
    paths = (path for path in directory.rglob("*") if path.is_file() and path.name != INVENTORY_NAME)
    return {path.relative_to(directory).as_posix(): path.read_bytes() for path in paths}


def test_second_export_replaces_its_own_files_and_keeps_the_owners(tmp_path):
    write_site_directory(tmp_path, {"index.html": b"old", "data/old.bin": b"old"})
    (tmp_path / "CNAME").write_bytes(b"mine")
    write_site_directory(tmp_path, {"index.html": b"new", "data/new.bin": b"new"})
    assert read_tree(tmp_path) == {"index.html": b"new", "data/new.bin": b"new", "CNAME": b"mine"}


@pytest.mark.parametrize("name", ["index.html", "notes.txt", INVENTORY_NAME])
def test_foreign_directory_is_refused_and_unchanged(tmp_path, name):
    (tmp_path / name).write_bytes(b"mine")
    with pytest.raises(FlygoError, match="not written by flygo site"):
        write_site_directory(tmp_path, {"index.html": b"new"})
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [(name, b"mine")]


def test_owners_file_inside_a_site_is_never_replaced(tmp_path):
    write_site_directory(tmp_path, {"index.html": b"old"})
    (tmp_path / "credits.txt").write_bytes(b"mine")
    with pytest.raises(FlygoError, match=r"credits\.txt was not written"):
        write_site_directory(tmp_path, {"index.html": b"new", "credits.txt": b"new"})
    assert read_tree(tmp_path) == {"index.html": b"old", "credits.txt": b"mine"}


def test_oversized_file_is_refused(monkeypatch):
    monkeypatch.setattr(data_files, "MAX_FILE_BYTES", 100)
    with pytest.raises(FlygoError, match="the limit is 100"):
        DataFiles().add_bytes(np.random.default_rng(0).bytes(101))


@pytest.mark.slow
def test_edge_files_decode_to_the_graph(small, monkeypatch):
    monkeypatch.setattr(networks, "EDGES_PER_FILE", small.edge_count // 3 + 1)
    files, targets, counts = DataFiles(), [], []
    for chunk in networks.add_edge_files(files, small):
        planes = np.frombuffer(zlib.decompress(files.contents[chunk["file"]]), np.uint8).reshape(6, chunk["count"])
        targets.append(np.cumsum(256 ** np.arange(4) @ planes[:4]) % small.neuron_count)
        counts.append(256 ** np.arange(2) @ planes[4:])
    assert len(targets) == 3
    np.testing.assert_array_equal(np.concatenate(targets), small.targets)
    np.testing.assert_array_equal(np.concatenate(counts), small.synapses)


@pytest.mark.slow
@pytest.mark.parametrize("player", ["classic", "uci:stockfish", "naive:ada+64"])
def test_command_refuses_a_player_that_the_browser_cannot_run(expect_error, small, procedural, tmp_path, player):
    options = "--connectome", "small", "--saves", tmp_path / "saves", "--body", "procedural"
    assert "--players takes fly:NAME" in expect_error("site", tmp_path / "site", "--players", player, *options)
    assert not (tmp_path / "site").exists()


@pytest.mark.slow
def test_site_names_its_connectome_and_carries_the_credit(site_root):
    credits = (site_root / SUB_PATH / "credits.txt").read_text("utf-8")
    assert "small (generated wiring" in credits
    assert "Berg et al. 2026, CC BY 4.0" in credits
    assert json.loads((site_root / SUB_PATH / MANIFEST_NAME).read_text())["state"]["flight_replayed"]
