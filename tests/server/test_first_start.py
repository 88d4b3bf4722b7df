import numpy as np
import pytest

from flygo.benchmarks.client import connect_client, launch_server
from flygo.players.pretrained import load_pretrained_fly
from flygo.protocol.ipc import SessionConfig, SessionSettings, SessionSnapshot
from flygo.protocol.limits import Limits
from flygo.server.access import AccessPolicy
from flygo.server.application import start_server
from flygo.server.shared_table import SharedTable
from flygo.storage.checkpoint_store import CheckpointStore
from flygo.storage.game_archive import GameArchive
from flygo.training.fly_setup import pretrain_fly
from tests.server.helpers import list_players, send_ok, send_refused

pytestmark = pytest.mark.slow


async def test_a_first_start_seats_copies_of_the_pretrained_flies(stand_in, shipped_flies, tmp_path):
    snapshot = SessionSnapshot(settings=SessionSettings(paused=True))
    table = SharedTable(
        SessionConfig(tmp_path, "stand-in", "procedural", snapshot=snapshot), GameArchive(tmp_path), Limits()
    )
    async with start_server(table, AccessPolicy(), 0, Limits()) as server, connect_client(server.url) as client:
        await client.wait_until_ready()
        assert {"pretrained:ada", "pretrained:bo"} <= set(client.state["pretrained"])
        assert list_players(client) == ["fly:ada", "fly:bo"]
        assert all(seat["learning"] for seat in client.state["seats"])
    copy = CheckpointStore(tmp_path, stand_in).load_fly("bo")
    assert np.array_equal(copy.agent.learned_gains, load_pretrained_fly("bo", stand_in).agent.learned_gains)


async def test_on_measured_wiring_the_table_flies_at_level_3_with_direct_senses(malecns_types, tmp_path):
    pretrain_fly(CheckpointStore(tmp_path / "saves", malecns_types), "cy", 0, encoder="lines")
    options = ("--connectome", malecns_types.name, "--body", "procedural")
    with launch_server(tmp_path, *options, "--players", "fly:cy", "random") as server:
        async with connect_client(server.url) as client:
            await client.wait_until_ready()
            state, capabilities = client.state, client.state["capabilities"]
            assert (state["senses"], state["autonomy"], capabilities["flight"]["available"]) == ("direct", 3, True)
            assert "retinotopy" in capabilities["sight"]["detail"]
            assert await send_refused(client, "senses", senses="eyes") == "no_sight"
            await send_ok(client, "speed", speed=None)
            await client.wait_until(lambda: state["seats"][0]["flights"] >= 2)
            assert state["seats"][0]["fallbacks"] == 0
