"""One real `flygo serve` for most tests. Those that break or restart a server start their own."""

import shutil
from contextlib import asynccontextmanager

import pytest

from flygo.benchmarks.client import connect_client, launch_server
from flygo.games.registry import create_game
from flygo.protocol.ipc import GameProgress, SeatRequest, SessionConfig, SessionSettings, SessionSnapshot
from flygo.protocol.limits import Limits
from flygo.server.access import AccessPolicy
from flygo.server.application import start_server
from flygo.server.shared_table import SharedTable
from flygo.storage.checkpoint_store import CheckpointStore
from flygo.storage.game_archive import GameArchive
from flygo.training.fly_setup import pretrain_fly
from tests.server.helpers import send_ok

TABLE_OPTIONS = ("--connectome", "small", "--body", "procedural", "--senses", "direct")


@pytest.fixture(scope="session")
def default_flies_directory(small, pretrained_store, tmp_path_factory):
    """Saves that hold the table's pair: a trained "ada", and an untrained "bo"."""
    directory = shutil.copytree(pretrained_store.root, tmp_path_factory.mktemp("pair") / "saves")
    pretrain_fly(CheckpointStore(directory, small), "bo", 0, create_game(), encoder="lines")
    return directory


@pytest.fixture(scope="session")
def server(default_flies_directory, tmp_path_factory):
    directory = tmp_path_factory.mktemp("server") / "五子棋 table"
    shutil.copytree(default_flies_directory, directory / "saves")
    with launch_server(directory, *TABLE_OPTIONS, "--players", "human", "human") as process:
        yield process
    assert process.process.returncode == 0
    assert "Traceback" not in process.log_path.read_text()


@pytest.fixture
def store(server, small):
    return CheckpointStore(server.log_path.parent / "saves", small)


@pytest.fixture
def open_table(server):
    """`async with open_table(first, second)` gives a client of a paused new game in which side 0 plays black."""

    @asynccontextmanager
    async def connect_to_new_game(first="fly:ada", second="fly:bo", senses="direct"):
        async with connect_client(server.url) as client:
            await client.wait_until_ready()
            await send_ok(client, "pause", paused=True)
            await send_ok(client, "speed", speed=None)
            await send_ok(client, "senses", senses=senses)
            await send_ok(client, "autonomy", level=1)
            await send_ok(client, "safety", on=False)
            for side, player in enumerate((first, second)):
                await send_ok(client, "seat", side=side, player="random")  # Resets the score and any manipulation.
                await send_ok(client, "seat", side=side, player=player)
            for _ in range(2 - client.state["black"]):
                await send_ok(client, "new_game")
            await client.wait_until_ready()
            client.events.clear()
            yield client
            await send_ok(client, "pause", paused=True)

    return connect_to_new_game


@pytest.fixture
def saves_directory(default_flies_directory, tmp_path):
    return shutil.copytree(default_flies_directory, tmp_path / "saves")


@pytest.fixture
def start_table(saves_directory):
    """`async with start_table(players, ...)` runs a server in this process, with copies of the pair."""

    @asynccontextmanager
    async def run_table(players=("", ""), moves="", access=None, limits=None, engines=(), **settings):
        moves, limits = tuple(moves.split()), limits or Limits()
        snapshot = SessionSnapshot(
            seats=tuple(map(SeatRequest, players)),
            settings=SessionSettings(**{"senses": "direct", "autonomy": 1, "speed": None} | settings),
            progress=GameProgress(moves=moves, movers=tuple((ply % 2, players[ply % 2]) for ply in range(len(moves)))),
        )
        config = SessionConfig(saves_directory, "small", "procedural", engines=engines, snapshot=snapshot)
        async with start_server(
            SharedTable(config, GameArchive(saves_directory), limits), access or AccessPolicy(), 0, limits
        ) as running:
            yield running

    return run_table
