import json
import shutil

import pytest
from generate.scenes import save, scene
from generate.sot import write_sequence
from hypothesis import given
from hypothesis import strategies as st
from support import SAMPLES, clean, contents, found, scan

from dsclean.formats.registry import FORMATS
from dsclean.rules import RULES
from dsclean.storage import Tree, open_store

GT, ROW = "train/a/groundtruth.txt", "5,5,20,20\n"
IMAGE = scene(0, size=(48, 32), objects=0).image
SCENES = [scene(n, objects=1) for n in range(4)]


@pytest.fixture
def got(tmp_path):
    for name in "ab":
        write_sequence(tmp_path / "set/train" / name, SCENES)
    save(tmp_path / "set/train/list.txt", "a\nb\n")
    return tmp_path / "set"


def frames(folder, numbers, digits=4):
    for number in numbers:
        save(folder / f"{number:0{digits}}.jpg", IMAGE)


def otb(root, name, rows, numbers, file="groundtruth_rect.txt"):
    save(root / name / file, rows)
    frames(root / name / "img", numbers)


def lasot(root, name, rows):
    folder = root / name.rpartition("-")[0] / name
    otb(folder, "", rows, range(1, 4), "groundtruth.txt")
    save(folder / "out_of_view.txt", "0,0,0")
    save(folder / "full_occlusion.txt", "0,0,1")


def cleaned(root, **options):
    """The copy's files, after checking that it has no error left."""
    clean(root, root.parent / "out", **options)
    assert scan(root.parent / "out", **options).errors == []
    return contents(root.parent / "out")


def test_the_real_lasot_annotations(corpus, tmp_path):
    report = clean(corpus / "sot/lasot", tmp_path / "out", images="none")
    assert (report.records, [(f.path, f.line) for f in report.findings]) == (
        14_534,
        [("annos/lion-5.txt", 553), ("annos/tiger-6.txt", 118)],
    )
    before, after = contents(corpus / "sot/lasot"), contents(tmp_path / "out")
    changed = sorted(path for path in before if before[path] != after[path])
    assert changed == ["annos/absent/lion-5.txt", "annos/absent/tiger-6.txt"]
    assert scan(tmp_path / "out", images="none").findings == []


@pytest.mark.parametrize(
    ("row", "rule", "becomes"),
    [
        ("5,5,-1,-1\n", "box-inverted", None),
        ("0,0,0,0\n", "box-empty", None),
        ("nan,5,9,9\n", "box-not-a-number", None),
        ("left,5,9,9\r\n", "box-not-a-number", "0,0,0,0\r\n"),
        ("5,5,9\n", "annotation-unreadable", "0,0,0,0\n"),
        ("5,5,5,5,9,5,9,5\n", "annotation-unreadable", "0,0,0,0\n"),
        ("\n", "annotation-unreadable", "0,0,0,0\n"),
    ],
)
def test_a_bad_frame_is_flagged_and_keeps_its_line(got, row, rule, becomes):
    save(got / GT, ROW * 2 + row + ROW)
    assert [(f.rule, f.record, f.line) for f in scan(got).findings] == [(rule, "a/3", 3)]
    assert cleaned(got) == contents(got) | {
        GT: (ROW * 2 + (becomes or row) + ROW).encode(),
        "train/a/absence.label": b"0\n0\n1\n0\n",
        "train/a/cover.label": b"8\n7\n0\n7\n",
    }


@pytest.mark.parametrize(
    "rows",
    ["5\t5\t9\t9\r\n" * 4, "5 5  9 9 \r" * 4, " 5, 5, 1e1, 9\n\n" * 4, "-30,900,60,60\n" * 4],
)
def test_rows_as_people_save_them(got, rows):
    save(got / GT, rows)
    assert (found(report := scan(got)), report.boxes) == ([], 8)


