"""WIDER FACE: entries, rows, and what `clean` does to them."""

import pytest
from generate import wider
from generate.scenes import save, scene
from hypothesis import given
from hypothesis import strategies as st
from support import clean, contents, found, json_lines, replace_in, scan

import dsclean
from dsclean.formats.shared import text_files
from dsclean.formats.wider import chunks

INDEX = "wider_face_split/wider_face_train_bbx_gt.txt"
TAIL = " 0 0 0 0 0 0 \n"
FIRST, LAST = f"a/1.jpg\n1\n1 2 30 40{TAIL}", f"a/9.jpg\n1\n5 6 70 80{TAIL}"


def cleaned(tmp_path, text, name=INDEX, **options):
    """The report on annotations alone, and the bytes of a copy that has no error."""
    save(tmp_path / "in" / name, text)
    report = clean(tmp_path / "in", tmp_path / "out", images="none", **options)
    assert scan(tmp_path / "out", images="none", **options).errors == []
    return report, (tmp_path / "out" / name).read_bytes()


@pytest.mark.parametrize(
    ("entry", "rule", "line"),
    [
        (f"3\n1 1 9 9{TAIL}", "count-mismatch", 5),
        (f"1\n1 1 9 9{TAIL}2 2 0 9{TAIL}", "count-mismatch", 5),
        (f"0\n1 1 9 9{TAIL}", "count-mismatch", 5),
        (f"one\n1 1 9 9{TAIL}", "count-mismatch", 5),
        (f"-1\n1 1 9 9{TAIL}", "count-mismatch", 5),
        (f"1 1 9 9{TAIL}", "count-mismatch", 4),
        ("", "count-mismatch", 4),
        ("1\n1 1 9\n", "annotation-unreadable", 6),
        ("1\n1 1 9 9 0 0\n", "annotation-unreadable", 6),
        ("1\n1,1,9,9,0,0,0,0,0,0\n", "annotation-unreadable", 6),
        (f"1\n1 nan 9 9{TAIL}", "box-not-a-number", 6),
        (f"1\n1 12,5 9 9{TAIL}", "box-not-a-number", 6),
        (f"1\n1 n/a 9 9{TAIL}", "box-not-a-number", 6),
        ("1\n1 1 9 9 0 x 0 0 0 0\n", "box-not-a-number", 6),
        (f"1\n20 20 -9 9{TAIL}", "box-inverted", 6),
        (f"1\n0 0 0 0{TAIL}", "box-empty", 6),
        pytest.param(f"1\n{'1 ' * 600_000}\n", "limit-exceeded", 6, id="long-line"),
    ],
)
def test_a_bad_entry_costs_only_itself(tmp_path, entry, rule, line):
    report, copy = cleaned(tmp_path, f"{FIRST}a/2.jpg\n{entry}{LAST}")
    assert [(f.rule, f.record, f.line) for f in report.findings] == [(rule, "a/2.jpg", line)]
    assert copy == (FIRST + LAST).encode()


def test_rows_before_the_first_path_are_withheld(tmp_path):
    report, copy = cleaned(tmp_path, f"1\n1 1 9 9{TAIL}{FIRST}")
    assert (found(report), copy) == ([("annotation-unreadable", f"{INDEX}:1")], FIRST.encode())


@pytest.mark.parametrize("placeholder", ["", f"0 0 0 0{TAIL}"])
def test_a_count_of_zero_is_a_background(tmp_path, placeholder):
    text = f"{FIRST}a/2.jpg\n0\n{placeholder}{LAST}"
    report, copy = cleaned(tmp_path, text)
    assert ([f.rule for f in report.findings], report.boxes) == (["record-empty"], 2)
    assert copy == text.encode()


def test_the_placeholder_is_reported_on_request(tmp_path):
    text = f"{FIRST}a/2.jpg\n0\n0 0 0 0{TAIL}{LAST}"
    report, copy = cleaned(tmp_path, text, error=["placeholder-row"])
    assert (found(report), copy) == ([("placeholder-row", "a/2.jpg")], (FIRST + LAST).encode())


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_dropping_a_row_lowers_the_count_and_nothing_else(tmp_path, ending):
    text = f"{FIRST}a/2.jpg\n2 \n5 5 0 9{TAIL}1e1 +7 9.50 9{TAIL}{LAST}"
    _, copy = cleaned(tmp_path, text.replace("\n", ending))
    expected = f"{FIRST}a/2.jpg\n1 \n1e1 +7 9.50 9{TAIL}{LAST}"
    assert copy == expected.replace("\n", ending).encode()
    changes = json_lines(tmp_path / "out" / "changes.jsonl")
    assert [(c["action"], c["line"]) for c in changes] == [("drop-box", 6), ("set-count", 5)]


def test_a_row_is_dropped_where_counts_are_ignored(tmp_path):
    text = f"{FIRST}a/2.jpg\n5 5 0 9{TAIL}5 5 9 9{TAIL}"
    _, copy = cleaned(tmp_path, text, ignore=["count-mismatch"])
    assert copy == f"{FIRST}a/2.jpg\n5 5 9 9{TAIL}".encode()


