"""Fixtures for every test. Prepared connectomes and compiled kernels are shared through build/test-home."""

import json
import os
from pathlib import Path

import pytest
from hypothesis import settings

HOME = Path(__file__).resolve().parents[1] / "build" / "test-home"
os.environ["FLYGO_HOME"] = str(HOME)
os.environ.setdefault("NUMBA_CACHE_DIR", str(HOME / "kernels"))
# A shipped fly takes minutes to teach a student on `small`, so only tests that ask for them get the shipped flies.
os.environ["FLYGO_PRETRAINED"] = str(HOME / "no-pretrained-flies")

pytest_plugins = ["tests.connectomes", "tests.bodies"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    directory = os.environ.get("FLYGO_TEST_DATA")
    if not directory or not Path(directory).is_dir():
        pytest.skip("FLYGO_TEST_DATA does not name the directory of shared test data")
    return Path(directory).resolve()


@pytest.fixture(scope="session")
def pretrained_store(small, tmp_path_factory):
    """A store on `small` that holds "ada": 20 games with the `lines` encoder. Copy it before writing."""
    from flygo.storage.checkpoint_store import CheckpointStore
    from flygo.training.fly_setup import pretrain_fly

    store = CheckpointStore(tmp_path_factory.mktemp("pretrained"), small)
    pretrain_fly(store, "ada", encoder="lines")
    return store


@pytest.fixture
def shipped_flies(monkeypatch):
    monkeypatch.delenv("FLYGO_PRETRAINED")


@pytest.fixture
def trained_fly(pretrained_store):
    return pretrained_store.load_fly("ada")


@pytest.fixture
def flygo(capsys):
    """Run a command in this process and return its JSON."""
    from flygo.cli.main import main

    def run_command(*arguments):
        status = main([*map(str, arguments), "--json"])
        output = capsys.readouterr()
        assert status == 0, output.err
        return json.loads(output.out)

    return run_command


@pytest.fixture
def expect_error(capsys):
    """Run a command that must fail with status 2 and return its message."""
    from flygo.cli.main import main

    def run_command(*arguments):
        assert main(list(map(str, arguments))) == 2
        return capsys.readouterr().err

    return run_command
