"""Writes a connectome as three tables in the MaleCNS layout, for benchmarks and tests of the reader."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import feather

from flygo import randomness
from flygo.connectome.graph import Connectome
from flygo.connectome.labels import Labels
from flygo.connectome.tables import HEX_COLUMNS, WEIGHT_COLUMNS, TableFiles

BATCH_ROWS = 65_536


def write_tables(connectome: Connectome, directory: Path, fragment_row_count: int = 0) -> TableFiles:
    """As in the official files, edges descend by weight, mixed with `fragment_row_count` rows of non-neurons."""
    directory.mkdir(parents=True, exist_ok=True)
    files = TableFiles(
        directory / "body-annotations.feather",
        directory / "body-neurotransmitters.feather",
        directory / "connectome-weights.feather",
    )
    feather.write_feather(_create_annotation_table(connectome), files.annotations)
    transmitters = pa.table({"body": connectome.ids, "consensus_nt": _encode_labels(connectome.transmitters)})
    feather.write_feather(transmitters.drop_null(), files.transmitters)
    _write_weights(connectome, files.weights, fragment_row_count)
    return files


def _encode_labels(labels: Labels) -> Any:
    return pa.array([name or None for name in labels.names], pa.string()).take(labels.codes)


def _create_annotation_table(connectome: Connectome) -> Any:
    points = pa.array(connectome.positions.astype(np.int64).tolist(), mask=connectome.position_estimated)
    hex_columns = {
        name: pa.array(axis.astype(float), mask=axis < 0)
        for name, axis in zip(HEX_COLUMNS, connectome.hex.T, strict=True)
    }
    return pa.table(
        {
            "bodyId": connectome.ids,
            "type": _encode_labels(connectome.types),
            "superclass": _encode_labels(connectome.superclasses),
            "class": _encode_labels(connectome.classes),
            "subclass": _encode_labels(connectome.subclasses),
            "somaSide": _encode_labels(connectome.sides),
            "somaLocation": points,
            **hex_columns,
        }
    )


def _write_weights(connectome: Connectome, path: Path, fragment_row_count: int) -> None:
    ids = connectome.ids
    senders = np.repeat(np.arange(connectome.neuron_count, dtype=np.int32), np.diff(connectome.offsets))
    tie_breakers = randomness.hash_keys(0, np.arange(connectome.edge_count)).astype(np.uint16)
    order = np.lexsort((tie_breakers, ~connectome.synapses))
    batch_count = -(-(connectome.edge_count + fragment_row_count) // BATCH_ROWS)
    schema = pa.schema([(column, pa.int64()) for column in WEIGHT_COLUMNS])
    with pa.ipc.new_file(str(path), schema, options=pa.ipc.IpcWriteOptions(compression="lz4")) as writer:
        for batch_index, edges in enumerate(np.array_split(order, batch_count)):
            fragments = np.arange(
                batch_index * fragment_row_count // batch_count, (batch_index + 1) * fragment_row_count // batch_count
            )
            random_ids = (randomness.hash_keys(1, fragments) >> np.uint64(34)).astype(np.int64)
            columns = (
                (ids[senders[edges]], ids[random_ids % len(ids)]),
                (ids[connectome.targets[edges]], ids.max() + 1 + random_ids),
                (connectome.synapses[edges], np.ones_like(random_ids)),
            )
            row_order = np.argsort(randomness.hash_keys(batch_index, np.arange(len(edges) + len(fragments))))
            writer.write_batch(pa.record_batch([np.concatenate(column)[row_order] for column in columns], schema))
