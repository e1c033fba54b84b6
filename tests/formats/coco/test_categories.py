"""The splits of one dataset must number their categories alike."""

import pytest
from generate import coco
from generate.scenes import save, scene
from support import scan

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
