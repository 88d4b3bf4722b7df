"""Sequences a move: fetch each payload, put it on its target and return to the perch, at one of three autonomy levels.

Whatever fails, each transport ends with exactly one "placed" event, unless another command replaces it.
"""

import math
from collections import deque
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from flygo.arrays import FloatArray
from flygo.errors import FlygoError
from flygo.physics.arena import UP
from flygo.physics.collision_avoidance import TrafficState, limit_velocity
from flygo.physics.flight_events import FlightEventKind, Phase, TransportEvent
from flygo.physics.navigation import NAVIGATION, Manoeuvre, Navigator, replace_height, wait_for
from flygo.physics.signals import MotorCommand, SensoryCues
from flygo.physics.transport_plan import Transport
from flygo.physics.world import PERIOD_S, World

LEVELS = (1, 2, 3)
Attempt: TypeAlias = Generator[None, None, bool]


@dataclass(frozen=True)
class TransportSettings:
    reduced_homing_weight: float = 0.35
    """At levels 2 and 3."""
    outbound_altitude_cm: float = 0.18
    """Above the arena's clearance height, as for the next."""
    return_altitude_cm: float = 0.51
    final_hover_cm: float = 0.12
    """The height above its goal at which the fly settles before it descends."""
    go_around_cm: float = 0.7
    burst_timeout_s: float = 0.15
    hold_s: float = 0.04
    max_slip_cm: float = 0.08
    settling_timeout_s: float = 0.6
    placement_tolerance_cm: float = 0.025
    max_failure_count: int = 4
    watchdog_timeout_s: float = 18.0
    crash_tilt_cosine: float = 0.3
    crash_height_cm: float = 0.1


TRANSPORT = TransportSettings()


