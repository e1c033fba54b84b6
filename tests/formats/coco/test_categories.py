"""The splits of one dataset must number their categories alike."""

import json

import pytest
from generate import coco
from generate.scenes import save, scene
from support import clean, json_lines, scan

USUAL = {1: "ball", 2: "crate", 3: "kite"}


def write(folder, files):
    for number, (name, categories) in enumerate(files.items()):
        one = scene(number)
        content = coco.document([one])
        content["categories"] = [{"id": id_, "name": label} for id_, label in categories.items()]
        content["annotations"] = [{**content["annotations"][0], "category_id": 1}]
        save(folder / f"annotations/{name}.json", coco.text(content))
        save(folder / f"images/{one.name}.jpg", one.image)


@pytest.mark.parametrize(
    ("other", "words"),
    [
        ({1: "ball", 2: "kite", 3: "crate"}, 'id 2 is "kite" here and "crate" there, and 1 more'),
        ({1: "ball", 7: "kite"}, '"kite" has id 7 here and 3 there.'),
    ],
)
def test_splits_that_disagree_get_one_finding(other, words, tmp_path):
    write(tmp_path, {"instances_train": USUAL, "instances_val": other, "instances_test": other})
    (finding,) = scan(tmp_path).findings
    assert (finding.cause, words in finding.message) == ("categories-differ", True)
    assert len({finding.path, *finding.related}) == 3


@pytest.mark.parametrize(
    "files",
    [
        {"instances_val": {1: "ball", 3: "kite", 4: "net"}},
        {"instances_val": {1: "Ball"}},
        {"parts_val": {1: "seam"}},
    ],
)
def test_fewer_classes_or_another_task_are_no_conflict(files, tmp_path):
    write(tmp_path, {"instances_train": USUAL, **files})
    assert "categories-differ" not in [finding.cause for finding in scan(tmp_path).findings]


def numbers_in_trainers(path):
    """Each class's number, by the calls that MMDetection and Detectron2 make to pycocotools."""
    api = pytest.importorskip("pycocotools.coco").COCO(path)
    ids = api.getCatIds()
    return [{api.cats[id_]["name"]: n for n, id_ in enumerate(own)} for own in (ids, sorted(ids))]


@pytest.mark.parametrize(
    ("val", "words", "misled"),
    [
        ({2: "crate", 1: "ball", 3: "kite"}, '"crate" is in place 1 here and in place 2', [1, 0]),
        ({1: "ball", 3: "kite"}, 'lacks "crate" of', [1, 1]),
        ({-1: "net", **USUAL}, 'has "net", unlike', [1, 1]),
    ],
)
def test_a_category_in_another_place_misleads_trainers(val, words, misled, tmp_path):
    write(tmp_path, {"instances_train": USUAL, "instances_val": val})
    report = scan(tmp_path)
    (finding,) = report.findings
    assert (finding.cause, finding.severity) == ("categories-reordered", "warning")
    assert words in finding.message
    verdicts = {own.trainer: own.verdict for own in report.trainers}
    assert [verdicts[name] == "misreads" for name in ("paddledet", "detectron2")] == misled
    train, val = (numbers_in_trainers(path) for path in sorted(tmp_path.glob("*/*.json")))
    differ = [
        any(a.get(name, n) != n for name, n in b.items()) for a, b in zip(train, val, strict=True)
    ]
    assert differ == misled


def test_clean_puts_the_categories_in_order_for_a_trainer_that_needs_it(tmp_path):
    source, copy = tmp_path / "set", tmp_path / "copy"
    write(source, {"instances_train": USUAL, "instances_val": {3: "kite", 1: "ball", 2: "crate"}})
    assert scan(source, trainer="detectron2").ok
    assert not clean(source, copy, trainer="mmdetection").ok
    before, after = (
        json.loads((folder / "annotations/instances_val.json").read_bytes())
        for folder in (source, copy)
    )
    assert after == {**before, "categories": sorted(before["categories"], key=lambda c: c["id"])}
    assert [line["action"] for line in json_lines(copy / "changes.jsonl")] == ["order-categories"]
    assert scan(copy, trainer="mmdetection").findings == []


def test_lacking_the_last_categories_is_a_note_and_more_at_the_end_is_nothing(tmp_path):
    files = {"instances_val": {1: "ball"}, "instances_test": {**USUAL, 4: "net"}}
    write(tmp_path, {"instances_train": USUAL, **files})
    found = [(f.cause, f.severity, f.path) for f in scan(tmp_path).findings]
    assert found == [("categories-fewer", "note", "annotations/instances_val.json")]


def test_one_name_twice_is_one_finding_for_all_splits(tmp_path):
    categories = {0: "ball", 1: "ball", 2: "N/A", 3: "N/A"}
    write(tmp_path, {"instances_train": categories, "instances_val": categories})
    (finding,) = scan(tmp_path).findings
    assert finding.cause == "category-name-twice"
    assert 'name: "ball" (ids 0, 1), also in annotations/instances_val.json.' in finding.message
