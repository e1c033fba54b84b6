"""What the picture report says on each card, its close-ups, its sample and its commands."""

import shutil
from dataclasses import replace

import pytest
from generate import tfrecord
from generate.scenes import Scene, encode, scene, with_orientation
from PIL import Image
from support import SAMPLES, clean, replace_in, set_boxes, words_of, writable_copy
from support.pages import Page
from support.photos import copy_of, photo

from dsclean.output.html import items

pytestmark = pytest.mark.everywhere

GOOD, INVERTED, OUTSIDE = (
    ("ball", 9, 9, 60, 60),
    ("ball", 90, 10, 20, 40),
    ("ball", 400, 9, 450, 50),
)


def outcomes(page):
    return {row["rule"]: row["outcome"] for row in page.findings}


def test_each_card_has_the_outcome_of_its_own_fault(page_of, voc):
    set_boxes(voc, 1, GOOD, GOOD, INVERTED)
    set_boxes(voc, 2, OUTSIDE, ("ball", 200, 9, 330, 60))
    (voc / "ImageSets/Main/val.txt").write_text("0010\n0010\n0011\n")
    assert outcomes(page_of(voc, error=["list-problem"])) == {
        "box-inverted": "repaired",
        "box-duplicate": "kept",
        "box-outside": "quarantined",
        "box-overhang": "gone",
        "list-problem": "file-repaired",
    }


def test_sections_of_warnings_do_not_speak_of_a_quarantine(page_of, voc):
    for number in (2, 10):
        shutil.copy(voc / "JPEGImages/0001.jpg", voc / f"JPEGImages/{number:04d}.jpg")
    shutil.copy(voc / "JPEGImages/0003.jpg", voc / "JPEGImages/0004.jpg")
    page = page_of(voc)
    rules = "image-duplicate", "split-leak", "labels-disagree"
    assert outcomes(page) == dict.fromkeys(rules, "kept")
    assert "quarantine" not in " ".join(page.text("//*[@class='rule']"))


def test_a_repair_is_offered_only_if_the_record_survives_it(page_of, voc):
    set_boxes(voc, 1, GOOD, OUTSIDE)
    set_boxes(voc, 2, OUTSIDE)
    set_boxes(voc, 3, INVERTED)
    (voc / "JPEGImages/0003.jpg").unlink()
    page = page_of(voc)
    offered = {page.name(row["record"]): row["repair"] for row in page.findings if row["repair"]}
    assert offered == {"Annotations/0001.xml": "drops the box"}


def test_the_companion_is_the_right_one_of_several_with_one_id(page_of, make):
    dataset = make("coco")
    replace_in(dataset / "annotations/instances_val.json", "0003.jpg", "0000.jpg")
    (dataset / "val/0003.jpg").unlink()
    shutil.copy(dataset / "train/0001.jpg", dataset / "val/0000.jpg")
    page = page_of(dataset)
    members = [page.records[panel["member"]] for panel in page.panels("split-leak")]
    assert [member["image"] for member in members] == ["train/0001.jpg", "val/0000.jpg"]


@pytest.mark.parametrize("turned", [False, True])
def test_a_close_up_has_every_pixel_around_the_box(page_of, turned):
    upright = Image.new("L", (1200, 1600))
    for x in range(900, 908, 2):
        upright.paste(255, (x, 1400, x + 1, 1408))
    image = encode(upright.rotate(90, expand=True) if turned else upright, "JPEG")
    boxes = [("face", 908, 1400, 900, 1408)]
    one = Scene("0001", (1200, 1600), boxes, with_orientation(image, 6) if turned else image)
    page = page_of([one, scene(2)])
    number, (left, top, right, bottom), is_reduced = page.panels("box-inverted")[0]["closeUp"]
    picture = page.picture(number).convert("L")
    assert (picture.size, is_reduced) == ((right - left, bottom - top), False)
    stripes = [picture.getpixel((x - left, 1404 - top)) > 128 for x in range(900, 908)]
    assert stripes == [True, False] * 4


def test_the_sample_takes_each_class_in_turn_and_no_record_with_a_finding(
    page_of, voc, monkeypatch
):
    monkeypatch.setattr(items, "MOST_SAMPLES", 4)
    for number in range(12):
        set_boxes(voc, number, GOOD)
    set_boxes(voc, 5, GOOD, ("kite", 70, 70, 99, 99))
    set_boxes(voc, 6, INVERTED, ("crate", 70, 70, 99, 99))
    page = page_of(voc)
    samples = page.pictures["samples"]
    assert [sample["label"] for sample in samples] == ["kite", "ball", "ball", "ball"]
    assert page.name(samples[0]["record"]) == "Annotations/0005.xml"
    assert samples[0]["panels"][0]["boxes"][-1][4:] == ["kite", "sampled"]


