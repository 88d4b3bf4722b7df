"""Fits the gains of the decision circuit's pathways to target firing rates. It uses no score and no reward."""

import dataclasses
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from flygo import randomness
from flygo.agent.circuit import Circuit, create_apl_pathway, create_pathway, create_pool_pathway
from flygo.agent.settings import SELECTION
from flygo.agent.stimuli import draw_random_stimuli
from flygo.agent.trials import TrialRunner
from flygo.arrays import BoolArray, FloatArray, IntArray
from flygo.connectome.findings import CheckResult, create_check_result
from flygo.connectome.graph import Connectome

MAX_GAIN = 300.0
TOLERANCE = 0.25
"""The largest accepted relative deviation of a population's mean from its target."""
_SETTLING_TICKS = 150
_QUIET_TICKS = 50
_RECURRENT_DAMPING = 0.6
_DAMPING_ROUNDS = 8


def fit_gains(
    gains: FloatArray,
    apply_gains: Callable[[FloatArray], None],
    measure_ratio: Callable[[int], FloatArray],
    exponents: Sequence[float],
    max_gain: float = MAX_GAIN,
) -> None:
    """Update `gains` in place until `measure_ratio(iteration)`, the target activity over the measured one, is near 1.

    Each iteration multiplies the gains by that ratio to the power of its exponent. Exponents below 1 avoid overshoot.
    """
    for iteration, exponent in enumerate(exponents):
        apply_gains(gains)
        gains[:] = np.minimum(gains * np.clip(measure_ratio(iteration), 0.2, 5) ** exponent, max_gain)
    apply_gains(gains)


def _present_random_stimuli(
    runner: TrialRunner, samples: BoolArray | None, seed: int, count: int, monitored: IntArray
) -> IntArray:
    """Draw the stimuli from `samples`, or without them, from all channels uniformly."""
    if samples is None:
        channel_count = int(runner.circuit.projection_channels.max()) + 1
        stimuli = draw_random_stimuli(seed, count, channel_count, runner.settings.typical_active_count)
    else:
        stimuli = samples[randomness.hash_keys(seed, np.arange(count)) % np.uint64(len(samples))]
    return runner.present_stimuli(stimuli, monitored)


def _measure_pool_rates(runner: TrialRunner) -> FloatArray:
    """Return the spikes per tick and cell of each pool when it alone is driven."""
    spikes = runner.drive_pools(np.eye(len(runner.circuit.pool_inputs))).diagonal()
    rates: FloatArray = spikes / (SELECTION.descending_per_pool * SELECTION.tick_count)
    return rates


def calibrate_circuit(
    connectome: Connectome, runner: TrialRunner, seed: int, samples: BoolArray | None = None
) -> Circuit:
    """Fit the gains of `runner.circuit` and apply them to `runner.network`. `samples` are typical stimuli."""
    network, circuit, settings = runner.network, runner.circuit, runner.settings
    scale_kenyon = create_pathway(connectome, network, circuit.projection, circuit.kenyon).scale_weights
    scale_apl = create_apl_pathway(connectome, network, circuit, settings).scale_weights
    scale_mbon = create_pathway(connectome, network, circuit.kenyon, circuit.mbon).scale_weights
    scale_pools = create_pool_pathway(connectome, network, circuit).scale_weights
    network.seed_noise(seed)

    def count_spikes(iteration: int, count: int, cells: IntArray) -> IntArray:
        return _present_random_stimuli(runner, samples, randomness.derive_seed(seed, "views", iteration), count, cells)

    def measure_kenyon_ratio(iteration: int, first_batch: int = 0) -> FloatArray:
        count = 120 if first_batch else 60 + 30 * iteration
        fraction: FloatArray = (count_spikes(first_batch + iteration, count, circuit.kenyon) > 0).mean(axis=0)
        return (settings.kenyon_fraction + 0.01) / (fraction + 0.01)

    def create_rate_measure(cells: IntArray, rate: float) -> Callable[[int], FloatArray]:
        target = rate * settings.tick_count
        return lambda iteration: target / np.maximum(count_spikes(iteration, 32, cells).mean(axis=0), 1e-6)

    def measure_pool_ratio(iteration: int) -> FloatArray:
        ratios: FloatArray = SELECTION.descending_rate / np.maximum(_measure_pool_rates(runner), 1e-9)
        return ratios

    measure_apl_ratio = create_rate_measure(circuit.apl, settings.apl_rate)
    fit_gains(circuit.kenyon_gain, scale_kenyon, measure_kenyon_ratio, (0.4, 0.4, 0.4))
    fit_gains(circuit.apl_gain, scale_apl, measure_apl_ratio, (0.7,) * 6)
    if settings.apl_gain_scales_projection:
        # The APL and the Kenyon cells regulate each other, so their gains are fitted in alternation.
        for number, exponent in enumerate((0.3, 0.3, 0.3, 0.25, 0.2, 0.2, 0.15, 0.1), 10):
            fit_gains(circuit.kenyon_gain, scale_kenyon, partial(measure_kenyon_ratio, first_batch=number), [exponent])
            fit_gains(circuit.apl_gain, scale_apl, measure_apl_ratio, [1.5 * exponent] * 2)
    else:
        fit_gains(circuit.kenyon_gain, scale_kenyon, measure_kenyon_ratio, (0.3, 0.3, 0.25, 0.2, 0.15))
    fit_gains(circuit.mbon_gain, scale_mbon, create_rate_measure(circuit.mbon, settings.mbon_rate), (0.7,) * 8)
    fit_gains(circuit.pool_gain, scale_pools, measure_pool_ratio, (0.7, 0.7, 0.8, 0.8))
    return _damp_recurrent_activity(connectome, runner)


