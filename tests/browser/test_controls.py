"""Every control shows its effect."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.actions import click_button, get_button, get_region, open_tab, play_one_move, take_screenshot

pytestmark = pytest.mark.slow


def test_autonomy_is_explained_and_pending_until_the_next_move(page, api):
    play_one_move(page, "bo")
    status = page.locator(".settings-status")
    api.send_command("speed", speed=0.5)
    api.send_command("pause", paused=False)
    expect(page.locator(".narration")).to_contain_text("the stone")
    api.send_command("pause", paused=True)
    click_button(page.get_by_role("group", name="Autonomy"), "3")
    expect(status).to_contain_text(re.compile("Level 3, fully physical.*Flying level 1 · Level 3 from the next move"))

    api.send_command("speed", speed=None)
    play_one_move(page, "ada")
    play_one_move(page, "bo")
    expect(status).to_have_text(re.compile("^Flying level 3, fully physical[^·]*$"))


def test_clicking_the_selected_training_state_keeps_the_score(page, api):
    api.start_game("fly:ada", "human")
    click_button(page, "Resign")
    expect(get_region(page, "Score")).to_contain_text("ada1 : 0You")
    get_button(get_region(page, "Left player"), "Trained").dblclick()
    api.send_command("pause", paused=True)
    assert api.get_state()["score"]["wins"] == [1, 0]


def test_a_result_names_the_winner_after_a_seat_change(page, api):
    api.start_game("fly:ada", "human")
    play_one_move(page, "human")
    click_button(page, "Resign")
    get_region(page, "Left player").get_by_label("Player").select_option("random")
    expect(get_region(page, "Score")).to_contain_text("Random")
    expect(page.locator(".narration")).to_contain_text("ada wins: the opponent resigned")


def test_a_comparison_and_a_seat_each_have_a_way_out(page):
    score = get_region(page, "Score")
    click_button(page, "Trained vs zero-training")
    expect(score).to_contain_text("ada0 : 0ada (zero-training)")
    click_button(page, "End the comparison")
    expect(score).to_contain_text("ada0 : 0bo")
    click_button(page, "Play a fly")
    expect(score).to_contain_text("You")
    click_button(page, "Leave the seat")
    expect(score).to_contain_text("ada0 : 0bo")


def test_arrow_keys_seat_nobody_until_confirmed(page, api):
    players = get_region(page, "Right player").get_by_label("Player")
    for key in ("End", "ArrowUp"):
        players.press(key)
    expect(get_button(page, "Confirm")).to_be_visible()
    previewed = players.input_value()
    assert api.get_state()["seats"][1]["player"] == "fly:bo" != previewed
    players.press("Enter")
    api.wait_for_state(lambda state: state["seats"][1]["player"] == previewed)


def test_silencing_while_paused_holds_for_the_next_move(page):
    card, panel = get_region(page, "Left player"), open_tab(page, "Why this move?")
    click_button(page, "Kenyon cells")
    click_button(card, "Silence")
    play_one_move(page, "bo")
    expect(card.locator(".tag.warning")).to_have_text("Kenyon cells silenced")
    expect(panel).to_contain_text(re.compile("Kenyon code0 cells fired.*No lesson while cells are"))
    click_button(page, "Kenyon cells")
    click_button(card, "Restore Kenyon cells")
    play_one_move(page, "ada")
    expect(card.locator(".tag")).to_have_count(0)


def test_correlations_and_eyes_say_what_they_measured(page, api):
    panel = open_tab(page, "Brain activity")
    play_one_move(page, "bo")
    play_one_move(page, "ada")
    for title, kind in (("Structural r", "structural"), ("Fluctuation r", "fluctuation")):
        card, correlation = get_region(page, title), api.get_state()["correlation"]
        r, (low, high) = correlation[f"{kind}_r"], correlation[f"{kind}_band"]
        expect(card).to_contain_text("within chance" if low <= r <= high else "beyond chance")
        expect(card).to_contain_text(re.compile("Measured with direct senses. Unrelated moments give"))
        shown = card.get_by_role("status").inner_text().replace("\N{MINUS SIGN}", "-")
        assert float(shown) == pytest.approx(r, abs=0.0051)

    click_button(panel, "Own eyes")
    play_one_move(page, "bo")
    expect(get_region(page, "Structural r")).to_contain_text("Measured with own eyes")
    expect(panel.locator(".tag", has_text="in force")).to_be_visible()
    card = get_region(open_tab(page, "Eyes"), "ada")
    expect(card).to_contain_text(re.compile("It remembers the position after move [23]"))
    assert card.get_by_role("img", name="Remembered board").locator(".piece").count() in (2, 3)
    darkest, brightest = take_screenshot(card.get_by_role("img", name="Left eye")).convert("L").getextrema()
    assert brightest - darkest > 100


def test_the_table_names_its_game_and_labels_the_safety_filter(page, api):
    table = get_region(page, "Table")
    expect(table).to_contain_text("15×15, 5 or more in a row wins")  # noqa: RUF001
    click_button(page, "Settings")
    click_button(page.get_by_role("dialog"), "On")
    click_button(page.get_by_role("dialog"), "Close")
    expect(get_button(page, "Settings")).to_be_focused()
    play_one_move(page, "bo")
    expect(table).to_contain_text("Safety filter on")

    page.get_by_label("Game", exact=True).select_option("ticTacToe")
    expect(table).to_contain_text("3 in a row wins")
    expect(page.get_by_role("banner")).to_contain_text("playing tic-tac-toe")
    assert api.get_state()["rules"]["size"] == 3
