"""The flies of one visitor, which share their innate weights with those of all other visitors."""

import threading
from pathlib import Path

import msgspec
from filelock import FileLock

from flygo.agent.fly import Fly
from flygo.connectome.graph import Connectome
from flygo.games.protocols import Game
from flygo.players.flies import create_fly
from flygo.session.shared_weights import SharedIndividual
from flygo.storage import checkpoint_file, layout
from flygo.storage.checkpoint_store import CheckpointStore, derive_fly_seed

_individuals: dict[bytes, SharedIndividual] = {}
_individuals_lock = threading.Lock()


def get_connectome_key(connectome: Connectome) -> str:
    return connectome.fingerprint[:16]


def load_shared_fly(path: Path, connectome: Connectome, name: str) -> Fly:
    """Load a checkpoint. Only the first of each individual in this process builds a network."""
    key = msgspec.json.encode((connectome.fingerprint, checkpoint_file.read_header(path).config))
    if key not in _individuals:
        with _individuals_lock:
            if key not in _individuals:
                _individuals[key] = SharedIndividual(checkpoint_file.read_checkpoint(path, connectome, name).agent)
    fly = Fly(name, _individuals[key].create_untrained_agent())
    fly.restore_learned_state(checkpoint_file.read_learned_state(path))
    return fly


def ensure_individual(directory: Path, connectome: Connectome, name: str, game: Game) -> Path:
    """Return the checkpoint of the untrained fly from which every visitor's fly `name` starts."""
    path = directory / get_connectome_key(connectome) / f"{name}.npz"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                checkpoint_file.write_checkpoint(create_fly(connectome, name, derive_fly_seed(name), game), path)
    return path


class VisitorStore(CheckpointStore):
    """Keeps no checkpoints, so that an idle visitor costs one small file for each fly."""

    def load_fly(self, name: str) -> Fly:
        return load_shared_fly(self.require_fly(name) / layout.CURRENT_FILE, self.connectome, name)

    def save_checkpoint(self, fly: Fly, best: bool = False) -> None:
        self.save_fly(fly)

    def register_directory(self) -> None:
        """A change of connectome gives visitors new flies, so theirs need not prevent it."""
