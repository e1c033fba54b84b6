"""Where one cause lies behind many errors, it is reported once, and clean refuses."""

import json
import random
from dataclasses import replace
from importlib import import_module

import pytest
from generate import coco, tfrecord, yolo
from generate import voc as pascal
from generate.scenes import LABELS, Scene, encode, resaved, save, scene
from PIL import Image
from support import SAMPLES, clean, contents, json_lines, replace_in, scan, set_boxes

import dsclean

SCENES = [scene(n, "train" if n < 10 else "val") for n in range(12)]


def causes(report):
    return [(finding.cause, finding.remedy) for finding in report.errors]


def labels(folder):
    return [record.labels for record in dsclean.records(folder, jobs=0)]


def add_to_ids(folder, step):
    for file in folder.glob("labels/*/*.txt"):
        rows = (row.split(" ", 1) for row in file.read_text().splitlines())
        file.write_text("".join(f"{int(first) + step} {rest}\n" for first, rest in rows))


@pytest.fixture
def from_one(tmp_path):
    for name in ("right", "wrong"):
        yolo.write(tmp_path / name, SCENES)
    add_to_ids(tmp_path / "wrong", 1)
    return tmp_path / "wrong"


def test_ids_from_one_are_one_error_and_can_be_shifted(from_one, tmp_path, cli):
    assert causes(scan(from_one)) == [("class-ids-from-one", None)]
    with pytest.raises(dsclean.CleanRefusedError, match="--shift-class-ids -1"):
        clean(from_one, tmp_path / "out")
    code, out, _ = cli("clean", from_one, "--out", tmp_path / "out", "--shift-class-ids", -1)
    assert (code, contents(tmp_path / "out")) == (0, contents(tmp_path / "right"))
    assert "--shift-class-ids" not in out.splitlines()[-1]  # the copy must not be shifted again


def test_a_shift_applies_to_every_record_or_to_none(from_one, tmp_path):
    exempt = [{"paths": ["labels/val"]}]
    clean(from_one, tmp_path / "out", shift_class_ids=-1, exempt=exempt, ignore=["label-unknown"])
    assert contents(tmp_path / "out") == contents(tmp_path / "right")
    with pytest.raises(dsclean.UsageError, match="all splits"):
        scan(from_one, shift_class_ids=-1, split="train")
    with pytest.raises(dsclean.CleanRefusedError):
        clean(tmp_path / "out", tmp_path / "twice", shift_class_ids=-1)
    with pytest.raises(dsclean.UsageError, match="is for YOLO"):
        scan(SAMPLES / "voc", shift_class_ids=-1)
    save(from_one / "dsclean.toml", "shift-class-ids = -1\n")
    with pytest.raises(dsclean.UsageError, match="unknown setting"):
        scan(from_one)


def stale_voc(folder):
    pascal.write(folder, SCENES)
    save(folder / "label_list.txt", "ball\ncrate\n")


def stale_yolo(folder):
    yolo.write(folder, SCENES)
    save(folder / "data.yaml", "train: images/train\nval: images/val\nnames: [ball, crate]\n")


def stale_tfrecord(folder, names=("ball", "crate")):
    tfrecord.write(folder, SCENES)
    items = (f'item {{ id: {n} name: "{name}" }}\n' for n, name in enumerate(names, 1))
    save(folder / "label_map.pbtxt", "".join(items))


def stale_coco(folder):
    coco.write(folder, SCENES[:10])
    (file,) = folder.glob("annotations/*.json")
    document = json.loads(file.read_text())
    file.write_text(json.dumps({**document, "categories": document["categories"][:-1]}))


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (stale_voc, "label-list-stale"),
        (stale_yolo, "label-list-stale"),
        (stale_tfrecord, "label-list-stale"),
        (lambda folder: stale_tfrecord(folder, LABELS[::-1]), "label-list-stale"),
        (stale_coco, "categories-stale"),
    ],
)
def test_a_list_that_lacks_a_common_class_is_blamed_once(write, cause, tmp_path):
    write(tmp_path / "in")
    report = scan(tmp_path / "in")
    assert (causes(report), report.quarantined) == ([(cause, None)], [])
    assert len(scan(tmp_path / "in", ignore=[cause]).quarantined) >= 10


