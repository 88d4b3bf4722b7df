"""Prepared connectomes under faults: killed writers, a full disk, damage and concurrent processes."""

import json
import os
import random
import shutil
import subprocess
import sys
import time

import numpy as np
import pytest

from flygo.connectome import registry, store
from flygo.connectome.findings import Capabilities, Capability
from flygo.connectome.tables import find_tables, read_tables
from flygo.errors import FlygoError

KILL_COUNT = int(os.environ.get("FLYGO_TEST_KILLS", "4"))
PREPARE_LOOP = """
import itertools, pathlib, sys, time
from flygo.connectome import registry
from flygo.connectome.tables import find_tables, read_tables
for directory in itertools.cycle(sys.argv[2:]):
    registry.store_connectome("mine", lambda: read_tables(find_tables(pathlib.Path(directory)), "mine"))
    print("prepared", flush=True)
    time.sleep(float(sys.argv[1]))
"""
ARRAY_NAMES = ("ids", "hex", "offsets", "targets", "synapses", "input_totals", "types", "sides", "transmitters")


@pytest.fixture
def versions(write_test_tables, empty_home):
    """Two directories, whose graphs have 1 and 2 edges, and as many synapses on each edge."""
    return [write_test_tables({1: {}, 2: {}}, [(1, 2, size), (2, 1, size)][:size], name=f"v{size}") for size in (1, 2)]


def store_tables(directory, name="mine"):
    return registry.store_connectome(name, lambda: read_tables(find_tables(directory), name))


def start_prepare_loop(directories, pause_s=0):
    arguments = map(str, (pause_s, *directories))
    process = subprocess.Popen([sys.executable, "-c", PREPARE_LOOP, *arguments], stdout=subprocess.PIPE)
    assert process.stdout.readline()
    return process


def assert_intact():
    connectome = registry.load_connectome("mine")
    assert connectome.synapses.tolist() in ([1], [2, 2])
    assert connectome.input_totals.sum() == connectome.synapses.sum()
    assert connectome.offsets[-1] == connectome.edge_count


def store_copy(connectome, name="mine", has_checksum=True):
    """Write a prepared copy that this process has not mapped. Version 0.1 wrote no checksum."""
    directory = registry.get_connectome_directory(name)
    store.write_connectome(connectome, directory)
    if not has_checksum:
        next(directory.glob("*.checksum")).unlink()
    return directory


def overwrite_second_half(directory, array_name, value):
    (path,) = directory.glob(f"*.{array_name}.npy")
    array = np.load(path)
    array[len(array) // 2 :] = value
    np.save(path, array)


def test_prepared_connectome_is_memory_mapped_and_read_only(versions):
    store_tables(versions[0])
    targets = registry.load_connectome("mine").targets
    assert targets.base.filename.parent == registry.get_connectome_directory("mine")
    assert not targets.flags.writeable


@pytest.mark.slow
def test_killed_writer_leaves_an_intact_connectome(versions):
    generator = random.Random(0)
    for _ in range(KILL_COUNT):
        with start_prepare_loop(versions) as process:
            time.sleep(generator.uniform(0, 0.15))
            process.kill()
        assert_intact()
    store_tables(versions[0])
    names = {path.name for path in registry.get_connectome_directory("mine").iterdir()} - {"lock", store.MANIFEST}
    assert len({name.split(".")[0] for name in names}) == 1


@pytest.mark.slow
def test_two_writers_and_a_reader_share_one_cache(versions):
    with start_prepare_loop(versions, 0.1) as first, start_prepare_loop(versions[::-1], 0.1) as second:
        try:
            for _ in range(200):
                assert_intact()
            assert first.poll() is second.poll() is None
        finally:
            first.kill()
            second.kill()


def test_full_disk_keeps_the_previous_content(small, versions):
    resource = pytest.importorskip("resource")
    store_tables(versions[0])
    before, limits = set(registry.get_connectome_directory("mine").iterdir()), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2_000_000, limits[1]))
    try:
        with pytest.raises(FlygoError, match="Could not write"):
            registry.store_connectome("mine", lambda: small)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert registry.load_connectome("mine").edge_count == 1
    assert set(registry.get_connectome_directory("mine").iterdir()) == before


