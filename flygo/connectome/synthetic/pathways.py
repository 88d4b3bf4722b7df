"""The stand-in's named pathways: the rows of assets/connectome/stand-in-pathways.csv, and each MBON type's inputs."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from flygo import randomness
from flygo.arrays import IntArray
from flygo.connectome import published
from flygo.connectome.assembly import TARGET_SHIFT, pack_edges
from flygo.connectome.synthetic.anatomy import CURVE_SIDE
from flygo.connectome.synthetic.cells import SyntheticCells
from flygo.connectome.synthetic.partners import (
    UNLIMITED_IPSILATERAL_RADIUS,
    PartnerPool,
    sample_partners,
    sort_along_curve,
)
from flygo.connectome.synthetic.sampling import apportion_with_cap, draw_synapse_counts

STRONG_EDGES_PER_KENYON_CELL = 1.2
SYNAPSES_PER_DOPAMINE_EDGE = {"PAM": 10, "PPL1": 26}


@dataclass(frozen=True)
class Pathway:
    senders: IntArray
    receivers: IntArray
    partners: float
    """The mean for each cell of the sampling end."""
    synapses: float
    """The mean for each edge."""
    sampled_by_sender: bool = False
    heavy_tailed: bool = False
    columns: int | None = None
    """If given, partners have eye columns at most this many steps apart."""


def wire_pathways(seed: int, cells: SyntheticCells) -> IntArray:
    """Return sorted packed edges, one for each pair."""
    packed: IntArray = np.concatenate(
        [
            _wire_pathway(randomness.derive_seed(seed, "pathway", index), cells, pathway)
            for index, pathway in enumerate((*_read_pathway_table(cells), *_create_mbon_pathways(cells)))
            if len(pathway.senders) and len(pathway.receivers)
        ]
    )
    packed.sort()
    distinct: IntArray = packed[np.diff(packed >> TARGET_SHIFT, append=-1) != 0]
    return distinct


def _read_pathway_table(cells: SyntheticCells) -> Iterator[Pathway]:
    for row in published.read_asset_rows("stand-in-pathways.csv"):
        yield Pathway(
            cells.select_groups(row["senders"]),
            cells.select_groups(row["receivers"]),
            float(row["partners"]),
            float(row["synapses"]),
            sampled_by_sender=row["chooser"] == "sender",
            heavy_tailed=row["strengths"] == "heavy",
            columns=int(row["columns"]) if row["columns"] else None,
        )


def _create_mbon_pathways(cells: SyntheticCells) -> Iterator[Pathway]:
    """Only strong Kenyon edges are published by type, so the weak ones are divided equally among the MBONs."""
    types, pathway_figures = (
        published.load_published_figures()["mbon_types"],
        published.load_published_figures()["kenyon_to_mbon"],
    )
    kenyon, mbons = cells.select_groups("kenyon_*"), len(cells.select_groups("mbon"))
    strong_edges = STRONG_EDGES_PER_KENYON_CELL * sum(
        type_figures["strong_kenyon_cells"] for type_figures in types.values()
    )
    weak_edges = (pathway_figures["edges"] - strong_edges) / mbons
    weak_synapses = (
        pathway_figures["synapses"] - sum(type_figures["strong_kenyon_synapses"] for type_figures in types.values())
    ) / mbons
    for mbon_type, type_figures in types.items():
        receivers = cells.select_groups(mbon_type)
        edges = STRONG_EDGES_PER_KENYON_CELL * type_figures["strong_kenyon_cells"] / len(receivers) + weak_edges
        synapses = type_figures["strong_kenyon_synapses"] / len(receivers) + weak_synapses
        yield Pathway(kenyon, receivers, edges, synapses / edges)
        for cluster, per_edge in SYNAPSES_PER_DOPAMINE_EDGE.items():
            if type_figures[cluster]:
                partners = " ".join(name for name in type_figures["dopamine_types"] if name.startswith(cluster))
                senders = cells.select_groups(partners or cluster.lower())
                synapses = type_figures[cluster] / len(receivers)
                edges = min(max(synapses // per_edge, 1), len(senders) // 2, synapses)
                yield Pathway(senders, receivers, edges, synapses / edges)


def _wire_pathway(seed: int, cells: SyntheticCells, pathway: Pathway) -> IntArray:
    ends = (pathway.senders, pathway.receivers)
    sources, members = ends if pathway.sampled_by_sender else ends[::-1]
    if pathway.columns is None:
        sources = sort_along_curve(cells, sources)
        # With a mean of one partner, every cell gets exactly one, whatever its size.
        weights = cells.sizes[sources] if pathway.partners > 1 else np.ones_like(sources)
        degrees = apportion_with_cap(round(pathway.partners * len(sources)), weights, max(len(members) // 2, 1))
        partners = sample_partners(
            seed,
            cells,
            sources,
            degrees,
            PartnerPool.from_members(cells, members, cells.sizes),
            UNLIMITED_IPSILATERAL_RADIUS,
        )
        pairs = (np.repeat(sources, degrees), partners)
    else:
        pairs = _pair_nearby_columns(seed, cells, sources, members, pathway.columns, pathway.partners)
    edges = len(pairs[0])
    synapses = draw_synapse_counts(
        randomness.derive_seed(seed, "synapses"), edges, round(edges * pathway.synapses), pathway.heavy_tailed
    )
    senders, receivers = pairs if pathway.sampled_by_sender else pairs[::-1]
    return pack_edges(senders, receivers, synapses)


def _pair_nearby_columns(
    seed: int, cells: SyntheticCells, sources: IntArray, members: IntArray, radius: int, partners: float
) -> tuple[IntArray, IntArray]:
    """Pair each of `sources` with about `partners` members from the hexagon of columns around its own."""
    cell_by_column = np.full((2, CURVE_SIDE, CURVE_SIDE), -1)
    np.maximum.at(cell_by_column, (cells.is_right[members].astype(int), *cells.columns[members].T), members)
    span = range(-radius, radius + 1)
    steps = np.array([(first, second) for first in span for second in span if abs(first - second) <= radius])
    columns = cells.columns[sources, None] + steps
    candidates = cell_by_column[cells.is_right[sources, None].astype(int), columns[..., 0], columns[..., 1]]
    random_values = randomness.draw_uniform(seed, np.arange(candidates.size)).reshape(candidates.shape)
    is_selected = (candidates >= 0) & (random_values < partners / len(steps))
    return sources[np.nonzero(is_selected)[0]], candidates[is_selected]
