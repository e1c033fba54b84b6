"""The picture report in headless Chromium, opened as a file."""

import os
from html import escape

import pytest
from generate import voc
from generate.scenes import scene
from support import SAMPLES, set_boxes, writable_copy


def shown(page):
    return page.locator("#findings .card:visible h4").all_inner_texts()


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
    page.get_by_role("button", name="Enlarge").first.press("Enter")
    assert page.locator("dialog[open] figcaption b").all_inner_texts() == ["Before", "After"]
    page.keyboard.press("Escape")
    page.wait_for_selector(".card:focus")
    for key in ("Tab", "Tab", "Enter"):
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
    assert (page.locator("script").count(), page.locator("img").count()) == (4, 0)


def test_a_box_outside_the_image_is_on_the_canvas(visit):
    page = visit()
    canvas, image, box = (
        page.locator(f"#box-outside {part}").bounding_box()
        for part in ("svg", "image", ".box.guilty .line")
    )
    assert image["x"] + image["width"] < box["x"] < canvas["x"] + canvas["width"] - box["width"]


OVERFLOWING = """() => [...document.querySelectorAll("html, body *:not(svg *, input, select)")]
  .filter((node) => node.checkVisibility())
  .filter((node) => node.getBoundingClientRect().right > innerWidth + 0.5
    || (node.clientWidth && node.scrollWidth > node.clientWidth + 1))
  .map((node) => node.outerHTML.slice(0, 80))"""


@pytest.mark.parametrize("width", [320, 360, 390, 700, 1200])
def test_nothing_overflows(visit, tmp_path, width):
    dataset = writable_copy(SAMPLES / "voc", tmp_path / ("a_long_name" * 6))
    set_boxes(dataset, 12, ("a_long_label" * 8, 5, 5, 50, 50))
    for fold in range(8):
        (dataset / f"ImageSets/Main/val_of_a_long_name{fold}.txt").write_text("0001\n0021\n")
    page = visit(dataset, viewport={"width": width, "height": 740})
    assert page.evaluate(OVERFLOWING) == []
    page.get_by_role("button", name="Quarantine all").click()
    page.evaluate("document.querySelectorAll('details').forEach((node) => (node.open = true))")
    assert page.evaluate(OVERFLOWING) == []
    for rule in ("box-inverted", "split-leak"):
        page.locator(f"#{rule} .zoom").first.click()
        assert page.evaluate(OVERFLOWING) == []
        page.keyboard.press("Escape")


@pytest.mark.parametrize("width", [360, 1200])
def test_a_link_lands_on_its_section(visit, width):
    page = visit(viewport={"width": width, "height": 740})

    def gap(name):
        bar, section = (page.locator(f"#{own}").bounding_box() for own in ("filters", name))
        return section["y"] - max(0, bar["y"] + bar["height"])

    page.get_by_role("link", name="image-rotated").click()
    assert gap("image-rotated") == pytest.approx(0, abs=2)
    for name in ("size-invalid", "glance"):
        address = f"{page.url.partition('#')[0]}#{name}"
        page.goto("about:blank")
        page.goto(address)
        page.wait_for_selector("body.ready")
        for _ in range(2):  # wait_for_function would need eval, which the page forbids
            page.evaluate("new Promise(requestAnimationFrame)")
        assert gap(name) == pytest.approx(0, abs=2)


@pytest.mark.parametrize(
    ("query", "numbers"),
    [
        ("0003.jpg", [3]),
        ("0003.xml:32", [3]),
        ("0003.xml:8", [3]),
        (".xml:22", [1, 9]),
        ("/data/voc/Annotations/0001.xml:22: error box-inverted: kite has xmin=189", [1]),
        ("box-overhang", [3]),
        ("corners-swapped", [1]),
        ("size-invalid crate", [5]),
    ],
)
def test_the_search_takes_what_a_user_has_at_hand(visit, query, numbers):
    page = visit()
    page.get_by_role("searchbox").fill(query)
    assert shown(page) == records(*numbers)


def test_the_next_command_can_be_copied(visit, monkeypatch):
    monkeypatch.chdir(SAMPLES)
    page = visit("voc", permissions=["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="Copy command").first.click()
    page.get_by_text("Copied").wait_for()
    assert page.evaluate("navigator.clipboard.readText()") == "dsclean clean voc --out voc-clean"


def test_the_viewer_zooms_hides_boxes_and_goes_on(visit):
    page = visit()
    page.locator("#box-inverted .zoom").first.click()
    viewer = page.locator("dialog")
    box = viewer.locator(".box.guilty rect.line")
    assert viewer.locator(".message").inner_text().startswith("kite has xmin=189")
    widths = [box.bounding_box()["width"]]
    for key in ("+", "w"):
        page.keyboard.press(key)
        widths.append(box.bounding_box()["width"])
    assert widths[2] < widths[0] < widths[1]
    viewer.get_by_role("switch", name="Boxes").uncheck()
    assert not box.is_visible()
    viewer.get_by_role("button", name="Next").click()
    assert viewer.locator("h4").inner_text() == records(4)[0]
    for _ in range(2):
        page.keyboard.press("ArrowLeft")
    assert viewer.locator("h4").inner_text() == records(2)[0]


def test_many_boxes_keep_their_labels_and_no_label_covers_a_box(visit, voc):
    corners = [(x, y) for x in range(10, 300, 80) for y in range(20, 220, 75)]
    boxes = [(f"c{n}", x, y, x + 50, y + 40) for n, (x, y) in enumerate(corners)]
    set_boxes(voc, 1, *boxes, ("c0", 12, 5, 60, 18), size=(0, 0))
    page = visit(voc)
    page.wait_for_selector("#size-invalid .label")
    labels, outlines = (
        [node.bounding_box() for node in page.locator(f"#size-invalid {part}").all()]
        for part in (".label", "rect.line")
    )

    def overlap(a, b):
        sides = ("x", "width"), ("y", "height")
        return all(a[at] < b[at] + b[side] and b[at] < a[at] + a[side] for at, side in sides)

    assert len(labels) == 13
    assert [a for a in labels for b in outlines if overlap(a, b)] == []


def test_a_card_says_why_it_has_no_picture(visit, voc):
    (voc / "Annotations/0001.xml").write_text("<annotation")
    (voc / "JPEGImages/0001.jpg").unlink()
    (voc / "ImageSets/Main/val.txt").write_text("0010\n0010\n0011\n")
    page = visit(voc)
    assert "about a file" in page.inner_text("#list-problem .aside")
    assert "could not be read" in page.inner_text("#annotation-unreadable .card")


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
