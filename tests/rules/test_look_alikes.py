"""The same picture in images whose bytes differ."""

import io
from dataclasses import replace
from importlib import import_module

import numpy as np
import pytest
from generate import sot, voc
from generate.scenes import Scene, encode, resaved, save, scene, with_orientation
from PIL import Image, ImageDraw
from support import clean, contents, scan
from support.photos import CHANGES, SIZE, copy_of, on_backdrop, photo, staged, video

from dsclean.storage import paths

RULES = ("similar-leak", "image-similar", "labels-disagree", "frame-frozen")
LEAK = [("similar-leak", "0000", "copy")]


def pairs(report):
    found = (f for f in report.findings if f.rule in RULES)
    return sorted((f.rule, paths.stem(f.record), *map(paths.stem, f.related)) for f in found)


def messages(report, rule):
    return [finding.message for finding in report.findings if finding.rule == rule]


@pytest.fixture
def scan_with(tmp_path):
    """Scans five unrelated photos, of which 0000 to 0002 are in train, and some more scenes."""

    def run(*scenes, name="voc", **options):
        others = [photo(n, "train" if n < 3 else "val") for n in range(5)]
        import_module(f"generate.{name}").write(tmp_path / name, [*others, *scenes])
        return scan(tmp_path / name, **options)

    return run


@pytest.mark.everywhere
@pytest.mark.parametrize("change", CHANGES)
def test_a_changed_copy_leaks_and_its_labels_agree(scan_with, change):
    assert pairs(scan_with(copy_of(photo(0), change))) == LEAK


@pytest.mark.parametrize("change", ["mirrored", "cropped all round"])
def test_the_changed_copy_may_be_the_training_one(scan_with, change):
    report = scan_with(copy_of(photo(3), change, split="train"))
    assert pairs(report) == [("similar-leak", "copy", "0003")]
    assert messages(report, "similar-leak") == [
        f"this train image looks the same as Annotations/0003.xml in val ({change.split()[0]})"
    ]


@pytest.mark.parametrize("name", ["coco", "yolo", "wider", "tfrecord"])
def test_other_formats(scan_with, name):
    report = scan_with(copy_of(photo(0), "turned left"), name=name)
    assert [rule for rule, *_ in pairs(report)] == ["similar-leak"]


@pytest.mark.everywhere
@pytest.mark.parametrize("kind", ["PNG", "WEBP", "BMP", "TIFF", "GIF"])
def test_other_image_types(scan_with, kind):
    copy = copy_of(photo(0))
    assert pairs(scan_with(replace(copy, image=resaved(copy.image, kind)))) == LEAK


@pytest.mark.everywhere
@pytest.mark.parametrize("mode", ["P", "RGBA", "L", "LA", "I;16"])
def test_other_kinds_of_png(scan_with, mode):
    picture = Image.open(io.BytesIO(photo(0).image))
    deep = Image.fromarray(np.asarray(picture.convert("L")).astype(np.uint16) * 200)
    image = encode(deep if mode == "I;16" else picture.convert(mode), "PNG")
    assert pairs(scan_with(replace(photo(0, "val"), name="copy", image=image))) == LEAK


@pytest.mark.everywhere
def test_a_copy_that_exif_turns_upright(scan_with):
    stored = with_orientation(copy_of(photo(0), "turned left").image, 6)
    assert pairs(scan_with(replace(photo(0, "val"), name="copy", image=stored))) == LEAK


def test_equal_bytes_are_left_to_the_exact_rules(scan_with):
    report = scan_with(replace(photo(0, "val"), name="a"), replace(photo(1), name="b"))
    assert (pairs(report), len(report.warnings)) == ([], 2)


def test_the_summary_gives_each_split_s_share(scan_with):
    report = scan_with(copy_of(photo(0)), copy_of(photo(1), name="t", split="test"))
    (notice,) = report.notices
    assert "100% of test (1 of 1 image), 33.3% of val (1 of 3 images)" in notice
    assert notice.count("by recording") == 1


def test_a_small_share_needs_no_new_split(scan_with):
    assert "recording" not in scan_with(copy_of(photo(0))).notices[0]


