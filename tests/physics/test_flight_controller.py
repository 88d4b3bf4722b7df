"""Flights with no network: the legs burst on every contact, unless a test disables that."""

import math

import numpy as np
import pytest

from flygo.errors import FlygoError
from flygo.physics.arena import Arena, ChessArena
from flygo.physics.flight_controller import TRANSPORT, FlightController
from flygo.physics.parts import JOINTS
from flygo.physics.signals import MotorCommand
from flygo.physics.transport_plan import Transport
from flygo.physics.world import PERIOD_S, World

pytestmark = pytest.mark.slow

ARENA, CHESS_ARENA = Arena(9), ChessArena()
POINT = 40


class FlightDriver:
    def __init__(self, body, level=3, arena=ARENA, side=0, point=POINT, transports=None):
        self.world = World(body, arena, side)
        self.controller = FlightController(self.world)
        self.controller.start_transports(transports or [Transport(arena.get_supply_location(side), point)], level)
        self.events, self.time_s, self.bursts_on_contact = [], 0.0, True

    @property
    def kinds(self):
        return [event.kind for event in self.events]

    @property
    def placements(self):
        return [event for event in self.events if event.kind == "placed"]

    @property
    def error_mm(self):
        return self.placements[-1].detail

    def advance_period(self):
        self.time_s += PERIOD_S
        burst = self.bursts_on_contact and any(self.controller.get_cues().claw_contacts)
        self.events += self.controller.advance_period(MotorCommand(burst=burst), self.time_s)

    def run_until(self, kind_or_phase, on_period=lambda: None):
        start = len(self.events)
        while kind_or_phase not in (*self.kinds[start:], self.controller.phase):
            assert self.time_s < 60, f"no {kind_or_phase} after {self.kinds}"
            self.advance_period()
            on_period()
        return self


@pytest.mark.parametrize(("kind", "level"), [("procedural", 1), ("procedural", 3), ("flybody", 2), ("flybody", 3)])
def test_fly_fetches_places_and_lands_upright_on_its_perch(request, kind, level):
    driver = FlightDriver(request.getfixturevalue(kind), level, side=level % 2).run_until("landed")
    assert driver.kinds == ["took_off", "grabbed", "placed", "landed"]
    assert {event.point for event in driver.events} == {POINT}
    assert driver.error_mm < 0.3
    thorax = driver.world.data.body("thorax")
    *horizontal, height = thorax.xpos - ARENA.get_perch_position(level % 2)
    assert math.hypot(*horizontal) < ARENA.perch_radius_cm / 2
    assert height == pytest.approx(0.12, abs=0.015)
    assert thorax.xmat[8] > 0.98
    assert driver.world.get_claw_contacts().all()
    assert driver.world.get_pose().beating == 0


@pytest.mark.parametrize(("size", "point"), [(3, 0), (26, 26 * 26 - 1)])
def test_stone_fits_into_the_last_gap_in_a_far_corner(procedural, size, point):
    driver = FlightDriver(procedural, arena=Arena(size), point=point)
    driver.world.scene.set_stones((np.arange(size**2) != point).astype(np.int8))
    assert driver.run_until("placed").kinds == ["took_off", "grabbed", "placed"]
    assert driver.error_mm < 0.3


def test_level_3_uses_no_weld_teleport_or_hidden_force(body):
    driver = FlightDriver(body)
    data, path = driver.world.data, []

    def check_forces():
        assert not (data.eq_active.any() or data.xfrc_applied.any() or data.qfrc_applied.any())
        assert not data.qfrc_actuator[-6:].any() or driver.world.get_claw_contacts().any()
        path.append(driver.world.payload.position.copy())

    driver.run_until("placed", check_forces)
    assert not driver.world.model.body_gravcomp.any()
    assert np.linalg.norm(np.diff(path[:-1], axis=0), axis=1).max() < 10 * PERIOD_S
    assert math.dist(path[-2], ARENA.get_point_position(POINT)) < 0.03


def test_fly_cannot_take_off_without_air(procedural):
    driver = FlightDriver(procedural)
    driver.world.model.opt.density = driver.world.model.opt.viscosity = 0
    while driver.time_s < 1.5:
        driver.advance_period()
        assert driver.world.flight.position[2] < ARENA.perch_top_cm + 0.22
    assert "took_off" not in driver.kinds


