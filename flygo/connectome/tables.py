"""Builds a connectome from its annotation, transmitter and weight tables. The files are never modified."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from flygo.arrays import IntArray
from flygo.connectome import flywire
from flygo.connectome.annotations import Annotations, compute_locality_order, reorder_neurons
from flygo.connectome.assembly import MAX_NEURONS, MAX_SYNAPSES, assemble_connectome
from flygo.connectome.graph import Connectome
from flygo.connectome.id_filter import IdFilter
from flygo.connectome.labels import Labels
from flygo.connectome.table_files import TableFiles, find_tables
from flygo.connectome.table_reader import TableReader, open_table
from flygo.connectome.table_values import (
    SIDE_SPELLINGS,
    TRANSMITTER_SPELLINGS,
    match_rows,
    normalize_labels,
    parse_floats,
    parse_integers,
    parse_labels,
    parse_points,
)
from flygo.errors import FlygoError
from flygo.progress import ProgressCallback, ignore_progress

__all__ = ["HEX_COLUMNS", "WEIGHT_COLUMNS", "TableFiles", "find_tables", "read_tables"]

HEX_COLUMNS = ("assignedOlHex1", "assignedOlHex2")
WEIGHT_COLUMNS = ("body_pre", "body_post", "weight")
_SIDE_COLUMNS = ("somaSide", "rootSide")
_LOCATION_COLUMNS = ("somaLocation", "tosomaLocation")
_READER_THREAD_COUNT = 3


def read_tables(files: TableFiles, name: str, progress: ProgressCallback = ignore_progress) -> Connectome:
    reader = open_table(files.annotations)
    table = _read_neuron_rows(reader, has_type_table=reader.is_flywire and files.types is not None)
    cells = _parse_annotations(reader, table)
    transmitters, verbatim_transmitters = _read_transmitters(files.transmitters, cells.ids)
    cells, former_cells = replace(cells, transmitters=transmitters), None
    if reader.is_flywire:
        cells = flywire.convert_annotations(cells, files)
    else:
        former_sides = _parse_former_sides(reader, table)
        if (former_sides.texts(), verbatim_transmitters.texts()) != (cells.sides.texts(), transmitters.texts()):
            former_cells = replace(cells, sides=former_sides, transmitters=verbatim_transmitters)
    cells = reorder_neurons(cells, compute_locality_order(cells))
    edges = _read_edges(open_table(files.weights), cells.ids, progress)
    return assemble_connectome(name, cells, edges, former_cells=former_cells)


def _read_neuron_rows(reader: TableReader, has_type_table: bool) -> Any:
    """Return the rows that have a superclass."""
    reader.require_columns("bodyId", "superclass", *(() if has_type_table else ("type",)), "class")
    optional_columns = ("type", "subclass", *_SIDE_COLUMNS, *HEX_COLUMNS, *_LOCATION_COLUMNS)
    table = reader.read_table(("bodyId", "superclass", "class"), optional_columns)
    table = table.filter(~parse_labels(reader, table, "superclass").matching(""))
    if not 0 < table.num_rows < MAX_NEURONS:
        raise FlygoError(f"{reader.path} has {table.num_rows:,} rows with a superclass. Give 1 to {MAX_NEURONS - 1:,}.")
    return table


def _parse_annotations(reader: TableReader, table: Any) -> Annotations:
    """Return everything but the transmitters, which are left empty."""
    ids = parse_integers(reader, table, "bodyId")
    distinct_ids, counts = np.unique(ids, return_counts=True)
    if len(distinct_ids) < len(ids):
        raise FlygoError(f"{reader.path} lists neuron {distinct_ids[counts > 1][0]} twice. Keep one row for each id.")
    soma_sides, root_sides = (
        normalize_labels(reader, column, parse_labels(reader, table, column), SIDE_SPELLINGS)
        for column in _SIDE_COLUMNS
    )
    soma_positions, root_positions = (parse_points(reader, table, column) for column in _LOCATION_COLUMNS)
    return Annotations(
        ids=ids,
        types=parse_labels(reader, table, "type"),
        superclasses=parse_labels(reader, table, "superclass"),
        classes=parse_labels(reader, table, "class"),
        subclasses=parse_labels(reader, table, "subclass"),
        sides=soma_sides.fill_empty(root_sides),
        transmitters=Labels(np.zeros(len(ids), np.int32), ("",)),
        hex=_parse_eye_columns(reader, table),
        positions=np.where(np.isnan(soma_positions), root_positions, soma_positions),
    )


def _parse_eye_columns(reader: TableReader, table: Any) -> IntArray:
    coordinates = np.column_stack([parse_floats(reader, table, column) for column in HEX_COLUMNS])
    coordinates[~(coordinates >= 0).all(axis=1)] = -1
    is_invalid = (coordinates > np.iinfo(np.int16).max) | (coordinates != np.floor(coordinates))
    if is_invalid.any():
        raise FlygoError(
            f"{' and '.join(HEX_COLUMNS)} of {reader.path} must be integers below 32,768, "
            f"got {coordinates[is_invalid][0]}."
        )
    return coordinates.astype(np.int16)


def _parse_former_sides(reader: TableReader, table: Any) -> Labels:
    """Return the sides that the fingerprints of version 0.1 cover: it knew only the spellings L, R and M."""
    soma_sides, root_sides = (parse_labels(reader, table, column) for column in _SIDE_COLUMNS)
    is_null = table["somaSide"].is_null().to_numpy()
    sides = soma_sides.assign_name(~is_null & soma_sides.matching(""), "unknown").fill_empty(root_sides)
    return sides.map_names(lambda side: side if side in ("L", "R", "M") else "")


def _read_transmitters(path: Path, ids: IntArray) -> tuple[Labels, Labels]:
    """Return each neuron's transmitter, and the lower-case text of its first row, which version 0.1 used."""
    reader = open_table(path)
    table = reader.read_table(("bodyId", "consensus_nt"))
    neurons = match_rows(parse_integers(reader, table, "bodyId"), ids)
    table, neurons = table.filter(neurons >= 0), neurons[neurons >= 0]
    texts = parse_labels(reader, table, "consensus_nt")
    row_transmitters = normalize_labels(reader, "consensus_nt", texts, TRANSMITTER_SPELLINGS)
    filled_rows = np.flatnonzero(~row_transmitters.matching(""))
    first_filled_rows = np.append(filled_rows, -1)[match_rows(np.arange(len(ids)), neurons[filled_rows])]
    expected_rows = first_filled_rows[neurons[filled_rows]]
    is_conflict = row_transmitters.codes[filled_rows] != row_transmitters.codes[expected_rows]
    if is_conflict.any():
        index = is_conflict.argmax()
        raise FlygoError(
            f"{path} gives body {ids[neurons[filled_rows[index]]]} two transmitters: "
            f"{row_transmitters[expected_rows[index]]} and {row_transmitters[filled_rows[index]]}. Keep one row."
        )
    first_rows = match_rows(np.arange(len(ids)), neurons)
    return _gather_labels(row_transmitters, first_filled_rows), _gather_labels(texts.map_names(str.lower), first_rows)


