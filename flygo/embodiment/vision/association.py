"""The pathway from the eyes to the mushroom body: visual projection neurons, Kenyon cells and MBONs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from flygo.agent.calibration import fit_gains
from flygo.agent.circuit import create_pathway
from flygo.agent.fly import Fly
from flygo.arrays import Array, BoolArray, FloatArray, IntArray
from flygo.connectome.findings import CheckResult, create_check_result
from flygo.connectome.graph import Connectome
from flygo.embodiment.vision.settings import TETHER
from flygo.errors import FlygoError
from flygo.progress import ProgressCallback

_ITERATION_COUNT = 14


class _Stage(NamedTuple):
    name: str
    unit: str
    target: float
    offset: float
    """Added to the target and the activity, which bounds their ratio for a silent cell."""
    max_gain: float
    first_iteration: int
    """A stage is fitted only once the previous one carries a signal."""


_STAGES = (
    _Stage("visual projection", "spikes an exposure", TETHER.projection_spikes, 0.2, TETHER.max_projection_gain, 0),
    _Stage("visual Kenyon cell", "of exposures", TETHER.kenyon_active_fraction, 0.05, TETHER.max_gain, 3),
    _Stage("visual MBON", "spikes an exposure", TETHER.mbon_spikes, 0.3, TETHER.max_gain, 7),
)
_KENYON_STAGE = 1


@dataclass(frozen=True, eq=False)
class VisualPathway:
    projection: IntArray
    kenyon: BoolArray
    """bool[eye_count, kenyon_count]: those that each eye's side reaches."""
    mbon: BoolArray
    """bool[eye_count, mbon_count]: those with most input from each eye's Kenyon cells."""


def find_visual_pathway(wiring: Connectome, fly: Fly, sides: list[int]) -> VisualPathway:
    """`sides` holds 0 for a left eye and 1 for a right one."""
    circuit, plastic, is_right = fly.agent.circuit, fly.agent.plastic, wiring.sides.matching("R")
    cells = wiring.populations.visual_projection
    edges = wiring.edges_between(cells[(wiring.signs[cells] > 0) & np.isin(is_right[cells], sides)], circuit.kenyon)
    input_counts = np.array(
        [
            np.bincount(edges.targets, is_right[edges.senders] == side, wiring.neuron_count)[circuit.kenyon]
            for side in sides
        ]
    )
    kenyon = _assign_to_eye(input_counts, min_count=1)
    partners = np.array(
        [np.bincount(plastic.receivers, eye_kenyon[plastic.senders], len(circuit.mbon)) for eye_kenyon in kenyon]
    )
    mbon = _assign_to_eye(partners, TETHER.min_kenyon_partner_count)
    if not mbon.any(axis=1).all():
        raise FlygoError(
            f'Connectome "{wiring.name}" has no pathway from an eye\'s visual projection neurons through Kenyon cells '
            "to MBONs, so its flies cannot learn about pictures. Pass another --connectome."
        )
    return VisualPathway(np.unique(edges.senders), kenyon, mbon)


def _assign_to_eye(partners: Array, min_count: int) -> BoolArray:
    is_assigned: BoolArray = (np.arange(len(partners))[:, None] == partners.argmax(axis=0)) & (partners >= min_count)
    return is_assigned


def calibrate_visual_pathway(
    wiring: Connectome,
    fly: Fly,
    pathway: VisualPathway,
    measure_spikes: Callable[[int], IntArray],
    progress: ProgressCallback,
) -> list[CheckResult]:
    """Scale the pathway's synapses until images reach the MBONs, and return a check of each stage's mean activity.

    `measure_spikes(iteration)` returns int[image_count, neuron_count]. `fly` must be a copy with its own synapses.
    """
    circuit, plastic, network = fly.agent.circuit, fly.agent.plastic, fly.agent.network
    kenyon = circuit.kenyon[pathway.kenyon.any(axis=0)]
    senders = np.unique(wiring.find_incoming_edges(pathway.projection).senders)
    is_visual_cell = wiring.superclasses.match_prefix("ol_", "visual_") & (wiring.signs > 0)
    to_projection = create_pathway(wiring, network, senders[is_visual_cell[senders]], pathway.projection)
    to_kenyon = create_pathway(wiring, network, pathway.projection, kenyon)
    innate, is_visual_synapse = plastic.innate, pathway.kenyon[:, plastic.senders].any(axis=0)

    # The three stages are fitted together, as one array with an entry for each cell.
    cells = np.concatenate([pathway.projection, kenyon, circuit.mbon])
    stage_indices = np.repeat(np.arange(len(_STAGES)), [len(pathway.projection), len(kenyon), len(circuit.mbon)])
    targets, offsets, max_gains, first_iterations = np.array([stage[2:] for stage in _STAGES])[stage_indices].T
    gains = np.ones(len(cells), np.float32)

    def apply_gains(gains: FloatArray) -> None:
        projection_gains, kenyon_gains, mbon_gains = (gains[stage_indices == index] for index in range(len(_STAGES)))
        to_projection.scale_weights(projection_gains)
        to_kenyon.scale_weights(kenyon_gains)
        plastic.innate = np.where(is_visual_synapse, innate * mbon_gains[plastic.receivers], innate)
        plastic.set_gains(plastic.gains)

    def measure_activity(iteration: int) -> FloatArray:
        spikes = measure_spikes(iteration)[:, cells]
        activity: FloatArray = np.where(stage_indices == _KENYON_STAGE, spikes > 0, spikes).mean(axis=0)
        return activity

    def measure_ratio(iteration: int) -> FloatArray:
        """Return each cell's step, which includes the exponent and the gain limit of its stage."""
        progress("Calibrating vision", iteration + 1, _ITERATION_COUNT)
        exponents = 0.7 * (iteration >= first_iterations) / (1 + np.abs(iteration - first_iterations) / 2)
        ratios = (targets + offsets) / (measure_activity(iteration) + offsets)
        steps: FloatArray = np.minimum(ratios**exponents, max_gains / gains)
        return steps

    fit_gains(gains, apply_gains, measure_ratio, [1.0] * _ITERATION_COUNT, max_gains.max())
    activity = measure_activity(_ITERATION_COUNT)
    is_used = np.concatenate([np.ones(len(cells) - len(circuit.mbon), bool), pathway.mbon.any(axis=0)])
    masks = [is_used & (stage_indices == index) for index in range(len(_STAGES))]
    return [_check_stage(stage, activity[mask], gains[mask]) for stage, mask in zip(_STAGES, masks, strict=True)]


def _check_stage(stage: _Stage, activity: FloatArray, gains: FloatArray) -> CheckResult:
    is_within_tolerance = abs(activity.mean() / stage.target - 1) <= TETHER.tolerance
    detail = (
        f"The mean activity is {activity.mean():.2f} {stage.unit}; "
        f"the target is {stage.target:g} within {TETHER.tolerance:.0%}."
    )
    if not is_within_tolerance:
        detail += (
            f" Of {len(gains)} cells, {(activity == 0).sum()} never fire and {np.isclose(gains, stage.max_gain).sum()} "
            f"are at the gain limit of {stage.max_gain:g}: their visual input is too "
            f"{'weak' if activity.mean() < stage.target else 'strong'}."
        )
    return create_check_result(f"{stage.name} calibration", is_within_tolerance, detail)
