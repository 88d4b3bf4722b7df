"""`flygo bench --only soak`: a table at full speed, under slow and reconnecting viewers and constant switching.

It runs for 30 minutes, or 2 with `--quick`, and fails on a stall, a traceback or growing memory.
"""

import asyncio
import itertools
import statistics
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import aiohttp
from yarl import URL

from flygo.benchmarks.client import Client, ServerProcess, connect_client, launch_server
from flygo.benchmarks.timing import BenchmarkContext, Measurement
from flygo.errors import FlygoError

READER_COUNT, STALLED_READER_COUNT, RECONNECTING_COUNT = 30, 10, 10
COMMAND_INTERVAL_S = 7.0
RECONNECT_INTERVAL_S = 1.0
STALL_TIMEOUT_S = 30.0
MEMORY_TOLERANCE = 0.1
WARM_UP_FRACTION = 1 / 6
"""Of the run, after which memory should be constant."""


@dataclass
class SoakLog:
    counts: Counter[str] = field(default_factory=Counter)
    max_reply_s: float = 0.0
    max_move_gap_s: float = 0.0
    memory_mb: list[float] = field(default_factory=list)
    """One value a second."""
    cycle_s: int = 1
    """The length of one cycle of commands. Memory varies with who is seated, so it is averaged over a cycle."""

    @property
    def settled_memory_mb(self) -> float:
        return statistics.mean(self.memory_mb[int(len(self.memory_mb) * WARM_UP_FRACTION) :][: self.cycle_s])

    @property
    def final_memory_mb(self) -> float:
        return statistics.mean(self.memory_mb[-self.cycle_s :])


def _list_commands(state: dict[str, Any]) -> list[tuple[str, dict[str, Any]]]:
    first, second = (seat["fly"] for seat in state["seats"])
    return [
        ("autonomy", {"level": 1}),
        ("seat", {"side": 1, "player": f"naive:{second}"}),
        ("senses", {"senses": "direct"}),
        ("autonomy", {"level": min(2, state["autonomy"])}),
        ("seat", {"side": 1, "player": "classic"}),
        ("senses", {"senses": state["senses"]}),
        ("seat", {"side": 1, "player": f"fly:{first}"}),
        ("autonomy", {"level": state["autonomy"]}),
        ("seat", {"side": 1, "player": f"fly:{second}"}),
    ]


async def _read_messages(url: URL, log: SoakLog) -> None:
    async with aiohttp.ClientSession() as http, http.ws_connect(url / "ws") as websocket:
        async for _ in websocket:
            pass
    log.counts["dropped_readers"] += 1


async def _connect_without_reading(url: URL, log: SoakLog) -> None:
    """The server drops a viewer that answers no ping, so this one reconnects each minute."""
    while True:
        async with aiohttp.ClientSession() as http:
            await http.ws_connect(url / "ws")
            await asyncio.sleep(60)


async def _reconnect_repeatedly(url: URL, log: SoakLog) -> None:
    while True:
        async with connect_client(url):
            log.counts["reconnections"] += 1
            await asyncio.sleep(RECONNECT_INTERVAL_S)


async def _send_commands(client: Client, log: SoakLog) -> None:
    commands = _list_commands(client.state)
    log.cycle_s = int(len(commands) * COMMAND_INTERVAL_S)
    for command_type, fields in itertools.cycle(commands):
        await asyncio.sleep(COMMAND_INTERVAL_S)
        start_time = time.monotonic()
        log.counts["refused_commands"] += await client.send_command(command_type, **fields) is not None
        log.max_reply_s = max(log.max_reply_s, time.monotonic() - start_time)


async def _count_events(client: Client, log: SoakLog) -> None:
    last_move_time = time.monotonic()
    while True:
        with suppress(TimeoutError):
            await client.wait_until(lambda: client.events, 1.0)
        log.max_move_gap_s = max(log.max_move_gap_s, time.monotonic() - last_move_time)
        while client.events:
            code = client.events.popleft()["code"]
            log.counts[code] += 1
            last_move_time = time.monotonic() if code == "move" else last_move_time


async def _run_soak(server: ServerProcess, duration_s: float) -> SoakLog:
    log = SoakLog()
    async with connect_client(server.url) as client:
        await client.wait_until_ready()
        await client.send_command("speed", speed=None)
        viewers = (
            [_read_messages] * READER_COUNT
            + [_connect_without_reading] * STALLED_READER_COUNT
            + [_reconnect_repeatedly] * RECONNECTING_COUNT
        )
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(run_viewer(server.url, log)) for run_viewer in viewers]
            tasks += map(group.create_task, (_send_commands(client, log), _count_events(client, log)))
            end_time = time.monotonic() + duration_s
            while time.monotonic() < end_time and client.state["status"] != "failed":
                await asyncio.sleep(1)
                log.memory_mb.append(server.measure_memory_mb())
            for task in tasks:
                task.cancel()
    return log


def find_faults(log: SoakLog, server_output: str) -> list[str]:
    checks = {
        "the table stalled": log.max_move_gap_s > STALL_TIMEOUT_S or not log.counts["move"],
        "the table's process died": log.counts["table_restarted"],
        "a traceback was printed": "Traceback" in server_output,
        "memory grew": log.final_memory_mb > (1 + MEMORY_TOLERANCE) * log.settled_memory_mb,
        "a valid viewer or command was refused": log.counts["dropped_readers"] + log.counts["refused_commands"],
    }
    return [fault for fault, has_occurred in checks.items() if has_occurred]


def run_benchmarks(context: BenchmarkContext) -> Iterator[Measurement]:
    minutes = 2 if context.quick else 30
    with launch_server(context.scratch_directory / "soak", "--connectome", context.connectome.name) as server:
        log = asyncio.run(_run_soak(server, 60 * minutes))
    server_output = server.log_path.read_text(errors="replace")
    if faults := find_faults(log, server_output):
        raise FlygoError(f"The soak test failed: {'; '.join(faults)}. The server printed:\n{server_output[-4000:]}")
    yield Measurement("soak_moves", log.counts["move"], f"moves in {minutes} minutes at full speed, with 50 viewers")
    yield Measurement("soak_reconnections", log.counts["reconnections"], "viewers' reconnections meanwhile")
    yield Measurement("soak_move_gap_s", log.max_move_gap_s, "the longest wait for a move")
    yield Measurement("soak_reply_ms", 1000 * log.max_reply_s, "the slowest reply to a command")
    yield Measurement("soak_settled_memory_mb", log.settled_memory_mb, "memory after the first sixth of the run")
    yield Measurement("soak_final_memory_mb", log.final_memory_mb, "memory at the end")
