"""Which dopamine cells act on the Kenyon-cell synapses of which MBONs."""

import json
from functools import cache

import numpy as np

from flygo import paths
from flygo.arrays import BoolArray, FloatArray, IntArray
from flygo.connectome.cell_indices import mark_indices
from flygo.connectome.graph import Connectome

MIN_SYNAPSE_FRACTION = 0.2
"""Without labels, a dopamine type innervates an MBON if it makes this fraction of the strongest type's synapses."""


@cache
def load_compartment_labels() -> dict[str, frozenset[str]]:
    """Return the mushroom-body compartments of each labelled MBON and dopamine type."""
    table = json.loads((paths.ASSETS / "connectome" / "compartments.json").read_bytes())
    return {cell_type: frozenset(compartments) for cell_type, compartments in table["compartments"].items()}


def find_dopamine_cells(connectome: Connectome) -> IntArray:
    """Return the PAM cells, then the PPL1 cells, then the other cells of class "DAN"."""
    reinforcing = np.concatenate((connectome.populations.pam, connectome.populations.ppl1))
    others = np.setdiff1d(np.flatnonzero(connectome.classes.matching("DAN")), reinforcing)
    return mark_indices(np.concatenate((reinforcing, others)))


def compute_innervation(connectome: Connectome, dopamine_cells: IntArray, mbon_cells: IntArray) -> FloatArray:
    """Return the fraction of each MBON's dopamine that each cell supplies, float32[dopamine_count, mbon_count].

    A dopamine cell innervates an MBON if their types share a compartment; where either type has no label, synapse
    counts decide. The innervating cells are weighted by their synapses onto that MBON, or equally if they make none.
    A column sums to 1, or to 0 for an MBON without dopamine.
    """
    synapse_counts = connectome.matrix()[np.asarray(dopamine_cells)][:, np.asarray(mbon_cells)].toarray()
    dopamine_types, mbon_types = connectome.types.texts(dopamine_cells), connectome.types.texts(mbon_cells)
    is_innervated = _infer_innervation(synapse_counts, dopamine_types)
    labels = load_compartment_labels()
    for row, dopamine_type in enumerate(dopamine_types):
        for column, mbon_type in enumerate(mbon_types):
            if dopamine_type in labels and mbon_type in labels:
                is_innervated[row, column] = bool(labels[dopamine_type] & labels[mbon_type])
    weights = synapse_counts * is_innervated
    weights = np.where(weights.any(axis=0), weights, is_innervated)
    fractions: FloatArray = (weights / np.maximum(weights.sum(axis=0), 1)).astype(np.float32)
    return fractions


def _infer_innervation(synapse_counts: FloatArray, dopamine_types: list[str]) -> BoolArray:
    """Return bool[dopamine_count, mbon_count] from the total synapse count of each dopamine type onto each MBON."""
    type_names, type_indices = np.unique(np.array(dopamine_types, str), return_inverse=True)
    type_totals = np.zeros((len(type_names), synapse_counts.shape[1]))
    np.add.at(type_totals, type_indices, synapse_counts)
    is_strong: BoolArray = type_totals >= np.maximum(MIN_SYNAPSE_FRACTION * type_totals.max(axis=0, initial=0), 1)
    return is_strong[type_indices]