def _damp_recurrent_activity(connectome: Connectome, runner: TrialRunner) -> Circuit:
    """Weaken the synapses among cells that keep firing after a stimulus, until none does."""
    circuit, gains = runner.circuit, np.ones(connectome.neuron_count, np.float32)
    pathway = create_pathway(connectome, runner.network, circuit.recurrent, circuit.recurrent)
    for _ in range(_DAMPING_ROUNDS):
        persistent = find_persistent_cells(runner, strength=2)
        if not len(persistent):
            break
        pathway.scale_weights(np.ones_like(circuit.recurrent_gain))
        gains[persistent] *= _RECURRENT_DAMPING
        recurrent = np.flatnonzero(gains < 1).astype(np.int32)
        circuit = dataclasses.replace(circuit, recurrent=recurrent, recurrent_gain=gains[recurrent])
        pathway = create_pathway(connectome, runner.network, recurrent, recurrent)
        pathway.scale_weights(circuit.recurrent_gain)
    return circuit


def find_persistent_cells(runner: TrialRunner, strength: float = 1.0) -> IntArray:
    """Return the neurons that still fire long after a trial with every channel on, or with many pools driven."""
    network, circuit = runner.network, runner.circuit
    runner = TrialRunner(network, circuit, runner.settings)
    is_persistent = np.zeros(network.neuron_count, bool)

    def mark_persistent_cells() -> None:
        network.run(_SETTLING_TICKS)
        network.clear_counts()
        network.run(_QUIET_TICKS)
        is_persistent[network.counts > 0] = True

    runner.present_stimuli(np.ones((1, circuit.projection_channels.max() + 1), bool), circuit.mbon)
    mark_persistent_cells()
    is_odd = np.arange(len(circuit.pool_inputs)) % 2
    for is_driven in (is_odd, 1 - is_odd, is_odd >= 0):
        runner.drive_pools(strength * is_driven[None])
        mark_persistent_cells()
    network.reset_state()
    return np.flatnonzero(is_persistent)


def check_calibration(runner: TrialRunner, samples: BoolArray | None = None) -> list[CheckResult]:
    """Compare the mean activity of each calibrated population of an untrained agent with its target."""
    circuit, settings = runner.circuit, runner.settings
    runner.network.seed_noise(0)
    monitored = (circuit.kenyon, circuit.apl, circuit.mbon)
    spikes = _present_random_stimuli(runner, samples, randomness.derive_seed("check"), 64, np.concatenate(monitored))
    kenyon, apl, mbon = np.split(spikes, np.cumsum([len(cells) for cells in monitored])[:-1], axis=1)
    populations = (
        ("kenyon", "of stimuli", (kenyon > 0).mean(axis=0), settings.kenyon_fraction, circuit.kenyon_gain),
        ("apl", "spikes per tick", apl.mean(axis=0) / settings.tick_count, settings.apl_rate, circuit.apl_gain),
        ("mbon", "spikes per tick", mbon.mean(axis=0) / settings.tick_count, settings.mbon_rate, circuit.mbon_gain),
        ("descending", "spikes per tick", _measure_pool_rates(runner), SELECTION.descending_rate, circuit.pool_gain),
    )
    return [_check_population(*population) for population in populations if len(population[2])]


def _check_population(name: str, unit: str, activity: FloatArray, target: float, gains: FloatArray) -> CheckResult:
    is_within_tolerance = abs(activity.mean() / target - 1) <= TOLERANCE
    detail = f"The mean activity is {activity.mean():.3f} {unit}; the target is {target} within {TOLERANCE:.0%}."
    if not is_within_tolerance:
        if clamped_count := int((gains >= MAX_GAIN).sum()):
            detail += f" {clamped_count} of {len(gains)} gains are at the limit of {MAX_GAIN:g}: the input is too weak."
        elif silent_count := int((activity == 0).sum()):
            detail += f" {silent_count} of {len(gains)} units never fire: they get no input, or are inhibited."
        else:
            detail += " No gain is at its limit: input from outside the calibrated pathway shifts the rate."
    return create_check_result(f"{name} calibration", is_within_tolerance, detail)
