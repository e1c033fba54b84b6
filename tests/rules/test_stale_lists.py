"""A list that lacks classes, or ids that are off by one, are one error in every format."""

import json
from functools import cache

import pytest
from generate import coco, mot, tfrecord, yolo
from generate import voc as pascal
from generate.scenes import Scene, save, scene
from support import SAMPLES, clean, scan

import dsclean

NAMES = [
    *("apple", "bench", "cloud", "drum", "eagle", "fence", "goat"),
    *("house", "igloo", "jacket", "koala", "lemon", "mango", "nurse"),
]
TEXT, LABEL = "image/object/class/text", "image/object/class/label"
BY_ID = ["yolo", "coco", "mot", "tfrecord-ids"]
ALL = [*BY_ID, "tfrecord", "voc"]
drawn = cache(scene)


def write(name, folder, classes, listed, step=0, names=NAMES):
    """Three boxes to a record. `classes` are places in `names`, and `step` is added to each id."""
    scenes, ids = [], {}
    for number in range(len(classes) // 3):
        own, picture = classes[3 * number : 3 * number + 3], drawn(number)
        ids[number] = [n + step + (name != "yolo") for n in own]
        boxes = [(names[n], *box[1:]) for n, box in zip(own, picture.boxes, strict=True)]
        scenes.append(Scene(picture.name, picture.size, boxes, picture.image))
    WRITERS[name.removesuffix("-ids")](folder, scenes, ids, names[:listed], name)
    return folder


def write_voc(folder, scenes, ids, listed, name):
    pascal.write(folder, scenes)
    save(folder / "label_list.txt", "\n".join(listed))


def write_yolo(folder, scenes, ids, listed, name):
    yolo.write(folder, scenes)
    for number, one in enumerate(scenes):
        rows = zip(ids[number], yolo.rows(one).splitlines(), strict=True)
        save(folder / f"labels/train/{one.name}.txt", "".join(f"{n}{r[1:]}\n" for n, r in rows))
    save(folder / "data.yaml", f"train: images/train\nnames: {listed}\n")


def write_coco(folder, scenes, ids, listed, name):
    coco.write(folder, scenes)
    content = coco.document(scenes)
    for at, annotation in enumerate(content["annotations"]):
        annotation["category_id"] = ids[at // 3][at % 3]
    content["categories"] = [{"id": n, "name": label} for n, label in enumerate(listed, 1)]
    save(folder / "annotations/instances_train.json", coco.text(content))


def write_mot(folder, scenes, ids, listed, name):
    """Four sequences, each with its own copy of the list."""
    for part in range(4):
        numbers, sequence = range(part, len(scenes), 4), folder / f"train/walk{part}"
        mot.write_sequence(sequence, [drawn(number) for number in numbers])
        rows = (
            f"{frame},{track},{20 * track},10,15,30,1,{class_id},1\n"
            for frame, number in enumerate(numbers, 1)
            for track, class_id in enumerate(ids[number], 1)
        )
        save(sequence / "gt/gt.txt", "".join(rows))
        save(sequence / "gt/labels.txt", "\n".join(listed))


def write_tfrecord(folder, scenes, ids, listed, name):
    without = {TEXT: []} if name.endswith("-ids") else {}
    records = (tfrecord.features(one) | {LABEL: ids[n]} | without for n, one in enumerate(scenes))
    save(folder / "train.record", b"".join(map(tfrecord.frame, records)))
    items = (f'item {{ id: {n} name: "{label}" }}\n' for n, label in enumerate(listed, 1))
    save(folder / "label_map.pbtxt", "".join(items))


WRITERS = {
    "voc": write_voc,
    "yolo": write_yolo,
    "coco": write_coco,
    "mot": write_mot,
    "tfrecord": write_tfrecord,
}


def spread(classes, boxes):
    return [classes[n % len(classes)] for n in range(boxes)]


def causes(report):
    return [finding.cause for finding in report.errors]


def off_by_one(name, step):
    if name == "coco":
        return "category-ids-shifted"
    return "class-ids-from-one" if step > 0 else "class-ids-from-zero"


@pytest.mark.parametrize("name", ALL)
@pytest.mark.parametrize(("missing", "boxes", "total"), [(8, 20, 60), (11, 67, 201), (3, 12, 900)])
def test_many_small_missing_classes_are_one_error(name, missing, boxes, total, tmp_path):
    classes = spread(range(3), total - boxes) + spread(range(3, 3 + missing), boxes)
    if total == 900:  # a tiny share, but each class is in several records
        classes = spread(range(3), total - 36) + [n for c in classes[-12:] for n in (c, 0, 1)]
    source = write(name, tmp_path / "in", classes, listed=3)
    cause = "categories-stale" if name == "coco" else "label-list-stale"
    report = scan(source, images="none")
    assert (causes(report), report.quarantined) == ([cause], [])
    with pytest.raises(dsclean.CleanRefusedError, match=f"--ignore {cause}"):
        clean(source, tmp_path / "out", images="none")


@pytest.mark.parametrize("name", ALL)
def test_a_few_wrong_labels_are_faults_of_their_records(name, tmp_path):
    classes = spread(range(3), 60)
    classes[0], classes[10], classes[20], classes[30] = 3, 5, 7, 9
    assert len(scan(write(name, tmp_path, classes, listed=3)).quarantined) == 4


@pytest.mark.parametrize("name", ["voc", "tfrecord"])
def test_typos_are_not_counted_as_missing_classes(name, tmp_path):
    names = [*NAMES[:3], "aple", "Apple", "bnech", "benchh", "clowd", "CLOUD", "appel"]
    classes = spread(range(3), 60)
    classes[0:42:6] = range(3, 10)
    assert len(scan(write(name, tmp_path, classes, 3, names=names)).quarantined) == 7


@pytest.mark.parametrize("name", [*BY_ID, "tfrecord"])
@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize(("listed", "falling_off"), [(3, 20), (3, 2), (6, 1)])
def test_ids_that_are_off_by_one_are_one_error(name, step, listed, falling_off, tmp_path):
    end = listed - 1 if step > 0 else 0
    others = [n for n in range(listed) if n != end]
    classes = spread(others, 60 - falling_off) + [end] * falling_off
    source = write(name, tmp_path / "in", classes, listed, step)
    report = scan(source)
    assert (causes(report), report.quarantined) == ([off_by_one(name, step)], [])
    way_out = f"--shift-class-ids {-step}" if name == "yolo" else "lower" if step > 0 else "raise"
    with pytest.raises(dsclean.CleanRefusedError, match=way_out):
        clean(source, tmp_path / "out")
    assert scan(source, ignore=causes(report)).quarantined


@pytest.mark.parametrize("name", BY_ID)
@pytest.mark.parametrize(("used", "hinted"), [([0, 1, 2], False), ([2], False), ([1, 2], True)])
def test_one_stray_id_is_the_fault_of_its_record(name, used, hinted, tmp_path):
    report = scan(write(name, tmp_path, [*spread(used, 59), 3], listed=3))
    (finding,) = report.errors
    assert (finding.remedy, "off by one" in finding.message) == ("quarantine", hinted)


@pytest.mark.parametrize("name", BY_ID)
def test_a_background_class_without_boxes_is_no_sign_of_a_shift(name, tmp_path):
    names = ["__background__", *NAMES]
    source = write(name, tmp_path, [*spread([1, 2], 56), 3, 1, 2, 3], 3, names=names)
    assert len(scan(source).quarantined) == 2


def test_a_category_that_groups_the_others_is_no_sign_of_a_shift(tmp_path):
    write("coco", tmp_path, [*spread([0, 1], 56), 2, 0, 1, 2], listed=2)
    file = tmp_path / "annotations/instances_train.json"
    content = json.loads(file.read_text())
    members = [{**category, "supercategory": "things"} for category in content["categories"]]
    save(file, coco.text({**content, "categories": [{"id": 0, "name": "things"}, *members]}))
    assert len(scan(tmp_path).quarantined) == 2


@pytest.mark.parametrize("name", BY_ID)
def test_a_short_list_whose_first_class_is_unused_is_not_a_shift(name, tmp_path):
    (cause,) = causes(scan(write(name, tmp_path, spread(range(1, 7), 60), listed=3)))
    assert cause.endswith("-stale")


@pytest.mark.parametrize("options", [{"drop_labels": ["ball"]}, {"rename": {"ball": "crate"}}])
def test_a_dropped_or_renamed_first_class_is_no_sign_of_a_shift(options):
    report = scan(SAMPLES / "yolo", **options)
    assert "class-ids-from-one" not in causes(report)
    assert not any("off by one" in finding.message for finding in report.errors)
    assert "images/train/0005.jpg" in report.quarantined


@pytest.mark.parametrize("dropped", ["bench", "3"])
def test_a_drop_does_not_hide_a_shift(dropped, tmp_path):
    write("yolo", tmp_path, spread(range(3), 60), listed=3, step=1)
    assert "class-ids-from-one" in causes(scan(tmp_path, drop_labels=[dropped]))


@pytest.mark.parametrize("name", ALL)
def test_a_name_to_drop_that_no_box_has_is_reported(name, tmp_path):
    write(name, tmp_path, spread(range(3), 12), listed=3)
    report = scan(tmp_path, drop_labels=["apple", "bnech", "zebra"])
    assert report.notices == [
        'No box has the label "bnech", so drop-labels drops nothing for it (did you mean bench?).',
        'No box has the label "zebra", so drop-labels drops nothing for it.',
    ]


@pytest.mark.parametrize("name", BY_ID)
def test_an_id_to_drop_is_answered_with_its_name(name, tmp_path):
    write(name, tmp_path, spread(range(3), 12), listed=3)
    (notice,) = scan(tmp_path, drop_labels=["1" if name == "yolo" else "2"]).notices
    assert 'did you mean "bench"' in notice


@pytest.mark.parametrize("name", ["mot", "tfrecord", "tfrecord-ids"])
def test_the_report_says_that_labels_were_not_checked(name, tmp_path):
    write(name, tmp_path, spread(range(3), 12), listed=3)
    assert scan(tmp_path).skipped == []
    for file in [*tmp_path.rglob("labels.txt"), *tmp_path.glob("*.pbtxt")]:
        file.unlink()
    (sentence,) = scan(tmp_path).skipped
    assert sentence.startswith("Labels were not checked") and "--labels" in sentence


def test_a_benchmark_or_a_sequence_without_classes_needs_no_list(tmp_path):
    mot.write_sequence(tmp_path / "train/MOT17-02", [drawn(0)])
    mot.write_sequence(tmp_path / "train/campus", [drawn(1)])
    save(tmp_path / "train/campus/gt/gt.txt", "1,1,10,10,20,40,1,-1,-1,-1\n")
    assert scan(tmp_path).skipped == []
