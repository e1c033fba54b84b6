"""Where COCO files and their images lie, and the files that lie beside them."""

import json

import pytest
from generate import coco
from generate.scenes import save, scene, truncated
from support import clean, contents, found, json_lines, scan, tree_of

import dsclean
from dsclean.formats.registry import FORMATS
from dsclean.formats.shared.find_root import Location
from dsclean.model.settings import Settings

SCENES = [scene(n) for n in range(4)]


def lay_out(folder, file, images, prefix="", scenes=SCENES):
    content = coco.document(scenes)
    for one, image in zip(scenes, content["images"], strict=True):
        save(folder / images / image["file_name"], one.image)
        image["file_name"] = prefix + image["file_name"]
    save(folder / file, json.dumps(content))
    return content


def names_in(file):
    return [image["file_name"] for image in json.loads(file.read_bytes())["images"]]


@pytest.mark.parametrize(
    ("file", "images", "prefix"),
    [
        ("annotations/instances_train2017.json", "train2017", ""),
        ("annotations/instances_train2017.json", "images/train2017", ""),
        ("annotations/instances_minival2014.json", "val2014", ""),
        ("annotations/instances_default.json", "images", ""),
        ("annotations/instances_default.json", "images/default", ""),
        ("annotations/val.json", "train2017", ""),
        ("annotations/train.json", "train/images", ""),
        ("annotations/all.json", "photos", ""),
        ("annotations/all.json", "images/day/1", "day/1/"),
        ("annotations/all.json", "images", "../images/"),
        ("train/_annotations.coco.json", "train", ""),
        ("train/labels.json", "train/data", ""),
        ("result.json", "images", "images/"),
        ("result.json", "images", "./images/"),
        ("coco.JSON", "", ""),
        ("coco.json", "images", "set/images/"),
    ],
)
def test_layouts_are_found_from_above_from_the_file_and_from_an_image(
    tmp_path, file, images, prefix
):
    lay_out(tmp_path / "set", file, images, prefix)
    for path in (tmp_path, tmp_path / "set", tmp_path / "set" / file):
        report = scan(path)
        assert (report.format, report.records, found(report)) == ("coco", 4, [])
    image = f"{images}/0001.jpg".lstrip("/")
    (tmp_path / "set" / image).unlink()
    assert found(scan(tmp_path)) == [("image-missing", f"{prefix}0001.jpg")]
    assert FORMATS["coco"].locate(tree_of(tmp_path), f"set/{image}") == Location("set")
    assert (
        FORMATS["coco"].plan(tree_of(tmp_path / "set"), Settings(), frozenset({image})).records == 4
    )


@pytest.mark.parametrize(
    ("prefix", "by_default"),
    [
        ("images\\", False),
        ("D:\\work\\pics\\", True),
        ("/srv/pics/", True),
        ("../../upload/1/", True),
    ],
)
def test_names_that_loaders_cannot_follow_are_said_once_and_mended(tmp_path, prefix, by_default):
    lay_out(tmp_path / "set", "result.json", "images", prefix)
    assert found(scan(tmp_path / "set")) == [("annotation-dialect", None)]
    clean(tmp_path / "set", tmp_path / "out", error=[] if by_default else ["annotation-dialect"])
    assert names_in(tmp_path / "out" / "result.json") == [f"images/000{n}.jpg" for n in range(4)]
    assert found(scan(tmp_path / "out")) == []


def test_the_copy_never_points_back_at_the_source(tmp_path):
    source, file = tmp_path / "set", "annotations/instances_train.json"
    lay_out(source, file, "train", f"{source.as_posix()}/train/")
    assert found(clean(source, tmp_path / "out")) == []
    assert names_in(tmp_path / "out" / file) == [f"000{n}.jpg" for n in range(4)]
    assert {c["rule"] for c in json_lines(tmp_path / "out" / "changes.jsonl")} == {"path-absolute"}


def test_a_name_that_leaves_the_dataset_is_not_followed(tmp_path):
    content = lay_out(tmp_path / "set", "coco.json", "")
    content["images"][0]["file_name"] = "../0000.jpg"
    save(tmp_path / "set" / "coco.json", json.dumps(content))
    (tmp_path / "set" / "0000.jpg").rename(tmp_path / "0000.jpg")
    assert found(scan(tmp_path / "set")) == [("path-outside", "../0000.jpg")]


