"""The visitors' sessions that this process holds in memory."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass, field

from msgspec.structs import replace

from flygo.errors import FlygoError
from flygo.protocol.errors import label_errors
from flygo.protocol.ipc import SessionConfig
from flygo.server.dispatcher import Launchers
from flygo.server.visitors.dispatcher import VisitorDispatcher
from flygo.server.visitors.options import VisitorOptions
from flygo.server.visitors.storage import VisitorDirectory, VisitorStorage, create_full_error
from flygo.storage.game_archive import GameArchive

MAX_GAME_COUNT = 200
"""The past games that are kept for each visitor."""
ABANDONED_TAB_S = 600.0
"""On a full server, a connected visitor who has sent no command for this long gives way to a new one."""


@dataclass
class ActiveSession:
    dispatcher: VisitorDispatcher
    request_count: int = 0
    """Requests in progress, open websockets included."""
    last_request_time: float = field(default_factory=time.monotonic)
    is_closing: bool = False
    task: asyncio.Task[None] = field(init=False)

    def is_unused_for(self, seconds: float) -> bool:
        is_busy = self.request_count or self.dispatcher.jobs.list_open_jobs()
        return not is_busy and time.monotonic() - self.last_request_time >= seconds

    def is_evictable(self) -> bool:
        is_abandoned = time.monotonic() - self.dispatcher.last_command_time > ABANDONED_TAB_S
        return self.is_unused_for(0) or (is_abandoned and not self.dispatcher.jobs.list_open_jobs())

    def close(self) -> None:
        self.is_closing = True
        self.dispatcher.close()


class SessionPool:
    """Closing a session only frees memory: its flies and its game stay on disk."""

    def __init__(self, storage: VisitorStorage, launchers: Launchers, options: VisitorOptions) -> None:
        self._storage, self._launchers, self._options = storage, launchers, options
        self.sessions: dict[str, ActiveSession] = {}
        self._activation_lock = asyncio.Lock()
        self._is_closing = False
        self.lost_work_count = 0
        """Sessions that ended with work that could not be saved."""

    async def acquire_session(self, visitor_id: str, config: SessionConfig, own_url: str) -> ActiveSession | str:
        """Return the visitor's session, or the URL of the process that runs it.

        `config.saves_directory` is relative to the visitor's directory.
        """
        while not (session := self.sessions.get(visitor_id)) or session.is_closing:
            if session:
                await asyncio.shield(session.task)
            elif owner_url := await asyncio.shield(self._activate_session(visitor_id, config, own_url)):
                return owner_url
        return session

    def close_idle_sessions(self) -> None:
        for session in self.sessions.values():
            if session.is_unused_for(self._options.idle_timeout_s):
                session.close()
            else:
                session.dispatcher.publish_visitor()

    async def close_all_sessions(self) -> None:
        async with self._activation_lock:
            self._is_closing = True
        for session in self.sessions.values():
            session.close()
        await asyncio.gather(*(session.task for session in self.sessions.values()))

    async def _activate_session(self, visitor_id: str, config: SessionConfig, own_url: str) -> str | None:
        async with self._activation_lock:
            if self._is_closing:
                raise create_full_error()
            if visitor_id in self.sessions:
                return None
            with label_errors("storage_failed"):
                directory = await asyncio.to_thread(self._storage.claim_directory, visitor_id, own_url)
                if isinstance(directory, str):
                    return directory
                try:
                    self._evict_if_full()
                    archive = await asyncio.to_thread(GameArchive, directory.path, MAX_GAME_COUNT)
                    config = replace(config, saves_directory=directory.path / config.saves_directory)
                    dispatcher = VisitorDispatcher(config, archive, self._launchers, directory, self._options)
                except BaseException:
                    await asyncio.to_thread(self._storage.release_directory, directory)
                    raise
            session = self.sessions[visitor_id] = ActiveSession(dispatcher)
            session.task = asyncio.create_task(self._run_session(visitor_id, dispatcher, directory))
            return None

    def _evict_if_full(self) -> None:
        running = [session for session in self.sessions.values() if not session.is_closing]
        if len(running) >= self._options.max_active_sessions:
            candidates = [session for session in running if session.is_evictable()]
            if not candidates:
                raise create_full_error()
            min(candidates, key=lambda session: (session.request_count > 0, session.last_request_time)).close()

    async def _run_session(self, visitor_id: str, dispatcher: VisitorDispatcher, directory: VisitorDirectory) -> None:
        try:
            await dispatcher.run()
        finally:
            self.lost_work_count += dispatcher.recorder.save_failure is not None
            with suppress(FlygoError, OSError):  # The lock is released first; the rest is housekeeping.
                await asyncio.to_thread(self._storage.release_directory, directory)
            del self.sessions[visitor_id]
