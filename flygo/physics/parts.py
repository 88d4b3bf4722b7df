"""The names of a fly's moving parts and joints, which are flybody's, and the frame in which it hovers."""

import math

import numpy as np

SIDES = ("left", "right")
LEGS = tuple(f"{segment}_{side}" for segment in ("T1", "T2", "T3") for side in SIDES)
LEG_SEGMENTS = ("coxa", "femur", "tibia", "tarsus")
WINGS = tuple(f"wing_{side}" for side in SIDES)
PARTS = ("thorax", "head", *WINGS, *(f"{segment}_{leg}" for leg in LEGS for segment in LEG_SEGMENTS))
"""In the order of the streamed poses and of the mesh's bones."""

NECK_JOINT = "head_abduct"
WING_JOINTS = tuple(f"wing_{axis}_{side}" for side in SIDES for axis in ("yaw", "roll", "pitch"))
LEG_JOINT_KINDS = ("coxa_abduct", "coxa_twist", "coxa", "femur_twist", "femur", "tibia", "tarsus")
LEG_JOINTS = tuple(f"{kind}_{leg}" for leg in LEGS for kind in LEG_JOINT_KINDS)
JOINTS = (NECK_JOINT, *WING_JOINTS, *LEG_JOINTS)
"""In the order of the servos, and of the joint angles after the free joint's seven numbers."""
WING_SERVOS = slice(1, 1 + len(WING_JOINTS))
LEG_SERVOS = slice(WING_SERVOS.stop, len(JOINTS))

FOLDED_WING_RAD = (1.5, 0.7, -1.0)
"""Yaw, roll and pitch."""

HOVER_PITCH_RAD = math.radians(47.5)
_SIN, _COS = math.sin(HOVER_PITCH_RAD), math.cos(HOVER_PITCH_RAD)
HOVER_AXES = np.array([[_COS, 0, _SIN], [0, 1, 0], [-_SIN, 0, _COS]])
"""Columns: forward, left and up for a hovering fly, in the frame of its nose-up thorax."""