def test_stone_is_not_lifted_without_adhesion(procedural):
    driver = FlightDriver(procedural)
    driver.world.model.actuator_gainprm[len(JOINTS) :] = 0
    heights = []
    driver.run_until("fallback", lambda: heights.append(driver.world.payload.position[2]))
    assert max(heights) < ARENA.bowl_top_cm + ARENA.stone_height_cm / 2 + 0.01
    assert driver.kinds.count("dropped") == TRANSPORT.max_failure_count
    assert driver.run_until("placed").error_mm < 0.3


@pytest.mark.parametrize("drop_x_cm", [-1.5, -0.7])
def test_dropped_stone_is_fetched_again(procedural, drop_x_cm):
    driver = FlightDriver(procedural).run_until("carry")
    while driver.world.payload.position[0] < drop_x_cm:
        driver.advance_period()
    driver.world.set_adhesion(False)
    assert driver.run_until("placed").kinds == ["took_off", "grabbed", "dropped", "grabbed", "placed"]
    assert driver.controller.level == 3
    assert driver.error_mm < 0.3


def test_stone_released_beside_its_point_does_not_count_and_is_picked_up_again(procedural):
    driver = FlightDriver(procedural).run_until("place")
    driver.world.data.qpos[-6] += 0.04
    driver.run_until("dropped").run_until("grabbed")
    assert math.dist(driver.world.payload.position, ARENA.get_point_position(POINT)) < 0.1
    assert driver.run_until("placed").error_mm < 0.3


@pytest.mark.parametrize("level", [2, 3])
def test_without_a_burst_the_fly_keeps_its_stone_and_retries_until_it_falls_back(procedural, level):
    driver = FlightDriver(procedural, level).run_until("carry")
    driver.bursts_on_contact = False
    driver.run_until("placed")
    before = driver.kinds[: driver.kinds.index("fallback")]
    assert before[:4] == ["took_off", "grabbed", "missed", "missed"]
    assert sum(kind in ("missed", "dropped", "crash") for kind in before) == TRANSPORT.max_failure_count
    assert driver.error_mm < 0.3


