"""Gives each browser a session, identified by a random cookie."""

import asyncio
import re
import secrets
import time
from contextlib import suppress
from pathlib import Path

import aiohttp
from aiohttp import web
from msgspec.structs import replace
from yarl import URL

from flygo.errors import FlygoError
from flygo.protocol.errors import ApiError
from flygo.protocol.ipc import PreparedResources, PrepareResources, SessionConfig
from flygo.protocol.messages import Patch
from flygo.protocol.state import State
from flygo.server.context import CONTEXT, SessionHandler, create_json_response
from flygo.server.dispatcher import CommandDispatcher, Launchers
from flygo.server.metrics import Metrics
from flygo.server.task_launcher import JOB_MODULE, SESSION_MODULE, TaskLauncher
from flygo.server.visitors.forwarding import forward_request, is_websocket
from flygo.server.visitors.options import VISITOR_LIMITS, VisitorOptions
from flygo.server.visitors.pool import ActiveSession, SessionPool
from flygo.server.visitors.storage import VisitorStorage, get_visitor_id
from flygo.server.websocket import accept_websocket, refuse_websocket

COOKIE_NAME = "flygo_visitor"
COOKIE_BYTES = 32
HOUSEKEEPING_INTERVAL_S = 5.0
EXPIRY_INTERVAL_S = 3600.0
_COOKIE_PATTERN = re.compile(r"[A-Za-z0-9_-]{43}")


def _read_cookie(request: web.Request) -> str | None:
    cookie = request.cookies.get(COOKIE_NAME, "")
    return cookie if _COOKIE_PATTERN.fullmatch(cookie) else None


class VisitorSessions:
    """Moves run in one worker process, and training in a second one at low priority."""

    def __init__(self, config: SessionConfig, options: VisitorOptions) -> None:
        """`config.saves_directory` is the data directory."""
        self._options = options
        self._config = replace(
            config,
            individuals_directory=config.saves_directory / ".visitors-individuals",
            max_search_positions=VISITOR_LIMITS.search_positions,
        )
        self._storage = VisitorStorage(config.saves_directory, options)
        self._launchers = Launchers(*(TaskLauncher(name, shares_process=True) for name in (SESSION_MODULE, JOB_MODULE)))
        self._pool = SessionPool(self._storage, self._launchers, options)
        self._placeholder_state = State()
        self._ready, self._closing = asyncio.Event(), asyncio.Event()
        self._own_url = ""
        self._peer_client: aiohttp.ClientSession

    @property
    def is_healthy(self) -> bool:
        return self._ready.is_set() and not any(each.recorder.save_failure for each in self.list_dispatchers())

    def list_dispatchers(self) -> list[CommandDispatcher]:
        return [session.dispatcher for session in self._pool.sessions.values()]

    async def handle_request(self, request: web.Request, handler: SessionHandler) -> web.StreamResponse:
        cookie = _read_cookie(request)
        if request.path.endswith("/api/state") and not (cookie and self._ready.is_set()):
            return create_json_response(self._placeholder_state)
        try:
            session = await self._acquire_session(cookie)
        except ApiError as error:
            if not is_websocket(request):
                raise
            request.app[CONTEXT].metrics.errors.labels(error.info.code, error.info.reason or "").inc()
            return await refuse_websocket(await accept_websocket(request), error.info)
        if isinstance(session, str):
            return await forward_request(request, session, self._peer_client)
        session.request_count += 1
        try:
            if not is_websocket(request):
                await session.dispatcher.link.wait_until_started()
            return await handler(request, session.dispatcher)
        finally:
            session.request_count -= 1
            session.last_request_time = time.monotonic()

    def prepare_response(self, request: web.Request, response: web.StreamResponse) -> None:
        """Issue a cookie, or extend its life. Nothing is stored until a request brings it back."""
        access, cookie = request.app[CONTEXT].access, _read_cookie(request)
        is_page = request.path in ("/", f"{access.path_prefix}/")
        if not (is_page or request.path.endswith(("/api/state", "/api/command", "/ws"))):
            return
        attributes = [
            f"{COOKIE_NAME}={cookie or secrets.token_urlsafe(COOKIE_BYTES)}",
            f"Max-Age={int(self._options.time_to_live_s)}",
            f"Path={access.path_prefix}/",
            "HttpOnly",
        ]
        if access.is_secure(request):
            # A browser sends a cookie from a frame of another site only with these attributes.
            attributes += [
                "Secure",
                *(["SameSite=None", "Partitioned"] if access.embedding_origins else ["SameSite=Lax"]),
            ]
        else:
            attributes.append("SameSite=Lax")
        response.headers.add("Set-Cookie", "; ".join(attributes))

    async def run(self, url: URL, metrics: Metrics) -> None:
        self._own_url = str(url)
        metrics.add_gauge("flygo_stored_sessions", "Visitors in the data directory.", self._storage.count_sessions)
        self._peer_client = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0), cookie_jar=aiohttp.DummyCookieJar()
        )
        service, closing = asyncio.create_task(self._serve_visitors()), asyncio.create_task(self._closing.wait())
        try:
            await asyncio.wait((service, closing), return_when=asyncio.FIRST_COMPLETED)
            service.cancel()
            with suppress(asyncio.CancelledError):
                await service
        finally:
            closing.cancel()
            await self._pool.close_all_sessions()
            await self._peer_client.close()
            await self._launchers.sessions.close()
            await self._launchers.jobs.close()
        if self._pool.lost_work_count:
            raise FlygoError(f"{self._pool.lost_work_count} sessions ended with work that could not be saved.")

    def close(self) -> None:
        self._closing.set()

    async def _acquire_session(self, cookie: str | None) -> ActiveSession | str:
        if cookie is None:
            message = f"Send the cookie {COOKIE_NAME}, which GET /api/state sets, to get a session of your own."
            raise ApiError("forbidden", message, "cookie_required")
        await self._ready.wait()
        return await self._pool.acquire_session(get_visitor_id(cookie), self._config, self._own_url)

    async def _serve_visitors(self) -> None:
        resources = await self._prepare_resources()
        self._config = replace(self._config, connectome=resources.connectome, saves_directory=Path(resources.key))
        self._placeholder_state = State(connectome=resources.connectome)
        self._ready.set()
        next_expiry_time = 0.0
        while True:
            if time.monotonic() >= next_expiry_time:
                next_expiry_time = time.monotonic() + EXPIRY_INTERVAL_S
                await asyncio.to_thread(self._storage.remove_expired_sessions)
            self._pool.close_idle_sessions()
            await asyncio.sleep(min(HOUSEKEEPING_INTERVAL_S, self._options.idle_timeout_s))

    async def _prepare_resources(self) -> PreparedResources:
        """Load the connectome and the shared individuals before the first visitor has to wait for them."""
        async for message in self._launchers.sessions.start_task(PrepareResources(self._config)).iterate_messages():
            if isinstance(message, PreparedResources):
                return message
            if isinstance(message, Patch):
                self._placeholder_state = replace(self._placeholder_state, **message.state)
        failure = self._placeholder_state.failure
        raise FlygoError(failure.message if failure else "The sessions' process ended during its start.")
