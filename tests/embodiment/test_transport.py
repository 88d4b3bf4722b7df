"""Networks and bodies together: what the motor neurons cause."""

import math
from contextlib import closing

import numpy as np
import pytest

from flygo.agent.individual import create_network
from flygo.connectome.motor_pathways import LEG_POOLS, find_motor_pools
from flygo.embodiment.motor.calibration import calibrate_motor_pathways
from flygo.embodiment.motor.controller import MotorController
from flygo.embodiment.motor.transport import TransportSimulation
from flygo.errors import FlygoError
from flygo.experiments.flight import carry_stones
from flygo.physics import flight_controller
from flygo.physics.arena import TABLE_SIDES, Arena
from flygo.physics.scene import BLACK_STONE, WHITE_STONE

pytestmark = pytest.mark.slow

SIZE = 15
FAR_POINT = 5 * SIZE + 13
WINGSPAN_CM = 0.6


@pytest.fixture(scope="module")
def create_motor(small):
    network = create_network(small, 1)
    calibration = calibrate_motor_pathways(network, small)

    def create_silenced_motor(silenced_pools=slice(0)):
        motor = MotorController(network.fork(), small, calibration)
        for cells in find_motor_pools(small)[silenced_pools]:
            motor.network.silence_cells(cells)
        return motor

    return create_silenced_motor


def record_carry_path(body, motor, seed, level=2):
    with closing(TransportSimulation(body, Arena(SIZE))) as simulation:
        simulation.set_motor_controller(0, motor)
        simulation.start_transport(0, FAR_POINT, BLACK_STONE, level, seed)
        path = []
        while simulation.get_phase(0) != "place":
            simulation.advance_time(18.4)
            if simulation.get_phase(0) == "carry":
                path.append(simulation.get_pose(0).parts[0, :3])
    return np.array(path)


def measure_left_deviation(path):
    """Return the mean angle by which the course points left of the goal, over the middle of the board."""
    positions = path[:, 0] + 1j * path[:, 1]
    middle = np.flatnonzero(np.abs(path[:-1, 0]) < 1)
    return np.angle(np.diff(positions)[middle] / (positions[-1] - positions[middle])).mean()


def test_silencing_the_leg_pools_prevents_every_grasp_at_level_2(procedural, create_motor):
    intact = carry_stones(procedural, [create_motor(), create_motor()], 2, 1, 5, seed=0)
    assert (intact.counts["fallback"], intact.counts["missed"], intact.placed_at_level_count) == (0, 0, 1)
    silenced = carry_stones(procedural, [create_motor(LEG_POOLS), create_motor(LEG_POOLS)], 2, 1, 5, seed=0)
    assert (silenced.counts["fallback"], silenced.counts["missed"], silenced.placed_at_level_count) == (1, 4, 0)
    assert len(silenced.errors_mm) == 1


def test_silencing_one_wing_pool_bends_the_path_to_that_side(procedural, create_motor):
    no_left, intact, no_right = (
        measure_left_deviation(record_carry_path(procedural, create_motor(pools), seed=0))
        for pools in (slice(0, 1), slice(0), slice(1, 2))
    )
    assert no_left > 0.3 > intact > -0.3 > no_right


def test_flights_differ_between_seeds_and_a_seed_reproduces_each(procedural, create_motor):
    motor = create_motor()
    first, other, repeated = (record_carry_path(procedural, motor, seed, level=3) for seed in (1, 2, 1))
    assert np.array_equal(first, repeated)
    length = min(len(first), len(other))
    assert np.abs(first[:length] - other[:length]).max() > 0.03


def test_step_size_changes_nothing_and_both_worlds_get_each_stone(procedural, create_motor):
    outcomes = []
    for steps_ms in ([4600], [7.36] * 625):
        with closing(TransportSimulation(procedural, Arena(5))) as simulation:
            for side, colour in enumerate((WHITE_STONE, BLACK_STONE)):
                simulation.set_motor_controller(side, create_motor())
                simulation.start_transport(side, 6 + side, colour, 3, seed=side)
            events = [event for milliseconds in steps_ms for event in simulation.advance_time(milliseconds)]
            outcomes.append((events, simulation.get_pose(0).to_array().tolist()))
            for scene in (simulation.get_world(0).scene, simulation.get_world(1).scene):
                colours = scene.model.geom_rgba[scene.stone_geoms]
                assert np.flatnonzero(colours[:, 3]).tolist() == [6, 7]
                assert colours[6, 0] > 0.9 > 0.1 > colours[7, 0]
    assert outcomes[0] == outcomes[1]


def measure_min_separation(body, motors, points):
    """Fly both sides at once, and return their minimum horizontal distance in cm."""
    with closing(TransportSimulation(body, Arena(9))) as simulation:
        for side in TABLE_SIDES:
            simulation.set_motor_controller(side, motors[side])
            simulation.start_transport(side, points[side], BLACK_STONE, 3, seed=0)
        distances = []
        while simulation.counts["placed"] < 2:
            simulation.advance_time(18.4)
            distances.append(math.dist(*(simulation.get_pose(side).parts[0, :2] for side in TABLE_SIDES)))
        assert not set(simulation.counts) & {"fallback", "crash", "watchdog"}
    return min(distances)


@pytest.mark.parametrize("points", [(41, 40), (62, 18)], ids=["adjacent targets", "head-on"])
def test_flies_stay_a_wingspan_apart_only_with_avoidance(procedural, create_motor, monkeypatch, points):
    motors = [create_motor(), create_motor()]
    assert measure_min_separation(procedural, motors, points) > WINGSPAN_CM
    monkeypatch.setattr(flight_controller, "limit_velocity", lambda velocity, own, other: velocity)
    assert measure_min_separation(procedural, motors, points) < WINGSPAN_CM


def test_side_without_a_network_flies_at_level_1_and_streams_its_wing_beat(procedural):
    with closing(TransportSimulation(procedural, Arena(5))) as simulation:
        perched = simulation.get_pose(1)
        with pytest.raises(FlygoError, match="point 25 is off a board of size 5"):
            simulation.start_transport(1, 25, WHITE_STONE, 3, seed=0)
        simulation.start_transport(1, 12, WHITE_STONE, 3, seed=0)
        simulation.advance_time(600)
        flying = simulation.get_pose(1)
        assert (simulation.get_level(1), perched.beating, flying.beating, len(flying.to_array())) == (1, 0, 1, 268)
        assert np.ptp(perched.stroke, axis=1).max() == 0
        assert np.ptp(flying.stroke, axis=1).max() > 0.5
        simulation.reset()
        assert simulation.get_phase(1) == "perched"
        assert np.array_equal(simulation.get_pose(1).to_array(), perched.to_array())
