"""Plays a session's games, one turn at a time.

Everything runs in one event loop, and computation in one `ComputeThread`. A turn is a task that a command may cancel
at any point outside `state.lock`; a move is applied only under that lock.
"""

import asyncio
from collections.abc import Callable
from dataclasses import asdict

import msgspec
from msgspec.structs import replace

from flygo import randomness
from flygo.experiments.correlation import Correlator
from flygo.games.player import ForfeitError
from flygo.games.protocols import GameState
from flygo.protocol.board import SIDES, Side
from flygo.protocol.errors import ApiError, ErrorInfo
from flygo.protocol.explanation import Explanation
from flygo.protocol.ipc import HUMAN
from flygo.protocol.messages import EventCode
from flygo.protocol.state import Correlation, Decision, MoveSettings
from flygo.session.compute_thread import ComputeThread
from flygo.session.decision_task import DecisionTask
from flygo.session.explanation import explain_decision, explain_update, find_best_vetoed_action, summarize_lesson
from flygo.session.playback import PlaybackSegment
from flygo.session.playback_clock import PlaybackClock
from flygo.session.publisher import Publisher
from flygo.session.resources import SessionResources
from flygo.session.session_state import SessionState
from flygo.session.simulation_runner import MoveDisplay, SimulationRunner
from flygo.session.slot_manager import EMPTY_SPEC, SlotManager

FLIGHT_FAULTS: dict[str, tuple[EventCode, str]] = {
    "fallback": ("fallback", "fallbacks"),
    "dropped": ("dropped", "drops"),
    "blow_up": ("blowup", "blowups"),
}
"""For a kind of flight event, its event code and its counter in the seat."""
DELAY_BEFORE_PLAIN_MOVE_S = (0.6, 0.03)
DELAY_AFTER_GAME_S = (4.0, 1.0)
"""Simulated seconds, and minimum wall seconds."""


