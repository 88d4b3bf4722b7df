"""Measures, on a tethered fly, how the aerodynamic wrench depends on each wing control and each velocity."""

import msgspec
import mujoco
import numpy as np

from flygo.arrays import FloatArray
from flygo.physics import stances
from flygo.physics.parts import HOVER_AXES, LEG_SERVOS, WING_SERVOS
from flygo.physics.rig import PHYSICS, compile_isolated_fly
from flygo.physics.skeleton import MassProperties, Skeleton, Vector, to_vector
from flygo.physics.wingbeat import CONTROLS, STEPS_PER_BEAT, set_wing_targets

CONTROLLED_COMPONENTS = [0, 2, 3, 4, 5]
"""The wrench components that are controlled. Lateral force is coupled to roll, and is produced by banking."""

_CONTROL_STEP_RAD = 0.02
_MOTION_STEP = 4.0
_SETTLING_BEATS, _MEASURED_BEATS = 3, 2
_TETHER_ARMATURE = 1e6


class ControlTable(msgspec.Struct, frozen=True, rename={"mass_properties": "lump"}):
    """A wrench is force (dyn) and torque (dyn cm) about the centre of mass: beat means, in the hover frame."""

    trim_rad: Vector
    """The controls with which the fly hovers."""
    by_control: tuple[Vector, ...]
    """The change in wrench for a radian of each control."""
    by_motion: tuple[Vector, ...]
    """The change in wrench for 1 cm/s forward, leftward and upward, and for 1 rad/s of turning left."""
    mass_properties: MassProperties
    """The whole fly in mid-stroke, in the hover frame, with its centre measured from the thorax."""


def measure_control_table(skeleton: Skeleton, grasp: FloatArray) -> ControlTable:
    """`grasp` holds the leg angles of flight."""
    tether = _Tether(skeleton, grasp)
    hover_wrench = np.array([0, 0, skeleton.mass_g * PHYSICS.gravity_cm_s2, 0, 0, 0])
    trim = np.array([1.0, 0, 0, 0, 0])
    steps = _CONTROL_STEP_RAD * np.eye(len(CONTROLS))
    for _ in range(2):
        jacobian = np.array([tether.measure_wrench(trim + step) - tether.measure_wrench(trim - step) for step in steps])
        jacobian /= 2 * _CONTROL_STEP_RAD
        trim += np.linalg.solve(
            jacobian.T[CONTROLLED_COMPONENTS], (hover_wrench - tether.measure_wrench(trim))[CONTROLLED_COMPONENTS]
        )
    drag = [
        (tether.measure_wrench(trim, motion) - tether.measure_wrench(trim, -motion)) / (2 * _MOTION_STEP)
        for motion in _MOTION_STEP * np.eye(4)
    ]
    return ControlTable(
        to_vector(trim),
        tuple(map(to_vector, jacobian)),
        tuple(map(to_vector, drag)),
        tether.measure_mass_properties(trim),
    )


class _Tether:
    """A fly whose root has so much armature that its wings cannot change its velocity."""

    def __init__(self, skeleton: Skeleton, grasp: FloatArray) -> None:
        self.model, self.data = compile_isolated_fly(skeleton)
        self.model.dof_armature[:6] = _TETHER_ARMATURE
        self.grasp = grasp

    def measure_wrench(self, controls: FloatArray, motion: FloatArray | None = None) -> FloatArray:
        model, data = self.model, self.data
        self._set_pose(controls, stroke=1.0)
        if motion is not None:
            data.qvel[:6] = (*motion[:3], *HOVER_AXES[:, 2] * motion[3])
        targets, thorax = data.ctrl[WING_SERVOS], data.body("thorax")
        total = np.zeros(6)
        for step in range(-_SETTLING_BEATS * STEPS_PER_BEAT, _MEASURED_BEATS * STEPS_PER_BEAT):
            set_wing_targets(targets, controls, step, 1.0, 1.0)
            mujoco.mj_step(model, data)
            if step >= 0:
                to_hover = (thorax.xmat.reshape(3, 3) @ HOVER_AXES).T
                force, lever_arm = to_hover @ data.qfrc_fluid[:3], to_hover @ (thorax.subtree_com - thorax.xpos)
                total += (*force, *(data.qfrc_fluid[3:6] @ HOVER_AXES - np.cross(lever_arm, force)))
        return total / (_MEASURED_BEATS * STEPS_PER_BEAT)

    def measure_mass_properties(self, controls: FloatArray) -> MassProperties:
        model, data = self.model, self.data
        self._set_pose(controls, stroke=0.0)
        mujoco.mj_kinematics(model, data)
        centres, axes = data.xipos - data.qpos[:3], data.ximat.reshape(-1, 3, 3)
        return MassProperties.combine_bodies(
            list(map(MassProperties.from_principal_axes, model.body_mass, centres, model.body_inertia, axes))
        )

    def _set_pose(self, controls: FloatArray, stroke: float) -> None:
        mujoco.mj_resetData(self.model, self.data)
        stances.set_stance(self.data, 1.0, self.grasp)
        self.data.ctrl[LEG_SERVOS] = self.grasp
        set_wing_targets(self.data.qpos[stances.JOINT_ANGLES][WING_SERVOS], controls, 0, 1.0, stroke)
