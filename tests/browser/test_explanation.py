"""The panel "Why this move?"."""

import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from flygo.games.registry import create_game
from tests.browser.actions import click_button, get_button, get_region, open_tab, play_one_move

GLOSSARY_PATH = Path(__file__).parents[2] / "web" / "src" / "games" / "channelGlossary.json"


@pytest.mark.slow
def test_the_shown_arithmetic_gives_the_value_and_a_new_game_clears_it(page, api):
    panel = open_tab(page, "Why this move?")
    play_one_move(page, "bo")
    expect(panel).to_contain_text("ada chose h8 for move 1.")
    equation = panel.locator(".equation").inner_text().replace("\N{MINUS SIGN}", "-")
    approach, avoid, divisor, result = map(float, re.findall(r"-?[\d.]+", equation))
    assert (approach - avoid) / divisor == pytest.approx(result, abs=0.0051)
    assert result == pytest.approx(api.get_json("why/0")["value"], abs=0.0051)

    for _ in range(2):
        click_button(panel, "Next step")
    expect(get_button(page, "Kenyon cells")).to_have_attribute("aria-pressed", "true")
    click_button(page, "New game")
    expect(panel).to_contain_text("Every move takes seven steps.")
    click_button(panel, "Back to live")


@pytest.mark.slow
def test_two_open_threes_are_counted_once(page, api):
    api.start_game("human", "human")
    api.send_command("pause", paused=False)
    api.play_moves("f8 a1 g8 a15 h6 o1 h7")
    api.send_command("pause", paused=True)
    api.send_command("seat", side=1, player="fly:ada")
    panel = open_tab(page, "Why this move?")
    play_one_move(page, "human")
    expect(panel).to_contain_text("ada chose h8")
    click_button(panel, "Next step")
    expect(panel.locator(".stimulus-details li", has_text="open three")).to_have_text(["2× rival's open three"])  # noqa: RUF001
    click_button(panel, "Back to live")


@pytest.mark.slow
def test_search_is_a_labelled_difficulty_that_shows_its_line_and_channels(page, api):
    card, panel = get_region(page, "Right player"), open_tab(page, "Why this move?")
    card.get_by_label("Difficulty").select_option("16")
    expect(card).to_contain_text("Engineered lookahead: code tries up to 16 positions")
    click_button(page, "Play one move")
    api.wait_for_state(lambda state: state["moves"] and state["paused"])
    play_one_move(page, "ada")
    explanation = api.get_json("why/1")
    line = " ".join(explanation["expected_line"])
    assert line.startswith(explanation["move"])
    expect(card).to_contain_text(f"It expects {line}")
    expect(panel).to_contain_text(f"judged {explanation['searched_positions']} positions. It expects {line}.")

    click_button(panel, "Next step")
    facts = {re.sub(r" \d+$", "", name) for name in explanation["channels"]}
    expect(panel.locator(".stimulus-details li")).to_have_count(len(facts))
    click_button(panel, "Back to live")


@pytest.mark.parametrize(
    "game", [create_game(), create_game("gomoku", {"size": 3, "connect": 3}), create_game("chess")], ids=str
)
def test_every_channel_name_has_a_chinese_translation(game):
    phrases = sorted(json.loads(GLOSSARY_PATH.read_text("utf-8"))[game.name], key=len, reverse=True)
    glossary_pattern = re.compile(rf"\b({'|'.join(phrases)})\b")
    names = game.get_encoder().channel_names
    assert [name for name in names if re.search("[a-z]{2}", glossary_pattern.sub("", name))] == []
