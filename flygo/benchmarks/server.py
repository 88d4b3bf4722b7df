"""The shared table's part of `flygo bench`: starts, moves through the page, frames, viewers and the whole table."""

import asyncio
import os
import shutil
import statistics
import time
from collections.abc import Iterator
from contextlib import AsyncExitStack
from functools import partial

import numpy as np
import psutil

from flygo.arrays import IntArray
from flygo.benchmarks.client import Client, ServerProcess, connect_client, launch_server
from flygo.benchmarks.timing import BenchmarkContext, Measurement, measure_seconds
from flygo.experiments.neuron_groups import assign_neuron_groups
from flygo.session.playback import SpikePlayback

VIEWER_COUNT = 50
COMMAND_COUNT = 40


def run_benchmarks(context: BenchmarkContext) -> Iterator[Measurement]:
    yield from _measure_frames(context)
    if not context.quick:
        environment = {key: value for key, value in os.environ.items() if key != "NUMBA_CACHE_DIR"}
        start_time = time.perf_counter()
        with launch_server(
            context.scratch_directory / "first",
            environment=environment | {"FLYGO_HOME": str(context.scratch_directory / "home")},
        ) as server:
            _, move_time = asyncio.run(_wait_for_first_move(server))
        yield Measurement(
            "first_start_s", move_time - start_time, "from an empty cache to the first move, on the stand-in"
        )

    context.store.copy_fly(context.fly.name, "rival")
    options = ("--connectome", context.connectome.name, "--players", f"fly:{context.fly.name}", "fly:rival")
    with launch_server(context.scratch_directory, *options) as server:
        asyncio.run(_wait_for_first_move(server))  # The flies learn to fly and to see, as on a first start.
    shutil.rmtree(context.store.root / ".table")  # Otherwise the next start resumes after the first move.
    start_time = time.perf_counter()
    with launch_server(context.scratch_directory, *options) as server:
        ready_time, move_time = asyncio.run(_wait_for_first_move(server))
        yield Measurement("later_start_s", ready_time - start_time, "a later start, until the flies are playing")
        yield Measurement(
            "later_first_move_s", move_time - start_time, "a later start, until the first stone has been flown"
        )
        yield from asyncio.run(_measure_play(server, 8.0 if context.quick else 30.0))


def _measure_frames(context: BenchmarkContext) -> Iterator[Measurement]:
    playback, neuron_count = SpikePlayback(assign_neuron_groups(context.connectome)), context.connectome.neuron_count

    def encode_frame(spikes: IntArray) -> None:
        playback.add_spikes(spikes)
        playback.take_spikes()

    for name, fraction in (("sparse", 0.005), ("dense", 0.1)):
        spikes = np.random.default_rng(0).integers(neuron_count, size=int(fraction * neuron_count))
        seconds = measure_seconds(partial(encode_frame, spikes), 50)
        yield Measurement(
            f"frame_{name}_ms", 1000 * seconds, f"encoding one network's frame, {fraction:.1%} of it firing"
        )


async def _wait_for_first_move(server: ServerProcess) -> tuple[float, float]:
    async with connect_client(server.url) as client:
        await client.wait_until_ready()
        ready_time = time.perf_counter()
        await client.wait_until(lambda: client.state["moves"])
        return ready_time, time.perf_counter()


async def _measure_play(server: ServerProcess, duration_s: float) -> list[Measurement]:
    async with connect_client(server.url) as client:
        await client.send_command("speed", speed=None)
        await client.wait_until(lambda: len(client.state["moves"]) > 3)
        measurements = await _measure_stream(server, client, duration_s, 1)
        async with AsyncExitStack() as stack:
            for _ in range(VIEWER_COUNT - 1):
                await stack.enter_async_context(connect_client(server.url))
            measurements += await _measure_stream(server, client, duration_s, VIEWER_COUNT)
        return [*measurements, *await _measure_commands(server, client), await _measure_answer(client)]


async def _measure_stream(
    server: ServerProcess, client: Client, duration_s: float, viewer_count: int
) -> list[Measurement]:
    """Simulated time counts only within games, since the pause after one costs nothing."""
    process, label = psutil.Process(server.process.pid), f"{viewer_count} viewer{'s' * (viewer_count > 1)}"
    start_cpu_s, start_bytes, start_time = sum(process.cpu_times()[:2]), client.received_bytes, time.perf_counter()
    wall_s = simulated_s = 0.0
    while time.perf_counter() - start_time < duration_s:
        interval_start, interval_start_s, was_over = (
            time.perf_counter(),
            client.frames[-1]["time_s"],
            client.state["result"],
        )
        await asyncio.sleep(0.25)
        if not (was_over or client.state["result"]):
            wall_s += time.perf_counter() - interval_start
            simulated_s += client.frames[-1]["time_s"] - interval_start_s
    duration_s = time.perf_counter() - start_time
    rate_kb_s, cpu_s = (
        (client.received_bytes - start_bytes) / duration_s / 1000,
        sum(process.cpu_times()[:2]) - start_cpu_s,
    )
    return [
        Measurement(
            f"table_{viewer_count}_realtime_factor", simulated_s / wall_s, f"the table at its default settings, {label}"
        ),
        Measurement(
            f"relay_{viewer_count}_cpu_ms_per_s", 1000 * cpu_s / duration_s, f"the web server's processor time, {label}"
        ),
        Measurement(f"viewer_{viewer_count}_kb_per_s", rate_kb_s, f"what each receives at full speed, {label}"),
    ]


async def _measure_commands(server: ServerProcess, client: Client) -> list[Measurement]:
    await client.send_command("train", fly="rival", games=100_000)
    await client.wait_until(lambda: client.state["jobs"][-1]["done"])
    latencies_s = []
    for _ in range(COMMAND_COUNT):
        await asyncio.sleep(0.1)
        start_time = time.perf_counter()
        await client.send_command("speed", speed=None)
        latencies_s.append(time.perf_counter() - start_time)
    memory_mb = server.measure_memory_mb()
    await client.send_command("cancel", job=client.state["jobs"][-1]["id"])
    return [
        Measurement(
            "control_ms",
            1000 * max(latencies_s),
            f"the slowest of {COMMAND_COUNT} controls, with table and training running",
        ),
        Measurement("server_memory_mb", memory_mb, "all the server's processes, with table and training running"),
    ]


async def _measure_answer(client: Client) -> Measurement:
    await client.send_command("seat", side=1, player="human")
    await client.send_command("new_game")
    latencies_s = []
    for point in ("c3", "m3", "c13"):
        await client.wait_until(lambda: client.state["turn"] == 1)
        start_time = time.perf_counter()
        await client.send_command("play", point=point)
        await client.wait_until(lambda: client.state["turn"] == 1)
        latencies_s.append(time.perf_counter() - start_time)
    return Measurement(
        "page_move_s", statistics.median(latencies_s), "a fly's answer to a person at full speed: look, think, fly"
    )
