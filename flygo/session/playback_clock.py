"""Holds playback to the requested speed. It decides when things are shown, never what happens."""

import asyncio
import time
from contextlib import suppress

MAX_LAG_S = 0.5
"""Wall time lost to computation that playback catches up afterwards."""


class PlaybackClock:
    """`min_sleep_s` lets playback run that far ahead before it sleeps, which saves wake-ups."""

    def __init__(self, speed: float | None, paused: bool, min_sleep_s: float = 0.0) -> None:
        self.speed, self.paused = speed, paused
        self.idle_s = 0.0
        """Total wall time spent paused or waiting for a person."""
        self._min_sleep_s = min_sleep_s
        self._changed = asyncio.Event()
        self._pending_step_count = 0
        self._is_finishing_step = False
        self._due_time = time.monotonic()

    @property
    def is_stopped(self) -> bool:
        return self.paused and not (self._pending_step_count or self._is_finishing_step)

    def set_speed(self, speed: float | None) -> None:
        self.speed, self._due_time = speed, time.monotonic()
        self._changed.set()

    def set_paused(self, paused: bool) -> None:
        self.paused, self._pending_step_count, self._is_finishing_step = paused, 0, False
        self._changed.set()

    def request_step(self) -> None:
        """Pause once one more move and its weight update have been shown."""
        self.paused = True
        self._pending_step_count += 1
        self._changed.set()

    def count_move(self) -> None:
        self._is_finishing_step = self._pending_step_count > 0
        self._pending_step_count = max(self._pending_step_count - 1, 0)

    def finish_step(self) -> None:
        self._is_finishing_step = False

    async def wait_until_cancelled(self) -> None:
        while True:
            await self._wait_idle()

    async def advance_time(self, simulated_s: float, min_wall_s: float = 0.0) -> None:
        """Return when `simulated_s` more is due and playback is not paused. Other tasks always get a turn."""
        wall_s = max(simulated_s / self.speed if self.speed else 0.0, min_wall_s)
        self._due_time = max(self._due_time, time.monotonic() - (0.0 if min_wall_s else MAX_LAG_S)) + wall_s
        try:
            await asyncio.sleep(0)
            while self.is_stopped or self._due_time - time.monotonic() > self._min_sleep_s:
                await (self._wait_idle() if self.is_stopped else self._sleep_until_due())
        except asyncio.CancelledError:
            self._due_time = time.monotonic()
            raise

    async def _sleep_until_due(self) -> None:
        self._changed.clear()
        with suppress(TimeoutError):
            async with asyncio.timeout(self._due_time - time.monotonic()):
                await self._changed.wait()

    async def _wait_idle(self) -> None:
        start_time = time.monotonic()
        self._changed.clear()
        try:
            await self._changed.wait()
        finally:
            self._due_time = time.monotonic()
            self.idle_s += self._due_time - start_time
