"""The 3D table and brains."""

import re

import pytest
from PIL import ImageChops
from playwright.sync_api import expect

from tests.browser.actions import (
    MAX_DRAW_CALL_COUNT,
    click_button,
    count_draw_calls,
    get_button,
    get_region,
    play_one_move,
    take_screenshot,
    wait_until,
)

pytestmark = pytest.mark.slow


def test_spikes_light_the_brain_and_a_neuron_can_be_inspected(page, api):
    card = get_region(page, "Right player")
    canvas = card.locator("canvas")

    def count_gold_pixels():
        red, _, blue = take_screenshot(canvas).split()
        return sum(ImageChops.subtract(red, blue).histogram()[90:])

    api.start_game("human", "fly:bo")
    api.send_command("pause", paused=False)
    wait_until(lambda: count_gold_pixels() == 0)
    api.send_command("speed", speed=0.02)
    api.send_command("play", point="h8")
    wait_until(lambda: count_gold_pixels() > 10)
    api.send_command("pause", paused=True)

    click_button(page, "Decision circuit")
    box, details = canvas.bounding_box(), page.get_by_role("complementary", name="Neuron")
    canvas.scroll_into_view_if_needed()
    expect(card.get_by_text("Descending: the move")).to_be_visible()
    canvas.click(position={"x": box["width"] / 2, "y": box["height"] * 0.34})
    expect(details).to_contain_text(re.compile(r"id \d+.*Hz.*Strongest inputs"))
    click_button(details, "Close")
    click_button(page, "Whole brain")

    get_button(card, "Inspect a neuron").press("Enter")
    expect(details).to_contain_text("MBONs")
    heading = details.locator("header").text_content()
    details.locator("div > button").first.press("Enter")
    expect(details.locator("header")).not_to_have_text(heading)
    click_button(details, "Close")


def test_a_frame_stays_within_its_draw_call_budget(page):
    click_button(page, "Follow")
    play_one_move(page, "bo")
    assert count_draw_calls(page) <= MAX_DRAW_CALL_COUNT
    click_button(page, "Orbit")
