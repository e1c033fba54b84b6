import json
import shutil

import pytest
from generate.mot import write_sequence
from generate.scenes import save, scene, truncated
from hypothesis import given
from hypothesis import strategies as st
from support import SAMPLES, clean, contents, found, json_lines, replace_in, scan

import dsclean
from dsclean.formats.registry import FORMATS
from dsclean.rules import RULES
from dsclean.storage import Tree, open_store

GT, INFO = "train/a/gt/gt.txt", "train/a/seqinfo.ini"
SCENES = {name: [scene(seed + n) for n in range(5)] for name, seed in (("a", 0), ("b", 5))}


@pytest.fixture
def root(tmp_path):
    for name, scenes in SCENES.items():
        write_sequence(tmp_path / "set/train" / name, scenes)
    save(tmp_path / "set/seqmaps/train.txt", "name\r\na\r\nb\r\n")
    return tmp_path / "set"


def cleaned(root, **options):
    """The copy's files, after checking that it has no error left."""
    clean(root, root.parent / "out", **options)
    assert scan(root.parent / "out", **options).errors == []
    return contents(root.parent / "out")


def without_a(root):
    kept = {path: data for path, data in contents(root).items() if not path.startswith("train/a/")}
    return kept | {"seqmaps/train.txt": b"name\r\nb\r\n"}


def test_the_real_tud_sequences(corpus):
    report = scan(corpus / "mot/tud", images="none")
    assert (report.format, report.records, report.boxes, found(report)) == ("mot", 250, 1515, [])
    assert found(scan(corpus / "mot/tud")) == [("dataset-layout", None)]


def test_boxes_may_leave_the_frame_and_flagged_rows_are_not_checked(root):
    save(root / GT, "1,1,-50,200,90,300,1,1,1\n1,2,900,900,9,9,1,1,1\n2,1,5,5,1,3,0,8,1\n")
    assert (found(scan(root)), cleaned(root)) == ([], contents(root))


@pytest.mark.parametrize(
    ("row", "rule", "becomes"),
    [
        ("2,1,9,9,20,20,1,1,1\r\n", "id-duplicate", ""),
        ("2,1,9,9,20,20,0,1,1\r\n", "id-duplicate", ""),
        ("2,2,9,9,-20,20,1,1,1\r\n", "box-inverted", ""),
        ("2,2,nan,9,20,20,1,1,1\r\n", "box-not-a-number", ""),
        ("2,2,left,9,20,20,0,1,1\r\n", "annotation-unreadable", ""),
        ("2,2,9,9\r\n", "annotation-unreadable", ""),
        ("2,2,9,5,9,20,20,1,1,1\r\n", "annotation-unreadable", ""),
    ],
)
def test_a_bad_row_masks_its_frame_alone(root, row, rule, becomes):
    start, end = "1,1,5,5,20,20,1,1,1\r\n2, 1, 5.0, 5, 20, 20, {}, 1, 1\r\n", "3,1,5,5,20,20,1,1,1"
    save(root / GT, start.format(1) + row + end)
    assert [(f.rule, f.record, f.line) for f in scan(root).findings] == [(rule, "a/2", 3)]
    assert cleaned(root) == contents(root) | {GT: (start.format(0) + becomes + end).encode()}


@pytest.mark.parametrize(
    ("rows", "rule", "record"),
    [
        ("6,1,5,5,9,9,1,1,1\n7,1,5,5,9,9,1,1,1\n7,2,5,5,9,9,1,1,1\n", "id-dangling", "a/6"),
        ("0,1,5,5,9,9,1,1,1\n", "id-dangling", "a/0"),
        ("frame,id,x,y,w,h,flag,class,seen\n", "annotation-unreadable", "a/line-16"),
        ("2,9,5,5,0,9,1,1,1\n", "box-empty", "a/2"),
        (None, "id-duplicate", "a/1"),
    ],
)
def test_rows_that_hold_nothing_just_go(root, rows, rule, record):
    good = contents(root)
    rows = rows.encode() if rows else good[GT].splitlines(keepends=True)[0]
    save(root / GT, good[GT] + rows)
    assert (found(scan(root)), cleaned(root)) == ([(rule, record)], good)
    logged = json_lines(root.parent / "out/changes.jsonl")
    assert [entry["line"] for entry in logged] == list(range(16, 16 + rows.count(b"\n")))


