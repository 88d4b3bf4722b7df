"""Checks of odour conditioning by compartment, after Hige et al. 2015. They use only the public calls of a brain."""

from typing import NamedTuple

import numpy as np

from flygo import randomness
from flygo.arrays import FloatArray, IntArray
from flygo.connectome.compartments import compute_innervation
from flygo.connectome.findings import CheckResult, create_check_result
from flygo.experiments.learning import CompartmentRule, LearningRule
from flygo.experiments.reflexes import report_missing_types
from flygo.experiments.simulation import Simulation

CHECK_NAMES = ("compartments", "timing")
DOPAMINE_TYPE, MBON_TYPE = "PPL101", "MBON11"
ODOUR_PAIR_COUNT = 3
RECEPTOR_TYPE_FRACTION = 1 / 8
ODOUR_S = 1.0
DOPAMINE_S = 0.8
DOPAMINE_HZ = 50.0
PAIRED_DELAY_S, EARLY_DELAY_S, TRACE_DELAY_S, LATE_DELAY_S = 0.2, -3.0, 1.5, 7.0
"""The onset of dopamine after the onset of the odour."""
TEST_TRIAL_COUNT = 3
TARGET_MBON_HZ = 50.0
MIN_DEPRESSION = 0.6
MAX_UNPAIRED_FRACTION = 0.5
MAX_UNSPECIFIC_CHANGE = 0.1
_MIN_REPORTED_HZ = 10.0


class Odour(NamedTuple):
    receptor_types: list[str]
    rate_hz: float


def titrate_odour(brain: Simulation, receptor_types: list[str]) -> Odour:
    """Raise the receptors' rate, as an experimenter raises the concentration, until MBONs reach `TARGET_MBON_HZ`."""
    for rate_hz in np.geomspace(40, 400, 25).tolist():
        clone = brain.copy()
        clone.drive(receptor_types, rate_hz, "poisson")
        if clone.run(0.2, keep=[]).rates_hz("mbon").mean() >= TARGET_MBON_HZ:
            break
    return Odour(receptor_types, rate_hz)


def measure_odour_response(brain: Simulation, odour: Odour) -> FloatArray:
    """Return every neuron's mean rate over `TEST_TRIAL_COUNT` presentations, float[neuron_count]."""
    rates = np.zeros(brain.connectome.neuron_count)
    for noise_seed in range(TEST_TRIAL_COUNT):
        brain.reset(noise_seed)
        brain.drive(*odour, "poisson")
        rates += brain.run(ODOUR_S, keep=[]).rates_hz()
    return rates / TEST_TRIAL_COUNT


def condition_brain(brain: Simulation, rule: LearningRule, odour: Odour, delay_s: float) -> Simulation:
    """Return a copy of `brain` after one pairing in which dopamine starts `delay_s` after `odour`."""
    brain, odour_start_s = brain.copy(), max(-delay_s, 0)
    dopamine_start_s = odour_start_s + delay_s
    brain.reset(TEST_TRIAL_COUNT)
    brain.set_learning_rule(rule)
    brain.drive(*odour, "poisson", start_s=odour_start_s, stop_s=odour_start_s + ODOUR_S)
    brain.drive(DOPAMINE_TYPE, DOPAMINE_HZ, start_s=dopamine_start_s, stop_s=dopamine_start_s + DOPAMINE_S)
    brain.run(max(odour_start_s + ODOUR_S, dopamine_start_s + DOPAMINE_S), keep=[])
    brain.set_learning_rule(None)
    return brain


def _compute_depression(before: FloatArray, after: FloatArray, cells: IntArray) -> float:
    """Return the relative decrease of `cells`, from rates of shape [odour_count, neuron_count]."""
    return float((before - after)[:, cells].sum() / max(before[:, cells].sum(), 1e-9))


