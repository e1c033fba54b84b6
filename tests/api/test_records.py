"""What `records` says about the records that it leaves out, and their classes and flags."""

import json
import warnings
from dataclasses import fields

import pytest
from generate import coco
from generate.scenes import LABELS, save, scene
from support import clean, replace_in, set_boxes
from support.tfrecords import LABEL, TEXT, api, ssd, write

import dsclean


def records(path, **options):
    return list(dsclean.records(path, jobs=0, **options))


def classes(path, **options):
    """Return the one class list, after checking that every index leads to its label."""
    found = records(path, **options)
    (names,) = {record.classes for record in found}
    assert all([names[at] for at in one.class_indices] == one.labels for one in found)
    return names


def test_leaving_out_much_warns_or_raises(voc):
    for number in range(8):
        (voc / f"JPEGImages/{number:04d}.jpg").unlink()
    with pytest.warns(UserWarning, match="8 of 12 records") as caught:
        assert len(records(voc)) == 4
    assert [warning.filename for warning in caught] == [__file__]
    with warnings.catch_warnings(action="error"):
        assert len(records(voc, max_quarantine=1)) == 4
    with pytest.raises(dsclean.DatasetError, match="8 of 12 records"):
        dsclean.records(voc, jobs=0, max_quarantine=0.5)
    save(voc / "dsclean.toml", "max-quarantine = 0.5\n")
    with pytest.raises(dsclean.DatasetError, match="8 of 12 records"):
        dsclean.records(voc, jobs=0)


@pytest.mark.parametrize("split", [None, "train", "val"])
def test_every_split_has_the_same_classes(voc, split):
    set_boxes(voc, 1, ("ant10", 5, 5, 50, 50), ("kyte", 60, 60, 90, 90))
    set_boxes(voc, 10, ("ant2", 5, 5, 50, 50), ("zebra", "nan", 5, 50, 50))
    options = {"split": split, "rename": {"kyte": "kite"}}
    assert classes(voc, **options) == ("ant2", "ant10", "ball", "crate", "kite", "zebra")
    listed = ("kite", "unused", "crate", "ball")
    save(voc / "classes.txt", "\n".join(listed))
    assert classes(voc, **options) == listed
    assert classes(voc, ignore=["label-unknown"], split=split)[:5] == (*listed, "ant2")


def test_classes_follow_the_ids_of_a_label_map(voc):
    item = "item {{ id: {} name: '/m/{}' display_name: '{}' }}\n".format
    save(voc / "map.pbtxt", item(7, "a", "ball") + item(1, "b", "kite") + item(3, "c", "crate"))
    assert classes(voc) == ("kite", "crate", "ball")


def test_a_numbered_list_has_each_class_once(voc):
    save(voc / "classes.txt", "1 kite\n2 ball\n3 crate\n")
    assert classes(voc) == ("kite", "ball", "crate")


def test_yolo_indices_are_the_class_ids(make):
    data = make("yolo")
    replace_in(data / "data.yaml", "0: ball", "0: zebra")
    assert classes(data, split="val") == ("zebra", *LABELS[1:])


def test_tfrecord_classes_follow_the_stored_ids(tmp_path):
    write(tmp_path / "a.record", [api(0, {TEXT: [b"a", b"b", b"c"], LABEL: [3, 1, 2]})])
    assert classes(tmp_path) == ("b", "c", "a")


def test_flags_stay_with_their_boxes(voc):
    xml = set_boxes(voc, 0, ("ball", 5, 5, 5, 5), ("kite", 5, 5, 50, 50), ("ball", 9, 9, 90, 90))
    replace_in(xml, "<difficult>0", "<difficult>1", 2)
    first = records(voc)[0]
    assert (first.labels, first.flagged.tolist()) == (["kite", "ball"], [True, False])


def test_tfrecord_flags(tmp_path):
    flags = {"image/object/difficult": [1, 0, 0], "image/object/is_crowd": [0, 0, 1]}
    write(tmp_path / "a.record", [api(0, flags)])
    write(tmp_path / "b.record", [ssd(1) | {"image/object/bbox/difficult": [0, 1, 0]}])
    assert [one.flagged.tolist() for one in records(tmp_path)] == [[1, 0, 1], [0, 1, 0]]


def test_coco_classes_follow_the_category_ids(make):
    data = make("coco")
    for index in (data / "annotations").iterdir():
        replace_in(index, '"ball"', '"zebra"')
    assert classes(data, split="val") == ("zebra", *LABELS[1:])


@pytest.mark.parametrize(
    ("names", "rename", "expected"),
    [
        (("zebra", "crate", "ant"), {"zebra": "horse"}, ("horse", "crate", "ant")),
        (("zebra", "crate", "ant"), {"absent": "other"}, ("zebra", "crate", "ant")),
        (("zebra", "crate", "ant"), {"zebra": "ant"}, ("zebra", "crate", "ant")),
        (("zebra", "crate", "ant"), {"zebra": "x", "ant": "x"}, ("x", "crate", "ant")),
        (("zebra", "ant", "Ant"), {}, ("zebra", "ant", "Ant")),
    ],
)
def test_coco_classes_keep_their_order_under_any_names(tmp_path, names, rename, expected):
    coco.write(tmp_path / "data", [scene(n) for n in range(6)])
    index = tmp_path / "data/annotations/instances_train.json"
    content = json.loads(index.read_text())
    for category, name in zip(content["categories"], names, strict=True):
        category["name"] = name
    content["annotations"][-1]["category_id"] = 99  # this box has no label
    save(index, coco.text(content))
    clean(tmp_path / "data", tmp_path / "copy", rename=rename)
    assert classes(tmp_path / "data", rename=rename) == classes(tmp_path / "copy") == expected


def test_a_record_needs_no_classes_or_flags(voc):
    first = records(voc)[0]
    built = dsclean.Record(*(getattr(first, own.name) for own in fields(first)[:9]))
    assert [built.classes[index] for index in built.class_indices] == first.labels
    assert built.flagged.tolist() == [False] * len(first.labels)
