"""Deciding in the picture report, in headless Chromium, and what `clean` makes of the file."""

import json
import shlex

import pytest
from generate import tfrecord
from generate.scenes import scene
from support import SAMPLES, clean, contents, json_lines, scan, set_boxes, validate, writable_copy
from support.decisions import decide

from dsclean.formats.registry import FORMATS


def card(page, name):
    return page.locator(".card", has=page.get_by_role("heading", name=name, exact=True))


def save(page, file):
    with page.expect_download() as download:
        page.locator("#tray").get_by_role("button", name="Save decisions").click()
    assert download.value.suggested_filename == "decisions.json"
    download.value.save_as(file)
    validate(document := json.loads(file.read_bytes()), "decisions")
    return document["decisions"]


def reload(page):
    page.reload()
    page.wait_for_selector("body.ready")


def test_reject_a_repair_quarantine_a_sound_record_save_and_clean(
    visit, tmp_path, monkeypatch, cli
):
    source = writable_copy(SAMPLES / "voc", tmp_path / "voc")
    monkeypatch.chdir(tmp_path)
    clean("voc", "usual")
    page = visit("voc")
    rejected = card(page, "Annotations/0001.xml")
    assert rejected.locator(".outcome").inner_text() == "✓ repaired"
    rejected.get_by_role("button", name="Keep as it is").click()
    sound = page.locator("#samples .card").filter(has_text="train").first
    name = sound.locator("h4").inner_text()
    sound.press("q")
    reload(page)
    assert [own.locator(".outcome").inner_text() for own in (rejected, sound)] == [
        "kept as it is",
        "✕ quarantined",
    ]
    assert len(save(page, tmp_path / "decisions.json")) == 2
    command = page.locator(".command code:visible").first.inner_text()
    assert command == "dsclean clean voc --out voc-clean --decisions decisions.json"
    assert cli(*shlex.split(command)[1:], "--jobs", "0")[0] == 0

    expected, stem = contents("usual"), name.removeprefix("Annotations/").removesuffix(".xml")
    assert expected["Annotations/0001.xml"] != (source / "Annotations/0001.xml").read_bytes()
    expected["Annotations/0001.xml"] = (source / "Annotations/0001.xml").read_bytes()
    del expected[name], expected[f"JPEGImages/{stem}.jpg"]
    train = "ImageSets/Main/train.txt"
    expected[train] = expected[train].replace(f"{stem}\n".encode(), b"")
    assert contents("voc-clean") == expected
    logged = json_lines(tmp_path / "voc-clean/quarantine.jsonl")
    assert [line["record"] for line in logged if line["rules"] == ["user-quarantine"]] == [name]


OUTCOMES = """() => [...document.querySelectorAll("#findings .card")].map((card) =>
  [card.closest(".rule").id, card.querySelector("h4").textContent,
   card.querySelector(".outcome").dataset.group])"""


@pytest.mark.parametrize(
    ("name", "button"),
    [
        *((name, "Repair all") for name in FORMATS if name != "sot"),
        *(("voc", "Keep all"), ("sot", "Keep all"), ("tfrecord", "Quarantine all")),
    ],
)
def test_the_page_foretells_what_the_next_scan_says(visit, tmp_path, name, button):
    page, file = visit(SAMPLES / name), tmp_path / "decisions.json"
    page.get_by_role("button", name=button).click()
    foretold = sorted(page.evaluate(OUTCOMES))
    assert save(page, file)
    again = visit(SAMPLES / name, {"decisions": file})
    assert (
        sorted(own for own in again.evaluate(OUTCOMES) if own[0] != "user-quarantine") == foretold
    )


def test_a_whole_filter_is_decided_and_taken_back(visit, tmp_path):
    page = visit()
    page.get_by_role("combobox", name="Severity").select_option("warning")
    page.get_by_role("button", name="Quarantine all").press("Enter")
    entries = save(page, tmp_path / "decisions.json")
    assert [(entry["record"], entry["decision"]) for entry in entries] == [
        ("Annotations/0010.xml", "quarantine"),
        ("Annotations/0011.xml", "quarantine"),
    ]
    page.get_by_role("button", name="Discard").click()
    assert page.locator("[aria-pressed=true]").count() == 0
    page.get_by_role("button", name="Undo").click()
    assert page.locator("[aria-pressed=true]").count() == 2


