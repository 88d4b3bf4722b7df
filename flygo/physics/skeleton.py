"""The kinematic tree and mass properties of a body, in one form for flybody and for the procedural fly.

Every position and axis is in the thorax's frame (x forward, y left, z up; cm) with all joints at zero, when the fly
stands with its wings spread sideways. Masses are in g.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import msgspec
import numpy as np

from flygo.arrays import FloatArray

Vector: TypeAlias = tuple[float, ...]


def to_vector(values: Sequence[float] | FloatArray) -> Vector:
    return tuple(float(value) for value in np.ravel(values))


@dataclass(frozen=True)
class Joint:
    name: str
    axis: Vector
    range_rad: Vector


@dataclass(frozen=True)
class MassProperties:
    mass_g: float
    centre: Vector
    inertia: Vector
    """The nine entries of the tensor about the centre, in g cm^2."""

    @staticmethod
    def from_principal_axes(
        mass_g: float, centre: Sequence[float] | FloatArray, principal: FloatArray, axes: FloatArray
    ) -> "MassProperties":
        """`principal` holds the principal moments, float[3], and the columns of `axes` their directions."""
        return MassProperties(float(mass_g), to_vector(centre), to_vector(axes * principal @ axes.T))

    @staticmethod
    def combine_bodies(bodies: Sequence["MassProperties"]) -> "MassProperties":
        masses = np.array([body.mass_g for body in bodies])
        centres = np.array([body.centre for body in bodies])
        centre = masses @ centres / masses.sum()
        second_moment = (centres - centre).T * masses @ (centres - centre)
        local_inertia = np.sum([body.inertia for body in bodies], axis=0).reshape(3, 3)
        return MassProperties(
            float(masses.sum()),
            to_vector(centre),
            to_vector(local_inertia + np.trace(second_moment) * np.eye(3) - second_moment),
        )


class Link(msgspec.Struct, frozen=True, rename={"mass_properties": "lump"}):
    """One rigid part, hinged to its parent at `origin`."""

    name: str
    parent: str | None
    origin: Vector
    mass_properties: MassProperties
    joints: tuple[Joint, ...] = ()


@dataclass(frozen=True)
class Aerofoil:
    """The flat ellipsoid on which the air acts."""

    centre: Vector
    quaternion: Vector
    """w, x, y, z."""
    semi_axes: Vector


@dataclass(frozen=True)
class Skeleton:
    links: tuple[Link, ...]
    """In the order of `parts.PARTS`."""
    aerofoils: tuple[Aerofoil, ...]
    """Left, right."""
    claws: tuple[Vector, ...]
    """The tips, in the order of `parts.LEGS`."""
    eyes: tuple[Vector, ...]
    """Left, right."""

    @property
    def mass_g(self) -> float:
        return sum(link.mass_properties.mass_g for link in self.links)

    def get_origin(self, part: str) -> FloatArray:
        return np.array(next(link.origin for link in self.links if link.name == part))
