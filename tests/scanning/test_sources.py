"""A dataset that was made from another one: source-differs, and how clean keeps both in step."""

import io
import json
from dataclasses import replace

import pytest
from generate import coco, tfrecord, voc, yolo
from generate.scenes import encode, save, scene, truncated
from PIL import Image
from support import tfrecords
from support.workspaces import changed, differences, scenes, workspace, write_xml_beside_images

import dsclean


def scan(path, **options):
    return dsclean.scan(path, jobs=0, **options)


def clean(path, **options):
    dsclean.clean(path, path.with_name("copy"), jobs=0, **options)
    return path.with_name("copy")


def boxes_in_shard(folder, at):
    """Read a record with TensorFlow, and return its boxes in pixels."""
    values = tfrecords.read(folder / "annotations" / "train.record")[at]
    columns = [values[n] for n in (tfrecords.XMIN, tfrecords.YMIN, tfrecords.XMAX, tfrecords.YMAX)]
    return [
        (label.decode(), *(round(v * side) for v, side in zip(box, (320, 240) * 2, strict=True)))
        for label, *box in zip(values[tfrecords.TEXT], *columns, strict=True)
    ]


def moved(box, by):
    return box[0], *(value + by for value in box[1:])


def damaged(originals):
    """A converter has inverted a box of scene 1, and left a valid but wrong one in scene 2."""
    label, x1, y1, x2, y2 = originals[1].boxes[0]
    wrong = changed(originals, 1, [(label, x1, y2, x2, y1 + 9), *originals[1].boxes[1:]])
    return changed(wrong, 2, [(originals[2].boxes[0][0], 5, 5, 25, 25), *originals[2].boxes[1:]])


def test_forms_that_agree_are_quiet_and_say_that_they_were_compared(tmp_path):
    report = scan(workspace(tmp_path, scenes()))
    assert report.findings == []
    assert [own.format for own in report.datasets] == ["voc", "csv", "tfrecord"]
    assert report.datasets[2].notices == ["Compared with Pascal VOC: 8 of 8 records; all agree."]


def test_both_sides_are_named_also_where_the_box_has_a_fault_of_its_own(tmp_path):
    report = scan(workspace(tmp_path, scenes(), records=damaged(scenes())))
    found = [f for f in report.findings if f.rule == "source-differs"]
    assert [(f.record, f.severity, f.related) for f in found] == [
        ("annotations/train.record#1", "warning", ("images/train/0001.xml",)),
        ("annotations/train.record#2", "warning", ("images/train/0002.xml",)),
    ]
    assert "(5, 5, 25, 25), but images/train/0002.xml:" in found[1].message
    assert [f.rule for f in report.errors] == ["box-inverted"]


@pytest.mark.parametrize("options", [{}, {"format": "tfrecord"}, {"images": "none"}])
def test_clean_takes_the_boxes_of_the_source_and_never_swaps(tmp_path, options):
    originals = scenes()
    copy = clean(workspace(tmp_path / "w", originals, records=damaged(originals)), **options)
    assert boxes_in_shard(copy, 1) == originals[1].boxes
    assert differences(scan(copy)) == [("annotations/train.record#2", "source-box-differs")]


def test_tf_dataset_does_not_guess_either(tmp_path):
    originals = scenes()
    folder = workspace(tmp_path, originals, records=damaged(originals))
    examples = [tfrecords.parsed(one.numpy()) for one in dsclean.tf_dataset(folder, jobs=0)]
    assert round(examples[1][tfrecords.YMIN][0] * 240) == originals[1].boxes[0][2]


def test_as_an_error_every_difference_is_ended_in_every_form(tmp_path):
    originals = scenes()
    wrong = damaged(originals)
    wrong = changed(wrong, 3, [("kite", *originals[3].boxes[0][1:]), *originals[3].boxes[1:]])
    wrong = changed(wrong, 4, [*originals[4].boxes, ("ball", 1, 1, 12, 12)])
    copy = clean(workspace(tmp_path / "w", originals, wrong, wrong), error=["source-differs"])
    assert [boxes_in_shard(copy, at) for at in range(6)] == [one.boxes for one in originals[:6]]
    assert scan(copy).findings == []
    logged = [json.loads(line) for line in (copy / "changes.jsonl").read_text().splitlines()]
    assert {line["action"] for line in logged} == {"set-box", "set-label", "drop-box"}


