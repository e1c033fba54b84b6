"""The picture report in headless Chromium, opened as a file."""

import os
from html import escape

import pytest
from generate import voc
from generate.scenes import scene
from screenshot import chromium, find_chromium
from support import SAMPLES, scan


@pytest.fixture(scope="module")
def browser():
    if not find_chromium():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no Chromium is on PATH")
    with chromium() as running:
        yield running


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a dataset's report. A console message or a request fails the test."""
    report, noise, contexts = tmp_path / "report.html", [], []

    def open_report(dataset=SAMPLES / "voc", **options):
        scan(dataset, html=report)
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
    assert noise == [report.as_uri()]


def shown(page):
    return page.locator(".card:visible h4").all_inner_texts()


def records(*numbers):
    return [f"Annotations/{number:04d}.xml" for number in numbers]


def test_filters_and_search(visit):
    page = visit()
    assert len(shown(page)) == 11
    page.get_by_role("combobox", name="Severity").select_option("warning")
    assert (shown(page), page.inner_text("#status")) == (records(10, 11), "2 of 11 findings")
    page.get_by_role("combobox", name="Rule").select_option("split-leak")
    assert shown(page) == records(11)
    page.get_by_role("button", name="Reset").click()
    page.get_by_role("combobox", name="Outcome").select_option("quarantined")
    assert shown(page) == records(4, 6, 8, 7, 9)
    page.get_by_role("searchbox").fill("ANNOTATIONS\\0008")
    assert shown(page) == records(8)
    page.get_by_role("link", name="box-empty").click()  # which the filters were hiding
    assert len(shown(page)) == 11


def test_split_filter_and_more_cards_by_keyboard(visit, tmp_path):
    scenes = [scene(seed, "val" if seed == 3 else "train") for seed in range(8)]
    for one in scenes:
        one.size = 0, 0
    voc.write(tmp_path / "set", scenes)
    page = visit(tmp_path / "set")
    assert shown(page) == records(*range(6))
    page.get_by_role("button", name="Show 2 more").press("Enter")
    assert shown(page) == records(*range(8))
    assert page.inner_text(":focus h4") == records(6)[0]
    page.get_by_role("combobox", name="Split").press("v")
    assert shown(page) == records(3)


def test_enlarge_and_copy_by_keyboard(visit):
    page = visit(permissions=["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="Reset").press("Tab")
    page.keyboard.press("Enter")
    assert page.locator("dialog[open] figcaption b").all_inner_texts() == ["Before", "After"]
    for key in ("Escape", "Tab", "Enter"):
        page.keyboard.press(key)
    page.get_by_text("Copied").wait_for()
    assert page.evaluate("navigator.clipboard.readText()") == records(2)[0]


def test_markup_in_labels_and_names_stays_text(visit, tmp_path):
    label, name = "</script><script>alert(1)</script>", "a&amp;b' onload='alert(2)"
    one = scene(1)
    one.boxes[0] = (escape(label), 50, 10, 20, 40)
    one.name = name + ("" if os.name == "nt" else "<img src=x>")
    voc.write(tmp_path / "set", [one])
    annotation = tmp_path / "set" / "Annotations" / f"{one.name}.xml"
    annotation.write_text(voc.xml(one).replace(one.name, escape(one.name)))
    page = visit(tmp_path / "set")
    assert shown(page) == [f"Annotations/{one.name}.xml"]
    assert page.inner_text(".card p").startswith(label)
    assert page.text_content(".box.guilty text") == f"✕ {label[:23]}…"
    assert label in page.locator("#glance th").all_inner_texts()
    assert (page.locator("script").count(), page.locator("img").count()) == (3, 0)


def test_a_box_outside_the_image_is_on_the_canvas(visit):
    page = visit()
    canvas, image, box = (
        page.locator(f"#box-outside {part}").bounding_box()
        for part in ("svg", "image", ".box.guilty .line")
    )
    assert image["x"] + image["width"] < box["x"] < canvas["x"] + canvas["width"] - box["width"]


def test_a_phone_needs_no_sideways_scrolling(visit):
    page = visit(viewport={"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_mail_preview_without_scripts_shows_the_summary(visit):
    page = visit(java_script_enabled=False)
    assert [page.is_visible(part) for part in ("h1", "#rules", "#glance", "#filters")] == [
        True,
        True,
        True,
        False,
    ]
    assert "JavaScript" in page.inner_text("#status")


def test_without_a_clipboard_the_image_path_is_selected_instead(visit):
    page = visit(SAMPLES / "wider")
    page.evaluate("delete Navigator.prototype.clipboard")
    name = shown(page)[0]
    page.get_by_role("button", name="Copy path").first.click()
    path = page.input_value("input.by-hand:focus")
    assert (path.endswith(name), (SAMPLES / "wider" / path).is_file()) == (True, True)
