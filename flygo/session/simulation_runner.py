"""Advances simulated time: flies the bodies, plays the spikes back, and sends frames at the requested speed."""

import math
import time
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field

from flygo.connectome.labels import Labels
from flygo.embodiment.motor.transport import TransportSimulation
from flygo.games.protocols import GameState
from flygo.physics.body_simulation import BodySimulation
from flygo.physics.flight_events import TransportEvent
from flygo.physics.world import PERIOD_S
from flygo.protocol.board import SIDES, PieceTransport, Side
from flygo.protocol.messages import BrainPhase, FlyFrame, Frame, Sample
from flygo.session.game_views import GameView
from flygo.session.playback import PlaybackSegment, SpikePlayback
from flygo.session.playback_clock import PlaybackClock
from flygo.session.player_slot import FlySlot
from flygo.session.publisher import Publisher
from flygo.simulation.parameters import TICK_S

SAMPLE_INTERVAL_S = 0.25
SPEED_WINDOW_SAMPLES = 40
_CHARTED_FIELDS = ("structural_r", "fluctuation_r", "structural_band", "fluctuation_band", "senses")
_PHASE_BY_FLIGHT_PHASE: dict[str, BrainPhase] = {"perched": "waiting", "survey": "looking", "hover": "looking"}


@dataclass
class MoveDisplay:
    """What frames show of the move that one fly is making."""

    decision_segment: PlaybackSegment | None = None
    target: str | None = None
    transports: list[PieceTransport] = field(default_factory=list)
    transport_index: int = 0


class SimulationRunner:
    """Time always advances in whole control periods, whatever the speed, so pacing changes nothing that happens."""

    def __init__(
        self, bodies: BodySimulation, groups: Labels, view: GameView, clock: PlaybackClock, publisher: Publisher
    ) -> None:
        self.bodies = bodies
        self._groups, self._view, self._clock, self._publisher = groups, view, clock, publisher
        self.time_s = 0.0
        self.playbacks: dict[Side, SpikePlayback] = {}
        self.displays = [MoveDisplay() for _ in SIDES]
        self._slots: Mapping[Side, FlySlot] = {}
        self._sample_times: deque[tuple[float, float]] = deque([(time.monotonic(), 0.0)], SPEED_WINDOW_SAMPLES)
        """Wall time without idle time, and simulated time, at each of the latest samples."""

    def set_slots(self, slots: Mapping[Side, FlySlot]) -> None:
        changed_sides = [side for side in SIDES if slots.get(side) is not self._slots.get(side)]
        self._slots = slots
        for side in changed_sides:
            self.bodies.return_to_perch(side)
            if isinstance(self.bodies, TransportSimulation):
                self.bodies.set_motor_controller(side, slots[side].motor if side in slots else None)
            self.playbacks.pop(side, None)
            if side in slots:
                self.playbacks[side] = SpikePlayback(self._groups)
        if changed_sides:
            self.publish_frame()

    def set_position(self, state: GameState, black_side: Side) -> None:
        """Arrange the scene that the eyes see."""
        for side in SIDES:
            self.bodies.set_colour(side, 1 if side == black_side else 2)
        self.bodies.set_stones(self._view.get_stones(state))

    def cancel_move(self) -> None:
        """Drop the playback of an interrupted move. Airborne flies return to their perches."""
        for side, playback in self.playbacks.items():
            playback.segments.clear()
            self.bodies.return_to_perch(side)
        self.displays = [MoveDisplay() for _ in SIDES]
        self.publish_frame()

    async def advance_period(self, min_wall_s: float = 0.0) -> list[TransportEvent]:
        """In slow motion, the period's spikes are shown in several parts."""
        frames_per_period = PERIOD_S / (self._clock.speed or math.inf) / self._publisher.frame_interval_s
        part_count = min(math.ceil(frames_per_period) or 1, int(PERIOD_S / TICK_S))
        for part in range(1, part_count + 1):
            self._publish_due_messages()
            await self._clock.advance_time(PERIOD_S / part_count, min_wall_s / part_count)
            self.time_s += PERIOD_S / part_count
            for playback in self.playbacks.values():
                playback.play_period(part / part_count)
        airborne_sides = self._list_airborne_sides()
        events = self.bodies.advance_time(1000 * PERIOD_S)
        for side in airborne_sides:
            if motor := self._slots[side].motor:
                self.playbacks[side].add_spikes(motor.network.take_recording().neurons)
        return events

    async def advance_seconds(self, simulated_s: float, min_wall_s: float) -> None:
        period_count = math.ceil(simulated_s / PERIOD_S)
        for _ in range(period_count):
            await self.advance_period(min_wall_s / period_count)

    async def play_segments(self) -> None:
        while any(playback.segments for playback in self.playbacks.values()):
            await self.advance_period()
        self.publish_frame()

    async def wait_until_perched(self) -> None:
        """Advance until the flies have landed, and leave viewers with a frame in which nothing fires."""
        while self._list_airborne_sides():
            await self.advance_period()
        self.publish_frame()
        self.publish_frame()

    def publish_frame(self) -> None:
        first, second = (self._create_fly_frame(side) if side in self._slots else None for side in SIDES)
        self._publisher.publish_frame(Frame(self.time_s, (first, second)))

    def _list_airborne_sides(self) -> list[Side]:
        return [side for side in self._slots if self.bodies.get_phase(side) != "perched"]

    def _create_fly_frame(self, side: Side) -> FlyFrame:
        playback, display, flight_phase = self.playbacks[side], self.displays[side], self.bodies.get_phase(side)
        segment = playback.segments[0] if playback.segments else None
        actions = segment.get_presented_actions() if segment else []
        phase: BrainPhase = segment.phase if segment else _PHASE_BY_FLIGHT_PHASE.get(flight_phase, "flying")
        valued = display.decision_segment
        values, move_values = self._view.pack_values(valued.get_known_values()) if valued else (None, None)
        spikes, reward, punishment = playback.take_spikes()
        return FlyFrame(
            phase="racing" if phase == "glancing" and not actions else phase,
            spikes=spikes,
            glance=list(map(self._view.game.format_action, actions)),
            target=display.target,
            values=values,
            move_values=move_values,
            reward=reward,
            punishment=punishment,
            pose=self.bodies.get_pose(side).to_array().tobytes(),
            errand=flight_phase,
            level=self.bodies.get_level(side),
            transports=display.transports,
            transport_index=display.transport_index,
        )

    def _publish_due_messages(self) -> None:
        if self._publisher.is_frame_due:
            self.publish_frame()
        wall_s, (sample_wall_s, sample_s) = time.monotonic() - self._clock.idle_s, self._sample_times[-1]
        if wall_s - sample_wall_s >= SAMPLE_INTERVAL_S and self.time_s > sample_s:
            self._sample_times.append((wall_s, self.time_s))
            rates = {side: playback.take_rates(self.time_s - sample_s) for side, playback in self.playbacks.items()}
            correlation = self._publisher.state.correlation
            charted = {name: getattr(correlation, name) for name in _CHARTED_FIELDS} if correlation else {}
            self._publisher.send_message(Sample(self.time_s, (rates.get(0), rates.get(1)), **charted))
            first_wall_s, first_s = self._sample_times[0]
            self._publisher.publish_state(realtime_factor=round((self.time_s - first_s) / (wall_s - first_wall_s), 2))
