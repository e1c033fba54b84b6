"""FairMOT's labels_with_ids."""

import pytest
from generate.scenes import save, scene
from support import clean, found, scan, tree_of

from dsclean.formats.registry import FORMATS

ROWS = "0 17 0.3 0.5 0.1 0.3\n0 -1 0.6 0.5 0.1 0.3\n0 -1 0.99 0.5 0.1 0.3\n"
FRAMES = "train/seq-01/img1"


def label(root, number):
    return root / f"labels_with_ids/{FRAMES}/{number:06d}.txt"


def lines(numbers):
    return "".join(f"MOT17/images/{FRAMES}/{number:06d}.jpg\n" for number in numbers)


@pytest.fixture
def root(tmp_path):
    root = tmp_path / "MOT17"
    for number in range(6):
        save(root / f"images/{FRAMES}/{number:06d}.jpg", scene(number).image)
        save(label(root, number), ROWS.replace("0.5", f"0.5{number}"))
    save(root / "own.train", lines(range(4)))
    save(root / "own.val", lines([4, 5]))
    return root


def test_a_sound_set_is_quiet_and_has_only_its_own_trainer(root):
    report = scan(root)
    assert (found(report), report.records, report.boxes) == ([], 6, 18)
    assert [(v.trainer, v.verdict) for v in report.trainers] == [("fairmot", "loads")]
    assert scan(root, split="val").records == 2
    assert [f.cause for f in scan(root, trainer="ultralytics").errors] == ["dialect-not-read"]


def test_each_file_leads_to_the_dataset(root):
    for path in ("own.train", f"images/{FRAMES}/000001.jpg", label(root, 1).relative_to(root)):
        path = "MOT17/" + str(path).replace("\\", "/")
        assert FORMATS["yolo"].locate(tree_of(root.parent), path).root == "MOT17"


def test_five_columns_everywhere_are_one_error(root):
    for number in range(6):
        save(label(root, number), f"0 0.3 0.5{number} 0.1 0.3\n")
    report = scan(root)
    assert [(f.cause, f.path, f.remedy) for f in report.errors] == [
        ("identity-missing", f"labels_with_ids/{FRAMES}", None)
    ]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("0 0.3 0.2 0.1 0.3", "identity-missing"),
        ("0 0.3 0.2 0.1 0.3 0.95", "row-malformed"),
        ("0 17 0.3 0.2 0.1 0.3", "track-twice"),
    ],
)
def test_a_bad_row_takes_its_frame_out_of_the_list(root, tmp_path, row, cause):
    save(label(root, 1), f"{ROWS}{row}\n")
    report = clean(root, tmp_path / "out")
    assert [(f.cause, f.line) for f in report.errors] == [(cause, 4)]
    listed = (tmp_path / "out/own.train").read_text().split()
    assert [line[-5] for line in listed] == ["0", "2", "3"]


def test_a_repair_keeps_the_identity(root, tmp_path):
    save(label(root, 1), "0 17  0.3 0.5 -0.1 0.3\n0 18 0.6 0.5 0 0\n")
    clean(root, tmp_path / "out", rules={"box-inverted": {"swap-negative": True}})
    assert label(tmp_path / "out", 1).read_text() == "0 17  0.3 0.5 0.100000 0.3\n"


def test_the_train_list_has_the_val_frames_too_where_a_half_list_exists(root):
    save(root / "own.train", lines(range(6)))
    assert {f.rule for f in scan(root).warnings} == {"split-leak"}
    save(root / "own.half", lines(range(4)))
    assert found(scan(root)) == []


def test_identities_beside_plain_labels_are_checked_as_the_report_advises(root):
    for number in range(6):
        save(root / f"labels/{FRAMES}/{number:06d}.txt", f"0 0.3 0.5{number} 0.1 0.3\n")
    assert any("labels_with_ids" in line for line in scan(root).skipped)
    report = scan(root / "labels_with_ids", image_root=root / "images")
    assert (found(report), report.boxes) == ([], 18)
