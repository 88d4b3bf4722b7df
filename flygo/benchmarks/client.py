"""Starts a server on loopback and connects to it as the page does, for benchmarks and tests."""

import asyncio
import itertools
import re
import subprocess
import sys
import time
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import aiohttp
import msgspec
import psutil
from yarl import URL

from flygo.errors import FlygoError
from flygo.server.metrics import measure_resident_bytes
from flygo.server.worker import SHUTDOWN_TIMEOUT_S

TIMEOUT_S = 240.0
HISTORY_LENGTH = 500


@dataclass(frozen=True)
class ServerProcess:
    url: URL
    process: subprocess.Popen[bytes]
    log_path: Path

    def list_processes(self) -> list[psutil.Process]:
        server = psutil.Process(self.process.pid)
        return [server, *server.children(recursive=True)]

    def measure_memory_mb(self) -> float:
        return measure_resident_bytes(psutil.Process(self.process.pid)) / 1e6


@contextmanager
def launch_server(
    directory: Path, *options: object, environment: Mapping[str, str] | None = None
) -> Iterator[ServerProcess]:
    """Run `flygo serve` on a free port, with its saves and its log in `directory`. `options` override both."""
    log_path = directory / "server.log"
    arguments = ["serve", "--port", 0, "--no-open", "--saves", directory / "saves", *options]
    directory.mkdir(parents=True, exist_ok=True)
    with log_path.open("wb") as file:
        process = subprocess.Popen(
            [sys.executable, "-m", "flygo", *map(str, arguments)], stdout=file, stderr=file, env=environment
        )
    try:
        while not (match := re.search(rb"is at (http://\S+) ", log_path.read_bytes())):
            if process.poll() is not None:
                raise FlygoError(f"The server did not start: {log_path.read_text(errors='replace')}")
            time.sleep(0.01)
        yield ServerProcess(URL(match[1].decode()), process, log_path)
    finally:
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(2 * SHUTDOWN_TIMEOUT_S)
        process.kill()


class Client:
    """One viewer. `state` follows the session's, and the latest frames, samples and events are kept."""

    def __init__(self, http: aiohttp.ClientSession, websocket: aiohttp.ClientWebSocketResponse) -> None:
        self.http, self.websocket = http, websocket
        self.hello: dict[str, Any] = {}
        self.state: dict[str, Any] = {}
        self.frames: deque[dict[str, Any]] = deque(maxlen=HISTORY_LENGTH)
        self.samples: deque[dict[str, Any]] = deque(maxlen=HISTORY_LENGTH)
        self.events: deque[dict[str, Any]] = deque(maxlen=HISTORY_LENGTH)
        self.last_error: dict[str, Any] | None = None
        self.received_bytes = 0
        self._replies: dict[int | None, dict[str, Any]] = {}
        self._command_ids = itertools.count()
        self._received = asyncio.Event()
        self._is_closed = False

    async def receive_messages(self) -> None:
        try:
            async for message in self.websocket:
                if message.type == aiohttp.WSMsgType.BINARY:
                    self.received_bytes += len(message.data)
                    self._handle_message(msgspec.msgpack.decode(message.data))
                    self._received.set()
        finally:
            self._is_closed = True
            self._received.set()

    async def wait_until(self, predicate: Callable[[], object], timeout_s: float = TIMEOUT_S) -> None:
        async with asyncio.timeout(timeout_s):
            while not predicate():
                if self._is_closed:
                    raise ConnectionError(f"The server closed the connection. {self._replies.get(None, '')}")
                self._received.clear()
                await self._received.wait()

    async def wait_until_ready(self) -> None:
        await self.wait_until(
            lambda: (
                self.state["failure"]
                or (self.state["status"] == "playing" and not any(seat["loading"] for seat in self.state["seats"]))
            )
        )
        if failure := self.state["failure"]:
            raise FlygoError(failure["message"])

    async def send_command(self, command_type: str, **fields: object) -> str | None:
        """Send a command, and return the code of its error if it has one. `last_error` has the rest."""
        command_id = next(self._command_ids)
        await self.websocket.send_json({"type": command_type, "id": command_id, **fields})
        await self.wait_until(lambda: command_id in self._replies)
        self.last_error = self._replies.pop(command_id)["error"]
        return str(self.last_error["code"]) if self.last_error else None

    def _handle_message(self, message: dict[str, Any]) -> None:
        match message["type"]:
            case "hello":
                self.hello, self.state = message, dict(message["state"])
            case "patch":
                self.state.update(message["state"])
            case "reply":
                self._replies[message["id"]] = message
            case message_type:
                {"frame": self.frames, "sample": self.samples, "event": self.events}[message_type].append(message)


def create_http_session(url: URL, **options: Any) -> aiohttp.ClientSession:
    """Return a session that keeps cookies, and resolves relative paths against `url`."""
    return aiohttp.ClientSession(url.with_query(None), cookie_jar=aiohttp.CookieJar(unsafe=True), **options)


@asynccontextmanager
async def connect_client(url: URL, http: aiohttp.ClientSession | None = None) -> AsyncIterator[Client]:
    """Connect a viewer. Pass the same `http` again to return as the same visitor."""
    async with AsyncExitStack() as stack:
        http = http or await stack.enter_async_context(create_http_session(url))
        await (await http.get("api/state")).read()  # A visitors' server sets its cookie here.
        client = Client(http, await stack.enter_async_context(http.ws_connect("ws", params=url.query)))
        stack.callback(asyncio.create_task(client.receive_messages()).cancel)
        await client.wait_until(lambda: client.hello)
        yield client
