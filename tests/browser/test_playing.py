"""A person plays Gomoku."""

import pytest
from playwright.sync_api import expect

from tests.browser.actions import (
    click_button,
    get_button,
    get_region,
    get_status_line,
    locate_point,
    wait_for_frame,
)

pytestmark = pytest.mark.slow


def wait_for_moves(api, moves):
    api.wait_for_state(lambda state: state["moves"] == moves.split())


def test_mouse_keyboard_touch_and_text_each_play_a_stone(page, api):
    api.start_game("human", "human")
    click_button(page, "Resume")
    expect(get_button(page, "Overhead")).to_have_attribute("aria-pressed", "true")
    wait_for_frame(page)
    board = page.get_by_role("application")

    page.mouse.click(*locate_point(page, "h8", 15))
    wait_for_moves(api, "h8")
    board.press("Enter")
    expect(page.locator(".notices")).to_contain_text("That point is taken")
    click_button(page, "Dismiss")
    board.press("ArrowUp")
    board.press("Enter")
    wait_for_moves(api, "h8 h9")

    first_pixel, second_pixel = locate_point(page, "j6", 15), locate_point(page, "e4", 15)
    for _ in ("aim", "play"):
        page.touchscreen.tap(*first_pixel)
    wait_for_moves(api, "h8 h9 j6")
    page.touchscreen.tap(*second_pixel)
    get_button(page, "Play").tap()
    wait_for_moves(api, "h8 h9 j6 e4")

    field = page.get_by_label("Move to play")
    field.fill(" A1 ")
    field.press("Enter")
    wait_for_moves(api, "h8 h9 j6 e4 a1")
    expect(field).to_have_value("")
    expect(field).to_be_focused()
    field.fill("somewhere")
    field.press("Enter")
    expect(page.locator(".notices")).to_contain_text("That is not a move")
    field.clear()


def test_hint_undo_and_play_again(page, api):
    api.start_game("human", "fly:bo")
    click_button(page, "Resume")
    assert page.locator(".fly-tag button").last.evaluate("tag => getComputedStyle(tag).pointerEvents") == "none"
    api.play_moves("h8")
    api.wait_for_state(lambda state: len(state["moves"]) == 2)
    click_button(page, "Hint")
    hint = api.wait_for_state(lambda state: state["hint"])["hint"]
    expect(get_status_line(page)).to_contain_text(f": {hint['move']}")
    click_button(page, "Undo")
    wait_for_moves(api, "")

    api.send_command("seat", side=1, player="human")
    api.play_moves("a1 a2 b1 b2 c1 c2 d1 d2")
    page.get_by_label("Move to play").fill("e1")
    click_button(page, "Play")
    expect(get_status_line(page)).to_contain_text("You win!")
    assert api.get_state()["waiting"]
    click_button(page, "Play again")
    wait_for_moves(api, "")


def test_a_viewer_without_webgl_plays_on_a_flat_board(page, api, server, open_page):
    api.start_game("human", "human")
    api.send_command("pause", paused=False)
    api.play_moves("a1 b2")
    with open_page(server.url, has_webgl=False) as viewer:
        expect(viewer.get_by_text("no WebGL")).to_be_visible()
        expect(viewer.locator(".flat-table .piece")).to_have_count(2)
        expect(page.get_by_text("2 watching")).to_be_visible()
        viewer.get_by_role("application").press("Enter")
        expect(viewer.locator(".flat-table .piece.black")).to_have_count(2)


def test_a_restart_resumes_the_game_seats_and_settings(page, api, server):
    api.start_game("human", "random")
    api.send_command("autonomy", level=2)
    api.send_command("pause", paused=False)
    api.play_moves("a1")
    moves = api.wait_for_state(lambda state: len(state["moves"]) == 2)["moves"]
    server.stop_process()
    expect(page.locator(".notices")).to_contain_text("Reconnecting")
    server.start_process()
    expect(page.locator(".notices")).not_to_contain_text("Reconnecting")
    expect(get_region(page, "Score")).to_contain_text("You0 : 0Random")
    expect(get_region(page, "Left player").get_by_role("listitem")).to_have_text(moves)
    expect(get_button(page.get_by_role("group", name="Autonomy"), "2")).to_have_attribute("aria-pressed", "true")
