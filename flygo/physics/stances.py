"""Leg angles from standing to grasping, solved from the skeleton.

A fly passes through these stances before it takes off, flies in the last, and reverses them on landing.
In the last its claws lie on a circle that fits on a stone, below its centre of mass.
"""

from dataclasses import dataclass

import mujoco
import numpy as np

from flygo.arrays import FloatArray
from flygo.physics.parts import FOLDED_WING_RAD, HOVER_PITCH_RAD, LEG_JOINTS, LEG_SERVOS, LEGS, WING_SERVOS
from flygo.physics.rig import PHYSICS, compile_isolated_fly
from flygo.physics.skeleton import Skeleton

STANCE_COUNT = 9
JOINT_ANGLES = slice(7, None)
"""Where the hinges' angles are in `qpos`."""


@dataclass(frozen=True)
class StanceSettings:
    standing_height_cm: float = 0.125
    """From the ground up to the thorax."""
    grasp_height_cm: float = 0.2
    grasp_centre_cm: float = -0.01
    """Forward of the thorax."""
    grasp_radius_cm: float = 0.055
    grasp_bearings_deg: tuple[float, ...] = (32, -32, 90, -90, 148, -148)


STANCE = StanceSettings()


def solve_stances(skeleton: Skeleton) -> FloatArray:
    """Return leg angles, float[STANCE_COUNT, leg_joint_count]. In every stance all six claws are on level ground."""
    model, data = compile_isolated_fly(skeleton)
    ranges = {joint.name: joint.range_rad for link in skeleton.links for joint in link.joints}
    limits = np.array([ranges[name] for name in LEG_JOINTS]).T
    bearings = np.radians(STANCE.grasp_bearings_deg)
    grasping = STANCE.grasp_radius_cm * np.stack([np.cos(bearings), np.sin(bearings)], axis=-1)
    grasping[:, 0] += STANCE.grasp_centre_cm
    standing = np.array(skeleton.claws)[:, :2]
    stances = []
    for fraction in np.linspace(0, 1, STANCE_COUNT):
        set_stance(data, fraction, data.qpos[JOINT_ANGLES][LEG_SERVOS])
        claw_targets = np.column_stack(
            [standing + fraction * (grasping - standing), np.full(len(LEGS), PHYSICS.claw_radius_cm)]
        )
        stances.append(_solve_inverse_kinematics(model, data, claw_targets, limits))
    return np.array(stances)


def set_stance(data: mujoco.MjData, fraction: float, leg_angles: FloatArray) -> None:
    """Put the fly at the origin with its wings folded, `fraction` of the way from standing to grasping."""
    height = STANCE.standing_height_cm + fraction * (STANCE.grasp_height_cm - STANCE.standing_height_cm)
    half_pitch = fraction * HOVER_PITCH_RAD / 2
    data.qpos[:7] = (0, 0, height, np.cos(half_pitch), 0, -np.sin(half_pitch), 0)
    data.qpos[JOINT_ANGLES][WING_SERVOS] = FOLDED_WING_RAD * 2
    data.qpos[JOINT_ANGLES][LEG_SERVOS] = leg_angles


def _solve_inverse_kinematics(
    model: mujoco.MjModel, data: mujoco.MjData, claw_targets: FloatArray, limits: FloatArray
) -> FloatArray:
    """Return the leg angles that put the claws on `claw_targets`, float[6, 3], by damped least squares."""
    angles = data.qpos[JOINT_ANGLES][LEG_SERVOS]
    claws = [model.geom(f"claw_{leg}").id for leg in LEGS]
    jacobian = np.zeros((len(LEGS), 3, model.nv))
    for _ in range(60):
        mujoco.mj_kinematics(model, data)
        mujoco.mj_comPos(model, data)
        for rows, claw in zip(jacobian, claws, strict=True):
            mujoco.mj_jacGeom(model, data, rows, None, claw)
        leg_jacobian = jacobian.reshape(-1, model.nv)[:, -len(LEG_JOINTS) :]
        error = (claw_targets - data.geom_xpos[claws]).ravel()
        step = leg_jacobian.T @ np.linalg.solve(leg_jacobian @ leg_jacobian.T + 2e-4 * np.eye(len(error)), error)
        angles[:] = np.clip(angles + step, *limits)
    return np.array(angles)
