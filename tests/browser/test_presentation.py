"""Layout, accessibility, languages and the messages that lead the page."""

import re
from pathlib import Path

import msgspec
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.browser.actions import click_button, get_button, get_region, open_tab, play_one_move
from tests.browser.conftest import LONGEST_DEFAULT_NAME, VIEWPORT

pytestmark = pytest.mark.slow

FIND_CLIPPED_TEXT = (Path(__file__).parent / "find_clipped_text.js").read_text("utf-8")
WIDTHS = (390, 820, 1440)


@pytest.fixture
def full_page(page, api):
    """The page with the longest names that flygo itself makes, the introduction, and every panel filled."""
    api.start_game("fly:ada", f"naive:{LONGEST_DEFAULT_NAME}+16")
    play_one_move(page, f"{LONGEST_DEFAULT_NAME} (zero-training) +16")
    play_one_move(page, "ada")
    expect(open_tab(page, "Why this move?")).to_contain_text("for move 2")
    click_button(page, "What am I watching?")
    yield page
    page.set_viewport_size(VIEWPORT)
    click_button(page, "EN")
    click_button(page, "Got it")


def iterate_panels(page):
    """Open each panel without scrolling, so that the 3D views are rendered no more often than they change."""
    for tab in page.get_by_role("tab").all():
        tab.dispatch_event("click")
        expect(tab).to_have_attribute("aria-selected", "true")
        yield tab.text_content()


def test_no_text_is_clipped_at_three_widths_in_both_languages(full_page):
    page, clipped = full_page, {}
    for width in WIDTHS:
        page.set_viewport_size(VIEWPORT | {"width": width})
        for language in ("中文", "EN"):
            get_button(page, language).dispatch_event("click")
            for panel in iterate_panels(page):
                clipped |= dict.fromkeys(page.evaluate(FIND_CLIPPED_TEXT), (width, panel))
    assert clipped == {}

    page.locator(".narration p").evaluate("line => line.style = 'width: 20px; overflow: hidden; white-space: nowrap'")
    assert page.evaluate(FIND_CLIPPED_TEXT) != []
    page.locator(".narration p").evaluate("line => line.style = ''")


def list_serious_violations(page, selector):
    return [
        (violation["id"], [node["html"] for node in violation["nodes"]])
        for violation in Axe().run(page, selector).response["violations"]
        if violation["impact"] in ("serious", "critical")
    ]


def test_axe_finds_no_serious_violation(full_page, api):
    page = full_page
    api.send_command("seat", side=0, player="human")
    expect(get_button(page, "Resign")).to_be_visible()
    violations = list_serious_violations(page, "html")
    for _ in iterate_panels(page):
        violations += list_serious_violations(page, ".panels")
    click_button(page, "Settings")
    violations += list_serious_violations(page, "dialog")
    click_button(page.get_by_role("dialog"), "Close")
    assert violations == []


def test_the_keyboard_reaches_every_control_and_moves_between_tabs(page):
    play_one_move(page, "bo")
    open_tab(page, "Why this move?").page.get_by_role("tab", selected=True).press("ArrowLeft")
    expect(page.get_by_role("tabpanel", name="What is real?")).to_contain_text(re.compile("generated.*CC BY 4.0"))
    page.keyboard.press("Home")
    expect(page.get_by_role("tab", name="Why this move?")).to_be_focused()

    page.evaluate("addEventListener('focusin', ({ target }) => (target.wasFocused = true))")
    page.locator("button").first.focus()
    controls = page.locator(
        ":is(button, select, input, a, [role=application]):visible:not(:disabled, [role=tab], .pin *)"
    )
    for _ in range(controls.count() + 3):
        page.keyboard.press("Tab")
    assert controls.evaluate_all("all => all.filter(control => !control.wasFocused).map(c => c.outerHTML)") == []


def test_the_page_leads_with_fallbacks_and_says_what_is_off(page, api, open_scripted_page):
    state = api.get_state()
    state["seats"][0] |= {"flights": 10, "fallbacks": 9}
    state["capabilities"]["sight"] |= {"available": False, "reason": "no_eye_columns"}
    with open_scripted_page(seats=state["seats"], capabilities=state["capabilities"]) as viewer:
        expect(viewer.locator("main p").first).to_contain_text("9 of 10 flights by ada fell back to level 1")
        expect(viewer.locator(".banners")).to_contain_text(re.compile("The eyes are off.*where in the eye"))
        expect(get_button(open_tab(viewer, "Brain activity"), "Own eyes")).to_be_disabled()


def test_a_viewer_without_the_token_cannot_steer(page, open_scripted_page):
    with open_scripted_page(may_control=False) as viewer:
        expect(viewer.get_by_text("Watching only")).to_be_visible()
        expect(get_button(viewer, "Resume")).to_be_disabled()
        expect(get_region(viewer, "Left player").get_by_label("Player")).to_be_disabled()


def test_the_language_follows_the_browser_and_the_switch_is_remembered(page, open_scripted_page):
    with open_scripted_page(locale="zh-CN") as viewer:
        expect(viewer.get_by_text("两只模拟果蝇正在下五子棋。")).to_be_visible()
        expect(viewer.locator("html")).to_have_attribute("lang", "zh-CN")
        click_button(viewer, "EN")
        viewer.reload()
        expect(get_region(viewer, "What am I watching?")).to_contain_text("which nerve cell talks to which")


def test_a_full_server_is_explained_politely(server, open_page):
    error = {"code": "too_many", "reason": "server_full", "message": "Pass --max-active-sessions.", "details": {}}
    refusal = msgspec.msgpack.encode({"type": "reply", "id": None, "error": error})
    with open_page(server.url, False, lambda websocket: websocket.send(refusal)) as viewer:
        expect(viewer.get_by_role("main")).to_have_text(re.compile("^Please wait a momentSorry, .* there is room.$"))
