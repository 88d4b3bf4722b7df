import dataclasses

import numpy as np
import pytest

from flygo.embodiment.motor.transport import TransportSimulation
from flygo.embodiment.vision.board_estimate import BoardEstimate, Vision
from flygo.embodiment.vision.calibration import EXTRAS_KEY, calibrate_vision
from flygo.embodiment.vision.columns import describe_eyes, get_eye_columns, has_eyes
from flygo.embodiment.vision.pathway import ColumnDecoder, create_nominal_eyes
from flygo.embodiment.vision.settings import VISION
from flygo.errors import FlygoError
from flygo.experiments.board_reading import read_boards
from flygo.physics import registry
from flygo.physics.arena import Arena
from flygo.physics.optics import HeadPose
from flygo.players.flies import create_fly
from flygo.storage.checkpoint_store import CheckpointStore

pytestmark = pytest.mark.slow

CROWDED = [np.random.default_rng(seed).choice(3, 225, p=(0.5, 0.25, 0.25)).astype(np.int8) for seed in range(6)]


@pytest.fixture(scope="module")
def new_fly(small):
    return create_fly(small, "iris", 7, encoder_name="lines")


@pytest.fixture
def vision(new_fly):
    calibrate_vision(new_fly)
    return Vision(new_fly.fork())


def measure_accuracy(vision):
    return read_boards(vision, CROWDED, jobs=1).to_dict()


def test_crowded_boards_are_read_from_both_sides(vision):
    assert measure_accuracy(vision)["boards_right"] == 1


@pytest.mark.parametrize("size", [3, 9, 26])
def test_boards_of_other_sizes_are_read(vision, size):
    cells = np.random.default_rng(size).integers(0, 3, size**2)
    assert np.array_equal(vision.scan_board(vision.get_scene(cells)).cells, cells)


@pytest.mark.parametrize("silenced", ["lamina", "readers"])
def test_a_fly_is_blind_without_its_lamina_or_the_cells_behind_it(vision, silenced):
    lamina, readers = vision.decoder.columns.lamina, vision.decoder.readers
    assert not np.isin(readers, lamina).any()
    vision.fly.agent.network.silence_cells(lamina if silenced == "lamina" else readers)
    assert measure_accuracy(vision)["balanced_right"] <= 0.4


def test_cutting_the_synapses_that_leave_the_lamina_blinds_a_fly(vision, small):
    cut = Vision(vision.fly.copy_untrained())
    edge_indices = small.edges_between(cut.decoder.columns.lamina).edge_indices
    cut.fly.agent.network.synapses.set_weights(edge_indices, np.zeros(len(edge_indices), np.float32))
    assert measure_accuracy(cut)["balanced_right"] <= 0.4


def test_localisation_estimates_eye_rotation_and_reading_needs_it(vision):
    nominal_eyes = create_nominal_eyes(vision.decoder.columns)
    for actual, calibrated, nominal in zip(vision.eyes, vision.calibrated_eyes, nominal_eyes, strict=True):
        assert np.abs(calibrated.rays - actual.rays).max() < np.abs(nominal.rays - actual.rays).max() / 4
    vision.calibrated_eyes = nominal_eyes
    assert measure_accuracy(vision)["boards_right"] < 0.5


def test_estimate_grows_with_each_sample(vision):
    scene, estimate, seen = vision.get_scene(CROWDED[0]), BoardEstimate(vision, 15, side=0, seed=0), [0]
    assert not estimate.cells.any()
    while viewpoint := estimate.get_next_viewpoint():
        estimate.take_sample(scene, viewpoint.get_head_pose())
        seen.append(estimate.seen.sum())
        assert not estimate.cells[~estimate.seen].any()
    assert len(seen) == 7
    assert seen[1] < 150
    assert seen[-1] == 225
    assert estimate.brightness.shape == (sum(len(eye["x"]) for eye in describe_eyes(vision.fly.connectome)["eyes"]),)
    assert estimate.find_errors(np.where(np.arange(225) == 40, 3, CROWDED[0])).tolist() == [40]


