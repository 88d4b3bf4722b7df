"""Selects one individual's motor drivers, fits its pathway gains, and measures how to decode its motor pools."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from flygo import randomness
from flygo.agent.calibration import fit_gains
from flygo.agent.fly import Fly
from flygo.arrays import Array, FloatArray, IntArray
from flygo.connectome.findings import CheckResult, create_check_result
from flygo.connectome.graph import Connectome
from flygo.connectome.motor_pathways import (
    POOL_NAMES,
    WING_POOLS,
    find_motor_pathways,
    find_motor_pools,
)
from flygo.embodiment.motor.controller import MOTOR, MotorController, MotorInterface
from flygo.embodiment.motor.pathway_gains import PathwayGains, concatenate_groups, find_relays
from flygo.embodiment.networks import fork_unperturbed_network
from flygo.physics.parts import LEGS
from flygo.physics.signals import SensoryCues
from flygo.simulation.network import Network
from flygo.simulation.parameters import TICK_S

EXTRAS_KEY = "motor"
CALIBRATION_VERSION = 2
"""A stored calibration of another version is replaced. Version 1 has no "version" entry and no pathway gains."""


@dataclass(frozen=True)
class MotorCalibrationSettings:
    wing_hz: float = 30.0
    """The target in straight flight."""
    response_hz: float = 25.0
    """The target of a neck pool in a full turn, or of a leg pool on contact, above its highest rate otherwise."""
    tolerance: float = 0.3
    """The relative deviation from a target beyond which the calibration is reported as failed."""
    min_tactile_response_hz: float = 5.0
    """Tactile cells drive a leg pool only if they raise its rate by this much at one spike a tick and gain 1."""
    max_gain: float = 50.0
    step_exponents: tuple[float, ...] = (0.4, 0.4, 0.4, 0.35, 0.3, 0.3, 0.25, 0.2, 0.2, 0.15, 0.1)
    settling_ticks: int = 25
    measured_ticks: int = 100
    min_span: tuple[float, ...] = (0.1, 5.0, 5.0, 5.0)
    """The smallest change in each `MotorActivity` that may be decoded as a full command."""
    burst_fraction: float = 0.4
    """The burst threshold's position between the legs' highest rate in flight and their mean rate on contact."""
    min_burst_margin_hz: float = 2.0
    sample_s: float = 0.02
    settling_sample_count: int = 5
    sample_count: int = 12


CALIBRATION = MotorCalibrationSettings()
_SEED = randomness.derive_seed("motor calibration")
_CONDITIONS = (
    SensoryCues(),
    SensoryCues(MOTOR.full_turn_rad),
    SensoryCues(-MOTOR.full_turn_rad),
    SensoryCues(claw_contacts=(True,) * len(LEGS)),
)
_STRAIGHT, _LEFT_TURN, _RIGHT_TURN, _CONTACT = range(len(_CONDITIONS))
_POOL_CONDITIONS = np.array([_STRAIGHT, _STRAIGHT, _LEFT_TURN, _RIGHT_TURN, *[_CONTACT] * len(LEGS)])
"""For each pool, the condition in which it must reach its target."""


def ensure_motor_calibration(fly: Fly) -> dict[str, Array]:
    """Return the fly's motor calibration, after making and storing one if it has none of the current version."""
    if not np.array_equal(fly.extras.get(EXTRAS_KEY, {}).get("version", ()), [CALIBRATION_VERSION]):
        fly.extras[EXTRAS_KEY] = calibrate_motor_pathways(fly.agent.network, fly.connectome)
    return fly.extras[EXTRAS_KEY]


def create_motor_controller(fly: Fly) -> MotorController:
    """Return a controller on a fork of the fly's network, so that neither flight nor motor gains alter a decision."""
    return MotorController(fly.agent.network.fork(), fly.connectome, ensure_motor_calibration(fly))


def calibrate_motor_pathways(network: Network, connectome: Connectome) -> dict[str, Array]:
    """Return the calibration that `MotorController` needs, with cells given by id. `network` is not changed."""
    network, pools = fork_unperturbed_network(network), find_motor_pools(connectome)
    drivers = _select_drivers(network, connectome, pools)
    relays = find_relays(network, connectome, drivers)
    interface, pathways = (
        MotorInterface(network, connectome, drivers),
        PathwayGains(network, connectome, drivers, relays),
    )

    def measure_ratio(iteration: int) -> FloatArray:
        rates_hz, targets_hz = _measure_responses(interface, pools)
        ratios: FloatArray = targets_hz / np.maximum(rates_hz, 1e-6)
        return ratios

    gains = np.ones(len(POOL_NAMES))
    fit_gains(gains, pathways.apply_gains, measure_ratio, CALIBRATION.step_exponents, CALIBRATION.max_gain)
    rates_hz, targets_hz = _measure_responses(interface, pools)

    (driver_cells, driver_pools), (relay_cells, relay_pools) = concatenate_groups(drivers), concatenate_groups(relays)
    return {
        "version": np.array([CALIBRATION_VERSION]),
        "input_ids": connectome.ids[driver_cells],
        "input_pools": driver_pools,
        "relay_ids": connectome.ids[relay_cells],
        "relay_pools": relay_pools,
        "pathway_gains": gains,
        "rates_hz": rates_hz,
        "target_rates_hz": targets_hz,
        **_fit_decoder(interface),
    }


