import csv
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

from flygo.connectome.labels import Labels
from flygo.experiments.circuit_export import extract_neighbourhood, write_circuit


def read_rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.slow
def test_the_decision_circuit_holds_real_connections(small, flygo, tmp_path):
    result = flygo("circuit", "--connectome", "small", "--to", tmp_path)
    graph, edges = nx.read_graphml(tmp_path / "circuit.graphml"), read_rows(tmp_path / "edges.csv")
    assert len(graph) == len(read_rows(tmp_path / "neurons.csv")) == result["neurons"]
    assert {"projection", "kenyon", "mbon", "descending"} <= {role for _, role in graph.nodes(data="role")}
    assert set(graph.edges(data="synapses")) == {(row["source"], row["target"], int(row["synapses"])) for row in edges}
    senders, targets = (small.index_of([int(row[end]) for row in edges]) for end in ("source", "target"))
    assert small.matrix()[senders, targets].tolist() == [int(row["synapses"]) for row in edges]


@pytest.mark.slow
def test_a_neighbourhood_has_every_strong_partner_with_its_long_id(patchwork, flygo, tmp_path):
    flygo("circuit", "--connectome", "patchwork", "--cells", "DNp01_R", "--min-synapses", 20, "--to", tmp_path)
    (cell,), is_strong = patchwork.select("DNp01_R"), patchwork.matrix() >= 20
    partners = np.concatenate(([cell], is_strong[[cell]].indices, is_strong[:, [cell]].nonzero()[0]))
    assert set(nx.read_graphml(tmp_path / "circuit.graphml")) == set(map(str, patchwork.ids[partners]))


def test_a_huge_neighbourhood_is_refused(small, expect_error, tmp_path):
    words = ("circuit", "--connectome", "small", "--cells", "kenyon", "--min-synapses", 1, "--to", tmp_path)
    assert "past the limit" in expect_error(*words)
    assert not any(tmp_path.iterdir())


def test_files_with_other_content_are_replaced_only_with_force(small, flygo, expect_error, tmp_path):
    words = ("circuit", "--connectome", "small", "--cells", "DNp01", "--hops", 0, "--to", tmp_path)
    (tmp_path / "edges.csv").write_text("my own data")
    assert "--force" in expect_error(*words)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"edges.csv": "my own data"}
    flygo(*words, "--force")
    flygo(*words)
    assert len(read_rows(tmp_path / "neurons.csv")) == 2


def test_a_type_name_stays_text(small, tmp_path):
    renamed = replace(small, types=Labels(np.zeros(small.neuron_count, np.int32), ("=1+1 <b>",)))
    write_circuit(renamed, extract_neighbourhood(renamed, np.array([0]), 0, 1), tmp_path)
    assert read_rows(tmp_path / "neurons.csv")[0]["type"] == "'=1+1 <b>"
    assert [name for _, name in nx.read_graphml(tmp_path / "circuit.graphml").nodes(data="type")] == ["=1+1 <b>"]
