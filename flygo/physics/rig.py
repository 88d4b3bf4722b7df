"""Turns a skeleton into a MuJoCo fly with servos, claw adhesion and fluid forces on the wings. Units: cm, g, s."""

from dataclasses import dataclass
from enum import IntFlag

import mujoco
import numpy as np

from flygo.physics.parts import JOINTS, LEGS, NECK_JOINT, SIDES, WING_JOINTS, WINGS
from flygo.physics.skeleton import Skeleton

FLY_GROUP = 3
"""The geom group of the fly itself. The scene is in group 0."""


class CollisionBits(IntFlag):
    """Only the claws and the payload's underside collide with anything."""

    CLAWS = 1
    PAYLOAD = 2


@dataclass(frozen=True)
class PhysicsSettings:
    timestep_s: float = 2e-4
    gravity_cm_s2: float = 981.0
    air_density_g_cm3: float = 0.00128
    air_viscosity_poise: float = 0.000185
    wing_fluid_coefficients: tuple[float, ...] = (1.0, 0.5, 1.5, 1.7, 1.0)
    """Blunt, slender and angular drag, Kutta and Magnus lift: flybody's values for flight."""
    armature_g_cm2: float = 1e-6
    wing_servo: tuple[float, float] = (50.0, 0.00777)
    """Gain in dyn cm / rad and damping in dyn cm s / rad, as for the other servos."""
    neck_servo: tuple[float, float] = (0.5, 0.005)
    leg_servo: tuple[float, float] = (0.8, 0.008)
    claw_radius_cm: float = 0.002
    claw_reach_cm: float = 0.005
    """The range of a claw's adhesion."""
    claw_adhesion_dyn: float = 0.985
    friction: float = 0.6
    contact_solref: tuple[float, float] = (4e-4, 1.0)
    contact_solimp: tuple[float, ...] = (0.95, 0.99, 0.01, 0.5, 2.0)
    friction_impedance_ratio: float = 10.0
    """Below this a held stone creeps under the claws."""
    solver_iterations: int = 8
    """Of Gauss-Seidel, which for six claws takes a third of the time of Newton's method."""


PHYSICS = PhysicsSettings()


def create_world_spec(physics: PhysicsSettings = PHYSICS) -> mujoco.MjSpec:
    spec = mujoco.MjSpec()
    spec.compiler.degree = False
    spec.option.timestep = physics.timestep_s
    spec.option.gravity = (0, 0, -physics.gravity_cm_s2)
    spec.option.density = physics.air_density_g_cm3
    spec.option.viscosity = physics.air_viscosity_poise
    spec.option.cone = mujoco.mjtCone.mjCONE_ELLIPTIC
    spec.option.impratio = physics.friction_impedance_ratio
    spec.option.solver, spec.option.iterations = mujoco.mjtSolver.mjSOL_PGS, physics.solver_iterations
    spec.option.jacobian = mujoco.mjtJacobian.mjJAC_DENSE
    geom = spec.default.geom
    geom.contype = geom.conaffinity = 0
    geom.friction[0] = physics.friction
    geom.solref, geom.solimp = physics.contact_solref, physics.contact_solimp
    return spec


def add_fly(spec: mujoco.MjSpec, skeleton: Skeleton, physics: PhysicsSettings = PHYSICS) -> None:
    """The fly must be the first moving body in `spec`: its bodies, joints and servos are addressed by index."""
    bodies: dict[str | None, mujoco.MjsBody] = {None: spec.worldbody}
    for link in skeleton.links:
        origin = np.array(link.origin)
        body = bodies[link.parent].add_body(
            name=link.name, pos=origin - skeleton.get_origin(link.parent) if link.parent else origin
        )
        body.explicitinertial = True
        body.mass, body.ipos = link.mass_properties.mass_g, link.mass_properties.centre - origin
        body.fullinertia = np.array(link.mass_properties.inertia)[[0, 4, 8, 1, 2, 5]]
        if link.parent is None:
            body.add_freejoint(name="free")
        for joint in link.joints:
            damping = _get_servo_parameters(joint.name, physics)[1]
            body.add_joint(name=joint.name, axis=joint.axis, damping=damping, armature=physics.armature_g_cm2)
        bodies[link.name] = body

    for wing, aerofoil in zip(WINGS, skeleton.aerofoils, strict=True):
        bodies[wing].add_geom(
            name=f"{wing}_fluid",
            type=mujoco.mjtGeom.mjGEOM_ELLIPSOID,
            pos=aerofoil.centre - skeleton.get_origin(wing),
            quat=aerofoil.quaternion,
            size=aerofoil.semi_axes,
            group=FLY_GROUP,
            fluid_ellipsoid=1,
            fluid_coefs=physics.wing_fluid_coefficients,
        )
    for leg, tip in zip(LEGS, skeleton.claws, strict=True):
        bodies[f"tarsus_{leg}"].add_geom(
            name=f"claw_{leg}",
            pos=tip - skeleton.get_origin(f"tarsus_{leg}"),
            size=(physics.claw_radius_cm, 0, 0),
            group=FLY_GROUP,
            contype=CollisionBits.CLAWS,
            gap=physics.claw_reach_cm,
        )
    for side, eye in zip(SIDES, skeleton.eyes, strict=True):
        bodies["head"].add_site(name=f"eye_{side}", pos=eye - skeleton.get_origin("head"), group=FLY_GROUP)

    for name in JOINTS:
        servo = spec.add_actuator(name=name, target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
        servo.set_to_position(kp=_get_servo_parameters(name, physics)[0])
    for leg in LEGS:
        adhesion = spec.add_actuator(
            name=f"adhere_claw_{leg}", target=f"tarsus_{leg}", trntype=mujoco.mjtTrn.mjTRN_BODY
        )
        adhesion.set_to_adhesion(gain=physics.claw_adhesion_dyn)
        adhesion.ctrlrange = (0, 1)


def compile_isolated_fly(skeleton: Skeleton) -> tuple[mujoco.MjModel, mujoco.MjData]:
    """Return a model of the fly alone, to be posed and measured."""
    spec = create_world_spec()
    add_fly(spec, skeleton)
    model = spec.compile()
    return model, mujoco.MjData(model)


def _get_servo_parameters(joint: str, physics: PhysicsSettings) -> tuple[float, float]:
    if joint in WING_JOINTS:
        return physics.wing_servo
    return physics.neck_servo if joint == NECK_JOINT else physics.leg_servo
