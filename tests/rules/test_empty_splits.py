import json
import shutil

import pytest
from generate.scenes import save
from support import scan


def errors(path, **options):
    return [(f.cause, f.path) for f in scan(path, **options).errors]


def empty(folder):
    shutil.rmtree(folder)
    folder.mkdir()


@pytest.mark.parametrize("content", ["", "\n\n"])
def test_an_empty_voc_list(voc, content):
    save(voc / "ImageSets/Main/train.txt", content)
    assert errors(voc) == [("training-split-empty", "ImageSets/Main/train.txt")]
    assert errors(voc, split="val") == []


def test_an_empty_voc_list_outside_image_sets(voc):
    (voc / "ImageSets/Main/val.txt").rename(voc / "val.txt")
    shutil.rmtree(voc / "ImageSets")
    save(voc / "train.txt", "")
    assert errors(voc) == [("training-split-empty", "train.txt")]


def test_lists_that_training_does_not_need_may_be_empty(voc):
    for name in ("trainval", "test", "kite_train"):
        save(voc / f"ImageSets/Main/{name}.txt", "")
    assert errors(voc) == []


@pytest.mark.parametrize("config", ["train: train.txt\nval: val.txt\nnc: 3\n", None])
def test_an_empty_yolo_list(make, config):
    data = make("yolo")
    (data / "data.yaml").unlink()
    for kind in ("images", "labels"):
        (data / kind / "train").rename(data / kind / "all")
    save(data / "data.yaml", config)
    save(data / "train.txt", "")
    save(data / "val.txt", "./images/val/0003.jpg\n")
    assert errors(data) == [("training-split-empty", "train.txt")]


@pytest.mark.parametrize("has_config", [True, False])
@pytest.mark.parametrize("has_images", [True, False])
def test_a_yolo_folder_with_no_labels(make, has_config, has_images):
    data = make("yolo")
    shutil.rmtree(data / "labels/train")
    if not has_images:
        empty(data / "images/train")
    if not has_config:
        (data / "data.yaml").unlink()
    cause = "training-split-unlabelled" if has_config and has_images else "training-split-empty"
    assert errors(data) == [(cause, "images/train")]


def test_a_set_with_no_box_anywhere_may_be_unfinished(make):
    data = make("yolo")
    for label in data.glob("labels/*/*.txt"):
        save(label, "")
    assert errors(data) == []


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        (["images", "annotations"], "training-split-empty"),
        (["annotations"], "training-split-unlabelled"),
        (["images"], "image-id-unknown"),
    ],
)
def test_an_empty_coco_file(make, keys, cause):
    data, name = make("coco"), "annotations/instances_train.json"
    content = json.loads((data / name).read_text())
    save(data / name, json.dumps(content | {key: [] for key in keys}))
    assert errors(data) == errors(data, split="train") == [(cause, name)]


def test_a_config_that_is_a_web_page(make):
    data = make("yolo")
    save(data / "data.yaml", "\n<!DOCTYPE html>\n<html><title>Sign in</title></html>\n")
    assert errors(data) == [("wrong-kind-of-file", "data.yaml")]