@pytest.mark.parametrize(
    ("damage", "rule", "record"),
    [
        (lambda a: save(a / "groundtruth.txt", ROW * 2), "count-mismatch", "a/3"),
        (lambda a: save(a / "groundtruth.txt", ROW), "count-mismatch", "a/2"),
        (lambda a: save(a / "groundtruth.txt", ROW * 9), "count-mismatch", "a/5"),
        (lambda a: save(a / "absence.label", "0\n0\n"), "count-mismatch", "a/3"),
        (lambda a: save(a / "absence.label", "0\nno\n0\n0\n"), "annotation-unreadable", "a/1"),
        (lambda a: save(a / "groundtruth.txt", ""), "annotation-unreadable", "a/1"),
        (
            lambda a: save(a / "groundtruth.txt", "5,5 5,5 9,5 9,5\n" * 4),
            "annotation-unreadable",
            "a/1",
        ),
        (
            lambda a: save(a / "groundtruth.txt", "x,y,w,h\n" + ROW * 4),
            "annotation-unreadable",
            "a/1",
        ),
        (lambda a: (a / "groundtruth.txt").unlink(), "annotation-missing", "a/1"),
        (lambda a: (a / "00000001.jpg").unlink(), "image-missing", "a/1"),
        (lambda a: [(a / f"0000000{n}.jpg").unlink() for n in (2, 3)], "image-missing", "a/2"),
        (lambda a: [path.unlink() for path in a.glob("*.jpg")], "image-missing", "a/1"),
        (lambda a: save(a / "00000002.jpg", b""), "image-corrupt", "a/2"),
    ],
)
def test_one_finding_takes_the_sequence_out_of_the_copy_and_its_list(got, damage, rule, record):
    save(got / "train/a/meta_info.ini", "[METAINFO]\n")
    damage(got / "train/a")
    kept = {path: data for path, data in contents(got).items() if path.startswith("train/b/")}
    assert (found(scan(got)), cleaned(got)) == ([(rule, record)], kept | {"train/list.txt": b"b\n"})


def test_semicolons_and_a_stray_image_are_said_once(got):
    save(got / GT, "5;5;9;9\n" * 4)
    save(got / "train/a/preview.jpg", IMAGE)
    assert found(scan(got)) == [("annotation-dialect", "a/1"), ("image-unlisted", None)]


def test_a_frame_of_another_size(got):
    save(got / "train/a/00000003.jpg", IMAGE)
    assert found(scan(got)) == [("frame-size-changes", "a/3")]


def test_a_test_sequence_has_one_row(tmp_path):
    save(tmp_path / "test/t/groundtruth.txt", ROW)
    frames(tmp_path / "test/t", range(1, 301), 8)
    assert (found(report := scan(tmp_path)), report.records, report.boxes) == ([], 300, 1)


def test_evaluation_cannot_start_from_a_masked_frame(got):
    save(got / GT, "5,5,0,0\n" + ROW * 3)
    (got / "train").rename(got / "val")
    assert scan(got).quarantined == ["a/1", "a/2", "a/3", "a/4"]


def test_lasot_with_flags_on_one_line_and_split_lists(tmp_path):
    root = tmp_path / "set"
    lasot(root, "train-1", ROW + "5,5,9,-9\n0,0,0,0\n")
    lasot(root, "cat-1", ROW * 2)
    lasot(root, "cat-2", ROW * 3)
    lasot(root, "cat-3", ROW * 3)
    for number, frame in enumerate((root / "cat/cat-3").rglob("*.jpg")):
        save(frame, scene(50 + number).image)
    save(root / "training_set.txt", "cat-1\ncat-2\ncat-3\nnot-downloaded-1\n")
    save(root / "testing_set.txt", "train-1\ncat-2\n")
    assert found(scan(root)) == [
        ("box-inverted", "train-1/2"),
        ("count-mismatch", "cat-1/3"),
        ("split-leak", "cat-1/1"),  # its frames are those of train-1, said once
        ("split-leak", "cat-2/1"),
    ]
    copy = cleaned(root, images="header", error=["split-leak"])
    assert copy["train/train-1/out_of_view.txt"] == b"0,1,0"
    assert copy["training_set.txt"] == b"cat-3\nnot-downloaded-1\n"
    assert "cat/cat-2/groundtruth.txt" in copy


