"""The splits must number their classes alike, and train must have each class that is scored."""

import pytest
from generate import tfrecord, yolo
from generate.scenes import LABELS, save, scene
from support import replace_in, scan, set_boxes

SWAPPED = ("crate", "ball", "kite")
SCENES = [scene(n, "train" if n < 3 else "val") for n in range(5)]


def only_finding(folder, **options):
    (finding,) = [f for f in scan(folder, **options).findings if f.severity != "note"]
    assert finding.severity == "warning"
    return finding


def label_map(names):
    return "".join(f'item {{ id: {n} name: "{name}" }}\n' for n, name in enumerate(names, 1))


def write_shard(path, scenes, names, with_ids=True):
    frames = []
    for one in scenes:
        ids = [names.index(box[0]) + 1 for box in one.boxes if with_ids]
        frames.append(tfrecord.frame(tfrecord.features(one) | {"image/object/class/label": ids}))
    save(path, b"".join(frames))


@pytest.fixture
def named_by_split(tmp_path):
    """A YOLO set as labelImg leaves it: no config, and a classes.txt in each folder of labels."""
    yolo.write(tmp_path, SCENES)
    (tmp_path / "data.yaml").unlink()
    for split in ("train", "val"):
        save(tmp_path / f"labels/{split}/classes.txt", "\n".join(LABELS))
    return tmp_path


def test_yolo_names_in_another_order_in_val(named_by_split):
    assert scan(named_by_split).findings == []
    save(named_by_split / "labels/val/classes.txt", "\n".join(SWAPPED))
    finding = only_finding(named_by_split)
    assert (finding.cause, finding.path) == ("categories-differ", "labels/val/classes.txt")
    assert 'train/classes.txt: id 0 is "crate" here and "ball" there, and 1 more' in finding.message


def test_names_that_no_box_uses_may_differ(named_by_split):
    save(named_by_split / "labels/train/classes.txt", "\n".join([*LABELS, "net", "goal"]))
    save(named_by_split / "labels/val/classes.txt", "\n".join([*LABELS, "goal"]))
    assert scan(named_by_split).findings == []


@pytest.mark.parametrize("rival", ["labels/train/classes.txt", "other.yaml"])
def test_a_config_and_another_list_for_the_same_labels(rival, tmp_path):
    yolo.write(tmp_path, SCENES)
    yaml = f"train: images/train\nval: images/val\nnames: {list(SWAPPED)}"
    save(tmp_path / rival, yaml if rival.endswith("yaml") else "\n".join(SWAPPED))
    finding = only_finding(tmp_path)
    assert finding.cause == "categories-differ"
    assert {finding.path, *finding.related} == {rival, "data.yaml"}


@pytest.mark.parametrize("names", [["dog", "cat", "tv", *LABELS], ["Kugel", "Kiste", "Drachen"]])
def test_an_old_or_translated_classes_txt_is_no_conflict(names, tmp_path):
    yolo.write(tmp_path, SCENES)
    save(tmp_path / "labels/train/classes.txt", "\n".join(names))
    assert scan(tmp_path).findings == []


def test_one_name_twice_in_data_yaml(tmp_path):
    yolo.write(tmp_path, SCENES)
    replace_in(tmp_path / "data.yaml", "kite", "ball")
    finding = only_finding(tmp_path)
    assert finding.cause == "label-name-twice"
    assert '"ball" is the name of the ids 0, 2' in finding.message


@pytest.mark.parametrize(("with_maps", "with_ids"), [(True, True), (True, False), (False, True)])
@pytest.mark.parametrize("val_names", [LABELS, SWAPPED])
def test_shards_that_were_made_with_different_maps(with_maps, with_ids, val_names, tmp_path):
    for split, scenes, names in (("train", SCENES[:3], LABELS), ("valid", SCENES[3:], val_names)):
        write_shard(tmp_path / split / "toys.tfrecord", scenes, names, with_ids)
        if with_maps:
            save(tmp_path / split / "toys_label_map.pbtxt", label_map(names))
    found = [(f.cause, f.path.partition("/")[0]) for f in scan(tmp_path).findings]
    assert found == ([] if val_names == LABELS else [("categories-differ", "valid")])


def test_each_dataset_is_compared_with_its_own_training_split(tmp_path):
    others = [scene(n) for n in range(5, 10)]
    for name, scenes, names in (("a", SCENES, LABELS), ("b", others, SWAPPED)):
        write_shard(tmp_path / f"{name}_train.record", scenes[:3], names)
        write_shard(tmp_path / f"{name}_val.record", scenes[3:], names)
    assert scan(tmp_path).findings == []


def test_a_label_with_two_ids_in_one_shard(tmp_path):
    write_shard(tmp_path / "train.record", SCENES[:3], LABELS)
    first = (tmp_path / "train.record").read_bytes()
    write_shard(tmp_path / "train.record", SCENES[3:4], SWAPPED)
    save(tmp_path / "train.record", first + (tmp_path / "train.record").read_bytes())
    finding = only_finding(tmp_path)
    assert finding.cause == "category-name-twice"
    assert '"ball" has id 1 in 3 boxes, id 2 in 1 box' in finding.message


def test_mot_sequences_with_their_own_labels(tmp_path):
    for split, name, names in (("train", "a", LABELS), ("val", "b", SWAPPED)):
        save(tmp_path / split / name / "gt/gt.txt", "1,1,5,5,9,9,1,1,1\n")
        save(tmp_path / split / name / "gt/labels.txt", "\n".join(names))
        save(tmp_path / split / name / "img1/000001.jpg", scene(ord(name)).image)
    found = [(f.cause, f.path) for f in scan(tmp_path).findings]
    assert ("categories-differ", "val/b/gt/labels.txt") in found


def test_classes_that_train_lacks_are_one_finding(voc):
    set_boxes(voc, 10, ("zebra", 1, 1, 50, 50), ("lion", 60, 1, 99, 50))
    set_boxes(voc, 11, ("zebra", 1, 1, 60, 60))
    finding = only_finding(voc)
    assert finding.rule == "class-untrained"
    assert finding.message.startswith('"zebra", "lion" are in 2 of the 2 images of val')
    assert finding.related == ("Annotations/0010.xml", "Annotations/0011.xml")
    assert only_finding(voc, split="val").rule == "class-untrained"
    assert scan(voc, split="train").findings == []
    assert "class-untrained" not in [
        f.rule for f in scan(voc, drop_labels=["zebra", "lion"]).findings
    ]
    set_boxes(voc, 9, ("zebra", 1, 1, 40, 40), ("lion", 70, 1, 99, 50))
    assert scan(voc).findings == []


def test_as_an_error_only_the_training_boxes_that_clean_keeps_count(voc):
    set_boxes(voc, 9, ("zebra", 5, 5, 5, 40), ("ball", 70, 1, 99, 50))
    set_boxes(voc, 10, ("zebra", 1, 1, 50, 50))
    assert [f.rule for f in scan(voc).findings] == ["box-empty"]
    errors = scan(voc, error=["class-untrained"]).errors
    assert sorted(f.rule for f in errors) == ["box-empty", "class-untrained"]


def test_a_misspelling_in_val_is_only_a_misspelling(voc):
    set_boxes(voc, 10, ("Ball", 1, 1, 50, 50))
    assert only_finding(voc).rule == "label-similar"


def test_a_class_that_only_train_has_is_fine(voc):
    set_boxes(voc, 0, ("zebra", 1, 1, 50, 50))
    assert scan(voc).findings == []
