import base64
import json
import math

import numpy as np
import pytest

from flygo.physics import flight_library
from flygo.physics.arena import Arena, ChessArena
from flygo.physics.flight_controller import FlightController
from flygo.physics.flight_library import FlightLibrary
from flygo.physics.replay import ReplaySimulation
from flygo.physics.signals import MotorCommand
from flygo.physics.transport_plan import Transport
from flygo.physics.world import PERIOD_S, World

pytestmark = pytest.mark.slow

ARENA, CHESS_ARENA = Arena(15), ChessArena()


def replay_until_perched(simulation, side):
    """Return the poses, the transport under way and the events of each period."""
    periods = []
    while simulation.get_phase(side) != "perched":
        pose, transport = simulation.get_pose(side), simulation.get_transport(side)
        periods.append((pose, transport, simulation.advance_time(1000 * PERIOD_S)))
    return periods


@pytest.mark.parametrize(("side", "point"), [(0, 16), (1, 224 - 16)])
def test_replay_of_a_recorded_route_matches_the_physics(procedural, side, point):
    simulation = ReplaySimulation(FlightLibrary(procedural, ARENA))
    simulation.start_transport(side, point, 1, level=3, seed=0)
    world = World(procedural, ARENA, 0)
    controller = FlightController(world)
    controller.start_transports([Transport(ARENA.get_supply_location(0), 16)], 1)
    for pose, _, _ in replay_until_perched(simulation, side):
        controller.advance_period(MotorCommand(), 0.0)
        expected = world.get_pose()
        parts = expected.parts[:, [0, 1, 2, 4, 3, 6, 5]] * (-1, -1, 1, -1, 1, 1, -1) if side else expected.parts
        assert np.abs(pose.parts[:, :3] - parts[:, :3]).max() < 0.04
        assert np.abs((pose.parts[:, 3:] * parts[:, 3:]).sum(axis=1)).min() > 0.98
        assert len(pose.to_array()) == len(expected.to_array())
    assert (simulation.cells.nonzero()[0].tolist(), simulation.get_pose(side).beating) == ([point], 0)


@pytest.mark.parametrize(
    ("arena", "side", "transports"),
    [
        (ARENA, 0, [Transport(225, 0)]),
        (CHESS_ARENA, 1, [Transport(28, CHESS_ARENA.get_tray_location(1, 15), "P"), Transport(56, 28, "b")]),
    ],
)
def test_any_transport_is_replayed_smoothly_between_its_exact_positions(procedural, arena, side, transports):
    simulation = ReplaySimulation(FlightLibrary(procedural, arena))
    simulation.start_transports(side, transports, level=3, seed=0)
    periods = replay_until_perched(simulation, side)
    placements = [event for _, _, events in periods for event in events if event.kind == "placed"]
    assert [event.transport for event in placements] == transports
    assert [event.is_last for event in placements] == [transport == transports[-1] for transport in transports]
    for transport in transports:
        path = [pose.stone[:3] for pose, current, _ in periods if current == transport]
        source, target = transport.get_positions(arena)
        assert math.dist(path[0], source) < 0.01
        assert math.dist(path[-1], target) < 0.03
    thorax_path = [pose.parts[0, :3] for pose, _, _ in periods] + [simulation.get_pose(side).parts[0, :3]]
    assert np.linalg.norm(np.diff(thorax_path, axis=0), axis=1).max() < 15 * PERIOD_S


def test_cancelled_replay_places_nothing_and_a_returning_fly_lands_before_its_next_flight(procedural):
    simulation = ReplaySimulation(FlightLibrary(procedural, ARENA))
    simulation.start_transport(0, 0, 1, level=3, seed=0)
    simulation.advance_time(1000)
    simulation.start_transport(0, 1, 1, level=3, seed=0)
    while not simulation.counts["placed"]:
        simulation.advance_time(1000 * PERIOD_S)
    simulation.start_transport(0, 2, 1, level=3, seed=0)
    kinds = [event.kind for _, _, events in replay_until_perched(simulation, 0) for event in events]
    assert kinds == ["landed", "took_off", "grabbed", "placed", "landed"]
    assert simulation.cells.nonzero()[0].tolist() == [1, 2]


def test_library_is_cached_exported_as_json_and_recorded_again_when_damaged(procedural, tmp_path, monkeypatch):
    monkeypatch.setenv("FLYGO_HOME", str(tmp_path))
    exported = json.loads(json.dumps(FlightLibrary(procedural, Arena(1)).export()))
    (flight,) = exported["flights"]
    frames = np.frombuffer(base64.b64decode(flight["frames"]), "<i2").reshape(-1, exported["column_count"])
    grab_frame = next(frame for frame, kind in flight["events"] if kind == "grabbed")
    assert frames[grab_frame, 7:9] / exported["scale"] == pytest.approx(flight["source"][:2], abs=0.01)

    with monkeypatch.context() as patch:
        patch.delattr(flight_library, "record_flight")
        expected = FlightLibrary(procedural, Arena(1)).load_recording(0)
    (path,) = tmp_path.rglob("*.json.gz")
    content = path.read_bytes()
    path.write_bytes(content[:500] + bytes(100) + content[600:])
    assert FlightLibrary(procedural, Arena(1)).load_recording(0) == expected