class GameSession:
    def __init__(
        self,
        resources: SessionResources,
        state: SessionState,
        slots: SlotManager,
        runner: SimulationRunner,
        clock: PlaybackClock,
        compute: ComputeThread,
        publisher: Publisher,
    ) -> None:
        self.resources, self.state, self.slots, self.runner = resources, state, slots, runner
        self.clock, self.compute, self.publisher = clock, compute, publisher
        self.is_flying = False
        self.slots_prepared = asyncio.Event()
        """Cleared from an interruption until the requested players are loaded."""
        self.game_saved = asyncio.Event()
        self._correlator = Correlator(resources.groups) if resources.simulates_bodies else None
        self._turn: asyncio.Task[None] | None = None
        self._is_stale = self._is_closing = False

    async def run(self) -> None:
        """Play until `close`."""
        while not self._is_closing:
            await self.prepare_turn()
            if not self._is_closing:
                self._turn = asyncio.create_task(self._play_turn())
                await asyncio.wait([self._turn])
                if self._turn.cancelled():
                    self.runner.cancel_move()
                else:
                    self._turn.result()
                self.is_flying = False
                self.publisher.publish_state(in_transit=False)

    async def close(self) -> None:
        async with self.state.lock:
            self._is_closing = True
            self.interrupt_turn()

    def interrupt_turn(self) -> None:
        """Start the turn again from the current state. The caller holds `state.lock`."""
        self._is_stale = True
        self.slots_prepared.clear()
        if self._turn:
            self._turn.cancel()

    def refresh_turn(self) -> None:
        """Make new settings hold for the next move shown. Only a move in running flight finishes as it is."""
        if self.clock.paused or not self.is_flying:
            self.interrupt_turn()

    async def prepare_turn(self) -> None:
        """Load the requested players and put the requested settings in force."""
        state, self._is_stale = self.state, True
        while self._is_stale and not self._is_closing:
            self._is_stale, requests, settings = False, tuple(state.seats), state.move_settings
            # There is nothing to survey before the first move.
            applied = settings if state.progress.moves else replace(settings, senses="direct")
            errors = await self.compute.submit_call(self.slots.prepare_slots, requests, applied)
            async with state.lock:
                for side, error in errors.items():
                    if state.seats[side].player == requests[side].player:
                        self._restore_seat(side, error)
                self.runner.set_slots(self.slots.fly_slots)
                self.runner.set_position(state.loop.state, state.black_side)
                self._publish_settings(settings)
                state.publish_seats()
        self.slots_prepared.set()

    async def apply_action(self, action: int, explanation: Explanation | None = None, in_transit: bool = False) -> None:
        """Apply a legal action of the side to move, and publish it. The caller holds `state.lock`."""
        state, before, side = self.state, self.state.loop.state, self.state.current_side

        def apply_and_explain() -> Explanation | None:
            if explanation is None:
                state.loop.apply_action(action)
                return None
            slot = self.slots.fly_slots[side]
            gains_before = slot.fly.agent.plastic.gains.copy()
            state.loop.apply_action(action)
            return explain_update(explanation, slot, state.view, before, gains_before)

        state.add_mover(action)
        explained = await self._update_players(apply_and_explain)
        self.publisher.publish_event(
            "move",
            side=side,
            player=state.seats[side].player,
            point=state.progress.moves[-1],
            notation=state.view.format_notation(before, action),
        )
        if explained:
            self._publish_explanation(side, explained)
        self.publisher.publish_state(in_transit=in_transit)
        if state.loop.outcome:
            state.finish_game()
        else:
            state.publish_game()

    async def end_game(self, end_loop: Callable[[], None]) -> None:
        """End the game without a move. The caller holds `state.lock`."""
        await self._update_players(end_loop)
        self.state.finish_game()

    def start_game(self) -> None:
        """The caller holds `state.lock`."""
        self.compute.submit_call(self.slots.abandon_game)
        self.state.start_game()

    async def _update_players(self, advance_loop: Callable[[], Explanation | None]) -> Explanation | None:
        """Advance the `GameLoop`, from which the flies learn. A finished game is saved before anyone hears of it."""

        def advance_and_save() -> tuple[Explanation | None, dict[Side, PlaybackSegment]]:
            for slot in self.slots.fly_slots.values():
                slot.fly.agent.network.take_recording()  # Left by an interrupted decision.
            result, segments = advance_loop(), {}
            if self.state.loop.outcome:
                self.slots.save_flies()
            for side, slot in self.slots.fly_slots.items():
                slot.update_seat_fields()
                segments[side] = PlaybackSegment(slot.fly.agent.network.take_recording(), "learning")
            return result, segments

        result, segments = await self.compute.submit_call(advance_and_save)
        if self.state.loop.outcome:
            self.game_saved.set()
        for side, slot in self.slots.fly_slots.items():
            if playback := self.runner.playbacks.get(side):
                slot.rate_hz = playback.finish_move()
                if side in segments and segments[side].recording.tick_count:
                    playback.segments.append(segments[side])
        self.state.publish_seats()
        return result

    def _publish_explanation(self, side: Side, explanation: Explanation) -> None:
        state = self.state
        state.explanations[side] = explanation
        if lesson := summarize_lesson(explanation, side):
            state.progress = replace(state.progress, lessons=(*state.progress.lessons, lesson))
        search = explanation.expected_line, explanation.searched_positions
        decision = Decision(len(state.progress.moves), explanation.move, explanation.values, *search)
        self.publisher.publish_side("decisions", side, decision)

    def _publish_settings(self, settings: MoveSettings) -> None:
        previous = self.publisher.state.in_force
        self.publisher.publish_state(in_force=settings)
        for name, value in msgspec.structs.asdict(settings).items():
            if value != getattr(previous, name) and self.publisher.state.status == "playing":
                self.publisher.publish_event("setting_applied", setting=name, value=value)

    def _restore_seat(self, side: Side, error: ErrorInfo) -> None:
        previous, requested = self.slots.slots[side].spec, self.state.seats[side].player
        if previous == EMPTY_SPEC:
            raise ApiError.from_info(error)
        self.publisher.publish_event("seat_failed", side=side, player=requested, reason=error.message, error=error)
        self.state.change_seats({side: str(previous)})
        self._is_stale = True

    async def _play_turn(self) -> None:
        state, side = self.state, self.state.current_side
        await self.runner.play_segments()
        self.clock.finish_step()
        if state.is_finished and not state.waits_after_game:
            await self.runner.advance_seconds(*DELAY_AFTER_GAME_S)
            async with state.lock:
                self.start_game()
        elif state.is_finished or state.seats[side].player == HUMAN:
            if not state.is_finished:
                await self._run_decisions(side)
            await self.runner.wait_until_perched()
            await self.clock.wait_until_cancelled()
        elif side in self.slots.fly_slots:
            await self._play_fly_move(side)
        else:
            await self._run_decisions(side)
            await self._play_plain_move(side)

    async def _run_decisions(self, mover: Side) -> dict[Side, DecisionTask]:
        """A waiting fly with a simulated body studies the same position. Nothing comes of that but its spikes."""
        await self.clock.advance_time(0.0)
        loop, is_live, tasks, iterators = self.state.loop, self.resources.simulates_bodies, {}, []
        for side, slot in self.slots.fly_slots.items():
            if side == mover or is_live:
                player = slot.player if side == mover else slot.observer
                parts = self.state.view, self.runner, self.compute, self.publisher
                tasks[side] = DecisionTask(side, player, loop.state, side == mover, *parts)
                study_seed = randomness.derive_seed(loop.seed, "study", len(loop.state.actions))
                iterators.append(
                    tasks[side].iterate_periods(loop.action_seed if side == mover else study_seed, is_live)
                )
        try:
            while iterators := [iterator for iterator in iterators if await anext(iterator, False)]:
                await self.runner.advance_period()
        finally:
            for task in tasks.values():
                task.cancelled.set()
        correlation = (
            await self.compute.submit_call(self._compute_correlation, tasks) if len(tasks) == len(SIDES) else None
        )
        self.publisher.publish_state(correlation=correlation)
        return tasks

    def _compute_correlation(self, tasks: dict[Side, DecisionTask]) -> Correlation:
        assert self._correlator is not None
        self._correlator.clear()
        self._correlator.add_recordings(tasks[0].get_recording(), tasks[1].get_recording())
        senses = self.slots.fly_slots[0].player.senses
        return msgspec.convert(asdict(self._correlator.compute_result()) | {"senses": senses}, Correlation)

    async def _play_plain_move(self, side: Side) -> None:
        """Play the move of a built-in player or an engine, whose piece appears at once."""
        loop, player = self.state.loop, self.state.seats[side].player
        await self.runner.advance_seconds(*DELAY_BEFORE_PLAIN_MOVE_S)
        try:
            action = await self.compute.submit_call(loop.current_player.select_action, loop.state, loop.action_seed)
            fault = "" if action in loop.state.get_legal_actions() else f"{player} played an illegal move."
        except ForfeitError as error:
            fault = str(error)
        async with self.state.lock:
            if fault:
                info = ApiError("refused", fault, "engine_failed", player=player).info
                self.publisher.publish_event("forfeit", side=side, player=player, reason=fault, error=info)
                await self.end_game(lambda: loop.forfeit(fault))
            else:
                await self.apply_action(action)
            self.clock.count_move()

    async def _play_fly_move(self, side: Side) -> None:
        slot, view, before = self.slots.fly_slots[side], self.state.view, self.state.loop.state
        segment = (await self._run_decisions(side))[side].segments[-1]
        assert segment.decision is not None
        action, is_live = segment.decision.action, self.resources.simulates_bodies
        explanation = await self.compute.submit_call(explain_decision, slot, view, before, segment.recording)
        if explanation.vetoed:
            vetoed = view.game.format_action(
                await self.compute.submit_call(find_best_vetoed_action, slot.player, before)
            )
            self.publisher.publish_event(
                "veto", side=side, player=str(slot.spec), point=vetoed, played=explanation.move
            )
        if is_live:
            await self._fly_transports(side, before, action)
        async with self.state.lock:
            await self.apply_action(action, explanation, in_transit=not is_live)
            self.clock.count_move()
        if not is_live:
            await self._fly_transports(side, before, action)
            self.publisher.publish_state(in_transit=False)
            await self.runner.play_segments()
        self.runner.displays[side] = MoveDisplay()

    async def _fly_transports(self, side: Side, before: GameState, action: int) -> None:
        slot, view, display = self.slots.fly_slots[side], self.state.view, self.runner.displays[side]
        physical, shown = zip(*view.plan_transports(before, action, side), strict=True)
        display.target, display.transports, self.is_flying = view.get_target_point(action), list(shown), True
        await self.resources.load_flight_paths(view.arena, side, physical)
        seed = randomness.derive_seed(self.state.loop.seed, "errand", len(before.actions))
        self.runner.bodies.start_transports(side, physical, self.publisher.state.in_force.autonomy, seed)
        while display.transport_index < len(physical):
            for kind in [event.kind for event in await self.runner.advance_period() if event.side == side]:
                display.transport_index += kind == "placed"
                slot.flight_counts["flights"] += kind == "placed"
                if kind in FLIGHT_FAULTS:
                    code, counter = FLIGHT_FAULTS[kind]
                    slot.flight_counts[counter] += 1
                    self.publisher.publish_event(code, side=side, player=str(slot.spec), point=display.target)
