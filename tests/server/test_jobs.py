import csv
import io

import psutil
import pytest
from PIL import Image

from flygo.benchmarks.client import connect_client
from flygo.protocol.limits import Limits
from flygo.server import shared_table
from flygo.server.job_worker import LOW_PRIORITY
from tests.server.helpers import fetch_value, list_players, run_job, send_ok, send_refused, step_move

pytestmark = pytest.mark.slow


async def test_a_fly_is_created_examined_and_seated(open_table):
    async with open_table() as client:
        await send_ok(client, "create", fly="小蝇", unique=True)
        await send_ok(client, "create", fly="小蝇", unique=True)
        assert [job["fly"] for job in client.state["jobs"]].count("小蝇") == 1
        assert await client.send_command("create", fly="小蝇") == "name_taken"
        assert await client.send_command("create", fly="ADA") == "name_taken"
        assert await client.send_command("train", fly="nobody", games=1) == "not_found"
        await send_ok(client, "exam", player="fly:小蝇", games=2)
        await client.wait_until(lambda: client.state["jobs"][-1]["status"] == "running")
        assert await send_refused(client, "rename_fly", fly="小蝇", new_name="other") == "fly_busy"
        await client.wait_until(lambda: client.state["jobs"][-1]["status"] != "running")
        exam = client.state["jobs"][-1]["result"]
        assert (exam["games"], exam["ladder"][0]["opponent"]) == (0, "random")
        assert (await fetch_value(client, "/api/flies/小蝇"))["exams"] == [exam]
        await send_ok(client, "seat", side=0, player="fly:小蝇")


async def test_cancel_keeps_every_counted_game_and_the_run_continues(open_table, server, store):
    store.copy_fly("ada", "trainee")
    async with open_table("fly:trainee") as client:
        games = client.state["seats"][0]["games"]
        other_pids = {process.pid for process in server.list_processes()}
        await send_ok(client, "train", fly="trainee", games=100_000)
        await client.wait_until(lambda: client.state["jobs"][-1]["done"] >= 2)
        assert (client.state["jobs"][-1]["phase"], client.state["seats"][0]["not_learning"]) == ("training", "locked")
        (worker,) = (process for process in server.list_processes() if process.pid not in other_pids)
        assert worker.nice() == max(LOW_PRIORITY, psutil.Process().nice())
        await step_move(client)
        await send_ok(client, "cancel", job=client.state["jobs"][-1]["id"])
        job = client.state["jobs"][-1]
        assert job["status"] == "cancelled"
        assert store.read_header("trainee").stats.games == games + job["done"] == job["result"]["games"]
        await client.wait_until(lambda: client.state["seats"][0]["learning"])
        assert client.state["seats"][0]["games"] == games + job["done"]

        await send_ok(client, "continue_training", fly="trainee")
        await client.wait_until(lambda: client.state["jobs"][-1]["total"])
        assert client.state["jobs"][-1]["total"] == 100_000 - job["done"]
        await send_ok(client, "cancel", job=client.state["jobs"][-1]["id"])
        assert await send_refused(client, "continue_training", fly="bo") == "nothing_to_continue"


async def test_a_two_image_choice_names_its_fly_pictures_and_reward(open_table, server):
    async def upload_picture(name, top_shade, bottom_shade):
        image, file = Image.new("L", (64, 64), top_shade), io.BytesIO()
        image.paste(bottom_shade, (0, 32, 64, 64))
        image.save(file, "PNG")
        return (await (await client.http.post("/api/pictures", params={"name": name}, data=file.getvalue())).json())[
            "id"
        ]

    async with open_table() as client:
        refusal = await (await client.http.post("/api/pictures?name=a.heic", data=b"not a picture")).json()
        assert (refusal["error"]["reason"], refusal["error"]["details"]["file"]) == ("invalid_picture", "a.heic")
        assert await client.send_command("choose", fly="ada", pictures=["a", "b"]) == "not_found"
        pictures = [await upload_picture("=top.png", 0, 255), await upload_picture("bottom.png", 255, 0)]
        job = await run_job(client, "choose", fly="ada", pictures=pictures, rewarded=1, trials=4)
        assert (job["result"]["rewarded"], sum(job["result"]["shares"])) == (1, 1)
    async with connect_client(server.url) as client:
        assert client.state["jobs"][-1] == job
        text = (await (await client.http.get(f"/api/jobs/{job['id']}.csv")).read()).decode("utf-8-sig")
        rows = list(csv.DictReader(io.StringIO(text)))
        assert [(row["fly"], row["picture_0"], row["rewarded"]) for row in rows] == [("ada", "'=top.png", "1")] * 4
        image = Image.open(io.BytesIO(await (await client.http.get(f"/api/pictures/{pictures[0]}.png")).read()))
        assert (image.getpixel((0, 0)), image.getpixel((0, 63))) == ((0, 0, 0), (255, 255, 255))


MOCK_JOB_MODULE = """
import os
from flygo.protocol.errors import ApiError
from flygo.protocol.ipc import Response
from flygo.protocol.jobs import DownloadResult

async def run_task(channel, spec):
    if not hasattr(spec.command, "what"):
        os._exit(9)
    if spec.command.what == "body":
        channel.send(Response(0, error=ApiError("refused", "The line is down.").info))
    else:
        channel.send(Response(0, DownloadResult(connectome="small")))
"""


async def test_jobs_that_fail_die_overflow_or_finish_a_download(start_table, tmp_path, monkeypatch):
    (tmp_path / "mock_job.py").write_text(MOCK_JOB_MODULE)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(shared_table, "JOB_MODULE", "mock_job")
    async with start_table(("human", "human"), limits=Limits(jobs=1)) as server, connect_client(server.url) as client:
        await client.wait_until_ready()
        assert (await run_job(client, "download", what="body"))["error"]["message"] == "The line is down."
        assert (await run_job(client, "create", fly="cy"))["error"]["code"] == "worker_died"
        epoch = client.state["epoch"]
        await send_ok(client, "download", what="connectome")
        assert await send_refused(client, "create", fly="cy") == "job_limit"
        await client.wait_until(lambda: client.state["epoch"] != epoch)
        await client.wait_until_ready()
        assert list_players(client) == ["fly:ada", "fly:bo"]
