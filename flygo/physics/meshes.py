"""Coloured triangle meshes, and the few shapes from which the procedural fly is made."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from flygo.arrays import FloatArray, IntArray

Material: TypeAlias = Literal["cuticle", "eye", "wing"]


@dataclass(frozen=True)
class Surface:
    vertices: FloatArray
    """[n, 3], cm."""
    faces: IntArray
    """[m, 3], anticlockwise from outside."""
    colours: FloatArray
    """[n, 4], sRGB and opacity from 0 to 1."""
    material: Material = "cuticle"

    def mirror_sideways(self) -> "Surface":
        """Return the reflection in the fly's sagittal plane."""
        return replace(self, vertices=self.vertices * (1, -1, 1), faces=self.faces[:, ::-1])

    def paint_vertices(self, compute_colours: Callable[[FloatArray], FloatArray]) -> "Surface":
        return replace(self, colours=compute_colours(self.vertices))

    def with_material(self, material: Material) -> "Surface":
        return replace(self, material=material)

    def compute_normals(self) -> FloatArray:
        a, b, c = self.vertices[self.faces.T]
        sums = np.zeros_like(self.vertices)
        np.add.at(sums, self.faces, np.cross(b - a, c - a)[:, None])
        sums[~sums.any(axis=1)] = (0, 0, 1)
        return normalise_vectors(sums)


Skin: TypeAlias = dict[str, list[Surface]]
"""The surfaces of each part, in the skeleton's frame."""


def normalise_vectors(vectors: ArrayLike) -> FloatArray:
    """Scale each vector along the last axis to length 1. A zero vector stays zero."""
    array = np.asarray(vectors, float)
    scaled: FloatArray = array / np.maximum(np.linalg.norm(array, axis=-1, keepdims=True), 1e-300)
    return scaled


def create_surface(vertices: FloatArray, faces: IntArray, colour: ArrayLike) -> Surface:
    return Surface(vertices, faces, np.tile(np.asarray(colour, float), (len(vertices), 1)))


def merge_surfaces(surfaces: Iterable[Surface]) -> Surface:
    """Return one surface from several of the same material."""
    parts = list(surfaces)
    starts = np.cumsum([0] + [len(surface.vertices) for surface in parts])
    return Surface(
        np.concatenate([surface.vertices for surface in parts]),
        np.concatenate([surface.faces + start for surface, start in zip(parts, starts, strict=False)]),
        np.concatenate([surface.colours for surface in parts]),
        parts[0].material,
    )


def blend_colours(first: ArrayLike, second: ArrayLike, fraction: FloatArray) -> FloatArray:
    """Return, for each fraction, a colour from `first` at 0 or less to `second` at 1 or more."""
    weight = np.clip(fraction, 0, 1)[:, None]
    colours: FloatArray = np.asarray(first) * (1 - weight) + np.asarray(second) * weight
    return colours


def sample_spline(points: ArrayLike, count: int) -> FloatArray:
    """Return `count` points on a Catmull-Rom spline through `points`, which may have any number of columns."""
    knots = np.asarray(points, float)
    slopes = np.gradient(knots, axis=0)
    along = np.linspace(0, len(knots) - 1, count)
    span = np.minimum(along.astype(int), len(knots) - 2)
    t = (along - span)[:, None]
    eased = t * t * (3 - 2 * t)
    bend = t * (1 - t) * (slopes[span] * (1 - t) - slopes[span + 1] * t)
    sampled: FloatArray = knots[span] * (1 - eased) + knots[span + 1] * eased + bend
    return sampled


def loft_rings(rings: FloatArray, colour: ArrayLike) -> Surface:
    """Join closed rings [rings, sides, 3], each of which runs anticlockwise when seen from the next."""
    count, sides, _ = rings.shape
    current = np.arange((count - 1) * sides).reshape(count - 1, sides)
    adjacent = np.roll(current, -1, axis=1)
    faces = np.stack([current, adjacent, adjacent + sides, current, adjacent + sides, current + sides], axis=-1)
    return create_surface(rings.reshape(-1, 3), faces.reshape(-1, 3), colour)


def create_tube(path: ArrayLike, radii: ArrayLike, colour: ArrayLike, sides: int = 8) -> Surface:
    centres = np.asarray(path, float)
    along = normalise_vectors(np.gradient(centres, axis=0))
    across = normalise_vectors(np.cross(along, np.eye(3)[np.abs(along).max(axis=0).argmin()]))
    angles = np.linspace(0, 2 * np.pi, sides, endpoint=False)[:, None]
    circle = np.cos(angles) * across[:, None] + np.sin(angles) * np.cross(along, across)[:, None]
    return loft_rings(centres[:, None] + np.reshape(radii, (-1, 1, 1)) * circle, colour)


def create_hull(sections: ArrayLike, colour: ArrayLike, rings: int = 40, sides: int = 32) -> Surface:
    """Return a smooth body along x, from rows of x, the centre's z, half-width and half-height in ascending x."""
    x, z, width, height = sample_spline(sections, rings).T[:, :, None]
    angles = np.linspace(0, 2 * np.pi, sides, endpoint=False)
    return loft_rings(np.stack(np.broadcast_arrays(x, width * np.cos(angles), z + height * np.sin(angles)), -1), colour)


def create_ellipsoid(centre: ArrayLike, semi_axes: ArrayLike, colour: ArrayLike, detail: int = 10) -> Surface:
    latitude = np.linspace(-1, 1, detail + 1) * (np.pi / 2 - 1e-3)
    sections = np.stack([np.sin(latitude), 0 * latitude, np.cos(latitude), np.cos(latitude)], axis=-1)
    sphere = create_hull(sections, colour, detail + 1, detail + 4)
    return replace(sphere, vertices=sphere.vertices * np.asarray(semi_axes) + np.asarray(centre))


def create_bristle(
    root: ArrayLike, direction: ArrayLike, radius: float, colour: ArrayLike, bend: Sequence[float]
) -> Surface:
    """Return a tapering hair that starts along `direction` and whose tip is displaced by `bend`."""
    along = np.linspace(0, 1, 4)[:, None]
    path = np.asarray(root) + along * np.asarray(direction) + along**2 * np.asarray(bend)
    return create_tube(path, radius * (1 - 0.9 * along), colour, sides=4)


def create_hairs(roots: FloatArray, directions: FloatArray, radius: float, colour: ArrayLike) -> Surface:
    """Return short straight hairs, of three triangles each."""
    across = normalise_vectors(np.cross(directions, (0.31, 0.57, 0.76))) * radius
    other = np.cross(normalise_vectors(directions), across)
    corners = [across, -0.5 * across + 0.87 * other, -0.5 * across - 0.87 * other, directions]
    faces = 4 * np.arange(len(roots))[:, None, None] + np.array([[0, 1, 3], [1, 2, 3], [2, 0, 3]])
    return create_surface((roots[:, None] + np.stack(corners, axis=1)).reshape(-1, 3), faces.reshape(-1, 3), colour)
