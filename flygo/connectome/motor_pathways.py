"""The motor pools, and the candidate driver cells that carry flight cues to them. Ranked from wiring alone."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from flygo.arrays import FloatArray, IntArray
from flygo.connectome.graph import Connectome

WING_POOLS, NECK_POOLS, LEG_POOLS = slice(0, 2), slice(2, 4), slice(4, 10)
POOL_NAMES = tuple(
    f"{pool}_{side}" for pool in ("wing", "neck", "front_leg", "middle_leg", "hind_leg") for side in ("left", "right")
)
_DRIVER_COUNTS = (40, 40, 15, 15, 25, 25, 25, 25, 25, 25)
_MAX_DESCENDING_FRACTION = 0.2
"""Action selection needs the other descending neurons."""


@dataclass(frozen=True, eq=False)
class MotorPathways:
    """Candidate drivers for each pool, in the order of `POOL_NAMES`. No cell is a candidate for two pools."""

    descending: tuple[IntArray, ...]
    tactile: tuple[IntArray, ...]
    """Empty for wing and neck pools, and for a leg pool that too few tactile cells reach."""
    reserved: IntArray
    """The descending candidates of the pools that have no tactile ones, sorted: at most 260."""


def find_motor_pools(connectome: Connectome) -> tuple[IntArray, ...]:
    """Return the motor neurons of each pool, in the order of `POOL_NAMES`."""
    populations = connectome.populations
    side_masks = connectome.sides.matching("L"), connectome.sides.matching("R")
    groups = populations.wings, populations.neck, populations.front_legs, populations.middle_legs, populations.hind_legs
    return tuple(group[side_mask[group]] for group in groups for side_mask in side_masks)


def find_power_muscles(connectome: Connectome) -> tuple[IntArray, ...]:
    """Return the motor neurons of the dorsal longitudinal flight muscles, and those of the dorsoventral ones."""
    wings = connectome.populations.wings
    return tuple(wings[connectome.types.match_prefix(prefix)[wings]] for prefix in ("DLMn", "DVMn"))


@lru_cache(maxsize=2)
def find_motor_pathways(connectome: Connectome) -> MotorPathways:
    populations = connectome.populations
    candidates = np.concatenate([populations.descending, populations.tactile])
    candidates = candidates[connectome.signs[candidates] > 0]
    is_descending = np.isin(candidates, populations.descending)
    selectivity = _compute_selectivity(_compute_influence(connectome, candidates, find_motor_pools(connectome)))
    is_unassigned = np.ones(len(candidates), bool)

    def rank_candidates(pool: int, descending: bool) -> IntArray:
        rows = np.flatnonzero(is_unassigned & (selectivity[pool] > 0) & (is_descending == descending))
        order: IntArray = np.lexsort((connectome.ids[candidates[rows]], -selectivity[pool, rows]))
        return np.take(rows, order)

    def assign_candidates(rows: IntArray) -> IntArray:
        is_unassigned[rows] = False
        return np.take(candidates, rows)

    tactile = []
    for pool, count in enumerate(_DRIVER_COUNTS):
        rows = rank_candidates(pool, descending=False)
        tactile.append(assign_candidates(rows[: count if pool >= LEG_POOLS.start and len(rows) >= count else 0]))

    scale = min(1.0, _MAX_DESCENDING_FRACTION * len(populations.descending) / sum(_DRIVER_COUNTS))
    # Pools that depend on descending neurons choose first.
    descending = {
        pool: assign_candidates(rank_candidates(pool, descending=True)[: int(_DRIVER_COUNTS[pool] * scale)])
        for pool in sorted(range(len(POOL_NAMES)), key=lambda pool: len(tactile[pool]) > 0)
    }
    reserved = np.sort(np.concatenate([cells for pool, cells in descending.items() if not len(tactile[pool])]))
    return MotorPathways(tuple(descending[pool] for pool in sorted(descending)), tuple(tactile), reserved)


def _compute_influence(connectome: Connectome, senders: IntArray, pools: tuple[IntArray, ...]) -> FloatArray:
    """Return the signed fraction of a pool's input that a sender supplies in one and two steps, float[pool, sender]."""
    pool_inputs = connectome.find_incoming_edges(np.concatenate(pools))
    pool_weights = (
        connectome.signs[pool_inputs.senders] * pool_inputs.synapses / connectome.input_totals[pool_inputs.targets]
    )
    relay_inputs = connectome.edges_between(senders, pool_inputs.senders)
    relay_weights = relay_inputs.synapses / connectome.input_totals[relay_inputs.targets]
    neuron_count = connectome.neuron_count
    rows = []
    for pool in pools:
        in_pool = np.isin(pool_inputs.targets, pool)
        direct = np.bincount(pool_inputs.senders[in_pool], pool_weights[in_pool], neuron_count) / max(len(pool), 1)
        indirect = np.bincount(relay_inputs.senders, relay_weights * direct[relay_inputs.targets], neuron_count)
        rows.append((direct + indirect)[senders])
    return np.array(rows)


def _compute_selectivity(influence: FloatArray) -> FloatArray:
    """Return the influence on each pool minus that on the pools that must stay unaffected, float[pool, sender].

    The result is rounded, so that the order in which edges are summed cannot change a ranking.
    """
    excitation = np.maximum(influence, 0)
    selectivity = influence.copy()
    for pair in (WING_POOLS, NECK_POOLS):
        selectivity[pair] -= 0.8 * excitation[pair][::-1] + excitation[LEG_POOLS].mean(axis=0)
    selectivity[LEG_POOLS] -= 0.5 * excitation[WING_POOLS].mean(axis=0)
    return np.round(selectivity, 9)
