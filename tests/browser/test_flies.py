"""Flies are created, trained and managed on the page."""

import re

import pytest
from playwright.sync_api import expect

from flygo.players.flies import create_fly
from flygo.session.fly_profile import JOURNAL_PAGE_LENGTH
from tests.browser.actions import click_button, create_upload, download_file, get_button, get_region, open_tab

pytestmark = pytest.mark.slow


def get_list_entry(page, name):
    return get_region(page, "Saved flies").locator(".list button").filter(has=page.get_by_text(name, exact=True))


def confirm_dialog(page, action, name=None):
    dialog = page.get_by_role("dialog")
    if name:
        dialog.get_by_label("New name").fill(name)
    click_button(dialog, action)


def test_training_right_after_create_addresses_the_new_fly(page, api):
    panel = open_tab(page, "Flies and training")
    games_before = {fly["name"]: fly["games"] for fly in api.get_state()["flies"]}
    panel.get_by_label("Name of a new fly").fill(" 小蝇 ")
    click_button(panel, "Create")
    panel.get_by_label("Training games").fill("2")
    get_button(panel, "Send to training camp").dblclick()
    expect(get_list_entry(page, "小蝇")).to_contain_text("2 games")
    state = api.get_state()
    [job] = [job for job in state["jobs"] if job["kind"] == "train"]
    if job["status"] == "running":
        api.send_command("cancel", job=job["id"])  # Its closing evaluation would only delay later jobs.
    assert {fly["name"]: fly["games"] for fly in state["flies"]} == games_before | {"小蝇": 2}
    expect(get_region(page, "Journal")).to_contain_text(re.compile("game 2.*Born"))


def test_a_fly_from_the_terminal_appears_and_its_name_is_taken(page, store):
    panel = open_tab(page, "Flies and training")
    get_list_entry(page, "bo").click()
    store.save_fly(create_fly(store.connectome, "outsider", 5))
    panel.get_by_label("Name of a new fly").fill("outsider")
    click_button(panel, "Create")
    expect(page.locator(".notices")).to_contain_text("A fly of that name exists")
    expect(get_list_entry(page, "outsider")).to_have_attribute("aria-pressed", "false")
    expect(get_region(page, "School for bo")).to_be_visible()


def test_copy_rename_export_delete_restore_and_import(page):
    card = get_region(open_tab(page, "Flies and training"), "Saved flies")
    get_list_entry(page, "ada").click()
    click_button(card, "Copy")
    confirm_dialog(page, "Copy", "bo")
    expect(page.get_by_role("dialog")).to_contain_text("A fly of that name exists")
    confirm_dialog(page, "Copy", "cy")
    expect(get_region(page, "School for cy")).to_be_visible()
    click_button(card, "Rename")
    confirm_dialog(page, "Rename", "di")
    expect(get_region(page, "School for di")).to_be_visible()
    expect(get_list_entry(page, "cy")).to_have_count(0)
    exported = download_file(page, card.get_by_role("link", name="Export")).read_bytes()

    click_button(card, "Delete")
    confirm_dialog(page, "Delete")
    expect(get_list_entry(page, "di")).to_have_count(0)
    card.get_by_text("Deleted flies").click()
    click_button(card, "Restore di")
    expect(get_list_entry(page, "di")).to_have_attribute("aria-pressed", "true")

    card.get_by_label("Import").set_input_files(create_upload("di.fly", b"not a fly"))
    expect(page.locator(".notices")).to_contain_text("not an exported fly")
    click_button(page, "Dismiss")
    card.get_by_label("Import").set_input_files(create_upload("di.fly", exported))
    confirm_dialog(page, "Import", "ed")
    expect(get_region(page, "School for ed")).to_be_visible()
    assert (
        get_list_entry(page, "ed").locator(".note").inner_text()
        == get_list_entry(page, "di").locator(".note").inner_text()
    )


def test_training_is_stopped_continued_examined_and_rolled_back(page, api):
    panel, name = open_tab(page, "Flies and training"), "bo-3x3-3"
    get_list_entry(page, name).click()
    school = get_region(page, f"School for {name}")
    school.get_by_label("Training games").fill("2")
    click_button(school, "Exam, train, exam")
    expect(school.get_by_role("table")).to_contain_text(re.compile(r"Before \(0 games\)After \(2 games\)Random\d+%"))
    expect(get_region(page, "Last exam")).to_contain_text("Sat at the age of 2 games.")

    school.get_by_label("Training games").fill("1000")
    click_button(school, "Send to training camp")
    expect(school).to_contain_text(re.compile(r"· [\d,]+ games done, [\d,]+ left"))
    expect(school.locator(".chart canvas")).to_be_visible()
    click_button(school, "Stop")
    school.get_by_role("button", name="Continue").click()
    expect(school.locator(".job.running")).to_contain_text("games done")
    click_button(school, "Stop")
    expect(school.get_by_role("button", name="Continue")).to_be_visible()

    click_button(panel, "Roll back")
    page.get_by_label("Checkpoint").select_option(label="after 2 games")
    confirm_dialog(page, "Roll back")
    expect(get_list_entry(page, name)).to_contain_text("· 2 games")


def test_the_journal_pages_back_to_the_start_and_keeps_its_page_across_tabs(page, store):
    fly = create_fly(store.connectome, "diarist", 6)
    for index in range(2 * JOURNAL_PAGE_LENGTH + 50):
        fly.log_event("milestone", milestone="copied", parent=f"parent-{index}")
    store.save_fly(fly)
    open_tab(page, "Flies and training")
    get_list_entry(page, "diarist").click()
    journal = get_region(page, "Journal")
    for oldest_index in (JOURNAL_PAGE_LENGTH + 50, 50):
        expect(journal.get_by_role("listitem").last).to_have_text(re.compile(f"parent-{oldest_index}$"))
        click_button(journal, "Older")
    expect(get_button(journal, "Older")).to_be_disabled()
    open_tab(page, "What is real?")
    open_tab(page, "Flies and training")
    expect(journal.get_by_role("listitem").last).to_have_text(re.compile("parent-0$"))
