"""The signals between a body and its motor controller."""

from typing import NamedTuple

from flygo.physics.parts import LEGS


class SensoryCues(NamedTuple):
    goal_bearing_rad: float = 0.0
    """Positive when the goal is to the left."""
    claw_contacts: tuple[bool, ...] = (False,) * len(LEGS)
    """For each leg, whether its claw presses on a payload that rests on a surface."""


class MotorCommand(NamedTuple):
    """The output of the motor pools. Each number is in [-1, 1], and 0 in level, straight flight."""

    yaw: float = 0.0
    """Positive turns left, as for `head`."""
    lift: float = 0.0
    thrust: float = 0.0
    head: float = 0.0
    burst: bool = False
    """Whether the leg pools fire above their burst threshold."""
