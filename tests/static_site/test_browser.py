import csv
import io
import json
import re
import zlib

import msgspec
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from flygo.benchmarks.site import QuietFileHandler, wait_for_self_check
from flygo.errors import FlygoError
from flygo.site.data_files import DataFiles
from flygo.site.export import MANIFEST_NAME
from tests.static_site.conftest import TIMEOUT_MS

pytestmark = pytest.mark.slow
expect.set_options(timeout=TIMEOUT_MS)

EXPOSE_WORKER = """
const { Worker } = window;
window.Worker = class extends Worker {
  constructor(...parameters) {
    super(...parameters);
    window.siteWorker = this;
  }
};
"""
CALL_WORKER = """([method, ...parameters]) => new Promise((resolve) => {
  const id = String(Math.random());
  siteWorker.addEventListener("message", ({ data }) => data.id === id && resolve(data.value));
  const argumentList = parameters.map((value) => ({ type: "RAW", value }));
  siteWorker.postMessage({ id, type: "APPLY", path: [method], argumentList });
})"""


def send_command(page, command_type, **fields):
    """Send a command as `WorkerTransport` does, and return its error or None."""
    return page.evaluate(CALL_WORKER, ["handleCommand", {"type": command_type, **fields}]).get("error")


def wait_for_explanation(page, side):
    while not (explanation := page.evaluate(CALL_WORKER, ["answerQuery", "getExplanation", [side]])["result"]):
        page.wait_for_timeout(100)
    return explanation


def read_manifest(directory):
    return json.loads((directory / MANIFEST_NAME).read_text())


def rewrite_document(directory, path, change_document):
    """Replace a data file with a changed one whose checksum is valid."""
    document, files = msgspec.msgpack.decode(zlib.decompress((directory / path).read_bytes())), DataFiles()
    change_document(document)
    new_path = files.add_document(document)
    (directory / new_path).write_bytes(files.contents[new_path])
    manifest = json.loads((directory / MANIFEST_NAME).read_text().replace(path, new_path))
    manifest["file_sizes"][new_path] = len(files.contents[new_path])
    (directory / MANIFEST_NAME).write_text(json.dumps(manifest))


def list_data_requests(page):
    return [path for _, path in page.served if "/data/" in path]


def test_every_port_reproduces_pythons_fixtures(open_site, site_root):
    with open_site(site_root, "?check=all") as page:
        reports = wait_for_self_check(page)["reports"]
    assert [report["player"] for report in reports] == ["naive:bo", "fly:ada", "naive:ada", "naive:cy", "naive:di"]
    for report in reports:
        assert len(report["decisions"]) == 20
        assert min(decision["spike_count"] for decision in report["decisions"]) > 100


def test_person_plays_a_game_with_only_get_requests_to_the_file_server(open_site, site_root):
    with open_site(site_root, has_webgl=True, script=EXPOSE_WORKER) as page:
        wait_for_self_check(page)
        page.get_by_role("button", name="Got it").click()
        expect(page.get_by_role("button", name=re.compile("small wiring"))).to_be_visible()
        send_command(page, "speed", speed=None)
        page.get_by_label("Player", exact=True).first.select_option("human")
        send_command(page, "game", game="gomoku", rules={"size": 3, "connect": 3, "exact": False})
        move_input, play_again = page.locator("input.move"), page.get_by_role("button", name="Play again")
        # A point that is taken, or typed during the fly's turn, is refused, so each is offered several times.
        for point in ("b2", "a1", "c3", "a3", "c1", "a2", "b1", "b3", "c2") * 5:
            expect(page.locator("form:has(input.move) [aria-disabled=false]").or_(play_again)).to_be_visible()
            if play_again.is_visible():
                break
            move_input.fill(point)
            move_input.press("Enter")
            page.wait_for_timeout(200)
        expect(play_again).to_be_visible()
        explanation = wait_for_explanation(page, 1)
        expect(page.get_by_role("tabpanel", name="Why this move?")).to_contain_text(explanation["move"])
    assert explanation["value"] == (explanation["approach"] - explanation["avoid"]) / explanation["spikes_per_value"]
    assert {method for method, _ in page.served + page.requests} == {"GET"}
    assert [url for _, url in page.requests if not url.startswith((page.site_url, "blob:"))] == []


def test_silencing_kenyon_cells_changes_the_next_chess_decision(open_site, site_root):
    with open_site(site_root, script=EXPOSE_WORKER) as page:
        wait_for_self_check(page)
        send_command(page, "speed", speed=None)
        send_command(page, "seat", side=0, player="human")
        send_command(page, "game", game="chess", rules=None)
        assert send_command(page, "manipulate", side=0, group="kenyon", mode="silence")["code"] == "no_fly"
        assert send_command(page, "play", point="e2e5")["reason"] == "illegal_move"
        active_counts = []
        for mode in ("silence", "normal"):
            assert send_command(page, "manipulate", side=1, group="kenyon", mode=mode) is None
            assert send_command(page, "play", point="e4") is None
            active_counts.append(len(wait_for_explanation(page, 1)["kenyon"]["active"]))
            assert send_command(page, "undo") is None
    assert active_counts[0] == 0 < active_counts[1]