@pytest.mark.parametrize("pattern", ["*.targets.npy", store.MANIFEST])
def test_truncated_file_is_reported_with_the_fix(versions, pattern):
    store_tables(versions[1])
    (path,) = registry.get_connectome_directory("mine").glob(pattern)
    path.write_bytes(path.read_bytes()[:-3])
    with pytest.raises(FlygoError, match="flygo prepare"):
        registry.load_connectome("mine")
    assert store_tables(versions[1]).edge_count == 2


@pytest.mark.parametrize("has_checksum", [True, False])
@pytest.mark.parametrize(
    ("array_name", "value"), [*((name, 0) for name in ARRAY_NAMES), ("targets", 2**31 - 1), ("positions", np.nan)]
)
@pytest.mark.slow
def test_damaged_array_is_detected(small, empty_home, has_checksum, array_name, value):
    overwrite_second_half(store_copy(small, has_checksum=has_checksum), array_name, value)
    with pytest.raises(FlygoError, match=r"damaged.*flygo prepare"):
        registry.load_connectome("mine")


def test_changed_label_in_the_manifest_is_detected(small, empty_home):
    path = store_copy(small) / store.MANIFEST
    path.write_bytes(path.read_bytes().replace(b'"gaba"', b'"gabb"'))
    with pytest.raises(FlygoError, match="damaged"):
        registry.load_connectome("mine")


def test_connectome_of_version_0_1_opens_and_gets_a_checksum(small, empty_home):
    directory = store_copy(small, has_checksum=False)
    manifest = json.loads((directory / store.MANIFEST).read_bytes())
    keys = ("format", "edition", "fingerprint", "stand_in_version", "labels")
    (directory / store.MANIFEST).write_text(json.dumps({key: manifest[key] for key in keys}))
    assert registry.load_connectome("mine").fingerprint == small.fingerprint
    assert len(list(directory.glob("*.checksum"))) == 1


def test_stand_in_is_generated_once_and_again_if_damaged(small, empty_home, monkeypatch):
    calls = []
    monkeypatch.setattr(registry, "_generate_stand_in", lambda progress: calls.append(1) or small)
    assert registry.load_connectome().name == registry.load_connectome("stand-in").name == "stand-in"
    assert len(calls) == 1
    overwrite_second_half(registry.get_connectome_directory("stand-in"), "synapses", 0)
    assert np.array_equal(registry.load_connectome().synapses, small.synapses)
    assert len(calls) == 2


@pytest.mark.parametrize(("name", "message"), [("malecns", "flygo prepare"), ("../saves", "cannot name")])
def test_unknown_name_is_refused(empty_home, name, message):
    with pytest.raises(FlygoError, match=message):
        registry.load_connectome(name)


def test_stray_directory_is_not_listed_and_case_variants_are_refused(versions):
    store_tables(versions[0])
    directory = registry.get_connectome_directory("mine")
    shutil.copytree(directory, directory.with_name("mine (1)"))
    assert registry.list_connectomes() == ["mine", "stand-in"]
    with pytest.raises(FlygoError, match="only in case"):
        store_tables(versions[1], "MINE")


def test_capabilities_belong_to_the_content_and_decide_the_default(versions):
    connectome, available, unavailable = (
        store_tables(versions[0], "malecns"),
        Capability(True, ""),
        Capability(False, "no"),
    )
    assert (registry.read_capabilities("malecns"), registry.get_default_name()) == (None, "stand-in")
    (registry.get_connectome_directory("malecns") / "accepted").touch()
    assert registry.get_default_name() == "malecns"
    for play, expected_default in ((unavailable, "stand-in"), (available, "malecns")):
        capabilities = Capabilities(play, unavailable, unavailable)
        registry.write_capabilities(connectome, capabilities)
        assert (registry.read_capabilities("malecns"), registry.get_default_name()) == (capabilities, expected_default)
    store_tables(versions[0], "malecns")
    assert registry.read_capabilities("malecns") == capabilities
    store_tables(versions[1], "malecns")
    assert (registry.read_capabilities("malecns"), registry.get_default_name()) == (None, "stand-in")
