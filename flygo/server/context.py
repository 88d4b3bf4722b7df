"""What request handlers share, and helpers for reading requests and building responses."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Protocol
from urllib.parse import quote

import msgspec
from aiohttp import web
from yarl import URL

from flygo.protocol.commands import RequestT, create_schema_error
from flygo.protocol.errors import ApiError
from flygo.protocol.limits import Limits
from flygo.server.access import AccessPolicy
from flygo.server.dispatcher import CommandDispatcher
from flygo.server.metrics import Metrics
from flygo.server.rate_limiter import RateLimiter

SessionHandler = Callable[[web.Request, CommandDispatcher], Awaitable[web.StreamResponse]]


class SessionProvider(Protocol):
    """Maps requests to sessions: all to the shared table, or each to its visitor's."""

    @property
    def is_healthy(self) -> bool: ...

    def list_dispatchers(self) -> list[CommandDispatcher]: ...

    async def handle_request(self, request: web.Request, handler: SessionHandler) -> web.StreamResponse:
        """Call `handler` with the dispatcher of the request's session."""

    def prepare_response(self, request: web.Request, response: web.StreamResponse) -> None: ...

    async def run(self, url: URL, metrics: Metrics) -> None:
        """Run until `close`, and return once all work is saved. `url` is the listening socket's."""

    def close(self) -> None: ...


@dataclass(frozen=True)
class ServerContext:
    sessions: SessionProvider
    access: AccessPolicy
    limits: Limits
    rate_limiter: RateLimiter
    metrics: Metrics


CONTEXT = web.AppKey("context", ServerContext)


def create_json_response(value: object, status: int = 200) -> web.Response:
    return web.Response(body=msgspec.json.encode(value), status=status, content_type="application/json")


def create_msgpack_response(value: object) -> web.Response:
    return web.Response(body=msgspec.msgpack.encode(value), content_type="application/vnd.msgpack")


def create_attachment(content: bytes, file_name: str) -> web.Response:
    parameter = f'filename="{file_name}"' if file_name.isascii() else f"filename*=UTF-8''{quote(file_name)}"
    return web.Response(body=content, headers={"Content-Disposition": f"attachment; {parameter}"})


def parse_query(request: web.Request, schema: type[RequestT]) -> RequestT:
    try:
        return msgspec.convert(dict(request.query), schema, strict=False)
    except msgspec.ValidationError as error:
        raise create_schema_error(error) from error


async def read_body(request: web.Request, max_bytes: int) -> bytes:
    message = f"The request body is over the limit of {max_bytes:,} bytes. Send something smaller."
    size_error = ApiError("too_large", message, limit=max_bytes)
    if (request.content_length or 0) > max_bytes:
        raise size_error
    try:
        return await request.clone(client_max_size=max_bytes + 1).read()
    except web.HTTPRequestEntityTooLarge:
        raise size_error from None
