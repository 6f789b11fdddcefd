"""The manual says what the product does."""

import re

import pytest

from rig import ROOT
from submetrics_cli.main import main

PAGES = [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_command_is_documented():
    docs = "".join(page.read_text() for page in PAGES)
    assert [name for name in main.commands if f"submetrics {name}" not in docs] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_tables_in_the_readme_and_the_guide_are_the_demos(rig):
    shown = {" ".join(line.split()) for line in rig.run("demo").stdout.splitlines()}
    for page in (ROOT / "README.md", ROOT / "docs/guide.md"):
        rows = [" ".join(row.split()) for row in re.findall(r"^    \w.*\$\d.*", page.read_text(), re.MULTILINE)]
        assert rows
        assert [row for row in rows if row not in shown] == []
