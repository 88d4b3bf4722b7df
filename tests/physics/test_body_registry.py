import json
import shutil
import struct

import mujoco
import mujoco_menagerie
import numpy as np
import pytest

from flygo.physics import registry, stances
from flygo.physics.parts import JOINTS, LEGS, PARTS
from flygo.physics.rig import compile_isolated_fly

pytestmark = pytest.mark.slow


@pytest.fixture
def cache_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("FLYGO_HOME", str(tmp_path / "缓存 home"))


def read_glb(path):
    content = path.read_bytes()
    magic, _, length, text_length = struct.unpack_from("<4sIII", content)
    assert (magic, length) == (b"glTF", len(content))
    document, binary = json.loads(content[20 : 20 + text_length]), content[28 + text_length :]

    def read_accessor(index):
        accessor = document["accessors"][index]
        view = document["bufferViews"][accessor["bufferView"]]
        dtype = {5121: "u1", 5123: "u2", 5125: "u4", 5126: "f4"}[accessor["componentType"]]
        return np.frombuffer(binary[view["byteOffset"] :][: view["byteLength"]], dtype).reshape(accessor["count"], -1)

    return document, read_accessor


def assert_compact_fly_mesh(path):
    document, read_accessor = read_glb(path)
    assert path.stat().st_size < 2e6
    assert tuple(document["nodes"][bone]["name"] for bone in document["skins"][0]["joints"]) == PARTS
    primitives = {
        document["materials"][primitive["material"]]["name"]: primitive
        for primitive in document["meshes"][0]["primitives"]
    }
    bones, colours = {}, {}
    for material, primitive in primitives.items():
        attributes = {name: read_accessor(index) for name, index in primitive["attributes"].items()}
        assert read_accessor(primitive["indices"]).max() < len(attributes["POSITION"])
        assert np.linalg.norm(attributes["NORMAL"], axis=1) == pytest.approx(1, abs=1e-3)
        bones[material] = {PARTS[bone] for bone in attributes["JOINTS_0"][:, 0]}
        colours[material] = attributes["COLOR_0"]
    wings = {"wing_left", "wing_right"}
    assert bones == {"cuticle": set(PARTS) - wings, "eye": {"head"}, "wing": wings}
    assert colours["eye"][:, 0].mean() > 10 * colours["eye"][:, 1].mean()
    assert colours["wing"][:, 3].min() < 128 < colours["wing"][:, 3].max()


def test_body_has_flybodys_joints_and_mass(body):
    model, _ = compile_isolated_fly(body.skeleton)
    assert tuple(model.joint(index).name for index in range(model.njnt)) == ("free", *JOINTS)
    assert tuple(model.body(index).name for index in range(1, model.nbody)) == PARTS
    assert model.nv == body.degrees_of_freedom
    assert model.body_mass.sum() == pytest.approx(0.9846e-3, rel=1e-3)
    assert model.body("head").mass[0] == pytest.approx(0.1499e-3, rel=1e-2)


def test_measured_controls_agree_with_a_measurement_of_the_unreduced_flybody(body):
    expected = [
        [0, 0, 2.031, 0, 0, 0],
        [0, 0.81, 0, 0.325, 0, 0],
        [-0.399, 0, 0, 0, 0.143, 0],
        [1.202, 0, 0, 0, 0.102, 0],
        [0, 0, 0, 0, 0, -0.228],
    ]
    assert np.array(body.control_table.by_control) == pytest.approx(np.array(expected), abs=0.025)
    assert body.control_table.trim_rad[0] == pytest.approx(1.032, abs=0.005)


def test_every_stance_has_six_claws_on_the_ground_and_the_last_fits_a_stone(body):
    model, data = compile_isolated_fly(body.skeleton)
    for fraction, legs in zip(np.linspace(0, 1, len(body.stances)), body.stances, strict=True):
        stances.set_stance(data, fraction, legs)
        mujoco.mj_kinematics(model, data)
        claws = np.array([data.geom(f"claw_{leg}").xpos for leg in LEGS])
        assert claws[:, 2] == pytest.approx(0.002, abs=0.002)
    assert np.linalg.norm(claws - claws.mean(axis=0), axis=1).max() < 0.07


def test_procedural_body_is_the_default_and_is_rebuilt_when_damaged(cache_directory):
    body = registry.load_body()
    assert body.kind == "procedural"
    assert_compact_fly_mesh(body.mesh_path)
    assert registry.load_body() == body
    body.mesh_path.with_suffix(".json").write_text("{")
    assert registry.load_body() == body
    mesh = body.mesh_path.read_bytes()
    body.mesh_path.write_bytes(mesh[:1000] + bytes(len(mesh) - 1000))
    assert registry.load_body().mesh_path.read_bytes() == mesh


def test_body_files_keep_the_released_keys(procedural):
    stored = json.loads(procedural.mesh_path.with_suffix(".json").read_text())
    assert list(stored)[:4] == ["kind", "skeleton", "stances", "table"]
    assert list(stored["table"]) == ["trim_rad", "by_control", "by_motion", "lump"]
    assert list(stored["skeleton"]["links"][0]) == ["name", "parent", "origin", "lump", "joints"]


def test_flybody_builds_from_an_unwelded_copy_in_a_chinese_directory(
    cache_directory, flygo, expect_error, shared_data, tmp_path
):
    source = shutil.copytree(shared_data / "flybody", tmp_path / "果蝇 body", copy_function=shutil.copyfile)
    thorax = source / "assets" / "thorax_body.obj"
    rows = [line.split() for line in thorax.read_text().splitlines()]
    vertices = [" ".join(row) for row in rows if row[:1] == ["v"]]
    corners = [vertices[int(index) - 1] for row in rows if row[:1] == ["f"] for index in row[1:]]
    faces = [f"f {first}/1/1 {first + 1}/1/1 {first + 2}/1/1" for first in range(1, len(corners), 3)]
    thorax.write_text("\n".join([*corners, "vt 0 0", "vn 0 0 1", *faces]))

    built = flygo("build-body", "--from", source)
    assert (built["body"], built["dof"], round(built["mass_mg"], 3)) == ("flybody", 55, 0.985)
    assert registry.load_body().kind == "flybody"
    assert_compact_fly_mesh(registry.load_body().mesh_path)

    thorax.unlink()
    assert "thorax_body.obj" in expect_error("build-body", "--from", source)
    assert registry.load_body().kind == "flybody"


def test_flybody_is_fetched_through_menagerie(cache_directory, flygo, shared_data, monkeypatch):
    monkeypatch.setenv("MENAGERIE_ROOT", str(shared_data))
    assert flygo("build-body")["body"] == "flybody"


def test_failed_download_suggests_the_from_option(cache_directory, expect_error, monkeypatch):
    def raise_offline_error(name):
        raise mujoco_menagerie.MenagerieError("no route")

    monkeypatch.setattr(mujoco_menagerie, "get", raise_offline_error)
    assert "--from" in expect_error("build-body")


@pytest.mark.parametrize("model", [None, "not xml", "<mujoco/>"])
def test_directory_without_flybody_is_refused(cache_directory, expect_error, tmp_path, model):
    if model:
        (tmp_path / "fruitfly.xml").write_text(model)
    assert "flybody" in expect_error("build-body", "--from", tmp_path)
    assert not registry.is_built()


def test_flybody_must_be_built_before_it_flies(cache_directory, expect_error):
    assert "flygo build-body" in expect_error("flight", "--body", "flybody")
