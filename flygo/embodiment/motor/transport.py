"""Both sides' bodies at one table, each steered by its own network."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from flygo import randomness
from flygo.arrays import FloatArray, IntArray
from flygo.embodiment.motor.controller import MotorController
from flygo.physics.arena import TABLE_SIDES, Arena
from flygo.physics.body_simulation import BodySimulation
from flygo.physics.collision_avoidance import TrafficState
from flygo.physics.flight_controller import FlightController
from flygo.physics.flight_events import Phase, TransportEvent
from flygo.physics.pose import Pose
from flygo.physics.registry import Body
from flygo.physics.signals import MotorCommand
from flygo.physics.transport_plan import Transport
from flygo.physics.world import PERIOD_S, World


class TransportSimulation(BodySimulation):
    def __init__(self, body: Body, arena: Arena) -> None:
        super().__init__(body, arena)
        self._controllers = [FlightController(World(body, self.arena, side)) for side in TABLE_SIDES]
        self._motors: list[MotorController | None] = [None, None]
        self._executor = ThreadPoolExecutor(1, "flight")
        for side in TABLE_SIDES:
            self.set_colour(side, self.colours[side])

    def close(self) -> None:
        self._executor.shutdown()

    def get_world(self, side: int) -> World:
        return self._controllers[side].world

    def get_pose(self, side: int) -> Pose:
        return self.get_world(side).get_pose()

    def get_phase(self, side: int) -> Phase:
        return self._controllers[side].phase

    def get_level(self, side: int) -> int:
        return self._controllers[side].level

    def get_transport(self, side: int) -> Transport | None:
        return self._controllers[side].transport

    def set_motor_controller(self, side: int, motor: MotorController | None) -> None:
        """With no controller, as for a person's stones, the body flies by homing alone at level 1."""
        self._motors[side] = motor

    def set_colour(self, side: int, colour: int) -> None:
        super().set_colour(side, colour)
        self.get_world(side).payload.set_colour(colour)

    def set_stones(self, cells: IntArray) -> None:
        super().set_stones(cells)
        for side in TABLE_SIDES:
            self.get_world(side).scene.set_stones(self.cells)

    def start_transports(self, side: int, transports: Sequence[Transport], level: int, seed: int) -> None:
        motor = self._motors[side]
        self._controllers[side].start_transports(transports, level if motor else 1)
        if motor:
            motor.reset_state(randomness.derive_seed(seed, "flight"))

    def fly_to_viewpoint(self, side: int, position_cm: FloatArray, heading_rad: float) -> None:
        """The phase is "survey" on the way and "hover" on arrival, or "perched" if the flight failed."""
        self._controllers[side].fly_to_viewpoint(position_cm, heading_rad)

    def return_to_perch(self, side: int) -> None:
        self._controllers[side].return_to_perch()

    def reset(self) -> None:
        for controller in self._controllers:
            controller.reset_state()
        self.set_stones(np.zeros_like(self.cells))

    def _advance_period(self) -> list[TransportEvent]:
        airborne = [side for side in TABLE_SIDES if self.get_phase(side) != "perched"]
        if len(airborne) == len(TABLE_SIDES):
            # Both states are copied before either thread runs, which keeps the result deterministic.
            first, second = (controller.get_traffic_state() for controller in self._controllers)
            second_events = self._executor.submit(self._advance_side, 1, first)
            return self._advance_side(0, second) + second_events.result()
        return [event for side in airborne for event in self._advance_side(side, None)]

    def _advance_side(self, side: int, other: TrafficState | None) -> list[TransportEvent]:
        controller, motor = self._controllers[side], self._motors[side]
        command = MotorCommand()
        if motor and controller.phase != "hover":
            command = motor.compute_command(controller.get_cues(), PERIOD_S)
        return controller.advance_period(command, self.time_s, other)
