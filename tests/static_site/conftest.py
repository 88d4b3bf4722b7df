"""One exported site on `small`, with a fly for each encoder, and Chromium behind a plain file server."""

import shutil
from contextlib import contextmanager

import pytest

from flygo.benchmarks.site import QuietFileHandler, launch_chromium, serve_directory
from flygo.games.registry import create_game
from flygo.physics import flight_library
from flygo.players.flies import create_fly
from flygo.site import fixtures
from flygo.site.export import export_site
from flygo.storage.checkpoint_store import CheckpointStore
from tests.browser.conftest import DISABLE_WEBGL

TIMEOUT_MS = 120_000
SUB_PATH = "games/fly site"


@pytest.fixture(scope="package")
def store(small, pretrained_store, tmp_path_factory):
    store = CheckpointStore(tmp_path_factory.mktemp("site-saves"), small)
    shutil.copytree(pretrained_store.get_fly_directory("ada"), store.get_fly_directory("ada"))
    games = {"bo": create_game(), "cy": create_game("gomoku", {"size": 3, "connect": 3}), "di": create_game("chess")}
    for seed, (name, game) in enumerate(games.items()):
        store.save_fly(create_fly(small, name, seed, game))
    return store


@pytest.fixture(scope="package")
def site_root(store, procedural, tmp_path_factory):
    """The server's root, with the site under SUB_PATH. One flight for each arena saves a minute of recording."""
    root, list_transports = tmp_path_factory.mktemp("site-root"), flight_library.list_reference_transports
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(flight_library, "list_reference_transports", lambda arena: list_transports(arena)[:1])
        patch.setattr(fixtures, "DECISION_COUNT", 20)
        export_site(root / SUB_PATH, store, ["naive:bo", "fly:ada", "naive:cy", "naive:di"], procedural)
    return root


@pytest.fixture
def site_copy(site_root, tmp_path):
    """The directory of a site that a test may damage. Its server's root is `tmp_path`."""
    return shutil.copytree(site_root / SUB_PATH, tmp_path / SUB_PATH)


# Playwright keeps an event loop running, which asyncio tests would refuse, so it must not outlast this package.
@pytest.fixture(scope="package")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("chromium is not on PATH")
    with launch_chromium() as browser:
        yield browser


@pytest.fixture
def open_site(browser):
    """`with open_site(root) as page`. `page.served` lists the server's requests, and `page.requests` the browser's."""

    @contextmanager
    def open_site(root, query="", handler_type=QuietFileHandler, has_webgl=False, script=""):
        served, errors = [], []

        class RecordingHandler(handler_type):
            def parse_request(self):
                is_valid = super().parse_request()
                served.append((self.command, self.path))
                return is_valid

        options = {"viewport": {"width": 390, "height": 660}, "locale": "en-GB", "reduced_motion": "reduce"}
        with serve_directory(root, RecordingHandler) as url, browser.new_context(**options) as context:
            context.set_default_timeout(TIMEOUT_MS)
            page = context.new_page()
            page.served, page.requests, page.site_url = served, [], f"{url}{SUB_PATH.replace(' ', '%20')}/"
            context.on("request", lambda request: page.requests.append((request.method, request.url)))
            page.on("pageerror", lambda error: errors.append(error.stack))
            page.add_init_script(script if has_webgl else f"{DISABLE_WEBGL}{script}")
            page.goto(page.site_url + query)
            yield page
            assert errors == []

    return open_site
