"""Chess at the 3D table."""

import io
import re

import chess.pgn
import pytest
from playwright.sync_api import expect

from tests.browser.actions import (
    MAX_DRAW_CALL_COUNT,
    click_button,
    count_draw_calls,
    download_file,
    get_region,
    get_status_line,
    locate_point,
    open_tab,
    play_one_move,
    wait_for_frame,
)

pytestmark = pytest.mark.slow

RECORD_STATUS_LINES = """line => {
  window.statusLines = new Set();
  new MutationObserver(() => statusLines.add(line.textContent))
    .observe(line, { subtree: true, childList: true, characterData: true });
}"""


def wait_for_last_move(api, notation):
    api.wait_for_state(lambda state: state["notation"][-1:] == [notation])


def test_click_drag_keyboard_touch_and_promotion(chess_page, api):
    page = chess_page
    wait_for_frame(page)
    for square in ("a2", "a4"):
        page.mouse.click(*locate_point(page, square, 8))
    wait_for_last_move(api, "a4")

    target = locate_point(page, "b5", 8)
    locate_point(page, "b7", 8)
    page.mouse.down()
    page.mouse.move(*target, steps=3)
    page.mouse.up()
    wait_for_last_move(api, "b5")

    locate_point(page, "a4", 8)
    for key in ("Enter", "ArrowRight", "ArrowUp", "Enter"):
        page.get_by_role("application").press(key)
    wait_for_last_move(api, "axb5")

    api.play_moves("a6 bxa6 Bb7 axb7 Nc6")
    expect(get_region(page, "Left player").get_by_role("listitem").last).to_have_text("Nc6")
    wait_for_frame(page)
    for pixel in [locate_point(page, square, 8) for square in ("b7", "a8")]:
        page.touchscreen.tap(*pixel)
    click_button(page.get_by_role("dialog", name="Promote the pawn to"), "knight")
    wait_for_last_move(api, "bxa8=N")


def test_a_chess_frame_stays_within_its_draw_call_budget(chess_page, api):
    api.start_game("fly:ada-chess", "fly:bo-chess", game="chess")
    play_one_move(chess_page, "bo-chess")
    assert count_draw_calls(chess_page) <= MAX_DRAW_CALL_COUNT


def test_a_fly_carries_out_a_capture_that_is_explained_replayed_and_downloaded(chess_page, api):
    page = chess_page
    api.play_moves("e4 e5 Qh5 Nc6 Qxf7+")
    expect(get_status_line(page)).to_contain_text("Check!")
    get_status_line(page).evaluate(RECORD_STATUS_LINES)
    panel = open_tab(page, "Why this move?")
    api.send_command("speed", speed=2)
    api.send_command("seat", side=1, player="fly:bo-chess")
    expect(panel).to_contain_text("bo-chess chose Kxf7 for move 6.")
    status_lines = "\n".join(page.evaluate("[...statusLines]"))
    assert re.search("takes the queen off the board.*the king .*f7", status_lines, re.DOTALL)
    click_button(panel, "Next step")
    expect(panel.locator(".stimulus-details")).to_contain_text("captures queen")
    click_button(page, "中文")
    expect(page.locator(".stimulus-details")).to_contain_text("吃后")
    click_button(page, "EN")
    click_button(panel, "Back to live")

    click_button(page, "Resign")
    click_button(page, "What did it learn?")
    replay = get_region(page, "Replay")
    expect(replay).to_contain_text("Move 6 of 6 Kxf7")
    expect(replay.locator(".piece")).to_have_count(30)
    click_button(replay, "One move back")
    expect(replay.locator(".piece")).to_have_count(31)
    pgn = download_file(page, replay.get_by_role("link", name="pgn")).read_text("utf-8")
    game = chess.pgn.read_game(io.StringIO(pgn))
    assert (game.end().san(), game.headers["Result"]) == ("Kxf7", "0-1")
