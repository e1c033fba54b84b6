import re

import pytest
from generate import voc as pascal
from generate.scenes import scene
from support import POINTER, replace_in, scan, set_boxes, validate

from dsclean.errors import UsageError
from dsclean.trainers import profiles_for

XML = "Annotations/0001.xml"
NOTHING_STOPS = "Nothing here stops training"


def verdicts(report):
    return {own.trainer: own.verdict for own in report.trainers}


def add_warning(voc):
    path = voc / "Annotations/0002.xml"
    first = re.search("<object>.*?</object>", path.read_text(), re.DOTALL)[0]
    replace_in(path, first, first * 2)


def test_a_sound_set_loads_in_every_trainer(voc, cli):
    add_warning(voc)
    report = scan(voc)
    assert verdicts(report) == {profile.name: "loads" for profile in profiles_for("voc")}
    validate(report.to_dict(), "report")
    assert NOTHING_STOPS in cli("scan", voc, "--jobs", 0)[1]


@pytest.mark.parametrize("jobs", [0, 2])
def test_the_summary_names_the_trainer_that_would_stop(voc, cli, jobs):
    add_warning(voc)
    replace_in(voc / XML, "<pose>Unspecified</pose>", "")
    code, out, _ = cli("scan", voc, "--jobs", jobs)
    line = next(line for line in out.splitlines() if "would stop" in line)
    assert (code, NOTHING_STOPS in out) == (0, False)
    assert line.startswith("tf-object-detection would stop (field-absent:pose): dsclean scan ")
    assert "mmdetection" in next(line for line in out.splitlines() if "would load" in line)
    assert cli(*line.partition(": dsclean ")[2].split())[0] == 1


def test_what_the_user_ignores_is_not_listed_but_is_not_called_safe(voc, cli):
    add_warning(voc)
    (voc / "JPEGImages/0001.jpg").unlink()
    for more in ([], ["--trainer", "mmdetection"]):
        code, out, _ = cli("scan", voc, "--jobs", 0, "--ignore", "image-missing", *more)
        assert (code, "would stop" in out, NOTHING_STOPS in out) == (0, False, False)


def test_a_trainer_with_its_own_limit_on_shapes(voc):
    pascal.write(voc, [scene(n, size=(1800, 150) if n == 1 else (320, 240)) for n in range(12)])
    own = verdicts(scan(voc))
    assert (own["py-faster-rcnn"], own["paddledet"]) == ("stops", "loads")


def test_a_harmless_record_does_not_speak_for_one_of_its_size_in_another_split(tmp_path):
    """MMDetection leaves out small images only in training."""
    small = [scene(n, split, size=(30, 30), objects=1) for n, split in enumerate(["val", "train"])]
    for name, scenes in (("val-only", small[:1]), ("both", small)):
        pascal.write(tmp_path / name, [*scenes, *map(scene, range(2, 12))])
    assert verdicts(scan(tmp_path / "val-only"))["mmdetection"] == "loads"
    assert verdicts(scan(tmp_path / "both"))["mmdetection"] == "loses-records"


def test_the_users_severity_wins_over_the_table(voc):
    (voc / "JPEGImages/0001.jpg").write_bytes(POINTER)
    assert scan(voc).errors == []
    assert "(MMDetection stops on this)" in scan(voc, trainer="mmdetection").errors[0].message
    lowered = {"image-not-fetched": {"severity": "warning"}}
    assert scan(voc, trainer="mmdetection", rules=lowered).errors == []


def test_raising_a_rule_does_not_turn_its_quirks_on(voc):
    replace_in(voc / XML, "<width>320<", "<width>320.0<")
    assert scan(voc, error="annotation-dialect").errors == []
    assert len(scan(voc, error="size-with-point").errors) == 1


def test_the_boxes_that_training_will_use(voc):
    for number in range(12):
        set_boxes(voc, number, ("ball", 20, 30, 90, 100), ("ball", 200, 30, 231, 100))
    set_boxes(voc, 1, ("ball", 20, 30, 30, 40))
    replace_in(voc / "Annotations/0002.xml", "<difficult>0", "<difficult>1")
    report = scan(voc, trainer="mmdetection")
    assert report.notices == [
        "MMDetection will train on 8 of 19 boxes: 10 are under bbox_min_size (32 px), 1 is marked "
        "as difficult or as a crowd."
    ]
    assert [f.record for f in report.findings if f.rule == "record-empty"] == [XML]
    assert (report.errors, len(report.warnings)) == ([], 10)


def test_filters_that_leave_nothing_are_an_error(voc):
    for number in range(10):
        set_boxes(voc, number, ("ball", 20, 30, 30, 40))
    assert [error.cause for error in scan(voc, trainer="mmdetection").errors] == ["nothing-left"]


def test_a_trainer_of_another_format_says_so(voc):
    assert any("not this format" in line for line in scan(voc, trainer="ultralytics").skipped)


def test_a_users_profile_can_describe_a_loader(voc, tmp_path):
    own = tmp_path / "own.toml"
    own.write_text('[loaders.voc]\nuses = ["pillow"]\n[[facts]]\nstops = ["box-duplicate"]\n')
    add_warning(voc)
    assert [error.rule for error in scan(voc, trainer=own).errors] == ["box-duplicate"]
    own.write_text('[loaders.voc]\n[[facts]]\nstops = ["box-duplicat:x"]\n')
    with pytest.raises(UsageError, match="did you mean box-duplicate"):
        scan(voc, trainer=own)
