"""Samples distinct partners for cells from a pool: nearby on the Hilbert curve, and weighted by size."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from flygo.arrays import BoolArray, IntArray
from flygo.connectome.synthetic.cells import SyntheticCells
from flygo.connectome.synthetic.sampling import apportion_total
from flygo.jit import compile_kernel
from flygo.randomness import mix_bits

ENTRIES_PER_CELL = 8
FAR_FACTOR = 16
MAX_ATTEMPTS = 24


@dataclass(frozen=True)
class SearchRadius:
    window: int
    """A cell with n partners samples within about `window` x n cells on either side of its anchor."""
    far_percent: int = 0
    """The percentage of draws with FAR_FACTOR times the radius."""
    contralateral_percent: int = 0
    """The percentage of draws from the other side of the body."""


UNLIMITED_IPSILATERAL_RADIUS = SearchRadius(window=10**5)


@dataclass(frozen=True)
class PartnerPool:
    entries: IntArray
    """Each cell, repeated in proportion to its size: the left side in curve order, then the right."""
    bounds: IntArray
    """The offsets in `entries` of the left side, the right side and the end."""
    cell_count: int

    @classmethod
    def from_members(cls, cells: SyntheticCells, members: IntArray, sizes: IntArray) -> "PartnerPool":
        members = sort_along_curve(cells, members)
        entries = np.repeat(members, np.maximum(apportion_total(ENTRIES_PER_CELL * len(members), sizes[members]), 1))
        bounds = np.array([0, np.count_nonzero(~cells.is_right[entries]), len(entries)])
        return cls(entries.astype(np.int32), bounds, len(members))


def sort_along_curve(cells: SyntheticCells, members: IntArray) -> IntArray:
    ordered: IntArray = members[np.lexsort((members, cells.curve_indices[members], cells.is_right[members]))]
    return ordered


def sample_partners(
    seed: int,
    cells: SyntheticCells,
    sources: IntArray,
    degrees: IntArray,
    pool: PartnerPool,
    radius: SearchRadius,
    *,
    anchor_by_position: bool = False,
    excluded_edges: tuple[IntArray, IntArray] | None = None,
) -> IntArray:
    """Return the partners of each of `sources`, concatenated. `sources` must be in curve order.

    With `anchor_by_position` a cell samples around its own curve index; otherwise anchors are evenly spaced.
    `excluded_edges` holds the CSR offsets and indices of the cells that each neuron must not sample.
    """
    anchors = np.zeros((len(sources), 2), np.int64)
    for side in (0, 1):
        entries = pool.entries[pool.bounds[side] : pool.bounds[side + 1]]
        if anchor_by_position:
            curve_indices = cells.curve_indices[entries]
            first, last = (
                np.searchsorted(curve_indices, cells.curve_indices[sources], end) for end in ("left", "right")
            )
            anchors[:, side] = (first + last) // 2
        else:
            for on_side in (~cells.is_right[sources], cells.is_right[sources]):
                count = int(on_side.sum())
                anchors[on_side, side] = (2 * np.arange(count) + 1) * len(entries) // max(2 * count, 1)
    offsets, excluded_cells = excluded_edges or (
        np.zeros(len(cells.curve_indices) + 1, np.int64),
        np.zeros(0, np.int64),
    )
    partners = np.empty(degrees.sum(), np.int32)
    _sample_partners(
        seed,
        sources,
        cells.is_right,
        degrees,
        anchors,
        pool.entries,
        pool.bounds,
        radius.window,
        radius.far_percent,
        radius.contralateral_percent,
        offsets,
        excluded_cells,
        np.full(len(cells.curve_indices), -1, np.int32),
        partners,
    )
    return partners


@compile_kernel
def _sample_partners(
    seed: int,
    sources: IntArray,
    is_right: BoolArray,
    degrees: IntArray,
    anchors: IntArray,
    entries: IntArray,
    bounds: IntArray,
    window: int,
    far_percent: int,
    contralateral_percent: int,
    offsets: IntArray,
    excluded_cells: IntArray,
    last_source: IntArray,
    partners: IntArray,
) -> None:
    state: Any = np.uint64(seed)
    partner_count = 0
    for rank in range(len(sources)):
        source_cell = sources[rank]
        last_source[source_cell] = source_cell
        for edge in range(offsets[source_cell], offsets[source_cell + 1]):
            last_source[excluded_cells[edge]] = source_cell
        for _ in range(degrees[rank]):
            entry = 0
            for attempt in range(MAX_ATTEMPTS):
                state += np.uint64(0x9E3779B97F4A7C15)
                bits = np.int64(mix_bits(state) >> np.uint64(1))
                side = int(is_right[source_cell]) ^ int((bits & 1023) * 100 < contralateral_percent * 1024)
                if bounds[side] == bounds[side + 1]:
                    side = 1 - side
                length = bounds[side + 1] - bounds[side]
                width = window * (degrees[rank] + 1) * ENTRIES_PER_CELL << attempt // 3
                if (bits >> 10 & 1023) * 100 < far_percent * 1024:
                    width *= FAR_FACTOR
                # Reflecting at the ends of the pool makes the widest draw uniform.
                entry = anchors[rank, side] + (((bits >> 31) - (1 << 31)) * min(width, length) >> 31)
                entry = max(entry, -1 - entry)
                entry = bounds[side] + min(entry, 2 * length - 1 - entry)
                if last_source[entries[entry]] != source_cell:
                    break
            else:
                entry = bounds[int(is_right[source_cell])] % len(entries)
                for _step in range(len(entries) - 1):
                    if last_source[entries[entry]] != source_cell:
                        break
                    entry = (entry + 1) % len(entries)
            partners[partner_count] = entries[entry]
            last_source[entries[entry]] = source_cell
            partner_count += 1
