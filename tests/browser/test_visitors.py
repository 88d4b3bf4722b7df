"""The page of `flygo serve --visitors`."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.actions import SessionApi, click_button, download_file, get_button, get_region, open_tab
from tests.browser.servers import TableServer

pytestmark = pytest.mark.slow


def test_a_visitor_plays_reviews_trains_examines_exports_and_resets_a_fly(open_page, home, mirror, tmp_path):
    with TableServer(tmp_path, home, mirror, "--visitors") as server, open_page(server.url) as page:
        api = SessionApi(page, server.url)
        games = page.get_by_label("Game", exact=True)
        expect(games.locator("option")).to_have_text(["Tic-tac-toe", "Gomoku", "Chess"])
        games.select_option("ticTacToe")
        own_fly = get_region(page, "Your tic-tac-toe fly")
        expect(own_fly).to_contain_text("It knows nothing yet")
        expect(get_region(page, "Table")).to_contain_text("Flights are replayed")
        expect(page.get_by_role("tab")).to_have_text(
            ["Your fly", "Why this move?", "Brain activity", "Games", "What is real?"]
        )
        expect(
            page.get_by_role("button", name=re.compile("Create|Import|Delete|Leave the seat|vs zero"))
        ).to_have_count(0)
        expect(page.get_by_role("group", name="Autonomy")).to_have_count(0)

        while not (state := api.wait_for_state(lambda state: state["result"] or state["turn"] == 0))["result"]:
            page.get_by_label("Move to play").fill(state["position"]["legal_moves"][0])
            click_button(page, "Play")
            api.wait_for_state(lambda later, moves=state["moves"]: later["moves"] != moves)
        click_button(page, "What did it learn?")
        lesson = get_region(page, "What this game taught")
        click_button(lesson, "Next lesson")
        expect(lesson).to_contain_text(re.compile(f"It played {state['moves'][1]}.*synapses grew stronger"))

        panel = open_tab(page, "Your fly")
        panel.get_by_label("Training games").fill("5")
        click_button(panel, "Send to training camp")
        expect(own_fly).to_contain_text("It has learned from 6 games")
        panel.get_by_label("Exam games").fill("2")
        click_button(panel, "Sit an exam")
        expect(get_region(page, "Last exam")).to_contain_text("Sat at the age of 6 games")
        assert download_file(page, own_fly.get_by_role("link", name="Export")).stat().st_size > 1000

        click_button(own_fly, "Start over")
        click_button(page.get_by_role("dialog"), "Start over")
        expect(own_fly).to_contain_text("It knows nothing yet")
        expect(get_button(page, "Dismiss")).to_have_count(0)
