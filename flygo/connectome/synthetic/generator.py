"""Generates the stand-in. Saved flies depend on every bit of it, so any change needs a new STAND_IN_VERSION."""

import numpy as np

from flygo.connectome import published
from flygo.connectome.assembly import assemble_connectome
from flygo.connectome.graph import STAND_IN_VERSION, Connectome
from flygo.connectome.synthetic.background import wire_background
from flygo.connectome.synthetic.cells import generate_cells
from flygo.connectome.synthetic.pathways import wire_pathways
from flygo.progress import ProgressCallback, ignore_progress

PROGRESS_STEP = "Generating the stand-in connectome"


def generate_connectome(
    name: str, seed: int = 0, small: bool = False, progress: ProgressCallback = ignore_progress
) -> Connectome:
    """The `small` variant keeps the circuits that a fly uses and subsamples the rest, for tests."""
    max_edge_count = published.load_published_figures()["edges"]
    progress(PROGRESS_STEP, 0, max_edge_count)
    cells = generate_cells(seed, small)
    pathway_edges = wire_pathways(seed, cells)
    packed, edge_count = np.empty(max_edge_count, np.int64), len(pathway_edges)
    packed[:edge_count] = pathway_edges
    for flow in wire_background(seed, cells, pathway_edges, small):
        progress(PROGRESS_STEP, edge_count, max_edge_count)
        packed[edge_count : edge_count + len(flow)] = flow
        edge_count += len(flow)
    connectome = assemble_connectome(name, cells.annotations, packed[:edge_count], STAND_IN_VERSION)
    progress(PROGRESS_STEP, max_edge_count, max_edge_count)
    return connectome