def test_a_faulty_record_that_also_lacks_a_box_is_quarantined(tmp_path):
    originals = scenes()
    wrong = changed(originals, 1, damaged(originals)[1].boxes[:2])
    report = scan(workspace(tmp_path, originals, records=wrong))
    assert report.quarantined == ["annotations/train.record#1"] and not report.repaired


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda boxes: boxes[1:], "source-box-lost"),
        (lambda boxes: [*boxes, ("ball", 1, 1, 20, 20)], "source-box-differs"),
        (lambda boxes: [moved(boxes[0], 4), *boxes[1:]], "source-box-differs"),
        (lambda boxes: [(boxes[1][0], *boxes[0][1:]), *boxes[1:]], "source-label-differs"),
        (lambda boxes: boxes[::-1], None),
        (lambda boxes: [moved(box, -1) for box in boxes], None),
        (lambda boxes: [moved(box, 0.4) for box in boxes], None),
    ],
)
@pytest.mark.parametrize("derived", [tfrecord, coco, yolo])
def test_what_counts_as_a_difference(tmp_path, derived, change, cause):
    originals = scenes()
    voc.write(tmp_path / "voc", originals)
    derived.write(tmp_path / "made", changed(originals, 3, change(originals[3].boxes)))
    assert [found for _, found in differences(scan(tmp_path))] == ([cause] if cause else [])


def test_a_converter_that_moves_every_box_is_reported(tmp_path):
    originals = scenes()
    voc.write(tmp_path / "voc", originals)
    halved = [[(b[0], *(v / 2 for v in b[1:])) for b in one.boxes] for one in originals]
    coco.write(
        tmp_path / "c", [replace(s, boxes=b) for s, b in zip(originals, halved, strict=True)]
    )
    assert len(differences(scan(tmp_path))) == 8