def test_without_seqinfo_the_images_say_where_the_end_is(root):
    (root / INFO).unlink()
    (root / "train/a/img1/000005.jpg").unlink()
    assert found(scan(root)) == [("id-dangling", "a/5")]


@pytest.mark.parametrize(
    ("old", "new", "rule"),
    [
        ("imWidth=320\nimHeight=240", "imWidth=240\nimHeight=320", "size-mismatch"),
        ("imWidth=320", "imWidth=0", "size-invalid"),
        ("seqLength=5", "seqLength=3", "count-mismatch"),
        ("seqLength=5", "seqLength=", "annotation-unreadable"),
    ],
)
def test_seqinfo_is_repaired_from_the_frames(root, old, new, rule):
    save(root / GT, "5,1,5,5,20,20,1,1,1\n")
    good = contents(root)
    replace_in(root / INFO, old, new)
    assert [(f.rule, f.path) for f in scan(root).findings] == [(rule, INFO)]
    assert cleaned(root) == good


@pytest.mark.parametrize(
    ("damage", "rule", "record"),
    [
        (lambda a: replace_in(a / "seqinfo.ini", "=320", "=1920"), "size-mismatch", "a/1"),
        (lambda a: replace_in(a / "seqinfo.ini", "th=5", "th=500"), "count-mismatch", "a/1"),
        (lambda a: replace_in(a / "seqinfo.ini", "th=5", "th=5000000"), "limit-exceeded", "a/1"),
        (lambda a: shutil.rmtree(a / "img1"), "image-missing", "a/1"),
        (lambda a: (a / "img1/000003.jpg").unlink(), "image-missing", "a/3"),
        (lambda a: [(a / f"img1/00000{n}.jpg").unlink() for n in (4, 5)], "image-missing", "a/4"),
        (lambda a: save(a / "img1/000002.jpg", truncated(scene(1).image)), "image-corrupt", "a/2"),
        (lambda a: shutil.rmtree(a / "gt"), "annotation-missing", "a/1"),
        (lambda a: save(a / "gt/gt.txt", "a b c\n" * 9), "annotation-unreadable", "a/1"),
        (lambda a: save(a / "gt/gt.txt", "2,1,5,5,-9,9\n"), "box-inverted", "a/2"),
        (lambda a: save(a / "gt/gt.txt", "0,1,5,5,9,9,1,1,1\n"), "id-dangling", "a/0"),
    ],
)
def test_one_finding_takes_the_sequence_out_of_the_copy_and_its_seqmap(root, damage, rule, record):
    save(root / "train/a/det/det.txt", "1,-1,5,5,9,9,0.5\n")
    damage(root / "train/a")
    assert (found(scan(root)), cleaned(root)) == ([(rule, record)], without_a(root))
    assert not (root.parent / "out/train/a").exists()


def test_a_frame_of_another_size(root):
    save(root / "train/a/img1/000001.jpg", scene(0, size=(300, 200)).image)
    assert found(scan(root)) == [("frame-size-changes", "a/1")]
    assert cleaned(root, error=["frame-size-changes"]) == without_a(root)


@pytest.mark.parametrize("last", ["000000", "000010"])
def test_images_may_count_from_elsewhere(root, last):
    frames = root / "train/a/img1"
    for n, path in enumerate(sorted(frames.iterdir())):
        path.rename(frames / f"frame_{int(last) + n:06d}.jpg")
    assert (found(report := scan(root)), report.records) == ([], 10)


def test_test_sequences_have_only_their_frames_checked(root):
    write_sequence(root / "test/c", [scene(20), scene(21)])
    shutil.rmtree(root / "test/c/gt")
    assert (found(report := scan(root)), report.records) == ([], 12)
    save(root / "test/c/img1/000002.jpg", b"")
    assert found(scan(root)) == [("image-corrupt", "c/2")]


def test_a_bare_file_with_ten_columns(tmp_path):
    save(tmp_path / "s/gt.txt", "1,1,5,5,9,9,1,-1,-1,-1\n9000000000,1,5,5,-9,9,1,-1,-1,-1\n")
    report = clean(tmp_path / "s/gt.txt", tmp_path / "out", images="none")
    assert found(report) == [("box-inverted", "s/9000000000")]
    assert contents(tmp_path / "out") == {"gt.txt": b"1,1,5,5,9,9,1,-1,-1,-1\n"}


