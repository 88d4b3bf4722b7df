"""Checks that known sensory cells fire known output cells on raw wiring, and that matched controls do not."""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from flygo import randomness
from flygo.agent.individual import shuffle_within_groups
from flygo.arrays import IntArray
from flygo.connectome.cell_indices import mark_indices
from flygo.connectome.findings import CheckResult, create_check_result
from flygo.connectome.graph import Connectome
from flygo.experiments.networks import build_network
from flygo.experiments.simulation import Simulation
from flygo.progress import ProgressCallback, ignore_progress
from flygo.simulation.parameters import PRESETS

DRIVE_HZ = 150.0
DRIVE_S = 0.5
MIN_RESPONSE_HZ = 10.0
MAX_CONTROL_FRACTION = 0.2
"""Upper bound of the strongest control's response, relative to the real one."""
CONTROL_SET_COUNT = 10
_OCTAVE_COUNT = 12


@dataclass(frozen=True)
class Reflex:
    name: str
    input_types: tuple[str, ...]
    output_type: str
    shuffle_count: int = 0


REFLEXES = (Reflex("looming", ("LC4", "LPLC2"), "DNp01"), Reflex("sugar", ("LB3b", "LB3c"), "MN9", shuffle_count=5))


def report_missing_types(connectome: Connectome, check: str, *types: str) -> CheckResult | None:
    """Return a "not applicable" result if `connectome` lacks any of `types`."""
    missing = [name for name in types if not connectome.types.matching(name).any()]
    if not missing:
        return None
    return CheckResult(check, "not applicable", f"There are no cells of type {', '.join(missing)}.")


def draw_matched_cells(connectome: Connectome, cells: IntArray, seed: int) -> IntArray:
    """Return as many other cells, of the same superclass, side and sign."""
    traits = np.column_stack((connectome.superclasses.codes, connectome.sides.codes, connectome.signs))
    drawn = []
    for trait, count in zip(*np.unique(traits[cells], axis=0, return_counts=True), strict=True):
        candidates = np.setdiff1d(np.flatnonzero((traits == trait).all(axis=1)), cells)
        drawn.append(candidates[randomness.draw_permutation(seed, connectome.ids[candidates])[:count]])
    return mark_indices(np.concatenate(drawn))


def generate_matched_shuffles(connectome: Connectome, seed: int, count: int) -> Iterator[Connectome]:
    """Permute the receivers among edges with the same two superclasses, sign and octave of synapse count.

    Every neuron keeps its degrees and, approximately, its excitation and inhibition from each superclass.
    """
    superclass_count, degrees = len(connectome.superclasses.names), np.diff(connectome.offsets)
    key_type = np.min_scalar_type(superclass_count**2 * 3 * _OCTAVE_COUNT)
    sender_keys = (connectome.superclasses.codes * 3 + np.sign(connectome.signs).astype(int) + 1) * superclass_count
    octaves = np.log2(np.arange(1 << 16).clip(1)).clip(max=_OCTAVE_COUNT - 1).astype(key_type)
    keys = (
        sender_keys.astype(key_type).repeat(degrees)
        + connectome.superclasses.codes.astype(key_type)[connectome.targets]
    )
    keys = keys * _OCTAVE_COUNT + octaves[connectome.synapses]
    order = np.argsort(keys, kind="stable")
    for index in range(count):
        targets = np.array(connectome.targets)
        shuffle_within_groups(order, keys, targets, randomness.derive_seed(seed, "matched shuffle", index))
        yield dataclasses.replace(connectome, targets=targets)


def measure_response(brain: Simulation, reflex: Reflex, cells: IntArray | None = None) -> tuple[float, int]:
    """Drive `cells`, by default the reflex's inputs. Return the output's mean rate and how many neurons fired."""
    brain = brain.copy()
    brain.drive(reflex.input_types if cells is None else cells, DRIVE_HZ, "poisson")
    recording = brain.run(DRIVE_S, keep=[])
    return float(recording.rates_hz(reflex.output_type).mean()), len(recording.active_cells)


def _draw_control_set(connectome: Connectome, reflex: Reflex, seed: int, index: int) -> IntArray:
    inputs = connectome.select(reflex.input_types)
    return draw_matched_cells(connectome, inputs, randomness.derive_seed(seed, "control", index))


def _measure_shuffles(brain: Simulation, reflex: Reflex, seed: int) -> list[tuple[float, float]]:
    """Return, for each shuffle, the output's rate with the reflex's inputs and with a matched random set."""
    connectome = brain.connectome
    control_set = _draw_control_set(connectome, reflex, seed, 0)

    def measure_shuffle(wiring: Connectome) -> tuple[float, float]:
        shuffled = Simulation(connectome, build_network(wiring, seed, brain.parameters))
        return measure_response(shuffled, reflex)[0], measure_response(shuffled, reflex, control_set)[0]

    return list(map(measure_shuffle, generate_matched_shuffles(connectome, seed, reflex.shuffle_count)))


def check_reflex(name: str, brain: Simulation, reflex: Reflex, seed: int) -> CheckResult:
    if missing := report_missing_types(brain.connectome, name, *reflex.input_types, reflex.output_type):
        return missing
    response_hz, active_count = measure_response(brain, reflex)
    detail = (
        f"{' and '.join(reflex.input_types)} drive {reflex.output_type} at {response_hz:.0f} Hz, "
        f"and {active_count:,} neurons fire."
    )
    if response_hz < MIN_RESPONSE_HZ:
        return CheckResult(name, "fail", detail)
    control_hz = 0.0
    for index in range(CONTROL_SET_COUNT):
        control_set = _draw_control_set(brain.connectome, reflex, seed, index)
        control_hz = max(control_hz, measure_response(brain, reflex, control_set)[0])
        if control_hz > MAX_CONTROL_FRACTION * response_hz:
            return CheckResult(name, "fail", f"{detail} A matched random set gives {control_hz:.0f} Hz.")
    detail += f" The strongest of {CONTROL_SET_COUNT} matched random sets gives {control_hz:.0f} Hz."
    if reflex.shuffle_count:
        # Runaway activity can fire the output on shuffled wiring whatever the input, so that part is subtracted.
        rates_hz = _measure_shuffles(brain, reflex, seed)
        specific_hz = max(input_hz - random_hz for input_hz, random_hz in rates_hz)
        control_hz = max(control_hz, specific_hz)
        detail += (
            f" Matched shuffles of the wiring give {', '.join(f'{input_hz:.0f}' for input_hz, _ in rates_hz)} Hz, "
            f"at most {specific_hz:.0f} Hz more than with a random set."
        )
    return create_check_result(name, control_hz <= MAX_CONTROL_FRACTION * response_hz, detail)


def check_reflexes(
    connectome: Connectome, seed: int, progress: ProgressCallback = ignore_progress
) -> list[CheckResult]:
    """Check each reflex under each preset. A check's name ends with its preset, unless that is the default."""
    results: list[CheckResult] = []
    check_count = len(PRESETS) * len(REFLEXES)
    progress("Checking reflexes", 0, check_count)
    for preset, parameters in PRESETS.items():
        brain = Simulation(connectome, build_network(connectome, seed, parameters))
        for reflex in REFLEXES:
            name = reflex.name if preset == "flygo" else f"{reflex.name}-{preset}"
            results.append(check_reflex(name, brain, reflex, seed))
            progress("Checking reflexes", len(results), check_count)
    return results
