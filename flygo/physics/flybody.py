"""Reads flybody (Vaxenburg et al. 2025, Apache-2.0) into a skeleton and a simplified skin.

The parts that flight does not move, such as the abdomen, mouth and the tarsal segments, are merged into their
parent part. The total mass is preserved.
"""

import os
from pathlib import Path

import fast_simplification
import mujoco
import mujoco_menagerie
import numpy as np

from flygo.arrays import FloatArray
from flygo.errors import FlygoError
from flygo.physics.meshes import Material, Skin, Surface, create_surface
from flygo.physics.parts import JOINTS, LEGS, PARTS, SIDES, WINGS
from flygo.physics.skeleton import Aerofoil, Joint, Link, MassProperties, Skeleton, to_vector

CREDIT = "flybody by HHMI Janelia and Google DeepMind, Apache-2.0; simplified by flygo"
MODEL_FILE = "fruitfly.xml"

_MATERIALS: dict[str, Material] = {"red": "eye", "ocelli": "eye"}
_KEPT_TRIANGLE_FRACTION = 0.25
_TRIANGLE_COUNT_RANGE = (200, 8000)


class BodyDownloadError(FlygoError):
    """`kind` is "checksum", "status" or "disconnected", and `cause` the detail, such as "HTTP 503"."""

    def __init__(self, error: Exception) -> None:
        super().__init__(
            f"Could not download flybody: {error}. Try again, or fetch the flybody directory of "
            "github.com/google-deepmind/mujoco_menagerie and pass it with --from."
        )
        status = getattr(error.__cause__, "code", None)
        is_corrupt = isinstance(error, mujoco_menagerie.ChecksumError)
        self.kind = "checksum" if is_corrupt else "status" if status else "disconnected"
        self.cause = f"HTTP {status}" if status else str(error)


def download_model() -> Path:
    """Fetch flybody from MuJoCo Menagerie, which checks it and keeps it in a cache of its own."""
    try:
        cache = mujoco_menagerie.Cache(base_url=os.environ.get("FLYGO_DOWNLOAD_MIRROR"))
        return Path(mujoco_menagerie.get("flybody").path(cache))
    except (mujoco_menagerie.MenagerieError, OSError) as error:
        raise BodyDownloadError(error) from error


def read_model(directory: Path) -> tuple[Skeleton, Skin]:
    if not (directory / MODEL_FILE).is_file():
        raise FlygoError(
            f"There is no {MODEL_FILE} in {directory}. Pass the flybody directory, which holds it and assets/."
        )
    try:
        # MuJoCo cannot open paths outside ASCII on Windows, so it is given the files' contents.
        meshes = {path.relative_to(directory).as_posix(): path.read_bytes() for path in directory.glob("**/*.obj")}
        model = mujoco.MjSpec.from_string((directory / MODEL_FILE).read_text("utf-8"), assets=meshes).compile()
        data = mujoco.MjData(model)
        mujoco.mj_fwdPosition(model, data)
        return _extract_skeleton(model, data), _extract_skin(model, data)
    except (ValueError, KeyError) as error:
        reason = str(error).partition("Valid names")[0].strip()
        raise FlygoError(f"{directory} does not hold a complete flybody model ({reason}). Fetch it again.") from error


def _find_part(model: mujoco.MjModel, body: int) -> str:
    while body and model.body(body).name not in PARTS:
        body = model.body_parentid[body]
    return str(model.body(body).name)


def _extract_skeleton(model: mujoco.MjModel, data: mujoco.MjData) -> Skeleton:
    return Skeleton(
        tuple(_extract_link(model, data, part) for part in PARTS),
        tuple(_extract_aerofoil(model, data, model.geom(f"{wing}_fluid").id) for wing in WINGS),
        tuple(to_vector(_get_claw_tip(model, data, leg)) for leg in LEGS),
        tuple(to_vector(data.camera(f"eye_{side}").xpos) for side in SIDES),
    )


def _extract_link(model: mujoco.MjModel, data: mujoco.MjData, part: str) -> Link:
    body = model.body(part).id
    bodies = [
        MassProperties.from_principal_axes(
            model.body_mass[index], data.xipos[index], model.body_inertia[index], data.ximat[index].reshape(3, 3)
        )
        for index in range(model.nbody)
        if _find_part(model, index) == part
    ]
    joints = tuple(
        Joint(name, to_vector(data.joint(name).xaxis), to_vector(model.joint(name).range))
        for name in JOINTS
        if model.jnt_bodyid[model.joint(name).id] == body
    )
    parent = None if part == "thorax" else _find_part(model, model.body_parentid[body])
    return Link(part, parent, to_vector(data.xpos[body]), MassProperties.combine_bodies(bodies), joints)


def _extract_aerofoil(model: mujoco.MjModel, data: mujoco.MjData, geom: int) -> Aerofoil:
    quaternion = np.zeros(4)
    mujoco.mju_mat2Quat(quaternion, data.geom_xmat[geom])
    return Aerofoil(to_vector(data.geom_xpos[geom]), to_vector(quaternion), to_vector(model.geom_size[geom]))


def _get_claw_tip(model: mujoco.MjModel, data: mujoco.MjData, leg: str) -> FloatArray:
    """The claw's capsule starts at its body's origin, so the far end mirrors that about the centre."""
    tip: FloatArray = 2 * data.geom(f"tarsal_claw_{leg}_collision").xpos - data.body(f"claw_{leg}").xpos
    return tip


def _extract_skin(model: mujoco.MjModel, data: mujoco.MjData) -> Skin:
    skin: Skin = {part: [] for part in PARTS}
    for geom in np.flatnonzero(model.geom_type == mujoco.mjtGeom.mjGEOM_MESH):
        part = _find_part(model, model.geom_bodyid[geom])
        material = "wing" if part in WINGS else _MATERIALS.get(model.mat(model.geom_matid[geom]).name, "cuticle")
        skin[part].append(_simplify_mesh(model, data, int(geom)).with_material(material))
    return skin


def _simplify_mesh(model: mujoco.MjModel, data: mujoco.MjData, geom: int) -> Surface:
    mesh = model.mesh(model.geom_dataid[geom])
    corners = model.mesh_vert[mesh.vertadr[0] :][: mesh.vertnum[0]].astype(float)
    # The published files repeat every vertex, and a mesh that is not welded cannot be simplified.
    vertices, welded = np.unique(corners, axis=0, return_inverse=True)
    faces = welded.ravel()[model.mesh_face[mesh.faceadr[0] :][: mesh.facenum[0]]]
    target_count = int(np.clip(_KEPT_TRIANGLE_FRACTION * len(faces), *_TRIANGLE_COUNT_RANGE))
    if target_count < len(faces):
        # The simplifier's tolerances are absolute and suit a model that measures in tens.
        vertices, faces = fast_simplification.simplify(vertices * 100, faces, target_count=target_count)
        vertices = vertices / 100
    world_vertices = vertices @ data.geom_xmat[geom].reshape(3, 3).T + data.geom_xpos[geom]
    return create_surface(world_vertices, faces, model.mat_rgba[model.geom_matid[geom]])