def test_frames_kept_elsewhere(root, tmp_path):
    for name in "ab":
        shutil.move(root / "train" / name / "img1", tmp_path / "frames/train" / name / "img1")
    assert found(scan(root)) == [("dataset-layout", None)]
    assert found(scan(root, image_root=tmp_path / "frames")) == []


def test_classes_are_held_against_labels_txt(root):
    save(root / "train/a/gt/labels.txt", "ball\ncrate\n")
    save(root / GT, "1,1,5,5,9,9,1,1,1\n2,1,5,5,9,9,1,3,1\n")
    assert found(scan(root)) == [("label-unknown", "a/2")]
    (root / "train/b/gt/labels.txt").write_text("a\nb\nc\n")
    save(root.parent / "dsclean.toml", '[rename]\n"class 3" = "crate"\n')
    copy = cleaned(root, config=root.parent / "dsclean.toml")
    assert copy[GT] == b"1,1,5,5,9,9,1,1,1\n2,1,5,5,9,9,1,2,1\n"


def test_a_name_is_never_written_where_a_number_is_due(root):
    save(root.parent / "dsclean.toml", '[rename]\n"class 3" = "kite"\n')
    with pytest.raises(dsclean.DscleanError, match="classes as numbers"):
        clean(root, root.parent / "out", config=root.parent / "dsclean.toml")


def test_halves_cut_from_a_changed_file_are_left_out(root):
    save(root / "train/a/gt/gt_val_half.txt", "1,1,5,5,-9,9,1,1,1\n")
    save(root / GT, "1,1,5,5,-9,9,1,1,1\n")
    assert contents(root).keys() - cleaned(root).keys() == {"train/a/gt/gt_val_half.txt"}


def test_a_seqmap_that_names_a_lost_sequence(root):
    good = contents(root) | {"seqmaps/other-train.txt": b"name\nx\ny\n"}
    save(root / "seqmaps/other-train.txt", "name\nx\ny\n")
    save(root / "seqmaps/train.txt", "name\r\na\r\nlost\r\nb\r\n")
    assert (found(scan(root)), cleaned(root)) == ([("annotation-missing", "lost/1")], good)


@pytest.mark.parametrize("path", [GT, INFO, "seqmaps/train.txt"])
def test_utf_16_is_said_and_mended(root, path):
    good = contents(root)
    save(root / path, good[path].decode().encode("utf-16"))
    assert (found(scan(root)), cleaned(root)) == ([("annotation-encoding", None)], good)


def test_every_rule_can_be_an_error(tmp_path):
    shutil.copytree(SAMPLES / "mot", tmp_path / "set")
    assert "train/field/gt/gt.txt" in cleaned(tmp_path / "set", error=list(RULES))


def test_which_files_belong_to_a_sequence(root):
    save(root / "words/gt.txt", "1.png hello\n2.png world\n")
    (root / "train/a/img1/000002.jpg").unlink()
    save(root / GT, b"\xff\x00broken")
    ours = [GT, INFO, "train/a/img1/000002.jpg"]
    others = ["words/gt.txt", "logo.png", "train/a/notes.txt", "pom.xml"]
    tree = Tree(open_store(str(root)))
    assert [FORMATS["mot"].locate(tree, path) for path in ours] == [("train/a", False)] * 3
    assert [FORMATS["mot"].locate(tree, path) for path in others] == [None] * 4
    assert (FORMATS["mot"].locate(tree, "seqmaps/train.txt"), tree.walked) == (("", True), [])


def test_no_other_sample_is_taken_for_one():
    trees = {name: Tree(open_store(str(SAMPLES / name))) for name in FORMATS}
    assert [name for name, tree in trees.items() if FORMATS["mot"].detect(tree)] == ["mot"]


VALUES = st.sampled_from(["1", "2", "3", "7", "0", "-1", "20", "nan", "1e1", "x", "", " 2 "])


@given(st.lists(st.lists(VALUES, min_size=8, max_size=10).map(",".join), max_size=6))
def test_any_rows_clean_to_a_sound_copy(tmp_path_factory, rows):
    root = tmp_path_factory.mktemp("mot") / "set"
    for name, scenes in SCENES.items():
        write_sequence(root / "train" / name, scenes)
    save(root / GT, (root / GT).read_text() + "\n".join(rows))
    assert cleaned(root, images="header").keys() == contents(root).keys()