def test_lvis_names_its_images_by_url(tmp_path):
    content = lay_out(tmp_path, "annotations/lvis_v1_val.json", "train2017")
    for image in content["images"]:
        image["coco_url"] = f"http://example.org/train2017/{image.pop('file_name')}"
    save(tmp_path / "annotations/lvis_v1_val.json", json.dumps(content))
    report = scan(tmp_path)
    assert (report.records, found(report)) == (4, [])


def test_image_root_may_hold_a_folder_for_each_split(tmp_path):
    lay_out(tmp_path, "set/instances_val2017.json", "elsewhere/pictures/val2017")
    assert found(scan(tmp_path / "set")) == [("dataset-layout", None)]
    assert found(scan(tmp_path / "set", image_root=tmp_path / "elsewhere/pictures")) == []


def test_equal_names_in_two_splits_are_no_leak_but_one_image_is(tmp_path):
    for split in ("train", "val"):
        save(tmp_path / f"annotations/{split}.json", json.dumps(coco.document(SCENES[:1])))
    assert found(scan(tmp_path, images="none")) == []
    save(tmp_path / "images/0000.jpg", SCENES[0].image)
    assert found(scan(tmp_path)) == [("split-leak", "0000.jpg")]


def test_one_folds_val_may_be_in_anothers_train(tmp_path):
    for fold, (train, val) in enumerate([(SCENES[:2], SCENES[2:]), (SCENES[2:], SCENES[:2])]):
        lay_out(tmp_path, f"annotations/fold{fold}_train.json", "images", scenes=train)
        lay_out(tmp_path, f"annotations/fold{fold}_val.json", "images", scenes=val)
    assert found(scan(tmp_path)) == []


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("package.json", {"name": "site", "images": ["logo.png"]}),
        ("Contents.json", {"images": [{"filename": "logo.png", "idiom": "mac"}]}),
        ("annotations/train.json", {"video": {"00": {"000000": [1, 2, 3, 4]}}}),
        ("annotations/val.json", {"questions": ["why?"] * 9000}),
        ("instances_results.json", [{"image_id": 1, "bbox": [1, 2, 3, 4], "score": 1}]),
        ("sa_1.json", {"image": {"image_id": 1, "file_name": "a"}, "annotations": [{"bbox": []}]}),
    ],
)
def test_other_json_is_not_claimed(tmp_path, path, content):
    save(tmp_path / path, json.dumps(content))
    assert (
        FORMATS["coco"].detect(tree_of(tmp_path)),
        FORMATS["coco"].locate(tree_of(tmp_path), path),
    ) == (
        None,
        None,
    )


def test_a_logo_beside_a_dataset_is_not_claimed(tmp_path):
    coco.write(tmp_path, SCENES)
    save(tmp_path / "docs/logo.png", b"")
    assert FORMATS["coco"].locate(tree_of(tmp_path), "docs/logo.png") is None


def test_a_crop_set_is_claimed_only_when_asked(tmp_path):
    coco.write(tmp_path, SCENES)
    (tmp_path / "crop511").mkdir()
    assert (FORMATS["coco"].detect(tree_of(tmp_path)), scan(tmp_path, format="coco").records) == (
        None,
        4,
    )


def test_files_beside_the_instances_are_quiet_and_follow_the_clean(tmp_path):
    source, out = tmp_path / "set", tmp_path / "out"
    images = lay_out(source, "annotations/instances_val.json", "val")["images"]

    def beside(kept):
        ids = [image["id"] for image in kept]
        captions = [{"id": n, "image_id": n, "caption": "toys"} for n in ids]
        masks = [{"image_id": n, "file_name": f"{n}.png", "segments_info": []} for n in ids]
        masks = [{**mask, "segments_info": [{"id": 1, "bbox": [1, 1, 5, 5]}]} for mask in masks]
        files = {
            "annotations/captions_val.json": {"images": kept, "annotations": captions},
            "annotations/panoptic_val.json": {"images": kept, "annotations": masks},
            "annotations/image_info_test.json": {"images": [{"id": 1, "file_name": "9.jpg"}]},
            "results.json": [{"image_id": n, "bbox": [1, 1, 5, 5], "score": 0.5} for n in ids],
        }
        pictures = {f"annotations/panoptic_val/{n}.png": b"mask" for n in ids}
        return {name: json.dumps(content).encode() for name, content in files.items()} | pictures

    for name, content in beside(images).items():
        save(source / name, content)
    save(source / "val/0001.jpg", truncated(SCENES[1].image))
    report = clean(source, out)
    assert (report.records, found(report)) == (4, [("image-corrupt", "0001.jpg")])
    copied = {
        n: c for n, c in contents(out).items() if not n.endswith((".jpg", "instances_val.json"))
    }
    assert copied == beside([images[0], *images[2:]])
    assert found(scan(out)) == []