@pytest.mark.parametrize(("array", "value"), [("qvel", math.nan), ("qvel", 1e9), ("qpos", math.inf)])
def test_divergence_is_an_event_and_the_stone_still_arrives(procedural, array, value, capfd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    driver = FlightDriver(procedural).run_until("carry")
    getattr(driver.world.data, array)[9] = value
    driver.advance_period()
    assert driver.kinds[-1] == "blow_up"
    assert np.isfinite(driver.world.get_pose().to_array()).all()
    assert driver.run_until("placed").error_mm < 0.3
    assert capfd.readouterr() == ("", "")
    assert not list(tmp_path.iterdir())


def test_fly_that_loses_lift_crashes_rather_than_sinking_through_the_table(procedural):
    driver = FlightDriver(procedural).run_until("carry")
    driver.world.model.opt.density = 0
    heights = []
    driver.run_until("crash", lambda: heights.append(driver.world.flight.position[2]))
    assert min(heights) > 0


def test_watchdog_ends_a_phase_that_makes_no_progress(procedural):
    driver = FlightDriver(procedural, level=1).run_until("to_stone")
    start_s = driver.time_s
    driver.world.model.dof_armature[:6] = 1e6
    driver.world.data.qvel[:6] = 0
    driver.run_until("watchdog")
    assert driver.time_s - start_s == pytest.approx(TRANSPORT.watchdog_timeout_s, abs=0.1)
    assert (driver.kinds[-1], driver.error_mm, driver.controller.phase) == ("placed", None, "perched")


def test_simulation_that_always_diverges_still_ends_every_transport(procedural):
    driver = FlightDriver(procedural, arena=CHESS_ARENA, transports=[Transport(4, 6, "K"), Transport(7, 5, "R")])
    driver.world.model.actuator_gainprm[1:7, 0] = 1e9
    driver.run_until("placed")
    assert driver.kinds == [*["blow_up"] * 4, "fallback", *["blow_up"] * 4, "placed", "placed"]
    assert [(each.point, each.is_last, each.detail) for each in driver.placements] == [
        (6, False, None),
        (5, True, None),
    ]


def test_capture_with_promotion_is_one_flight_that_clears_the_tallest_piece(procedural):
    supply, tray = CHESS_ARENA.get_supply_location(1), CHESS_ARENA.get_tray_location(1, 15)
    transports = [Transport(0, tray, "R"), Transport(9, supply, "p"), Transport(supply, 0, "q")]
    driver = FlightDriver(procedural, arena=CHESS_ARENA, side=1, transports=transports)
    base_heights = []

    def record_base_height():
        position, transport = driver.world.payload.position, driver.controller.transport
        if transport and min(math.dist(position[:2], end[:2]) for end in transport.get_positions(CHESS_ARENA)) > 0.3:
            top_cm = position[2] + CHESS_ARENA.stone_height_cm / 2
            base_heights.append(top_cm - CHESS_ARENA.get_piece_height(transport.piece))

    driver.run_until("landed", record_base_height)
    assert driver.kinds == ["took_off", *["grabbed", "placed"] * 3, "landed"]
    assert [event.transport for event in driver.placements] == transports
    assert [event.is_last for event in driver.placements] == [False, False, True]
    assert max(event.detail for event in driver.placements) < 0.25
    assert min(base_heights) > CHESS_ARENA.get_piece_height("k")


def test_dropped_piece_returns_to_its_square_and_is_fetched_again(procedural):
    transport = Transport(0, 7, "R")
    driver = FlightDriver(procedural, arena=CHESS_ARENA, transports=[transport]).run_until("carry")
    while driver.world.payload.position[0] < 0:
        driver.advance_period()
    driver.world.set_adhesion(False)
    driver.run_until("dropped")
    assert driver.world.payload.position == pytest.approx(transport.get_positions(CHESS_ARENA)[0], abs=0.01)
    assert driver.run_until("placed").error_mm < 0.25


def test_fly_holds_a_viewpoint_with_its_head_level(body):
    driver = FlightDriver(body)
    driver.controller.fly_to_viewpoint(np.array([0.3, -0.2, 1.0]), 2.0)
    driver.run_until("hover")
    for _ in range(20):
        driver.advance_period()
    eyes, head = driver.world.get_eye_poses()
    assert driver.world.flight.position == pytest.approx((0.3, -0.2, 1.0), abs=0.01)
    assert head[:, 0] == pytest.approx((math.cos(2), math.sin(2), 0), abs=0.05)
    assert (eyes[0] - eyes[1]) @ head[:, 1] > 0.04


@pytest.mark.parametrize("phase", ["grab", "carry", "place", "land"])
def test_new_command_replaces_the_old_one_in_any_phase(procedural, phase):
    driver = FlightDriver(procedural).run_until(phase)
    for _ in range(11):
        driver.advance_period()
    driver.events.clear()
    driver.controller.start_transports([Transport(ARENA.get_supply_location(0), 3)], 3)
    assert driver.run_until("placed").kinds[-2:] == ["grabbed", "placed"]
    assert set(driver.kinds) <= {"took_off", "grabbed", "placed"}


def test_cancelled_transport_places_nothing(procedural):
    driver = FlightDriver(procedural).run_until("carry")
    driver.controller.return_to_perch()
    assert driver.run_until("perched").kinds == ["took_off", "grabbed", "landed"]


@pytest.mark.parametrize(
    ("arena", "transport", "level", "message"),
    [
        (ARENA, Transport(81, 0), 4, "Use 1, 2 or 3"),
        (ARENA, Transport(81, 83), 1, "location 83 is off a board"),
        (ARENA, Transport(0, 1, "k"), 1, "Use ChessArena"),
        (CHESS_ARENA, Transport(-1, 1, "k"), 1, "location -1"),
        (CHESS_ARENA, Transport(0, 98, "k"), 1, "location 98"),
        (CHESS_ARENA, Transport(0, 1, "x"), 1, "FEN letters"),
    ],
)
def test_invalid_transport_is_refused(procedural, arena, transport, level, message):
    with pytest.raises(FlygoError, match=message):
        FlightDriver(procedural, level, arena, transports=[transport])
