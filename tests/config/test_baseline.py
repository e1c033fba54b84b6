"""A baseline covers its faults even if dsclean now reports them in another way, and no others."""

import json
import shutil

import pytest
from generate import siamban, yolo
from generate.scenes import save, scene
from support import scan, set_boxes


@pytest.fixture
def passes(tmp_path_factory):
    """Scan against a baseline of these findings, which have no cause unless they name one."""

    def run(data, findings, **options):
        path = tmp_path_factory.mktemp("baseline") / "known.json"
        empty = {"record": None, "path": None, "related": []}
        path.write_text(json.dumps({"findings": [empty | found for found in findings]}))
        return scan(data, baseline=path, **options).ok

    return run


@pytest.fixture
def crops(tmp_path):
    siamban.write(tmp_path, [scene(n) for n in range(3)])
    return tmp_path


def test_missing_images_that_had_no_path(crops, passes):
    for image in list(crops.rglob("*.jpg")):
        image.unlink()
    assert [found.path for found in scan(crops).errors] == ["train.json"]
    assert passes(crops, [{"rule": "dataset-layout"}])
    assert not passes(crops, [{"rule": "dataset-layout", "path": "val.json"}])
    assert not passes(crops, [{"rule": "dataset-layout", "cause": "images-not-found"}])


def test_missing_images_do_not_excuse_another_layout_fault(make, passes):
    data = make("tfrecord")
    save(data / "test.record", "<!DOCTYPE html><html><body>Sign in to download</body></html>")
    assert [found.rule for found in scan(data).errors] == ["dataset-layout"]
    assert not passes(data, [{"rule": "dataset-layout"}])


def test_either_side_of_a_pair(voc, passes):
    shutil.copy(voc / "JPEGImages/0001.jpg", voc / "JPEGImages/0002.jpg")
    options = {"error": ["image-duplicate"]}
    (found,) = scan(voc, **options).errors
    entry = {"rule": found.rule, "record": found.related[0]}
    assert passes(voc, [entry | {"related": [found.record]}], **options)
    assert not passes(voc, [entry | {"related": ["Annotations/0007.xml"]}], **options)
    shutil.copy(voc / "JPEGImages/0001.jpg", voc / "JPEGImages/0003.jpg")
    assert not passes(voc, [entry | {"related": [found.record]}], **options)


def test_one_finding_that_replaces_many(voc, passes):
    save(voc / "classes.txt", "ball\ncrate\nkite\n")
    for number in range(4):
        set_boxes(voc, number, ("dog", 5, 5, 50, 50))
    assert [found.cause for found in scan(voc).errors] == ["label-list-stale"]
    known = [{"rule": "label-unknown", "record": f"Annotations/{n:04d}.xml"} for n in range(4)]
    assert passes(voc, known)
    assert not passes(voc, known[1:])
    set_boxes(voc, 0, ("dog", 5, 5, 50, 50), ("dog", 60, 60, 90, 90))
    assert not passes(voc, known)


def test_one_finding_for_all_crops_of_an_index(crops, passes):
    names = [f"train/{scene(n).name}/000000.{track:02d}" for n in range(3) for track in range(3)]
    (crops / "crop511/all").mkdir()
    (crops / "crop511/train").rename(crops / "crop511/all/train")
    assert [found.cause for found in scan(crops).errors] == ["crops-misplaced"]
    known = [{"rule": "image-missing", "record": name, "path": "train.json"} for name in names]
    assert passes(crops, known)
    assert not passes(crops, known[1:])


def test_a_misnamed_label_file_was_a_missing_image(tmp_path, passes):
    yolo.write(tmp_path, [scene(n) for n in range(6)])
    label = "labels/train/0001.jpg.txt"
    (tmp_path / "labels/train/0001.txt").rename(tmp_path / label)
    entry = {"rule": "image-missing", "record": "images/train/0001.jpg.jpg"}
    assert passes(tmp_path, [entry | {"path": label}])
    assert not passes(tmp_path, [entry | {"path": "labels/train/0002.txt"}])
