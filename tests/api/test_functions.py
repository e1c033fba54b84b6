"""dsclean inside Python programs."""

import pickle
import subprocess
import sys
from importlib import import_module

import numpy as np
import pytest
from generate.scenes import save, scene, with_orientation
from support import SAMPLES, scan, set_boxes

import dsclean


def test_the_public_names():
    assert sorted(name for name in dir(dsclean) if getattr(dsclean, name)) == [
        *("CleanRefusedError", "DatasetError", "DscleanError", "Finding", "Record", "Report"),
        *("Stats", "StorageError", "UsageError", "__version__", "check", "clean", "fix"),
        *("records", "scan", "stats", "tf_dataset", "trial", "undo_fix"),
    ]


def test_a_report_is_silent_picklable_and_readable(capfd):
    report = dsclean.scan(SAMPLES / "voc")
    assert capfd.readouterr() == ("", "")
    assert pickle.loads(pickle.dumps(report)) == report
    assert (
        repr(report)
        == "<Report voc: 9 errors, 2 warnings, 0 notes in 24 records (73 boxes), 5 quarantined>"
    )
    assert "<table" in report._repr_html_()


def test_raise_for_errors(voc):
    scan(voc).raise_for_errors()
    set_boxes(voc, 1, ("ball", 90, 10, 20, 50))
    with pytest.raises(dsclean.DatasetError, match=r"0001\.xml:12: error box-inverted") as raised:
        scan(voc).raise_for_errors()
    assert pickle.loads(pickle.dumps(raised.value)).report == scan(voc)


@pytest.mark.parametrize(
    "call",
    [
        lambda: dsclean.scan(None),
        lambda: dsclean.records("nowhere"),
        lambda: dsclean.scan(".", imges="none"),
    ],
)
def test_wrong_arguments_raise_our_own_error_at_once(call):
    with pytest.raises(dsclean.UsageError):
        call()


SCRIPTS = {
    "no main guard": "import multiprocessing as m; m.set_start_method('spawn'); work()",
    "daemonic worker": (
        "import multiprocessing as m\n"
        "if __name__ == '__main__':\n"
        "    p = m.Process(target=work, daemon=True); p.start(); p.join()"
    ),
    "thread": "import threading; threading.Thread(target=work).start()",
    "event loop, as in a notebook": "import asyncio\nasync def cell(): work()\nasyncio.run(cell())",
}


@pytest.mark.parametrize("place", SCRIPTS)
def test_it_runs_with_workers_from(voc, tmp_path, place):
    work = f"import dsclean\ndef work(): print(len(list(dsclean.records({str(voc)!r}, jobs=2))))\n"
    save(tmp_path / "train.py", work + SCRIPTS[place])
    done = subprocess.run([sys.executable, tmp_path / "train.py"], capture_output=True, text=True)
    assert (done.stdout.strip(), done.stderr) == ("12", "")


@pytest.mark.parametrize("name", ["voc", "coco", "yolo", "tfrecord", "wider"])
@pytest.mark.parametrize("images", ["full", "none"])
def test_records_are_in_pixels_whatever_the_format(tmp_path, name, images):
    scenes = [scene(n) for n in range(3)]
    import_module(f"generate.{name}").write(tmp_path, scenes)
    records = pickle.loads(pickle.dumps(list(dsclean.records(tmp_path, images=images, jobs=0))))
    for record, one in zip(records, scenes, strict=True):
        np.testing.assert_allclose(record.boxes, [box[1:] for box in one.boxes], atol=0.01)
        assert (record.image_bytes(), record.image().size) == (one.image, one.size)
        assert name == "wider" or (record.size, record.labels) == (
            one.size,
            [box[0] for box in one.boxes],
        )


def test_a_records_image_is_in_the_frame_of_its_boxes(voc):
    for number, size in ((0, (240, 320)), (1, (320, 240))):
        set_boxes(voc, number, ("ball", 5, 5, 50, 50), size=size)
        save(voc / f"JPEGImages/000{number}.jpg", with_orientation(scene(number).image, 6))
    sizes = [(record.size, record.image().size) for record in dsclean.records(voc, jobs=0)]
    assert sizes[:2] == [((240, 320),) * 2, ((320, 240),) * 2]


