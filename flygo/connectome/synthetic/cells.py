"""The stand-in's neurons, generated from the rows of assets/connectome/stand-in-cells.csv."""

from collections import Counter
from dataclasses import dataclass
from fnmatch import fnmatchcase

import numpy as np

from flygo import randomness
from flygo.arrays import Array, BoolArray, IntArray
from flygo.connectome import published
from flygo.connectome.annotations import Annotations, compute_locality_order, reorder_neurons
from flygo.connectome.labels import Labels
from flygo.connectome.synthetic import anatomy
from flygo.connectome.synthetic.sampling import apportion_total, create_lognormal_table, sample_table

FIRST_ID = 10_001
ID_SPACING = 9_000
SUBSAMPLED_OUTPUT_FACTOR = 5
"""In the small variant, a subsampled group has more outputs, which keeps excitation and inhibition balanced."""


@dataclass(frozen=True, eq=False)
class SyntheticCells:
    annotations: Annotations
    groups: Labels
    is_right: BoolArray
    curve_indices: IntArray
    columns: IntArray
    sizes: IntArray
    """The size of each arbour relative to the others of its group."""
    input_sizes: IntArray
    """Each cell's sampling weight as a receiver of background edges; 0 for none."""
    output_sizes: IntArray

    def select_groups(self, patterns: str) -> IntArray:
        """Return the cells of the groups or types that match any of these space-separated patterns."""
        groups = [name for name in self.groups.names if any(fnmatchcase(name, pattern) for pattern in patterns.split())]
        return np.flatnonzero(self.groups.matching(*groups) | self.annotations.types.matching(*patterns.split()))


def generate_cells(seed: int, small: bool) -> SyntheticCells:
    rows = published.read_asset_rows("stand-in-cells.csv")
    batches = [
        (row, side, count)
        for row, counts in zip(rows, _compute_row_counts(rows, small), strict=True)
        for side, count in zip("LR", counts, strict=True)
        if count
    ]
    batch_columns = [
        _generate_batch(randomness.derive_seed(seed, "cells", index), *batch, small)
        for index, batch in enumerate(batches)
    ]
    columns = {key: np.concatenate([batch[key] for batch in batch_columns]) for key in batch_columns[0]}
    counts = [count for _, _, count in batches]
    batch_indices = np.repeat(np.arange(len(batches)), counts)

    def expand_column(column: str) -> Labels:
        return Labels.from_texts([row[column] for row, _, _ in batches]).take(batch_indices)

    serial_numbers = np.arange(sum(counts))
    annotations = Annotations(
        ids=FIRST_ID
        + serial_numbers * ID_SPACING
        + (randomness.hash_keys(seed, serial_numbers) % ID_SPACING).astype(np.int64),
        types=Labels.from_texts(columns["types"].tolist()),
        superclasses=expand_column("superclass"),
        classes=expand_column("class"),
        subclasses=expand_column("subclass"),
        sides=Labels.from_texts([side for _, side, _ in batches]).take(batch_indices),
        transmitters=_assign_transmitters(seed, expand_column("transmitter"), small),
        hex=np.where(expand_column("hex").matching("yes")[:, None], columns["columns"], -1).astype(np.int16),
        positions=np.floor(columns["positions"]).astype(np.float32),
    )
    order = compute_locality_order(annotations)
    return SyntheticCells(
        reorder_neurons(annotations, order),
        expand_column("group").take(order),
        annotations.sides.matching("R")[order],
        *(columns[key][order] for key in ("curve_indices", "columns", "sizes", "input_sizes", "output_sizes")),
    )


def _compute_row_counts(rows: list[dict[str, str]], small: bool) -> list[tuple[int, int]]:
    """Return the left and right cell count of each row. "rest" fills a superclass to its published count."""
    remaining_counts = Counter(published.load_published_figures()["superclasses"])
    for row in rows:
        if row["left"] != "rest":
            remaining_counts[row["superclass"]] -= int(row["left"]) + int(row["right"])
    counts = []
    for row in rows:
        if small and row["small"] != "all":
            counts.append((int(row["small"]), int(row["small"])))
        elif row["left"] == "rest":
            counts.append((remaining_counts[row["superclass"]] // 2, (remaining_counts[row["superclass"]] + 1) // 2))
        else:
            counts.append((int(row["left"]), int(row["right"])))
    return counts


def _generate_batch(seed: int, row: dict[str, str], side: str, count: int, small: bool) -> dict[str, Array]:
    """Return the columns for the cells of one row on one side."""
    sites = anatomy.sample_sites(randomness.derive_seed(seed, "sites"), row["regions"], side, count)
    types, ranks = int(row["types"]), np.arange(count)
    names = [f"{row['type']}{index + 1:0{len(str(types))}}" for index in range(types)] if types > 1 else [row["type"]]
    # An optic type tiles the whole eye, and any other is spatially contiguous.
    type_indices = ranks % types if row["regions"] in anatomy.SHEETS else ranks * types // count
    sizes = sample_table(
        create_lognormal_table(float(row["variety"])), randomness.derive_seed(seed, "sizes"), count
    ).astype(np.int64)
    outputs = float(row["outputs"]) * (SUBSAMPLED_OUTPUT_FACTOR if small and row["small"] != "all" else 1)
    return {
        **sites._asdict(),
        "types": np.array(names, object)[type_indices],
        "sizes": sizes,
        "input_sizes": np.ceil(sizes * float(row["inputs"])).astype(np.int64),
        "output_sizes": np.ceil(sizes * outputs).astype(np.int64),
    }


def _assign_transmitters(seed: int, table_labels: Labels, small: bool) -> Labels:
    """Assign transmitters to the "mixed" cells so that the totals equal the published counts."""
    totals, fixed = published.load_published_figures()["transmitters"], table_labels.counts()
    names = tuple(sorted(totals))
    mixed = np.flatnonzero(table_labels.matching("mixed"))
    missing_counts = np.array([totals[name] - (0 if small else fixed.get(name, 0)) for name in names])
    codes = np.array([names.index(name) if name in names else 0 for name in table_labels.names], np.int32)[
        table_labels.codes
    ]
    assigned_codes = np.repeat(np.arange(len(names)), apportion_total(len(mixed), missing_counts))
    codes[mixed[randomness.draw_permutation(randomness.derive_seed(seed, "transmitters"), mixed)]] = assigned_codes
    return Labels(codes, names)