def test_a_clip_keeps_the_landmarks(tmp_path):
    landmarks = " 11.50 12.0 0.0" * 4 + " -1.0 -1.0 -1.0 0.82\n"
    text = f"# a/my face.jpg\n-4 2.0 30 40{landmarks}# a/2.jpg\n1 2 3 4\n"
    report, copy = cleaned(tmp_path, text, "train/label.txt")
    assert found(report) == [("box-overhang", "a/my face.jpg")]
    assert copy == text.replace("-4 2.0 30", "0 2.0 26").encode()


def test_a_header_that_lost_its_mark_does_not_join_the_entry_before(tmp_path):
    good = "# a/1.jpg\n1 2 30 40\n# a/3.jpg\n1 2 30 40\n"
    report, copy = cleaned(tmp_path, f"{good}a/2.jpg\n1 2 3 4\n", "train/label.txt")
    assert (found(report), copy) == ([("annotation-unreadable", "a/2.jpg")], good.encode())


def test_scrfd_rows_are_corners_and_its_header_a_size(tmp_path):
    save(tmp_path / "in/train/images/1.jpg", scene(1).image)
    save(tmp_path / "in/train/labelv2.txt", "# 1.jpg 0 0\n300.0 200.0 310.0 230.0 1\n")
    assert found(clean(tmp_path / "in", tmp_path / "out")) == [("size-invalid", "1.jpg")]
    copy = (tmp_path / "out/train/labelv2.txt").read_bytes()
    assert copy == b"# 1.jpg 320 240\n300.0 200.0 310.0 230.0 1\n"


@pytest.mark.parametrize("encoding", ["utf-16", "gbk", "utf-8-sig"])
def test_other_encodings_become_utf8(tmp_path, encoding):
    text = f"会议室里的人脸/第一张训练图片.jpg\n2\n1 1 0 9{TAIL}1 1 9 9{TAIL}"
    report, copy = cleaned(tmp_path, text.encode(encoding), error=["annotation-encoding"])
    assert found(report) == [
        ("annotation-encoding", None),
        ("box-empty", "会议室里的人脸/第一张训练图片.jpg"),
    ]
    assert copy == f"会议室里的人脸/第一张训练图片.jpg\n1\n1 1 9 9{TAIL}".encode()


@pytest.mark.parametrize(
    ("old", "new"), [("\na/9", "\n\na/9"), ("5 6", "5\t6"), ("5 6", "5  6"), ("a/9", "a\\9")]
)
def test_a_spelling_that_loaders_trip_on_is_said_once_and_can_be_mended(tmp_path, old, new):
    text = (FIRST + LAST).replace(old, new)
    report, copy = cleaned(tmp_path, text, error=["annotation-dialect"])
    assert (found(report), report.boxes) == ([("annotation-dialect", None)], 2)
    assert copy.split() == (FIRST + LAST).encode().split()


@pytest.mark.parametrize("text", ["", "\0" * 50, "version https://git-lfs.github.com/spec/v1\n"])
def test_a_file_with_no_entry_stops_clean(tmp_path, text):
    save(tmp_path / "in" / INDEX, text)
    assert found(scan(tmp_path / "in")) == [("annotation-unreadable", None)]
    with pytest.raises(dsclean.CleanRefusedError):
        clean(tmp_path / "in", tmp_path / "out")


def test_an_endless_entry_is_past_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(chunks, "ENTRY_CHARACTERS", 100)
    save(tmp_path / INDEX, FIRST + f"1 1 9 9{TAIL}" * 60_000)
    assert found(scan(tmp_path, images="none")) == [("limit-exceeded", None)]


def test_only_a_changed_file_makes_its_mat_stale(tmp_path):
    wider.write(tmp_path / "in", [scene(0), scene(1), scene(2, "val")])
    replace_in(tmp_path / "in" / INDEX, "0001.jpg\n3", "0001.jpg\n4")
    for split in ("train", "val"):
        save(tmp_path / f"in/wider_face_split/wider_face_{split}.mat", "MATLAB")
    clean(tmp_path / "in", tmp_path / "out")
    mats = [name for name in contents(tmp_path / "out") if name.endswith(".mat")]
    assert mats == ["wider_face_split/wider_face_val.mat"]


@given(
    st.lists(st.lists(st.booleans(), min_size=1, max_size=4), min_size=1, max_size=30),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.integers(7, 200),
)
def test_the_copy_is_the_file_without_its_empty_rows(tmp_path_factory, entries, ending, block):
    def text(keep_empty):
        lines = []
        for name, sound in enumerate(entries):
            rows = [f"{x} 1 {9 * ok} 9{TAIL}" for x, ok in enumerate(sound) if ok or keep_empty]
            lines += [f"a/{name}.jpg\n{len(rows)}\n", *rows] if rows else []
        return "".join([FIRST, *lines]).replace("\n", ending)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text_files, "_BLOCK", block)
        patch.setattr(chunks.chunks_of, "__defaults__", (block,))
        _, copy = cleaned(tmp_path_factory.mktemp("wider"), text(keep_empty=True))
    assert copy == text(keep_empty=False).encode()


def test_a_file_that_loses_every_entry_is_left_out(tmp_path):
    save(tmp_path / "in" / INDEX.replace("train", "val"), f"b/1.jpg\n2\n1 1 9 9{TAIL}")
    report, _ = cleaned(tmp_path, FIRST)
    assert (report.quarantined, list(contents(tmp_path / "out"))) == (["b/1.jpg"], [INDEX])
