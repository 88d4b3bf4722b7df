"""Shows the long steps of a session, such as loading the connectome, as `state.progress`."""

import asyncio
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from flygo.progress import ProgressCallback
from flygo.protocol.state import StartupCode, StartupProgress
from flygo.session.publisher import Publisher

REPORT_INTERVAL_S = 0.1


class SessionClosedError(Exception):
    """Raised from a progress callback, to end work that nobody waits for."""


class ProgressTracker:
    """Create it in the event loop. Any thread may then track a step."""

    def __init__(self, publisher: Publisher) -> None:
        self._publisher, self._loop = publisher, asyncio.get_running_loop()
        self._steps: dict[tuple[StartupCode, str | None], StartupProgress] = {}
        self.closed = threading.Event()

    @contextmanager
    def track_step(
        self, code: StartupCode, fly: str | None = None, is_shown_at_once: bool = True
    ) -> Iterator[ProgressCallback]:
        report_time = 0.0

        def report_progress(step: str, done: int, total: int) -> None:
            nonlocal report_time
            if self.closed.is_set():
                raise SessionClosedError
            if done == total or time.monotonic() - report_time > REPORT_INTERVAL_S:
                report_time = time.monotonic()
                self._loop.call_soon_threadsafe(
                    self._set_step, (code, fly), StartupProgress(code, fly, step, done, total)
                )

        if is_shown_at_once:
            report_progress("", 0, 0)
        try:
            yield report_progress
        finally:
            self._loop.call_soon_threadsafe(self._set_step, (code, fly), None)

    def _set_step(self, key: tuple[StartupCode, str | None], step: StartupProgress | None) -> None:
        if step:
            self._steps[key] = step
        else:
            self._steps.pop(key, None)
        self._publisher.publish_state(progress=list(self._steps.values()))
