"""A side's one free body: a stone, or the stone-sized top by which a chess piece is carried.

A chess piece is simplified (engineered): only its top is simulated. It rests on a stand of the piece's height at the
source and at the target of a transport, and other pieces are no obstacles.
"""

import mujoco
import numpy as np

from flygo.arrays import FloatArray
from flygo.physics.arena import UP, Arena, ChessArena
from flygo.physics.rig import FLY_GROUP, CollisionBits
from flygo.physics.scene import STONE_COLOURS
from flygo.physics.skeleton import to_vector
from flygo.physics.transport_plan import Transport

_BODY_NAME = "payload"
_RIM_GROUP = 4
_CONTACT_GAP_CM = 0.004
_MAX_RESTING_SPEED_CM_S = 0.3
_MIN_FLAT_COSINE = 0.99
_STAND_HALF_HEIGHT_CM = 0.3


def add_payload(spec: mujoco.MjSpec, arena: Arena) -> None:
    """Claws collide with a cylinder, and surfaces with four spheres in its rim, whose contacts are exact and cheap."""
    cylinder, half_height = mujoco.mjtGeom.mjGEOM_CYLINDER, arena.stone_height_cm / 2
    body = spec.worldbody.add_body(name=_BODY_NAME)
    body.add_freejoint(name=_BODY_NAME)
    body.add_geom(
        name=_BODY_NAME,
        type=cylinder,
        size=(arena.stone_radius_cm, half_height, 0),
        mass=arena.stone_mass_g,
        conaffinity=CollisionBits.CLAWS,
    )
    for direction in np.array([(1, 0, 0), (0, 1, 0), (-1, 0, 0), (0, -1, 0)]):
        position = direction * (arena.stone_radius_cm - half_height)
        sphere = body.add_geom(pos=position, size=(half_height, 0, 0), mass=0, group=_RIM_GROUP)
        sphere.contype, sphere.gap = CollisionBits.PAYLOAD, _CONTACT_GAP_CM
    weld = spec.add_equality(
        type=mujoco.mjtEq.mjEQ_WELD, objtype=mujoco.mjtObj.mjOBJ_BODY, name1="thorax", name2=_BODY_NAME
    )
    weld.active, weld.solref = False, (1e-3, 1)
    if isinstance(arena, ChessArena):
        for name in ("source_stand", "target_stand"):
            spec.worldbody.add_body(name=name, mocap=True).add_geom(
                type=cylinder,
                pos=(0, 0, -half_height - _STAND_HALF_HEIGHT_CM),
                size=(arena.spacing_cm / 2, _STAND_HALF_HEIGHT_CM, 0),
                mass=0,
                group=FLY_GROUP,
                conaffinity=CollisionBits.PAYLOAD,
            )


class Payload:
    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData, arena: Arena, side: int) -> None:
        self._model, self._data, self._arena = model, data, arena
        self._body, self._joint, self._geom = data.body(_BODY_NAME), data.joint(_BODY_NAME), model.geom(_BODY_NAME)
        self._supply = arena.get_supply_location(side)
        self.position: FloatArray = self._body.xpos
        """A live view of its centre."""
        self.inertia = to_vector(np.diag(model.body(_BODY_NAME).inertia))

    def reset_position(self, transport: Transport | None = None) -> None:
        """Detach it and put it at rest on the source of `transport`, or on the side's supply."""
        source, target = (transport or Transport(self._supply, self._supply)).get_positions(self._arena)
        self.detach_weld()
        self._joint.qpos, self._joint.qvel = (*source, 1, 0, 0, 0), 0
        if self._model.nmocap:
            # Two stands at one location would double the contacts.
            self._data.mocap_pos[:] = source, target - UP * np.array_equal(source, target)
        mujoco.mj_kinematics(self._model, self._data)

    def set_colour(self, colour: int) -> None:
        self._geom.rgba = STONE_COLOURS[colour]

    def attach_weld(self) -> None:
        """Weld it to the thorax in its present pose. Level 3 never does."""
        thorax, weld = self._data.body("thorax"), self._model.eq_data[0]
        weld[:3] = 0
        weld[3:6] = (self.position - thorax.xpos) @ thorax.xmat.reshape(3, 3)
        mujoco.mju_mulQuat(weld[6:10], thorax.xquat * (1, -1, -1, -1), self._body.xquat)
        self._data.eq_active[0] = True

    def detach_weld(self) -> None:
        self._data.eq_active[0] = False

    @property
    def is_supported(self) -> bool:
        """Whether it touches anything but claws."""
        return bool((self._model.geom_group[self._data.contact.geom] == _RIM_GROUP).any())

    @property
    def is_at_rest(self) -> bool:
        return self.is_supported and bool(np.abs(self._joint.qvel[:3]).max() < _MAX_RESTING_SPEED_CM_S)

    @property
    def is_flat(self) -> bool:
        return bool(abs(self._body.xmat[8]) > _MIN_FLAT_COSINE)
