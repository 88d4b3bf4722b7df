"""A drawable sample of the cells that one fly decides with, and the strongest real connections among them."""

from dataclasses import dataclass

import numpy as np

from flygo import randomness
from flygo.agent.fly import Fly
from flygo.agent.individual import get_wiring
from flygo.arrays import IntArray
from flygo.connectome.graph import Edges
from flygo.connectome.labels import Labels


@dataclass(frozen=True)
class SampleSizes:
    projection: int = 220
    kenyon: int = 800
    pam: int = 110
    inputs_per_pool: int = 5
    descending_per_pool: int = 4
    edges: int = 6500
    main_path_weight: int = 12
    """Each step of the main path gets this many times the edges of any other pair of roles."""


SIZES = SampleSizes()
MAIN_PATH = (
    ("projection", "kenyon"),
    ("kenyon", "mbon"),
    ("pam", "kenyon"),
    ("ppl1", "kenyon"),
    ("input", "descending"),
)


@dataclass(frozen=True, eq=False)
class DecisionCircuit:
    neurons: IntArray
    """Ascending."""
    roles: Labels
    """For each of `neurons`."""
    edges: Edges


def sample_decision_circuit(fly: Fly) -> DecisionCircuit:
    circuit, wiring = fly.agent.circuit, get_wiring(fly.connectome, fly.config)

    def sample_cells(cells: IntArray, count: int) -> IntArray:
        return cells[randomness.draw_permutation(randomness.derive_seed("decision circuit"), wiring.ids[cells])[:count]]

    members = {
        "projection": sample_cells(circuit.projection, SIZES.projection),
        "kenyon": sample_cells(circuit.kenyon, SIZES.kenyon),
        "mbon": circuit.mbon,
        "pam": sample_cells(wiring.populations.pam, SIZES.pam),
        "ppl1": wiring.populations.ppl1,
        "input": circuit.pool_inputs[:, : SIZES.inputs_per_pool].ravel(),
        "descending": circuit.pool_descending[:, : SIZES.descending_per_pool].ravel(),
    }
    neurons, first_indices = np.unique(np.concatenate(list(members.values())), return_index=True)
    roles = Labels.from_texts([role for role, cells in members.items() for _ in cells]).take(first_indices)
    edges = wiring.edges_between(neurons, neurons)
    sender_roles, target_roles = (
        roles.codes[np.searchsorted(neurons, ends)] for ends in (edges.senders, edges.targets)
    )
    priorities = np.empty(len(edges.senders))
    for sender, target in np.ndindex(len(roles.names), len(roles.names)):
        indices = np.flatnonzero((sender_roles == sender) & (target_roles == target))
        weight = SIZES.main_path_weight if (roles.names[sender], roles.names[target]) in MAIN_PATH else 1
        priorities[indices[np.argsort(-edges.synapses[indices], kind="stable")]] = np.arange(len(indices)) / weight
    selected = np.sort(np.argsort(priorities, kind="stable")[: SIZES.edges])
    return DecisionCircuit(neurons, roles, Edges(*(column[selected] for column in edges)))
