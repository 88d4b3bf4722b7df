"""Couples a network to a body: cues drive descending and tactile cells, and motor pools are decoded into commands."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from flygo import randomness
from flygo.arrays import Array, IntArray
from flygo.connectome.graph import Connectome
from flygo.connectome.motor_pathways import (
    LEG_POOLS,
    NECK_POOLS,
    POOL_NAMES,
    WING_POOLS,
    find_motor_pools,
    find_power_muscles,
)
from flygo.embodiment.motor.pathway_gains import PathwayGains, concatenate_groups
from flygo.physics.signals import MotorCommand, SensoryCues
from flygo.simulation.network import Network
from flygo.simulation.parameters import TICK_S


@dataclass(frozen=True)
class MotorSettings:
    max_drive: float = 0.4
    """Of a driver cell, in spikes a tick."""
    full_turn_rad: float = 0.6
    """The goal bearing at which the drive is most asymmetric."""
    turn_ratio: float = 1.8
    """At that bearing the outer wing's drive is multiplied by this, and the inner wing's divided."""
    smoothing_s: float = 0.03
    min_wing_sum_hz: float = 10.0
    """The floor of the wing contrast's denominator, so that a few spikes do not count as a full turn."""
    bearing_noise_rad: float = 0.4
    """The maximum error of the goal bearing, which differs in each flight."""
    bearing_noise_period_s: float = 0.2
    """The error is interpolated between random values at this interval."""


MOTOR = MotorSettings()


class MotorActivity(NamedTuple):
    """Mean rates of motor neurons in Hz, and one ratio of them. The first four are in the order of `MotorCommand`."""

    wing_contrast: float
    """Right minus left, over their sum: the stronger wing turns the fly to the other side."""
    muscle_balance: float
    """Dorsoventral minus dorsal longitudinal."""
    wing_mean: float
    neck_difference: float
    """Left minus right."""
    leg_mean: float


class MotorInterface:
    """Drives each pool's `drivers` according to the cues, and measures the motor pools' rates."""

    def __init__(self, network: Network, connectome: Connectome, drivers: Sequence[IntArray]) -> None:
        self.network = network
        self._drivers, self._driver_pools = concatenate_groups(drivers)
        pools = find_motor_pools(connectome)
        groups = (*pools[: LEG_POOLS.start], *find_power_muscles(connectome), np.concatenate(pools[LEG_POOLS]))
        self._monitored, self._monitored_groups = concatenate_groups(groups)
        self._group_sizes = np.array([max(len(group), 1) for group in groups])
        self._rates_hz = np.zeros(len(groups))
        self._remainder_s = 0.0

    def reset_state(self, seed: int) -> None:
        """Return the network to rest, with the noise of `seed`."""
        self.network.reset_state()
        self.network.seed_noise(seed)
        self._rates_hz[:] = self._remainder_s = 0.0

    def apply_cues(self, cues: SensoryCues, max_drive: float = MOTOR.max_drive) -> None:
        left_turn = min(max(cues.goal_bearing_rad / MOTOR.full_turn_rad, -1.0), 1.0)
        fractions = np.empty(len(POOL_NAMES))
        fractions[WING_POOLS] = MOTOR.turn_ratio ** np.array([-left_turn - 1, left_turn - 1])
        fractions[NECK_POOLS] = max(left_turn, 0), max(-left_turn, 0)
        fractions[LEG_POOLS] = cues.claw_contacts
        self.network.set_drive(self._drivers, max_drive * fractions[self._driver_pools])

    def measure_activity(self, cues: SensoryCues, duration_s: float) -> MotorActivity:
        """Run the network for `duration_s` under `cues`, and return the smoothed rates."""
        self.apply_cues(cues)
        tick_count, self._remainder_s = divmod(self._remainder_s + duration_s, TICK_S)
        previous_counts = self.network.counts[self._monitored]
        self.network.run(int(tick_count))
        spike_counts = self.network.counts[self._monitored] - previous_counts
        rates_hz = np.bincount(self._monitored_groups, spike_counts, len(self._group_sizes)) / self._group_sizes
        rates_hz /= tick_count * TICK_S
        self._rates_hz += (rates_hz - self._rates_hz) * (1 - np.exp(-duration_s / MOTOR.smoothing_s))
        left_wing, right_wing, left_neck, right_neck, longitudinal, dorsoventral, legs = self._rates_hz.tolist()
        wing_sum = left_wing + right_wing
        wing_contrast = (right_wing - left_wing) / max(wing_sum, MOTOR.min_wing_sum_hz)
        return MotorActivity(wing_contrast, dorsoventral - longitudinal, wing_sum / 2, left_neck - right_neck, legs)


def read_pool_cells(connectome: Connectome, calibration: Mapping[str, Array], role: str) -> list[IntArray]:
    """Return each pool's cell indices for `role`, which is "input" (the drivers) or "relay"."""
    cells = connectome.index_of(calibration[f"{role}_ids"])
    return [cells[calibration[f"{role}_pools"] == pool] for pool in range(len(POOL_NAMES))]


class MotorController(MotorInterface):
    """Applies the gains of `calibration`, from `calibrate_motor_pathways`, to `network`, which must be its own fork."""

    def __init__(self, network: Network, connectome: Connectome, calibration: Mapping[str, Array]) -> None:
        drivers, relays = (read_pool_cells(connectome, calibration, role) for role in ("input", "relay"))
        super().__init__(network, connectome, drivers)
        PathwayGains(network, connectome, drivers, relays).apply_gains(calibration["pathway_gains"])
        self.calibration = calibration
        self._baseline, self._span = calibration["level"], calibration["span"]
        self._burst_threshold_hz = float(calibration["burst_hz"][0])
        self._seed, self._elapsed_s = 0, 0.0

    def reset_state(self, seed: int) -> None:
        super().reset_state(seed)
        self._seed, self._elapsed_s = seed, 0.0

    def compute_command(self, cues: SensoryCues, duration_s: float) -> MotorCommand:
        """Run the network for `duration_s` under `cues`, and decode its motor pools."""
        self._elapsed_s += duration_s
        knot, fraction = divmod(self._elapsed_s / MOTOR.bearing_noise_period_s, 1)
        noise = randomness.draw_uniform(self._seed, int(knot) + np.arange(2)) @ (1 - fraction, fraction)
        bearing_rad = cues.goal_bearing_rad + MOTOR.bearing_noise_rad * (2 * float(noise) - 1)
        activity = self.measure_activity(cues._replace(goal_bearing_rad=bearing_rad), duration_s)
        yaw, lift, thrust, head = np.clip((activity[:4] - self._baseline) / self._span, -1, 1).tolist()
        return MotorCommand(yaw, lift, thrust, head, activity.leg_mean > self._burst_threshold_hz)
