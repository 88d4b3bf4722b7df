"""A person at the table: undo, resignation, hints, changes of seat, and pending settings."""

import pytest

from tests.server.helpers import fetch_value, list_players, play_moves, send_ok, send_refused, step_move

pytestmark = pytest.mark.slow


async def test_undo_takes_back_the_persons_move_and_the_answer(open_table):
    async with open_table("human", "fly:ada") as client:
        assert await send_refused(client, "undo") == "nothing_to_undo"
        await play_moves(client, "h8")
        await step_move(client)
        await send_ok(client, "play", point=" A1 ")
        await step_move(client)
        first_moves = client.state["moves"][:2]
        await send_ok(client, "undo")
        state = client.state
        assert (state["moves"], state["notation"], state["turn"]) == (first_moves, first_moves, 0)
        assert state["position"]["pieces"] == dict(zip(first_moves, ("black_stone", "white_stone"), strict=True))
        assert await fetch_value(client, "/api/why/1") is None


async def test_resignation_counts_for_the_fly_and_the_game_waits_when_asked(open_table, store):
    async with open_table("human", "fly:ada") as client:
        wins = client.state["seats"][1]["wins"]
        await play_moves(client, "h8")
        await step_move(client)
        await send_ok(client, "resign", wait=True)
        assert (client.state["result"]["winner"], client.state["result"]["reason"]) == (1, "resignation")
        assert client.state["waiting"]
        assert store.read_header("ada").stats.wins == client.state["seats"][1]["wins"] == wins + 1
        assert await send_refused(client, "undo") == "nothing_to_undo"
        await send_ok(client, "pause", paused=False)
        with pytest.raises(TimeoutError):  # Without `wait`, the next game starts after one second.
            await client.wait_until(lambda: not client.state["result"], 1.5)
        await send_ok(client, "pause", paused=True)
        await send_ok(client, "new_game")
        assert (client.state["waiting"], await fetch_value(client, "/api/why/1")) == (False, None)


async def test_a_finished_game_is_followed_by_the_next_unless_asked_to_wait(open_table):
    async with open_table("human", "human") as client:
        await play_moves(client, "a1 h8 b1 h9 c1 h10 d1 h11 e1")
        await send_ok(client, "pause", paused=False)
        await client.wait_until(lambda: not client.state["moves"])
        assert client.state["black"] == 1


async def test_a_hint_blocks_a_four_and_is_cleared_by_the_next_move(open_table):
    async with open_table("human", "human") as client:
        await play_moves(client, "a1 h8 b1 h9 c1 m3 d1")
        await send_ok(client, "hint")
        assert client.state["hint"]["move"] == "e1"
        await play_moves(client, "e1")
        assert client.state["hint"] is None


async def test_results_and_records_name_who_played(open_table, store):
    async with open_table("human", "human") as client:
        games = store.read_header("ada").stats.games
        await play_moves(client, "h8 a1 h9 b1 h10 c1 h11 m3")
        await send_ok(client, "seat", side=0, player="classic")
        await send_ok(client, "seat", side=1, player="fly:ada")
        await client.wait_until_ready()
        await send_ok(client, "step")
        await client.wait_until(lambda: client.state["result"])
        await send_ok(client, "seat", side=0, player="random")
        assert client.state["result"]["players"] == [["human", "classic"], ["human"]]
        game = await fetch_value(client, f"/api/games/{client.state['games']}")
        assert (game["black"], game["white"], game["winner"]) == ("human / classic", "human", "black")
        assert store.read_header("ada").stats.games == client.state["seats"][1]["games"] == games


async def test_seating_the_seated_player_keeps_the_score(open_table):
    async with open_table("human", "human") as client:
        await play_moves(client, "a1 h8 b1 h9 c1 h10 d1 h11 e1")
        await send_ok(client, "seat", side=0, player="human")
        assert client.state["score"]["wins"] == [1, 0]
        await send_ok(client, "reset_seats")
        assert list_players(client) == client.state["default_players"] == ["fly:ada", "fly:bo"]


async def test_a_setting_changed_while_paused_in_flight_holds_for_that_move(open_table):
    async with open_table("fly:ada", "human") as client:
        await send_ok(client, "speed", speed=1)
        await send_ok(client, "pause", paused=False)
        await client.wait_until(lambda: client.frames and (client.frames[-1]["sides"][0] or {}).get("target"))
        await send_ok(client, "speed", speed=0.02)
        await send_ok(client, "autonomy", level=2)
        assert (client.state["autonomy"], client.state["in_force"]["autonomy"]) == (2, 1)
        await send_ok(client, "pause", paused=True)
        await send_ok(client, "manipulate", side=0, group="kenyon", mode="silence")
        await send_ok(client, "speed", speed=None)
        await step_move(client)
        why = await fetch_value(client, "/api/why/0")
        assert (why["kenyon"]["active"], why["synapses"], why["no_lesson"]) == ([], None, "manipulated")
        assert (client.state["seats"][0]["silenced_in_force"], client.state["in_force"]["autonomy"]) == (["kenyon"], 2)


async def test_a_searching_fly_shows_its_expected_line(open_table):
    async with open_table("human", "human") as client:
        await play_moves(client, "h8 a1 h9 a3 h10 a5")
        assert await send_refused(client, "seat", side=0, player="fly:ada+5000") == "search_limit"
        await send_ok(client, "seat", side=0, player="fly:ada+16")
        await step_move(client)
        decision = client.state["decisions"][0]
        assert (client.state["seats"][0]["fly"], client.state["seats"][0]["search"]) == ("ada", 16)
        assert decision["expected_line"][0] == decision["move"]
        assert 1 <= decision["searched_positions"] <= 16
