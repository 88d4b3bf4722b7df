"""Take-off, cruise, approach and landing. Each manoeuvre is a generator that yields once for each control period."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from flygo.arrays import FloatArray
from flygo.physics.arena import UP
from flygo.physics.signals import MotorCommand
from flygo.physics.wingbeat_kernel import WING_START
from flygo.physics.world import PERIOD_S, World

Manoeuvre: TypeAlias = Iterator[None]

_ADHESION_START = WING_START - 0.1
"""The launch progress above which the claws adhere to the perch."""


@dataclass(frozen=True)
class NavigationSettings:
    cruise_speed_cm_s: float = 7.0
    cruise_gain_per_s: float = 5.5
    """Near its goal the fly's speed is at most this times the distance."""
    homing_gain_per_s: float = 18.0
    """The yaw rate for each radian of goal bearing, at a homing weight of 1."""
    max_yaw_rate_rad_s: float = 11.0
    neural_yaw_rate_rad_s: float = 4.0
    neural_height_cm: float = 0.12
    neural_speed_fraction: float = 0.3
    neural_head_rad: float = 0.2
    approach_radius_cm: float = 0.3
    """Within this distance the fly translates straight to its goal, and the wing pools no longer steer."""
    approach_gain_per_s: float = 9.0
    approach_speed_cm_s: float = 4.0
    contact_depth_cm: float = 0.008
    """How far below a surface the claws are aimed, to ensure contact."""
    position_tolerance_cm: float = 0.012
    speed_tolerance_cm_s: float = 0.25
    heading_tolerance_rad: float = 0.03
    min_progress_cm: float = 0.05


NAVIGATION = NavigationSettings()


def wait_for(duration_s: float) -> Manoeuvre:
    for _ in range(round(duration_s / PERIOD_S)):
        yield


def replace_height(position: FloatArray, height_cm: float) -> FloatArray:
    return np.array([position[0], position[1], height_cm])


class Navigator:
    """Commands the stabiliser's velocity and yaw rate. Positions are those of the fly's centre of mass."""

    def __init__(self, world: World) -> None:
        self.world, self.flight = world, world.flight
        self.command = MotorCommand()
        self.homing_weight = 1.0
        self.goal_bearing_rad = 0.0
        self.stalled_s = 0.0
        """The time since the distance to the goal last fell. The caller that advances the world increments it."""
        self._min_distance_cm = math.inf

    def reset_watchdog(self) -> None:
        self.stalled_s, self._min_distance_cm = 0.0, math.inf

    def launch_from_perch(self) -> Manoeuvre:
        """Pitch up, start the wings while the claws adhere, and release the perch."""
        flight = self.flight
        flight.launch_goal = 1
        while flight.launch_progress < 1:
            self.world.set_adhesion(flight.launch_progress > _ADHESION_START)
            self.world.reset_stabiliser()
            yield
        self.world.set_adhesion(False)
        flight.supported = False

    def climb_to_clearance(self) -> Manoeuvre:
        self.flight.supported = False
        while self.flight.position[2] < self.world.arena.clearance_height_cm:
            self.flight.command_velocity, self.flight.command_yaw_rate = (0, 0, NAVIGATION.approach_speed_cm_s), 0
            yield

    def cruise_to(self, goal: FloatArray) -> Manoeuvre:
        """Fly forwards until within the approach radius of `goal`, steered by homing and the motor pools together."""
        flight = self.flight
        while (distance := math.dist(goal[:2], flight.target[:2])) > NAVIGATION.approach_radius_cm:
            command, (east, north, up) = self.command, goal - flight.target
            self.goal_bearing_rad = bearing = math.remainder(math.atan2(north, east) - flight.heading, math.tau)
            homing_rate = self.homing_weight * NAVIGATION.homing_gain_per_s * bearing
            self._set_yaw_rate(homing_rate + NAVIGATION.neural_yaw_rate_rad_s * command.yaw)
            speed = NAVIGATION.cruise_speed_cm_s * (1 + NAVIGATION.neural_speed_fraction * command.thrust)
            speed = min(speed, NAVIGATION.cruise_gain_per_s * distance) * max(math.cos(bearing), 0.1)
            climb_rate = NAVIGATION.cruise_gain_per_s * (up + NAVIGATION.neural_height_cm * command.lift)
            climb_rate = min(max(climb_rate, -NAVIGATION.approach_speed_cm_s), NAVIGATION.approach_speed_cm_s)
            flight.command_velocity = speed * math.cos(flight.heading), speed * math.sin(flight.heading), climb_rate
            self._track_distance(goal)
            yield
        self.goal_bearing_rad = 0.0

    def steer_towards(self, goal: FloatArray, heading_rad: float | None = None) -> bool:
        """Command a straight translation to `goal` for one period. Return whether the fly is at rest there."""
        flight = self.flight
        velocity = NAVIGATION.approach_gain_per_s * (goal - flight.target)
        flight.command_velocity = velocity / max(1.0, math.hypot(*velocity) / NAVIGATION.approach_speed_cm_s)
        heading_error = 0.0 if heading_rad is None else math.remainder(heading_rad - flight.heading, math.tau)
        self._set_yaw_rate(NAVIGATION.approach_gain_per_s * heading_error)
        return (
            self._track_distance(goal) < NAVIGATION.position_tolerance_cm
            and math.hypot(*flight.velocity) < NAVIGATION.speed_tolerance_cm_s
            and abs(heading_error) < NAVIGATION.heading_tolerance_rad
        )

    def settle_at(self, goal: FloatArray, heading_rad: float | None = None) -> Manoeuvre:
        while not self.steer_towards(goal, heading_rad):
            yield

    def get_position_above(self, surface: FloatArray, gap_cm: float = -NAVIGATION.contact_depth_cm) -> FloatArray:
        """Return the fly's position when its claws are `gap_cm` above `surface`. By default they press on it."""
        position: FloatArray = surface - self.world.get_claw_offset() + UP * gap_cm
        return position

    def land_on_perch(self) -> Manoeuvre:
        """From just above the perch: touch down, adhere while the wings stop, and return to the standing stance."""
        world, flight = self.world, self.flight
        while not world.get_claw_contacts().any():
            self.steer_towards(self.get_position_above(world.arena.get_perch_position(world.side)))
            yield
        flight.launch_goal, flight.controls = 0, flight.trim
        while flight.launch_progress > 0:
            world.set_adhesion(flight.launch_progress > _ADHESION_START)
            yield
        yield from wait_for(0.05)

    def _set_yaw_rate(self, rate_rad_s: float) -> None:
        limit = NAVIGATION.max_yaw_rate_rad_s
        self.flight.command_yaw_rate = min(max(rate_rad_s, -limit), limit)

    def _track_distance(self, goal: FloatArray) -> float:
        """Return the distance to `goal`, and reset the watchdog if it has fallen."""
        distance = math.dist(goal, self.flight.position)
        if distance < self._min_distance_cm - NAVIGATION.min_progress_cm:
            self.stalled_s, self._min_distance_cm = 0.0, distance
        return distance