class FlightController:
    def __init__(self, world: World) -> None:
        self.world = world
        self.phase: Phase = "perched"
        self.level = 1
        self._transports: deque[Transport] = deque()
        """Those not yet placed."""
        self._latest_transport: Transport | None = None
        self._navigator = Navigator(world)
        self._plan: Manoeuvre = iter(())
        self._viewpoint: tuple[FloatArray, float] | None = None
        self._failure_count = 0
        self._grasp_distance_cm: float | None = None
        """While the payload is held, its distance from the fly's centre when it was grasped."""
        self._events: list[TransportEvent] = []
        self._time_s = 0.0
        self._outbound_height_cm = world.arena.clearance_height_cm + TRANSPORT.outbound_altitude_cm

    @property
    def transport(self) -> Transport | None:
        return self._transports[0] if self._transports else None

    def start_transports(self, transports: Sequence[Transport], level: int) -> None:
        if level not in LEVELS:
            raise FlygoError(f"There is no autonomy level {level}. Use 1, 2 or 3.")
        for transport in transports:
            transport.get_positions(self.world.arena)
        self._transports, self.level, self._failure_count, self._viewpoint = deque(transports), level, 0, None
        self._restart_plan()

    def fly_to_viewpoint(self, position_cm: FloatArray, heading_rad: float) -> None:
        """Fly to `position_cm` and hover until the next command."""
        self._transports.clear()
        self.level, self._failure_count, self._viewpoint = 1, 0, (np.array(position_cm, float), heading_rad)
        self._restart_plan()

    def return_to_perch(self) -> None:
        self._transports.clear()
        self._viewpoint = None
        self._restart_plan()

    def reset_state(self) -> None:
        self.world.reset_state()
        self.return_to_perch()

    def get_cues(self) -> SensoryCues:
        bearing_rad = self._navigator.goal_bearing_rad
        if self.phase in ("grab", "place") and self.world.payload.is_supported:
            return SensoryCues(bearing_rad, tuple(self.world.get_claw_contacts().tolist()))
        return SensoryCues(bearing_rad)

    def get_traffic_state(self) -> TrafficState:
        flight = self.world.flight
        is_low = flight.position[2] < self.world.arena.clearance_height_cm - NAVIGATION.min_progress_cm
        priority = bool(self._transports), self._viewpoint is None, -self.world.side
        is_committed = is_low or self.phase in ("grab", "place", "land")
        return TrafficState(flight.position.copy(), flight.velocity.copy(), is_committed, priority)

    def advance_period(
        self, command: MotorCommand, time_s: float, other: TrafficState | None = None
    ) -> list[TransportEvent]:
        """Simulate the control period that ends at `time_s`, keeping clear of the `other` fly. Return its events."""
        world, navigator, flight, self._time_s = self.world, self._navigator, self.world.flight, time_s
        navigator.command = command
        navigator.homing_weight = 1.0 if self.level == 1 else TRANSPORT.reduced_homing_weight
        navigator.stalled_s += PERIOD_S * (self.phase not in ("hover", "perched"))
        world.set_head_angle(NAVIGATION.neural_head_rad * command.head)
        next(self._plan, None)
        if other:
            flight.command_velocity = limit_velocity(flight.command_velocity, self.get_traffic_state(), other)
        if not world.advance_beats():
            self._recover_from("blow_up")
        elif flight.axes[2, 2] < TRANSPORT.crash_tilt_cosine or flight.position[2] < TRANSPORT.crash_height_cm:
            self._recover_from("crash")
        elif navigator.stalled_s >= TRANSPORT.watchdog_timeout_s:
            self._recover_from("watchdog")
        events, self._events = self._events, []
        return events

    def _restart_plan(self) -> None:
        """Start the current command from the fly's present position."""
        if self._grasp_distance_cm is not None:
            self._release_payload()
        self.world.payload.reset_position(self.transport)
        if self._transports:
            self._plan = self._run_transports()
        elif self._viewpoint is not None:
            self._plan = self._hover_at(*self._viewpoint)
        elif self.world.flight.launch_progress > 0:
            self._plan = self._fly_to_perch()
        else:
            self._plan, self.phase = iter(()), "perched"
            return
        self._set_phase("survey" if self._viewpoint else "take_off")

    def _recover_from(self, failure: FlightEventKind) -> None:
        """Put the fly back on its perch, and then retry, fall back to level 1 or abort."""
        self._emit_event(failure)
        self.world.reset_state()
        self._count_failures(TRANSPORT.max_failure_count if failure == "watchdog" else 1)
        if self._failure_count >= TRANSPORT.max_failure_count:
            while self._transports:
                self._finish_transport(None)
            self._viewpoint = None
        self._restart_plan()

    def _count_failures(self, count: int = 1) -> None:
        self._failure_count += count
        if self._failure_count >= TRANSPORT.max_failure_count and self.level > 1 and self._transports:
            self.level, self._failure_count = 1, 0
            self._emit_event("fallback")
            if self._grasp_distance_cm is not None:
                self.world.payload.attach_weld()

    def _emit_event(self, kind: FlightEventKind, detail: float | None = None) -> None:
        transport, is_last = self.transport or self._latest_transport, len(self._transports) <= 1
        self._events.append(TransportEvent(self.world.side, kind, self._time_s, transport, is_last, detail))

    def _finish_transport(self, error_mm: float | None) -> None:
        self._emit_event("placed", error_mm)
        self._latest_transport = self._transports.popleft()
        self.world.payload.reset_position(self.transport)

    def _set_phase(self, phase: Phase) -> None:
        self.phase = phase
        self._navigator.reset_watchdog()

    def _become_airborne(self) -> Manoeuvre:
        was_perched = self.world.flight.launch_progress < 1
        yield from self._navigator.launch_from_perch()
        yield from self._navigator.climb_to_clearance()
        if was_perched:
            self._emit_event("took_off")

    def _hover_at(self, position: FloatArray, heading_rad: float) -> Manoeuvre:
        yield from self._become_airborne()
        yield from self._navigator.cruise_to(position)
        yield from self._navigator.settle_at(position, heading_rad)
        self._set_phase("hover")
        while True:
            self._navigator.steer_towards(position, heading_rad)
            yield

    def _fly_to_perch(self) -> Manoeuvre:
        navigator, arena, side = self._navigator, self.world.arena, self.world.side
        perch = arena.get_perch_position(side)
        self._set_phase("to_perch")
        yield from self._become_airborne()
        yield from navigator.cruise_to(replace_height(perch, arena.clearance_height_cm + TRANSPORT.return_altitude_cm))
        self._set_phase("land")
        hover_position = navigator.get_position_above(perch, TRANSPORT.final_hover_cm)
        yield from navigator.settle_at(hover_position, arena.get_perch_heading(side))
        yield from navigator.land_on_perch()
        self._emit_event("landed")
        self._set_phase("perched")

    def _run_transports(self) -> Manoeuvre:
        payload, tolerance_cm = self.world.payload, TRANSPORT.placement_tolerance_cm
        yield from self._become_airborne()
        while transport := self.transport:
            _, target = transport.get_positions(self.world.arena)
            yield from self._fetch_payload()
            for _ in self._deliver_payload(target):
                if self._has_payload_slipped():
                    self._release_payload()
                    break
                yield
            yield from self._wait_for_payload_rest()
            error_cm, is_stable = math.dist(payload.position, target), payload.is_at_rest and payload.is_flat
            if self.level == 1 or (is_stable and error_cm <= tolerance_cm):
                if len(self._transports) > 1:
                    # The next payload may appear where the claws are now.
                    yield from self._navigator.climb_to_clearance()
                self._finish_transport(10 * error_cm)
            else:
                self._emit_event("dropped")
                self._count_failures()
                if not (is_stable and abs(payload.position[2] - target[2]) <= tolerance_cm):
                    payload.reset_position(transport)
        yield from self._fly_to_perch()

    def _fetch_payload(self) -> Manoeuvre:
        navigator, world = self._navigator, self.world
        while True:
            self._set_phase("to_stone")
            top = world.payload.position + UP * world.arena.stone_height_cm / 2
            yield from navigator.climb_to_clearance()
            yield from navigator.cruise_to(replace_height(top, self._outbound_height_cm))
            yield from navigator.settle_at(navigator.get_position_above(top, TRANSPORT.final_hover_cm))
            self._set_phase("grab")
            if (yield from self._make_contact(navigator.get_position_above(top))):
                break
            yield from self._fly_go_around()
        if self.level == 3:
            world.set_adhesion(True)
        else:
            world.payload.attach_weld()
        self._grasp_distance_cm = math.dist(world.payload.position, world.flight.position)
        yield from wait_for(TRANSPORT.hold_s)
        world.set_load_model(is_loaded=True)
        world.flight.supported = False
        self._emit_event("grabbed")

    def _deliver_payload(self, target: FloatArray) -> Manoeuvre:
        navigator, flight = self._navigator, self.world.flight

        def compute_goal(height_cm: float) -> FloatArray:
            """Return the fly's position when the payload, which may hang off centre, is this far above `target`."""
            goal: FloatArray = target + flight.position - flight.payload_position + UP * height_cm
            return goal

        while True:
            self._set_phase("carry")
            yield from navigator.climb_to_clearance()
            yield from navigator.cruise_to(replace_height(target, self._outbound_height_cm))
            while not navigator.steer_towards(compute_goal(TRANSPORT.final_hover_cm)):
                yield
            self._set_phase("place")
            if (yield from self._make_contact(compute_goal(-NAVIGATION.contact_depth_cm))):
                break
            yield from self._fly_go_around()
        self._release_payload()

    def _make_contact(self, goal: FloatArray) -> Attempt:
        """Descend until claws, payload and surface touch. Return whether the fly may then grasp or release."""
        while not any(self.get_cues().claw_contacts) and not self._navigator.steer_towards(goal):
            yield
        self.world.flight.supported = True
        for _ in wait_for(TRANSPORT.hold_s if self.level == 1 else TRANSPORT.burst_timeout_s):
            self._navigator.steer_towards(goal)
            yield
            if self.level > 1 and self._navigator.command.burst:
                return True
        return self.level == 1

    def _fly_go_around(self) -> Manoeuvre:
        self._emit_event("missed")
        self._count_failures()
        self._set_phase("go_round")
        heading_rad = self.world.flight.heading + math.pi / 3
        offset = TRANSPORT.go_around_cm * np.array([math.cos(heading_rad), math.sin(heading_rad), 0])
        waypoint = replace_height(self.world.flight.position + offset, self._outbound_height_cm)
        yield from self._navigator.climb_to_clearance()
        yield from self._navigator.cruise_to(waypoint)

    def _has_payload_slipped(self) -> bool:
        distance_cm = math.dist(self.world.flight.payload_position, self.world.flight.position)
        return (
            self._grasp_distance_cm is not None and abs(distance_cm - self._grasp_distance_cm) > TRANSPORT.max_slip_cm
        )

    def _release_payload(self) -> None:
        self.world.set_adhesion(False)
        self.world.payload.detach_weld()
        self.world.set_load_model(is_loaded=False)
        self._grasp_distance_cm = None

    def _wait_for_payload_rest(self) -> Manoeuvre:
        """Lift the claws clear, so that the payload's position is measured without support from the fly."""
        self._set_phase("go_round" if self.phase != "place" else "place")
        flight = self.world.flight
        flight.supported = False
        goal = replace_height(flight.target, max(flight.target[2], self.world.arena.clearance_height_cm))
        for _ in wait_for(TRANSPORT.settling_timeout_s):
            self._navigator.steer_towards(goal)
            yield
            if self.world.payload.is_at_rest and not self.world.get_claw_contacts().any():
                return
