"""What fuzzing, and reading the regular expressions, turned up. See fuzz/run.py."""

import pytest
from generate import wider, yolo
from generate.scenes import scene
from PIL import Image
from support import clean, contents, replace_in, rules_of, run_cli, scan

import dsclean
from dsclean import CleanRefusedError, UsageError
from dsclean.cleaning.in_place.journal import Run, read_journal
from dsclean.formats.siamban.chunks import Chunk, videos_in

pytestmark = pytest.mark.everywhere

XML = "Annotations/0000.xml"


# Each took from minutes to hours. In a process of its own, a relapse fails and does not hang.
@pytest.mark.parametrize(
    ("name", "path", "start", "repeated", "rule"),
    [
        ("voc", "ImageSets/Main/train.txt", "0000\na", " ", "annotation-missing"),
        ("voc", "ImageSets/Main/train.txt", "0000\na", " 1", "annotation-missing"),
        ("voc", "label_map.pbtxt", 'item { name: "', '\\"', "label-map-invalid"),
        ("voc", "label_list.txt", "item", " ", "label-unknown"),
        (
            "mot",
            "train/train-01/seqinfo.ini",
            "[Sequence]\nimHeight=9\nimWidth=9",
            " ",
            "size-invalid",
        ),
    ],
)
def test_a_long_line_does_not_make_a_pattern_backtrack(make, name, path, start, repeated, rule):
    root = make(name)
    (root / path).write_text(f"{start}{repeated * 500_000}x\n", "utf-8")
    done = run_cli("scan", root, "--jobs", 0)
    assert (done.returncode, rule in done.stdout) == (1, True)


def test_xml_that_declares_a_codec_which_yields_no_real_text(voc):
    declaration = '<?xml version="1.0" encoding="unicode_escape"?>'
    replace_in(voc / XML, "<annotation>", f"{declaration}<annotation>")
    replace_in(voc / XML, "sunny", b"\\ud800\x81")
    assert rules_of(scan(voc)) == ["annotation-encoding"]


def test_a_tag_name_that_only_libxml2_takes(voc, tmp_path):
    replace_in(voc / XML, "<size>", "<\N{GRINNING FACE}/><size>")
    replace_in(voc / XML, "<xmax>90<", "<xmax>9<")  # a repair, for which the file is spliced
    assert rules_of(clean(voc, tmp_path / "out")) == ["annotation-unreadable"]
    assert rules_of(scan(tmp_path / "out")) == []


@pytest.mark.parametrize(
    ("folder", "rule"),
    [("/\0/", "path-outside"), ("a/" * 10_000, "annotation-missing")],
    ids=["nul", "deep"],
)
def test_a_list_line_that_is_no_path(voc, folder, rule):
    line = f"{folder}a.jpg {folder}a.xml"
    replace_in(voc / "ImageSets/Main/train.txt", "0000\n", f"0000\n{line}\n")
    assert rule in rules_of(scan(voc))


PAIR = "JPEGImages/{0}.jpg Annotations/{0}.xml\n".format


@pytest.mark.parametrize(
    ("trainer", "lines", "left"),
    [
        ("torchvision", [PAIR("gone"), "x/0000.xml\n"], "0000\n"),
        ("torchvision", [PAIR("0000"), PAIR("0001")], "0000\n0001\n"),
        ("paddledet", [PAIR("0000"), "gone\n", "lost\n", "0001\n"], PAIR("0000") + PAIR("0001")),
    ],
)
def test_the_trainer_decides_how_a_list_in_imagesets_is_read(voc, tmp_path, trainer, lines, left):
    (voc / "ImageSets/Main/train.txt").write_text("".join(lines))
    clean(voc, tmp_path / "out", trainer=trainer, max_quarantine=1)
    assert scan(tmp_path / "out", trainer=trainer).ok
    assert (tmp_path / "out/ImageSets/Main/train.txt").read_text() == left


@pytest.mark.parametrize("images", ["header", "full"])
def test_a_jpeg_with_a_second_and_giant_frame_header(voc, images):
    path = voc / "JPEGImages/0001.jpg"
    head, start_of_scan, rest = path.read_bytes().partition(b"\xff\xda")
    giant = b"\xff\xc0\x00\x0b\x08\xf0\x00\xf0\x00\x01\x01\x11\x00"
    path.write_bytes(head + giant + start_of_scan + rest)
    with pytest.raises(Image.DecompressionBombError):
        Image.open(path)
    (error,) = scan(voc, images=images).errors
    assert (error.rule, "two JPEG frame headers" in error.message) == ("image-corrupt", True)


def test_a_siamban_note_in_an_unknown_encoding(make):
    root = make("siamban")
    replace_in(root / "train.json", "north", "север".encode("koi8-r"))
    assert rules_of(scan(root)) == ["annotation-encoding"]


def test_a_damaged_siamban_index_never_leaves_a_copy_that_is_not_utf8(make, tmp_path):
    root = make("siamban")
    replace_in(root / "train.json", "north", b"nor\xddth")
    replace_in(root / "train.json", '0002": {"00": {"000000": [', b'0002": {"00": {"000000": [\xb8')
    with pytest.raises(CleanRefusedError, match="not UTF-8"):
        clean(root, tmp_path / "out")


def test_a_video_name_too_long_for_the_file_system(make, tmp_path):
    root = make("siamban")
    replace_in(root / "train.json", "train/0000", "train/" + "9" * 400)
    clean(root, tmp_path / "out")
    assert scan(tmp_path / "out").ok


