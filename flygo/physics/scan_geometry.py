"""The geometry of scanning a board: viewpoints, and the points that a visual sample covers. It reads no stone."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from flygo.arrays import FloatArray, IntArray
from flygo.physics.arena import Arena
from flygo.physics.optics import OPTICS, Eye, HeadPose, Viewpoint, compute_rotation_matrix


@dataclass(frozen=True)
class ScanSettings:
    height_cm: float = 1.2
    patch_points: tuple[int, int] = (5, 8)
    """The largest patch for one visual sample: points ahead, and across."""
    min_patch_counts: tuple[int, int] = (3, 2)
    max_ray_angle_deg: float = 55.0
    """From the vertical. Beyond it, stones occlude one another."""


SCAN = ScanSettings()
NO_POINT = -1


class Coverage(NamedTuple):
    ommatidia: IntArray
    """Those that see the board and nothing else."""
    points: IntArray
    """For each of their rays, the point on which a stone would block it, or NO_POINT."""


def compute_viewpoint(target_cm: FloatArray, eyes: Sequence[Eye], side: int) -> Viewpoint:
    """Return the viewpoint at which a fly that faces away from its `side` has `target_cm` in the centre of view."""
    heading_rad = math.pi * side
    gaze = np.mean([eye.axis for eye in eyes], axis=0)
    ahead = compute_rotation_matrix(np.array([0, 0, heading_rad])) @ (
        gaze / -gaze[2] * SCAN.height_cm + (OPTICS.eye_offset_cm[0], 0, 0)
    )
    return Viewpoint(np.array([*(target_cm[:2] - ahead[:2]), SCAN.height_cm]), heading_rad)


def plan_route(arena: Arena, eyes: Sequence[Eye], side: int) -> list[Viewpoint]:
    """Return viewpoints in strips: outward along the board's left edge, back along the next strip, and so on."""
    ahead, across = (
        ((np.arange(patch_count) + 0.5) / patch_count - 0.5) * arena.size * arena.spacing_cm * (-1 if side else 1)
        for patch_count in np.maximum(SCAN.min_patch_counts, -(-arena.size // np.array(SCAN.patch_points)))
    )
    return [
        compute_viewpoint(np.array([x, y]), eyes, side)
        for strip, y in enumerate(across[::-1])
        for x in (ahead[::-1] if strip % 2 else ahead)
    ]


def compute_coverage(arena: Arena, eye: Eye, head: HeadPose) -> Coverage:
    origin, rays = eye.get_world_rays(head)
    steep_indices = np.flatnonzero(-rays[..., 2].max(axis=1) > math.cos(math.radians(SCAN.max_ray_angle_deg)))
    rays = rays[steep_indices]
    # Positions on the board are complex numbers, x + iy. A ray drifts by `slope` for each cm that it falls.
    slope = (rays[..., 0] + 1j * rays[..., 1]) / -rays[..., 2]
    intersection = complex(*origin[:2]) + slope * origin[2]
    on_board = np.maximum(np.abs(intersection.real), np.abs(intersection.imag)).max(axis=1) < arena.half_width_cm
    slope, intersection = slope[on_board], intersection[on_board]

    centre = (arena.size - 1) / 2 * (1 + 1j)
    halfway = (intersection - slope * arena.stone_height_cm / 2) / arena.spacing_cm + centre
    columns, rows = (np.clip(np.rint(coordinate), 0, arena.size - 1) for coordinate in (halfway.real, halfway.imag))
    offset = intersection - (columns + 1j * rows - centre) * arena.spacing_cm
    nearest_height = np.clip((offset * slope.conj()).real / (np.abs(slope) ** 2 + 1e-12), 0, arena.stone_height_cm)
    blocked = np.abs(offset - slope * nearest_height) < arena.stone_radius_cm
    return Coverage(steep_indices[on_board], np.where(blocked, rows * arena.size + columns, NO_POINT).astype(np.int32))
