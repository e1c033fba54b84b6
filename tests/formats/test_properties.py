"""The promises, for any mix of faults in any format."""

import tempfile
from importlib import import_module
from math import inf, nan
from pathlib import Path

import pytest
from generate.scenes import LABELS, resaved, scene, truncated, with_orientation
from hypothesis import assume, given
from hypothesis import strategies as st
from support import clean, contents, fix, json_lines, scan
from support.in_place import applied_diff, assert_recovers, clean_with_old_paths, data_of, state_of

import dsclean
from dsclean.formats.registry import FORMATS
from dsclean.rules import RULES

SIZE = (64, 48)
COORDINATES = st.one_of(
    st.integers(0, 48),
    st.integers(-20, 90),
    st.integers(-200, 900).map(lambda n: n / 10),
    st.sampled_from([0, 1, 48, 64, 64.5, 47081, nan, inf]),
)
BOXES = st.tuples(st.sampled_from(LABELS), COORDINATES, COORDINATES, COORDINATES, COORDINATES)
IMAGE_FAULTS = {
    "none": lambda image: image,
    "missing": lambda image: None,
    "empty": lambda image: b"",
    "truncated": truncated,
    "png": lambda image: resaved(image, "PNG"),
    "rotated": lambda image: with_orientation(image, 6),
    "duplicate": lambda image: scene(0, size=SIZE, objects=1).image,
}
FAULTS = st.tuples(
    st.lists(BOXES, max_size=3),
    st.booleans(),  # whether the good box stays
    st.sampled_from(["none"] * 6 + list(IMAGE_FAULTS)),
    st.sampled_from([SIZE] * 6 + [(48, 64), (128, 96)]),
    st.sampled_from(["train", "train", "val"]),
)
RAISED = st.sets(
    st.sampled_from(sorted(name for name, rule in RULES.items() if rule.severity != "error")),
    max_size=6,
)


def make_scenes(faults):
    # The first few are good, so that something is left to keep.
    scenes = [scene(n, ("train", "val")[n % 2], SIZE, 1) for n in range(4)]
    for number, (boxes, keep, image_fault, size, split) in enumerate(faults, len(scenes)):
        one = scene(number, split, SIZE, 1)
        one.boxes, one.size = boxes + one.boxes * (keep or not boxes), size
        one.image = IMAGE_FAULTS[image_fault](one.image)
        scenes.append(one)
    return scenes


@pytest.mark.everywhere
@pytest.mark.parametrize("name", list(FORMATS))
@given(st.lists(FAULTS, min_size=1, max_size=4), RAISED)
def test_cleaning_keeps_its_promises(name, faults, raised):
    with tempfile.TemporaryDirectory() as scratch:
        source, once, twice = (Path(scratch, part) for part in ("source", "once", "twice"))
        import_module(f"generate.{name}").write(source, make_scenes(faults))
        before, options = contents(source), {"error": sorted(raised), "cache": False}
        scanned = scan(source, **options)
        try:
            report = clean(source, once, **options)
        except dsclean.CleanRefusedError:
            assert (contents(source), once.exists(), scanned.ok) == (before, False, False)
            assume(False)
        after = contents(once)
        assert (contents(source), report.findings) == (before, scanned.findings)
        assert report.errors or after == before

        withheld, changes = (
            json_lines(once / "quarantine.jsonl"),
            json_lines(once / "changes.jsonl"),
        )
        left_out = {change["path"] for change in changes if change["action"] == "leave-out"}
        assert before.keys() - after.keys() == left_out
        edited = {path for path in after if after[path] != before[path]}
        assert edited <= {entry["path"] for entry in withheld + changes}

        again = clean(once, twice, **options)
        assert (again.errors, contents(twice)) == ([], after)
        assert again.records + sum(not entry["masked"] for entry in withheld) == report.records


@pytest.mark.parametrize("name", list(FORMATS))
@given(
    faults=st.lists(FAULTS, min_size=1, max_size=4),
    raised=RAISED,
    command=st.sampled_from(["fix", "undo"]),
    step=st.integers(1, 40),
    then=st.sampled_from(["fix", "undo"]),
)
def test_fixing_keeps_its_promises(name, stopped, faults, raised, command, step, then):
    with tempfile.TemporaryDirectory() as scratch:
        source, copy = Path(scratch, "source"), Path(scratch, "copy")
        import_module(f"generate.{name}").write(source, make_scenes(faults))
        settings = f"error = {sorted(raised)}\ncache = false\n"
        Path(scratch, "dsclean.toml").write_text(settings)
        before = state_of(source)
        try:
            clean_with_old_paths(source, copy)
        except dsclean.CleanRefusedError:
            with pytest.raises(dsclean.CleanRefusedError):
                fix(source)
            assert state_of(source) == before
            assume(False)
        assume(data_of(copy) != data_of(source))
        fix(source)
        once = state_of(source)
        assert (data_of(source), fix(source).errors, state_of(source)) == (data_of(copy), [], once)
        dsclean.undo_fix(source)
        assert state_of(source) == before
        assert_recovers(stopped, source, command, step, then, before, data_of(copy))
        applied_diff(source)
        assert contents(source) == contents(copy)


def test_the_same_faults_give_the_same_box_findings_in_four_formats(tmp_path):
    faults = [
        (90, 50, 20, 10),
        (5, 5, 5, 9),
        (400, 5, 500, 50),
        (250, 5, 340, 50),
        (300, 5, 420, 50),
        (nan, 5, 9, 9),
        (5, 5, 6, 50),
    ]
    scenes = [scene(n) for n in range(16)]
    for one, corners in zip(scenes, faults, strict=False):
        one.boxes.append(("ball", *corners))
    scenes[7].boxes.append(scenes[7].boxes[0])
    results = {}
    for name in ("voc", "coco", "yolo", "tfrecord"):
        import_module(f"generate.{name}").write(tmp_path / name, scenes)
        findings = scan(tmp_path / name).findings
        results[name] = sorted(
            (int(f.record.rpartition("#")[2] if "#" in f.record else Path(f.record).stem), f.rule)
            for f in findings
        )
    rules = [
        "inverted",
        "empty",
        "outside",
        "overhang",
        "overhang",
        "not-a-number",
        "tiny",
        "duplicate",
    ]
    expected = [(number, f"box-{rule}") for number, rule in enumerate(rules)]
    assert list(results.values()) == [expected] * 4
