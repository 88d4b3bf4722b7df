import asyncio
import csv
import io
import zlib

import numpy as np
import pytest

from flygo.benchmarks.client import connect_client
from flygo.games.gomoku.board import Board
from flygo.games.gomoku.records import parse_records
from tests.server.helpers import fetch_value, play_moves, step_move

pytestmark = pytest.mark.slow


def unpack_spikes(fly_frame):
    return np.unpackbits(np.frombuffer(zlib.decompress(fly_frame["spikes"]), np.uint8), bitorder="little").astype(bool)


async def test_a_game_teaches_the_trained_fly_is_saved_and_can_be_downloaded(open_table, store):
    async with open_table("fly:ada", "naive:bo") as client:
        before, unchanged_gains = store.read_header("ada").stats.games, store.load_fly("bo").agent.plastic.gains
        games = client.state["games"]
        await client.send_command("pause", paused=False)
        await client.wait_until(lambda: client.state["games"] > games and client.state["seats"][0]["games"] > before)
        await client.send_command("pause", paused=True)
        game = await fetch_value(client, f"/api/games/{games + 1}")
        assert (game["black"], game["white"]) == ("fly:ada", "naive:bo")
        assert len(game["positions"][-1]["pieces"]) == len(game["moves"])
        assert [lesson["move"] for lesson in game["lessons"]] == game["moves"][::2]
        assert game["moves"] == [event["details"]["point"] for event in client.events if event["code"] == "move"]
        assert (await fetch_value(client, "/api/games"))["games"][0]["length"] == len(game["moves"])
        assert sum(client.state["score"]["wins"]) == 1
        for kind in ("psq", "sgf", "pos"):
            content = await (await client.http.get(f"/api/games/{games + 1}.{kind}")).read()
            assert str(parse_records(content)[0].create_board()).split() == game["moves"]
        assert (await fetch_value(client, "/api/flies/ada"))["journal"][-1]["details"]["opponent"] == "naive:bo"
        assert [seat["learning"] for seat in client.state["seats"]] == [True, False]
    assert store.read_header("ada").stats.games == before + 1
    assert np.array_equal(store.load_fly("bo").agent.plastic.gains, unchanged_gains)


async def test_frames_show_both_networks_deciding_and_the_stone_being_flown(open_table, small):
    async with open_table("human", "human") as client:
        await play_moves(client, "h8 i9 h9 g7")
        await client.send_command("seat", side=0, player="fly:ada")
        await client.send_command("seat", side=1, player="fly:bo")
        await client.wait_until_ready()
        await client.send_command("speed", speed=3)
        client.frames.clear()
        await step_move(client)
        move, values = (client.state["decisions"][0][key] for key in ("move", "values"))
        trial_frames = [frame["sides"] for frame in client.frames if frame["sides"][0]["phase"] == "glancing"]
        flying = [frame["sides"][0] for frame in client.frames if frame["sides"][0]["target"] == move]
        kenyon, wings = small.populations.kenyon, small.populations.wings
        assert all(any(unpack_spikes(sides[side])[kenyon].any() for sides in trial_frames) for side in (0, 1))
        assert {point for sides in trial_frames for point in sides[0]["glance"]} <= values.keys()
        assert any(unpack_spikes(side)[wings].any() for side in flying)
        assert len({side["pose"] for side in flying}) > 1
        shown = np.frombuffer(flying[0]["values"], "<f4")
        assert shown[Board().rules.point(move)] == pytest.approx(values[move], abs=1e-4)
        assert np.isfinite(shown).sum() == len(values)
        assert 0 < client.state["correlation"]["structural_r"] < 1
        assert max(sample["sides"][1]["rates_hz"]["kenyon"] for sample in client.samples if sample["sides"][1]) > 0

        why = await fetch_value(client, "/api/why/0")
        assert (why["move"], why["moves"]) == (move, ["h8", "i9", "h9", "g7"])
        assert why["race"][0]["point"] == move
        assert 0 < len(why["kenyon"]["active"]) < why["kenyon"]["cells"] / 2
        assert why["value"] == pytest.approx((why["approach"] - why["avoid"]) / why["spikes_per_value"])
        assert why["dopamine"] is not None
        assert why["synapses"]["strengthened"] > 0 < why["synapses"]["weakened"]


async def test_a_late_viewer_gets_the_whole_state_and_a_frame(open_table, server):
    async with open_table() as client:
        await step_move(client)
        async with connect_client(server.url) as late_client:
            await late_client.wait_until(lambda: late_client.frames and late_client.state == client.state)
            assert late_client.state["moves"] == ["h8"]
            assert late_client.hello["events"][-1]["details"]["point"] == "h8"
            assert (await fetch_value(late_client, "/api/state"))["moves"] == ["h8"]


