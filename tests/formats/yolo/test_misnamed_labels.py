import pytest
from generate import yolo
from generate.scenes import save, scene
from support import clean, contents, found, scan

from dsclean.errors import CleanRefusedError


@pytest.fixture
def data(tmp_path):
    yolo.write(tmp_path / "yolo", [scene(n, "train" if n < 8 else "val") for n in range(12)])
    return tmp_path / "yolo"


@pytest.mark.parametrize(
    "name",
    [
        "val/0003.txt",
        "val/3.txt",
        "train/0003_jpg.txt",
        "train/0003 (1).txt",
        "train/0003 - Copy.txt",
        "train/0003_jpg.rf.9f2c.txt",
        "train/3.txt",
    ],
)
def test_the_image_leaves_with_its_misnamed_label(data, tmp_path, name):
    (data / "labels/train/0003.txt").rename(data / "labels" / name)
    report = clean(data, tmp_path / "out")
    assert [(f.cause, f.record) for f in report.findings] == [
        ("label-file-misnamed", "images/train/0003.jpg")
    ]
    gone = contents(data).keys() - contents(tmp_path / "out").keys()
    assert gone == {"images/train/0003.jpg", f"labels/{name}"}


@pytest.mark.parametrize(
    ("background", "orphan"),
    [("0030", "0031"), ("0030", "0003_0"), ("frame (1)", "frame (2)"), ("t1.05", "t1.5")],
)
def test_a_background_beside_an_unrelated_orphan_stays(data, tmp_path, background, orphan):
    save(data / f"images/train/{background}.jpg", scene(30, objects=0).image)
    save(data / f"labels/train/{orphan}.txt", yolo.rows(scene(31)))
    assert clean(data, tmp_path / "out").quarantined == [f"images/train/{orphan}.jpg"]


def test_a_name_proves_nothing_if_each_split_counts_from_zero(tmp_path):
    scenes = [scene(n, "train" if n < 4 else "val") for n in range(8)]
    for number, one in enumerate(scenes):
        one.name = f"{number % 4:04d}"
    yolo.write(data := tmp_path / "yolo", scenes)
    (data / "labels/train/0003.txt").unlink()
    (data / "images/val/0003.jpg").unlink()
    assert found(scan(data)) == [("image-missing", "images/val/0003.jpg")]


def test_many_labels_in_the_wrong_folder_are_one_error(data, tmp_path):
    for label in list((data / "labels/train").iterdir()):
        label.rename(data / "labels/val" / label.name)
    with pytest.raises(CleanRefusedError, match="move the label files to labels/train"):
        clean(data, tmp_path / "out")
