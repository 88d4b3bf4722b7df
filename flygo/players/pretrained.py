"""The flies that ship in the package. They were trained on the stand-in, and teach a new individual elsewhere."""

import hashlib
import os
from pathlib import Path

from flygo import paths
from flygo.agent.config import AgentConfig
from flygo.agent.fly import Fly
from flygo.connectome import registry
from flygo.connectome.graph import Connectome
from flygo.errors import FlygoError
from flygo.games.protocols import Game
from flygo.players.flies import IncompatibleGameError, get_fly_encoder
from flygo.progress import ProgressCallback, ignore_progress
from flygo.storage.checkpoint_file import DamagedSaveError, read_checkpoint, read_header, write_checkpoint

DIRECTORY_VARIABLE = "FLYGO_PRETRAINED"


def _get_directory() -> Path:
    return Path(os.environ.get(DIRECTORY_VARIABLE) or paths.ASSETS / "pretrained")


def list_pretrained_flies(game: Game | None = None) -> list[str]:
    """Return the names of the shipped flies; with `game`, of those that can play it."""
    names = sorted(path.stem for path in _get_directory().glob("*.npz"))
    return [name for name in names if game is None or _can_play(name, game)]


def _can_play(name: str, game: Game) -> bool:
    try:
        get_fly_encoder(name, read_pretrained_config(name), game)
    except IncompatibleGameError:
        return False
    return True


def _get_path(name: str) -> Path:
    if name not in list_pretrained_flies():
        raise FlygoError(f"No pretrained fly is named {name[:80]!r}. Use {', '.join(list_pretrained_flies())}.")
    return _get_directory() / f"{name}.npz"


def read_pretrained_config(name: str) -> AgentConfig:
    return read_header(_get_path(name)).config


def load_pretrained_fly(name: str, connectome: Connectome, progress: ProgressCallback = ignore_progress) -> Fly:
    """Return the shipped fly, or on another connectome its student, which is trained once and cached."""
    path = _get_path(name)
    if connectome.matches_fingerprint(read_header(path).fingerprint):
        return read_checkpoint(path, connectome, name)
    digest = hashlib.sha256(path.read_bytes()).hexdigest()[:12]
    directory = paths.get_cache_directory() / "pretrained" / connectome.fingerprint / f"{name}-{digest}"
    with registry.lock_directory(directory, progress):
        try:
            return read_checkpoint(directory / "fly.npz", connectome, name)
        except DamagedSaveError:
            from flygo.players.distillation import distil_fly

            teacher = read_checkpoint(path, registry.load_connectome(registry.STAND_IN, progress), name)
            student = distil_fly(teacher, connectome, progress)
            write_checkpoint(student, directory / "fly.npz")
            return student