def check_motor_calibration(connectome: Connectome, calibration: Mapping[str, Array]) -> CheckResult:
    """Name every pool whose mean rate is outside the tolerance, with the cause."""
    rates_hz, targets_hz, gains = (calibration[key] for key in ("rates_hz", "target_rates_hz", "pathway_gains"))
    faults = [
        f"{POOL_NAMES[pool]} fires at {rates_hz[pool]:.1f} Hz for a target of {targets_hz[pool]:.1f} Hz, because "
        + _explain_deviation(connectome, calibration, pool)
        for pool in np.flatnonzero(np.abs(rates_hz / targets_hz - 1) > CALIBRATION.tolerance)
    ]
    is_tactile = np.isin(calibration["input_ids"], connectome.ids[connectome.populations.tactile])
    tactile_count = len(np.unique(calibration["input_pools"][is_tactile]))
    summary = (
        f"{len(POOL_NAMES) - len(faults)} of {len(POOL_NAMES)} motor pools are within {CALIBRATION.tolerance:.0%} of "
        f"their target rates, with pathway gains from {gains.min():.2g} to {gains.max():.2g}; tactile cells drive "
        f"{tactile_count} of {len(LEGS)} leg pools"
    )
    return create_check_result("motor calibration", not faults, "; ".join([summary, *faults]) + ".")


def _explain_deviation(connectome: Connectome, calibration: Mapping[str, Array], pool: int) -> str:
    gain = calibration["pathway_gains"][pool]
    if not len(find_motor_pools(connectome)[pool]):
        return "no motor neuron is annotated with that pool and side"
    if pool not in calibration["input_pools"]:
        return "no descending or tactile cell excites it within two synapses"
    if calibration["rates_hz"][pool] < calibration["target_rates_hz"][pool]:
        return f"its pathway is too weak even at gain {gain:.2g} (the limit is {CALIBRATION.max_gain:g})"
    return f"it is excited too strongly from outside its pathway, whose gain is {gain:.2g}"


def _measure_pool_rates(
    interface: MotorInterface, pools: Sequence[IntArray], cues: SensoryCues, max_drive: float = MOTOR.max_drive
) -> FloatArray:
    """Return each pool's steady mean rate in Hz, float[pool_count]."""
    network = interface.network
    interface.reset_state(_SEED)
    interface.apply_cues(cues, max_drive)
    network.run(CALIBRATION.settling_ticks)
    network.clear_counts()
    network.run(CALIBRATION.measured_ticks)
    duration_s = CALIBRATION.measured_ticks * TICK_S
    return np.array([network.counts[cells].sum() / max(len(cells), 1) / duration_s for cells in pools])


def _select_drivers(network: Network, connectome: Connectome, pools: Sequence[IntArray]) -> list[IntArray]:
    """Return each pool's tactile candidates if they measurably fire it, and otherwise its descending candidates."""
    candidates = find_motor_pathways(connectome)
    interface = MotorInterface(network, connectome, candidates.tactile)
    rates_hz = _measure_pool_rates(interface, pools, _CONDITIONS[_CONTACT], max_drive=1.0)
    return [
        tactile if len(tactile) and rate_hz >= CALIBRATION.min_tactile_response_hz else descending
        for tactile, descending, rate_hz in zip(candidates.tactile, candidates.descending, rates_hz, strict=True)
    ]


def _measure_responses(interface: MotorInterface, pools: Sequence[IntArray]) -> tuple[FloatArray, FloatArray]:
    """Return each pool's rate in its own condition, and its target there, in Hz."""
    rates_hz = np.array([_measure_pool_rates(interface, pools, cues) for cues in _CONDITIONS])
    is_own_condition = np.arange(len(_CONDITIONS))[:, None] == _POOL_CONDITIONS
    # Only flight counts as a baseline: the neck may move on contact.
    targets_hz = np.where(is_own_condition, 0, rates_hz)[:_CONTACT].max(axis=0) + CALIBRATION.response_hz
    targets_hz[WING_POOLS] = CALIBRATION.wing_hz
    return rates_hz[_POOL_CONDITIONS, np.arange(len(pools))], targets_hz


def _fit_decoder(interface: MotorInterface) -> dict[str, Array]:
    """Return the activity of straight flight, the change that means a full command, and the burst threshold."""
    straight, left, right, contact = (_sample_activity(interface, cues) for cues in _CONDITIONS)
    baseline = straight.mean(axis=0)
    turn_response = np.mean([np.abs(turn.mean(axis=0) - baseline) for turn in (left, right)], axis=0)
    span = np.maximum(np.maximum(turn_response, 3 * straight.std(axis=0))[:4], CALIBRATION.min_span)
    flight_hz = np.vstack([straight, left, right])[:, -1].max()
    margin_hz = max(CALIBRATION.burst_fraction * (contact[:, -1].mean() - flight_hz), CALIBRATION.min_burst_margin_hz)
    return {"level": baseline[:4], "span": span, "burst_hz": np.array([flight_hz + margin_hz])}


def _sample_activity(interface: MotorInterface, cues: SensoryCues) -> FloatArray:
    """Return `MotorActivity` under constant cues, float[sample_count, 5]."""
    interface.reset_state(_SEED)
    total_count = CALIBRATION.settling_sample_count + CALIBRATION.sample_count
    samples = [interface.measure_activity(cues, CALIBRATION.sample_s) for _ in range(total_count)]
    return np.array(samples[CALIBRATION.settling_sample_count :])
