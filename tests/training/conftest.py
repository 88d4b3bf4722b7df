import sys

import pytest

FAULTY_ENGINE = """
import sys
for line in sys.stdin:
    if line.startswith("START"):
        print("OK", flush=True)
    elif line.startswith(("DONE", "BEGIN")):
        print("0,0", flush=True)
    elif line.startswith("TURN"):
        sys.exit(1)
"""


@pytest.fixture
def crashing_engine(tmp_path):
    """The spec of a Gomocup engine that plays one move of each game and then exits."""
    (tmp_path / "engine.py").write_text(FAULTY_ENGINE)
    return f'engine:"{sys.executable}" "{tmp_path / "engine.py"}"'


@pytest.fixture
def location(small, tmp_path):
    return ("--connectome", "small", "--saves", tmp_path / "saves")


@pytest.fixture
def store(small, tmp_path):
    from flygo.storage.checkpoint_store import CheckpointStore

    return CheckpointStore(tmp_path / "saves", small)
