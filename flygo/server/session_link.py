"""The server's side of a session: relays its messages, sends it requests, and restarts it if it dies."""

import asyncio
import itertools
import logging
import time
from collections import deque
from typing import Any
from uuid import uuid4

from msgspec.structs import asdict, replace

from flygo.protocol.errors import ApiError
from flygo.protocol.ipc import (
    EncodedFrame,
    Event,
    Query,
    Request,
    Response,
    SaveStatus,
    SessionConfig,
    SessionSnapshot,
)
from flygo.protocol.messages import Patch, Sample
from flygo.protocol.state import StartupProgress
from flygo.server.broadcaster import Broadcaster
from flygo.server.event_log import EventLog
from flygo.server.session_recorder import SessionRecorder
from flygo.server.task_launcher import RemoteTask, TaskLauncher
from flygo.session.seat_specs import create_initial_state
from flygo.storage.game_archive import StoredGame

MAX_RESTART_COUNT = 3
RESTART_WINDOW_S = 60.0
MAX_PENDING_REQUESTS = 256
_SERVER_STATE_KEYS = ("jobs", "viewers", "games", "save_failure", "visitor")

logger = logging.getLogger(__name__)


class SessionLink:
    def __init__(
        self,
        config: SessionConfig,
        launcher: TaskLauncher,
        broadcaster: Broadcaster,
        events: EventLog,
        recorder: SessionRecorder,
    ) -> None:
        self._launcher, self._broadcaster, self._events, self._recorder = launcher, broadcaster, events, recorder
        self.config = config
        """Resumes the session as it stands now."""
        self.task: RemoteTask | None = None
        self._start_requested = asyncio.Event()
        self._started = asyncio.Event()
        """Cleared while the status is "starting"."""
        self._is_closing = self._has_played = False
        self._exit_times: deque[float] = deque(maxlen=MAX_RESTART_COUNT + 1)
        self._request_ids = itertools.count()
        self._pending_requests: dict[int, asyncio.Future[Response]] = {}
        self.restart_session()

    async def run(self) -> None:
        """Keep a session running until `close`. If the first start fails, raise its error."""
        while await self._start_requested.wait() and not self._is_closing:
            self._start_requested.clear()
            self.task = self._launcher.start_task(self.config)
            async for message in self.task.iterate_messages():
                self._relay_message(message)
            self.task = None
            self._handle_exit()

    def restart_session(self, **config_changes: Any) -> None:
        self.config = replace(self.config, **config_changes)
        self._started.clear()
        state = asdict(create_initial_state(self.config)) | {"epoch": uuid4().hex}
        self._broadcaster.update_state(**{key: state[key] for key in state if key not in _SERVER_STATE_KEYS})
        self._stop_session()

    def close(self) -> None:
        self._is_closing = True
        self._started.set()
        self._stop_session()

    async def wait_until_started(self) -> None:
        await self._started.wait()

    async def send_request(self, body: object) -> Any:
        if self.task is None or self._broadcaster.state.status != "playing":
            raise ApiError("starting", "The table is not ready. Try again when its status is 'playing'.")
        if len(self._pending_requests) >= MAX_PENDING_REQUESTS:
            raise ApiError("too_many", f"{MAX_PENDING_REQUESTS} requests are pending. Try again in a moment.")
        request_id = next(self._request_ids)
        self._pending_requests[request_id] = asyncio.get_running_loop().create_future()
        self.task.send(Request(request_id, body))
        response = await asyncio.shield(self._pending_requests[request_id])
        if response.error:
            raise ApiError.from_info(response.error)
        return response.value

    async def send_query(self, query: Query) -> Any:
        """A query changes nothing, so one that meets a restart is sent to the new session."""
        try:
            return await self.send_request(query)
        except ApiError:
            if self._started.is_set() or not self._has_played:
                raise
        await self._started.wait()
        return await self.send_request(query)

    def _stop_session(self) -> None:
        self._start_requested.set()
        if self.task:
            self.task.stop()

    def _relay_message(self, message: object) -> None:
        match message:
            case Response():
                self._pending_requests.pop(message.id).set_result(message)
            case Event():
                self._events.add_event(message)
            case StoredGame():
                self._recorder.record_game(message)
            case SaveStatus():
                self._recorder.set_fly_error(message.error)
            case _ if self._start_requested.is_set() and not self._is_closing:
                pass  # The state of a session that is being replaced is stale.
            case SessionSnapshot():
                self.config = replace(self.config, snapshot=message, is_resumed=True, infers_game=False)
                self._recorder.record_snapshot(message)
            case Patch():
                self._broadcaster.update_state(**message.state)
                if message.state.get("status") == "playing":
                    self.config = replace(self.config, connectome=self._broadcaster.state.connectome)
                    self._has_played = True
                    self._started.set()
            case EncodedFrame():
                self._broadcaster.broadcast_frame(message.content)
            case Sample():
                self._broadcaster.broadcast_sample(message)

    def _handle_exit(self) -> None:
        exit_error = ApiError("worker_died", "The table's process ended unexpectedly. Is memory short?").info
        while self._pending_requests:
            request_id, future = self._pending_requests.popitem()
            future.set_result(Response(request_id, error=exit_error))
        self._recorder.handle_session_exit()
        if self._start_requested.is_set():
            return
        times = self._exit_times
        times.append(time.monotonic())
        is_crash_loop = len(times) > MAX_RESTART_COUNT and times[-1] - times[0] < RESTART_WINDOW_S
        if failure := self._broadcaster.state.failure or (exit_error if is_crash_loop else None):
            self._started.set()
            self._broadcaster.update_state(status="failed", failure=failure, progress=[])
            if not (self._has_played or self.config.is_visitor):
                raise ApiError.from_info(failure)
            logger.error("%s", failure.message)
        else:
            logger.warning("The table's process ended unexpectedly; starting it again.")
            self._events.add_event(Event("table_restarted"))
            self.restart_session()
            self._broadcaster.update_state(progress=[StartupProgress("restarting")])