def test_a_group_in_one_split_gets_one_note(scan_with):
    copies = [copy_of(photo(0), change, change, "train") for change in ("grey", "halved")]
    report = scan_with(*copies)
    assert (pairs(report), report.warnings) == ([("image-similar", "grey", "0000", "halved")], [])


@pytest.mark.parametrize("names", [("a_jpg.rf.0a1b", "a_jpg.rf.2c3d"), ("a", "a_aug1")])
def test_augmented_copies_in_train_are_normal(scan_with, names):
    original = replace(photo(9), name=names[0])
    assert pairs(scan_with(original, copy_of(original, "mirrored", names[1], "train"))) == []


def test_an_augmented_copy_leaks_like_any_other(scan_with):
    report = scan_with(copy_of(photo(3), "mirrored", "0003_aug", "train"))
    assert pairs(report) == [("similar-leak", "0003_aug", "0003")]


@pytest.mark.parametrize(
    ("relabel", "words"),
    [
        (lambda boxes: boxes[1:], "only this one has 1 ball box"),
        (lambda boxes: [("kite", *boxes[0][1:]), *boxes[1:]], "ball here is kite there"),
        (lambda boxes: [*boxes, ("ball", 0, 0, 20, 20)], "only that one has 1 ball box"),
        (lambda boxes: [*boxes, ("7", 0, 0, 20, 20)], "only that one has 1 box of class 7"),
    ],
)
def test_labels_disagree(scan_with, relabel, words):
    copy = copy_of(photo(0), "turned right")
    report = scan_with(replace(copy, boxes=relabel(copy.boxes)))
    assert pairs(report) == [("labels-disagree", "0000", "copy"), *LEAK]
    assert messages(report, "labels-disagree")[0].endswith(f"but {words}")


def test_an_augmentation_that_forgot_the_boxes(scan_with):
    original = staged("a", "train", [(5, 20, 30, 80)])
    mirrored = replace(copy_of(original, "mirrored", "a_flip", "train"), boxes=original.boxes)
    assert pairs(scan_with(original, mirrored)) == [("labels-disagree", "a", "a_flip")]


def test_loose_boxes_and_boxes_that_a_crop_cuts_agree(scan_with):
    original = replace(photo(9), boxes=[("ball", 100, 80, 160, 140), ("kite", 0, 0, 50, 50)])
    copy = replace(copy_of(original, "cropped at a corner"), boxes=[("ball", 62, 50, 135, 120)])
    assert pairs(scan_with(original, copy)) == [("similar-leak", "0009", "copy")]


def test_a_split_that_comes_without_labels_only_leaks(scan_with):
    assert pairs(scan_with(replace(copy_of(photo(0), split="test"), boxes=[]))) == LEAK


@pytest.mark.parametrize("side", [10, 24, 70])
def test_a_fixed_camera_hides_no_copy_and_adds_no_pair(scan_with, side):
    scenes = [on_backdrop(n, "train" if n % 3 else "val", side) for n in range(10, 22)]
    assert pairs(scan_with(*scenes, copy_of(scenes[0], "grey"))) == [
        ("similar-leak", "0010", "copy")
    ]


def test_different_objects_in_the_same_place(scan_with):
    scenes = [
        staged(str(n), "train" if n % 2 else "val", [(1, 10, 10, 40), (n, 120, 80, 70)])
        for n in range(10, 18)
    ]
    assert pairs(scan_with(*scenes)) == []


def test_drawn_and_blank_pictures(scan_with):
    scenes = [scene(n, "train" if n % 3 else "val", objects=n % 3 + 1) for n in range(10, 130)]
    for n in range(6):
        noise = np.random.default_rng(n).integers(0, 1 + 12 * n, (240, 320, 3), np.uint8)
        picture, boxes = Image.fromarray(noise + n), [("ball", 30, 20, 140, 110)]
        scenes.append(Scene(f"blank{n}", SIZE, [], encode(picture), "train" if n % 2 else "val"))
        ImageDraw.Draw(picture).rectangle(boxes[0][1:], "white")
        scenes.append(Scene(f"plain{n}", SIZE, boxes, encode(picture), scenes[-1].split))
    assert pairs(scan_with(*scenes)) == []


@pytest.mark.parametrize("change", ["halved", "black bars", "mirrored", "cropped below"])
def test_a_copy_of_a_drawn_picture_leaks(scan_with, change):
    report = scan_with(scene(20), copy_of(scene(20), change))
    assert pairs(report) == [("similar-leak", "0020", "copy")]


