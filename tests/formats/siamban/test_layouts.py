"""SiamBAN: indexes and crop folders against each other, and the real dataset."""

import json
import shutil

import pytest
from generate import siamban
from generate.scenes import save, scene
from PIL import Image
from support import SAMPLES, clean, contents, found, scan

import dsclean
from dsclean.formats.registry import FORMATS
from dsclean.storage import Tree, open_store

COCO = json.dumps(
    {
        "images": [{"id": 1, "file_name": "1.jpg", "width": 320, "height": 240}],
        "annotations": [{"id": 1, "image_id": 1, "category_id": 1, "bbox": [1, 1, 9, 9]}],
        "categories": [{"id": 1, "name": "ball"}],
    }
)
STEP_ONE = json.dumps([[{"base_path": "a", "frame": []}]])


@pytest.fixture
def good(tmp_path):
    siamban.write(tmp_path / "good", [scene(0), scene(1), scene(2, "val")])
    return tmp_path / "good"


def test_every_listed_crop_of_the_copy_opens_and_nothing_is_empty(tmp_path):
    source, out = shutil.copytree(SAMPLES / "siamban", tmp_path / "in"), tmp_path / "out"
    (source / "crop511/train/0002/000000.01.x.jpg").unlink()  # the last of its video
    clean(source, out, error=["crop-blank"])
    crops = set()
    for video, tracks in json.loads((out / "train.json").read_bytes()).items():
        assert tracks
        for track, frames in tracks.items():
            x1, y1, x2, y2 = frames["000000"]
            assert (x1 < x2, y1 < y2) == (True, True)
            base = f"crop511/{video}/000000.{track}"
            with Image.open(out / f"{base}.x.jpg") as crop:
                assert crop.convert("RGB").size == (511, 511)
            crops |= {f"{base}.x.jpg", f"{base}.z.jpg"}
    assert len(crops) == 2 * 9
    assert crops == {name for name in contents(out) if name.startswith("crop511/train/")}


def test_templates_may_be_absent(good):
    for template in good.rglob("*.z.jpg"):
        template.unlink()
    assert scan(good).findings == []


def test_several_subsets_are_one_dataset(tmp_path):
    for seed, subset in enumerate(["coco", "vid"]):
        siamban.write(tmp_path / "training_dataset" / subset, [scene(seed)])
    (tmp_path / "training_dataset/vid/crop511/train/0001/000000.02.x.jpg").unlink()
    report = scan(tmp_path)
    assert (report.records, found(report)) == (6, [("image-missing", "train/0001/000000.02")])


def test_the_raw_data_may_lie_beside_the_crops(good):
    save(good / "annotations/instances_val2017.json", COCO)
    save(good / "instances_train2017.json", COCO)
    save(good / "val2017/1.jpg", scene(1).image)
    save(good / "vid.json", STEP_ONE)
    report = scan(good)
    assert (report.format, report.records, report.findings) == ("siamban", 9, [])


@pytest.mark.parametrize(
    ("text", "rule", "words"),
    [
        (COCO, "dataset-layout", "raw COCO"),
        (STEP_ONE, "dataset-layout", "parse_vid.py"),
        ("{}", "annotation-unreadable", "loop for ever"),
        ("", "annotation-unreadable", "is empty"),
    ],
)
def test_another_kind_of_file_in_the_indexs_place_is_named(good, text, rule, words):
    save(good / "train.json", text)
    for path in (good, good / "train.json"):
        assert [(f.rule, words in f.message) for f in scan(path).findings] == [(rule, True)]


def test_a_half_written_index_is_one_finding(good):
    save(good / "train.json", (good / "train.json").read_bytes()[:150])
    assert found(scan(good)) == [("annotation-unreadable", None)]


@pytest.mark.parametrize("absent", [["train.json"], ["train.json", "val.json"]])
def test_crops_with_no_index_are_still_checked(good, tmp_path, absent):
    for name in absent:
        (good / name).unlink()
    save(good / "crop511/train/0000/000000.01.x.jpg", "")
    report = clean(good, tmp_path / "out")
    assert (report.records, found(report)) == (9, [("image-corrupt", "train/0000/000000.01")])
    assert ["No index covers" in line for line in report.skipped] == [True]
    assert contents(good).keys() - contents(tmp_path / "out").keys() == {
        f"crop511/train/0000/000000.01.{kind}.jpg" for kind in "xz"
    }


