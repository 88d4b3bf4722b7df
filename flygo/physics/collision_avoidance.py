"""Keeps two airborne flies apart, seen from above. It is engineered: no neuron takes part.

The closing speed is limited in proportion to the distance beyond a separation radius. The fly without priority uses
the larger radius, so the other can always push it aside and the two cannot block each other.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from flygo.arrays import FloatArray


@dataclass(frozen=True)
class AvoidanceSettings:
    yielding_radius_cm: float = 1.1
    priority_radius_cm: float = 0.8
    """A fly's wingspan is about 0.6 cm."""
    gain_per_s: float = 6.0
    """The permitted closing speed for each cm beyond the radius."""
    detour_fraction: float = 0.7
    """Of the closing speed that is removed, the part that becomes speed around the other fly."""
    max_speed_cm_s: float = 9.0


AVOIDANCE = AvoidanceSettings()


class TrafficState(NamedTuple):
    """What each fly knows of both."""

    position: FloatArray
    velocity: FloatArray
    is_committed: bool
    """Whether it is too low to move sideways: taking off, landing, grasping or releasing."""
    priority: tuple[int, ...]
    """The greater tuple has right of way."""


def limit_velocity(velocity: FloatArray, own: TrafficState, other: TrafficState) -> FloatArray:
    """Return the commanded `velocity`, float[3], changed as far as is needed to keep clear of `other`."""
    offset = own.position[:2] - other.position[:2]
    distance = math.hypot(*offset)
    if own.is_committed or distance == 0:
        return velocity
    must_yield = other.is_committed or other.priority > own.priority
    radius = AVOIDANCE.yielding_radius_cm if must_yield else AVOIDANCE.priority_radius_cm
    normal = offset / distance
    excess_speed = normal @ (other.velocity[:2] - velocity[:2]) - AVOIDANCE.gain_per_s * (distance - radius)
    if excess_speed <= 0:
        return velocity
    tangent = np.array([-normal[1], normal[0]])
    tangent *= math.copysign(1, tangent @ (velocity[:2] - other.velocity[:2]))
    horizontal = velocity[:2] + excess_speed * (normal + AVOIDANCE.detour_fraction * tangent)
    horizontal /= max(1.0, math.hypot(*horizontal) / AVOIDANCE.max_speed_cm_s)
    # A descent would commit the fly next to the other one.
    return np.append(horizontal, max(velocity[2], 0.0))