def test_a_rare_unknown_label_is_still_the_records_fault(tmp_path):
    pascal.write(tmp_path, SCENES)
    save(tmp_path / "label_list.txt", "\n".join(LABELS))
    replace_in(tmp_path / "Annotations/0003.xml", "ball", "bal")
    assert causes(scan(tmp_path)) == [("label-not-listed", "quarantine")]


@pytest.mark.parametrize(
    ("name", "label"),
    [("voc", "kite"), ("yolo", "kite"), ("coco", "kite"), ("tfrecord", "kite"), ("mot", "class 3")],
)
def test_a_dropped_class_leaves_its_images_as_backgrounds(name, label, tmp_path):
    scenes = [scene(n, objects=1 + n % 2) for n in range(24)]
    import_module(f"generate.{name}").write(tmp_path / "in", scenes)
    report = dsclean.clean(tmp_path / "in", tmp_path / "out", jobs=0, drop_labels=[label])
    expected = [[own for own in record if own != label] for record in labels(tmp_path / "in")]
    assert (report.quarantined, labels(tmp_path / "out")) == ([], expected)
    assert [] in expected
    assert scan(tmp_path / "out", drop_labels=[label]).ok


def test_a_placeholder_class_is_dropped_whatever_its_box_holds(voc, tmp_path, cli):
    set_boxes(voc, 1, ("Negative", "NaN", "NaN", "NaN", "NaN"))
    assert cli("clean", voc, "--out", tmp_path / "out", "--drop-labels", "Negative")[0] == 0
    assert (labels(tmp_path / "out")[1], json_lines(tmp_path / "out/quarantine.jsonl")) == ([], [])
    assert scan(voc, drop_labels=["Negative"], error=["record-empty"]).quarantined == [
        "Annotations/0001.xml"
    ]


def striped(seed):
    """An image whose light and dark blocks depend on the seed."""
    blocks = Image.frombytes("L", (8, 6), random.Random(seed).randbytes(48))
    return encode(blocks.resize((320, 240), Image.Resampling.NEAREST).convert("RGB"))


@pytest.mark.parametrize("name", ["voc", "yolo", "coco", "tfrecord", "wider"])
@pytest.mark.parametrize("fixed_camera", [False, True])
def test_a_box_is_not_clipped_if_it_was_pasted_into_unrelated_images(name, fixed_camera, tmp_path):
    scenes = []
    for n in range(4):
        image = resaved(striped(0), quality=60 + 8 * n) if fixed_camera else striped(n)
        boxes = [("ball", 10 + n, 10, 60, 60), ("kite", 260, 100, 340, 180)]
        scenes.append(Scene(f"{n:04d}", (320, 240), boxes, image))
    import_module(f"generate.{name}").write(tmp_path, scenes)
    expected = ("crosses-edge", "repair") if fixed_camera else ("box-pasted", "quarantine")
    assert causes(scan(tmp_path)) == [expected] * 4


@pytest.mark.parametrize(
    ("corners", "rule", "quote"),
    [
        ((0, -9, 0, -99), "box-empty", "ymin=-9 xmax=0 ymax=-99"),
        ((500, 9, 400, 90), "box-inverted", "xmin=500"),
    ],
)
def test_a_swap_that_cannot_help_is_not_reported(voc, corners, rule, quote):
    set_boxes(voc, 1, ("ball", 9, 9, 90, 90), ("kite", *corners))
    (finding,) = scan(voc).errors
    assert (finding.rule, quote in finding.message, "swaps" in finding.message) == (
        rule,
        True,
        False,
    )


