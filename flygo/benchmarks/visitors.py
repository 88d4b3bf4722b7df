"""The visitors' part of `flygo bench`: latency and capacity, memory under churn, and one click's training."""

import asyncio
import itertools
import random
import statistics
import time
from collections.abc import Iterator
from contextlib import AsyncExitStack
from typing import Any

import numpy as np
from yarl import URL

from flygo.benchmarks.client import Client, ServerProcess, connect_client, create_http_session, launch_server
from flygo.benchmarks.timing import BenchmarkContext, Measurement
from flygo.errors import FlygoError
from flygo.physics.arena import Arena
from flygo.physics.flight_library import FlightLibrary
from flygo.physics.registry import load_body
from flygo.server.visitors.storage import RECORD_FILE, get_visitor_id

PLAYER_COUNT, TRAINER_COUNT = 50, 5
PLAYER_COUNT_STEP, MAX_PLAYER_COUNT = 50, 400
MOVE_INTERVAL_S = 10.0
MAX_LATENCY_S = 1.0
STORED_SESSION_COUNT = 5000
CHURN_CONCURRENCY = 5
EXAM_GAMES = 100
_ADDRESSES = (f"10.{index >> 16}.{index >> 8 & 255}.{index & 255}" for index in itertools.count(1))


def run_benchmarks(context: BenchmarkContext) -> Iterator[Measurement]:
    FlightLibrary(load_body(), Arena()).load_recordings()  # Recorded once for a machine, so not part of the load.
    directory = context.scratch_directory / "visitors"
    for index in range(STORED_SESSION_COUNT):
        path = directory / "saves" / "visitors" / get_visitor_id(str(index))
        path.mkdir(parents=True)
        (path / RECORD_FILE).write_text('{"connectome_key": ""}')
    options = ("--visitors", "--connectome", context.connectome.name, "--trusted-proxy", "127.0.0.1")
    limits = ("--max-active-sessions", MAX_PLAYER_COUNT + TRAINER_COUNT, "--max-stored-sessions", 10**6)
    with launch_server(directory, *options, *limits, "--training-quota", 10**6) as server:
        yield from asyncio.run(_measure_training(server.url))
        yield from asyncio.run(_measure_load(server, context.quick))
    with launch_server(directory, *options, "--max-active-sessions", 20, "--max-stored-sessions", 10**6) as server:
        yield from asyncio.run(_measure_churn(server, 30.0 if context.quick else 1800.0))


async def _connect_visitor(url: URL, stack: AsyncExitStack) -> Client:
    """The benchmark acts as the trusted proxy, so that each visitor has a rate limit of its own."""
    http = await stack.enter_async_context(create_http_session(url, headers={"X-Forwarded-For": next(_ADDRESSES)}))
    client = await stack.enter_async_context(connect_client(url, http))
    await client.wait_until_ready()
    return client


async def _send_command(client: Client, command_type: str, **fields: object) -> None:
    if await client.send_command(command_type, **fields):
        raise FlygoError(f"The benchmark's command {command_type!r} was refused: {client.last_error}")


async def _run_job(client: Client, command_type: str, **fields: object) -> Any:
    await _send_command(client, command_type, **fields)
    await client.wait_until(lambda: client.state["jobs"][-1]["status"] not in ("queued", "running"))
    return client.state["jobs"][-1]["result"]


async def _play_move(client: Client, generator: random.Random) -> float | None:
    """Play near the centre, and return the seconds until the fly's answer, or None if the move ended the game."""
    state = client.state
    if state["result"]:
        await _send_command(client, "new_game")
    move_count, start_time = len(state["moves"]), time.perf_counter()
    point = min(
        state["position"]["legal_moves"],
        key=lambda move: abs(ord(move[0]) - ord("h")) + abs(int(move[1:]) - 8) + 6 * generator.random(),
    )
    await _send_command(client, "play", point=point, wait=True)
    await client.wait_until(lambda: len(state["moves"]) > move_count + 1 or state["result"])
    client.frames.clear()
    return time.perf_counter() - start_time if len(state["moves"]) > move_count + 1 else None


async def _play_moves(client: Client, seed: int, move_count: int) -> list[float]:
    generator, latencies_s = random.Random(seed), []
    start_time = time.monotonic()
    for index in range(move_count):
        await asyncio.sleep(start_time + MOVE_INTERVAL_S * (index + generator.random()) - time.monotonic())
        latencies_s.append(await _play_move(client, generator))
    return [latency_s for latency_s in latencies_s if latency_s is not None]