def test_images_with_no_annotations_are_still_checked(tmp_path):
    images = lay_out(tmp_path, "annotations/image_info_test.json", "test")["images"]
    save(tmp_path / "annotations/image_info_test.json", json.dumps({"images": images}))
    save(tmp_path / "test/0001.jpg", b"")
    assert [(f.rule, f.record) for f in scan(tmp_path).findings] == [("image-corrupt", "0001.jpg")]


def test_folders_of_another_machine_keep_their_images_apart(tmp_path):
    source, content = tmp_path / "set", coco.document(SCENES)
    for n, image in enumerate(content["images"]):
        image["file_name"] = f"/srv/frames/clip{n}/1.jpg"
        save(source / f"images/clip{n}/1.jpg", SCENES[n].image)
    save(source / "annotations/all.json", json.dumps(content))
    assert found(clean(source, tmp_path / "out")) == [("annotation-dialect", None)]
    assert names_in(tmp_path / "out/annotations/all.json") == [f"clip{n}/1.jpg" for n in range(4)]


def test_one_split_is_checked_without_the_faults_of_another(tmp_path):
    lay_out(tmp_path, "annotations/instances_val2017.json", "val2017")
    save(tmp_path / "annotations/instances_train2017.json", "{")
    assert [found(scan(tmp_path, split=name)) for name in ("val", "val2017")] == [[], []]


def renamed(old, new):
    return json.dumps({new if k == old else k: v for k, v in coco.document(SCENES).items()})


WRONG_SHAPES = ["[]", "{}", '{"error": "no"}', "null", "<!DOCTYPE html><html>", "\0" * 70_000]
WRONG_SHAPES += [renamed("annotations", "annotation"), renamed("images", "imgs")]
WRONG_SHAPES += [json.dumps({"data": coco.document(SCENES)})]


@pytest.mark.parametrize("text", WRONG_SHAPES, ids=lambda text: ascii(text[:9]))
@pytest.mark.parametrize(
    "name", ["annotations/instances_{}2017.json", "{}/_annotations.coco.json", "pets_{}.json"]
)
def test_a_split_of_the_wrong_shape_is_an_error_beside_a_good_one(tmp_path, name, text):
    lay_out(tmp_path, name.format("val"), "val")
    save(tmp_path / name.format("train"), text)
    report = scan(tmp_path, images="none")
    assert [(f.path, f.remedy) for f in report.errors] == [(name.format("train"), None)]
    assert scan(tmp_path / name.format("train"), images="none").errors == report.errors


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("instances_val2017_results.json", []),
        ("instances_test2017.json", [{"image_id": 1, "bbox": [1, 1, 5, 5], "score": 0.5}]),
        ("instances_test2017.json", {"images": [{"id": 1, "file_name": "1.jpg"}]}),
        ("instances_test2017.json", {"images": [], "annotations": [], "categories": []}),
        ("instances_train2017_stats.json", {"boxes": 9}),
        ("image_info_train2017.json", {"images": [{"id": 1, "file_name": "1.jpg"}]}),
        ("captions_train2017.json", {}),
        ("train_config.json", {"epochs": 3}),
    ],
)
def test_other_json_beside_a_split_is_no_finding(tmp_path, name, content):
    lay_out(tmp_path, "annotations/instances_val2017.json", "val2017")
    save(tmp_path / "annotations" / name, json.dumps(content))
    assert found(scan(tmp_path)) == []


def test_a_lone_file_of_another_shape_is_named(tmp_path):
    save(tmp_path / "annotations/instances_train.json", '{"annotation": {"folder": "train"}}')
    with pytest.raises(dsclean.UsageError, match=r"instances_train\.json is in none"):
        scan(tmp_path)
