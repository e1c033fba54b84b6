"""Each rule's decision and remedy, seen through VOC."""

import shutil

import pytest
from generate.scenes import Scene, encode, save, scene, with_orientation
from generate.voc import write
from PIL import Image
from support import clean, found, rules_of, scan, set_boxes

import dsclean

GOOD = ("ball", 200, 10, 300, 50)


def decisions(voc, **options):
    return [(f.rule, f.severity, f.remedy) for f in scan(voc, **options).findings]


@pytest.mark.parametrize(
    ("corners", "expected", "kept"),
    [
        ((0, 0, 320, 240), [], [0, 0, 320, 240]),
        ((90, 50, 20, 10), [("box-inverted", "error", "repair")], [20, 10, 90, 50]),
        ((5, 5, 5, 9), [("box-empty", "error", "drop-box")], "dropped"),
        ((-9, 5, 30, 250), [("box-overhang", "error", "repair")], [0, 5, 30, 240]),
        ((310, 5, 400, 50), [("box-overhang", "error", "quarantine")], None),
        ((320, 5, 400, 50), [("box-outside", "error", "quarantine")], None),
        ((5, 5, 6, 50), [("box-tiny", "note", None)], [5, 5, 6, 50]),
        (
            (330, 5, 20, 50),
            [("box-inverted", "error", "repair"), ("box-overhang", "error", "repair")],
            [20, 5, 320, 50],
        ),
    ],
)
def test_boxes(voc, corners, expected, kept):
    set_boxes(voc, 1, GOOD, ("kite", *corners))
    assert decisions(voc) == expected
    boxes = {r.id: r.boxes.tolist() for r in dsclean.records(voc, jobs=0)}.get(
        "Annotations/0001.xml"
    )
    assert boxes == (kept and [list(GOOD[1:]), *([] if kept == "dropped" else [kept])])


def test_a_record_left_with_no_box_is_quarantined_but_a_background_stays(voc):
    set_boxes(voc, 1, ("kite", 5, 5, 5, 9))
    set_boxes(voc, 2)
    assert decisions(voc) == [("box-empty", "error", "quarantine"), ("record-empty", "note", None)]


def test_ignoring_a_rule_does_not_hand_its_box_to_the_next(voc):
    set_boxes(voc, 1, ("kite", "nan", 5, 500, 9), ("kite", 400, 5, 20, 50))
    assert decisions(voc, ignore=["box-not-a-number", "box-inverted"]) == []


@pytest.mark.parametrize(
    ("size", "box", "expected"),
    [
        ((240, 320), GOOD, ("size-mismatch", "error", "repair")),
        ((240, 320), ("ball", 10, 200, 50, 300), ("size-mismatch", "error", "quarantine")),
        ((640, 480), ("ball", 400, 300, 600, 400), ("size-mismatch", "error", "quarantine")),
        ((-1, "wide"), GOOD, ("size-invalid", "error", "repair")),
        ((0, 0), ("ball", 400, 300, 600, 400), ("size-invalid", "error", "quarantine")),
    ],
)
def test_sizes(voc, size, box, expected):
    set_boxes(voc, 1, box, size=size)
    assert decisions(voc) == [expected]


def test_without_images_the_declared_size_is_judged(voc):
    set_boxes(voc, 1, GOOD, size=(47081, 47081))
    assert decisions(voc, images="none") == [("image-too-large", "error", "quarantine")]


@pytest.mark.parametrize(
    ("size", "box", "severity", "words"),
    [
        ((320, 240), GOOD, "warning", "OpenCV and Detectron2 will misplace"),
        ((240, 320), ("ball", 10, 200, 50, 300), "warning", "Pillow and TensorFlow will misplace"),
        ((240, 320), GOOD, "error", "fit the stored 320×240"),
        ((320, 240), ("ball", 10, 200, 50, 300), "error", "fit the rotated 240×320"),
    ],
)
def test_exif_rotation_never_clips(voc, size, box, severity, words):
    set_boxes(voc, 1, box, size=size)
    save(voc / "JPEGImages/0001.jpg", with_orientation(scene(1).image, 6))
    assert [(f.rule, f.severity, words in f.message) for f in scan(voc).findings] == [
        ("image-rotated", severity, True)
    ]


@pytest.mark.parametrize(
    ("mode", "size", "rule"),
    [
        ("RGB", (1, 1), "image-too-small"),
        ("L", (320, 240), "image-channels"),
        ("CMYK", (320, 240), "image-channels"),
    ],
)
def test_odd_images(voc, mode, size, rule):
    save(voc / "JPEGImages/0001.jpg", encode(Image.new(mode, size)))
    assert [finding.rule for finding in scan(voc).findings] == [rule]