def _gather_labels(labels: Labels, rows: IntArray) -> Labels:
    """Return the label of each of `rows`, and the empty name for row -1."""
    return Labels.from_codes(np.append(labels.codes, len(labels.names))[rows], (*labels.names, ""))


def _read_edges(reader: TableReader, ids: IntArray, progress: ProgressCallback) -> IntArray:
    """Return the packed edges between two neurons. The table is streamed, so it need not fit in memory."""
    reader.require_columns(*WEIGHT_COLUMNS)
    partitions = reader.list_partitions()
    chunks: list[IntArray] = [np.empty(0, np.int64)]
    executor = ThreadPoolExecutor(_READER_THREAD_COUNT)
    try:
        progress("Reading the weights", 0, len(partitions))
        for done, edges in enumerate(executor.map(partial(_read_partition, reader, IdFilter(ids)), partitions), 1):
            chunks += edges
            progress("Reading the weights", done, len(partitions))
    finally:
        executor.shutdown(cancel_futures=True)
    packed = np.concatenate(chunks)
    if not len(packed):
        raise FlygoError(f"No row of {reader.path} joins two annotated neurons. Give tables of the same release.")
    return packed


def _read_partition(reader: TableReader, id_filter: IdFilter, partition: range) -> list[IntArray]:
    chunks = []
    for batch in reader.iterate_batches(WEIGHT_COLUMNS, partition):
        senders, targets, weights = (parse_integers(reader, batch, column) for column in WEIGHT_COLUMNS)
        if weights.min(initial=0) < 0 or weights.max(initial=0) > MAX_SYNAPSES:
            raise FlygoError(f"{reader.path} has a weight outside 0 to {MAX_SYNAPSES:,}. Give unsigned synapse counts.")
        chunks.append(id_filter.pack_known_edges(senders, targets, weights))
    return chunks