def test_a_crop_that_the_index_lacks_is_unlisted(good):
    video = good / "crop511/train/0000"
    shutil.copy(video / "000000.00.x.jpg", video / "000005.00.x.jpg")
    assert found(scan(good)) == [("image-unlisted", None)]


def test_crops_elsewhere_are_one_finding_until_they_are_named(good, tmp_path):
    (tmp_path / "disk").mkdir()
    crops = (good / "crop511").rename(tmp_path / "disk/crop511")
    assert found(scan(good)) == [("dataset-layout", None)]
    for root in (crops, crops.parent):
        assert scan(good, image_root=root).findings == []


def test_a_changed_file_leads_to_its_dataset(good):
    save(good / "package.json", '{"name": "tools"}')
    save(good / "val.json", "<<<<<<< HEAD")
    tree = Tree(open_store(str(good.parent)))
    ours = ["good/train.json", "good/val.json", "good/crop511/train/gone/000000.00.x.jpg"]
    strays = ["good/package.json", "good/logo.jpg", "pom.xml"]
    assert [FORMATS["siamban"].locate(tree, path) for path in ours] == [("good", False)] * 3
    assert [FORMATS["siamban"].locate(tree, path) for path in strays] == [None] * 3
    assert tree.walked == []


def test_no_other_format_is_claimed():
    trees = {name: Tree(open_store(str(SAMPLES / name))) for name in FORMATS}
    assert [name for name, tree in trees.items() if FORMATS["siamban"].detect(tree)] == ["siamban"]


def test_real_coco_crops(corpus, tmp_path):
    report = clean(corpus / "siamban/coco", tmp_path / "out")
    assert (report.records, report.boxes, found(report)) == (136, 136, [])
    assert contents(tmp_path / "out") == contents(corpus / "siamban/coco")


@pytest.mark.parametrize(
    ("move", "named"),
    [
        (lambda split, video: f"crop511/all/{split}/{video}", "crop511/all"),
        (lambda split, video: f"crop511/crop511/{split}/{video}", "crop511/crop511"),
        (lambda split, video: f"crop511/{split}/{split}/{video}", "crop511/train"),
        (lambda split, video: f"crop511/{split}/{video}/img", "crop511/train/0000/img"),
        (lambda split, video: f"crop511/{video}", "crop511/0000"),
    ],
)
def test_crops_in_a_lower_or_higher_folder_are_one_error(good, tmp_path, move, named):
    for crop in list(good.glob("crop511/*/*/*")):
        save(good / move(*crop.parts[-3:-1]) / crop.name, crop.read_bytes())
        crop.unlink()
    report = scan(good)
    assert [(f.cause, named in f.message) for f in report.findings] == [("crops-misplaced", True)]
    assert (report.records, report.quarantined) == (9, [])
    with pytest.raises(dsclean.DscleanError, match="no safe remedy"):
        clean(good, tmp_path / "out")
    assert len(scan(good, ignore=["dataset-layout"]).quarantined) == 9


def test_empty_crop_folders_ask_for_new_crops(good):
    for crop in list(good.rglob("*.jpg")):
        crop.unlink()
    (finding,) = scan(good).findings
    assert (finding.cause, "--image-root" in finding.message) == ("crop-folders-empty", False)
    assert scan(good, images="none").findings == []


def test_one_empty_crop_folder_costs_only_its_frames(good):
    for crop in list(good.glob("crop511/train/0000/*")):
        crop.unlink()
    assert [f.rule for f in scan(good).findings] == ["image-missing"] * 3


def test_pysots_test_json_is_not_an_index(good):
    save(good / "test.json", json.dumps({"a": {"video_dir": "a", "gt_rect": [[1, 1, 9, 9]]}}))
    assert scan(good).findings == []