def test_video_frames_that_were_split_at_random(tmp_path):
    voc.write(tmp_path, [*video("train", range(0, 12, 2)), *video("val", range(1, 12, 2))])
    report = scan(tmp_path)
    assert [rule for rule, *_ in pairs(report)] == ["similar-leak"] * 6
    assert "100% of val" in report.notices[0]


def test_clean_withholds_all_training_copies_and_no_evaluation_data(scan_with, tmp_path):
    copies = [copy_of(photo(3), change, change, "train") for change in ("grey", "mirrored")]
    scan_with(*copies, replace(copies[0], name="twin"))
    report = clean(tmp_path / "voc", tmp_path / "out", error=["similar-leak"])
    assert sorted(map(paths.stem, report.quarantined)) == ["grey", "mirrored", "twin"]
    before, after = contents(tmp_path / "voc"), contents(tmp_path / "out")
    changed = {paths.stem(name) for name in before if before[name] != after.get(name)}
    assert changed == {"grey", "mirrored", "twin", "train"}
    assert pairs(scan(tmp_path / "out")) == []


def test_in_folds_a_record_only_loses_its_training_line(tmp_path):
    root = tmp_path / "voc"
    first, second = [photo(0), photo(1)], [copy_of(photo(0)), photo(2)]
    voc.write(root, [replace(one, split="train_fold1") for one in first])
    voc.write(root, [replace(one, split="val_fold1") for one in second])
    save(root / "ImageSets/Main/val_fold2.txt", "0000\n0001\n")
    save(root / "ImageSets/Main/train_fold2.txt", "copy\n0002\n")
    assert clean(root, tmp_path / "out", error=["similar-leak"]).quarantined == []
    lists = contents(tmp_path / "out/ImageSets/Main")
    assert (lists["train_fold1.txt"], lists["train_fold2.txt"]) == (b"0001\n", b"0002\n")
    assert (lists["val_fold1.txt"], lists["val_fold2.txt"]) == (b"copy\n0002\n", b"0000\n0001\n")


def test_val_is_not_training_data_for_test_though_trainval_lists_it(scan_with, tmp_path):
    save(tmp_path / "voc/ImageSets/Main/trainval.txt", "".join(f"000{n}\n" for n in range(5)))
    report = scan_with(copy_of(photo(3), split="test"), error=["similar-leak"])
    assert (pairs(report), report.quarantined) == ([("image-similar", "copy", "0003")], [])


def test_other_splits_are_read_for_leaks(scan_with):
    assert pairs(scan_with(copy_of(photo(0)), split="train")) == LEAK


@pytest.mark.everywhere
@pytest.mark.parametrize("name", ["sot", "mot"])
@pytest.mark.parametrize("is_same_video", [True, False])
def test_a_sequence_in_two_splits(tmp_path, name, is_same_video):
    frames = video("train", range(8))
    others = frames if is_same_video else video("val", range(60, 68))  # from the same camera
    copies = [copy_of(frame, name=frame.name) for frame in others]
    import_module(f"generate.{name}").write(tmp_path, [*frames, *copies])
    report = scan(tmp_path, error=["similar-leak"])
    assert [f.cause for f in report.findings if f.rule in RULES] == (
        ["sequence-in-both"] if is_same_video else []
    )
    assert len(report.quarantined) == (8 if is_same_video else 0)
    assert all(record.startswith("train") for record in report.quarantined)
    assert ("1 of 1 sequence" in "".join(report.notices)) == is_same_video


@pytest.mark.parametrize("name", ["sot", "mot"])
def test_identical_frames_under_a_moving_box(tmp_path, name):
    frames = video("train", range(0, 24, 4))
    frames[1:5] = [replace(frame, image=frames[1].image) for frame in frames[1:5]]
    import_module(f"generate.{name}").write(tmp_path, frames)
    assert pairs(scan(tmp_path)) == [("frame-frozen", "2", "5")]


def test_identical_frames_under_a_shaking_box(tmp_path):
    frames = video("train", range(4))
    sot.write(tmp_path, [replace(frame, image=frames[0].image) for frame in frames])
    assert pairs(scan(tmp_path)) == []
