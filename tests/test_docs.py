"""The manual is consistent with the product."""

import json
import re
import shlex
from pathlib import Path

import pytest

from flygo.cli.main import COMMANDS, parse_arguments

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def test_science_page_has_the_same_table_as_the_browser():
    page = (ROOT / "docs" / "science.md").read_text("utf-8")
    kinds = json.loads((ROOT / "assets" / "honesty.json").read_text("utf-8"))["kinds"]
    rows = [
        f"| {kind['kind']} | {part['part']['en']} | {part['how']['en']} |" for kind in kinds for part in kind["parts"]
    ]
    assert re.findall(r"^\| (?:measured|modelled|engineered) \|.*", page, re.MULTILINE) == rows


def test_every_command_is_listed():
    listed = (ROOT / "docs" / "commands.md").read_text("utf-8")
    assert [name for name in COMMANDS if not re.search(rf"`(flygo )?{name}\b", listed)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve_and_commands_parse(page):
    text = page.read_text("utf-8")
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
    for block in re.findall(r"```sh\n(.*?)```", text, re.DOTALL):
        for line in re.findall(r"^flygo\b(.*)", block.replace("\\\n", ""), re.MULTILINE):
            parse_arguments(shlex.split(line, comments=True))
