"""One fly's physics: its body, its payload and the arena. Each fly has a world of its own."""

import math

import mujoco
import numpy as np

from flygo.arrays import BoolArray, FloatArray
from flygo.physics import mujoco_binding, stances, wingbeat_kernel
from flygo.physics.aerodynamics import CONTROLLED_COMPONENTS
from flygo.physics.arena import Arena
from flygo.physics.parts import HOVER_AXES, JOINTS, LEG_SERVOS, LEGS, SIDES, WING_SERVOS
from flygo.physics.payload import Payload, add_payload
from flygo.physics.pose import FLY_BODIES, SCALAR_LAST, STROKE_SAMPLE_COUNT, Pose, get_body_transforms
from flygo.physics.registry import Body
from flygo.physics.rig import PHYSICS, add_fly, create_world_spec
from flygo.physics.scene import Scene, add_scene
from flygo.physics.skeleton import MassProperties, to_vector
from flygo.physics.stabiliser import FLIGHT_STATE
from flygo.physics.wingbeat import BEAT_S, STEPS_PER_BEAT

BEATS_PER_PERIOD = 4
PERIOD_S = BEATS_PER_PERIOD * BEAT_S
"""The control period: the interval between two motor commands."""

_STROKE_STEPS = np.arange(STROKE_SAMPLE_COUNT) * STEPS_PER_BEAT // STROKE_SAMPLE_COUNT