def test_otb_as_it_is_published(tmp_path):
    otb(tmp_path, "David", ROW * 471, range(1, 771))
    otb(tmp_path, "Football1", ROW * 74, range(1, 82))
    otb(tmp_path, "BlurCar1", ROW * 3, range(247, 250))
    otb(tmp_path, "Human4", "", range(1, 4), "groundtruth_rect.1.txt")
    save(tmp_path / "Human4/groundtruth_rect.2.txt", ROW * 3)
    assert scan(tmp_path, images="header").findings == []
    save(tmp_path / "David/groundtruth_rect.txt", ROW + "5,5,-9,9\n" + ROW * 469)
    assert found(scan(tmp_path, images="header")) == [("box-inverted", "David/301")]


def test_one_of_two_targets_leaves_without_the_frames(tmp_path):
    root = tmp_path / "set"
    otb(root, "Jogging", ROW + "5,5,-9,9\n", (1, 2), "groundtruth_rect.1.txt")
    save(root / "Jogging/groundtruth_rect.2.txt", ROW * 2)
    assert found(scan(root)) == [("box-inverted", "Jogging.1/2")]
    assert contents(root).keys() - cleaned(root).keys() == {"Jogging/groundtruth_rect.1.txt"}


def test_with_no_flags_a_row_of_zeros_is_an_absent_target(tmp_path):
    otb(tmp_path, "a", ROW + "0,0,0,0\n" * 2, (1, 2, 3))
    otb(tmp_path, "b", "0,0,0,0\n" + ROW, (1, 2))
    assert [(f.severity, f.record) for f in scan(tmp_path).findings] == [
        ("error", "b/1"),
        ("warning", "a/2"),
    ]


def test_vot_corners(tmp_path):
    save(tmp_path / "ants/sequence", "channels.color=color/%08d.jpg\n")
    rows = "5,9,9,5,13,9,9,13\n" + "nan," * 7 + "nan\n" + "5,5,5,9,5,9,5,5\n"
    save(tmp_path / "ants/groundtruth.txt", rows)
    frames(tmp_path / "ants/color", (1, 2, 3), 8)
    assert found(scan(tmp_path)) == [("box-empty", "ants/3")]


def test_uav123(tmp_path):
    for name in ("bike1", "bird1_1"):
        save(tmp_path / f"anno/UAV123/{name}.txt", ROW + "NaN,NaN,NaN,NaN\n")
        save(tmp_path / f"anno/UAV123/att/{name}.txt", "0,1,0,0,1,1,0,0,0,1,1,1\n")
    frames(tmp_path / "data_seq/UAV123/bike1", (1, 2), 6)
    frames(tmp_path / "data_seq/UAV123/bird1", (1, 2, 3, 4), 6)
    report = scan(tmp_path)
    assert (report.records, report.findings, "(bird1_1)" in report.skipped[0]) == (4, [], True)


def test_toolkit_annotations_with_frames_elsewhere(tmp_path):
    save(tmp_path / "kit/annos/cat-1.txt", ROW * 2)
    save(tmp_path / "kit/annos/absent/cat-1.txt", "0\n0\n")
    frames(tmp_path / "frames/cat/cat-1/img", (1, 2), 8)
    assert found(scan(tmp_path / "kit")) == [("dataset-layout", None)]
    assert found(scan(tmp_path / "kit", image_root=tmp_path / "frames")) == []


def test_a_lone_file_takes_its_flags_along(got, tmp_path):
    save(got / GT, ROW * 3 + "5,5,0,9\n")
    assert clean(got / GT, tmp_path / "out").records == 4
    assert contents(tmp_path / "out") == {
        "groundtruth.txt": (got / GT).read_bytes(),
        "absence.label": b"0\n0\n0\n1\n",
        "cover.label": b"8\n7\n8\n0\n",
    }


