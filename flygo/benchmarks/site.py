"""The static site of the pretrained flies, in Chromium: its size, start, memory and move times against Python's."""

import shutil
import statistics
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
import psutil

from flygo.benchmarks.timing import BenchmarkContext, Measurement
from flygo.errors import FlygoError
from flygo.games.registry import create_game
from flygo.physics.registry import load_body
from flygo.players.fly_player import FlyPlayer
from flygo.players.pretrained import list_pretrained_flies
from flygo.players.specs import create_player
from flygo.simulation.parameters import TICK_S
from flygo.site.export import MANIFEST_NAME, export_site
from flygo.site.fixtures import DECISION_COUNT, iterate_decisions
from flygo.storage.checkpoint_store import CheckpointStore

CHECK_TIMEOUT_MS = 900_000
_PLAY_DURATION_MS = 10_000
_READ_MARKS = """() => {
  const [downloaded, playable] = ["downloaded", "playable"].map((name) => performance.getEntriesByName(name)[0]);
  return { start_s: (playable.startTime - downloaded.startTime) / 1000, reports: playable.detail };
}"""


class QuietFileHandler(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *arguments: Any) -> None:
        pass


@contextmanager
def serve_directory(directory: Path, handler_type: type[QuietFileHandler] = QuietFileHandler) -> Iterator[str]:
    """Serve `directory` on a free loopback port, and yield its URL."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(handler_type, directory=str(directory))) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


@contextmanager
def launch_chromium() -> Iterator[Any]:
    try:
        from playwright.sync_api import sync_playwright
    except ImportError as error:
        raise FlygoError("This benchmark needs Playwright. Run `pip install playwright`.") from error
    if not (executable := shutil.which("chromium")):
        raise FlygoError("This benchmark needs `chromium` on PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=["--enable-unsafe-swiftshader"])


def wait_for_self_check(page: Any) -> dict[str, Any]:
    """Return the seconds from the end of the download to a playable page, and the reports of `?check=all`."""
    page.wait_for_selector("[data-self-check=passed], [data-self-check=failed]", timeout=CHECK_TIMEOUT_MS)
    if page.get_attribute("html", "data-self-check") == "failed":
        raise FlygoError(f"The site did not start: {page.inner_text('main')}")
    marks: dict[str, Any] = page.evaluate(_READ_MARKS)
    return marks


def _measure_browser_megabytes() -> float:
    """Return the memory of all of Chromium's processes. On Linux, shared pages count once."""
    byte_count = 0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if "chrom" in process.name().lower():
                memory = process.memory_full_info()
                byte_count += getattr(memory, "pss", memory.rss)
    return byte_count / 1e6


def _time_python_moves(player: FlyPlayer) -> list[float]:
    """Time the fixtures' decisions after a first pass, with spikes recorded, exactly as the browser does."""
    decisions, times = list(islice(iterate_decisions(player), DECISION_COUNT)), []
    network = player.fly.agent.network
    network.start_recording()
    for decision in decisions:
        state, start_time = player.game.parse_position(" ".join(decision["moves"])), time.perf_counter()
        player.select_action(state, decision["seed"])
        network.take_recording()
        times.append(time.perf_counter() - start_time)
    return times


def measure_site(directory: Path, store: CheckpointStore) -> Iterator[Measurement]:
    """`store` must hold the flies that were exported to `directory`."""
    with serve_directory(directory) as url, launch_chromium() as browser:
        page = browser.new_page()
        page.goto(url)
        yield Measurement("site_start_s", wait_for_self_check(page)["start_s"], "from the download's end to play")
        page.wait_for_timeout(_PLAY_DURATION_MS)
        yield Measurement("site_memory_mb", _measure_browser_megabytes(), "all of Chromium, while two flies play")
        page.goto(f"{url}?check=all")
        reports = wait_for_self_check(page)["reports"]
    position_count = sum(len(report["decisions"]) for report in reports)
    yield Measurement("site_exact_positions", position_count, "positions whose spikes equal Python's")
    variants = msgspec.json.decode((directory / MANIFEST_NAME).read_bytes())["variants"]
    for report in reports:
        variant, decisions = variants[report["variant_index"]], report["decisions"]
        player = create_player(report["player"], store, create_game(variant["game"], variant["rules"]))
        assert isinstance(player, FlyPlayer)
        python_s = statistics.median(_time_python_moves(player))
        browser_s = statistics.median(decision["wall_s"] for decision in decisions)
        simulated_s = statistics.median(decision["tick_count"] for decision in decisions) * TICK_S
        prefix, subject = f"site_{player.fly.name}_{report['variant_index']}", f"{player.name}, {variant['title']}"
        yield Measurement(f"{prefix}_move_ms", 1000 * browser_s, f"median move in Chromium: {subject}")
        yield Measurement(f"{prefix}_move_ratio", browser_s / python_s, "that over Python's")
        yield Measurement(f"{prefix}_simulated_second_s", browser_s / simulated_s, "for a simulated second of play")


def run_benchmarks(context: BenchmarkContext) -> Iterator[Measurement]:
    directory, names = context.scratch_directory / "site", list_pretrained_flies()
    players = [f"pretrained:{name}" for name in (names[:1] if context.quick else names)]
    summary = export_site(directory, context.store, players, load_body())
    yield Measurement("site_size_mb", summary.bytes / 1e6, f"{summary.files} files, {len(players)} flies")
    yield Measurement("site_largest_file_mb", summary.largest_file_bytes / 1e6, "the largest file")
    yield from measure_site(directory, context.store)
