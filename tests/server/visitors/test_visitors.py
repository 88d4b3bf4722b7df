import asyncio
import os
import shutil
from contextlib import AsyncExitStack

import aiohttp
import pytest

from flygo.benchmarks.client import connect_client, create_http_session, launch_server
from flygo.storage import sharing
from flygo.storage.checkpoint_store import CheckpointStore
from tests.server.helpers import fetch_value, list_players, play_moves, run_job, send_ok, send_refused

pytestmark = pytest.mark.slow

OPTIONS = ("--visitors", "--connectome", "small", "--body", "procedural", "--size", 3)
FLY = "my-tictactoe"


@pytest.fixture(scope="module")
def server(small, tmp_path_factory):
    environment = os.environ | {"FLYGO_TRAINING_QUOTA": "30", "FLYGO_MAX_ACTIVE_SESSIONS": "2"}
    with launch_server(tmp_path_factory.mktemp("visitors"), *OPTIONS, environment=environment) as process:
        yield process
    assert process.process.returncode == 0
    assert "Traceback" not in process.log_path.read_text()


async def connect_visitor(stack, url, http=None):
    client = await stack.enter_async_context(connect_client(url, http))
    await client.wait_until_ready()
    return client


async def finish_game(client):
    await play_moves(client, "b2")
    await client.wait_until(lambda: len(client.state["moves"]) == 2)
    await send_ok(client, "resign", wait=True)


async def test_each_visitor_has_a_private_fly_and_game(server, small, tmp_path):
    async with AsyncExitStack() as stack:
        first, second = [await connect_visitor(stack, server.url) for _ in range(2)]
        assert (list_players(first), first.state["turn"]) == (["human", f"fly:{FLY}"], 0)
        await play_moves(first, "a1")
        await first.wait_until(lambda: any(frame["sides"][1]["transports"] for frame in first.frames))
        assert (len(first.state["moves"]), first.state["flight_replayed"]) == (2, True)
        await send_ok(first, "resign", wait=True)
        assert len((await fetch_value(first, "/api/games/1"))["lessons"]) == 1
        await send_ok(first, "new_game")
        assert first.state["turn"] == 0

        own, other = [await fetch_value(client, f"/api/flies/{FLY}") for client in (first, second)]
        assert (own["games"], other["games"], second.state["moves"]) == (1, 0, [])
        assert not any(map(any, other["memory"]["gains"]))
        assert (await second.http.get("/api/games/1")).status == 404
        desktop = CheckpointStore(tmp_path, small)
        name = sharing.import_fly(desktop, await (await first.http.get(f"/api/flies/{FLY}/export")).read())
        assert desktop.load_fly(name).stats.games == 1

        with pytest.raises(ConnectionError, match="server_full"):
            await connect_visitor(stack, server.url)
        await send_ok(first, "reset_fly", fly=FLY)
        await first.wait_until(lambda: first.state["seats"][1]["games"] == 0 and first.state["seats"][1]["learning"])


async def test_visitors_cannot_download_start_engines_or_exceed_the_quota(server):
    async with AsyncExitStack() as stack:
        client = await connect_visitor(stack, server.url)
        assert await send_refused(client, "download", what="body") == "visitors_restricted"
        assert await send_refused(client, "rules", size=9, connect=5) == "visitors_restricted"
        assert await send_refused(client, "seat", side=1, player="engine:pbrain-flygo") == "invalid_player"
        assert await send_refused(client, "seat", side=1, player=f"fly:{FLY}+65") == "search_limit"
        assert (await client.http.post("/api/pictures", data=b"")).status == 403
        job = await run_job(client, "train", fly=FLY, games=20)
        assert (job["result"]["games"], len(job["curve"]), client.state["visitor"]["training_games_left"]) == (
            20,
            20,
            10,
        )
        assert await send_refused(client, "train", fly=FLY, games=11) == "training_quota"
        await client.wait_until(lambda: client.state["seats"][1]["games"] == 20)
        metrics = await (await client.http.get("/metrics")).text()
        assert 'flygo_errors_total{code="too_many",reason="training_quota"} 1.0' in metrics
        assert (await client.http.get("/healthz")).status == 200


async def test_requests_that_keep_no_cookie_store_nothing(server):
    directory = server.log_path.parent / "saves" / "visitors"
    async with aiohttp.ClientSession(server.url, cookie_jar=aiohttp.DummyCookieJar()) as http:
        while (await http.get("/healthz")).status != 200:
            await asyncio.sleep(0.1)
        before, cookies = set(directory.iterdir()), set()
        for _ in range(5):
            cookies.add((await http.get("/api/state")).headers["Set-Cookie"])
            assert (await http.post("/api/command", json={"type": "play", "point": "a1"})).status == 403
        assert set(directory.iterdir()) <= before
    assert len(cookies) == 5
    assert all("HttpOnly" in cookie and "Secure" not in cookie for cookie in cookies)


async def test_two_processes_share_a_session_and_a_kill_loses_no_game(server, tmp_path):
    with launch_server(tmp_path, *OPTIONS, "--data-directory", server.log_path.parent / "saves") as second:
        async with create_http_session(second.url) as http, create_http_session(server.url) as other_http:
            async with AsyncExitStack() as stack:
                direct = await connect_visitor(stack, second.url, http)
                other_http.cookie_jar.update_cookies(http.cookie_jar.filter_cookies(second.url))
                forwarded = await connect_visitor(stack, server.url, other_http)
                await finish_game(forwarded)
                await direct.wait_until(lambda: direct.state["result"])
                await send_ok(direct, "new_game")
                await send_ok(direct, "pause", paused=True)
                await play_moves(direct, "c3")
                assert (await fetch_value(forwarded, "/api/state"))["moves"] == ["c3"]
                for process in second.list_processes():
                    process.kill()
                second.process.wait()
            async with AsyncExitStack() as stack:
                state = (await connect_visitor(stack, server.url, other_http)).state
                assert (state["games"], state["seats"][1]["games"], state["moves"]) == (1, 1, ["c3"])


async def test_another_connectome_keeps_the_old_fly_and_says_so(server, tmp_path):
    """The stored session is edited to look as if it had been played on other tables."""
    saves = server.log_path.parent / "saves"
    async with create_http_session(server.url) as http:
        async with AsyncExitStack() as stack:
            before = set((saves / "visitors").iterdir())
            await finish_game(await connect_visitor(stack, server.url, http))
            (directory,) = set((saves / "visitors").iterdir()) - before
        async with AsyncExitStack() as stack:  # Two others evict the session from memory.
            for _ in range(2):
                await connect_visitor(stack, server.url)
            while (directory / "owner.txt").exists():
                await asyncio.sleep(0.05)
        shutil.move(next(directory.glob("*/small")).parent, directory / "other-tables")
        (directory / "visitor.json").write_text('{"connectome_key": "other-tables"}')
        async with AsyncExitStack() as stack:
            state = (await connect_visitor(stack, server.url, http)).state
            assert (state["visitor"]["notice"], state["seats"][1]["games"]) == ("connectome_changed", 0)
    assert (directory / "other-tables" / "small" / FLY / "fly.npz").exists()
