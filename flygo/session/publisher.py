"""Sends a session's state, frames and events to the server, within the bandwidth that a viewer is promised."""

import asyncio
import time
from typing import Any, Literal

from msgspec.msgpack import encode

from flygo.protocol.board import Side
from flygo.protocol.ipc import Channel, EncodedFrame, Event, SessionSnapshot
from flygo.protocol.messages import EventCode, EventDetails, Frame, Patch
from flygo.protocol.state import State

BYTES_PER_S = 250_000
FRAME_INTERVAL_S = 0.033


class Publisher:
    """State changes go out at once. Frames get the remaining bandwidth."""

    def __init__(self, channel: Channel, state: State, frame_interval_s: float = FRAME_INTERVAL_S) -> None:
        self.channel, self.frame_interval_s = channel, frame_interval_s
        self.state = state
        """What viewers have been sent. Its values are replaced, never modified."""
        self._changes: dict[str, Any] = {}
        self._snapshot: SessionSnapshot | None = None
        self._next_frame_time = self._busy_until = 0.0

    @property
    def is_frame_due(self) -> bool:
        return time.monotonic() >= max(self._next_frame_time, self._busy_until)

    def publish_frame(self, frame: Frame) -> None:
        content = encode(frame)
        self._next_frame_time = time.monotonic() + self.frame_interval_s
        self.send_message(EncodedFrame(content), len(content))

    def publish_state(self, **values: Any) -> None:
        """The changes of one turn of the event loop form one patch, so viewers never see half of a move."""
        for key, value in values.items():
            if getattr(self.state, key) != value:
                if not self._changes:
                    asyncio.get_running_loop().call_soon(self.flush_changes)
                setattr(self.state, key, value)
                self._changes[key] = value

    def flush_changes(self) -> None:
        if self._changes:
            patch, self._changes = Patch(self._changes), {}
            self.send_message(patch)

    def publish_snapshot(self, snapshot: SessionSnapshot) -> None:
        if snapshot != self._snapshot:
            self._snapshot = snapshot
            self.channel.send(snapshot)

    def publish_side(self, key: Literal["decisions", "sight"], side: Side, value: object) -> None:
        pair = list(getattr(self.state, key))
        pair[side] = value
        self.publish_state(**{key: tuple(pair)})

    def publish_event(self, code: EventCode, **details: Any) -> None:
        self.send_message(Event(code, EventDetails(**details)))

    def send_message(self, message: object, byte_count: int | None = None) -> None:
        """Send a message that viewers receive, and charge it to their bandwidth."""
        self.flush_changes()
        byte_count = byte_count or len(encode(message))
        self._busy_until = max(self._busy_until, time.monotonic()) + byte_count / BYTES_PER_S
        self.channel.send(message)