@pytest.mark.parametrize(
    ("other", "kept"),
    [(("ball", 11, 10, 91, 90), 1), (("ball", 10, 10, 50, 90), 0), (("kite", 10, 10, 90, 90), 0)],
)
def test_duplicates_whose_boxes_nearly_coincide_keep_one_copy(voc, other, kept):
    save(voc / "JPEGImages/0002.jpg", (voc / "JPEGImages/0001.jpg").read_bytes())
    set_boxes(voc, 1, ("ball", 10, 10, 90, 90))
    set_boxes(voc, 2, other)
    assert len(scan(voc, error=["image-duplicate"]).quarantined) == 2 - kept


def scenes_where(change, number, records=30):
    scenes = [scene(n) for n in range(records)]
    for one in scenes[:number]:
        change(one)
    return scenes


@pytest.mark.parametrize("name", ["voc", "yolo", "coco", "tfrecord", "wider"])
@pytest.mark.parametrize(
    ("past", "number", "refused"), [(40, 10, True), (40, 8, False), (2, 30, False)]
)
def test_many_boxes_far_past_the_edge_are_not_clipped(name, past, number, refused, tmp_path):
    def change(one):
        one.boxes.append(("kite", 200 + int(one.name), 100, 320 + past, 180))

    import_module(f"generate.{name}").write(tmp_path, scenes_where(change, number))
    clipped = [("crosses-edge", "repair")] * number
    assert causes(scan(tmp_path)) == ([("overhang-common", None)] if refused else clipped)
    assert causes(scan(tmp_path, ignore=["overhang-common"])) == clipped


@pytest.mark.parametrize("name", ["voc", "coco"])
def test_many_wrong_sizes_are_one_error_with_two_ways_out(name, tmp_path):
    scenes = scenes_where(lambda one: setattr(one, "size", (640, 480)), 10)
    generator, source = import_module(f"generate.{name}"), tmp_path / "in"
    generator.write(source, scenes)
    quarantining = {"size-mismatch": {"remedy": "quarantine"}}
    assert (
        causes(scan(source))
        == causes(scan(source, rules=quarantining))
        == [("sizes-differ-often", None)]
    )
    assert len(scan(source, ignore=["sizes-differ-often"]).quarantined) == 10
    clean(source, tmp_path / "out", rules={"size-mismatch": {"trust-image": True}})
    generator.write(tmp_path / "right", [scene(n) for n in range(30)])
    assert contents(tmp_path / "out") == contents(tmp_path / "right")


@pytest.mark.parametrize(
    ("corners", "expected"),
    [
        ((50, 20, 50, 60), ("no-area", "drop-box")),
        ((50, 20, 50, 200), ("long-line", "quarantine")),
        ((50, 240, 90, 240.02), ("sliver-at-edge", "drop-box")),
        ((50, 240, 90, 260), ("outside-image", "quarantine")),
    ],
)
def test_a_box_is_dropped_only_if_it_can_mark_nothing(voc, corners, expected):
    set_boxes(voc, 1, ("ball", 9, 9, 90, 90), ("kite", *corners))
    assert causes(scan(voc)) == [expected]


def test_a_missing_size_is_repaired_although_a_box_is_a_pixel_too_large(voc):
    set_boxes(voc, 1, ("ball", 200, 9, 321, 90), size=(0, 0))
    assert causes(scan(voc)) == [("crosses-edge", "repair"), ("size-zero", "repair")]


def test_one_dataset_without_images_among_others_is_one_error(tmp_path):
    pascal.write(tmp_path / "a", [scene(n) for n in range(30)])
    pascal.write(tmp_path / "b", [replace(scene(n), image=None) for n in range(50, 62)])
    report = scan(tmp_path)
    assert causes(report) == [("images-not-found", None)]
    assert "12 of the 12 images of b/Annotations" in report.errors[0].message


@pytest.mark.parametrize(("size", "advised"), [((320, 240), True), ((200, 100), False)])
def test_a_folder_is_advised_only_if_its_images_have_the_declared_sizes(tmp_path, size, advised):
    pascal.write(tmp_path / "mine", [replace(scene(n), image=None) for n in range(6)])
    for n in range(6):
        save(tmp_path / f"other/photos/{n:04d}.jpg", scene(n, size=size).image)
    assert ("photos" in scan(tmp_path / "mine").errors[0].message) == advised