def half_size(one):
    image = encode(Image.open(io.BytesIO(one.image)).resize((160, 120)))
    boxes = [(box[0], *(value // 2 for value in box[1:])) for box in one.boxes]
    return replace(one, size=(160, 120), image=image, boxes=boxes)


def test_resized_images_are_paired_and_compared_at_their_own_size(tmp_path):
    originals = scenes()
    small = [half_size(one) for one in damaged(originals)]
    copy = clean(workspace(tmp_path / "w", originals, records=small))
    assert [record[-2:] for record, _ in differences(scan(tmp_path / "w"))] == ["#1", "#2"]
    assert boxes_in_shard(copy, 1)[0] == originals[1].boxes[0]


def test_another_picture_with_the_same_name_is_no_twin(tmp_path):
    originals = scenes()
    others = [*originals[:3], replace(scene(40), name=originals[3].name), *originals[4:]]
    report = scan(workspace(tmp_path, originals, records=others))
    assert report.findings == [] and "7 of 8 records" in report.datasets[2].notices[0]


@pytest.mark.parametrize("images", ["full", "none"])
def test_unrelated_sets_with_the_same_names_are_not_compared(tmp_path, images):
    voc.write(tmp_path / "voc", scenes())
    others = [replace(scene(n + 20), name=f"{n:04d}") for n in range(8)]
    tfrecord.write(tmp_path / "records", others)
    report = scan(tmp_path, images=images)
    assert report.findings == [] and report.notices == []


def test_the_same_images_labelled_for_another_task_are_not_compared(tmp_path):
    originals = scenes()
    voc.write(tmp_path / "sky", [replace(one, boxes=[("sky", 0, 0, 300, 90)]) for one in originals])
    tfrecord.write(tmp_path / "records", originals)
    assert scan(tmp_path).findings == []


def test_a_class_that_was_renamed_or_left_out_on_purpose_is_no_difference(tmp_path):
    originals = scenes()
    named = [replace(s, boxes=[(f"toy {b[0]}", *b[1:]) for b in s.boxes]) for s in originals]
    voc.write(tmp_path / "voc", named)
    without = [replace(s, boxes=[b for b in s.boxes if b[0] != "kite"]) for s in originals]
    tfrecord.write(tmp_path / "records", without)
    report = scan(tmp_path)
    assert differences(report) == [] and '"toy kite"' in report.datasets[1].notices[-1]


def test_a_converter_may_clip_and_drop_what_clean_would(tmp_path):
    originals = scenes()
    faulty = [*originals[1].boxes, ("ball", 290, 200, 328, 230), ("ball", 9, 9, 9, 9)]
    tidy = changed(originals, 1, [*originals[1].boxes, ("ball", 290, 200, 320, 230)])
    folder = workspace(tmp_path, changed(originals, 1, faulty), tidy, tidy)
    assert {finding.path for finding in scan(folder).findings} == {"images/train/0001.xml"}


def test_a_record_is_quarantined_with_its_source(tmp_path):
    originals = scenes()
    folder = workspace(tmp_path / "w", originals)
    exempt = [{"rules": ["too-many-boxes"], "paths": ["annotations", "*/000[02-9].xml"]}]
    options = {"rules": {"too-many-boxes": {"max-boxes": 2, "severity": "error"}}, "exempt": exempt}
    assert differences(scan(folder, **options)) == [
        ("0001.jpg", "source-cleaned"),
        ("annotations/train.record#1", "source-cleaned"),
    ]
    copy = clean(folder, **options)
    report = scan(copy)
    assert [own.records for own in report.datasets] == [7, 7, 7] and report.findings == []
    assert not (copy / "images" / "train" / "0001.jpg").exists()


def test_a_repair_of_the_source_is_made_in_the_other_forms_too(tmp_path):
    originals = scenes()
    twice = changed(originals, 1, [*originals[1].boxes, ("ball", 3, 3, 7, 7)])
    exempt = [{"rules": ["box-tiny"], "paths": ["annotations"]}]
    rules = {"box-tiny": {"min-side": 5, "severity": "error"}}
    copy = clean(workspace(tmp_path / "w", twice), rules=rules, exempt=exempt)
    assert boxes_in_shard(copy, 1) == originals[1].boxes and scan(copy).findings == []


def test_all_forms_keep_the_same_one_of_two_duplicates(tmp_path):
    originals = scenes()
    originals[4] = replace(originals[1], name="0004")
    folder = workspace(tmp_path / "w", originals, records=[*originals[:6][::-1], *originals[6:]])
    report = scan(clean(folder, error=["image-duplicate"]))
    assert [own.records for own in report.datasets] == [7, 7, 7] and report.findings == []


def test_a_record_that_still_has_the_image_outlives_a_source_that_lost_it(tmp_path):
    folder = workspace(tmp_path, scenes())
    image = folder / "images" / "train" / "0001.jpg"
    image.write_bytes(truncated(image.read_bytes()))
    assert [len(own.quarantined) for own in scan(folder).datasets] == [1, 1, 0]


def test_a_shared_image_never_stays_behind_as_a_yolo_background(tmp_path):
    originals, folder = scenes(), tmp_path / "w"
    yolo.write(folder, originals)
    write_xml_beside_images(folder, originals)
    save(folder / "labels" / "train" / "0001.txt", "0 0.5 x 0.1\n")
    copy = clean(folder)
    assert list((copy / "images" / "train").glob("0001.*")) == []
    assert [own.records for own in scan(copy).datasets] == [7, 7]


def test_hand_corrected_yolo_labels_are_not_overwritten_by_older_xml(tmp_path):
    originals = scenes()
    voc.write(tmp_path / "voc", originals)
    improved = [*damaged(originals)[1].boxes, ("ball", 1, 1, 20, 20)]
    yolo.write(tmp_path / "yolo", changed(originals, 1, improved))
    report = scan(tmp_path)
    assert [(len(own.quarantined), own.repaired) for own in report.datasets] == [(0, 0), (1, 0)]


def test_annotations_whose_images_are_only_in_the_records_are_still_compared(tmp_path):
    folder = workspace(tmp_path, scenes(), records=damaged(scenes()))
    for image in folder.rglob("*.jpg"):
        image.unlink()
    report = scan(folder)
    assert len(differences(report)) == 2 and [f.rule for f in report.errors] == ["box-inverted"]
    assert "Its images are not here" in report.datasets[0].skipped[-1]


def test_a_warning_on_the_source_is_listed_once(tmp_path, cli):
    originals = scenes()
    originals[4] = replace(originals[1], name="0004")
    folder = workspace(tmp_path, originals)
    assert cli("scan", folder, "--jobs", 0)[1].count("warning image-duplicate") == 1
    assert cli("scan", folder, "--jobs", 0, "--all")[1].count("warning image-duplicate") == 3


def test_records_that_were_never_converted_are_counted(tmp_path):
    report = scan(workspace(tmp_path, scenes(), records=scenes()[3:]))
    assert report.datasets[2].notices[0].endswith("It lacks 3 of that dataset's records.")


def test_an_image_that_only_the_source_labels_is_not_unlisted(tmp_path):
    folder = workspace(tmp_path, scenes())
    table = folder / "annotations/train_labels.csv"
    rows = table.read_text().splitlines(keepends=True)
    table.write_text("".join(row for row in rows if not row.startswith("0001.jpg")))
    assert scan(folder).findings == []
    assert [finding.rule for finding in scan(folder, format="csv").findings] == ["image-unlisted"]


def test_predictions_in_the_format_of_labels_are_no_conversion(tmp_path):
    originals = scenes()
    voc.write(tmp_path / "voc", originals)
    guesses = [
        replace(s, boxes=[moved(b, -3) for b in s.boxes[n % 2 :]]) for n, s in enumerate(originals)
    ]
    coco.write(tmp_path / "guesses", guesses)
    assert differences(scan(tmp_path)) == []
