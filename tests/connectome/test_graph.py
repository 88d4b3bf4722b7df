import pickle

import numpy as np
import pytest

from flygo.errors import FlygoError


def test_cells_are_selected_by_type_side_prefix_population_id_and_mask(small):
    both_sides = small.select("DNp01")
    assert small.types.texts(both_sides) == ["DNp01"] * 2
    assert small.sides.texts(small.select("DNp01_R")) == ["R"]
    assert np.array_equal(small.select("KC*"), small.select("kenyon"))
    assert np.array_equal(small.select(small.ids[both_sides]), both_sides)
    assert np.array_equal(small.select([str(small.ids[both_sides[0]]), "DNp01"]), both_sides)
    assert np.array_equal(small.select(small.types.matching("DNp01")), both_sides)


def test_selection_keeps_the_requested_order(small):
    ids = small.ids[[900, 3, 40]].tolist()
    assert small.ids[small.select([*ids, ids[0]])].tolist() == ids
    assert small.sides.texts(small.select(["DNp01_R", "DNp01_L"])) == ["R", "L"]


def test_filters_are_combined(small):
    assert np.array_equal(small.select(cell_class="Kenyon_Cell"), small.populations.kenyon)
    assert np.array_equal(small.select("LC4", side="R"), small.select("LC4_R"))
    expected = small.superclasses.matching("vnc_motor") & small.subclasses.matching("fl", "hl")
    assert np.array_equal(small.select(superclass="vnc_m*", subclass=["fl", "hl"]), np.flatnonzero(expected))
    assert set(small.signs[small.select(transmitter="gaba")]) == {-1}


def test_returned_indices_address_the_same_cells_when_they_are_valid_ids_too(read_test_connectome):
    neurons = {0: {"type": "d", "class": "MBON"}, 1: {"type": "c"}, 2: {"type": "b"}, 3: {"type": "a"}}
    connectome = read_test_connectome(neurons, [(3, 0, 5), (3, 2, 1)])

    def get_types(cells):
        return connectome.types.texts(connectome.select(cells))

    cells = connectome.select(["a", "c"])
    assert get_types(cells.tolist()) != ["a", "c"]
    for equivalent in (cells, list(cells), pickle.loads(pickle.dumps(cells)), np.concatenate([cells[:1], cells[1:]])):
        assert get_types(equivalent) == ["a", "c"]
    assert get_types(cells[0]) == get_types(connectome.index_of([3])) == ["a"]
    assert get_types(np.setdiff1d(cells, connectome.select("a"))) == ["c"]
    assert get_types([connectome.populations.mbon, cells]) == ["d", "a", "c"]
    assert get_types(connectome.edges_between("a").targets) == ["d", "b"]


@pytest.mark.parametrize(
    ("name", "advice"),
    [("lplc2", "Near matches: LPLC2"), (7, "A near id is"), ("9" * 30, "info --types"), ("", "info --types")],
)
def test_unknown_cell_error_names_the_connectome_and_near_matches(small, name, advice):
    with pytest.raises(FlygoError, match=f'"small".*{name}.*{advice}'):
        small.select(name)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "cells is None"),
        ({"cells": 1.5}, "cells must be"),
        ({"cells": [None]}, "cells must be"),
        ({"cells": np.ones(2)}, "cells must be"),
        ({"cells": [True, False]}, "got 2"),
        ({"side": "left"}, "side='left'"),
        ({"transmitter": 3}, "transmitter must be"),
    ],
)
def test_invalid_selection_raises_flygo_error(small, arguments, message):
    with pytest.raises(FlygoError, match=message):
        small.select(**arguments)


def test_edge_queries_agree_with_the_matrix(small):
    senders, receivers, matrix = small.populations.projection, small.populations.kenyon[::7], small.matrix()
    for edges, expected in (
        (small.edges_between(senders, receivers), matrix[senders][:, receivers]),
        (small.find_incoming_edges(receivers), matrix[:, receivers]),
        (small.edges_between("LC4", "DNp01"), matrix[small.select("LC4")][:, small.select("DNp01")]),
        (small.find_incoming_edges("DNp01"), matrix[:, small.select("DNp01")]),
    ):
        assert len(edges.edge_indices) == expected.nnz > 0
        assert np.array_equal(matrix[edges.senders, edges.targets], edges.synapses)


@pytest.mark.parametrize("index", [-1, 10**9])
def test_edge_query_rejects_an_index_out_of_range(small, index):
    with pytest.raises(FlygoError, match=f"got {index}"):
        small.edges_between(np.array([index]))
