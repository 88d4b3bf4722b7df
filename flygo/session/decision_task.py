"""One fly's work on one position: its survey flight, its visual samples, its trials and its action selection."""

import threading
from collections.abc import AsyncIterator

import numpy as np

from flygo.agent.action_selection import Decision
from flygo.embodiment.motor.transport import TransportSimulation
from flygo.games.protocols import GameState
from flygo.physics.optics import HeadPose, Viewpoint
from flygo.players.fly_player import FlyPlayer
from flygo.protocol.board import Side
from flygo.protocol.state import Sight
from flygo.session.compute_thread import ComputeThread
from flygo.session.game_views import GameView
from flygo.session.playback import PlaybackSegment, concatenate_recordings
from flygo.session.publisher import Publisher
from flygo.session.simulation_runner import SimulationRunner
from flygo.simulation.network import SpikeRecording


class DecisionTask:
    """Both flies work at once, so `iterate_periods` yields whenever simulated time must advance by one period."""

    def __init__(
        self,
        side: Side,
        player: FlyPlayer,
        state: GameState,
        is_mover: bool,
        view: GameView,
        runner: SimulationRunner,
        compute: ComputeThread,
        publisher: Publisher,
    ) -> None:
        self._side, self._player, self._state, self._is_mover = side, player, state, is_mover
        self._view, self._runner, self._compute, self._publisher = view, runner, compute, publisher
        self._playback = runner.playbacks[side]
        self.segments: list[PlaybackSegment] = []
        """All of the network's activity. The last segment is the final decision."""
        self.cancelled = threading.Event()
        """Set to end a search early."""

    def get_recording(self) -> SpikeRecording:
        """Return the network's own time, without the flights between visual samples."""
        return concatenate_recordings([segment.recording for segment in self.segments])

    async def iterate_periods(self, seed: int, waits_for_playback: bool) -> AsyncIterator[bool]:
        player, network = self._player, self._player.fly.agent.network
        player.should_stop = self.cancelled.is_set
        steps = player.iterate_decision_steps(self._state, seed)
        while (step := await self._compute.submit_call(lambda: next(steps, None))) is not None:
            if isinstance(step, Viewpoint):
                async for _ in self._sample_viewpoint(step):
                    yield True
                self._add_segment(PlaybackSegment(network.take_recording(), "looking"))
            elif isinstance(step, Decision):
                segment = PlaybackSegment(
                    network.take_recording(), "glancing", step, player.fly.config.trial.tick_count
                )
                self._add_segment(segment)
                if self._is_mover:
                    self._runner.displays[self._side].decision_segment = segment
            elif self._is_mover:
                point = self._view.game.format_action(step.point)
                self._publisher.publish_event("misread", side=self._side, player=player.name, point=point)
            while self._playback.segments and waits_for_playback:
                yield True
            self._publisher.publish_side("sight", self._side, self._describe_sight())
        if not self._is_mover:
            self._runner.bodies.return_to_perch(self._side)

    def _add_segment(self, segment: PlaybackSegment) -> None:
        self.segments.append(segment)
        self._playback.segments.append(segment)

    async def _sample_viewpoint(self, viewpoint: Viewpoint) -> AsyncIterator[bool]:
        bodies, estimate, side = self._runner.bodies, self._player.board_estimate, self._side
        assert estimate is not None
        assert isinstance(bodies, TransportSimulation)
        world = bodies.get_world(side)
        bodies.fly_to_viewpoint(side, viewpoint.position_cm, viewpoint.heading_rad)
        while bodies.get_phase(side) not in ("hover", "perched") and not viewpoint.is_near(
            HeadPose(*world.get_eye_poses())
        ):
            yield True
        # A fly that could not reach the viewpoint samples from where it is, which may cause a misreading.
        await self._compute.submit_call(estimate.take_sample, world.scene, HeadPose(*world.get_eye_poses()))

    def _describe_sight(self) -> Sight | None:
        estimate, format_point = self._player.board_estimate, self._view.game.format_action
        if estimate is None:
            return None
        return Sight(
            view=estimate.brightness.tobytes(),
            picture=estimate.cells.tolist(),
            move_count=len(self._state.actions),
            unseen=list(map(format_point, np.flatnonzero(~estimate.seen).tolist())),
            mistakes=list(map(format_point, estimate.find_errors(self._view.get_stones(self._state)).tolist())),
            glimpse=estimate.sample_count,
            glimpses=estimate.planned_sample_count,
            wrong_moves=self._player.misread_count,
        )
