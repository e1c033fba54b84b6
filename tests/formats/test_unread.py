"""Formats that dsclean names but does not read."""

import json
import shutil

import pytest
from generate import wider
from generate.scenes import save, scene
from support import SAMPLES, scan, tree_of

import dsclean
from dsclean.formats.registry import FORMATS
from dsclean.formats.unread import find_unread

DOTA = "imagesource:GoogleEarth\ngsd:0.14\n20 20 80 25 78 60 18 55 small-vehicle 0\n"
KITTI = "Car 0.00 0 -1.58 58.0 17.3 61.4 20.1 1.65 1.67 3.64 -0.65 1.71 46.70 -1.59\n"
SHAPE = {"label": "cat", "points": [[1, 2], [30, 40]], "shape_type": "rectangle"}
LABELME = json.dumps({"version": "5.2", "shapes": [SHAPE], "imagePath": "0.jpg"})
CVAT = '<?xml version="1.0"?>\n<annotations>\n <version>1.1</version><image id="0"/></annotations>'
VIDEO = {"id": 1, "length": 1, "file_names": ["v/0.jpg"]}
TRACK = {"id": 1, "video_id": 1, "category_id": 1, "bboxes": [[1, 2, 3, 4]], "areas": [12]}


def youtube_vis(videos):
    return json.dumps({"videos": [VIDEO] * videos, "annotations": [TRACK], "categories": []})


CASES = [
    ("DOTA", "train/labelTxt/0.txt", DOTA),
    ("DOTA", "train/labels/0.txt", "20.0 20.0 80.0 25.0 78.0 60.0 18.0 55.0 beam 0\n"),
    ("DOTA", "train/images/0.txt", DOTA),
    ("KITTI", "train/label_2/0.txt", KITTI),
    ("KITTI", "train/labels/0.txt", KITTI),
    ("KITTI", "train/label_02/0.txt", f"0 -1 {KITTI}"),
    ("LabelMe JSON", "train/images/0.json", LABELME),
    ("CVAT XML", "annotations.xml", CVAT),
    ("CVAT XML", "train/annotations/0.xml", CVAT),
    ("keras-yolo3 list", "train.txt", "train/images/0.jpg 1,2,30,40,0 5,6,70,80,1\n"),
    ("keras-yolo3 list", "train/images/_annotations.txt", "1.jpg\n0.jpg 1,2,30,40,0\n"),
    ("YouTube-VIS", "annotations/instances_train.json", youtube_vis(1)),
    ("YouTube-VIS", "annotations/instances_train_sub.json", youtube_vis(3000)),
    ("YouTube-VIS", "annotations/train.json", youtube_vis(1)),
    ("Open Images CSV", "train.csv", "ImageID,Source,LabelName,Confidence,XMin,XMax,YMin,YMax\n"),
    ("archive", "train.tar.gz", "packed"),
]


@pytest.mark.parametrize(("title", "path", "text"), CASES, ids=[f"{c[0]}:{c[1]}" for c in CASES])
def test_it_is_named_and_no_format_claims_it(tmp_path, title, path, text):
    root = tmp_path / "set"
    save(root / path, text)
    if title != "archive":
        save(root / "train/images/0.jpg", scene(0).image)
        save(root / "data.yaml", "train: train/images\nval: train/images\nnames: [cat]\n")
    assert [one[:3] for one in find_unread(tree_of(root))] == [(title, path, 1)]
    assert [name for name, known in FORMATS.items() if known.detect(tree_of(root))] == []
    assert [name for name, known in FORMATS.items() if known.locate(tree_of(root), path)] == []
    for location in (root, root / path):
        with pytest.raises(dsclean.UsageError, match="unpack" if title == "archive" else title):
            scan(location)


@pytest.mark.parametrize("name", FORMATS)
def test_a_readable_format_is_never_named(name):
    assert find_unread(tree_of(SAMPLES / name)) == []


def test_files_are_counted_over_all_folders(tmp_path):
    for number in range(43):
        save(tmp_path / f"{'train' if number < 40 else 'val'}/labelTxt/P{number}.txt", DOTA)
    (one,) = find_unread(tree_of(tmp_path))
    assert str(one).startswith("DOTA (43 files, such as train/labelTxt/P0.txt): convert")


def test_an_unpacked_archive_and_a_model_are_not_named(tmp_path):
    for path in ("val.zip", "val/0.jpg", "ssd_mobilenet_v2.tar.gz", "best.pth.tar", "log.gz"):
        save(tmp_path / path, "packed")
    assert find_unread(tree_of(tmp_path)) == []


@pytest.mark.parametrize("path", ["", "wider_face_split/wider_face_train_bbx_gt.txt"])
def test_an_unopened_archive_is_the_one_cause_of_absent_images(tmp_path, path):
    root = tmp_path / "set"
    wider.write(root, [scene(n, "train" if n < 6 else "val") for n in range(9)])
    shutil.make_archive(root / "WIDER_train", "zip", root, "WIDER_train")
    shutil.rmtree(root / "WIDER_train")
    (error,) = scan(root / path).errors
    assert (error.cause, "unpack WIDER_train.zip first" in error.message) == (
        "images-not-found",
        True,
    )
