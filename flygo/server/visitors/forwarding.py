"""Forwards a visitor's request to the server process that runs that visitor's session."""

import asyncio

import aiohttp
from aiohttp import WSMsgType, web
from yarl import URL

from flygo.protocol.errors import ApiError
from flygo.server.context import CONTEXT, read_body
from flygo.server.websocket import accept_websocket

FORWARDED_HEADER = "X-Flygo-Forwarded"
_RESPONSE_HEADERS = ("Content-Type", "Content-Disposition")


def is_websocket(request: web.Request) -> bool:
    return request.headers.get("Upgrade", "").lower() == "websocket"


async def _copy_messages(
    source: web.WebSocketResponse | aiohttp.ClientWebSocketResponse,
    target: web.WebSocketResponse | aiohttp.ClientWebSocketResponse,
) -> None:
    async for message in source:
        if message.type == WSMsgType.BINARY:
            await target.send_bytes(message.data)
        elif message.type == WSMsgType.TEXT:
            await target.send_str(message.data)


async def _forward_websocket(request: web.Request, upstream: aiohttp.ClientWebSocketResponse) -> web.StreamResponse:
    websocket = await accept_websocket(request)
    tasks = [asyncio.create_task(_copy_messages(*ends)) for ends in ((websocket, upstream), (upstream, websocket))]
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    return websocket


async def forward_request(request: web.Request, owner_url: str, client: aiohttp.ClientSession) -> web.StreamResponse:
    """`owner_url` is the listening address that another process wrote into the visitor's directory."""
    unreachable = ApiError("starting", "Another server process holds this session. Try again in a moment.")
    if FORWARDED_HEADER in request.headers:
        raise unreachable
    context = request.app[CONTEXT]
    url = URL(owner_url).with_path(request.rel_url.raw_path, encoded=True).with_query(request.query)
    headers = {
        FORWARDED_HEADER: "1",
        "Cookie": request.headers["Cookie"],
        "X-Forwarded-For": context.access.get_client_address(request),
    }
    try:
        if is_websocket(request):
            async with client.ws_connect(url, headers=headers) as upstream:
                return await _forward_websocket(request, upstream)
        body = await read_body(request, context.limits.record_bytes)
        async with client.request(request.method, url, headers=headers, data=body, allow_redirects=False) as response:
            copied = {name: response.headers[name] for name in _RESPONSE_HEADERS if name in response.headers}
            return web.Response(body=await response.read(), status=response.status, headers=copied)
    except aiohttp.ClientError as error:
        raise unreachable from error
