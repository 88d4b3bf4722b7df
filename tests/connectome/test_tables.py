"""The edge cases of the official tables."""

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pyarrow import feather

from flygo.connectome import tables as table_reader
from flygo.connectome.export import write_tables
from flygo.connectome.tables import find_tables, read_tables
from flygo.errors import FlygoError

ONE_EDGE = [(1, 2, 3)]
TWO_NEURONS = {1: {}, 2: {}}


def get_edges_by_id(connectome):
    edges = connectome.edges_between(np.arange(connectome.neuron_count))
    ends = connectome.ids[edges.senders].tolist(), connectome.ids[edges.targets].tolist()
    return dict(zip(zip(*ends, strict=True), edges.synapses.tolist(), strict=True))


def get_member_ids(connectome, population):
    return sorted(connectome.ids[getattr(connectome.populations, population)].tolist())


def test_a_neuron_is_a_row_with_a_superclass_whatever_its_status(read_test_connectome):
    neurons = {1: {"status": None}, 2: {"status": "Orphan", "statusLabel": None}, 3: {"superclass": None}}
    connectome = read_test_connectome(neurons, [*ONE_EDGE, (3, 1, 9), (1, 3, 9)])
    assert sorted(connectome.ids) == [1, 2]
    assert get_edges_by_id(connectome) == {(1, 2): 3}


def test_populations_follow_the_annotation_rules(read_test_connectome):
    motor = {"superclass": "vnc_motor"}
    neurons = {
        1: {"class": "Kenyon_Cell", "type": "KCa'b'-m"},
        2: {"class": "MBON", "type": "MBON15-like"},
        3: {"class": "MBON", "type": "MBON15"},
        4: {"class": "DAN", "type": "PAM01"},
        5: {"class": "DAN", "type": "PPL101"},
        6: {"class": "DAN", "type": "PPL201"},
        7: {"type": "APL"},
        8: {"type": "DPM"},
        9: {"class": "ALPN"},
        10: {"type": "DA1_lPN"},
        11: {**motor, "subclass": "fl", "type": "Ti flexor MN"},
        12: {**motor, "subclass": "hl", "type": "Ti flexor MN"},
        13: {"superclass": "descending_neuron", "subclass": "fl"},
        14: {"superclass": "descending_neuron_tbc", "subclass": "nm"},
        15: {"superclass": "cb_motor", "subclass": "nm"},
        16: {**motor, "subclass": "nm"},
        17: {**motor, "subclass": "wm", "type": "DLMn a, b"},
        18: {"superclass": "ol_sensory", "class": "visual", "type": "R1-R6"},
    }
    connectome = read_test_connectome(neurons, ONE_EDGE, {8: "dopamine"})
    expected = {
        "kenyon": [1], "mbon": [2, 3], "pam": [4], "ppl1": [5], "apl": [7], "dpm": [8], "projection": [9],
        "front_legs": [11], "hind_legs": [12], "descending": [13], "neck": [15, 16], "wings": [17],
        "photoreceptors": [18],
    }  # fmt: skip
    assert {name: get_member_ids(connectome, name) for name in expected} == expected
    assert connectome.ids[connectome.select(["MBON15", "DLMn a, b"])].tolist() == [3, 17]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
