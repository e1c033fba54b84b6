"""box-conflict: one box under two classes, near copies, and pasted boxes."""

import io
import random
from dataclasses import replace
from importlib import import_module
from itertools import combinations

import pytest
from generate import voc as voc_writer
from generate.scenes import Scene, encode, scene
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageEnhance
from support import clean, json_lines, scan, set_boxes

from dsclean.model.boxes import Box, BoxStyle
from dsclean.model.records import Record
from dsclean.model.settings import Settings
from dsclean.rules import box_pairs
from dsclean.rules.subject import make_subject

PASTED = ("ball", 20, 30, 110, 100)


def conflicts(folder, **options):
    findings = scan(folder, **options).findings
    return [(f.cause, f.record) for f in findings if f.rule == "box-conflict"]


def pairs_of(boxes):
    record = Record("a", "a", BoxStyle(), boxes=[Box(*b[1:], b[0], n) for n, b in enumerate(boxes)])
    found = box_pairs.BoxPairs()
    found.add_all([make_subject(record, None, Settings(), (0, 1e9))])
    return [pair for _, pair in found.pairs]


def photo(seed):
    """Blotches of colour, which have nothing in common with those of another seed."""
    blotches = Image.frombytes("RGB", (16, 12), random.Random(seed).randbytes(16 * 12 * 3))
    return blotches.resize((320, 240), Image.Resampling.BICUBIC)


def with_one_box(pictures, box=PASTED):
    return [Scene(f"{n:04d}", (320, 240), [box], encode(p)) for n, p in enumerate(pictures)]


@pytest.mark.parametrize("name", ["voc", "coco", "yolo", "tfrecord"])
def test_two_classes_and_a_near_copy_and_their_remedies(name, tmp_path):
    scenes = [scene(n) for n in range(6)]
    scenes[1].boxes.append(("kite", *scenes[1].boxes[0][1:]))
    label, x1, y1, x2, y2 = scenes[2].boxes[1]
    scenes[2].boxes.append((label, x1 - 1, y1, x2, y2))
    import_module(f"generate.{name}").write(tmp_path / "set", scenes)
    assert [cause for cause, _ in conflicts(tmp_path / "set")] == ["two-classes", "near-copy"]
    report = clean(tmp_path / "set", tmp_path / "out", error=["box-conflict"])
    assert (len(report.quarantined), report.repaired) == (1, 1)
    after = scan(tmp_path / "out", error=["box-conflict"])
    assert (after.ok, after.boxes) == (True, 15)
    (drop,) = (c for c in json_lines(tmp_path / "out/changes.jsonl") if c["action"] == "drop-box")
    assert label in drop["old"]


def test_the_later_box_is_named_with_the_line_of_the_first(voc):
    set_boxes(voc, 0, ("ball", 11, 10, 60, 60), ("ball", 10, 10, 60, 60))
    (finding,) = scan(voc).findings
    assert finding.severity == "warning"
    assert "xmin=10 ymin=10 xmax=60 ymax=60 is nearly the same box (98% overlap)" in finding.message
    assert int(finding.message.rpartition("of line ")[2]) < finding.line


@pytest.mark.parametrize(
    "boxes",
    [
        [("ball", 10 + 4 * n, 10, 40 + 4 * n, 45) for n in range(20)],  # a crowd
        [("ball", 10, 10, 110, 110), ("crate", 10, 10, 110, 103)],  # one thing fills another
        [("ball", 0, 0, 320, 240), ("crate", 0, 0, 320, 240)],  # tags of the whole image
        [("ball", 10, 10, 60, 60)] * 2,  # box-duplicate
    ],
)
def test_boxes_that_are_only_close(boxes, voc):
    set_boxes(voc, 0, *boxes)
    assert conflicts(voc) == []


def test_many_near_copies_in_one_image_are_one_finding(voc):
    set_boxes(voc, 0, *(("ball", 10 + n / 100, 10, 60, 60) for n in range(30)))
    (finding,) = scan(voc, error=["near-copy"]).findings
    assert ("like 28 more boxes" in finding.message, finding.remedy) == (True, "quarantine")


def test_a_class_that_shares_boxes_on_purpose_is_one_note(voc):
    for n in range(4):
        place = 10 + n, 10, 60, 90
        set_boxes(voc, n, ("crate", *place), ("helmet-on", *place))
    set_boxes(voc, 5, ("ball", 9, 9, 50, 50), ("kite", 9, 9, 50, 50))
    assert conflicts(voc) == [("two-classes", "Annotations/0005.xml"), ("labels-stacked", None)]


