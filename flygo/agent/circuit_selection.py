"""Selects the cells of the decision circuit from annotations and wiring alone, so that any connectome can be used."""

import numpy as np

from flygo import randomness
from flygo.agent.circuit import Circuit, compute_row_indices
from flygo.agent.settings import MIN_KENYON_PARTNERS, SELECTION
from flygo.arrays import FloatArray, IntArray
from flygo.connectome.graph import Connectome
from flygo.connectome.motor_pathways import find_motor_pathways
from flygo.errors import FlygoError


def select_circuit(connectome: Connectome, seed: int, channel_count: int) -> Circuit:
    """Return one individual's circuit, with every gain at 1."""
    connectome.require_populations()
    kenyon, apl = connectome.populations.kenyon, connectome.populations.apl
    projection, projection_channels = _assign_channels(connectome, seed, channel_count)
    mbon, valence = _infer_valence(connectome)
    pool_inputs, pool_descending = _select_action_pools(connectome)
    return Circuit(
        projection=projection,
        projection_channels=projection_channels,
        kenyon=kenyon,
        kenyon_gain=np.ones(len(kenyon), np.float32),
        apl=apl,
        apl_gain=np.ones(len(apl), np.float32),
        mbon=mbon,
        valence=valence,
        mbon_gain=np.ones(len(mbon), np.float32),
        pool_inputs=pool_inputs,
        pool_descending=pool_descending,
        pool_gain=np.ones(len(pool_inputs), np.float32),
        recurrent=np.zeros(0, np.int32),
        recurrent_gain=np.zeros(0, np.float32),
    )


def _require_cell_count(connectome: Connectome, count: int, min_count: int, description: str) -> None:
    if count < min_count:
        raise FlygoError(
            f'Connectome "{connectome.name}" has {count} {description}, and a fly needs {min_count}. '
            "Check its annotations and the direction of its edges with `flygo info`."
        )


def _assign_channels(connectome: Connectome, seed: int, channel_count: int) -> tuple[IntArray, IntArray]:
    """Assign the projection neurons to channels at random, balancing the number of Kenyon cells that each reaches."""
    cells = connectome.populations.projection
    edges = connectome.edges_between(cells[connectome.signs[cells] > 0], connectome.populations.kenyon)
    projection, degrees = np.unique(edges.senders, return_counts=True)
    description = "excitatory projection neurons that reach Kenyon cells (one or more for each channel)"
    _require_cell_count(connectome, len(projection), channel_count, description)
    jitter = 0.5 + randomness.draw_uniform(randomness.derive_seed(seed, "channels"), connectome.ids[projection])
    loads = randomness.draw_uniform(randomness.derive_seed(seed, "first channel"), np.arange(channel_count))
    channels = np.empty(len(projection), np.int32)
    for cell in np.argsort(-degrees * jitter):
        channels[cell] = loads.argmin()
        loads[channels[cell]] += degrees[cell]
    return projection, channels


def _infer_valence(connectome: Connectome) -> tuple[IntArray, IntArray]:
    """Return the MBONs and their valence: approach if PPL1 cells innervate one more than PAM cells do."""
    cells = connectome.populations
    mbon, partner_counts = np.unique(connectome.edges_between(cells.kenyon, cells.mbon).targets, return_counts=True)
    mbon = mbon[partner_counts >= MIN_KENYON_PARTNERS]

    def count_synapses(senders: IntArray) -> FloatArray:
        edges = connectome.edges_between(senders, mbon)
        return np.bincount(edges.targets, edges.synapses, connectome.neuron_count)[mbon].astype(float)

    is_approach = count_synapses(cells.ppl1) > count_synapses(cells.pam)
    for count, population in ((is_approach.sum(), "PPL1"), ((~is_approach).sum(), "PAM")):
        description = f"MBONs with Kenyon input that {population} cells innervate most"
        _require_cell_count(connectome, int(count), 1, description)
    return mbon, np.where(is_approach, 1, -1)


def _select_action_pools(connectome: Connectome) -> tuple[IntArray, IntArray]:
    """Group the descending neurons that do not steer the body, and assign inputs to the groups round-robin."""
    cells, pool_count = connectome.populations, SELECTION.pool_count
    descending_count = pool_count * SELECTION.descending_per_pool
    is_eligible = connectome.superclasses.matching("visual_projection", "cb_intrinsic") & (connectome.signs > 0)
    for excluded in (cells.kenyon, cells.mbon, cells.projection, cells.pam, cells.ppl1):
        is_eligible[excluded] = False
    available = np.setdiff1d(cells.descending, find_motor_pathways(connectome).reserved)
    _require_cell_count(connectome, len(available), descending_count, "descending neurons beside those that steer")
    edges = connectome.find_incoming_edges(available)
    is_usable = is_eligible[edges.senders]
    senders, targets = edges.senders[is_usable], edges.targets[is_usable]
    input_fractions = edges.synapses[is_usable] / connectome.input_totals[targets]

    drivable_fraction = np.bincount(targets, input_fractions, connectome.neuron_count)[available]
    ranked = available[np.lexsort((connectome.ids[available], -drivable_fraction))]
    descending = np.sort(ranked[:descending_count]).reshape(pool_count, -1)

    candidates, sender_rows = np.unique(senders, return_inverse=True)
    description = "visual and central inputs to descending neurons"
    _require_cell_count(connectome, len(candidates), pool_count * SELECTION.inputs_per_pool, description)
    # The extra last row accumulates the input to descending neurons outside the pools.
    influence = np.zeros((pool_count + 1, len(candidates)))
    pools = compute_row_indices(descending, connectome.neuron_count)[targets]
    np.add.at(influence, (pools, sender_rows), input_fractions)
    selectivity = influence[:-1] ** 2 / influence.sum(axis=0)
    inputs = np.empty((pool_count, SELECTION.inputs_per_pool), np.int32)
    for column, pool in np.ndindex(SELECTION.inputs_per_pool, pool_count):
        best = selectivity[pool].argmax()
        inputs[pool, column] = candidates[best]
        selectivity[:, best] = -1
    return inputs, descending
