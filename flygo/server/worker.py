"""Worker processes. Each runs `run_task(channel, argument)` of one module for every channel that the server opens.

The shared table and each of its jobs have a process to themselves, whereas visitors' sessions share one. A pipe
carries `(channel_id, message)` pairs: the first message of a channel is its argument, and None closes it.
"""

import asyncio
import importlib
import itertools
import multiprocessing
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

SHUTDOWN_TIMEOUT_S = 20.0
"""How long a task may take to save its work after it was told to stop."""
_SWITCH_INTERVAL_S = 0.001
"""A thread that returns from a kernel waits at most this long for the interpreter lock."""


class PipeChannel:
    def __init__(self, channel_id: int, send_pair: Callable[[tuple[int, object]], object]) -> None:
        self._id, self._send_pair = channel_id, send_pair
        self._inbox: asyncio.Queue[Any] = asyncio.Queue()

    def send(self, message: object) -> None:
        """Any thread may send."""
        self._send_pair((self._id, message))

    def deliver(self, message: object) -> None:
        self._inbox.put_nowait(message)

    async def receive(self) -> Any:
        return await self._inbox.get()


def _start_reader(pipe: Connection, on_pair: Callable[[int, object], None], on_eof: Callable[[], None]) -> None:
    """Read `pipe` in a daemon thread, and run the callbacks in the current event loop."""
    loop = asyncio.get_running_loop()

    def read_pairs() -> None:
        with suppress(RuntimeError):  # The event loop is closed.
            with suppress(EOFError, OSError):
                while True:
                    loop.call_soon_threadsafe(on_pair, *pipe.recv())
            loop.call_soon_threadsafe(on_eof)

    threading.Thread(target=read_pairs, name="pipe reader", daemon=True).start()


class _TaskRunner:
    """The child's side of the pipe."""

    def __init__(self, module_name: str, pipe: Connection) -> None:
        self._run_task = importlib.import_module(module_name).run_task
        self._pipe, self._send_lock = pipe, threading.Lock()
        self._channels: dict[int, PipeChannel] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._last_channel_id = -1
        self._disconnected = asyncio.Event()

    async def run(self) -> None:
        _start_reader(self._pipe, self._route_message, self._disconnected.set)
        await self._disconnected.wait()
        for channel in self._channels.values():
            channel.deliver(None)
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=SHUTDOWN_TIMEOUT_S)
        os._exit(0)  # Threads that are still loading or compiling cannot be joined, and hold nothing to save.

    def _send_pair(self, pair: tuple[int, object]) -> None:
        with self._send_lock, suppress(OSError):  # The reader reports a parent that has died.
            self._pipe.send(pair)

    def _route_message(self, channel_id: int, message: object) -> None:
        if channel_id > self._last_channel_id:
            self._last_channel_id = channel_id
            self._channels[channel_id] = PipeChannel(channel_id, self._send_pair)
            self._tasks.add(task := asyncio.create_task(self._serve_channel(channel_id, message)))
            task.add_done_callback(self._tasks.discard)
        elif channel_id in self._channels:
            self._channels[channel_id].deliver(message)

    async def _serve_channel(self, channel_id: int, argument: object) -> None:
        try:
            await self._run_task(self._channels[channel_id], argument)
        except Exception:
            traceback.print_exc()
        finally:
            self._channels.pop(channel_id).send(None)


def _run_child(module_name: str, pipe: Connection) -> None:
    # Ctrl-C and a service manager's SIGTERM reach every process; the parent stops its children in order.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    sys.setswitchinterval(_SWITCH_INTERVAL_S)
    asyncio.run(_TaskRunner(module_name, pipe).run())


class WorkerProcess:
    """The server's side of one child process. The server itself never imports `module_name`."""

    def __init__(self, module_name: str) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, child_pipe = context.Pipe()
        self._process = context.Process(target=_run_child, args=(module_name, child_pipe), name=module_name)
        self._process.start()
        child_pipe.close()
        self._writer = ThreadPoolExecutor(1, "pipe writer")
        self._channel_ids = itertools.count()
        self._channels: dict[int, PipeChannel] = {}
        self._exited = asyncio.Event()
        _start_reader(self._pipe, self._route_message, self._handle_exit)

    @property
    def pid(self) -> int | None:
        return self._process.pid

    @property
    def is_alive(self) -> bool:
        return not self._exited.is_set()

    def open_channel(self, argument: object) -> PipeChannel:
        channel_id = next(self._channel_ids)
        channel = self._channels[channel_id] = PipeChannel(channel_id, self._send_pair)
        channel.send(argument)
        return channel

    def kill(self) -> None:
        self._process.kill()

    async def terminate(self) -> None:
        """End the process at once. Close its channels first, so that its tasks save their work."""
        self.kill()
        await self._exited.wait()
        await asyncio.to_thread(self._process.join)
        self._writer.shutdown()
        self._pipe.close()

    def _send_pair(self, pair: tuple[int, object]) -> None:
        if self.is_alive:
            self._writer.submit(self._pipe.send, pair)

    def _route_message(self, channel_id: int, message: object) -> None:
        channel = self._channels.pop(channel_id) if message is None else self._channels[channel_id]
        channel.deliver(message)

    def _handle_exit(self) -> None:
        self._exited.set()
        while self._channels:
            self._channels.popitem()[1].deliver(None)
