"""The background wiring of the stand-in: local, heavy-tailed edges that fill each flow between two superclasses."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from flygo import randomness
from flygo.arrays import IntArray
from flygo.connectome import published
from flygo.connectome.assembly import pack_edges, unpack_edges
from flygo.connectome.synthetic.cells import SyntheticCells
from flygo.connectome.synthetic.partners import PartnerPool, SearchRadius, sample_partners, sort_along_curve
from flygo.connectome.synthetic.sampling import TYPICAL_SIZE, apportion_with_cap, draw_synapse_counts

OPTIC_RADIUS = SearchRadius(window=1, far_percent=3)
CENTRAL_RADIUS = SearchRadius(window=1, far_percent=15, contralateral_percent=10)
RETINOTOPIC = ("ol_intrinsic", "ol_sensory", "visual_projection")
SMALL_EDGE_FRACTION = 0.4
SMALL_SYNAPSE_FRACTION = 0.75
"""A cell's inputs in the small variant, relative to those at full size."""


def wire_background(seed: int, cells: SyntheticCells, pathway_edges: IntArray, small: bool) -> Iterator[IntArray]:
    """Yield packed edges for each pair of superclasses. With `pathway_edges` they total the published counts."""
    figures, superclasses = published.load_published_figures(), cells.annotations.superclasses
    senders, targets, synapses = unpack_edges(pathway_edges)
    excluded_edges = (np.searchsorted(senders, np.arange(len(cells.curve_indices) + 1)), targets)
    superclass_count = len(superclasses.names)
    flow_indices = superclasses.codes[senders] * superclass_count + superclasses.codes[targets]
    pathway_edge_counts, pathway_synapse_counts = (
        np.bincount(flow_indices, weights, superclass_count**2).reshape(superclass_count, superclass_count)
        for weights in (None, synapses)
    )
    members = [superclasses.matching(name) for name in superclasses.names]
    senders_by_superclass = [
        sort_along_curve(cells, np.flatnonzero(member & (cells.output_sizes > 0))) for member in members
    ]
    receivers_by_superclass = [np.flatnonzero(member & (cells.input_sizes > 0)) for member in members]
    pools = [PartnerPool.from_members(cells, receivers, cells.input_sizes) for receivers in receivers_by_superclass]

    for (source, source_name), (sink, sink_name) in product(enumerate(superclasses.names), repeat=2):
        edge_count, synapse_count = figures["flows_as_edges_and_synapses"][source_name].get(sink_name, (0, 0))
        if small:
            full_size = TYPICAL_SIZE * figures["superclasses"][sink_name]
            retained_fraction = int(cells.input_sizes[receivers_by_superclass[sink]].sum()) / full_size
            edge_count = int(edge_count * retained_fraction * SMALL_EDGE_FRACTION)
            synapse_count = int(synapse_count * retained_fraction * SMALL_SYNAPSE_FRACTION)
        else:
            edge_count -= int(pathway_edge_counts[source, sink])
            synapse_count -= int(pathway_synapse_counts[source, sink])
        if edge_count <= 0:
            continue
        flow_seed = randomness.derive_seed(seed, source_name, sink_name)
        sources, pool = senders_by_superclass[source], pools[sink]
        is_optic = source_name in RETINOTOPIC and sink_name in RETINOTOPIC
        degrees = apportion_with_cap(edge_count, cells.output_sizes[sources], max(pool.cell_count * 2 // 3, 1))
        radius = OPTIC_RADIUS if is_optic else CENTRAL_RADIUS
        partners = sample_partners(
            flow_seed,
            cells,
            sources,
            degrees,
            pool,
            radius,
            anchor_by_position=is_optic or source == sink,
            excluded_edges=excluded_edges,
        )
        counts = draw_synapse_counts(
            randomness.derive_seed(flow_seed, "synapses"), len(partners), synapse_count, heavy_tailed=True
        )
        yield pack_edges(np.repeat(sources, degrees), partners, counts)