async def _measure_training(url: URL) -> list[Measurement]:
    async with AsyncExitStack() as stack:
        client = await _connect_visitor(url, stack)
        await _send_command(client, "game", game="gomoku", rules={"size": 3, "connect": 3})
        fly, start_time = client.state["visitor"]["fly"], time.perf_counter()
        await _run_job(client, "train", fly=fly, games=client.state["visitor"]["training_burst"])
        seconds = time.perf_counter() - start_time
        exam = await _run_job(client, "exam", player=f"fly:{fly}", games=EXAM_GAMES)
    rung = next(rung for rung in exam["ladder"] if rung["opponent"] == "clever")
    return [
        Measurement("visitor_click_s", seconds, "one click's training of a new visitor's tic-tac-toe fly"),
        Measurement("visitor_click_loss_fraction", rung["losses"] / rung["games"], "its losses to clever afterwards"),
    ]


async def _measure_load(server: ServerProcess, is_quick: bool) -> list[Measurement]:
    measurements, capacity = [], 0
    async with AsyncExitStack() as stack:
        trainers = [await _connect_visitor(server.url, stack) for _ in range(TRAINER_COUNT)]
        for client in trainers:
            await _send_command(client, "train", fly=client.state["visitor"]["fly"], games=100_000)
        await trainers[-1].wait_until(lambda: trainers[-1].state["jobs"][-1]["done"])
        players: list[Client] = []
        arrivals_s = []
        for player_count in range(
            PLAYER_COUNT, (PLAYER_COUNT if is_quick else MAX_PLAYER_COUNT) + 1, PLAYER_COUNT_STEP
        ):
            while len(players) < player_count:
                start_time = time.perf_counter()
                players.append(await _connect_visitor(server.url, stack))
                arrivals_s.append(time.perf_counter() - start_time)
            move_count = 12 if player_count == PLAYER_COUNT and not is_quick else 4
            results = await asyncio.gather(*(_play_moves(each, seed, move_count) for seed, each in enumerate(players)))
            latency_s = float(np.percentile(np.concatenate(results), 95))
            if player_count == PLAYER_COUNT:
                load = f"{PLAYER_COUNT} visitors playing and {TRAINER_COUNT} training"
                stored = f"{STORED_SESSION_COUNT:,} stored sessions"
                game_count = min(client.state["jobs"][-1]["done"] for client in trainers)
                measurements = [
                    Measurement("visitor_answer_p95_s", latency_s, f"the fly's answer, with {load}"),
                    Measurement(
                        "visitor_memory_mb", server.measure_memory_mb(), "all the server's processes meanwhile"
                    ),
                    Measurement("visitor_training_games", game_count, "the fewest games that a trainer got meanwhile"),
                    Measurement("visitor_arrival_s", statistics.median(arrivals_s), f"a new visitor, with {stored}"),
                ]
            if latency_s > MAX_LATENCY_S:
                break
            capacity = player_count
    description = f"the most visitors tried, in steps of {PLAYER_COUNT_STEP}, whose 95th percentile was under 1 s"
    return [*measurements, Measurement("visitor_capacity", capacity, description)]


async def _measure_churn(server: ServerProcess, duration_s: float) -> list[Measurement]:
    async def visit_repeatedly(seed: int) -> None:
        generator = random.Random(seed)
        while True:
            async with AsyncExitStack() as stack:
                client = await _connect_visitor(server.url, stack)
                for _ in range(2):
                    await _play_move(client, generator)
                    await asyncio.sleep(generator.random())
            visits.append(seed)

    visits: list[int] = []
    memory_mb: list[float] = []
    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(visit_repeatedly(seed)) for seed in range(CHURN_CONCURRENCY)]
        while len(memory_mb) < duration_s:
            await asyncio.sleep(1)
            memory_mb += [server.measure_memory_mb()] * bool(visits)
        for task in tasks:
            task.cancel()
    _, second_quarter, _, last_quarter = map(np.mean, np.array_split(memory_mb, 4))
    description = f"mean memory in the last quarter over that in the second, {len(visits):,} visits in {duration_s:g} s"
    return [Measurement("visitor_churn_memory_ratio", float(last_quarter / second_quarter), description)]