def test_keys_go_from_card_to_card_and_decide(visit):
    page = visit()
    page.locator(".card").first.focus()
    for key in ("k", "ArrowRight", "q", "q", "ArrowRight", "Enter", "r"):
        page.keyboard.press(key)
    assert page.inner_text("dialog .message").endswith("clean drops the box, as you chose")
    assert page.inner_text("#tray p") == "New decisions: keep 1, repair 1."


def test_either_side_of_a_leak_can_go_and_evaluation_data_is_warned_of(visit, tmp_path):
    page = visit()
    assert not page.is_visible("#evaluation")
    page.locator("#split-leak figure").last.get_by_role("button", name="Quarantine").click()
    titles = page.locator("#split-leak figcaption b").all_inner_texts()
    assert titles == ["train · stays", "val · quarantined"]
    assert "1 record in val" in page.inner_text("#evaluation")
    [entry] = save(page, tmp_path / "decisions.json")
    assert entry["record"] == "Annotations/0020.xml"


def test_saving_again_changes_only_the_lines_that_were_decided_anew(visit, voc):
    for number in (1, 2, 3):
        set_boxes(voc, number, ("ball", 90, 10, 20, 40))
    file = decide(voc, {4: "quarantine", 1: {"decision": "keep", "note": "right"}, 3: "keep"})
    set_boxes(voc, 3, ("ball", 91, 10, 20, 40))
    page = visit(voc, {"decisions": file})
    card(page, "Annotations/0002.xml").press("k")
    entries = save(page, file)
    assert [(entry["record"][-5], entry.get("note")) for entry in entries] == [
        ("1", "right"),
        ("2", None),
        ("4", None),
    ]
    before = file.read_text().splitlines()
    page = visit(voc, {"decisions": file})
    card(page, "Annotations/0002.xml").press("k")
    assert card(page, "Annotations/0002.xml").locator(".outcome").inner_text() == "✓ repaired"
    save(page, file)
    assert file.read_text().splitlines() == [line for line in before if "0002" not in line]


def test_one_of_two_identical_records_in_a_shard_is_quarantined(visit, tmp_path):
    tfrecord.write(tmp_path / "set", [scene(0), scene(1), scene(1), scene(2)])
    page, file = visit(tmp_path / "set"), tmp_path / "decisions.json"
    figure = page.locator("#image-duplicate figure", has_text="train.record#2")
    figure.get_by_role("button", name="Quarantine").click()
    assert [(entry["copy"], entry["copies"]) for entry in save(page, file)] == [(2, 2)]
    assert scan(tmp_path / "set", decisions=file).quarantined == ["train.record#2"]


def test_a_browser_that_stores_nothing_says_so(visit):
    page = visit()
    page.evaluate("() => { Storage.prototype.setItem = () => { throw new Error(); }; }")
    page.locator(".card").first.press("k")
    assert "save before you leave" in page.inner_text("#tray p")


def test_one_page_and_one_file_serve_all_datasets_under_a_path(visit, tmp_path):
    root, file = tmp_path / "repository", tmp_path / "decisions.json"
    for name in ("voc", "coco"):
        writable_copy(SAMPLES / name, root / name)
    page = visit(root)
    assert page.locator("#datasets b").all_inner_texts() == ["Pascal VOC", "COCO"]
    assert page.locator("#glance h2").count() == 2
    page.get_by_role("combobox", name="Dataset").select_option("COCO")
    page.get_by_role("button", name="Keep all").click()
    page.get_by_role("button", name="Reset").click()
    card(page, "voc/Annotations/0010.xml").press("q")
    assert {entry["file"].partition("/")[0] for entry in save(page, file)} == {"voc", "coco"}
    voc, coco = scan(root, decisions=file).datasets
    assert "voc/Annotations/0010.xml" in voc.quarantined
    # The COCO record has the same image, so it counts as made from that XML.
    assert coco.quarantined == ["0010.jpg"]
    assert any("0010.xml, is quarantined, as you chose;" in own.message for own in coco.errors)
    assert "Annotations/0010.xml" in scan(root / "voc", decisions=file).quarantined
    clean(root, tmp_path / "out", decisions=file)
    after = scan(tmp_path / "out", decisions=file)
    assert "decision-unmatched" not in {finding.rule for finding in after.findings}
    assert sum("Nothing to do for 1 decision" in notice for notice in after.notices) == 1
