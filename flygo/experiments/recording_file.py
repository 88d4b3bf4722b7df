"""The file format of a recording: a compressed .npz archive in which cells are identified by id."""

import io
import zlib
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zipfile import BadZipFile

import numpy as np

from flygo.atomic_io import write_output_files
from flygo.connectome import registry
from flygo.connectome.graph import Connectome
from flygo.errors import FlygoError

if TYPE_CHECKING:
    from flygo.experiments.recording import Recording

FORMAT_VERSION = 1
_SCALAR_FIELDS = ("tick_s", "start_tick", "tick_count")
_ARRAY_FIELDS = ("active_counts", "spike_ticks", "voltages")
_CELL_FIELDS = {
    "active_cells": "active_ids",
    "spike_cells": "spike_ids",
    "voltage_cells": "voltage_ids",
    "kept_cells": "kept_ids",
}


def write_recording(recording: "Recording", path: Path, force: bool) -> None:
    connectome, buffer = recording.connectome, io.BytesIO()
    entries = {name: getattr(recording, name) for name in (*_SCALAR_FIELDS, *_ARRAY_FIELDS)}
    for name, key in _CELL_FIELDS.items():
        if (cells := getattr(recording, name)) is not None:
            entries[key] = connectome.ids[cells]
    np.savez_compressed(
        buffer,
        recording_format=FORMAT_VERSION,
        connectome=connectome.name,
        fingerprint=connectome.fingerprint,
        **entries,
    )
    write_output_files({path: buffer.getvalue()}, force)


def read_recording_fields(path: Path, connectome: Connectome | str | None) -> dict[str, Any]:
    """Return the arguments of `Recording`."""
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            entries = dict(archive)
        if (version := entries["recording_format"].item()) != FORMAT_VERSION:
            raise FlygoError(f"path {path} has recording format {version}. Upgrade flygo to read it.")
        name, fingerprint = str(entries["connectome"]), str(entries["fingerprint"])
        fields = {key: entries[key].item() for key in _SCALAR_FIELDS} | {key: entries[key] for key in _ARRAY_FIELDS}
        ids = {field: entries[key] for field, key in _CELL_FIELDS.items() if key in entries or key != "kept_ids"}
    except (OSError, ValueError, KeyError, EOFError, BadZipFile, zlib.error) as error:
        raise FlygoError(f"path {path} is not a readable recording: {error}.") from error
    if not isinstance(connectome, Connectome):
        connectome = registry.load_connectome(name if connectome is None else connectome)
    if not connectome.matches_fingerprint(fingerprint):
        raise FlygoError(
            f'connectome "{connectome.name}" is not the one that {path} was recorded on, which was named "{name}" '
            f"and had the fingerprint {fingerprint}."
        )
    cells = {field: np.asarray(connectome.index_of(field_ids)) for field, field_ids in ids.items()}
    return {"connectome": connectome, "kept_cells": None, **fields, **cells}
