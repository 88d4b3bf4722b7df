import dataclasses
import shutil
from pathlib import Path

import numpy as np
import pytest

from flygo.agent.individual import create_network
from flygo.connectome.motor_pathways import LEG_POOLS, find_motor_pathways, find_motor_pools
from flygo.embodiment.motor.calibration import (
    calibrate_motor_pathways,
    check_motor_calibration,
    create_motor_controller,
)
from flygo.embodiment.motor.controller import MotorController, read_pool_cells
from flygo.experiments.capabilities import screen_flight
from flygo.physics.signals import SensoryCues
from flygo.players.flies import create_fly
from flygo.storage.checkpoint_store import CheckpointStore

pytestmark = pytest.mark.slow

CONTACT = SensoryCues(claw_contacts=(True,) * 6)


def measure_mean_command(motor, cues):
    motor.reset_state(0)
    return np.mean([motor.compute_command(cues, 0.02) for _ in range(20)][5:], axis=0)


def assert_steers_and_bursts(motor):
    yaw, _, _, head, burst = np.transpose(
        [measure_mean_command(motor, SensoryCues(bearing)) for bearing in (1.5, -1.5)]
    )
    assert yaw[0] > 0.5 and yaw[1] < -0.5
    assert head[0] > 0.5 and head[1] < -0.3
    assert not burst.any()
    assert measure_mean_command(motor, CONTACT)[-1] == 1


def create_weakened_network(connectome, senders, factor):
    network, edge_indices = create_network(connectome, 1), connectome.edges_between(senders).edge_indices
    network.synapses.set_weights(edge_indices, network.synapses.weights[edge_indices] * factor)
    return network


def has_tactile_leg_drivers(connectome, calibration):
    drivers = read_pool_cells(connectome, calibration, "input")[LEG_POOLS]
    return [bool(np.isin(cells, connectome.populations.tactile).all()) for cells in drivers]


@pytest.mark.parametrize(("name", "is_tactile"), [("small", True), ("patchwork", False)])
def test_pools_reach_their_targets_steer_and_burst_only_on_contact(request, name, is_tactile):
    connectome = request.getfixturevalue(name)
    network = create_network(connectome, 1)
    calibration = calibrate_motor_pathways(network, connectome)
    assert check_motor_calibration(connectome, calibration).verdict == "pass"
    assert has_tactile_leg_drivers(connectome, calibration) == [is_tactile] * 6
    assert_steers_and_bursts(MotorController(network, connectome, calibration))


def test_candidates_are_distinct_and_leave_most_descending_neurons_to_action_selection(small):
    pathways = find_motor_pathways(small)
    descending, tactile = np.concatenate(pathways.descending), np.concatenate(pathways.tactile)
    assert len({*descending, *tactile}) == len(descending) + len(tactile)
    assert np.isin(descending, small.populations.descending).all()
    assert np.isin(tactile, small.populations.tactile).all()
    assert set(pathways.reserved) == set(np.concatenate(pathways.descending[: LEG_POOLS.start]))


def test_descending_neurons_drive_the_legs_when_tactile_cells_cannot_fire_them(small):
    network = create_weakened_network(small, small.populations.tactile, 0.05)
    calibration = calibrate_motor_pathways(network, small)
    assert not any(has_tactile_leg_drivers(small, calibration))
    assert_steers_and_bursts(MotorController(network, small, calibration))


def test_gains_compensate_for_pathways_that_are_eight_times_weaker(small):
    senders = np.concatenate([small.populations.tactile, small.populations.descending])
    network = create_weakened_network(small, senders, 1 / 8)
    calibration = calibrate_motor_pathways(network, small)
    assert check_motor_calibration(small, calibration).verdict == "pass"
    assert_steers_and_bursts(MotorController(network.fork(), small, calibration))
    without_gains = MotorController(network.fork(), small, calibration | {"pathway_gains": np.ones(10)})
    assert measure_mean_command(without_gains, CONTACT)[-1] == 0


def test_pool_that_cannot_reach_its_target_is_reported_with_the_cause(small):
    network = create_weakened_network(small, find_motor_pathways(small).descending[2], 1e-4)
    check = check_motor_calibration(small, calibrate_motor_pathways(network, small))
    assert check.verdict == "fail"
    assert "9 of 10" in check.detail
    assert "neck_left fires at 0.0 Hz" in check.detail
    assert "too weak even at gain 50" in check.detail


def test_flight_is_unavailable_when_no_cell_reaches_the_leg_pools(small):
    synapses = np.where(np.isin(small.targets, np.concatenate(find_motor_pools(small)[LEG_POOLS])), 0, small.synapses)
    # One inhibitory synapse each keeps the motor neurons' input totals above 0.
    is_inhibitory = np.repeat(small.signs < 0, np.diff(small.offsets))
    lesioned = dataclasses.replace(small, synapses=np.where(is_inhibitory, small.synapses, synapses))
    capability = screen_flight(create_fly(lesioned, "ada", 1, encoder_name="lines"))
    assert not capability.available
    assert "leg pools do not burst" in capability.reason
    assert "no descending or tactile cell excites it" in capability.reason


def test_released_calibration_is_replaced_and_the_decision_network_is_unchanged(small, tmp_path):
    (tmp_path / small.name / "ada").mkdir(parents=True)
    shutil.copy(
        Path(__file__).parents[1] / "released" / "format-1-small.npz", tmp_path / small.name / "ada" / "fly.npz"
    )
    store = CheckpointStore(tmp_path, small)
    fly = store.load_fly("ada")
    fly.extras["motor"] = {"input_ids": small.ids[:1], "input_pools": np.zeros(1, int), "input_drive": np.ones(1)}
    network = fly.agent.network

    def count_spikes():
        network.reset_state()
        network.seed_noise(0)
        network.set_drive(small.populations.descending, 0.3)
        network.run(50)
        return network.counts.copy()

    expected = count_spikes()
    motor = create_motor_controller(fly)
    assert_steers_and_bursts(motor)
    assert np.array_equal(count_spikes(), expected)
    assert np.shares_memory(motor.network.synapses.weights, network.synapses.weights)

    store.save_fly(fly)
    loaded = store.load_fly("ada")
    stored = loaded.extras["motor"]
    assert create_motor_controller(loaded).calibration is stored
    assert np.array_equal(stored["pathway_gains"], motor.calibration["pathway_gains"])