def test_a_binary_yolo_list_with_a_carriage_return(make):
    root = make("yolo")
    (root / "data.yaml").write_text("train: train.txt\nval: images/val\nnames: [ball, crate, kite]")
    (root / "train.txt").write_bytes(b".\0\0\0\0/\n./\r/train/0000.jpg\n")
    assert "export or copy it again" in scan(root).errors[0].message


@pytest.mark.parametrize(
    ("split", "text", "why"),
    [
        ("train", "0\n# {0}\n", "nothing left to train on"),
        ("train", "{0}\n1\n5 5 0 9 0 0 0 0 0 0\n", "nothing left to train on"),
        ("val", "1\n{0}\na/b\n", "a new error"),
        ("val", "9 9 40 40\n{0}\na/b\n{1}\n# {0}\n", "a new error"),
    ],
)
def test_a_tiny_broken_wider_file_never_leaves_an_error_in_the_copy(tmp_path, split, text, why):
    root, other = tmp_path / "set", "val" if split == "train" else "train"
    wider.write(root, [scene(0, split), scene(1, split), scene(2, other)])
    names = (f"{wider.EVENT}/000{number}.jpg" for number in (0, 1))
    wider.index_path(root, split).write_text(text.format(*names))
    with pytest.raises(CleanRefusedError, match=why):
        clean(root, tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("keys", "options"),
    [("train: images/train\nval: images/val", {"trainer": "ultralytics"}), ("val: images/val", {})],
)
def test_clean_never_empties_a_yolo_split_that_is_needed(tmp_path, keys, options):
    root = tmp_path / "set"
    yolo.write(root, [scene(0), scene(1), scene(2, "val")])
    (root / "data.yaml").write_text(f"{keys}\nnames: [ball, crate, kite]\n")
    (root / "labels/val/0002.txt").write_text("x\n")
    with pytest.raises(CleanRefusedError, match="val would have no record left"):
        clean(root, tmp_path / "out", **options)


def test_a_trainer_needs_its_wider_dialect_in_the_training_file(make):
    root = make("wider")
    wider.index_path(root, "val").write_text(f"# {wider.EVENT}/0010.jpg\n5 5 20 20\n")
    assert "dialect-not-read" in {error.cause for error in scan(root, trainer="retinaface").errors}


@pytest.mark.parametrize("content", [b"\xef\xbb\xbf", b"\0\n", b"900,1,5,5,9,9,1,1,1\n" * 2])
def test_a_mot_file_that_would_be_left_with_no_rows(make, content):
    root = make("mot")
    (root / "train/train-01/gt/gt.txt").write_bytes(content)
    assert "no-tracks" in {finding.cause for finding in scan(root, trainer="fairmot").findings}


@pytest.mark.parametrize(
    ("rows", "left"),
    [
        ("1e-320,1,33,73,54,54,1,x,*a\n99;962,53\n1,2,138,77,63,63,1,1,1\n", "only one row"),
        ("1,2,71,10,68\n900,3,14,17,54,54,1,1,1\n901,3,14,17,54,54,1,1,1\n", "no rows"),
        ("1,1,5,5,0,9,1,1,1\n2,1,5,5,0,9,1,1,1\n3,1,5,5,9,9,1,1,1\n", "only one row"),
    ],
)
def test_dropping_mot_rows_never_leaves_a_file_that_the_trainer_stops_on(
    make, tmp_path, rows, left
):
    root, options = make("mot"), {"max_quarantine": 1, "jobs": 0}
    (root / "train/train-01/gt/gt.txt").write_text(rows)
    before = contents(root)
    with pytest.raises(CleanRefusedError, match=f"train-01/gt/gt.txt .*{left}"):
        dsclean.clean(root, tmp_path / "out", trainer="fairmot", **options)
    with pytest.raises(CleanRefusedError, match=left):
        dsclean.fix(root, trainer="fairmot", **options)
    assert contents(root) == before
    dsclean.clean(root, tmp_path / "out", **options)  # with no trainer, what is left is no error
    assert scan(tmp_path / "out").ok


@pytest.mark.parametrize(("height", "remedy"), [(240, "repair"), (320, "quarantine")])
def test_half_a_frame_size_is_completed_only_if_it_is_right(make, height, remedy):
    root = make("mot")
    info = root / "train/train-01/seqinfo.ini"
    info.write_text(info.read_text().replace("imWidth=320\n", "").replace("=240", f"={height}"))
    errors = scan(root, trainer="fairmot").errors
    assert [error.remedy for error in errors if "no imWidth" in error.message] == [remedy]


def test_reader_and_writer_divide_a_damaged_siamban_index_alike():
    text = b'{"a": {"00": {"000000": [1, $],1": {"00": {"000000": [1, 2, 3, 4]}}}'
    once = list(videos_in(Chunk(0, 1, text, True)))
    assert [again for part in once for again in videos_in(part)] == once


def test_an_encoding_with_a_null_character(voc):
    with pytest.raises(UsageError, match="encoding must be"):
        scan(voc, encoding="\0")


def test_a_journal_with_infinite_permissions(tmp_path):
    (tmp_path / "journal").write_text('{"version": 1, "steps": [], "folders": {"a": 1e999}}')
    with pytest.raises(CleanRefusedError, match="infinity"):
        read_journal(Run(str(tmp_path), str(tmp_path)))