async def test_a_person_plays_and_is_refused_an_occupied_point(open_table):
    async with open_table("human", "classic") as client:
        assert await client.send_command("play", point="z9") == "refused"
        await play_moves(client, "h8")
        assert await client.send_command("play", point="a1") == "not_your_turn"
        await client.send_command("pause", paused=False)
        await client.wait_until(lambda: len(client.state["moves"]) == 2)
        assert await client.send_command("play", point=client.state["moves"][1]) == "occupied"
        assert len(client.state["moves"]) == 2


async def test_the_safety_filter_makes_an_untrained_fly_block(open_table):
    async with open_table("human", "human") as client:
        await play_moves(client, "a1 h8 b1 h9 c1 m3 d1")
        await client.send_command("safety", on=True)
        await client.send_command("seat", side=1, player="naive:bo")
        await step_move(client)
        why = await fetch_value(client, "/api/why/1")
        assert (why["move"], why["dopamine"]) == ("e1", None)
        assert "h10" in why["vetoed"]
        (veto,) = (event["details"] for event in client.events if event["code"] == "veto")
        assert veto["point"] in why["vetoed"]
        assert veto["played"] == "e1"


async def test_silencing_changes_a_live_fly_and_never_its_save(open_table, store):
    async with open_table("human", "human") as client:
        await play_moves(client, "h8 i9")
        gains = store.load_fly("ada").agent.plastic.gains
        await client.send_command("seat", side=0, player="fly:ada")
        await client.send_command("seat", side=1, player="naive:bo")
        assert await client.send_command("manipulate", side=0, group="tail", mode="silence") == "not_found"
        await client.send_command("manipulate", side=0, group="kenyon", mode="silence")
        await client.send_command("manipulate", side=1, group="pam", mode="stimulate")
        client.frames.clear()
        await step_move(client)
        assert client.state["seats"][0]["not_learning"] == "manipulated"
        assert (await fetch_value(client, "/api/why/0"))["kenyon"]["active"] == []
        assert any(frame["sides"][1] and frame["sides"][1]["reward"] for frame in client.frames)
        await client.send_command("seat", side=0, player="classic")
        await client.wait_until_ready()
        assert await client.send_command("manipulate", side=0, group="kenyon", mode="silence") == "no_fly"
    assert np.array_equal(store.load_fly("ada").agent.plastic.gains, gains)


async def test_a_fly_on_both_sides_or_locked_elsewhere_plays_without_learning(open_table, store):
    async with open_table("fly:ada", "fly:ada") as client:
        assert [seat["not_learning"] for seat in client.state["seats"]] == ["both_sides"] * 2
        with store.lock_fly("bo"):
            await client.send_command("seat", side=1, player="fly:bo")
            await client.wait_until_ready()
            await step_move(client)
            assert [seat["not_learning"] for seat in client.state["seats"]] == [None, "locked"]
        await step_move(client)
        await client.wait_until(lambda: client.state["seats"][1]["learning"])


async def test_compare_seats_a_fly_against_its_untrained_clone_with_a_new_score(open_table):
    async with open_table("human", "human") as client:
        await play_moves(client, "a1 h8 b1 h9 c1 h10 d1 h11 e1")
        assert client.state["result"] == {
            "winner": 0,
            "line": ["a1", "b1", "c1", "d1", "e1"],
            "reason": "line",
            "players": [["human"], ["human"]],
        }
        assert client.state["score"]["wins"] == [1, 0]
        await client.send_command("compare", fly="bo")
        assert [seat["player"] for seat in client.state["seats"]] == ["fly:bo", "naive:bo"]
        assert (client.state["moves"], client.state["score"]["wins"]) == ([], [0, 0])


async def test_a_damaged_fly_is_refused_and_left_as_it_is(open_table, store):
    store.copy_fly("ada", "damaged")
    path = store.get_fly_directory("damaged") / "fly.npz"
    path.write_bytes(content := path.read_bytes()[:5000])
    async with open_table() as client:
        assert await client.send_command("seat", side=0, player="fly:damaged") == "refused"
        await step_move(client)
    assert path.read_bytes() == content