def test_the_command_repeats_the_options_and_runs(page_of, tmp_path, monkeypatch, cli):
    writable_copy(SAMPLES / "voc", tmp_path / "my voc")
    monkeypatch.chdir(tmp_path)
    page = page_of(tmp_path / "my voc", error=["split-leak"], labels="my voc/label_list.txt")
    command = page.commands()[0]
    options = "--error split-leak --labels 'my voc/label_list.txt'"
    assert command.replace('"', "'") == f"dsclean clean 'my voc' --out 'my voc-clean' {options}"
    assert page.commands("decided")[0] == f"{command} --decisions decisions.json"
    assert cli(*words_of(command)[1:], "--jobs", "0")[0] == 0


def test_a_far_dataset_is_named_from_its_own_folder(page_of, voc):
    set_boxes(voc, 1, INVERTED)
    page = page_of(voc, rename={"kite": "bird"})
    assert page.commands() == ["dsclean clean voc --out voc-clean", "dsclean fix voc"]
    assert page.text("//*[@id='next']/p[@class='soft']") == [
        "Run commands in the folder that holds voc.",
        "Put these settings into dsclean.toml first: rename.",
    ]


@pytest.mark.parametrize(
    ("bad", "command"),
    [(7, "dsclean clean voc --out voc-clean --max-quarantine 0.71"), (12, "dsclean scan voc")],
)
def test_a_clean_that_would_be_refused_is_not_suggested(page_of, voc, bad, command):
    for number in range(bad):
        (voc / f"JPEGImages/{number:04d}.jpg").write_bytes(b"")
    assert page_of(voc).commands()[0] == command


def test_a_change_to_evaluation_data_is_said_before_cleaning(page_of, voc, tmp_path):
    said = "//*[@id='evaluation'][not(@hidden)]/span"
    set_boxes(voc, 1, INVERTED)
    assert page_of(voc).text(said) == []
    set_boxes(voc, 10, INVERTED)
    assert page_of(voc).text(said) == ["1 record in val"]
    clean(voc, tmp_path / "out", html=tmp_path / "report.html")
    page = Page((tmp_path / "report.html").read_bytes())
    assert (page.text(said), page.commands()) == ([], ["dsclean scan out"])


def test_the_page_of_a_clean_suggests_no_folder_that_it_has_filled(voc, tmp_path):
    clean(voc, tmp_path / "voc-clean", html=tmp_path / "report.html")
    assert (
        "--out voc-clean2 " in Page((tmp_path / "report.html").read_bytes()).commands("decided")[0]
    )


def test_a_record_is_shown_beside_its_source_and_only_the_source_is_sampled(page_of, voc):
    scenes = [scene(n, "train" if n < 10 else "val") for n in range(12)]
    scenes[1].boxes[0] = ("ball", 1, 1, 30, 30)
    tfrecord.write(voc / "records", scenes)
    page = page_of(voc)
    own, source = page.panels("source-differs")
    assert [page.name(panel["member"]) for panel in (own, source)] == [
        "records/train.record#1",
        "Annotations/0001.xml",
    ]
    assert own["boxes"][-1] == [1, 1, 30, 30, "ball", "guilty"] and len(source["boxes"]) == 3
    assert {page.records[sample["record"]]["dataset"] for sample in page.pictures["samples"]} == {0}


def test_a_difference_is_repaired_where_an_error_takes_the_boxes_of_the_source(page_of, voc):
    scenes = [scene(n, "train" if n < 10 else "val") for n in range(12)]
    scenes[1].boxes[0] = (scenes[1].boxes[0][0], *INVERTED[1:])
    tfrecord.write(voc / "records", scenes)
    assert outcomes(page_of(voc)) == {"box-inverted": "repaired", "source-differs": "repaired"}


def test_every_look_alike_is_shown_beside_its_twin(page_of, monkeypatch):
    monkeypatch.setattr(items, "ASSURED_PER_RULE", 1)
    twins = [copy_of(photo(n), "grey", f"twin{n}", "train") for n in (1, 2)]
    leak = copy_of(photo(0))
    page = page_of([*map(photo, range(3)), *twins, replace(leak, boxes=leak.boxes[1:])])
    pairs = [row for row in page.findings if row["related"]]
    assert sorted(row["rule"] for row in pairs) == [
        "image-similar",
        "image-similar",
        "labels-disagree",
        "similar-leak",
    ]
    for row in pairs:
        shown = [page.name(own["member"]) for own in page.pictures["panels"][str(row["number"])]]
        assert shown == [page.name(row["record"]), *row["related"]]
