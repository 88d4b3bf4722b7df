"""A connectome's eye columns: one for each ommatidium, with its lattice position and its lamina cells."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from flygo.arrays import FloatArray, IntArray
from flygo.connectome.graph import Connectome
from flygo.embodiment.vision.settings import VISION
from flygo.errors import FlygoError
from flygo.simulation.network import Network

SIDE_NAMES = ("left", "right")


@dataclass(frozen=True, eq=False)
class EyeColumns:
    """In order of side, left first, and then of their hex numbers."""

    sides: IntArray
    lattice: FloatArray
    """Each one's x and y from the centre of its eye, with neighbours 1 apart."""
    lamina: IntArray
    """The L1 and L2 cells."""
    column_indices: IntArray
    """For each of `lamina`."""

    def __len__(self) -> int:
        return len(self.sides)

    @property
    def eyes(self) -> dict[int, IntArray]:
        """The columns of each side that has any."""
        return {int(side): np.flatnonzero(self.sides == side) for side in np.unique(self.sides)}

    def present_images(self, network: Network, darkness: FloatArray, ticks: int, monitored: IntArray) -> IntArray:
        """Present each row of `darkness` from rest. Return the spikes of `monitored`, int[row_count, cell_count].

        Lamina cells depolarise in the dark, so a black column's fire on every tick and a white one's never.
        """
        return network.run_trials(self.lamina, darkness[:, self.column_indices], ticks, monitored)


def _find_lamina_cells(connectome: Connectome) -> IntArray:
    cells = np.union1d(connectome.populations.l1, connectome.populations.l2)
    sided: IntArray = cells[connectome.sides.matching("L", "R")[cells]]
    return sided


def has_eyes(connectome: Connectome) -> bool:
    return len(_find_lamina_cells(connectome)) > 0


@lru_cache(maxsize=2)
def get_eye_columns(connectome: Connectome) -> EyeColumns:
    lamina = _find_lamina_cells(connectome)
    if not len(lamina):
        raise FlygoError(
            f'Connectome "{connectome.name}" has no eye columns: L1 or L2 cells with a side and hex coordinates. '
            "Pass --senses direct, or another --connectome."
        )
    addresses = np.column_stack((connectome.sides.matching("R")[lamina], connectome.hex[lamina]))
    addresses, column_indices = np.unique(addresses, axis=0, return_inverse=True)
    sides, first, second = addresses.T
    # The two hex axes are 120 degrees apart, and the eyes are mirror images.
    lattice = np.column_stack(((first - second / 2) * (2 * sides - 1), second * math.sqrt(3) / 2))
    for side in np.unique(sides):
        lattice[sides == side] -= lattice[sides == side].mean(axis=0)
    return EyeColumns(sides, lattice, lamina, column_indices.ravel())


def count_wired_columns(connectome: Connectome) -> int:
    """Return how many columns have an excitatory lamina cell that dominates the input of a cell outside the lamina."""
    columns = get_eye_columns(connectome)
    edges = connectome.edges_between(columns.lamina)
    fractions = connectome.signs[edges.senders] * edges.synapses / connectome.input_totals[edges.targets]
    is_reader = (fractions >= VISION.min_reader_input_fraction) & ~np.isin(edges.targets, columns.lamina)
    return len(np.unique(columns.column_indices[np.searchsorted(columns.lamina, edges.senders[is_reader])]))


def measure_convergence_distances(connectome: Connectome) -> FloatArray:
    """Return, for each cell with two or more lamina inputs, the lattice distance between its two strongest.

    In retinotopic wiring these are the same or neighbouring columns.
    """
    columns = get_eye_columns(connectome)
    edges = connectome.edges_between(columns.lamina)
    order = np.lexsort((connectome.ids[edges.senders], -edges.synapses, edges.targets))
    sender_columns = columns.column_indices[np.searchsorted(columns.lamina, edges.senders[order])]
    _, starts, counts = np.unique(edges.targets[order], return_index=True, return_counts=True)
    first, second = (columns.lattice[sender_columns[starts[counts > 1] + rank]] for rank in (0, 1))
    distances: FloatArray = np.linalg.norm(first - second, axis=1)
    return distances


def describe_eyes(connectome: Connectome) -> dict[str, Any]:
    """Return the lattices as plain data, in the order of the columns."""
    columns = get_eye_columns(connectome)
    x, y = columns.lattice.round(3).T
    return {
        "eyes": [
            {"side": SIDE_NAMES[side], "x": x[indices].tolist(), "y": y[indices].tolist()}
            for side, indices in columns.eyes.items()
        ]
    }
