"""The Prometheus metrics of one server process."""

from collections.abc import Callable
from contextlib import suppress

import psutil
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram

from flygo.server.dispatcher import CommandDispatcher


def measure_resident_bytes(process: psutil.Process) -> int:
    """Return the resident memory of `process` and its descendants. Shared pages count once for each."""
    total = 0
    for member in (process, *process.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += member.memory_info().rss
    return total


class Metrics:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        self.errors = Counter("flygo_errors", "Refused requests.", ["code", "reason"], registry=self.registry)
        self.command_seconds = Histogram(
            "flygo_command_seconds", "Time to carry out a command.", ["type"], registry=self.registry
        )
        self.add_gauge(
            "flygo_resident_bytes",
            "Memory of the server's processes.",
            lambda: measure_resident_bytes(psutil.Process()),
        )

    def add_gauge(self, name: str, description: str, read_value: Callable[[], float]) -> None:
        Gauge(name, description, registry=self.registry).set_function(read_value)

    def track_sessions(self, list_dispatchers: Callable[[], list[CommandDispatcher]]) -> None:
        gauges: dict[str, tuple[str, Callable[[CommandDispatcher], float]]] = {
            "flygo_active_sessions": ("Sessions in memory.", lambda _: 1),
            "flygo_viewers": ("Open websockets.", lambda each: each.broadcaster.state.viewers),
            "flygo_open_jobs": ("Queued and running jobs.", lambda each: len(each.jobs.list_open_jobs())),
            "flygo_save_failures": ("Sessions that cannot save.", lambda each: bool(each.recorder.save_failure)),
        }
        for name, (description, measure) in gauges.items():
            self.add_gauge(name, description, lambda measure=measure: sum(map(measure, list_dispatchers())))  # type: ignore[misc]
