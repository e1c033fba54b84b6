import os

import pytest
from generate import voc
from support import SAMPLES, scan
from support.pages import Page


@pytest.fixture
def page_of(tmp_path):
    def make(dataset, **options):
        if isinstance(dataset, list):
            voc.write(tmp_path / "set", dataset)
            dataset = tmp_path / "set"
        scan(dataset, html=tmp_path / "report.html", **options)
        return Page((tmp_path / "report.html").read_bytes())

    return make


@pytest.fixture(scope="module")
def browser():
    pytest.importorskip("playwright")
    from screenshot import chromium, find_chromium

    if not find_chromium():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no Chromium is on PATH")
    with chromium() as running:
        yield running


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a dataset's report. A console message or a request fails the test."""
    report, noise, contexts = tmp_path / "report.html", [], []

    def open_report(dataset=SAMPLES / "voc", settings=None, **options):
        scan(dataset, html=report, **settings or {})
        contexts.append(browser.new_context(offline=True, **options))
        page = contexts[-1].new_page()
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda what: noise.append(str(what)))
        page.on("request", lambda r: r.url.startswith("data:") or noise.append(r.url))
        page.goto(report.as_uri())
        if options.get("java_script_enabled", True):
            page.wait_for_selector("body.ready")
        return page

    yield open_report
    for context in contexts:
        context.close()
    assert {url.partition("#")[0] for url in noise} == {report.as_uri()}
