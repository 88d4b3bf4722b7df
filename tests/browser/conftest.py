"""Chromium on the built page, served by a real `flygo serve`. A console error fails the test that caused it."""

import re
import shutil
import threading
from contextlib import contextmanager

import msgspec
import pytest
from playwright.sync_api import expect, sync_playwright

from flygo.games.registry import create_game
from flygo.paths import get_cache_directory
from flygo.players.flies import create_fly, get_default_fly_names
from flygo.protocol.limits import Limits
from flygo.storage.checkpoint_store import CheckpointStore
from tests.browser.actions import TIMEOUT_MS, SessionApi, dismiss_notifications
from tests.browser.servers import DownloadMirror, TableServer

# Software WebGL's cost grows with the pixel count, so the default viewport is a phone's.
VIEWPORT = {"width": 390, "height": 660}
LONGEST_DEFAULT_NAME = get_default_fly_names(create_game("gomoku", {"exact": True}))[0]

DISABLE_WEBGL = """
const getContext = HTMLCanvasElement.prototype.getContext;
HTMLCanvasElement.prototype.getContext = function (kind, options) {
  return kind === "webgl2" ? null : getContext.call(this, kind, options);
};
"""

# Chromium logs these itself, for refusals that the page handles and while the server restarts.
EXPECTED_CONSOLE_ERROR = re.compile(r"status of 4\d\d|ERR_CONNECTION_REFUSED")


@pytest.fixture(scope="package")
def mirror():
    with DownloadMirror() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.disconnect.set()
        server.shutdown()


@pytest.fixture(scope="package")
def home(small, procedural, tmp_path_factory):
    """A cache directory without flybody or MaleCNS, so that both downloads are on offer."""
    directory = tmp_path_factory.mktemp("browser-home")
    shutil.copytree(get_cache_directory() / "connectomes" / "small", directory / "connectomes" / "small")
    shutil.copytree(get_cache_directory() / "bodies", directory / "bodies", ignore=shutil.ignore_patterns("flybody*"))
    return directory


@pytest.fixture(scope="package")
def store(small, pretrained_store, tmp_path_factory):
    """The table's saves. The trained ada plays well; the other default flies exist so that no start trains them."""
    store = CheckpointStore(tmp_path_factory.mktemp("browser") / "saves", small)
    shutil.copytree(pretrained_store.get_fly_directory("ada"), store.get_fly_directory("ada"))
    for game in (create_game(), create_game("gomoku", {"size": 3, "connect": 3}), create_game("chess")):
        for seed, name in enumerate(get_default_fly_names(game)):
            if not store.has_fly(name):
                store.save_fly(create_fly(small, name, seed, game))
    store.save_fly(create_fly(small, LONGEST_DEFAULT_NAME, 1))
    return store


@pytest.fixture(scope="package")
def server(store, home, mirror):
    with TableServer(store.root.parent, home, mirror) as server:
        yield server


# Playwright keeps an event loop running, which asyncio tests would refuse, so it must not outlast this package.
@pytest.fixture(scope="package")
def browser():
    chromium = shutil.which("chromium")
    if not chromium:
        pytest.skip("chromium is not on PATH")
    expect.set_options(timeout=TIMEOUT_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--enable-unsafe-swiftshader"])


@pytest.fixture(scope="package")
def open_page(browser):
    """`with open_page(url) as page`. `page.errors` collects console errors and requests to other hosts."""

    @contextmanager
    def open_page(url, has_webgl=True, handle_websocket=None, locale="en-GB"):
        with browser.new_context(viewport=VIEWPORT, has_touch=True, locale=locale, reduced_motion="reduce") as context:
            context.set_default_timeout(TIMEOUT_MS)
            page = context.new_page()
            page.errors = []

            def record_console_error(message):
                if message.type == "error" and not EXPECTED_CONSOLE_ERROR.search(message.text):
                    page.errors.append(message.text)

            def record_foreign_request(request):
                if not request.url.startswith((url.partition("?")[0], "blob:")):
                    page.errors.append(request.url)

            page.on("console", record_console_error)
            page.on("request", record_foreign_request)
            page.on("pageerror", lambda error: page.errors.append(error.stack))
            if handle_websocket:
                page.route_web_socket(re.compile("/ws"), handle_websocket)
            if not has_webgl:
                page.add_init_script(DISABLE_WEBGL)
            page.goto(url)
            yield page
            assert page.errors == []

    return open_page


@pytest.fixture(scope="package")
def shared_page(server, browser, open_page):
    """One page with the 3D views on. Tests share it, because compiling its shaders takes seconds."""
    with browser.new_context() as context:
        SessionApi(context, server.url).start_game("fly:ada", "fly:bo")
    with open_page(server.url) as page:
        page.get_by_role("button", name="Got it").click()
        yield page


@pytest.fixture
def api(shared_page, server):
    return SessionApi(shared_page, server.url)


@pytest.fixture
def page(shared_page, api):
    """The shared page, at a paused new game of Gomoku in which ada has black against bo."""
    api.start_game("fly:ada", "fly:bo")
    yield from yield_checked_page(shared_page, api)


@pytest.fixture
def chess_page(shared_page, api):
    """The shared page, at a new game of chess between two people, with White on the left."""
    api.start_game("human", "human", game="chess")
    api.send_command("pause", paused=False)
    yield from yield_checked_page(shared_page, api)


def yield_checked_page(page, api):
    expect(page.get_by_label("Game", exact=True)).to_have_value(api.get_state()["game"])
    yield page
    api.send_command("pause", paused=True)
    page.keyboard.press("Escape")
    dismiss_notifications(page)
    errors, page.errors[:] = page.errors.copy(), []
    assert errors == []


@pytest.fixture
def open_scripted_page(server, api, open_page):
    """Open a page whose websocket ends in the test. It gets the server's state with `changes`; HTTP is the server's."""

    def open_scripted_page(may_control=True, locale="en-GB", **changes):
        state = api.get_state() | changes
        hello = {"may_control": may_control, "limits": Limits(), "state": state, "events": [], "samples": []}
        message = msgspec.msgpack.encode({"type": "hello", **hello})
        return open_page(server.url, False, lambda websocket: websocket.send(message), locale)

    return open_scripted_page
