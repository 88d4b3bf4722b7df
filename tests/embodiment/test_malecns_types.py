"""MaleCNS as measured between cell types, at full size: a move, and flights that depend on its motor neurons."""

import pytest

from flygo.connectome.motor_pathways import LEG_POOLS, find_motor_pools
from flygo.embodiment.motor.calibration import check_motor_calibration, create_motor_controller
from flygo.experiments.capabilities import screen_flight, screen_sight
from flygo.experiments.flight import carry_stones
from flygo.players.flies import create_fly
from flygo.players.fly_player import FlyPlayer

pytestmark = pytest.mark.slow


def test_fly_selects_a_move_and_places_stones_at_level_3_only_with_its_leg_pools(malecns_types, flybody):
    fly = create_fly(malecns_types, "ada", seed=0, encoder_name="lines")
    player = FlyPlayer(fly)
    state = player.game.parse_position("h8 i9 h9")
    action = player.select_action(state)
    pool_spikes = player.decision.pool_spikes
    assert action in state.get_legal_actions()
    assert pool_spikes.any()

    motors = [create_motor_controller(fly), create_motor_controller(fly)]
    assert check_motor_calibration(malecns_types, motors[0].calibration).verdict == "pass"
    assert screen_flight(fly).available
    log = carry_stones(flybody, motors, level=3, move_count=4, size=15, seed=0)
    assert (log.placed_at_level_count, log.counts["fallback"], log.counts["missed"]) == (4, 0, 0)
    assert player.select_action(state) == action
    assert (player.decision.pool_spikes == pool_spikes).all()

    for cells in find_motor_pools(malecns_types)[LEG_POOLS]:
        motors[0].network.silence_cells(cells)
    log = carry_stones(flybody, motors, level=3, move_count=1, size=15, seed=0)
    assert (log.placed_at_level_count, log.counts["fallback"], log.counts["missed"]) == (0, 1, 4)


def test_sight_is_unavailable_without_retinotopy(malecns_types, patchwork):
    assert "no retinotopy" in screen_sight(malecns_types).reason
    assert not screen_sight(malecns_types).available
    assert screen_sight(patchwork).available
