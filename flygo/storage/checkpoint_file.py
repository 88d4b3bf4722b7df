"""One checkpoint of a fly: a NumPy `.npz` archive with a JSON header, no pickle, and every cell given by its id."""

import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import msgspec
import numpy as np

from flygo.agent.agent import Agent
from flygo.agent.circuit import Circuit
from flygo.agent.config import AgentConfig, TrainingStats
from flygo.agent.fly import Fly, LearnedState
from flygo.agent.learning_rules.replay_buffer import ReplayBuffer
from flygo.arrays import Array
from flygo.atomic_io import open_atomic
from flygo.connectome.graph import Connectome
from flygo.errors import FlygoError
from flygo.storage.migrations import migrate_header, migrate_replay_rows

FORMAT = 2
CIRCUIT_KEYS = {
    "projection": "circuit/projection",
    "projection_channels": "circuit/channel_of",
    "kenyon": "circuit/kenyon",
    "kenyon_gain": "circuit/kenyon_gain",
    "apl": "circuit/apl",
    "apl_gain": "circuit/apl_gain",
    "mbon": "circuit/mbon",
    "valence": "circuit/valence",
    "mbon_gain": "circuit/mbon_gain",
    "pool_inputs": "circuit/bucket_inputs",
    "pool_descending": "circuit/bucket_descending",
    "pool_gain": "circuit/bucket_level",
    "recurrent": "circuit/looping",
    "recurrent_gain": "circuit/loop_gain",
}
"""The archive entry of each field of `Circuit`."""
_EXTRAS_PREFIX = "lessons/"
_READ_ERRORS = (
    OSError, EOFError, LookupError, TypeError, ValueError, NotImplementedError, zipfile.BadZipFile, zlib.error,
)  # fmt: skip


class DamagedSaveError(FlygoError):
    """A file that is not a complete flygo save."""


class Header(msgspec.Struct):
    save_format: int = msgspec.field(name="flygo_save")
    connectome: str
    fingerprint: str
    config: AgentConfig = msgspec.field(name="identity")
    stats: TrainingStats = msgspec.field(name="lifetime")


def write_checkpoint(fly: Fly, path: Path) -> None:
    connectome = fly.connectome
    header = Header(FORMAT, connectome.name, connectome.fingerprint, fly.config, fly.stats)
    arrays: dict[str, Array] = {
        "header": np.frombuffer(msgspec.json.encode(header), np.uint8),
        "gains": fly.agent.learned_gains,
        "memory": fly.replay_buffer.rows,
    }
    for field, key in CIRCUIT_KEYS.items():
        values = getattr(fly.agent.circuit, field)
        arrays[key] = connectome.ids[values] if field in Circuit.CELL_FIELDS else values
    for group, entries in fly.extras.items():
        arrays |= {f"{_EXTRAS_PREFIX}{group}/{name}": values for name, values in entries.items()}
    with open_atomic(path) as file:
        np.savez(file, allow_pickle=False, **arrays)


@contextmanager
def _open_checkpoint(path: Path) -> Iterator[tuple[Header, Mapping[str, Array]]]:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as arrays:
            header = msgspec.json.decode(arrays["header"].tobytes())
            if (save_format := header["flygo_save"]) > FORMAT:
                raise FlygoError(f"{path} was saved by a newer flygo (format {save_format}). Upgrade flygo to open it.")
            yield msgspec.convert(migrate_header(header), Header), arrays
    except _READ_ERRORS as error:
        raise DamagedSaveError(
            f"{path} is damaged or is not a flygo save ({error}). It was left unchanged. "
            "`flygo flies restore NAME --checkpoint latest` brings back the last good checkpoint."
        ) from error


def read_header(path: Path) -> Header:
    with _open_checkpoint(path) as (header, _):
        return header


def _extract_learned_state(header: Header, arrays: Mapping[str, Array]) -> LearnedState:
    extras: dict[str, dict[str, Array]] = {}
    for key in arrays:
        if key.startswith(_EXTRAS_PREFIX):
            _, group, name = key.split("/", 2)
            extras.setdefault(group, {})[name] = arrays[key]
    rows = migrate_replay_rows(arrays["memory"], header.save_format, len(header.config.channel_names))
    return LearnedState(arrays["gains"], header.stats, ReplayBuffer(rows), extras, [])


def read_learned_state(path: Path) -> LearnedState:
    """Read what a fly has learned without building its network, for `Fly.restore_learned_state`."""
    with _open_checkpoint(path) as (header, arrays):
        return _extract_learned_state(header, arrays)


def read_checkpoint(path: Path, connectome: Connectome, name: str) -> Fly:
    with _open_checkpoint(path) as (header, arrays):
        if not connectome.matches_fingerprint(header.fingerprint):
            raise FlygoError(
                f'Fly "{name}" was trained on "{header.connectome}" ({header.fingerprint[:12]}), not on this '
                f'"{connectome.name}" ({connectome.fingerprint[:12]}). Use the connectome that it was trained on, or '
                "train a new fly."
            )
        fields = {field: arrays[key] for field, key in CIRCUIT_KEYS.items()}
        fields |= {field: np.asarray(connectome.index_of(fields[field])) for field in Circuit.CELL_FIELDS}
        fly = Fly(name, Agent(connectome, header.config, Circuit(**fields)))
        fly.restore_learned_state(_extract_learned_state(header, arrays))
        return fly
