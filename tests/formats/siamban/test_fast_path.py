"""Reading and checking frames as runs gives what reading and checking each frame gives."""

import json
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.scans import whole_result

import dsclean
from dsclean.formats.siamban import plan, read
from dsclean.model.faults import Fault
from dsclean.model.record_runs import RecordRun
from dsclean.rules import RULES
from dsclean.rules.registry import Rule, Stage

pytestmark = pytest.mark.everywhere

LAYOUTS = [{}, {"indent": 4}, {"separators": (",", ":")}]
ODD_BOXES = [
    [5, 5, 5, 9],
    [9, 5, 2, 9],
    [-3, 0, 8, 9.5],
    [0.25, 1e-9, 3, 4],
    [1, 2, 1e200, 1e200],
    [10, 20],
    [1, 2, 3],
    [1, 2, None, 4],
]
NAMES = ["a", "train/b", "c/../d", "./e", "/abs/f", "g\\h", "猫", "", "000001", "i j", "}},"]
INSERTIONS = [",", "}", "]", '"', " ", "\r", "\n", "0", "-", ".", '"000001": [1, 2, 3, 4], ']
INSERTIONS += ['"00": {"000001": [1, 2, 3, 4]}, ', '"note": 1, ']
OPTIONS = [{}, {"trainer": "siamban"}, {"split": "train"}, {"rename": {"": "x"}}]


def track(frames, odd=()):
    boxes = {n: [n, 2, n + 10.5, 30] for n in range(frames)} | dict(odd)
    return {f"{n:06d}": box for n, box in boxes.items()}


def write_index(folder, text):
    (folder / "crop511").mkdir(exist_ok=True)
    (folder / "train.json").write_bytes(text.encode())
    return folder


tracks = st.builds(
    track,
    st.sampled_from([1, 3, 40]),
    st.lists(st.tuples(st.integers(0, 40), st.sampled_from(ODD_BOXES)), max_size=2),
)
videos = st.dictionaries(st.sampled_from(["00", "01", "x"]), tracks, min_size=1)


@settings(max_examples=4 * settings.default.max_examples)
@given(
    st.dictionaries(st.sampled_from(NAMES), videos, max_size=3),
    st.sampled_from(LAYOUTS),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.lists(st.tuples(st.floats(0.3, 1), st.sampled_from(INSERTIONS)), max_size=1),
    st.sampled_from(OPTIONS),
    st.sampled_from([5, 1000]),
)
def test_runs_agree_with_single_frames(
    tmp_path_factory, index, layout, line_end, insertions, options, unit_size
):
    text = json.dumps({"first": {"00": track(40)}, **index}, ensure_ascii=False, **layout)
    text = text.replace("\n", line_end)
    for share, inserted in insertions:
        at = int(share * len(text))
        text = text[:at] + inserted + text[at:]
    folder = write_index(tmp_path_factory.mktemp("index"), text)
    options = {"images": "none", "format": "siamban", **options}
    with mock.patch.object(plan, "unit_size", return_value=unit_size):
        quick = whole_result(folder, **options)
        with mock.patch.object(read, "usual_frames", return_value=None):
            assert quick == whole_result(folder, **options)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_stock_rules_need_no_object_for_a_sound_frame(tmp_path, layout):
    """If this fails, a rule or tally has begun to look at each frame. That is right, but slow."""
    index = {"a": {"00": track(40), "01": track(1)}, "b": {"00": track(60, [(30, [9, 5, 2, 9])])}}
    folder, made, records = (
        write_index(tmp_path, json.dumps(index, **layout)),
        [],
        RecordRun.records,
    )

    def counted(run):
        made.extend(run.ids)
        return records(run)

    with mock.patch.object(RecordRun, "records", counted):
        report = dsclean.scan(folder, images="none", jobs=0)
    assert (report.records, [f.record for f in report.errors]) == (101, ["b/000030.00"])
    assert made == ["a/000000.00", "b/000030.00"]  # the stand-in, and the doubtful frame


@pytest.mark.parametrize(
    "fails",
    [
        lambda subject: subject.boxes[0].x1 == 7,
        lambda subject: subject.record.id.endswith("07.00"),
        lambda subject: "000007" in subject.record.image,
    ],
)
def test_a_new_rule_is_not_passed_over(tmp_path, monkeypatch, fails):
    def check(subject):
        if fails(subject):
            yield Fault("seven")

    monkeypatch.setitem(RULES, "seven", Rule("seven", "warning", (), Stage.RECORD, "", check))
    folder = write_index(tmp_path, json.dumps({"a": {"00": track(40)}}))
    report = dsclean.scan(folder, images="none", jobs=0)
    assert [f.record for f in report.findings if f.rule == "seven"] == ["a/000007.00"]
