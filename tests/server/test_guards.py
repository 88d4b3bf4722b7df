import asyncio
import socket

import aiohttp
import pytest

from flygo.benchmarks.client import connect_client
from flygo.protocol.limits import Limits
from flygo.protocol.messages import EventDetails, SessionEvent
from flygo.server.access import AccessPolicy
from flygo.server.broadcaster import MAX_QUEUE_LENGTH, Broadcaster
from flygo.server.event_log import format_csv


async def read_error_code(response):
    return response.status, (await response.json())["error"]["code"]


@pytest.mark.slow
async def test_other_sites_can_neither_read_nor_control(server):
    foreign = [{"Host": "other.example"}, {"Origin": "http://other.example"}, {"Origin": "null"}]
    async with aiohttp.ClientSession(server.url) as http:
        for headers in [*foreign, {"Origin": str(server.url.with_port(1).origin())}]:
            assert await read_error_code(await http.get("/api/state", headers=headers)) == (403, "forbidden")
            assert (await http.post("/api/command", json={"type": "new_game"}, headers=headers)).status == 403
            with pytest.raises(aiohttp.WSServerHandshakeError):
                await http.ws_connect("/ws", headers=headers)
        own = await http.get("/api/state", headers={"Origin": str(server.url.origin())})
        assert own.status == 200
        assert "frame-ancestors 'none'" in own.headers["Content-Security-Policy"]


@pytest.mark.slow
async def test_the_token_and_the_limits_on_viewers_and_rate(start_table):
    limits = Limits(viewers=2, requests_per_s=4)
    async with (
        start_table(("human", "human"), access=AccessPolicy(token="open-sesame"), limits=limits) as server,
        connect_client(server.url) as owner,
        connect_client(server.url.with_query(token="五")) as guest,
    ):
        await guest.wait_until_ready()
        assert (owner.hello["may_control"], guest.hello["may_control"]) == (True, False)
        assert await guest.send_command("play", point="a1") == "forbidden"
        assert (await guest.http.post("/api/command", json={"type": "play", "point": "a1"})).status == 403
        bearer = {"Authorization": "Bearer open-sesame"}
        assert (await owner.http.post("/api/command", json={"type": "play", "point": "b2"}, headers=bearer)).ok
        await guest.wait_until(lambda: guest.state["moves"] == ["b2"])
        with pytest.raises(ConnectionError, match="too_many"):
            async with connect_client(server.url):
                pass
        assert "too_fast" in await asyncio.gather(*(owner.send_command("safety", on=True) for _ in range(100)))
        responses = await asyncio.gather(*(guest.http.get("/api/state") for _ in range(60)))
        assert {response.status for response in responses} == {200, 429}


@pytest.mark.parametrize(
    "text",
    [
        b"",
        b"\xff",
        b"[" * 8000,
        b'{"type": "dance"}',
        b'{"type": "speed", "speed": 0}',
        b'{"type": "speed", "speed": "fast"}',
        b'{"type": "seat", "side": 2, "player": "random"}',
        b'{"type": "train", "fly": "ada", "games": 100001}',
        b'{"type": "step", "extra": 1}',
        b'{"id": 1, "extra": ' + b"[" * 8000,
    ],
    ids=lambda text: str(text[:30]),
)
@pytest.mark.slow
async def test_a_message_that_does_not_fit_the_schema_is_refused(server, text):
    async with connect_client(server.url) as client:
        assert await read_error_code(await client.http.post("/api/command", data=text)) == (400, "invalid")
        await client.websocket.send_bytes(text)
        assert await client.send_command("safety", on=False) is None


@pytest.mark.slow
async def test_oversized_messages_and_uploads_are_refused(server):
    async def generate_chunks():
        for _ in range(3):
            yield b" " * 4000

    async with connect_client(server.url) as client:
        limits = client.hello["limits"]
        assert await read_error_code(await client.http.post("/api/command", data=generate_chunks())) == (
            413,
            "too_large",
        )
        for path, limit in (("/api/records", "record_bytes"), ("/api/pictures", "picture_bytes")):
            declared = {"Content-Length": str(limits[limit] + 1)}
            async with aiohttp.ClientSession(server.url) as http:
                assert (await http.post(path, data=b"x", headers=declared)).status == 413
        with pytest.raises(ConnectionError):
            await client.send_command("create", fly="x" * limits["message_bytes"])


@pytest.mark.slow
async def test_nothing_from_a_viewer_names_an_engine_or_a_path(open_table):
    async with open_table("human", "human") as client:
        for player in ("engine:pbrain-flygo", "uci:uci-flygo", "fly:../ada", "naive:/ada", "fly:"):
            assert await client.send_command("seat", side=0, player=player) == "refused"
            assert await client.send_command("exam", player=player) == "refused"
            assert (await client.http.post("/api/values", json={"player": player, "moves": []})).status == 400
        assert await client.send_command("create", fly="../outside") == "refused"
        assert await client.send_command("seat", side=0, player="minimax") == "wrong_rules"
        assert (await client.http.get("/api/flies/..%2Fsmall%2Fada")).status == 400
        assert (await client.http.get("/..%2Fserver.py")).status == 404


async def test_a_viewer_that_never_reads_holds_only_the_newest_frame():
    broadcaster, sent, unblocked = Broadcaster(Limits()), [], asyncio.Event()

    async def send_message(message):
        sent.append(message)
        await unblocked.wait()

    with broadcaster.add_viewer(True) as viewer:
        sender = asyncio.create_task(viewer.send_messages(send_message))
        for number in range(2000):
            broadcaster.update_state(games=number)
            broadcaster.broadcast_frame(b"frame %d" % number)
            broadcaster.broadcast_event(SessionEvent(number, 0.0, "move", "", EventDetails()))
            await asyncio.sleep(0)
        unblocked.set()
        await asyncio.sleep(0)
        sender.cancel()
    assert len(sent) == MAX_QUEUE_LENGTH + 3
    assert sent[-1] == b"frame 1999"


def test_names_stay_text_in_a_spreadsheet():
    assert format_csv(["name", "turn"], [["=1+1", -2]]).decode("utf-8-sig").split()[1] == "'=1+1,-2"


def test_a_port_in_use_gets_one_clear_message(expect_error, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        assert f"Port {port} is in use" in expect_error("serve", "--no-open", "--port", port, "--saves", tmp_path)
