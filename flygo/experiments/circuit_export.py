"""Extracts a subgraph of a connectome, and writes it as CSV and GraphML."""

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np

from flygo.arrays import IntArray
from flygo.atomic_io import escape_spreadsheet_cell, write_output_files
from flygo.connectome.graph import Connectome, Edges
from flygo.connectome.labels import Labels
from flygo.errors import FlygoError

MAX_NEURONS = 20_000
MAX_EDGES = 300_000


@dataclass(frozen=True, eq=False)
class Subgraph:
    neurons: IntArray
    roles: Labels
    """For each of `neurons`."""
    edges: Edges


def extract_neighbourhood(connectome: Connectome, cells: IntArray, hops: int, min_synapses: int) -> Subgraph:
    """Return the cells within `hops` edges of `cells`, in either direction, and the edges among them all."""
    distance = np.full(connectome.neuron_count, -1)
    distance[cells] = 0
    for hop in range(hops):
        frontier = np.flatnonzero(distance == hop)
        _enforce_limit(int((distance >= 0).sum()), MAX_NEURONS, "neurons")
        outgoing, incoming = connectome.edges_between(frontier), connectome.find_incoming_edges(frontier)
        for partners, synapses in ((outgoing.targets, outgoing.synapses), (incoming.senders, incoming.synapses)):
            distance[partners[(synapses >= min_synapses) & (distance[partners] < 0)]] = hop + 1
    neurons = np.flatnonzero(distance >= 0)
    _enforce_limit(len(neurons), MAX_NEURONS, "neurons")
    edges = connectome.edges_between(neurons, neurons)
    is_strong = edges.synapses >= min_synapses
    _enforce_limit(int(is_strong.sum()), MAX_EDGES, "edges")
    roles = Labels.from_texts([f"hop {hop}" if hop else "given" for hop in distance[neurons]])
    return Subgraph(neurons, roles, Edges(*(column[is_strong] for column in edges)))


def _enforce_limit(count: int, limit: int, unit: str) -> None:
    if count > limit:
        raise FlygoError(
            f"That neighbourhood has at least {count:,} {unit}, past the limit of {limit:,}. "
            "Give fewer cells or --hops, or raise --min-synapses."
        )


def write_circuit(connectome: Connectome, subgraph: Subgraph, directory: Path, force: bool = False) -> list[Path]:
    """Write the three files and return their paths. Only with `force` do they replace other content."""
    neurons, edges = subgraph.neurons, subgraph.edges
    x, y, z = connectome.positions[neurons].round().astype(int).T.tolist()
    neuron_columns: dict[str, list[Any]] = {
        "id": connectome.ids[neurons].astype(str).tolist(),
        "role": subgraph.roles.texts(),
        "type": connectome.types.texts(neurons),
        "superclass": connectome.superclasses.texts(neurons),
        "side": connectome.sides.texts(neurons),
        "transmitter": connectome.transmitters.texts(neurons),
        "x": x,
        "y": y,
        "z": z,
        "position_estimated": connectome.position_estimated[neurons].tolist(),
    }
    edge_columns: dict[str, list[Any]] = {
        "source": connectome.ids[edges.senders].astype(str).tolist(),
        "target": connectome.ids[edges.targets].astype(str).tolist(),
        "synapses": edges.synapses.tolist(),
        "sign": connectome.signs[edges.senders].tolist(),
    }
    graph = nx.DiGraph(connectome=connectome.title, fingerprint=connectome.fingerprint)
    graph.add_nodes_from((row.pop("id"), row) for row in _iterate_rows(neuron_columns))
    graph.add_edges_from((row.pop("source"), row.pop("target"), row) for row in _iterate_rows(edge_columns))
    graphml = io.BytesIO()
    nx.write_graphml(graph, graphml)
    contents = {
        directory / "neurons.csv": _encode_csv(neuron_columns),
        directory / "edges.csv": _encode_csv(edge_columns),
        directory / "circuit.graphml": graphml.getvalue(),
    }
    write_output_files(contents, force)
    return list(contents)


def _iterate_rows(columns: dict[str, list[Any]]) -> Iterator[dict[str, Any]]:
    return (dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True))


def _encode_csv(columns: dict[str, list[Any]]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(columns)
    for row in zip(*columns.values(), strict=True):
        writer.writerow(escape_spreadsheet_cell(cell) if isinstance(cell, str) else cell for cell in row)
    return text.getvalue().encode()
