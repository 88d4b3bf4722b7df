"""The web server: listens, checks every request, and passes it to a session. It simulates nothing."""

import asyncio
import errno
import signal
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from yarl import URL

from flygo.errors import FlygoError
from flygo.protocol.errors import HTTP_STATUS, ApiError, describe_error
from flygo.protocol.limits import Limits
from flygo.protocol.responses import ErrorResponse
from flygo.protocol.schema import generate_json_schema
from flygo.server.access import AccessPolicy
from flygo.server.context import CONTEXT, ServerContext, SessionHandler, SessionProvider, create_json_response
from flygo.server.metrics import Metrics
from flygo.server.rate_limiter import RateLimiter
from flygo.server.routes import SESSION_ROUTES

STATIC_DIRECTORY = Path(__file__).parent / "static"
HANDLER_SHUTDOWN_TIMEOUT_S = 0.2
_get_json_schema = cache(generate_json_schema)


@dataclass(frozen=True)
class RunningServer:
    url: URL
    """The page's address on the listening socket, with the token if there is one."""
    task: asyncio.Task[None]
    """Ends when the sessions have ended."""


@web.middleware
async def _convert_errors(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except FlygoError as error:
        info = describe_error(error)
        request.app[CONTEXT].metrics.errors.labels(info.code, info.reason or "").inc()
        return create_json_response(ErrorResponse(info), HTTP_STATUS[info.code])


@web.middleware
async def _check_site(request: web.Request, handler: Handler) -> web.StreamResponse:
    if request.match_info.handler not in (_get_health, _get_metrics):  # Probes use arbitrary host names.
        request.app[CONTEXT].access.check_site(request)
    return await handler(request)


async def _handle_session_request(handler: SessionHandler, request: web.Request) -> web.StreamResponse:
    context = request.app[CONTEXT]
    context.rate_limiter.count_request(context.access.get_client_address(request))
    if request.method not in ("GET", "HEAD"):
        context.access.check_control(request)
    return await context.sessions.handle_request(request, handler)


async def _add_headers(request: web.Request, response: web.StreamResponse) -> None:
    context = request.app[CONTEXT]
    is_hashed = request.path.startswith(("/assets/", f"{context.access.path_prefix}/assets/")) and response.status < 400
    response.headers.update(context.access.get_security_headers())
    response.headers["Cache-Control"] = "max-age=31536000, immutable" if is_hashed else "private, no-cache"
    if not is_hashed:
        context.sessions.prepare_response(request, response)


async def _get_page(request: web.Request) -> web.StreamResponse:
    if not (STATIC_DIRECTORY / "index.html").is_file():
        raise ApiError("not_found", "The page is not built. Run `pip install -r requirements.txt` in the checkout.")
    return web.FileResponse(STATIC_DIRECTORY / "index.html")


async def _redirect_to_page(request: web.Request) -> web.StreamResponse:
    """The page's URLs are relative, so its own must end with a slash."""
    raise web.HTTPFound(request.rel_url.with_path(f"{request.path}/").with_query(request.query))


async def _get_health(request: web.Request) -> web.Response:
    is_healthy = request.app[CONTEXT].sessions.is_healthy
    return create_json_response({"healthy": is_healthy}, 200 if is_healthy else 503)


async def _get_metrics(request: web.Request) -> web.Response:
    content = generate_latest(request.app[CONTEXT].metrics.registry)
    return web.Response(body=content, headers={"Content-Type": CONTENT_TYPE_LATEST})


async def _get_schema(request: web.Request) -> web.Response:
    return create_json_response(_get_json_schema())


def _create_application(context: ServerContext) -> web.Application:
    """Routes exist with and without the public sub-path, since a proxy may or may not strip it."""
    application = web.Application(middlewares=[_convert_errors, _check_site])
    application[CONTEXT] = context
    application.on_response_prepare.append(_add_headers)
    if context.access.path_prefix:
        application.router.add_get(context.access.path_prefix, _redirect_to_page)
    for prefix in dict.fromkeys((context.access.path_prefix, "")):
        handlers = {"/": _get_page, "/healthz": _get_health, "/metrics": _get_metrics, "/api/schema.json": _get_schema}
        application.add_routes(web.get(prefix + path, handler) for path, handler in handlers.items())
        application.add_routes(
            web.route(method, prefix + path, partial(_handle_session_request, handler))
            for method, path, handler in SESSION_ROUTES
        )
        if STATIC_DIRECTORY.is_dir():
            application.router.add_static(prefix or "/", STATIC_DIRECTORY)
    return application


async def _start_listening(runner: web.AppRunner, access: AccessPolicy, port: int) -> URL:
    try:
        await web.TCPSite(runner, access.host, port).start()
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise FlygoError(f"Port {port} is in use, perhaps by another flygo. Stop it, or pass --port N.") from error
        raise FlygoError(f"Cannot listen on {access.host}, port {port}: {error}. Check --host and --port.") from error
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(access.host, access.host)
    return URL.build(scheme="http", host=host, port=runner.addresses[0][1], path="/")


@asynccontextmanager
async def start_server(
    sessions: SessionProvider, access: AccessPolicy, port: int, limits: Limits
) -> AsyncIterator[RunningServer]:
    """Serve `sessions` for the duration of the block. Port 0 selects any free port."""
    context = ServerContext(sessions, access, limits, RateLimiter(limits.requests_per_s), Metrics())
    context.metrics.track_sessions(sessions.list_dispatchers)
    runner = web.AppRunner(
        _create_application(context),
        access_log=None,
        shutdown_timeout=HANDLER_SHUTDOWN_TIMEOUT_S,
        handler_cancellation=True,
    )
    await runner.setup()
    try:
        url = await _start_listening(runner, access, port)
        task = asyncio.create_task(sessions.run(url, context.metrics))
        try:
            yield RunningServer(url.with_query(token=access.token) if access.token else url, task)
        finally:
            sessions.close()
            await task
    finally:
        await runner.cleanup()


async def serve_until_signal(
    sessions: SessionProvider, access: AccessPolicy, port: int, limits: Limits, announce_url: Callable[[URL], None]
) -> None:
    """Serve until Ctrl-C or SIGTERM, and return once the flies are saved."""
    loop = asyncio.get_running_loop()
    async with start_server(sessions, access, port, limits) as server:
        for signal_number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(signal_number, lambda *_: loop.call_soon_threadsafe(sessions.close))
        loop.run_in_executor(None, announce_url, server.url)
        await server.task
