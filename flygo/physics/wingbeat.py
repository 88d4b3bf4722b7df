"""The wing beat: a fixed pattern of servo targets, shaped by five controls."""

import math
from typing import NamedTuple

import numpy as np

from flygo.arrays import FloatArray
from flygo.jit import compile_kernel
from flygo.physics.parts import FOLDED_WING_RAD
from flygo.physics.rig import PHYSICS

STEPS_PER_BEAT = 23
BEAT_S = STEPS_PER_BEAT * PHYSICS.timestep_s
"""217.4 beats a second, for a real fly's 218."""

CONTROLS = ("amplitude", "amplitude_difference", "bias", "tilt", "tilt_difference")
CONTROL_LIMITS_RAD = np.array([(0.6, -0.25, -0.4, -0.5, -0.3), (1.4, 0.25, 0.4, 0.5, 0.3)])


class StrokePattern(NamedTuple):
    roll_rad: float = -0.1
    mean_pitch_rad: float = 0.74
    pitch_amplitude_rad: float = 0.75
    flip_sharpness: float = 1.5
    flip_lag_rad: float = 0.25


PATTERN = StrokePattern()


@compile_kernel
def set_wing_targets(targets: FloatArray, controls: FloatArray, step: int, spread: float, stroke: float) -> None:
    """Write both wings' yaw, roll and pitch. `spread` unfolds them and `stroke` scales the amplitude, from 0 to 1."""
    phase = 2 * math.pi * step / STEPS_PER_BEAT
    sweep = stroke * math.cos(phase)
    sharpness = PATTERN.flip_sharpness
    flip = stroke * math.tanh(sharpness * math.sin(phase - PATTERN.flip_lag_rad)) / math.tanh(sharpness)
    for wing in range(2):
        side = 1 - 2 * wing
        angles = (
            controls[2] - (controls[0] + side * controls[1]) * sweep,
            PATTERN.roll_rad + (controls[3] + side * controls[4]) * sweep,
            PATTERN.mean_pitch_rad + PATTERN.pitch_amplitude_rad * flip,
        )
        for axis in range(3):
            targets[3 * wing + axis] = spread * angles[axis] + (1 - spread) * FOLDED_WING_RAD[axis]