def test_sample_timing_differs_between_flies(vision, small):
    def record_onsets(vision):
        vision.fly.agent.network.start_recording()
        vision.scan_board(vision.get_scene(CROWDED[0]))
        is_active = np.diff(vision.fly.agent.network.take_recording().offsets) > 0
        assert is_active.sum() <= 6 * VISION.exposure_ticks
        return np.flatnonzero(np.diff(is_active, prepend=False) & is_active).tolist()

    assert (
        record_onsets(vision)
        == record_onsets(vision)
        != record_onsets(Vision(create_fly(small, "other", 8, encoder_name="lines")))
    )


def test_a_flying_body_reads_the_board_from_wherever_its_head_is(vision):
    simulation, estimate, deviations_cm = (
        TransportSimulation(registry.load_body("procedural"), Arena()),
        BoardEstimate(vision, 15, side=1, seed=0),
        [],
    )
    simulation.set_stones(CROWDED[1])
    world = simulation.get_world(1)
    while viewpoint := estimate.get_next_viewpoint():
        simulation.fly_to_viewpoint(1, *viewpoint)
        while not viewpoint.is_near(HeadPose(*world.get_eye_poses())):
            simulation.advance_time(20)
            assert simulation.time_s < 10
        estimate.take_sample(world.scene, HeadPose(*world.get_eye_poses()))
        deviations_cm.append(np.linalg.norm(world.get_eye_poses()[0][0] - viewpoint.get_head_pose().positions[0]))
    simulation.close()
    assert min(deviations_cm) > world.arena.stone_radius_cm
    assert np.array_equal(estimate.cells, CROWDED[1])


def test_calibration_is_saved_with_the_fly(vision, small, tmp_path):
    store = CheckpointStore(tmp_path, small)
    store.save_fly(vision.fly)
    loaded = store.load_fly("iris")
    assert not calibrate_vision(loaded)
    assert np.array_equal(Vision(loaded).decoder.weights, vision.decoder.weights)
    assert measure_accuracy(Vision(loaded))["boards_right"] == 1


def test_calibration_is_keyed_by_neuron_id(vision, small):
    reversed_arrays = {name: values[::-1] for name, values in vision.fly.extras[EXTRAS_KEY].items()}
    reordered, brightness = (
        ColumnDecoder.from_arrays(small, reversed_arrays),
        np.linspace(0, 1, len(vision.decoder.columns)),
    )
    readings = []
    for decoder in (vision.decoder, reordered):
        vision.fly.agent.network.seed_noise(0)
        readings.append(decoder.decode_darkness(vision.fly.agent.network, brightness))
    np.testing.assert_allclose(*readings, atol=1e-9)


def test_calibration_ignores_silencing_and_changes_no_weight(vision, new_fly):
    fork, weights = new_fly.fork(), new_fly.agent.network.synapses.weights.copy()
    fork.extras = {}
    fork.agent.network.silence_cells(vision.decoder.columns.lamina)
    assert calibrate_vision(fork)
    assert np.array_equal(fork.extras[EXTRAS_KEY]["weights"], new_fly.extras[EXTRAS_KEY]["weights"])
    assert np.array_equal(fork.agent.network.synapses.weights, weights)


def test_the_lattice_is_hexagonal(small):
    for eye in describe_eyes(small)["eyes"]:
        positions = np.array(eye["x"]) + 1j * np.array(eye["y"])
        neighbours = np.isclose(np.abs(positions[:, None] - positions), 1, atol=0.01).sum(axis=1)
        assert 700 <= len(positions) <= 900
        assert np.median(neighbours) == neighbours.max() == 6


def test_connectome_without_eye_columns_is_refused(small):
    eyeless = dataclasses.replace(small, hex=np.full_like(small.hex, -1))
    assert not has_eyes(eyeless)
    with pytest.raises(FlygoError, match="--senses direct"):
        get_eye_columns(eyeless)