def test_a_sliver_of_an_image(voc):
    save(voc / "JPEGImages/0001.jpg", encode(Image.new("RGB", (2100, 100))))
    set_boxes(voc, 1, GOOD, size=(2100, 100))
    assert rules_of(scan(voc)) == ["image-aspect"]
    assert rules_of(scan(voc, rules={"image-aspect": {"max-ratio": 25}})) == []


@pytest.mark.parametrize(("same_labels", "withheld"), [(True, [2, 3]), (False, [1, 2, 3])])
def test_duplicates_keep_the_first_only_if_the_labels_agree(voc, tmp_path, same_labels, withheld):
    for number in (2, 3):
        shutil.copy(voc / "JPEGImages/0001.jpg", voc / f"JPEGImages/000{number}.jpg")
        set_boxes(voc, number, *reversed(scene(1).boxes[0 if same_labels else 1 :]))
    report = clean(voc, tmp_path / "out", error="image-duplicate")
    assert [len(finding.related) for finding in report.findings] == [2]
    assert report.quarantined == [f"Annotations/000{number}.xml" for number in withheld]


@pytest.mark.parametrize(
    ("common", "rare", "uses", "is_slip"),
    [
        ("person", "Person", 40, True),
        ("person", "person ", 1, True),
        ("traffic light", "traffic_light", 9, True),
        ("person", "preson", 2, True),
        ("RBC", "RBCC", 1, True),
        ("RBC", "WBC", 4, False),
        ("mouse", "house", 30, False),
        ("class1", "class2", 1, False),
        ("a", "A", 1, False),
        ("红色汽车", "蓝色汽车", 1, False),
    ],
)
def test_similar_labels(voc, common, rare, uses, is_slip):
    for number, label, count in ((1, common, 120), (2, rare, uses)):
        set_boxes(voc, number, *[(label, 2 * n, 5, 2 * n + 20, 50) for n in range(count)])
    assert found(scan(voc)) == [("label-similar", "Annotations/0002.xml")] * is_slip


def test_the_rename_table_mends_labels_and_nothing_else_does(voc, tmp_path):
    set_boxes(voc, 1, ("Ball", *GOOD[1:]))
    with pytest.raises(dsclean.CleanRefusedError, match="rename table"):
        clean(voc, tmp_path / "out", error="label-similar")
    clean(voc, tmp_path / "out", rename={"Ball": "ball & chain"})
    assert list(dsclean.records(tmp_path / "out", jobs=0))[1].labels == ["ball & chain"]


@pytest.mark.parametrize(
    ("convert", "words"),
    [
        (lambda x1, y1, x2, y2: (x1, y1, x2 - x1, y2 - y1), "width and height"),
        (lambda x1, y1, x2, y2: (x1 / 320, y1 / 240, x2 / 320, y2 / 240), "between 0 and 1"),
    ],
)
def test_a_wrong_convention_is_said_once_and_never_repaired(tmp_path, convert, words):
    scenes = [
        Scene(s.name, s.size, [(label, *convert(*c)) for label, *c in s.boxes], s.image)
        for s in map(scene, range(8))
    ]
    write(tmp_path / "voc", scenes)
    assert [(f.rule, words in f.message) for f in scan(tmp_path / "voc").findings] == [
        ("dataset-convention", True)
    ]
    with pytest.raises(dsclean.CleanRefusedError):
        clean(tmp_path / "voc", tmp_path / "out")


def test_corners_that_are_all_merely_swapped_are_no_convention(voc):
    for number in range(12):
        set_boxes(voc, number, ("ball", 300, 200, 100, 50))
    assert set(decisions(voc)) == {("box-inverted", "error", "repair")}


def test_spaces_round_a_listed_label_are_one_warning(voc, tmp_path):
    save(voc / "classes.txt", "ball\ncrate\nkite\n")
    set_boxes(voc, 1, ("ball ", *GOOD[1:]))
    assert decisions(voc) == [("label-unknown", "warning", None)]
    clean(voc, tmp_path / "out", error="label-unknown")
    assert decisions(tmp_path / "out") == []


def test_images_left_undecoded_by_an_ignored_limit_are_said(voc):
    report = scan(voc, ignore="image-too-large", rules={"image-too-large": {"max-pixels": 99}})
    assert "12 images: over the pixel limit, and so not decoded." in report.skipped


def test_a_split_that_cleaning_empties_is_said(voc, tmp_path):
    for name in ("0010", "0011"):
        (voc / f"JPEGImages/{name}.jpg").unlink()
    assert "No record is left in val" in clean(voc, tmp_path / "out").notices[0]
