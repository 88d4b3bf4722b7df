"""Lists and manages the saved flies, and coordinates their locks between the seats and the jobs."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, assert_never

import xxhash

from flygo.errors import FlygoError
from flygo.players.flies import IncompatibleGameError, get_fly_encoder, get_fly_game
from flygo.protocol import commands
from flygo.protocol.errors import ApiError
from flygo.protocol.ipc import ImportFly, ValidateJob
from flygo.protocol.state import FlySummary
from flygo.session.fly_errors import translate_fly_errors
from flygo.session.game_session import GameSession
from flygo.session.game_views import get_game_view
from flygo.session.player_validation import parse_spec, require_fly, validate_player
from flygo.storage import sharing

POLL_INTERVAL_S = 1.5


def get_revision(directory: Path) -> str:
    """Return a text that changes with every save, checkpoint, exam and roll-back of the fly in `directory`."""
    entries = [(path.name, path.stat()) for path in sorted(directory.glob("[!.]*"))]
    return xxhash.xxh3_64_hexdigest(
        str([(name, stat.st_mtime_ns, stat.st_size, stat.st_ino) for name, stat in entries]).encode()
    )


class FlyManager:
    def __init__(self, session: GameSession) -> None:
        self._session, self._resources, self._store = session, session.resources, session.resources.store
        self._game = session.state.view.game
        self._summaries: dict[str, FlySummary] = {}
        self._listing_lock = asyncio.Lock()

    async def watch_store(self) -> None:
        """Keep the list current. Only this session and its jobs change a visitor's store, so that is not polled."""
        timeout_s = None if self._resources.config.is_visitor else POLL_INTERVAL_S
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(timeout_s):
                    await self._session.game_saved.wait()
            self._session.game_saved.clear()
            await self.publish_flies()

    async def publish_flies(self) -> None:
        async with self._listing_lock:
            self._session.publisher.publish_state(**await asyncio.to_thread(self._list_flies))

    async def handle_command(self, command: commands.FlyCommand) -> None:
        store, name, publish_event = self._store, command.fly, self._session.publisher.publish_event
        if not isinstance(command, commands.RestoreFlyCommand):
            name = require_fly(name, self._resources)
        match command:
            case commands.CopyFlyCommand():
                await self._session.compute.submit_call(self._session.slots.save_flies)
                with translate_fly_errors(command.new_name, "storage_failed"):
                    await asyncio.to_thread(store.copy_fly, name, command.new_name)
                publish_event("fly_copied", fly=name, new_name=command.new_name)
            case commands.RenameFlyCommand():
                await self._rename_fly(name, command.new_name)
                publish_event("fly_renamed", fly=name, new_name=command.new_name)
            case commands.DeleteFlyCommand():
                async with self._session.state.lock:
                    if any(seat.fly == name for seat in self._session.publisher.state.seats):
                        raise ApiError(
                            "refused", f"Fly {name!r} is seated. Seat another first.", "fly_seated", fly=name
                        )
                    await self._change_fly(name, lambda: store.delete_fly(name))
                publish_event("fly_deleted", fly=name)
            case commands.RestoreFlyCommand():
                with translate_fly_errors(command.new_name or name, "storage_failed"):
                    await asyncio.to_thread(store.restore_fly, name, command.new_name)
                publish_event("fly_restored", fly=name, new_name=command.new_name)
            case commands.RollBackFlyCommand():
                async with self._session.state.lock:
                    await self._change_fly(name, lambda: store.roll_back(name, command.checkpoint))
                publish_event("fly_rolled_back", fly=name, checkpoint=command.checkpoint)
            case commands.ResetFlyCommand():
                async with self._session.state.lock:
                    await self._change_fly(name, lambda: self._reset_fly(name))
                publish_event("fly_reset", fly=name)
            case _:
                assert_never(command)
        await self.publish_flies()

    async def import_fly(self, request: ImportFly) -> str:
        with translate_fly_errors(request.name, "invalid_fly_file"):
            name = await asyncio.to_thread(sharing.import_fly, self._store, request.content, request.name)
        self._session.publisher.publish_event("fly_imported", fly=name)
        await self.publish_flies()
        return name

    async def lend_fly(self, name: str | None) -> None:
        """Leave the fly to a job. When the loan ends, its seat loads what the job has made of it."""
        session, slots = self._session, self._session.slots
        async with session.state.lock:
            previous, slots.lent_fly = slots.lent_fly, name
            if name:
                await session.compute.submit_call(slots.release_fly, name)
                session.state.publish_seats()
            elif any(slot.spec[:2] == ("fly", previous) for slot in slots.slots):
                session.refresh_turn()
        await self.publish_flies()

    def validate_job(self, request: ValidateJob) -> str | None:
        """Return the job's fly, after checking it against the store and against the flies about to be created."""
        command, resources = request.command, self._resources
        if isinstance(command, commands.DownloadCommand):
            return None
        if isinstance(command, commands.ExamCommand):
            spec = parse_spec(command.player, resources)
            if not (spec.kind in ("fly", "naive") and spec.name in request.pending_flies):
                spec = validate_player(command.player, resources, self._game if spec.kind == "built_in" else None)
            return spec.name if spec.kind in ("fly", "naive") else None
        with translate_fly_errors(command.fly):
            name = self._store.get_fly_directory(command.fly).name
            if isinstance(command, commands.CreateCommand):
                if name.casefold() in map(str.casefold, request.pending_flies):
                    raise ApiError(
                        "name_taken", f"A fly named {name!r} is being created. Choose another name.", fly=name
                    )
                self._store.require_unused_name(name)
            elif name not in request.pending_flies:
                stats = self._store.read_header(require_fly(name, resources)).stats
                if isinstance(command, commands.ContinueTrainingCommand) and stats.games >= stats.goal:
                    raise ApiError("refused", f"Fly {name!r} has no unfinished run.", "nothing_to_continue", fly=name)
        return name

    async def _change_fly(self, name: str, change: Callable[[], None]) -> None:
        """Run `change` while no seat holds the fly's lock. The caller holds `state.lock`."""
        session = self._session

        def release_and_change() -> None:
            session.slots.release_fly(name)
            with translate_fly_errors(name, "storage_failed"):
                change()

        if any(seat.fly == name for seat in session.publisher.state.seats):
            session.interrupt_turn()
        await session.compute.submit_call(release_and_change)

    async def _rename_fly(self, name: str, new_name: str) -> None:
        state = self._session.state
        async with state.lock:
            players = {seat.player for seat in state.seats} | {player for _, player in state.progress.movers}
            specs = {player: parse_spec(player, self._resources) for player in players}
            with translate_fly_errors(new_name):
                new_name = self._store.get_fly_directory(new_name).name
            await self._change_fly(name, lambda: self._store.rename_fly(name, new_name))
            renamed = {
                player: str(spec._replace(name=new_name))
                for player, spec in specs.items()
                if spec.kind in ("fly", "naive") and spec.name == name
            }
            state.rename_players(lambda player: renamed.get(player, player))

    def _reset_fly(self, name: str) -> None:
        self._resources.reset_fly(name, get_fly_game(name, self._store.read_header(name).config))

    def _list_flies(self) -> dict[str, Any]:
        summaries, damaged = {}, []
        for name in self._store.list_flies():
            try:
                summaries[name] = self._summarize_fly(name)
            except FileNotFoundError:  # Another process is replacing one of its files.
                summaries |= {name: self._summaries[name]} if name in self._summaries else {}
            except IncompatibleGameError:  # An agent for a custom task cannot sit at a table.
                pass
            except (FlygoError, OSError):
                damaged.append(name)
        self._summaries = summaries
        return {
            "flies": list(summaries.values()),
            "damaged_flies": damaged,
            "deleted_flies": self._store.list_deleted_flies(),
        }

    def _summarize_fly(self, name: str) -> FlySummary:
        revision = get_revision(self._store.get_fly_directory(name))
        if name in self._summaries and self._summaries[name].revision == revision:
            return self._summaries[name]
        header = self._store.read_header(name)
        view, stats = get_game_view(get_fly_game(name, header.config)), header.stats
        try:
            get_fly_encoder(name, header.config, self._game)
            is_playable = self._store.connectome.matches_fingerprint(header.fingerprint)
        except IncompatibleGameError:
            is_playable = False
        checkpoints = self._store.list_checkpoints(name)
        return FlySummary(name, stats.games, view.name, view.rules, is_playable, stats.goal, checkpoints, revision)
