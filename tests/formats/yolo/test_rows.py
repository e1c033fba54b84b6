"""Label files: what their rows mean, and how they are edited."""

import pytest
from generate import yolo
from generate.scenes import save, scene
from hypothesis import given
from hypothesis import strategies as st
from support import clean, found, rules_of, scan

RECORD, LABEL = "images/train/0000.jpg", "labels/train/0000.txt"
BOX = "0 0.5 0.5 0.2 0.2"


def with_rows(folder, rows, keys=""):
    yolo.write(folder, [scene(0)])
    save(folder / LABEL, rows)
    save(folder / "data.yaml", f"train: images/train\nnames: [ball, crate, kite]\n{keys}")
    return folder


@pytest.mark.parametrize(
    "rows",
    [
        f"{BOX}\r\n1 0.2 0.2 0.1 0.1\r\n",
        f"{BOX}\r1 0.2 0.2 0.1 0.1",
        f"\n{BOX}  \n\n1.0\t2e-1\t.2\t0.1\t0.1\n \n",
        "0 0.166667 0.833334 0.333335 0.333333\n1 0.167 0.5 0.335 0.2\n",
        "0 0.1 0.1 0.5 0.1 0.3 0.6\n0 0.1 0.1 0.5 0.6 0.1 0.6\n",
        "0 0 0 1.004 0 1 1\n1 0.5 0 1 0 1 0.5 1 1 0.5 1\n",
        "0 0.1 -0.1 0.3 0.1 0.1 0.3 -0.1 0.1\n1 0.4 0.4 0.6 0.4 0.6 0.6 0.4 0.6\n",
    ],
)
def test_valid_rows(tmp_path, rows):
    report = scan(with_rows(tmp_path, rows))
    assert (found(report), report.boxes) == ([], 2)


@pytest.mark.parametrize(
    ("row", "rule", "words"),
    [
        ("0 0.5 0.5 0.2", "annotation-unreadable", "has 4 values"),
        (f"{BOX} 0.9", "annotation-unreadable", "confidence"),
        ("ball 0.5 0.5 0.2 0.2", "annotation-unreadable", '"ball"'),
        ("0.5 0.5 0.5 0.2 0.2", "annotation-unreadable", '"0.5"'),
        ("inf 0.5 0.5 0.2 0.2", "annotation-unreadable", '"inf"'),
        ("0,0.5,0.5,0.2,0.2", "annotation-unreadable", "spaces alone"),
        ("0 0,5 0,5 0,2 0,2", "box-not-a-number", "decimal comma"),
        ("0 nan 0.5 0.2 0.2", "box-not-a-number", "x=nan"),
        ("0 0.5 0.5 -0.2 0.2", "box-inverted", "w=-0.2"),
        ("0 160 120 40 40", "box-outside", "x=160"),
        ("3 0.5 0.5 0.2 0.2", "label-unknown", "ids are 0 to 2"),
        ("-1 0.5 0.5 0.2 0.2", "label-unknown", "class id -1"),
        ("0 0.1 0.1 0.5 0.1 0.3 0.6 0.4", "polygon-invalid", "7 coordinates"),
        ("0 0.1 0.1 0.5 0.1 0.3 nan", "box-not-a-number", "not a number"),
        ("0 0.1 0.1 1.2 0.1 0.3 0.6", "box-overhang", "crosses the edge"),
    ],
)
def test_a_bad_row_is_one_finding_at_its_line(tmp_path, row, rule, words):
    (finding,) = scan(with_rows(tmp_path, f"\n{row}\n")).findings
    assert (finding.rule, finding.record, finding.path, finding.line) == (rule, RECORD, LABEL, 2)
    assert words in finding.message
    assert finding.remedy == "quarantine"


@pytest.mark.parametrize(
    "rows", [f"{BOX}\n0 0.1 0.1 0.5 0.1 0.3 0.6\n", f"{BOX}\n \n1 0.2 0.2 0.1 0.1\n"]
)
def test_rows_that_ultralytics_trips_on(tmp_path, rows):
    assert rules_of(scan(with_rows(tmp_path, rows))) == ["annotation-dialect"]


