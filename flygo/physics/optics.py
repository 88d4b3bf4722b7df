"""Compound eyes: each ommatidium's rays, and the brightness that they sample.

Directions are unit vectors in the head's frame: x forward, y left, z up.
"""

import math
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, Self

import mujoco
import numpy as np

from flygo.arrays import FloatArray
from flygo.physics.arena import Arena
from flygo.physics.scene import SCENE_GROUP, STONE_COLOURS, Scene


@dataclass(frozen=True)
class OpticsSettings:
    ray_count: int = 6
    """For each ommatidium."""
    sample_radius: float = 0.35
    """Of the distance between neighbouring ommatidia."""
    acute_angle_deg: float = 3.0
    """Between neighbours at the centre of the eye."""
    angle_doubling_radius: float = 16.0
    """This many ommatidia from the centre."""
    forward_tilt_deg: float = 10.0
    """The eye's axis points down, but for this tilt and the next."""
    outward_tilt_deg: float = 12.0
    sensitivity: tuple[float, float, float] = (0.0, 0.5, 0.5)
    """To red, green and blue. Flies hardly see red."""
    sky_brightness: float = 0.8
    eye_offset_cm: tuple[float, float, float] = (0.07, 0.022, 0.09)
    """Roughly, from a hovering fly's centre of mass to its left eye."""
    viewpoint_tolerance_cm: float = 0.35
    """A visual sample may be taken in flight within this distance of its viewpoint."""
    screen_half_angle_deg: float = 50.0
    """Half the angle that a tethered fly's screen subtends."""


OPTICS = OpticsSettings()
LEFT, RIGHT = 0, 1
_ONLY_SCENE = (np.arange(mujoco.mjNGROUP) == SCENE_GROUP).astype(np.uint8)


class HeadPose(NamedTuple):
    positions: FloatArray
    """Of the left and the right eye, in cm."""
    rotation: FloatArray
    """Its columns point forward, left and up."""


class Viewpoint(NamedTuple):
    """The pose in which a fly hovers for one visual sample."""

    position_cm: FloatArray
    heading_rad: float

    def get_head_pose(self) -> HeadPose:
        """Return the head pose of a fly that hovers exactly there."""
        rotation = compute_rotation_matrix(np.array([0, 0, self.heading_rad]))
        offsets = np.array(OPTICS.eye_offset_cm) * [(1, 1, 1), (1, -1, 1)]
        return HeadPose(self.position_cm + offsets @ rotation.T, rotation)

    def is_near(self, head: HeadPose) -> bool:
        return bool(
            np.linalg.norm(head.positions - self.get_head_pose().positions, axis=1).max()
            < OPTICS.viewpoint_tolerance_cm
        )


def compute_rotation_matrix(vector_rad: FloatArray) -> FloatArray:
    """Return the matrix that rotates about `vector_rad` by its length."""
    quaternion, matrix = np.array([1.0, 0, 0, 0]), np.empty(9)
    mujoco.mju_quatIntegrate(quaternion, np.asarray(vector_rad, float), 1.0)
    mujoco.mju_quat2Mat(matrix, quaternion)
    return matrix.reshape(3, 3)


def compute_brightness(colours: FloatArray) -> FloatArray:
    """Return brightness from 0 to 1, for colours whose last axis starts with red, green and blue."""
    brightness: FloatArray = (colours[..., :3] * OPTICS.sensitivity).sum(axis=-1)
    return brightness


@cache
def get_point_darkness() -> FloatArray:
    """Return the darkness of an empty point, a black stone and a white one, float[3]."""
    wood = Scene.from_arena(Arena(size=1)).model.geom("board").rgba
    return 1 - compute_brightness(np.vstack((wood, STONE_COLOURS[1:])))


@dataclass(frozen=True, eq=False)
class Eye:
    side: int
    rays: FloatArray
    """float[ommatidium_count, ray_count, 3]."""
    frame: FloatArray
    """Its rows are the lattice's x and y, and the eye's axis."""

    @classmethod
    def from_lattice(cls, side: int, lattice: FloatArray) -> Self:
        """`lattice` holds each ommatidium's x (to the right) and y (ahead), with neighbours 1 apart."""
        ring = np.exp(2j * np.pi * (np.arange(OPTICS.ray_count) + 0.5) / OPTICS.ray_count)
        positions = (lattice[:, 0] + 1j * lattice[:, 1])[:, None] + OPTICS.sample_radius * ring
        radius, bearing = np.abs(positions), np.angle(positions)
        off_axis = (
            math.radians(OPTICS.acute_angle_deg) * radius * (1 + (radius / OPTICS.angle_doubling_radius) ** 2 / 3)
        )
        radial = np.sin(off_axis)
        local = np.stack([radial * np.cos(bearing), radial * np.sin(bearing), np.cos(off_axis)], axis=-1)
        outward = OPTICS.outward_tilt_deg if side == LEFT else -OPTICS.outward_tilt_deg
        straight_down = np.array([(0, -1, 0), (1, 0, 0), (0, 0, -1)])
        frame = straight_down @ compute_rotation_matrix(np.radians([outward, -OPTICS.forward_tilt_deg, 0])).T
        return cls(side, local @ frame, frame)

    def rotate_rays(self, rotation: FloatArray) -> Self:
        return type(self)(self.side, self.rays @ rotation.T, self.frame @ rotation.T)

    @property
    def axis(self) -> FloatArray:
        axis: FloatArray = self.frame[2]
        return axis

    def get_world_rays(self, head: HeadPose) -> tuple[FloatArray, FloatArray]:
        """Return the eye's position and its rays, in the world's frame."""
        return head.positions[self.side], self.rays @ head.rotation.T

    def sample_scene(self, scene: Scene, head: HeadPose) -> FloatArray:
        """Return brightness, float[ommatidium_count]. Rays pass through the fly's own body."""
        origin, rays = self.get_world_rays(head)
        count = rays.size // 3
        geoms, distances = np.empty(count, np.int32), np.empty(count)
        mujoco.mj_multiRay(
            scene.model, scene.data, pnt=origin, vec=rays.ravel(), geomgroup=_ONLY_SCENE, flg_static=True,
            bodyexclude=-1, geomid=geoms, dist=distances, normal=None, nray=count, cutoff=mujoco.mjMAXVAL,
        )  # fmt: skip
        # A ray that hits nothing has geom -1, which picks the sky.
        geom_brightness = np.append(compute_brightness(scene.model.geom_rgba), OPTICS.sky_brightness)
        brightness: FloatArray = geom_brightness[geoms].reshape(-1, OPTICS.ray_count).mean(axis=1)
        return brightness

    def sample_screen(self, image: FloatArray, sway_rad: FloatArray) -> FloatArray:
        """Return brightness, float[ommatidium_count], facing a square `image` on a background of its mean."""
        right, up, depth = np.moveaxis(self.rays @ (compute_rotation_matrix(sway_rad) @ self.frame).T, -1, 0)
        half_width = math.tan(math.radians(OPTICS.screen_half_angle_deg)) * np.maximum(depth, 1e-6)
        rows, columns = (np.floor((1 + offset / half_width) / 2 * len(image)) for offset in (-up, right))
        padded = np.pad(image, 1, constant_values=image.mean())
        rows, columns = (np.clip(index + 1, 0, len(padded) - 1).astype(int) for index in (rows, columns))
        brightness: FloatArray = padded[rows, columns].mean(axis=1)
        return brightness