def check_odour_conditioning(brain: Simulation, seed: int, rule: LearningRule | None = None) -> list[CheckResult]:
    """Return the results of `CHECK_NAMES` for a calibrated `brain`, which is not modified."""
    connectome, brain, rule = brain.connectome, brain.copy(), rule or CompartmentRule()
    if missing := report_missing_types(connectome, "", DOPAMINE_TYPE, MBON_TYPE):
        return [missing._replace(check=name) for name in CHECK_NAMES]
    receptor_types = np.array([name for name in connectome.types.names if name.startswith("ORN")])
    if len(receptor_types) < 2:
        return [CheckResult(name, "not applicable", "There are under two ORN types.") for name in CHECK_NAMES]
    type_count = max(round(len(receptor_types) * RECEPTOR_TYPE_FRACTION), 1)
    paired, unpaired = [], []
    for pair in range(ODOUR_PAIR_COUNT):
        order = randomness.draw_permutation(
            randomness.derive_seed(seed, "odours", pair), np.arange(len(receptor_types))
        )
        paired.append(titrate_odour(brain, receptor_types[order[:type_count]].tolist()))
        unpaired.append(titrate_odour(brain, receptor_types[order[-type_count:]].tolist()))
    before = np.array([measure_odour_response(brain, odour) for odour in paired])
    unpaired_before = np.array([measure_odour_response(brain, odour) for odour in unpaired])
    after, unpaired_after = np.zeros_like(before), np.zeros_like(before)
    for pair, odour in enumerate(paired):
        conditioned = condition_brain(brain, rule, odour, PAIRED_DELAY_S)
        after[pair], unpaired_after[pair] = (
            measure_odour_response(conditioned, test) for test in (odour, unpaired[pair])
        )
    mbon = connectome.select(MBON_TYPE)
    depression = _compute_depression(before, after, mbon)
    unpaired_depression = _compute_depression(unpaired_before, unpaired_after, mbon)
    other_change, other_detail = _measure_other_compartments(brain, before, after)
    compartments = create_check_result(
        "compartments",
        depression >= MIN_DEPRESSION
        and unpaired_depression <= MAX_UNPAIRED_FRACTION * depression
        and other_change < MAX_UNSPECIFIC_CHANGE,
        f"Pairing an odour with {DOPAMINE_TYPE} cuts {MBON_TYPE}'s response to it by {depression:.0%} "
        f"(from {before[:, mbon].mean():.0f} Hz), and to an unpaired odour by {unpaired_depression:z.0%}. "
        + other_detail,
    )

    def measure_depression(delay_s: float) -> float:
        rates = [measure_odour_response(condition_brain(brain, rule, odour, delay_s), odour) for odour in paired]
        return _compute_depression(before, np.array(rates), mbon)

    early, trace, late = map(measure_depression, (EARLY_DELAY_S, TRACE_DELAY_S, LATE_DELAY_S))
    timing = create_check_result(
        "timing",
        max(early, late) < MAX_UNSPECIFIC_CHANGE <= min(depression, trace),
        f"Dopamine {-EARLY_DELAY_S:g} s before the odour depresses {MBON_TYPE} by {early:z.0%}; during it, by "
        f"{depression:.0%}; {TRACE_DELAY_S - ODOUR_S:g} s after its end, by {trace:.0%}; "
        f"{LATE_DELAY_S - ODOUR_S:g} s after, by {late:z.0%}.",
    )
    return [compartments, timing]


def _measure_other_compartments(brain: Simulation, before: FloatArray, after: FloatArray) -> tuple[float, str]:
    """Return the summed absolute change of the MBONs that `DOPAMINE_TYPE` does not innervate, over their rate."""
    connectome, mbon = brain.connectome, brain.connectome.populations.mbon
    others = mbon[~compute_innervation(connectome, connectome.select(DOPAMINE_TYPE), mbon).any(axis=0)]
    change = float(np.abs(after - before)[:, others].sum() / max(before[:, others].sum(), 1e-9))
    types = np.array(connectome.types.texts(others))
    changes_by_type = {
        name: -_compute_depression(before, after, cells)
        for name in np.unique(types).tolist()
        if before[:, (cells := others[types == name])].mean() >= _MIN_REPORTED_HZ
    }
    detail = f"MBONs of other compartments change by {change:.0%}"
    if changes_by_type:
        name = max(changes_by_type, key=lambda name: abs(changes_by_type[name]))
        detail += f"; the largest change of one type is {changes_by_type[name]:+.0%}, in {name or 'untyped cells'}"
    return change, f"{detail}."