@pytest.mark.parametrize(
    ("points", "keys", "rules"),
    [
        ("0.5 0.5 2 0 0 0", "kpt_shape: [2, 3]", []),
        ("0.5 0.5 0.4 0.4", "kpt_shape: [2, 2]", []),
        ("0.5 0.5 2", "kpt_shape: [2, 3]", ["count-mismatch"]),
        ("0.5 0.5 2 1.5 0.5 2", "kpt_shape: [2, 3]", ["box-outside"]),
        ("0.5 0.5 2 nan 0.5 2", "kpt_shape: [2, 3]", ["box-not-a-number"]),
        ("0.5 0.5 2 -1 -1 0", "kpt_shape: [2, 3]", ["annotation-dialect"]),
        ("0.5 0.5 2 0 0 0", "", ["annotation-dialect"]),
        ("0.5 0.5 2 0 0 0", "kpt_shape: [2, 4]", ["annotation-dialect", "label-map-invalid"]),
    ],
)
def test_keypoints(tmp_path, points, keys, rules):
    assert rules_of(scan(with_rows(tmp_path, f"{BOX} {points}\n", keys))) == rules


def test_edits_change_only_their_own_words(tmp_path):
    rows = "0\t0.9  .5 0.4 2e-1 0.9 0.5 2 \r\n\r\n1 0.5 0.5 0 0.1 0 0 0\r\n7 .2 .2 .1 .1 0 0 0"
    source = with_rows(tmp_path / "in", rows, "kpt_shape: [1, 3]")
    clean(source, tmp_path / "out", rename={"7": "kite"})
    assert (tmp_path / "out" / LABEL).read_bytes() == (
        b"0\t0.850000  .5 0.300000 2e-1 0.9 0.5 2 \r\n\r\n2 .2 .2 .1 .1 0 0 0"
    )


def test_utf16_is_saved_as_utf8(tmp_path):
    source = with_rows(tmp_path / "in", f"{BOX}\r\n".encode("utf-16"))
    assert rules_of(clean(source, tmp_path / "out")) == ["annotation-encoding"]
    assert (tmp_path / "out" / LABEL).read_bytes() == f"{BOX}\r\n".encode()


def test_an_unknown_id_is_not_taken_for_a_name_that_is_a_number(tmp_path):
    source = with_rows(tmp_path, "2 0.5 0.5 0.2 0.2\n", "names: ['1', '2']")
    assert found(scan(source)) == [("label-unknown", RECORD)]


def test_pixels_are_one_finding_for_the_set(tmp_path):
    scenes = [scene(n) for n in range(5)]
    for one in scenes:
        one.size = 1, 1
    yolo.write(tmp_path, scenes)
    (tmp_path / "data.yaml").unlink()
    assert found(scan(tmp_path)) == [("dataset-convention", None)]


_CENTRE, _SIDE = st.floats(-0.1, 1.1), st.floats(0, 0.9)


@given(st.lists(st.tuples(_CENTRE, _CENTRE, _SIDE, _SIDE), max_size=4), st.integers(1, 9))
def test_any_boxes_clean_to_a_copy_with_no_error(tmp_path_factory, boxes, decimals):
    folder = tmp_path_factory.mktemp("boxes")
    yolo.write(folder / "in", [scene(0), scene(1)])
    rows = ["0 " + " ".join(f"{value:.{decimals}f}" for value in box) + "\n" for box in boxes]
    save(folder / "in" / LABEL, "".join(rows))
    clean(folder / "in", folder / "out")
    assert scan(folder / "out").errors == []


def test_float_noise_is_not_taken_for_precision(tmp_path):
    source = with_rows(tmp_path, "0 0.33549999999999996 0.0072 0.0184 0.014499999999999999\n")
    assert found(scan(source)) == []


@pytest.mark.parametrize("between", ["", " "])
@pytest.mark.parametrize("number", [2, 3])
def test_rows_that_ran_together_in_a_set_of_boxes(tmp_path, between, number):
    source = tmp_path / "park"
    yolo.write(source, [scene(n) for n in range(4)])
    save(source / LABEL, between.join(yolo.rows(scene(0)).splitlines()[:number]))
    for path in (source, source / LABEL):
        assert [(f.cause, f.record) for f in scan(path).errors] == [("rows-joined", RECORD)]


@pytest.mark.parametrize(
    ("row", "other"),
    [
        ("0 0.5 0.5 0.2 0.21 0.3 0.3 0.2 0.2", "0 0.1 0.1 0.5 0.1 0.3 0.6"),  # among real polygons
        ("0 0.5 0.5 0.2 0.21 0.3 0.3 0.5 0.5", BOX),  # closed
        ("0 0.4 0.4 0.6 0.41 0.6 0.6 0.4 0.59", BOX),  # an oriented box
        ("0 0.1 0.1 0.9 0.11 0.8 0.9 0.4 0.7", BOX),  # its halves are not boxes
    ],
)
def test_a_real_polygon_is_not_taken_for_two_rows(tmp_path, row, other):
    yolo.write(tmp_path, [scene(n) for n in range(4)])
    save(tmp_path / LABEL, row)
    save(tmp_path / "labels/train/0001.txt", other)
    assert found(scan(tmp_path)) == []
