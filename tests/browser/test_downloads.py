"""The download buttons, against a mirror on loopback."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.actions import click_button, play_one_move

pytestmark = pytest.mark.slow


def open_download_dialog(page):
    page.get_by_role("button", name=re.compile("generated.*small")).click()
    return page.get_by_role("dialog")


def test_a_download_shows_progress_and_the_cause_of_its_failure_while_the_table_plays(page, mirror):
    dialog = open_download_dialog(page)
    expect(dialog).to_contain_text("It was not measured in an animal")
    dialog.get_by_role("button", name="Get the real MaleCNS").click()
    expect(dialog).to_contain_text(re.compile(r"downloading · 3 MB / [\d,]+ MB"))
    click_button(dialog, "Close")
    play_one_move(page, "bo")

    mirror.disconnect.set()
    expect(open_download_dialog(page).get_by_role("alert")).to_have_text(re.compile("refused the file.*HTTP 404$"))
    click_button(dialog, "Close")
    play_one_move(page, "ada")


def test_a_failed_download_of_the_body_names_its_cause(page, api, mirror):
    job_count, dialog = len(api.get_state()["jobs"]), open_download_dialog(page)
    dialog.get_by_role("button", name="Get the anatomical body").click()
    api.wait_for_state(lambda state: [job["status"] for job in state["jobs"][job_count:]] == ["failed"])
    expect(dialog.get_by_role("alert")).to_contain_text("HTTP 404")
    assert "flybody" in mirror.requested_paths[-1]
    click_button(dialog, "Close")
