"""The skeleton of the procedural fly, which has flybody's joint names and masses and needs no download."""

import numpy as np

from flygo.arrays import FloatArray
from flygo.physics.meshes import normalise_vectors
from flygo.physics.parts import HOVER_AXES, LEG_SEGMENTS, LEGS, NECK_JOINT, SIDES
from flygo.physics.skeleton import Aerofoil, Joint, Link, MassProperties, Skeleton, to_vector

NECK = np.array([0.056, 0.0, -0.003])
LEFT_EYE = np.array([0.076, 0.026, 0.001])
LEFT_WING_HINGE = np.array([-0.007, 0.042, 0.012])
LEFT_LEG_POINTS = {
    "T1": [(0.031, 0.017, -0.028), (0.046, 0.022, -0.066), (0.075, 0.072, -0.038), (0.098, 0.09, -0.088),
           (0.135, 0.112, -0.128)],
    "T2": [(-0.004, 0.018, -0.042), (-0.006, 0.026, -0.066), (0.002, 0.098, -0.036), (0.004, 0.128, -0.094),
           (0.004, 0.184, -0.128)],
    "T3": [(-0.026, 0.017, -0.038), (-0.035, 0.025, -0.063), (-0.076, 0.086, -0.036), (-0.108, 0.106, -0.096),
           (-0.164, 0.132, -0.128)],
}  # fmt: skip
"""Hip, trochanter, knee, ankle and claw tip of the standing fly."""

_THORAX_G, _ABDOMEN_G, _HEAD_G, _WING_G = 3.4e-4, 3.815e-4, 1.499e-4, 8e-6
_LEG_SEGMENTS_G = (4.6e-6, 7.6e-6, 2.8e-6, 1.2e-6)
_WING_CENTRE_FROM_HINGE = np.array([-0.039, 0.148, 0.0])
_WING_SEMI_AXES = np.array([0.055, 0.114, 0.0005])


def create_skeleton() -> Skeleton:
    thorax = _compute_ellipsoid_mass(_THORAX_G, (0.0, 0, -0.003), (0.056, 0.043, 0.047))
    abdomen = _compute_ellipsoid_mass(_ABDOMEN_G, (-0.105, 0, -0.016), (0.078, 0.043, 0.04))
    head = _compute_ellipsoid_mass(_HEAD_G, (0.075, 0, -0.003), (0.024, 0.043, 0.034))
    links = [
        Link("thorax", None, (0.0, 0.0, 0.0), MassProperties.combine_bodies([thorax, abdomen])),
        Link("head", "thorax", to_vector(NECK), head, (Joint(NECK_JOINT, (0.0, 0.0, 1.0), (-0.2, 0.2)),)),
        *map(_create_wing_link, SIDES),
        *(link for leg in LEGS for link in _create_leg_links(leg)),
    ]
    return Skeleton(
        tuple(links),
        tuple(
            Aerofoil(to_vector(_get_wing_centre(side)), (1.0, 0.0, 0.0, 0.0), to_vector(_WING_SEMI_AXES))
            for side in SIDES
        ),
        tuple(to_vector(_get_leg_points(leg)[-1]) for leg in LEGS),
        tuple(to_vector(LEFT_EYE * _get_mirror_signs(side)) for side in SIDES),
    )


def _get_mirror_signs(side: str) -> FloatArray:
    return np.array([1.0, 1.0 if side == "left" else -1.0, 1.0])


def _create_hinge(name: str, left_axis: FloatArray, side: str, range_rad: tuple[float, float]) -> Joint:
    """Return a joint whose angle has the same sign convention on both sides."""
    return Joint(
        name, to_vector(normalise_vectors(left_axis) * _get_mirror_signs(side) * _get_mirror_signs(side)[1]), range_rad
    )


def _compute_ellipsoid_mass(mass_g: float, centre: tuple[float, ...], semi_axes: tuple[float, ...]) -> MassProperties:
    squares = np.square(semi_axes)
    return MassProperties.from_principal_axes(mass_g, centre, mass_g * (squares.sum() - squares) / 5, np.eye(3))


def _get_wing_centre(side: str) -> FloatArray:
    centre: FloatArray = (LEFT_WING_HINGE + _WING_CENTRE_FROM_HINGE) * _get_mirror_signs(side)
    return centre


def _create_wing_link(side: str) -> Link:
    forward, left, up = HOVER_AXES.T
    joints = (
        _create_hinge(f"wing_yaw_{side}", up, side, (-1.5, 1.5)),
        _create_hinge(f"wing_roll_{side}", -forward, side, (-1.0, 1.5)),
        _create_hinge(f"wing_pitch_{side}", -left, side, (-1.3, 2.9)),
    )
    mass_properties = _compute_ellipsoid_mass(_WING_G, to_vector(_get_wing_centre(side)), to_vector(_WING_SEMI_AXES))
    return Link(f"wing_{side}", "thorax", to_vector(LEFT_WING_HINGE * _get_mirror_signs(side)), mass_properties, joints)


def _get_leg_points(leg: str) -> FloatArray:
    pair, side = leg.split("_")
    points: FloatArray = np.array(LEFT_LEG_POINTS[pair]) * _get_mirror_signs(side)
    return points


def _create_leg_links(leg: str) -> list[Link]:
    pair, side = leg.split("_")
    coxa, femur, tibia, _ = np.diff(LEFT_LEG_POINTS[pair], axis=0)
    flex = np.cross(femur, tibia)
    hinges = (
        {"coxa_abduct": (np.cross(coxa, flex), 0.8), "coxa_twist": (coxa, 0.8), "coxa": (flex, 0.8)},
        {"femur_twist": (femur, 0.8), "femur": (flex, 1.7)},
        {"tibia": (flex, 1.2)},
        {"tarsus": (flex, 1.0)},
    )
    points = _get_leg_points(leg)
    links: list[Link] = []
    for index, segment in enumerate(LEG_SEGMENTS):
        span = points[index + 1] - points[index]
        mass_g = _LEG_SEGMENTS_G[index]
        rod = mass_g * ((span @ span * np.eye(3) - np.outer(span, span)) / 12 + 1e-5 * np.eye(3))
        joints = [
            _create_hinge(f"{kind}_{leg}", axis, side, (-limit, limit)) for kind, (axis, limit) in hinges[index].items()
        ]
        mass_properties = MassProperties(mass_g, to_vector(points[index] + span / 2), to_vector(rod))
        parent = links[-1].name if links else "thorax"
        links.append(Link(f"{segment}_{leg}", parent, to_vector(points[index]), mass_properties, tuple(joints)))
    return links