def test_a_negative_size_is_turned_round_on_request(got):
    save(got / GT, ROW * 3 + "25.0\t5.0\t-20\t9.50\n")
    save(got.parent / "dsclean.toml", "[rules.box-inverted]\nswap-negative = true\n")
    copy = cleaned(got, config=got.parent / "dsclean.toml")
    assert copy == contents(got) | {GT: (ROW * 3 + "5\t5.0\t20\t9.50\n").encode()}


@pytest.mark.parametrize("path", [GT, "train/a/absence.label", "train/list.txt"])
def test_utf_16_is_said_and_mended(got, path):
    good = contents(got)
    save(got / path, good[path].decode().encode("utf-16"))
    assert (found(scan(got)), cleaned(got)) == ([("annotation-encoding", None)], good)


def test_every_rule_can_be_an_error(tmp_path):
    shutil.copytree(SAMPLES / "sot", tmp_path / "set")
    assert cleaned(tmp_path / "set", error=list(RULES))["train/list.txt"] == b"ball\ncrate\n"


def test_which_files_belong_to_a_sequence(got):
    save(got / "slam/groundtruth.txt", "# time tx ty tz qx qy qz qw\n" + "1 2 3 4 5 6 7 8\n" * 3)
    save(got / "annos/0001.txt", ROW)
    save(got / GT, b"\xff\x00broken")
    ours = [GT, "train/a/cover.label", "train/a/00000009.jpg"]
    others = ["slam/groundtruth.txt", "annos/0001.txt", "logo.png", "train/a/notes.txt"]
    tree = Tree(open_store(str(got)))
    assert [FORMATS["sot"].locate(tree, path) for path in ours] == [("train/a", False)] * 3
    assert [FORMATS["sot"].locate(tree, path) for path in others] == [None] * 4
    assert (FORMATS["sot"].locate(tree, "train/list.txt"), tree.walked) == (("train", True), [])


def test_no_other_sample_is_taken_for_one():
    trees = {name: Tree(open_store(str(SAMPLES / name))) for name in FORMATS}
    assert [name for name, tree in trees.items() if FORMATS["sot"].detect(tree)] == ["sot"]


VALUES = st.sampled_from(["5", "20", "0", "-1", "nan", "inf", "1e1", "x", "", " 2 "])


@given(st.lists(st.lists(VALUES, min_size=3, max_size=5).map(",".join), min_size=2, max_size=2))
def test_any_rows_clean_to_a_sound_copy_with_as_many_lines(tmp_path_factory, rows):
    root = tmp_path_factory.mktemp("sot") / "set"
    write_sequence(root / "train/a", SCENES)
    save(root / GT, f"{ROW}{rows[0]}\n{ROW}{rows[1]}\n")
    assert cleaned(root, images="header")[GT].count(b"\n") == 4


@pytest.mark.parametrize(
    ("path", "content", "expected"),
    [
        (GT, ROW * 3 + "5,5,-9,9\n", ("box-inverted", "a/4")),
        (GT, None, ("annotation-missing", "a/1")),
        ("train/a/cover.label", "8\n", ("count-mismatch", "a/2")),
        ("train/a/00000002.jpg", None, ("image-missing", "a/2")),
        ("train/a/00000004.jpg", None, ("count-mismatch", "a/4")),
        ("train/list.txt", "a\nb\nlost\n", ("annotation-missing", "lost/1")),
    ],
)
def test_the_hook_checks_what_a_file_touches(got, cli, monkeypatch, path, content, expected):
    save(got / "train/b/groundtruth.txt", ROW)
    (got / path).unlink()
    save(got / path, content)
    monkeypatch.chdir(got)
    code, out, _ = cli("hook", path, "--output-format", "json")
    assert (code, [(f["rule"], f["record"]) for f in json.loads(out)["findings"]]) == (
        1,
        [expected],
    )
