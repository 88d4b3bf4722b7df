"""The cached bodies: the procedural fly, built on first use, and flybody once the user has built it."""

import zlib
from contextlib import suppress
from pathlib import Path

import msgspec
import mujoco

from flygo import paths
from flygo.atomic_io import open_atomic
from flygo.errors import FlygoError
from flygo.physics import aerodynamics, glb, stances
from flygo.physics.aerodynamics import ControlTable
from flygo.physics.meshes import Skin
from flygo.physics.parts import JOINTS
from flygo.physics.pose import FLY_BODIES, get_body_transforms
from flygo.physics.rig import compile_isolated_fly
from flygo.physics.skeleton import Skeleton, Vector, to_vector
from flygo.progress import ProgressCallback, ignore_progress

PROCEDURAL, FLYBODY = "procedural", "flybody"
FORMAT = 1
"""Increment this with any change to the skeletons, skins, stances or wing beat, so that bodies are rebuilt."""


class Body(msgspec.Struct, frozen=True, rename={"control_table": "table"}):
    kind: str
    skeleton: Skeleton
    stances: tuple[Vector, ...]
    """Leg angles, from standing to grasping."""
    control_table: ControlTable
    mesh_crc32: int | None = None
    """None in bodies built by release 0.1.0."""

    @property
    def mesh_path(self) -> Path:
        return _get_body_path(self.kind, "glb")

    @property
    def degrees_of_freedom(self) -> int:
        return 6 + len(JOINTS)


def is_built(kind: str = FLYBODY) -> bool:
    return _get_body_path(kind, "json").is_file() and _get_body_path(kind, "glb").is_file()


def load_body(kind: str | None = None, progress: ProgressCallback = ignore_progress) -> Body:
    """With no `kind`, return flybody if it has been built and otherwise the procedural fly."""
    kind = kind or (FLYBODY if is_built() else PROCEDURAL)
    if kind not in (PROCEDURAL, FLYBODY):
        raise FlygoError(f"There is no body named {kind[:40]!r}. Use {PROCEDURAL} or {FLYBODY}.")
    state = "has not been built"
    if is_built(kind):
        state = "is damaged"
        with suppress(msgspec.DecodeError, UnicodeDecodeError):
            body = msgspec.json.decode(_get_body_path(kind, "json").read_bytes(), type=Body)
            if body.mesh_crc32 in (None, zlib.crc32(body.mesh_path.read_bytes())):
                return body
    if kind == FLYBODY:
        raise FlygoError(f"flybody {state}. Run `flygo build-body`, or pass --body {PROCEDURAL}.")

    from flygo.physics import procedural, procedural_skin

    return _build_body(PROCEDURAL, procedural.create_skeleton(), procedural_skin.create_skin(), "flygo, MIT", progress)


def build_flybody(directory: Path | None = None, progress: ProgressCallback = ignore_progress) -> Body:
    """Build from flybody's directory; with no directory, download it first."""
    from flygo.physics import flybody

    if directory is None:
        progress("Downloading flybody", 0, 1)
        directory = flybody.download_model()
        progress("Downloading flybody", 1, 1)
    progress("Reading flybody", 0, 1)
    skeleton, skin = flybody.read_model(directory)
    progress("Reading flybody", 1, 1)
    return _build_body(FLYBODY, skeleton, skin, flybody.CREDIT, progress)


def _get_body_path(kind: str, suffix: str) -> Path:
    return paths.get_cache_directory() / "bodies" / f"{kind}-{FORMAT}.{suffix}"


def _build_body(kind: str, skeleton: Skeleton, skin: Skin, credit: str, progress: ProgressCallback) -> Body:
    progress("Measuring the wings", 0, 1)
    leg_angles = stances.solve_stances(skeleton)
    control_table = aerodynamics.measure_control_table(skeleton, leg_angles[-1])
    model, data = compile_isolated_fly(skeleton)
    stances.set_stance(data, 0.0, leg_angles[0])
    mujoco.mj_kinematics(model, data)
    mesh = glb.encode_glb(skeleton, skin, get_body_transforms(data, FLY_BODIES), credit)
    body = Body(kind, skeleton, tuple(map(to_vector, leg_angles)), control_table, zlib.crc32(mesh))
    with open_atomic(body.mesh_path) as file:
        file.write(mesh)
    with open_atomic(_get_body_path(kind, "json")) as file:
        file.write(msgspec.json.encode(body))
    progress("Measuring the wings", 1, 1)
    return body
