"""Game records and pictures that a user opens."""

import csv
import io
import re

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.browser.actions import click_button, create_upload, download_file, get_region, open_tab

pytestmark = pytest.mark.slow


def create_png(color):
    content = io.BytesIO()
    Image.new("RGB", (32, 32), color).save(content, "PNG")
    return create_upload(f"{color}.png", content.getvalue())


def open_record(page, name, content):
    open_tab(page, "Games").get_by_label("Open a record").set_input_files(create_upload(name, content))
    return get_region(page, "Replay")


def test_a_finished_game_and_the_event_log_download(page, api):
    api.start_game("human", "human")
    api.send_command("pause", paused=False)
    api.play_moves("a1 a2 b1 b2 c1 c2 d1 d2 e1")
    number = api.wait_for_state(lambda state: state["result"])["games"]
    panel = open_tab(page, "Games")
    panel.get_by_role("button", name=re.compile(rf"^#{number}\b")).click()
    expect(panel.locator(".replay .piece")).to_have_count(9)
    assert download_file(page, panel.get_by_role("link", name="pos")).read_text().strip() == "a1a2b1b2c1c2d1d2e1"
    log = get_region(page, "Event log")
    expect(log).to_contain_text("You won in 9 moves.")
    assert "game_won" in download_file(page, log.get_by_role("link", name="CSV")).read_text("utf-8")


def test_the_good_games_of_a_damaged_file_are_reachable_and_names_stay_text(page):
    name = "<img src=x onerror=alert(1)>"
    games = f"(;GM[4]SZ[15];B[hh];W[ii];B[hh])\n(;GM[4]SZ[15]PB[{name}];B[hh];W[ii];B[hi])"
    replay = open_record(page, "games.sgf", games.encode())
    expect(replay.get_by_role("alert")).to_contain_text("This record stops early")
    replay.get_by_label("Game in the file").select_option(label="Game 2: 3 moves")
    expect(replay).to_contain_text(name)
    assert replay.locator("img").count() == 0

    replay.get_by_label("Show a fly's values").select_option("fly:ada")
    expect(replay).to_contain_text("ada would play")
    open_tab(page, "Eyes")
    open_tab(page, "Games")
    assert replay.locator(".value").count() > 20


@pytest.mark.parametrize(("name", "codec", "label"), [("黒の能", "cp932", "Japanese"), ("张三", "gbk", "Simplified")])
def test_a_record_in_another_encoding_names_the_cause_and_opens_once_it_is_chosen(page, name, codec, label):
    replay = open_record(page, f"{codec}.sgf", f"(;GM[4]SZ[15]PB[{name}];B[hh];W[aa];B[hi])".encode(codec))
    expect(replay.get_by_role("alert")).to_contain_text("another encoding")
    encodings = replay.get_by_label("Encoding")
    encodings.select_option(encodings.locator("option", has_text=label).get_attribute("value"))
    expect(replay).to_contain_text(re.compile(f"{name}.*Move 3 of 3"))


def test_a_picture_choice_names_its_inputs_and_survives_a_reload(page, server, open_page):
    panel = open_tab(page, "Picture choice")
    first_slot, second_slot = panel.locator(".picture-slot").all()
    first_slot.get_by_label("Picture A").set_input_files(create_png("black"))
    second_slot.get_by_label("Picture B").set_input_files(create_upload("notes.png", b"plain text"))
    expect(second_slot.get_by_role("alert")).to_contain_text("not a PNG or JPEG")
    expect(first_slot).to_have_text("Picture Ablack.png")
    second_slot.get_by_label("Picture B").set_input_files(create_png("white"))
    panel.get_by_label("trials").fill("4")
    click_button(panel, "Run the trials")
    expect(panel.locator(".trials span")).to_have_count(4)

    with open_page(server.url, has_webgl=False) as reloaded:
        results = get_region(open_tab(reloaded, "Picture choice"), "Choices")
        expect(results).to_contain_text(re.compile("ada · Reward black.png.*B white.png"))
        text = download_file(reloaded, results.get_by_role("link", name="CSV")).read_text("utf-8-sig")
    rows = list(csv.DictReader(text.splitlines()))
    assert len(rows) == 4
    assert {"ada", "black.png", "white.png"} <= set(rows[0].values())
