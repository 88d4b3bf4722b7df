"""One viewer's websocket."""

import asyncio
import socket
from contextlib import suppress
from uuid import uuid4

from aiohttp import WSCloseCode, WSMsgType, web
from msgspec.msgpack import encode

from flygo.errors import FlygoError
from flygo.protocol import commands
from flygo.protocol.errors import ApiError, ErrorInfo, describe_error
from flygo.protocol.messages import Reply
from flygo.server.broadcaster import Viewer
from flygo.server.context import CONTEXT, ServerContext
from flygo.server.dispatcher import CommandDispatcher

HEARTBEAT_S = 30.0
CLOSE_TIMEOUT_S = 1.0
THROTTLE_DELAY_S = 0.002
"""After a command over the rate limit, so that a flood does not monopolize the event loop."""
SEND_BUFFER_BYTES = 65_536
"""Small, so that stale frames are dropped here instead of queueing in the operating system."""


async def accept_websocket(request: web.Request) -> web.WebSocketResponse:
    max_bytes = request.app[CONTEXT].limits.message_bytes + 1
    websocket = web.WebSocketResponse(
        compress=False, heartbeat=HEARTBEAT_S, timeout=CLOSE_TIMEOUT_S, max_msg_size=max_bytes
    )
    await websocket.prepare(request)
    if request.transport:
        request.transport.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, SEND_BUFFER_BYTES)
    return websocket


async def refuse_websocket(websocket: web.WebSocketResponse, error: ErrorInfo) -> web.WebSocketResponse:
    """Send the error in a reply, because a page cannot read the body of a failed handshake."""
    await websocket.send_bytes(encode(Reply(None, error)))
    await websocket.close(code=WSCloseCode.TRY_AGAIN_LATER)
    return websocket


async def execute_command(text: str | bytes, dispatcher: CommandDispatcher, context: ServerContext) -> None:
    command = commands.decode_request(text, commands.COMMAND_DECODER)
    with context.metrics.command_seconds.labels(command.__struct_config__.tag).time():
        await dispatcher.dispatch_command(command)


class ViewerConnection:
    def __init__(self, request: web.Request, dispatcher: CommandDispatcher) -> None:
        self._request, self._dispatcher, self._context = request, dispatcher, request.app[CONTEXT]
        self._client_key = uuid4().hex

    async def serve_viewer(self) -> web.WebSocketResponse:
        websocket, transport = await accept_websocket(self._request), self._request.transport
        if transport:
            self._dispatcher.close_callbacks.add(transport.close)
        try:
            with self._dispatcher.broadcaster.add_viewer(self._context.access.may_control(self._request)) as viewer:
                sender = asyncio.create_task(self._send_messages(websocket, viewer))
                try:
                    await self._receive_commands(websocket, viewer)
                finally:
                    sender.cancel()
        except ApiError as error:
            await refuse_websocket(websocket, error.info)
        finally:
            if transport:
                self._dispatcher.close_callbacks.discard(transport.close)
                if transport.get_write_buffer_size():
                    transport.abort()  # Closing would wait indefinitely for a viewer that does not read.
        return websocket

    async def _send_messages(self, websocket: web.WebSocketResponse, viewer: Viewer) -> None:
        with suppress(ConnectionError):
            await viewer.send_messages(websocket.send_bytes)

    async def _receive_commands(self, websocket: web.WebSocketResponse, viewer: Viewer) -> None:
        async for message in websocket:
            if message.type in (WSMsgType.TEXT, WSMsgType.BINARY):
                error = await self._handle_command(message.data)
                viewer.enqueue_message(encode(Reply(commands.read_command_id(message.data), error)))
                if error and error.code == "too_fast":
                    await asyncio.sleep(THROTTLE_DELAY_S)

    async def _handle_command(self, text: str | bytes) -> ErrorInfo | None:
        try:
            self._context.rate_limiter.count_request(self._client_key)
            self._context.access.check_control(self._request)
            await execute_command(text, self._dispatcher, self._context)
        except (FlygoError, OSError) as error:
            info = describe_error(error)
            self._context.metrics.errors.labels(info.code, info.reason or "").inc()
            return info
        return None
