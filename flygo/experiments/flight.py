"""Runs transports with no table and no browser, to measure the bodies' reliability and speed."""

import math
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np

from flygo import randomness
from flygo.agent.individual import create_network
from flygo.arrays import IntArray
from flygo.connectome.graph import Connectome
from flygo.embodiment.motor.calibration import calibrate_motor_pathways
from flygo.embodiment.motor.controller import MotorController
from flygo.embodiment.motor.transport import TransportSimulation
from flygo.physics.arena import TABLE_SIDES, Arena
from flygo.physics.flight_events import FlightEventKind
from flygo.physics.registry import Body
from flygo.physics.scene import BLACK_STONE, NO_STONE, WHITE_STONE
from flygo.physics.world import PERIOD_S
from flygo.progress import ProgressCallback, ignore_progress

_COLOURS = BLACK_STONE, WHITE_STONE


@dataclass
class FlightLog:
    errors_mm: list[float] = field(default_factory=list)
    """For each payload that a fly placed, its distance from the target."""
    placed_at_level_count: int = 0
    """Those placed at the requested level, with no fallback."""
    counts: Counter[FlightEventKind] = field(default_factory=Counter)
    min_separation_cm: float = math.inf
    """Between the two centres of mass, while neither fly was perched."""
    flying_s: float = 0.0
    """Simulated time from take-off to landing, summed over both flies."""
    simulated_s: float = 0.0
    wall_s: float = 0.0
    processor_s: float = 0.0


def create_motor_controllers(connectome: Connectome, seed: int) -> list[MotorController]:
    """Return the controllers of two new individuals. Flight needs no training."""
    networks = [create_network(connectome, randomness.derive_seed(seed, "flier", side)) for side in TABLE_SIDES]
    return [MotorController(network, connectome, calibrate_motor_pathways(network, connectome)) for network in networks]


@contextmanager
def open_simulation(body: Body, arena: Arena, motors: Sequence[MotorController]) -> Iterator[TransportSimulation]:
    simulation = TransportSimulation(body, arena)
    try:
        for side, motor in zip(TABLE_SIDES, motors, strict=True):
            simulation.set_motor_controller(side, motor)
        yield simulation
    finally:
        simulation.close()


def run_moves(
    simulation: TransportSimulation,
    try_start_move: Callable[[int, int], bool],
    move_count: int,
    level: int,
    progress: ProgressCallback = ignore_progress,
) -> FlightLog:
    """Simulate until `try_start_move(side, index)` has returned True `move_count` times and both flies have landed."""
    log, started_count, finished_count = FlightLog(), 0, 0
    start_wall_s, start_processor_s = time.perf_counter(), time.process_time()
    while True:
        for side in TABLE_SIDES:
            started_count += started_count < move_count and try_start_move(side, started_count)
        airborne = [side for side in TABLE_SIDES if simulation.get_phase(side) != "perched"]
        if not airborne and started_count == move_count:
            break
        log.flying_s += PERIOD_S * len(airborne)
        if len(airborne) == len(TABLE_SIDES):
            separation_cm = math.dist(*(simulation.get_world(side).flight.position for side in TABLE_SIDES))
            log.min_separation_cm = min(log.min_separation_cm, separation_cm)
        for event in simulation.advance_time(1000 * PERIOD_S):
            if event.kind == "placed":
                if event.detail is not None:
                    log.errors_mm.append(event.detail)
                    log.placed_at_level_count += simulation.get_level(event.side) == level
                finished_count += event.is_last
                progress("Flying moves", finished_count, move_count)
    log.counts, log.simulated_s = simulation.counts, simulation.time_s
    log.wall_s, log.processor_s = time.perf_counter() - start_wall_s, time.process_time() - start_processor_s
    return log


def _order_targets(size: int, seed: int) -> IntArray:
    """Return every point: the corners, then the others at random."""
    corners = np.array([size**2 - 1, 0, size - 1, size**2 - size])
    others = np.setdiff1d(np.arange(size**2), corners)
    order = randomness.draw_permutation(randomness.derive_seed(seed, "targets"), others)
    return np.concatenate([corners, others[order]])


def carry_stones(
    body: Body,
    motors: Sequence[MotorController],
    level: int,
    move_count: int,
    size: int,
    seed: int,
    progress: ProgressCallback = ignore_progress,
) -> FlightLog:
    """Both flies work at once and take off again as soon as they land, which is denser traffic than in a game.

    The board starts half full and fills up. After that, each target is cleared just before its turn.
    """
    targets = _order_targets(size, seed)
    with open_simulation(body, Arena(size), motors) as simulation:
        cells = np.zeros(size**2, np.int8)
        cells[targets[len(targets) // 2 :]] = np.resize(_COLOURS, len(targets) - len(targets) // 2)
        simulation.set_stones(cells)

        def try_start_move(side: int, index: int) -> bool:
            if simulation.get_phase(side) != "perched":
                return False
            point = int(targets[index % len(targets)])
            simulation.set_stones(np.where(np.arange(size**2) == point, NO_STONE, simulation.cells))
            simulation.start_transport(side, point, _COLOURS[side], level, randomness.derive_seed(seed, "move", index))
            return True

        return run_moves(simulation, try_start_move, move_count, level, progress)