async def test_neurons_and_the_circuit_are_the_connectomes_own(open_table, small):
    async with open_table() as client:
        neurons, circuit = await fetch_value(client, "/api/neurons"), await fetch_value(client, "/api/circuit/1")
        assert np.array_equal(np.frombuffer(neurons["positions"], "<f4").reshape(-1, 3), small.positions)
        is_kenyon = np.frombuffer(neurons["group"], np.uint8) == neurons["groups"].index("kenyon")
        assert np.array_equal(np.flatnonzero(is_kenyon), small.populations.kenyon)
        cells = np.frombuffer(circuit["neurons"], "<i4")
        senders, targets = cells[np.frombuffer(circuit["edges"], "<u2").reshape(-1, 2)].T
        assert 1500 < len(cells) < 2100
        assert len(senders) == 6500
        assert np.array_equal(small.matrix()[senders, targets], np.frombuffer(circuit["synapses"], "<u2"))
        index = int(small.populations.mbon[0])
        neuron = await fetch_value(client, f"/api/neurons/{index}?side=1")
        assert neuron["id"] == str(small.ids[index])
        assert neuron["inputs"][0]["synapses"] == small.matrix()[:, [index]].max()
        assert (await client.http.get(f"/api/neurons/{small.neuron_count}")).status == 404
        assert (await (await client.http.get("/api/body.glb")).read()).startswith(b"glTF")


async def test_a_record_opens_up_to_an_illegal_move_and_a_fly_values_its_position(open_table):
    async with open_table() as client:
        content = b"(;GM[4]SZ[15]PB[<b>Ada];B[hh];W[ii];B[hi];W[hh])"
        record = await (await client.http.post("/api/records?name=a.sgf", data=content)).json()
        assert (record["black"], len(record["moves"])) == ("<b>Ada", 3)
        assert "illegal" in record["warning"]
        for player in ("fly:ada", "naive:ada", "classic"):
            position = {"player": player, "moves": record["moves"], "rules": record["rules"]}
            answer = await (await client.http.post("/api/values", json=position)).json()
            assert answer["move"] in answer["values"]
            assert not answer["values"].keys() & set(record["moves"])
        assert (await client.http.post("/api/records?game=2", data=content)).status == 400
        assert (await client.http.post("/api/values", json={"player": "fly:ada", "moves": ["h8", "h8"]})).status == 400


async def test_the_event_log_downloads_as_csv(open_table):
    async with open_table("human", "human") as client:
        await play_moves(client, "c3")
        text = (await (await client.http.get("/api/events.csv")).read()).decode("utf-8-sig")
        assert list(csv.DictReader(io.StringIO(text)))[-1]["message"] == "human played c3."


async def test_playback_speed_does_not_change_decisions(start_table):
    async def play_opening(speed, pauses):
        players = ("naive:ada", "naive:bo")
        async with (
            start_table(players, moves="h8 i9", senses="eyes", autonomy=3, speed=speed, paused=True) as server,
            connect_client(server.url) as client,
        ):
            await client.wait_until_ready()
            await client.send_command("step")
            for paused in (True, False) * pauses:
                await asyncio.sleep(0.05)
                await client.send_command("speed", speed=0.1 if paused else speed)
            await client.wait_until(lambda: client.state["decisions"][0])
            await step_move(client)
            return [client.state[key] for key in ("moves", "decisions", "sight", "correlation")]

    assert await play_opening(None, 0) == await play_opening(12, 3)


async def test_both_flies_see_the_board_from_the_air_until_one_is_blinded(open_table):
    async with open_table("human", "human", senses="eyes") as client:
        await play_moves(client, "h8 i9 a1 o15")
        board = Board.from_text("h8 i9 a1 o15").cells.tolist()
        await client.send_command("seat", side=0, player="naive:ada")
        await client.send_command("seat", side=1, player="naive:bo")
        await step_move(client)
        ommatidia = sum(len(eye["x"]) for eye in (await fetch_value(client, "/api/eyes"))["eyes"])
        first, second = client.state["sight"]
        assert first["picture"] == second["picture"] == board
        assert first["view"] != second["view"]
        assert (len(first["view"]), first["mistakes"], first["glimpse"] >= 6) == (ommatidia, [], True)
        assert any(frame["sides"][1] and frame["sides"][1]["errand"] == "survey" for frame in client.frames)

        await client.send_command("manipulate", side=1, group="optic", mode="silence")
        await client.send_command("pause", paused=False)
        await client.wait_until(lambda: client.state["sight"][1]["mistakes"])


async def test_a_new_game_while_paused_in_flight_clears_the_target(open_table):
    async with open_table() as client:
        await client.send_command("speed", speed=1)
        await client.send_command("pause", paused=False)
        await client.wait_until(lambda: client.frames[-1]["sides"][0]["target"])
        await client.send_command("pause", paused=True)
        await client.send_command("new_game")
        await client.wait_until(lambda: client.frames[-1]["sides"][0]["target"] is None)
        assert client.frames[-1]["sides"][0]["values"] is None