def test_conditioning_makes_the_fly_prefer_a_picture_to_its_shuffled_tiles(open_site, site_root, tmp_path):
    picture_path = tmp_path / "=disc.png"
    distances = np.hypot(*np.mgrid[-32:32, -32:32])
    Image.fromarray(np.where(distances < 22, 0, 255).astype(np.uint8)).save(picture_path)
    with open_site(site_root) as page:
        wait_for_self_check(page)
        page.get_by_role("button", name="Got it").click()
        page.get_by_role("tab", name="Picture choice").click()
        page.locator(".picture-slot input[type=file]").first.set_input_files(picture_path)
        page.get_by_role("button", name="Shuffle A's tiles into B").click()
        page.get_by_role("button", name="Run the trials").click()
        with page.expect_download() as download:
            page.get_by_role("link", name="CSV").click()
        rows = list(csv.DictReader(io.StringIO(download.value.path().read_text("utf-8-sig"))))
    assert [row["left"] for row in rows] == ["0", "1"] * 10
    assert sum(row["chosen"] == "0" for row in rows) >= 15
    assert rows[0]["picture_0"] == "'=disc.png"
    assert {method for method, _ in page.served} == {"GET"}


def change_one_weight(document):
    weights = document["network"]["override_weights"]
    document["network"]["override_weights"] = msgspec.msgpack.Ext(
        weights.code, bytes([weights.data[0] ^ 1]) + bytes(weights.data[1:])
    )


def change_pool_bias(document):
    document["agent"]["pool_bias"] = np.ones(64)


@pytest.mark.parametrize(
    ("change_document", "cause"), [(change_one_weight, "checksum of all weights"), (change_pool_bias, "spike digest")]
)
def test_changed_fly_fails_the_self_check(open_site, site_copy, tmp_path, change_document, cause):
    rewrite_document(site_copy, read_manifest(site_copy)["players"]["naive:bo"]["file"], change_document)
    with open_site(tmp_path) as page:
        with pytest.raises(FlygoError, match=f"(?s)self-check failed.*{cause}"):
            wait_for_self_check(page)
        assert page.get_by_role("tab").count() == 0


def test_damaged_file_is_rejected_and_the_next_visit_resumes(open_site, site_copy, tmp_path):
    paths = list(read_manifest(site_copy)["file_sizes"])
    content = (site_copy / paths[-1]).read_bytes()
    (site_copy / paths[-1]).write_bytes(content[:-1] + bytes([content[-1] ^ 1]))
    with open_site(tmp_path) as page:
        with pytest.raises(FlygoError, match="does not match its checksum"):
            wait_for_self_check(page)
        (site_copy / paths[-1]).write_bytes(content)
        for max_request_count in (3, 0):
            page.served.clear()
            page.reload()
            wait_for_self_check(page)
            assert len(list_data_requests(page)) <= max_request_count < len(paths)


def test_interrupted_file_resumes_with_a_range_request(open_site, site_copy, tmp_path):
    path, ranges = read_manifest(site_copy)["edge_chunks"][0]["file"], []
    content = (site_copy / path).read_bytes()

    class InterruptingHandler(QuietFileHandler):
        def send_head(self):
            if not self.path.endswith(path):
                return super().send_head()
            ranges.append(self.headers["Range"])
            start = int(re.sub(r"\D", "", ranges[-1] or "0"))
            self.send_response(206 if start else 200)
            self.send_header("Content-Length", str(len(content) - start))
            if start:
                self.send_header("Content-Range", f"bytes {start}-{len(content) - 1}/{len(content)}")
            self.end_headers()
            return io.BytesIO(content[start:] if start else content[: len(content) * 9 // 10])

    with open_site(tmp_path, handler_type=InterruptingHandler) as page:
        wait_for_self_check(page)
    assert ranges[0] is None
    assert ranges[-1].startswith("bytes=")


def test_too_little_memory_is_reported_before_the_download(open_site, site_copy, tmp_path):
    manifest = read_manifest(site_copy)
    manifest["state"]["edges"] = 10**9
    (site_copy / MANIFEST_NAME).write_text(json.dumps(manifest))
    with open_site(tmp_path) as page:
        with pytest.raises(FlygoError, match="too little free memory"):
            wait_for_self_check(page)
        assert "Connectome: small" in page.inner_text("main")
    assert list_data_requests(page) == []
