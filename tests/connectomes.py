"""Connectomes for every test. Once a fixture has run, commands accept its `name` as --connectome."""

import pyarrow as pa
import pytest
from pyarrow import feather

SMALL_FINGERPRINT = "b1a9b4a50fc6e28c"
ANNOTATION_SCHEMA = pa.schema(
    {
        "assignedOlHex1": pa.float64(),
        "assignedOlHex2": pa.float64(),
        "bodyId": pa.int64(),
        "instance": pa.string(),
        "somaSide": pa.string(),
        "statusLabel": pa.dictionary(pa.int8(), pa.string(), ordered=True),
        "superclass": pa.string(),
        "type": pa.string(),
        "subclass": pa.string(),
        "class": pa.string(),
        "rootSide": pa.string(),
        "somaLocation": pa.list_(pa.int64()),
        "tosomaLocation": pa.list_(pa.int64()),
        "status": pa.string(),
    }
)


def prepare_shared_tables(shared_data, name):
    from flygo.connectome import registry
    from flygo.connectome.tables import find_tables, read_tables

    files = find_tables(shared_data / name)
    return registry.store_connectome(name, lambda: read_tables(files, name), is_current=lambda _: True)


@pytest.fixture(scope="session")
def stand_in():
    from flygo.connectome import registry

    return registry.load_connectome(registry.STAND_IN)


@pytest.fixture(scope="session")
def small():
    """About 20,000 generated neurons: the whole mushroom body, descending and motor paths, and both eyes' columns."""
    from flygo.connectome import registry
    from flygo.connectome.synthetic.generator import generate_connectome

    return registry.store_connectome(
        "small",
        lambda: generate_connectome("small", small=True),
        is_current=lambda stored: stored.fingerprint == SMALL_FINGERPRINT,
    )


@pytest.fixture(scope="session")
def patchwork(shared_data):
    """Real wiring, from FlyWire and MANC."""
    return prepare_shared_tables(shared_data, "patchwork")


@pytest.fixture(scope="session")
def malecns_types(shared_data):
    """MaleCNS as measured between cell types, at full size."""
    return prepare_shared_tables(shared_data, "malecns-types")


@pytest.fixture
def empty_home(tmp_path, monkeypatch):
    """An empty registry."""
    monkeypatch.setenv("FLYGO_HOME", str(tmp_path / "家 home"))
    return tmp_path / "家 home"


@pytest.fixture
def write_test_tables(tmp_path):
    """Write `neurons` (id to annotation columns), `edges` (pre, post, weight) and `transmitters` (id to name)."""

    def write_files(neurons, edges, transmitters=None, name="果蝇 tables"):
        directory, transmitters = tmp_path / name, transmitters or {}
        directory.mkdir(exist_ok=True)
        defaults = {"superclass": "cb_intrinsic", "status": "Traced", "statusLabel": "Traced"}
        rows = [{**defaults, "bodyId": body, **columns} for body, columns in neurons.items()]
        feather.write_feather(
            pa.Table.from_pylist(rows, ANNOTATION_SCHEMA), directory / "body-annotations-a.feather", chunksize=3
        )
        columns = {
            "predicted_nt": pa.array(["dopamine"] * len(transmitters), pa.string()),
            "body": pa.array(list(transmitters), pa.int64()),
            "consensus_nt": pa.array(list(transmitters.values()), pa.string()),
        }
        feather.write_feather(pa.table(columns), directory / "body-neurotransmitters-a.feather", chunksize=3)
        senders, targets, weights = zip(*edges, strict=True)
        weights = pa.table({"weight": weights, "body_post": targets, "body_pre": senders})
        feather.write_feather(weights, directory / "connectome-weights-a.feather", chunksize=2)
        return directory

    return write_files


@pytest.fixture
def read_test_connectome(write_test_tables):
    from flygo.connectome.tables import find_tables, read_tables

    return lambda *contents: read_tables(find_tables(write_test_tables(*contents)), "test")
