import json

import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from support import clean, found, scan

from dsclean import CleanRefusedError


def train_file(root):
    return next(root.rglob("*train*.json"))


def edit(root, change):
    document = json.loads(train_file(root).read_text())
    change(document)
    train_file(root).write_text(json.dumps(document))
    return document


def perfect_score(root):
    truth = COCO(train_file(root))
    keys = "image_id", "category_id", "bbox"
    results = [{"score": 1, **{key: own[key] for key in keys}} for own in truth.anns.values()]
    evaluation = COCOeval(truth, truth.loadRes(results), "bbox")
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
    return evaluation.stats[0]


@pytest.mark.parametrize("key", ["area", "iscrowd", "bbox"])
def test_a_missing_field_is_reported_once_and_worked_out(make, tmp_path, key):
    def remove(document):
        for own in document["annotations"]:
            x, y, width, height = own["bbox"]
            own["segmentation"] = [[x, y, x + width, y, x + width, y + height, x, y + height]]
            del own[key]

    root = make("coco")
    good = json.loads(train_file(root).read_text())["annotations"]
    edit(root, remove)
    assert found(scan(root)) == []
    with pytest.raises(KeyError):
        perfect_score(root)
    report = clean(root, tmp_path / "out", trainer="pycocotools")
    assert ([error.cause for error in report.errors], report.quarantined) == (["field-absent"], [])
    copy = json.loads(train_file(tmp_path / "out").read_text())["annotations"]
    assert [own[key] for own in copy] == [own[key] for own in good]
    assert perfect_score(tmp_path / "out") == pytest.approx(1)


@pytest.mark.parametrize(
    ("trainer", "old", "new"),
    [
        ("mmdetection", {"area": 0}, {}),
        ("mmdetection", {"area": "large"}, {}),
        ("paddledet", {"iscrowd": "0"}, {}),
        ("paddledet", {"iscrowd": None}, {}),
        ("paddledet", {"segmentation": [[]]}, {"segmentation": []}),
        ("pycocotools", {"iscrowd": "0"}, {}),
        ("pycocotools", {"iscrowd": None}, {}),
        ("pycocotools", {"area": -1}, {}),
        ("detectron2", {"ignore": 1}, {"ignore": 0, "iscrowd": 1}),
    ],
)
def test_a_value_that_one_loader_refuses(make, tmp_path, trainer, old, new):
    root = make("coco")
    good = json.loads(train_file(root).read_text())["annotations"][0]
    edit(root, lambda document: document["annotations"][0].update(old))
    assert scan(root, trainer="torchvision").errors == []
    assert len(clean(root, tmp_path / "out", trainer=trainer).errors) == 1
    assert json.loads(train_file(tmp_path / "out").read_text())["annotations"][0] == good | new


def name_images(document):
    names = dict(zip((image["id"] for image in document["images"]), ("x", "7", "y"), strict=True))
    for image in document["images"]:
        image["id"] = names[image["id"]]
    for own in document["annotations"]:
        own["image_id"] = names[own["image_id"]]


def boxes_by_name(root):
    coco = COCO(train_file(root))
    return {i["file_name"]: [a["bbox"] for a in coco.imgToAnns[n]] for n, i in coco.imgs.items()}


def test_images_with_text_ids_are_numbered(make, tmp_path):
    root = make("coco")
    edit(root, name_images)
    assert [finding.cause for finding in scan(root).warnings] == ["text-image-id"]
    clean(root, tmp_path / "out", trainer="torchvision")
    assert list(COCO(train_file(tmp_path / "out")).imgs) == [8, 7, 9]
    assert boxes_by_name(tmp_path / "out") == boxes_by_name(root)


def test_ids_that_captions_use_are_not_changed(make, tmp_path):
    root = make("coco")
    document = edit(root, name_images)
    document["annotations"] = [{"id": 1, "image_id": "x", "caption": "A ball."}]
    (root / "annotations" / "captions.json").write_text(json.dumps(document))
    with pytest.raises(CleanRefusedError, match="other files use these ids"):
        clean(root, tmp_path / "out", trainer="torchvision")


def test_a_rotated_box_stops_only_under_a_trainer(make):
    root = make("coco")
    edit(root, lambda document: document["annotations"][0]["bbox"].append(0))
    assert "rotated-box" not in [finding.cause for finding in scan(root).findings]
    assert "rotated-box" in [error.cause for error in scan(root, trainer="mmdetection").errors]


def change_ids(root, table, how):
    key = {"images": "image_id", "categories": "category_id"}[table]

    def change(document):
        for own in document[table]:
            own["id"] = how(own["id"])
        for own in document["annotations"]:
            own[key] = how(own[key])

    return edit(root, change)


def test_an_empty_iscrowd_is_no_crowd_for_mmdetection(make):
    root = make("coco")
    edit(root, lambda document: document["annotations"][0].update(iscrowd=None))
    assert scan(root, trainer="mmdetection").errors == []


@pytest.mark.parametrize(
    ("table", "how"), [("images", float), ("categories", float), ("categories", str)]
)
def test_ids_are_written_as_integers(make, tmp_path, table, how):
    root = make("coco")
    good = json.dumps(edit(root, lambda document: None))
    change_ids(root, table, how)
    assert scan(root).errors == scan(root, trainer="mmdetection").errors == []
    report = clean(root, tmp_path / "out", trainer="torchvision")
    assert [error.cause for error in report.errors] == ["id-not-integer"]
    assert train_file(tmp_path / "out").read_text() == good


def test_categories_whose_ids_are_words_are_left_to_the_user(make, tmp_path):
    root = make("coco")
    change_ids(root, "categories", lambda number: f"class-{number}")
    with pytest.raises(CleanRefusedError, match="number the categories"):
        clean(root, tmp_path / "out", trainer="torchvision")


@pytest.mark.parametrize(
    ("trainer", "cause", "how"),
    [
        ("pycocotools", "text-image-id", lambda number: "two" if number == 2 else number),
        ("paddledet", "id-not-integer", lambda number: number + 2**64),
    ],
)
def test_image_ids_that_cannot_be_sorted_or_stored(make, tmp_path, trainer, cause, how):
    root = make("coco")
    change_ids(root, "images", how)
    assert [e.cause for e in clean(root, tmp_path / "out", trainer=trainer).errors] == [cause]
    assert scan(tmp_path / "out", trainer=trainer).errors == []
    assert perfect_score(tmp_path / "out") == pytest.approx(1)


def test_the_category_id_0_is_only_a_warning_for_torchvision(make):
    root = make("coco")
    for path in root.rglob("*.json"):
        if path != train_file(root):
            path.unlink()
    change_ids(root, "categories", lambda number: number - 1)
    assert found(scan(root)) == []
    report = scan(root, trainer="torchvision")
    assert (report.errors, [own.cause for own in report.warnings]) == ([], ["category-id-zero"])


def test_tracks_are_numbered_and_stay_apart(make, tmp_path):
    def name_tracks(document):
        for own, track in zip(document["annotations"], ["a", 7, "b", "a", None], strict=False):
            own["track_id"] = track

    root = make("coco")
    edit(root, name_tracks)
    assert found(scan(root)) == []
    clean(root, tmp_path / "out", trainer="paddledet")
    copy = json.loads(train_file(tmp_path / "out").read_text())["annotations"]
    assert [own["track_id"] for own in copy[:5]] == [8, 7, 9, 8, -1]
