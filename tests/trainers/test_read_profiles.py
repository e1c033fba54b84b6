"""Where YOLOX, RT-DETR and ssd.pytorch differ from the loaders that they resemble."""

import json

import pytest
from generate import coco
from generate.scenes import scene
from support import clean, replace_in, scan

XML = "Annotations/0001.xml"


def errors(path, trainer):
    return {finding.cause for finding in scan(path, trainer=trainer).errors}


@pytest.mark.parametrize(
    ("old", "new", "cause", "stopped"),
    [
        ("<difficult>0</difficult>", "", "field-absent", {"yolox", "ssd-pytorch"}),
        ("</xmin>", ".5</xmin>", "coordinate-fractional", {"yolox", "ssd-pytorch"}),
        ("</width>", ".0</width>", "size-with-point", {"yolox"}),
        ("<pose>Unspecified</pose>", "", "field-absent", {"yolox"}),
    ],
)
@pytest.mark.parametrize("trainer", ["yolox", "ssd-pytorch"])
def test_voc_is_repaired_for_the_trainers_that_stop(
    voc, tmp_path, trainer, old, new, cause, stopped
):
    replace_in(voc / XML, old, new)
    assert errors(voc, trainer) == ({cause} if trainer in stopped else set())
    assert clean(voc, tmp_path / "out", trainer=trainer).quarantined == []
    assert errors(tmp_path / "out", trainer) == set()


def test_an_image_with_only_difficult_objects_stops_ssd(voc, tmp_path):
    replace_in(voc / XML, "<difficult>0", "<difficult>1", count=-1)
    report = scan(voc)
    assert report.findings == []
    assert [own.trainer for own in report.trainers if own.verdict == "stops"] == ["ssd-pytorch"]
    assert clean(voc, tmp_path / "out", trainer="ssd-pytorch").quarantined == [XML]


def edited_coco(folder, edit):
    coco.write(folder, [scene(seed) for seed in range(3)])
    path = next(folder.rglob("*.json"))
    document = json.loads(path.read_text())
    edit(document["annotations"][0])
    path.write_text(json.dumps(document))
    return folder


@pytest.mark.parametrize(
    ("key", "stopped"), [("area", {"yolox", "rt-detr"}), ("iscrowd", {"yolox"})]
)
@pytest.mark.parametrize("trainer", ["yolox", "rt-detr"])
def test_coco_fields(tmp_path, trainer, key, stopped):
    folder = edited_coco(tmp_path / "set", lambda annotation: annotation.pop(key))
    assert errors(folder, trainer) == ({"field-absent"} if trainer in stopped else set())


@pytest.mark.parametrize(("x", "verdict"), [(-10, "misreads"), (280, "loads")])
def test_yolox_moves_a_box_that_starts_outside(tmp_path, x, verdict):
    folder = edited_coco(tmp_path / "set", lambda own: own.update(bbox=[x, 10, 50, 50]))
    verdicts = {own.trainer: own.verdict for own in scan(folder).trainers}
    assert (verdicts["yolox"], verdicts["rt-detr"]) == (verdict, "loads")