class World:
    def __init__(self, body: Body, arena: Arena, side: int) -> None:
        self.body, self.arena, self.side = body, arena, side
        spec = create_world_spec()
        add_scene(spec, arena)
        add_fly(spec, body.skeleton)
        add_payload(spec, arena)
        self.model = spec.compile()
        self.data = data = mujoco.MjData(self.model)
        self.scene = Scene(self.model, data, arena)
        self.payload = Payload(self.model, data, arena, side)

        self._flight_records = np.zeros(1, FLIGHT_STATE)
        self.flight = self._flight_records.view(np.recarray)[0]
        """The stabiliser's commands and measurements: a record of type FLIGHT_STATE."""
        self._stances = np.array(body.stances)
        self._stroke = np.zeros((STEPS_PER_BEAT, 4, 4))
        self._claw_geoms = np.array([self.model.geom(f"claw_{leg}").id for leg in LEGS])
        self._step_addresses = mujoco_binding.get_step_addresses(self.model, data)
        self._views = wingbeat_kernel.DataViews(
            wing_targets=data.ctrl[WING_SERVOS],
            leg_targets=data.ctrl[LEG_SERVOS],
            velocities=data.qvel,
            warnings=data.warning.number,
            centre_of_mass=data.subtree_com[FLY_BODIES.start],
            thorax_axes=data.xmat[FLY_BODIES.start].reshape(3, 3),
            payload_position=self.payload.position,
            quaternions=data.xquat[FLY_BODIES][:4],
        )
        self.reset_state()
        self.advance_beats(0)  # Compile the kernel now, rather than in the first flight.

    def reset_state(self) -> None:
        """Put the fly on its perch and the payload on its supply. The played stones stay."""
        data, flight, table = self.data, self.flight, self.body.control_table
        mujoco.mj_resetData(self.model, data)
        stances.set_stance(data, 0.0, self._stances[0])
        half_heading = self.arena.get_perch_heading(self.side) / 2
        data.qpos[:3] += self.arena.get_perch_position(self.side)
        data.qpos[3:7] = math.cos(half_heading), 0, 0, math.sin(half_heading)
        self.payload.reset_position()

        self._flight_records[:] = 0
        flight.trim = flight.controls = table.trim_rad
        flight.trim_lift = table.mass_properties.mass_g * PHYSICS.gravity_cm_s2
        control_matrix = np.array(table.by_control).T[CONTROLLED_COMPONENTS]
        flight.controls_by_wrench[:, CONTROLLED_COMPONENTS] = np.linalg.inv(control_matrix)
        flight.wrench_by_motion = table.by_motion
        self.set_load_model(is_loaded=False)
        mujoco.mj_fwdPosition(self.model, data)
        flight.position = flight.target = self._views.centre_of_mass
        flight.axes = (self._views.thorax_axes @ HOVER_AXES).T
        self._stroke[:] = self._views.quaternions

    def advance_beats(self, beat_count: int = BEATS_PER_PERIOD) -> bool:
        """Return False if the simulation diverged, after which the world must be reset."""
        return wingbeat_kernel.simulate_beats(
            self._flight_records, self._views, self._stances, self._stroke, self._step_addresses, beat_count
        )

    def reset_stabiliser(self) -> None:
        """Set the stabiliser's target to the present pose, and clear its commands and integrators."""
        flight = self.flight
        flight.target, flight.controls = flight.position, flight.trim
        flight.heading = math.atan2(-flight.axes[1, 0], flight.axes[1, 1])
        flight.command_velocity = flight.target_velocity = flight.target_acceleration = 0
        flight.command_yaw_rate = flight.yaw_rate = flight.position_error_sum = flight.attitude_error_sum = 0

    def set_load_model(self, is_loaded: bool) -> None:
        """Include the payload, at its present offset, in the stabiliser's mass model or not. This exerts no force."""
        flight, unloaded = self.flight, self.body.control_table.mass_properties
        total = unloaded
        if is_loaded:
            centre = unloaded.centre + flight.axes @ (flight.payload_position - flight.position)
            payload = MassProperties(self.arena.stone_mass_g, to_vector(centre), self.payload.inertia)
            total = MassProperties.combine_bodies([unloaded, payload])
        flight.mass, flight.inertia = total.mass_g, np.reshape(total.inertia, (3, 3))
        flight.load_shift = np.subtract(total.centre, unloaded.centre)

    def set_adhesion(self, is_on: bool) -> None:
        self.data.ctrl[len(JOINTS) :] = is_on

    def set_head_angle(self, angle_rad: float) -> None:
        self.data.ctrl[0] = angle_rad

    def get_claw_contacts(self) -> BoolArray:
        """Return whether anything is within each claw's reach, bool[leg_count]."""
        contacts: BoolArray = (self.data.contact.geom.reshape(-1, 1) == self._claw_geoms).any(axis=0)
        return contacts

    def get_claw_offset(self) -> FloatArray:
        """Return the vector from the centre of mass to the centre of the claws, in a hover at the present heading."""
        claw_centre = stances.STANCE.grasp_centre_cm, 0, -stances.STANCE.grasp_height_cm
        forward, left, up = np.subtract(claw_centre, self.body.control_table.mass_properties.centre)
        cosine, sine = math.cos(self.flight.heading), math.sin(self.flight.heading)
        return np.array([forward * cosine - left * sine, forward * sine + left * cosine, up])

    def get_eye_poses(self) -> tuple[FloatArray, FloatArray]:
        """Return the eyes' positions, float[2, 3], and the head's rotation, whose columns are level in a hover."""
        positions = np.array([self.data.site(f"eye_{side}").xpos for side in SIDES])
        return positions, self.data.body("head").xmat.reshape(3, 3) @ HOVER_AXES

    def get_pose(self) -> Pose:
        stroke = np.zeros((2, STROKE_SAMPLE_COUNT, 4))
        for sample, (thorax, _, *wings) in enumerate(self._stroke[_STROKE_STEPS]):
            inverse = thorax * (1, -1, -1, -1)
            for side, wing in enumerate(wings):
                mujoco.mju_mulQuat(stroke[side, sample], inverse, wing)
        transforms = get_body_transforms(self.data, slice(FLY_BODIES.start, FLY_BODIES.stop + 1))
        beating = wingbeat_kernel.compute_smoothstep(self.flight.launch_progress, wingbeat_kernel.WING_START, 1.0)
        return Pose(transforms[:-1], transforms[-1], stroke[..., SCALAR_LAST].astype(np.float32), beating)
