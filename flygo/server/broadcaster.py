"""A session's published state and its viewers. Nothing here waits for a viewer, so a slow one delays nobody."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any

from msgspec import Raw
from msgspec.msgpack import encode

from flygo.protocol.errors import ApiError
from flygo.protocol.limits import Limits
from flygo.protocol.messages import Hello, Patch, Sample, SessionEvent
from flygo.protocol.state import State

HELLO_EVENT_COUNT = 100
HELLO_SAMPLE_COUNT = 240
MAX_QUEUE_LENGTH = 512


class Viewer:
    """The unsent messages of one viewer: at most one patch, one frame and a bounded queue."""

    def __init__(self, hello: bytes, frame: bytes | None) -> None:
        self._hello, self._frame = hello, frame
        self._changes: dict[str, Raw] = {}
        self._queue: deque[bytes] = deque(maxlen=MAX_QUEUE_LENGTH)
        self._has_messages = asyncio.Event()
        self._has_messages.set()

    def merge_patch(self, changes: dict[str, Raw]) -> None:
        self._changes.update(changes)
        self._has_messages.set()

    def replace_frame(self, frame: bytes) -> None:
        self._frame = frame
        self._has_messages.set()

    def enqueue_message(self, message: bytes) -> None:
        self._queue.append(message)
        self._has_messages.set()

    async def send_messages(self, send: Callable[[bytes], Awaitable[None]]) -> None:
        """Send until cancelled, as fast as this viewer reads."""
        await send(self._hello)
        while True:
            await self._has_messages.wait()
            self._has_messages.clear()
            for message in self._take_messages():
                await send(message)

    def _take_messages(self) -> list[bytes]:
        patches = [encode(Patch(self._changes))] if self._changes else []
        messages = [*patches, *self._queue, *([self._frame] if self._frame else [])]
        self._changes, self._frame = {}, None
        self._queue.clear()
        return messages


class Broadcaster:
    def __init__(self, limits: Limits) -> None:
        self.state = State()
        self._limits = limits
        self._viewers: set[Viewer] = set()
        self._events: deque[SessionEvent] = deque(maxlen=HELLO_EVENT_COUNT)
        self._samples: deque[Sample] = deque(maxlen=HELLO_SAMPLE_COUNT)
        self._frame: bytes | None = None

    @contextmanager
    def add_viewer(self, may_control: bool) -> Iterator[Viewer]:
        limit = self._limits.viewers
        if len(self._viewers) >= limit:
            message = f"The table has its limit of {limit} viewers. Try again later."
            raise ApiError("too_many", message, "viewer_limit", limit=limit)
        self.update_state(viewers=len(self._viewers) + 1)
        hello = Hello(may_control, self._limits, self.state, list(self._events), list(self._samples))
        viewer = Viewer(encode(hello), self._frame)
        self._viewers.add(viewer)
        try:
            yield viewer
        finally:
            self._viewers.remove(viewer)
            self.update_state(viewers=len(self._viewers))

    def update_state(self, **values: Any) -> None:
        changes = {key: Raw(encode(value)) for key, value in values.items() if getattr(self.state, key) != value}
        for key in changes:
            setattr(self.state, key, values[key])
        if "epoch" in changes:
            self._frame = None
            self._samples.clear()
        if changes:
            for viewer in self._viewers:
                viewer.merge_patch(changes)

    def broadcast_frame(self, frame: bytes) -> None:
        self._frame = frame
        for viewer in self._viewers:
            viewer.replace_frame(frame)

    def broadcast_sample(self, sample: Sample) -> None:
        self._samples.append(sample)
        self._enqueue_message(encode(sample))

    def broadcast_event(self, event: SessionEvent) -> None:
        self._events.append(event)
        self._enqueue_message(encode(event))

    def _enqueue_message(self, message: bytes) -> None:
        for viewer in self._viewers:
            viewer.enqueue_message(message)