def test_an_empty_gt_is_said(root):
    save(root / GT, "\n")
    assert [(f.severity, f.record) for f in scan(root).findings] == [("warning", "a/1")]


@pytest.mark.parametrize(
    ("path", "content", "expected"),
    [
        (GT, "2,1,5,5,-9,9,1,1,1\n", ("box-inverted", "a/2")),
        (GT, None, ("annotation-missing", "a/1")),
        (INFO, "[Sequence]\nseqLength=2\n", ("count-mismatch", None)),
        ("train/a/img1/000003.jpg", None, ("image-missing", "a/3")),
        ("seqmaps/train.txt", "name\na\nb\nlost\n", ("annotation-missing", "lost/1")),
    ],
)
def test_the_hook_checks_what_a_file_touches(root, cli, monkeypatch, path, content, expected):
    save(root / "train/b/gt/gt.txt", "1,1,5,5,-9,9,1,1,1\n")
    (root / path).unlink()
    save(root / path, content)
    monkeypatch.chdir(root)
    code, out, _ = cli("hook", path, "--output-format", "json")
    assert (code, [(f["rule"], f["record"]) for f in json.loads(out)["findings"]]) == (
        1,
        [expected],
    )


GOOD_ROW = "2,1,5,5,20,20,{},1,1\n"


@pytest.mark.parametrize(
    "rows",
    ["2,2,9,9,-20,20,1,1,1\n", "2,2,9,9,9,9,1,7,1\n", "2,2,9,9,9,-9,1,7,1\n2,3,9,9,0,9,1,1,1\n"],
)
def test_no_faulty_row_stays_for_a_converter_that_ignores_the_flag(root, rows):
    save(root / "train/a/gt/labels.txt", "ball\ncrate\n")
    save(root / GT, GOOD_ROW.format(1) + rows)
    assert cleaned(root)[GT].decode() == GOOD_ROW.format(0)
    log = [(c["action"], c["old"]) for c in json_lines(root.parent / "out/changes.jsonl")]
    assert log == [("mask", GOOD_ROW.format(1).strip()), *(("drop-line", r) for r in rows.split())]


def test_a_frame_loses_all_rows_if_the_writer_cannot_find_the_faulty_one(root):
    save(root / GT, "1,1,5,5,20,20,1,1,1\n" + GOOD_ROW.format(1) + "2,2,50,5,20,20,1,2,1\n")
    rules = {"label-unknown": {"refuse": ["class 2"]}}
    assert cleaned(root, rules=rules)[GT] == b"1,1,5,5,20,20,1,1,1\n"


def test_an_invalid_box_with_flag_0_is_a_warning(root):
    save(root / GT, GOOD_ROW.format(1) + "2,2,9,9,-20,20,0,1,1\n")
    assert [(f.severity, f.cause) for f in scan(root).findings] == [
        ("warning", "flagged-box-invalid")
    ]
    assert cleaned(root, error=["flagged-box-invalid"])[GT].decode() == GOOD_ROW.format(1)


@pytest.mark.parametrize("content", ["", "\0" * 90, "[Sequence]\nname=a\n", "seqLength=5\n"])
def test_an_unusable_seqinfo_is_named_and_costs_nothing(root, content):
    save(root / INFO, content)
    assert [(f.cause, f.path) for f in scan(root).findings] == [("seqinfo-unusable", INFO)]
    assert cleaned(root) == contents(root)


@pytest.mark.parametrize(
    ("name", "names", "causes"),
    [
        ("MOT20-train.txt", "MOT20-01", []),
        ("subset.txt", "a", []),
        ("val.txt", "a", []),
        ("train.txt", "a\nx\ny\nb\na", ["line-repeated", "listed-but-absent", "listed-but-absent"]),
    ],
)
def test_seqmaps_for_other_data_are_left_alone(root, name, names, causes):
    (root / "seqmaps/train.txt").unlink()
    save(root / "seqmaps" / name, f"name\n{names}\n")
    assert sorted(f.cause for f in scan(root).findings) == causes


def test_no_frame_is_masked_if_backgrounds_are_errors(root):
    rows = (f"{frame},1,5,5,{-9 if frame == 2 else 9},9,1,1,1\n" for frame in range(1, 6))
    save(root / GT, "".join(rows))
    assert cleaned(root, error=["record-empty"]) == without_a(root)
