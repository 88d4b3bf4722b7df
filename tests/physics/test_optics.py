import mujoco
import numpy as np
import pytest

from flygo.physics.arena import Arena
from flygo.physics.optics import LEFT, RIGHT, Eye, get_point_darkness
from flygo.physics.scan_geometry import NO_POINT, compute_coverage, compute_viewpoint, plan_route
from flygo.physics.scene import Scene

STEPS = np.array([(a, b) for a in range(-16, 17) for b in range(-16, 17) if abs(a - b) <= 16])
LATTICE = np.column_stack((STEPS[:, 0] - STEPS[:, 1] / 2, STEPS[:, 1] * 3**0.5 / 2))
EYES = [Eye.from_lattice(side, LATTICE) for side in (LEFT, RIGHT)]


def test_acuity_falls_off_away_from_the_centre():
    along_a_row = EYES[0].rays[(STEPS[:, 1] == 0) & (STEPS[:, 0] >= 0)].mean(axis=1)
    spacings = np.linalg.norm(np.diff(along_a_row, axis=0), axis=1)
    assert EYES[0].rays.shape == (817, 6, 3)
    assert (np.diff(spacings) > 0).all()
    assert spacings[-1] > 1.7 * spacings[0]


def test_the_eyes_look_down_ahead_and_each_to_its_own_side():
    assert np.sign(EYES[LEFT].axis).tolist() == [1, 1, -1]
    assert np.sign(EYES[RIGHT].axis).tolist() == [1, -1, -1]


@pytest.mark.parametrize("side", [0, 1])
def test_a_stone_ahead_and_to_the_right_is_seen_ahead_and_to_the_right(side):
    arena, eye = Arena(), EYES[RIGHT]
    scene, head = Scene.from_arena(arena), compute_viewpoint(np.zeros(3), [eye], side).get_head_pose()
    empty_board = eye.sample_scene(scene, head)
    point = 112 + (2 - 2 * 15) * (-1 if side else 1)
    scene.set_stones((np.arange(225) == point).astype(int))
    darkened = eye.sample_scene(scene, head) < empty_board
    assert darkened.any()
    assert (LATTICE[darkened] > 0).all()


def test_coverage_predicts_what_the_rays_hit():
    arena, cells = Arena(), np.random.default_rng(0).integers(0, 3, 225)
    scene, head = Scene.from_arena(arena), plan_route(arena, EYES, 1)[2].get_head_pose()
    scene.set_stones(cells)
    ommatidia, points = compute_coverage(arena, EYES[0], head)
    predicted = 1 - get_point_darkness()[np.where(points == NO_POINT, 0, cells[points])].mean(axis=1)
    assert len(ommatidia) > 200
    assert np.isclose(predicted, EYES[0].sample_scene(scene, head)[ommatidia], atol=1e-6).mean() > 0.98


@pytest.mark.parametrize("size", [3, 15, 20, 26])
def test_scan_route_covers_every_point_in_six_or_more_samples(size):
    arena, eye = Arena(size), EYES[RIGHT]
    route = plan_route(arena, [eye], 0)
    covered = [
        set(compute_coverage(arena, eye, viewpoint.get_head_pose()).points.ravel()) - {NO_POINT} for viewpoint in route
    ]
    assert len(route) >= 6
    assert len(set.union(*covered)) == size**2
    assert size < 15 or max(map(len, covered)) < 0.7 * size**2


def test_the_eyes_see_furniture_as_well_as_stones():
    scene, eye = Scene.from_arena(Arena()), EYES[0]
    head = compute_viewpoint(scene.arena.get_bowl_position(0), [eye], 0).get_head_pose()
    scene.model.geom("bowl_0").rgba = (0, 1, 1, 1)
    mujoco.mj_kinematics(scene.model, scene.data)
    assert eye.sample_scene(scene, head)[np.abs(LATTICE).sum(axis=1).argmin()] == 1
