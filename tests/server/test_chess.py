import io

import chess.pgn
import pytest

from flygo.benchmarks.client import connect_client, launch_server
from flygo.games.registry import create_game
from flygo.storage.checkpoint_store import CheckpointStore
from flygo.training.fly_setup import pretrain_fly
from tests.server.helpers import fetch_value, play_moves, send_ok, send_refused, step_move

pytestmark = pytest.mark.slow


async def test_chess_at_the_table(small, tmp_path):
    """The game follows from the seated fly, with no `--game`."""
    pretrain_fly(CheckpointStore(tmp_path / "saves", small), "kai", 0, create_game("chess"))
    with launch_server(
        tmp_path, "--connectome", "small", "--body", "procedural", "--players", "human", "fly:kai"
    ) as server:
        async with connect_client(server.url) as client:
            await client.wait_until_ready()
            state = client.state
            assert (state["game"], state["rules"], state["black"], state["turn"]) == ("chess", None, 1, 0)
            assert (state["senses"], state["capabilities"]["sight"]["reason"]) == ("direct", "game")
            assert await send_refused(client, "senses", senses="eyes") == "no_sight"
            assert await send_refused(client, "play", point="e2e5") == "illegal_move"
            assert await send_refused(client, "play", point="banana") == "invalid_move"
            assert (await fetch_value(client, "/api/body"))["arena"]["kind"] == "chess"

            await send_ok(client, "pause", paused=True)
            await send_ok(client, "speed", speed=None)
            await send_ok(client, "seat", side=1, player="human")
            await play_moves(client, "e4 f5 Qh5+ g6 exf5 a6 Qxg6+")  # The only legal answer captures the queen.
            assert (state["position"]["check"], state["position"]["legal_moves"]) == ("e8", ["h7g6"])
            await send_ok(client, "seat", side=1, player="fly:kai")
            await step_move(client)
            shown = [
                frame["sides"][1] for frame in client.frames if frame["sides"][1] and frame["sides"][1]["transports"]
            ]
            assert shown[0]["transports"] == [
                {"piece": "white_queen", "source": "g6", "target": None, "tray_slot": 0},
                {"piece": "black_pawn", "source": "h7", "target": "g6", "tray_slot": None},
            ]
            assert {frame["transport_index"] for frame in shown} >= {0, 1}
            assert state["position"]["captured"] == ["black_pawn", "black_pawn", "white_queen"]
            assert (state["notation"][-1], state["seats"][1]["flights"]) == ("hxg6", 2)
            why = await fetch_value(client, "/api/why/1")
            assert (why["move"], why["notation"], why["position"]["check"]) == ("h7g6", "hxg6", "e8")

            await send_ok(client, "resign", wait=True)
            content = await (await client.http.get("/api/games/1.pgn")).read()
            game = chess.pgn.read_game(io.StringIO(content.decode()))
            assert [move.uci() for move in game.mainline_moves()] == state["moves"]
            assert (game.headers["Black"], game.headers["Result"]) == ("human / fly:kai", "0-1")
            assert (await client.http.get("/api/games/1.sgf")).status == 404
            replay = await (await client.http.post("/api/records", data=content)).json()
            assert (replay["notation"], replay["winner"]) == (state["notation"], "black")
            values = await client.http.post("/api/values", json={"player": "fly:kai", "moves": ["e4"]})
            assert len((await values.json())["values"]) == 20
    assert "Traceback" not in server.log_path.read_text()
