"""The visual pathway: ommatidia drive the lamina, and each column's darkness is decoded one synapse downstream."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from flygo import randomness
from flygo.arrays import Array, FloatArray, IntArray
from flygo.connectome.graph import Connectome
from flygo.embodiment.vision.columns import EyeColumns, get_eye_columns
from flygo.embodiment.vision.settings import VISION
from flygo.physics.optics import Eye, compute_rotation_matrix
from flygo.simulation.network import Network


def create_nominal_eyes(columns: EyeColumns) -> list[Eye]:
    return [Eye.from_lattice(side, columns.lattice[indices]) for side, indices in columns.eyes.items()]


def create_individual_eyes(columns: EyeColumns, seed: int) -> list[Eye]:
    """Return an individual's eyes, which are slightly misaligned. The fly can estimate that only from their input."""
    quantiles = randomness.compute_normal_quantiles(64)
    draws = quantiles[randomness.draw_permutation(randomness.derive_seed(seed, "eyes"), np.arange(len(quantiles)))]
    misalignments = np.radians(VISION.mounting_sd_deg) * draws[:6].reshape(2, 3)
    return [eye.rotate_rays(compute_rotation_matrix(misalignments[eye.side])) for eye in create_nominal_eyes(columns)]


@dataclass(frozen=True, eq=False)
class ColumnDecoder:
    """A column's darkness is its offset plus its readers' spikes, each times its weight."""

    columns: EyeColumns
    readers: IntArray
    """Optic-lobe cells that the lamina excites or inhibits. None of them is driven."""
    column_indices: IntArray
    weights: FloatArray
    offsets: FloatArray
    errors: FloatArray
    """For each column, the root mean square error that calibration left."""

    @property
    def reliability(self) -> FloatArray:
        """For each column, 1 / its error, or 0 if it is unusable."""
        reliability: FloatArray = (self.errors < VISION.max_column_error) / np.maximum(
            self.errors, VISION.min_column_error
        )
        return reliability

    def decode_darkness(self, network: Network, brightness: FloatArray) -> FloatArray:
        """Run one exposure, and return the darkness decoded from the readers' spikes, float[column_count]."""
        (spikes,) = self.columns.present_images(network, 1 - brightness[None], VISION.exposure_ticks, self.readers)
        return self.offsets + np.bincount(self.column_indices, spikes * self.weights, len(self.columns))

    def to_arrays(self, connectome: Connectome) -> dict[str, Array]:
        """Each column is identified by the id of one of its lamina cells."""
        column_ids = np.full(len(self.columns), np.iinfo(np.int64).max)
        np.minimum.at(column_ids, self.columns.column_indices, connectome.ids[self.columns.lamina])
        return {
            "reader_ids": connectome.ids[self.readers],
            "reader_column_ids": column_ids[self.column_indices],
            "weights": self.weights,
            "column_ids": column_ids,
            "offsets": self.offsets,
            "errors": self.errors,
        }

    @classmethod
    def from_arrays(cls, connectome: Connectome, arrays: Mapping[str, Array]) -> Self:
        columns = get_eye_columns(connectome)

        def find_column_indices(ids: IntArray) -> IntArray:
            return columns.column_indices[np.searchsorted(columns.lamina, connectome.index_of(ids))]

        order = np.argsort(find_column_indices(arrays["column_ids"]))
        readers, column_indices = (
            connectome.index_of(arrays["reader_ids"]),
            find_column_indices(arrays["reader_column_ids"]),
        )
        return cls(
            columns, readers, column_indices, arrays["weights"], arrays["offsets"][order], arrays["errors"][order]
        )