@given(st.lists(st.integers(1, 2**63 - 1), min_size=4, max_size=40, unique=True), st.randoms(use_true_random=False))
@pytest.mark.slow
def test_only_rows_between_two_neurons_are_kept_whatever_the_ids(read_test_connectome, ids, random):
    neurons = ids[: len(ids) // 2]
    edges = {(random.choice(ids), random.choice(ids)): random.randint(1, 2591) for _ in range(150)}
    edges[neurons[0], neurons[1]] = 1
    connectome = read_test_connectome(
        dict.fromkeys(neurons, TWO_NEURONS[1]), [(*pair, weight) for pair, weight in edges.items()]
    )
    assert get_edges_by_id(connectome) == {pair: weight for pair, weight in edges.items() if set(pair) <= set(neurons)}


def test_ids_beyond_float_precision_stay_distinct(read_test_connectome):
    first = 720575940607704193
    connectome = read_test_connectome(
        {first: {}, first + 1: {}}, [(first, first + 1, 4), (first + 2, first, 5)], {first + 1: "gaba"}
    )
    assert get_edges_by_id(connectome) == {(first, first + 1): 4}
    assert connectome.signs[connectome.index_of([first, first + 1])].tolist() == [0.5, -1]


def test_weak_edges_self_edges_and_isolated_neurons_are_kept(read_test_connectome):
    connectome = read_test_connectome({**TWO_NEURONS, 3: {}}, [(2, 2, 2591), (1, 2, 1)])
    assert get_edges_by_id(connectome) == {(1, 2): 1, (2, 2): 2591}
    assert connectome.input_totals[connectome.index_of([1, 2, 3])].tolist() == [0, 2592, 0]


def test_rows_of_one_pair_are_summed(read_test_connectome):
    assert get_edges_by_id(read_test_connectome(TWO_NEURONS, [(1, 2, 3), (2, 1, 0), (1, 2, 4)])) == {(1, 2): 7}


def test_signs_come_from_the_consensus_joined_by_id(read_test_connectome):
    names = {7: "unclear", 99: "gaba", 5: "dopamine", 4: "histamine", 3: "glutamate", 2: "gaba", 1: "acetylcholine"}
    connectome = read_test_connectome({body: {} for body in range(1, 8)}, ONE_EDGE, names)
    order = connectome.index_of(list(range(1, 8)))
    assert connectome.signs[order].tolist() == [1, -1, -1, -1, 0, 0.5, 0.5]
    assert connectome.transmitters.texts(order[5:]) == ["", "unclear"]


def test_soma_side_takes_precedence_over_root_side(read_test_connectome):
    neurons = {
        1: {"somaSide": "M", "rootSide": "R"},
        2: {"rootSide": "R"},
        3: {"rootSide": "unknown"},
        4: {"instance": "DNp01(GF)_R"},
    }
    connectome = read_test_connectome(neurons, ONE_EDGE)
    assert connectome.sides.texts(connectome.index_of([1, 2, 3, 4])) == ["M", "R", "", ""]


def test_missing_positions_are_estimated_and_marked(read_test_connectome):
    neurons = {
        3: {},
        1: {"somaLocation": [0, 0, 40], "tosomaLocation": [9, 9, 9]},
        4: {},
        2: {"tosomaLocation": [400, 80, 0]},
        5: {},
        6: {"superclass": "ENS"},
    }
    connectome = read_test_connectome(neurons, [(1, 3, 3), (3, 2, 1), (4, 3, 1)])
    order = connectome.index_of([1, 2, 3, 4, 5, 6])
    expected_positions = [[0, 0, 40], [400, 80, 0], [100, 20, 30], [100, 20, 30]]
    assert connectome.positions[order].tolist() == [*expected_positions, [150, 30, 25], [150, 30, 25]]
    assert connectome.position_estimated[order].tolist() == [False, False, True, True, True, True]


def test_eye_columns_keep_their_side_and_may_be_empty_or_shared(read_test_connectome):
    column = {"type": "L2", "assignedOlHex1": 18.0, "assignedOlHex2": 20.0}
    neurons = {
        1: {**column, "somaSide": "L"},
        2: {**column, "somaSide": "R"},
        3: {**column, "somaSide": "R"},
        4: {"type": "L2"},
        5: {"type": "L2", "assignedOlHex1": 3.0},
    }
    connectome = read_test_connectome(neurons, ONE_EDGE)
    assert get_member_ids(connectome, "l2") == [1, 2, 3]
    assert connectome.hex[connectome.index_of([1, 3, 4, 5])].tolist() == [[18, 20], [18, 20], [-1, -1], [-1, -1]]


def test_row_order_changes_nothing_and_content_changes_the_fingerprint(read_test_connectome):
    neurons = {5: {"type": "b"}, 1: {"type": "c"}, 2: {"type": "a"}}
    edges = [(1, 2, 3), (2, 5, 4), (5, 1, 1)]
    connectome, reversed_rows = (
        read_test_connectome(neurons, edges),
        read_test_connectome(dict(reversed(neurons.items())), edges[::-1]),
    )
    assert connectome.fingerprint == reversed_rows.fingerprint
    assert connectome.ids.tolist() == reversed_rows.ids.tolist()
    others = [
        read_test_connectome(neurons, [(2, 1, 3), *edges[1:]]),
        read_test_connectome(neurons, [(1, 2, 4), (2, 5, 3), (5, 1, 1)]),
        read_test_connectome(neurons, edges, {1: "gaba"}),
        read_test_connectome({**neurons, 2: {"type": "aa"}}, edges),
    ]
    assert len({variant.fingerprint for variant in (connectome, *others)}) == 5


def test_neuron_order_does_not_change_the_fingerprint(read_test_connectome, monkeypatch):
    contents = {1: {"type": "a"}, 2: {"type": "b"}}, ONE_EDGE
    original = read_test_connectome(*contents)
    monkeypatch.setattr(table_reader, "compute_locality_order", lambda cells: np.array([1, 0]))
    renumbered = read_test_connectome(*contents)
    assert renumbered.ids.tolist() == original.ids.tolist()[::-1]
    assert renumbered.fingerprint == original.fingerprint


@pytest.mark.slow
def test_graph_round_trips_through_tables_with_fragment_rows(small, tmp_path):
    round_tripped = read_tables(write_tables(small, tmp_path, fragment_row_count=500_000), "round_tripped")
    assert round_tripped.fingerprint == small.fingerprint
    assert np.array_equal(round_tripped.targets, small.targets)
    assert np.array_equal(round_tripped.positions, small.positions)


def test_the_traced_only_graph_is_never_read(write_test_tables):
    directory = write_test_tables(TWO_NEURONS, ONE_EDGE)
    weights = find_tables(directory).weights
    (directory / "connectome-weights-a-significant-only.feather").write_bytes(weights.read_bytes())
    assert find_tables(directory).weights == weights
    weights.rename(directory / "connectome-weights-a-traced-only.feather")
    with pytest.raises(FlygoError, match="different graphs"):
        find_tables(directory)


def test_two_tables_of_one_kind_are_refused(write_test_tables):
    directory = write_test_tables(TWO_NEURONS, ONE_EDGE)
    (directory / "body-annotations-b.feather").touch()
    with pytest.raises(FlygoError, match="has both"):
        find_tables(directory)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"pre": [1], "body_post": [2], "weight": [1]}, "no column body_pre"),
        ({"body_pre": [2.0**53], "body_post": [2], "weight": [1]}, "may have been rounded"),
        ({"body_pre": [1, None], "body_post": [2, 2], "weight": [1, 1]}, "empty cells"),
        ({"body_pre": [1], "body_post": [2], "weight": [-4]}, "unsigned synapse counts"),
        ({"body_pre": [1], "body_post": [2], "weight": [0.5]}, "0.5 is a fraction"),
        ({"body_pre": [1, 1], "body_post": [2, 2], "weight": [60000, 60000]}, "past the limit"),
        ({"body_pre": [8], "body_post": [9], "weight": [1]}, "same release"),
    ],
)
def test_bad_weights_are_refused_with_the_cause(write_test_tables, columns, message):
    files = find_tables(write_test_tables(TWO_NEURONS, ONE_EDGE))
    feather.write_feather(pa.table(columns), files.weights)
    with pytest.raises(FlygoError, match=message):
        read_tables(files, "test")


