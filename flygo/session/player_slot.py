"""One side's loaded player and, for a saved fly, the right to write it. Only the compute thread changes a slot."""

from collections import Counter
from contextlib import ExitStack
from typing import Any

import numpy as np

from flygo.agent.fly import Fly
from flygo.arrays import IntArray
from flygo.connectome.labels import Labels
from flygo.embodiment.motor.calibration import create_motor_controller
from flygo.embodiment.motor.controller import MotorController
from flygo.embodiment.vision.calibration import calibrate_vision
from flygo.games.player import Player
from flygo.players.fly_player import FlyPlayer
from flygo.players.specs import PlayerSpec
from flygo.protocol.board import Side
from flygo.protocol.ipc import SeatRequest
from flygo.protocol.state import MoveSettings, NotLearningReason
from flygo.simulation.network import Network
from flygo.storage.checkpoint_store import CheckpointStore

STIMULATION_SPIKES_PER_TICK = 0.1
STAT_NAMES = ("games", "wins", "draws", "losses", "dopamine_events")


class PlayerSlot:
    """`player` is None for a person, whose moves arrive as commands."""

    def __init__(self, spec: PlayerSpec, player: Player | None) -> None:
        self.spec, self.player = spec, player
        self.seat_fields: dict[str, Any] = {"loading": False}
        """Fields of the `Seat`. The dictionary is replaced, never modified, so that any thread may read it."""

    def close(self) -> None:
        if self.player:
            self.player.close()


class FlySlot(PlayerSlot):
    player: FlyPlayer

    def __init__(self, spec: PlayerSpec, player: FlyPlayer, side: Side, lock: ExitStack | None) -> None:
        super().__init__(spec, player)
        player.side, self._lock = side, lock
        self.observer = FlyPlayer(self.fly, player.game, side=side)
        """The same fly while it waits for its turn. Its decisions are shown and never played."""
        self.motor: MotorController | None = None
        self.not_learning: NotLearningReason | None = None
        self.flight_counts: Counter[str] = Counter()
        self.rate_hz = 0.0
        self._request = SeatRequest()
        self._saved_version, self._initial_games = self._get_version(), self.fly.stats.games
        self.fly.agent.network.start_recording()

    @property
    def fly(self) -> Fly:
        return self.player.fly

    @property
    def is_writer(self) -> bool:
        return self._lock is not None

    @property
    def _networks(self) -> list[Network]:
        return [self.fly.agent.network, *([self.motor.network] if self.motor else [])]

    def calibrate_body(self, has_sight: bool) -> None:
        self.motor = create_motor_controller(self.fly)
        self.motor.network.start_recording()
        if has_sight:
            calibrate_vision(self.fly)

    def apply_settings(
        self, request: SeatRequest, settings: MoveSettings, is_on_both_sides: bool, groups: Labels
    ) -> None:
        def find_cells(names: frozenset[str]) -> IntArray:
            return np.flatnonzero(groups.matching(*names))

        if (request.stimulated, request.silenced) != (self._request.stimulated, self._request.silenced):
            self._request = request
            self.fly.agent.apply_control()
            lesioned = self.fly.agent.network.silenced
            for network in self._networks:
                network.clear_silencing()
                network.silence_cells(np.union1d(lesioned, find_cells(request.silenced)))
                network.set_background_drive(find_cells(request.stimulated), STIMULATION_SPIKES_PER_TICK)
        self.player.safety_filter = settings.safety
        self.player.senses = self.observer.senses = settings.senses
        reasons: dict[NotLearningReason, bool] = {
            "both_sides": is_on_both_sides,
            "locked": not self.is_writer,
            "manipulated": request.is_manipulated,
        }
        is_learner = self.spec.kind == "fly"
        self.not_learning = next((reason for reason, applies in reasons.items() if applies and is_learner), None)
        self.player.learning = is_learner and self.not_learning is None
        self.update_seat_fields()

    def update_seat_fields(self) -> None:
        self.seat_fields = {name: getattr(self.fly.stats, name) for name in STAT_NAMES} | {
            "loading": False,
            "learning": self.player.learning,
            "not_learning": self.not_learning,
            "stimulated_in_force": sorted(self._request.stimulated),
            "silenced_in_force": sorted(self._request.silenced),
        }

    def save_fly(self, store: CheckpointStore, is_leaving: bool) -> None:
        """Save what has changed. A fly that leaves its seat after new games gets a checkpoint."""
        if not self.is_writer:
            return
        if is_leaving and self.fly.stats.games > self._initial_games:
            store.save_checkpoint(self.fly)
        elif self._get_version() != self._saved_version:
            store.save_progress(self.fly)
        self._saved_version = self._get_version()

    def release_lock(self) -> None:
        """Stop learning, and let another process write this fly."""
        if self._lock:
            self._lock.close()
            self._lock, self.player.learning, self.not_learning = None, False, "locked"
            self.player.abandon_game()
            self.update_seat_fields()

    def close(self) -> None:
        self.release_lock()
        super().close()

    def _get_version(self) -> tuple[object, ...]:
        """Return a value that changes whenever the fly learns or is calibrated."""
        return self.fly.stats.games, self.fly.stats.dopamine_events, tuple(map(id, self.fly.extras.values()))
