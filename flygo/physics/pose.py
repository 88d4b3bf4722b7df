"""What a viewer needs to draw a fly at one instant. Positions are in cm and quaternions are x, y, z, w."""

from dataclasses import dataclass

import mujoco
import numpy as np

from flygo.arrays import FloatArray
from flygo.physics.parts import PARTS

STROKE_SAMPLE_COUNT = 8
FLY_BODIES = slice(1, 1 + len(PARTS))
SCALAR_LAST = [1, 2, 3, 0]


@dataclass(frozen=True)
class Pose:
    parts: FloatArray
    """float32[len(PARTS), 7]: position and quaternion in the world."""
    stone: FloatArray
    """float32[7]: the side's payload, at its source, carried or dropped."""
    stroke: FloatArray
    """float32[2, STROKE_SAMPLE_COUNT, 4]: each wing's quaternion relative to the thorax, over the last beat."""
    beating: float
    """From 0 with the wings still to 1 at full amplitude."""

    def to_array(self) -> FloatArray:
        """Return all fields in order, as one row of float32."""
        return np.concatenate([self.parts.ravel(), self.stone, self.stroke.ravel(), [self.beating]], dtype=np.float32)


def get_body_transforms(data: mujoco.MjData, bodies: slice) -> FloatArray:
    """Return position and quaternion, float32[body_count, 7]."""
    return np.concatenate([data.xpos[bodies], data.xquat[bodies][:, SCALAR_LAST]], axis=1, dtype=np.float32)
