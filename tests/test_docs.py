"""The docs against the product."""

import re
import shlex

import pytest
from generate.scenes import save
from support import ROOT, scan

from dsclean.config.fields import FIELDS

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.S | re.M)


@pytest.mark.parametrize(
    ("page", "example"),
    [
        (p, n)
        for p in ("docs/python.md", "docs/stats.md", "docs/trial.md")
        for n in range(len(blocks(p, "python")))
    ],
)
def test_python_examples_run(page, example, monkeypatch):
    monkeypatch.chdir(ROOT)
    code = blocks(page, "python")[example]
    assert "assert " in code or "raise_for_errors" in code  # each example checks itself
    exec(code, {})


def test_the_settings_page_is_complete_and_its_example_loads(voc):
    page = (ROOT / "docs/settings.md").read_text("utf-8")
    assert [name for name in FIELDS if f"`{name}`" not in page] == []
    save(voc / "dsclean.toml", blocks("docs/settings.md", "toml")[0])
    assert scan(voc).ok


@pytest.mark.parametrize("page", ["README.md", "docs/stats.md"])
def test_the_docs_show_real_output(page, cli, monkeypatch):
    monkeypatch.chdir(ROOT)
    command, *shown = blocks(page, "console")[0].splitlines()
    printed = cli(*shlex.split(command)[2:])[1].splitlines()
    assert [line for line in shown if line not in [*printed, "…"]] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    broken = []
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M) if anchor else []
        anchors = [
            re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
        ]
        broken += [] if target.exists() and anchor in ["", *anchors] else [f"{path}#{anchor}"]
    assert broken == []
