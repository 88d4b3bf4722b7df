"""Converts the annotations of FlyWire's tables to the vocabulary and coordinate frame of MaleCNS."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from flygo.arrays import FloatArray, IntArray
from flygo.connectome.annotations import Annotations
from flygo.connectome.labels import Labels
from flygo.connectome.table_files import TableFiles
from flygo.connectome.table_reader import TableReader, open_table
from flygo.connectome.table_values import match_rows, parse_floats, parse_integers, parse_labels, parse_points

_SUPERCLASSES = {
    "ascending": "ascending_neuron",
    "central": "cb_intrinsic",
    "descending": "descending_neuron",
    "endocrine": "cb_endocrine",
    "motor": "cb_motor",
    "optic": "ol_intrinsic",
    "sensory": "cb_sensory",
}
_NANOMETRES_PER_VOXEL = 8
_MIRROR_X = 113_000
"""FlyWire's x axis is opposite to that of MaleCNS. Subtracting from this also roughly aligns the midlines."""


def convert_annotations(cells: Annotations, files: TableFiles) -> Annotations:
    """Translate `cells`, as read from the annotation table, and add the content of Codex's other tables."""
    is_photoreceptor = cells.classes.matching("visual") & cells.superclasses.matching("sensory")
    superclasses = cells.superclasses.map_names(lambda name: _SUPERCLASSES.get(name, name))
    # FlyWire's classifier has no class for histamine, and is known to predict dopamine for Kenyon cells.
    transmitters = cells.transmitters.assign_name(is_photoreceptor, "histamine")
    transmitters = transmitters.assign_name(cells.classes.matching("Kenyon_Cell"), "acetylcholine")
    types = cells.types.fill_empty(_read_labels(files.annotations, "hemibrain_type", cells.ids))
    return replace(
        cells,
        types=_read_labels(files.types, "type", cells.ids).fill_empty(types) if files.types else types,
        superclasses=superclasses.assign_name(is_photoreceptor, "ol_sensory"),
        transmitters=transmitters,
        hex=_read_eye_columns(files.eye_columns, cells.ids) if files.eye_columns else cells.hex,
        positions=_read_positions(files.positions, cells.ids) if files.positions else cells.positions,
    )


def _read_rows(path: Path, columns: tuple[str, ...], ids: IntArray) -> tuple[TableReader, Any]:
    """Return a table with the first row of each of `ids`, or a row of nulls."""
    reader = open_table(path)
    table = reader.read_table(("bodyId",), columns)
    rows = match_rows(ids, parse_integers(reader, table, "bodyId"))
    return reader, table.take(pa.array(rows, mask=rows < 0))


def _read_labels(path: Path, column: str, ids: IntArray) -> Labels:
    return parse_labels(*_read_rows(path, (column,), ids), column)


def _read_positions(path: Path, ids: IntArray) -> FloatArray:
    positions = parse_points(*_read_rows(path, ("position",), ids), "position") / _NANOMETRES_PER_VOXEL
    positions[:, 0] = _MIRROR_X - positions[:, 0]
    return positions


def _read_eye_columns(path: Path, ids: IntArray) -> IntArray:
    """Return int16[neuron_count, 2]. Codex's q and p axes are hex1 and hex2, with their origin in the eye's centre."""
    reader, table = _read_rows(path, ("q", "p"), ids)
    coordinates = np.column_stack([parse_floats(reader, table, axis) for axis in ("q", "p")])
    has_column = np.isfinite(coordinates).all(axis=1)
    columns = np.full((len(ids), 2), -1, np.int16)
    columns[has_column] = coordinates[has_column] - coordinates[has_column].min(axis=0, initial=0) + 1
    return columns