def test_records_refuses_what_clean_would(voc):
    for image in (voc / "JPEGImages").iterdir():
        image.unlink()
    with pytest.raises(dsclean.DatasetError, match="dataset-layout"):
        dsclean.records(voc, jobs=0)


class Tensor:
    """What `check` relies on in a PyTorch tensor."""

    def __init__(self, rows):
        self.shape, self.tolist = (len(rows), 4), lambda: rows


@pytest.mark.parametrize(
    "container", [list, np.array, np.float32, Tensor, lambda rows: list(np.float32(rows))]
)
@pytest.mark.parametrize("normalized", [False, True])
@pytest.mark.parametrize("box_format", ["xyxy", "xywh", "cxcywh"])
def test_check_gives_the_same_findings_in_every_form(container, normalized, box_format):
    corners = np.array(
        [
            [0, 0, 640, 480],
            [90, 10, 20, 50],
            [5, 5, 5, 9],
            [600, 5, 660, 50],
            [700, 5, 800, 9],
            [np.nan, 1, 2, 3],
        ]
    )
    low, high = np.hsplit(corners / ([640, 480] * 2 if normalized else 1), 2)
    rows = np.hstack(
        {"xyxy": (low, high), "xywh": (low, high - low), "cxcywh": ((low + high) / 2, high - low)}[
            box_format
        ]
    )
    findings = dsclean.check(
        boxes=container(rows.tolist()),
        size=(640, 480),
        box_format=box_format,
        normalized=normalized,
    )
    assert sorted((finding.message[:5], finding.rule) for finding in findings) == [
        ("box 1", "box-inverted"),
        ("box 2", "box-empty"),
        ("box 3", "box-overhang"),
        ("box 4", "box-outside"),
        ("box 5", "box-not-a-number"),
    ]


@pytest.mark.parametrize(
    ("boxes", "options", "rules"),
    [
        ([], {}, []),
        (np.zeros((0, 4)), {}, []),
        ([[None, "x", 5, 10**400]], {}, ["box-not-a-number"]),
        ([[1, 1, 5, 5]], {"size": (0, 480)}, ["size-invalid"]),
        ([[1, 1, 5, 5]], {"size": np.array([47081, 47081])}, ["image-too-large"]),
        ([[1, 1, 5, 5]] * 2, {}, ["box-duplicate"]),
        ([[1, 1, 5, 5]] * 2, {"labels": np.array([1, 2])}, []),
        ([[1, 1, 2, 5]], {"error": ["box-tiny"]}, ["box-tiny"]),
    ],
)
def test_check_makes_findings_of_bad_values(boxes, options, rules):
    assert [
        finding.rule for finding in dsclean.check(boxes, **{"size": (640, 480), **options})
    ] == rules


@pytest.mark.parametrize(
    ("boxes", "options", "expected"),
    [
        (np.zeros((3, 5)), {}, r"\(N, 4\).*\(3, 5\)"),
        (np.zeros((2, 4, 4)), {}, r"\(N, 4\)"),
        ([1, 2, 3, 4], {}, r"\(N, 4\)"),
        ([[1, 2, 3, 4], [1, 2]], {}, r"\(N, 4\)"),
        (["1234"], {}, r"\(N, 4\)"),
        (None, {}, r"\(N, 4\)"),
        ([], {"box_format": "yxyx"}, "xyxy, xywh or cxcywh"),
        ([], {"size": (480, 640, 3)}, r"\(width, height\)"),
        ([], {"labels": ["a"]}, "a label for each"),
    ],
)
def test_check_says_what_it_expected(boxes, options, expected):
    with pytest.raises(dsclean.UsageError, match=expected):
        dsclean.check(boxes, **options)


def test_records_never_yields_what_was_not_checked(voc):
    save(voc / "JPEGImages/0050.jpg", scene(50).image)
    save(voc / "ImageSets/Main/test.txt", "0050\n")
    assert len(list(dsclean.records(voc, jobs=0))) == 12
    records = dsclean.records(voc, jobs=0)
    set_boxes(voc, 9, *scene(9).boxes, ("ball", "nan", 1, 2, 3))
    with pytest.raises(dsclean.StorageError, match=r"0009\.xml changed"):
        list(records)
