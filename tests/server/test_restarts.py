import asyncio
import os
import shlex
import signal
import sys
from pathlib import Path

import psutil
import pytest

from flygo.benchmarks.client import connect_client, launch_server
from flygo.errors import FlygoError
from flygo.storage.checkpoint_store import CheckpointStore
from tests.server.conftest import TABLE_OPTIONS
from tests.server.helpers import fetch_value, list_players, play_moves, send_ok, step_move

pytestmark = pytest.mark.slow


def find_session_process(parent):
    (process,) = (child for child in parent.children() if "spawn_main" in " ".join(child.cmdline()))
    return process


async def test_a_restart_resumes_the_game_seats_and_settings(saves_directory, small):
    """The session's process is killed first, and then the server."""
    store = CheckpointStore(saves_directory, small)
    with launch_server(saves_directory.parent, *TABLE_OPTIONS, "--players", "human", "fly:ada") as server:
        async with connect_client(server.url) as client:
            await client.wait_until_ready()
            await send_ok(client, "pause", paused=True)
            await send_ok(client, "speed", speed=None)
            await send_ok(client, "autonomy", level=1)
            await play_moves(client, "c3")
            find_session_process(psutil.Process(server.process.pid)).kill()
            await client.wait_until(lambda: any(event["code"] == "table_restarted" for event in client.events))
            await client.wait_until_ready()
            await step_move(client)
            await play_moves(client, "d4")
            await step_move(client)
            expected = {key: client.state[key] for key in ("moves", "autonomy", "paused", "speed", "senses", "turn")}
            dopamine_events = client.state["seats"][1]["dopamine_events"]
        assert store.read_header("ada").stats.dopamine_events < dopamine_events
        session_process = find_session_process(psutil.Process(server.process.pid))
        server.process.kill()
        while session_process.is_running() and session_process.status() != psutil.STATUS_ZOMBIE:
            await asyncio.sleep(0.05)
    with store.lock_fly("ada"):
        assert store.read_header("ada").stats.dopamine_events == dopamine_events
    with launch_server(saves_directory.parent, *TABLE_OPTIONS[:4]) as server:
        async with connect_client(server.url) as client:
            await client.wait_until_ready()
            assert {key: client.state[key] for key in expected} == expected
            assert (list_players(client), expected["moves"][0], client.state["can_undo"]) == (
                ["human", "fly:ada"],
                "c3",
                True,
            )


async def test_a_damaged_default_fly_stops_the_start_and_is_not_replaced(start_table, saves_directory):
    path = saves_directory / "small" / "bo" / "fly.npz"
    path.write_bytes(b"truncated")
    with pytest.raises(FlygoError, match="damaged"):
        async with start_table() as server:
            await server.task
    assert path.read_bytes() == b"truncated"


async def test_a_query_during_a_change_of_rules_is_answered_by_the_new_table(start_table):
    async with start_table(("human", "human")) as server, connect_client(server.url) as client:
        await client.wait_until_ready()
        assert await client.send_command("rules", size=3, connect=4) == "refused"
        await send_ok(client, "game", game="gomoku", rules={"size": 3, "connect": 3})
        response = await client.http.post("/api/values", json={"player": "minimax", "moves": ["a1", "b2", "a2"]})
        assert (await response.json())["move"] == "a3"
        assert list_players(client) == ["human", "human"]
        assert await client.send_command("seat", side=0, player="fly:ada") == "wrong_rules"


ENGINE_THAT_EXITS_ON_ITS_SECOND_MOVE = """
import sys
moves = iter(["0,0"])
for line in sys.stdin:
    if line.startswith("START"):
        print("OK", flush=True)
    elif line.startswith("ABOUT"):
        print('name="mock"', flush=True)
    elif line.startswith(("BEGIN", "TURN", "DONE")):
        print(next(moves), flush=True)
"""


async def test_an_engines_forfeit_teaches_nothing_and_is_no_win(start_table, saves_directory, small, tmp_path):
    (script := tmp_path / "engine.py").write_text(ENGINE_THAT_EXITS_ON_ITS_SECOND_MOVE)
    engine = "engine:" + shlex.join([Path(sys.executable).as_posix(), script.as_posix()])
    store = CheckpointStore(saves_directory, small)
    before = store.load_fly("ada")
    async with (
        start_table((engine, "fly:ada"), engines=(engine,), paused=True) as server,
        connect_client(server.url) as client,
    ):
        await client.wait_until_ready()
        for _ in range(3):
            await send_ok(client, "step")
        await client.wait_until(lambda: client.state["result"])
        assert (len(client.state["moves"]), client.state["result"]["reason"]) == (2, "forfeit")
        assert client.state["score"] == {"wins": [0, 0], "draws": 0}
        assert (await fetch_value(client, "/api/games/1"))["reason"] == "forfeit"
    after = store.load_fly("ada")
    assert after.stats == before.stats
    assert (after.agent.learned_gains == before.agent.learned_gains).all()


async def test_a_failed_save_is_reported_at_once_and_in_the_exit_status(saves_directory):
    with launch_server(saves_directory.parent, *TABLE_OPTIONS, "--players", "human", "fly:ada") as server:
        async with connect_client(server.url) as client:
            await client.wait_until_ready()
            await send_ok(client, "speed", speed=None)
            log_path = saves_directory / "small" / "ada" / "journal.jsonl"
            log_path.unlink()
            log_path.mkdir()
            await play_moves(client, "h8")
            await client.wait_until(lambda: len(client.state["moves"]) == 2)
            await send_ok(client, "resign", wait=True)
            assert client.state["save_failure"]["details"]["fly"] == "ada"
            assert [event["details"]["fly"] for event in client.events if event["code"] == "save_failed"] == ["ada"]
            assert (await client.http.get("/healthz")).status == 503
        assert "not being saved" in server.log_path.read_text()
        os.kill(server.process.pid, signal.SIGTERM)
        assert server.process.wait(60) == 2


def test_a_damaged_archive_is_named_and_kept(expect_error, tmp_path):
    path = tmp_path / ".table" / "games.sqlite"
    path.parent.mkdir()
    path.write_bytes(b"not a database" * 100)
    assert str(path) in expect_error("serve", "--no-open", "--port", 0, "--saves", tmp_path)
    assert path.read_bytes().startswith(b"not a database")