def test_a_rare_action_among_many_is_no_mistake(voc):
    for n in range(12):
        actions = ("stand", "talk") if n else ("swim", "shout")
        set_boxes(voc, n, *((action, 10 + n, 10, 60, 90) for action in actions))
    assert conflicts(voc) == [("labels-stacked", None)]


@given(st.lists(st.tuples(*[st.integers(0, 6)] * 4), max_size=12, unique=True))
def test_near_copies_are_found_wherever_comparing_all_pairs_finds_one(offsets):
    boxes = [("a", a, b, 50 + c, 50 + d) for a, b, c, d in offsets]

    def are_near(one, other):
        return box_pairs._overlap(*(Box(*box[1:], "", 0) for box in (one, other))) >= 0.9

    found = pairs_of(boxes)
    assert bool(found) == any(are_near(*two) for two in combinations(boxes, 2))
    assert len({pair.at for pair in found}) == len(found) < max(len(boxes), 1)


@pytest.mark.parametrize(
    "place",
    [
        lambda n: (n % 250 * 20, n // 250 * 20, n % 250 * 20 + 18, n // 250 * 20 + 18),
        lambda n: (0, n * 20, 900, n * 20 + 18),  # lines of text
        lambda n: (n * 20, 0, n * 20 + 18, 30),
    ],
)
def test_the_work_is_linear_and_still_finds_one_copy_among_many(place, monkeypatch):
    calls, compare = [], box_pairs._are_one_box
    monkeypatch.setattr(box_pairs, "_are_one_box", lambda *a: calls.append(1) or compare(*a))
    x1, y1, x2, y2 = place(777)
    boxes = [("a", *place(n)) for n in range(20_000)]
    assert [pair.at for pair in pairs_of([*boxes, ("a", x1 + 0.5, y1, x2, y2)])] == [20_000]
    assert len(calls) < 20 * len(boxes)


@pytest.mark.parametrize("name", ["voc", "coco", "yolo", "tfrecord"])
def test_a_box_pasted_beside_good_ones(name, tmp_path):
    pasted = with_one_box(map(photo, range(3)))
    for n, one in enumerate(pasted):
        one.boxes.insert(0, ("kite", 200 + n, 100, 260, 200))
    import_module(f"generate.{name}").write(tmp_path, [*pasted, *map(scene, range(3, 9))])
    assert [cause for cause, _ in conflicts(tmp_path)] == ["same-box-elsewhere"] * 3
    assert conflicts(tmp_path, images="header") == []


def test_a_whole_annotation_pasted_into_every_image(tmp_path):
    boxes = [("ball", 10 + 20 * n, 20, 28 + 20 * n, 70) for n in range(14)]
    scenes = [replace(one, boxes=boxes) for one in with_one_box(map(photo, range(8)))]
    voc_writer.write(tmp_path, scenes)
    assert conflicts(tmp_path) == [
        ("same-box-elsewhere", f"Annotations/000{n}.xml") for n in range(8)
    ]


def fixed_camera(n):
    """Things move through the scene, also in front of the box, and the light changes."""
    picture = ImageEnhance.Brightness(photo(0)).enhance(1 - n / 10)
    ImageDraw.Draw(picture).ellipse((40 * n, 40, 40 * n + 50, 110), "white")
    return picture


def logo(n):
    picture = photo(n)
    picture.paste(photo(99).crop((10, 20, 120, 110)), (10, 20))
    return picture


def noise(n):
    return Image.open(io.BytesIO(b"P5 320 240 255\n" + random.Random(n).randbytes(320 * 240)))


@pytest.mark.parametrize(
    ("picture", "box"),
    [
        (fixed_camera, PASTED),
        (logo, PASTED),
        (noise, PASTED),
        (lambda n: photo(n // 3), PASTED),  # only two different pictures
        (photo, ("ball", 0, 0, 320, 240)),
        (photo, ("ball", 110, 70, 210, 170)),  # crops around an object
    ],
)
def test_a_box_that_repeats_for_a_reason(picture, box, tmp_path):
    voc_writer.write(tmp_path, with_one_box(map(picture, range(6)), box))
    assert conflicts(tmp_path) == []


def test_workers_give_the_same_findings(tmp_path):
    scenes = [*with_one_box(map(photo, range(4))), *map(scene, range(4, 40))]
    for one in scenes[10::9]:
        one.boxes.append(("net", *one.boxes[0][1:3], one.boxes[0][3] + 1, one.boxes[0][4]))
    voc_writer.write(tmp_path, scenes)
    assert conflicts(tmp_path, jobs=2) == conflicts(tmp_path) != []
