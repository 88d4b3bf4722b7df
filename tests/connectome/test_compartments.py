from dataclasses import replace

import numpy as np
import pytest

from flygo.connectome.compartments import compute_innervation, find_dopamine_cells
from flygo.connectome.labels import Labels


def get_innervating_types(connectome, mbon_cells):
    dopamine_cells = find_dopamine_cells(connectome)
    fractions = compute_innervation(connectome, dopamine_cells, mbon_cells)
    assert fractions.sum(axis=0) == pytest.approx(1)
    return set(connectome.types.texts(dopamine_cells[fractions.any(axis=1)]))


@pytest.mark.parametrize(("mbon_type", "expected"), [("MBON11", {"PPL101", "PPL102"}), ("MBON07", {"PAM11"})])
def test_labelled_types_innervate_only_their_compartments(small, mbon_type, expected):
    assert get_innervating_types(small, small.select(mbon_type)) == expected


@pytest.mark.slow
def test_synapse_counts_approximate_the_compartments_without_labels(patchwork):
    names = np.array(patchwork.types.texts(), object)
    names[patchwork.populations.mbon] = "unlabelled"
    unlabelled = replace(patchwork, types=Labels.from_texts(names.tolist()))
    assert get_innervating_types(unlabelled, patchwork.select("MBON11")) == {"PPL101"}
    cells = find_dopamine_cells(patchwork), patchwork.populations.mbon
    is_labelled_pair = compute_innervation(patchwork, *cells) > 0
    inferred = compute_innervation(unlabelled, *cells)
    assert inferred[is_labelled_pair].sum() > 0.9 * inferred.sum() > 60
