import pytest

from flygo.benchmarks.client import connect_client
from tests.server.helpers import (
    fetch_value,
    list_fly_names,
    list_players,
    play_moves,
    send_ok,
    send_refused,
    step_move,
)

pytestmark = pytest.mark.slow


async def test_a_fly_is_copied_deleted_restored_exported_and_imported(open_table):
    async with open_table() as client:
        await send_ok(client, "copy_fly", fly="ada", new_name="राम")
        assert await send_refused(client, "copy_fly", fly="ada", new_name="BO") == "name_taken"
        assert await send_refused(client, "copy_fly", fly="ada", new_name="../x") == "invalid_name"
        assert await send_refused(client, "delete_fly", fly="ada") == "fly_seated"
        await send_ok(client, "delete_fly", fly="राम")
        assert ("राम" in list_fly_names(client), "राम" in client.state["deleted_flies"]) == (False, True)
        await send_ok(client, "restore_fly", fly="राम")
        content = await (await client.http.get("/api/flies/राम/export")).read()
        assert (await client.http.post("/api/flies", data=content)).status == 409
        assert await (await client.http.post("/api/flies?name=imported", data=content)).json() == {"name": "imported"}
        imported, original = [await fetch_value(client, f"/api/flies/{name}") for name in ("imported", "ada")]
        assert imported["memory"] == original["memory"]
        refusal = await (await client.http.post("/api/flies?name=other", data=content[:999])).json()
        assert refusal["error"]["reason"] == "invalid_fly_file"


async def test_a_renamed_fly_keeps_both_seats_and_the_terminal_cannot_rename_it(open_table, store):
    store.copy_fly("ada", "before")
    async with open_table("fly:before", "fly:before") as client:
        with pytest.raises(Exception, match="another flygo"):
            store.rename_fly("before", "stolen")
        await send_ok(client, "rename_fly", fly="before", new_name="after")
        await step_move(client)
        assert list_players(client) == ["fly:after", "fly:after"]
        assert (store.has_fly("before"), store.has_fly("after")) == (False, True)


async def test_a_fly_gets_a_checkpoint_at_the_table_and_is_rolled_back_in_its_seat(open_table, store):
    store.copy_fly("ada", "seated")
    games = store.read_header("seated").stats.games
    checkpoint = store.list_checkpoints("seated")[0]
    async with open_table("human", "fly:seated") as client:
        await play_moves(client, "h8")
        await step_move(client)
        await send_ok(client, "resign")
        await send_ok(client, "seat", side=1, player="random")
        await client.wait_until_ready()
        assert str(games + 1) in store.list_checkpoints("seated")
        await send_ok(client, "seat", side=1, player="fly:seated")
        await client.wait_until_ready()
        assert await send_refused(client, "roll_back_fly", fly="seated", checkpoint="7777") == "checkpoint_missing"
        await send_ok(client, "roll_back_fly", fly="seated", checkpoint=checkpoint)
        await client.wait_until(lambda: client.state["seats"][1]["games"] == int(checkpoint))
        assert client.state["seats"][1]["learning"]


async def test_changes_from_a_terminal_appear_and_a_name_made_there_is_taken(server, store):
    async with connect_client(server.url) as client:
        await client.wait_until_ready()
        store.copy_fly("bo", "terminal")
        assert await send_refused(client, "create", fly="terminal") == "name_taken"
        await client.wait_until(lambda: "terminal" in list_fly_names(client), 30)


async def test_the_journal_pages_back_to_the_birth(open_table, store):
    store.copy_fly("ada", "old")
    with store.lock_fly("old"):
        fly = store.load_fly("old")
        for _ in range(250):
            fly.log_event("milestone", milestone="first_win", opponent="random")
        store.save_fly(fly)
    async with open_table("human", "human") as client:
        profile = await fetch_value(client, "/api/flies/old")
        entries, before = profile["journal"], profile["journal_before"]
        while before is not None:
            page = await fetch_value(client, f"/api/flies/old/journal?before={before}")
            entries, before = page["entries"] + entries, page["before"]
    assert len(entries) == len(store.read_training_log("old", 10_000)) > 250
    assert entries[0]["code"] == "born"
