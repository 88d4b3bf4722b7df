"""Loads, locks and saves the seated players. Its methods block, and run in the session's compute thread."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from typing import NamedTuple

from flygo.errors import FlygoError
from flygo.games.protocols import Game
from flygo.players.fly_player import FlyPlayer
from flygo.players.specs import ENGINE_KINDS, PlayerSpec
from flygo.protocol.board import SIDES, Side
from flygo.protocol.errors import ApiError, ErrorInfo, ErrorReason, describe_error
from flygo.protocol.ipc import SeatRequest
from flygo.protocol.state import MoveSettings
from flygo.session.fly_errors import translate_fly_errors
from flygo.session.player_slot import FlySlot, PlayerSlot
from flygo.session.player_validation import parse_spec
from flygo.session.progress import ProgressTracker
from flygo.session.resources import SessionResources
from flygo.storage.errors import FlyBusyError

EMPTY_SPEC = PlayerSpec("human", "")


class SaveFailure(NamedTuple):
    fly: str
    error: ErrorInfo


class SlotManager:
    def __init__(
        self,
        resources: SessionResources,
        game: Game,
        has_sight: bool,
        progress: ProgressTracker,
        report_save: Callable[[SaveFailure | None, ErrorInfo | None], None],
    ) -> None:
        """`report_save` gets the failure of each save, if any, and the error of any learning that is not on disk."""
        self._resources, self._game, self._has_sight = resources, game, has_sight
        self._progress, self._report_save = progress, report_save
        self.slots = [PlayerSlot(EMPTY_SPEC, None) for _ in SIDES]
        self.lent_fly = resources.config.lent_fly
        self._save_errors: dict[FlySlot | None, ErrorInfo] = {}
        """None stands for the flies that have left their seats unsaved."""

    @property
    def fly_slots(self) -> dict[Side, FlySlot]:
        return {side: slot for side, slot in zip(SIDES, self.slots, strict=True) if isinstance(slot, FlySlot)}

    def prepare_slots(self, requests: Sequence[SeatRequest], settings: MoveSettings) -> dict[Side, ErrorInfo]:
        """Get both players ready for the next move. Return the errors of those that did not load."""
        specs = [parse_spec(request.player, self._resources) for request in requests]
        for side, slot in self.fly_slots.items():
            if slot.spec != specs[side]:
                self._release_slot(slot)
        errors = self._load_slots(specs)
        is_on_both_sides = self.slots[0].spec[:2] == self.slots[1].spec[:2]
        for side, slot in self.fly_slots.items():
            if side not in errors:
                slot.apply_settings(requests[side], settings, is_on_both_sides, self._resources.groups)
        return errors

    def abandon_game(self) -> None:
        for slot in self.fly_slots.values():
            slot.player.abandon_game()

    def save_flies(self) -> None:
        for slot in self.fly_slots.values():
            self._save_slot(slot, is_leaving=False)

    def release_fly(self, name: str | None) -> bool:
        """Save the fly and unlock it; its seat loads it again once the lock is free. Return whether it is seated."""
        slots = [slot for slot in self.fly_slots.values() if slot.spec[:2] == ("fly", name)]
        for slot in slots:
            self._release_slot(slot)
        return bool(slots)

    def close(self) -> None:
        for slot in self.fly_slots.values():
            self._release_slot(slot)
        for each in self.slots:
            each.close()

    def _load_slots(self, specs: Sequence[PlayerSpec]) -> dict[Side, ErrorInfo]:
        errors: dict[Side, ErrorInfo] = {}

        def load_side(side: Side) -> None:
            try:
                self._load_slot(side, specs[side], specs[0][:2] == specs[1][:2] and side == 1)
            except ApiError as error:
                if self.slots[side].spec != specs[side]:  # A fly that fails to reload plays on without learning.
                    errors[side] = error.info

        if all(slot.spec != spec and spec.kind == "fly" for slot, spec in zip(self.slots, specs, strict=True)):
            with ThreadPoolExecutor(len(SIDES)) as executor:  # A first calibration takes seconds.
                list(executor.map(load_side, SIDES))
        else:
            for side in SIDES:
                load_side(side)
        return errors

    def _load_slot(self, side: Side, spec: PlayerSpec, is_second_seat: bool) -> None:
        """Load a new player, or the same fly again once another writer has finished with it."""
        old, store = self.slots[side], self._resources.store
        is_loaded = old.spec == spec
        if is_loaded and (spec.kind != "fly" or self.fly_slots[side].is_writer or not store.has_fly(spec.name)):
            return
        reason: ErrorReason | None = "engine_failed" if spec.kind in ENGINE_KINDS else None
        with translate_fly_errors(spec.name, reason), ExitStack() as stack:
            if spec.kind == "fly" and not store.has_fly(spec.name):
                self._create_default_fly(spec.name)
            lock = None if is_second_seat else self._try_lock(spec)
            if is_loaded and lock is None:
                return
            stack.push(lock or ExitStack())
            self.slots[side] = self._create_slot(side, spec, lock)
            stack.pop_all()
        old.close()

    def _create_default_fly(self, name: str) -> None:
        for side, player in zip(SIDES, self._resources.get_default_players(self._game), strict=True):
            if player == f"fly:{name}":
                with self._progress.track_step("schooling", name) as progress:
                    self._resources.create_default_fly(self._game, side, progress)

    def _create_slot(self, side: Side, spec: PlayerSpec, lock: ExitStack | None) -> PlayerSlot:
        if spec.kind == "human":
            return PlayerSlot(spec, None)
        with self._progress.track_step("schooling", spec.name, is_shown_at_once=False) as progress:
            player = self._resources.load_player(spec, self._game, progress)
        if not isinstance(player, FlyPlayer):
            return PlayerSlot(spec, player)
        slot = FlySlot(spec, player, side, lock)
        if self._resources.simulates_bodies:
            slot.calibrate_body(self._has_sight)
        return slot

    def _try_lock(self, spec: PlayerSpec) -> ExitStack | None:
        if spec.kind == "fly" and spec.name != self.lent_fly:
            with suppress(FlyBusyError):
                lock = ExitStack()
                lock.enter_context(self._resources.store.lock_fly(spec.name))
                return lock
        return None

    def _save_slot(self, slot: FlySlot, is_leaving: bool) -> None:
        if not slot.is_writer:
            return
        failure = None
        try:
            slot.save_fly(self._resources.store, is_leaving)
            self._save_errors.pop(slot, None)
        except (FlygoError, OSError) as error:
            failure = SaveFailure(slot.fly.name, describe_error(error, "storage_failed", fly=slot.fly.name))
            self._save_errors.pop(slot, None)
            self._save_errors[None if is_leaving else slot] = failure.error
        self._report_save(failure, next(iter(self._save_errors.values()), None))

    def _release_slot(self, slot: FlySlot) -> None:
        self._save_slot(slot, is_leaving=True)
        slot.release_lock()
