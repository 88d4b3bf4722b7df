"""The arena's static geoms in MuJoCo: table, board, bowls, perches and the stones that have been played."""

from typing import Self

import mujoco
import numpy as np

from flygo.arrays import IntArray
from flygo.physics.arena import TABLE_SIDES, Arena
from flygo.physics.rig import CollisionBits, create_world_spec

SCENE_GROUP = 0
NO_STONE, BLACK_STONE, WHITE_STONE = range(3)
STONE_COLOURS = np.array([(0, 0, 0, 0), (0.04, 0.04, 0.05, 1), (0.95, 0.95, 0.92, 1)])
"""RGBA for each of those values. Rays pass through a geom whose opacity is 0."""

_BOARD_COLOUR = (0.78, 0.58, 0.32, 1.0)
_FURNITURE_COLOUR = (0.36, 0.22, 0.12, 1.0)
_TABLE_COLOUR = (0.2, 0.16, 0.13, 1.0)


def add_scene(spec: mujoco.MjSpec, arena: Arena) -> None:
    shapes, add_geom = mujoco.mjtGeom, spec.worldbody.add_geom
    table_top, half_width, half_thickness = arena.table_top_cm, arena.half_width_cm, arena.board_thickness_cm / 2
    add_geom(name="table", type=shapes.mjGEOM_PLANE, pos=(0, 0, table_top), size=(0, 0, 1), rgba=_TABLE_COLOUR)
    add_geom(
        name="board",
        type=shapes.mjGEOM_BOX,
        pos=(0, 0, -half_thickness),
        size=(half_width, half_width, half_thickness),
        rgba=_BOARD_COLOUR,
    )
    for side in TABLE_SIDES:
        for name, (x, y, top), radius in (
            ("bowl", arena.get_bowl_position(side), arena.bowl_radius_cm),
            ("perch", arena.get_perch_position(side), arena.perch_radius_cm),
        ):
            add_geom(
                name=f"{name}_{side}",
                type=shapes.mjGEOM_CYLINDER,
                pos=(x, y, (top + table_top) / 2),
                size=(radius, (top - table_top) / 2, 0),
                rgba=_FURNITURE_COLOUR,
            )
    for geom in spec.worldbody.geoms:
        geom.conaffinity = CollisionBits.CLAWS | CollisionBits.PAYLOAD
    for point in range(arena.point_count):
        add_geom(
            name=f"stone_{point}",
            type=shapes.mjGEOM_CYLINDER,
            pos=arena.get_point_position(point),
            size=(arena.stone_radius_cm, arena.stone_height_cm / 2, 0),
            conaffinity=CollisionBits.PAYLOAD,
        )


class Scene:
    """The played stones of a compiled model to which `add_scene` contributed."""

    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData, arena: Arena) -> None:
        self.model, self.data, self.arena = model, data, arena
        self.stone_geoms = model.geom("stone_0").id + np.arange(arena.point_count)
        self.set_stones(np.full(arena.point_count, NO_STONE))

    @classmethod
    def from_arena(cls, arena: Arena) -> Self:
        """Return a scene with no fly in it, for ray casting."""
        spec = create_world_spec()
        add_scene(spec, arena)
        model = spec.compile()
        data = mujoco.MjData(model)
        mujoco.mj_kinematics(model, data)
        return cls(model, data, arena)

    def set_stones(self, cells: IntArray) -> None:
        """`cells` holds NO_STONE, BLACK_STONE or WHITE_STONE for each point."""
        self.model.geom_rgba[self.stone_geoms] = STONE_COLOURS[cells]
        self.model.geom_conaffinity[self.stone_geoms] = np.where(cells, CollisionBits.PAYLOAD, 0)