def test_a_repeated_neuron_is_refused(read_test_connectome):
    with pytest.raises(FlygoError, match="neuron 1 twice"):
        read_test_connectome({1: {}, 2: {"bodyId": 1}}, ONE_EDGE)


@pytest.mark.parametrize("table", range(3))
def test_a_truncated_table_is_named(write_test_tables, table):
    files = find_tables(write_test_tables(TWO_NEURONS, ONE_EDGE))
    path = files.required_paths[table]
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(FlygoError, match=path.name):
        read_tables(files, "test")


def test_tables_saved_by_pandas_are_read(write_test_tables):
    files = find_tables(write_test_tables(TWO_NEURONS, ONE_EDGE))
    columns = {
        "bodyId": pa.array([1, 2], pa.uint32()),
        "superclass": pa.array(["cb_intrinsic"] * 2).dictionary_encode(),
        "type": pa.array(["APL", None], pa.large_string()),
        "class": pa.nulls(2),
    }
    feather.write_feather(pa.table(columns), files.annotations)
    connectome = read_tables(files, "test")
    assert get_member_ids(connectome, "apl") == [1]
    assert np.isfinite(connectome.positions).all()


def test_the_patchwork_has_its_documented_counts(patchwork):
    assert (patchwork.neuron_count, patchwork.edge_count, patchwork.synapse_count) == (150_249, 2_449_952, 31_398_931)
    assert patchwork.position_estimated.sum() == 19_738
    assert patchwork.populations.kenyon.tolist() == list(range(5177))
