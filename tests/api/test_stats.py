"""`dsclean.stats` and `dsclean stats`."""

import json
import pickle
import statistics
import subprocess
import sys
from collections import Counter

import lxml.html
import pytest
from generate import voc as voc_writer
from generate.scenes import save, scene, truncated
from support import SAMPLES, scan, set_boxes, validate

import dsclean
from dsclean.formats.registry import FORMATS


def stats_of(path, **options):
    (dataset,) = dsclean.stats(path, jobs=0, **options).datasets
    return dataset


@pytest.mark.parametrize("name", FORMATS)
def test_totals_are_those_of_scan_and_the_json_fits_its_schema(name, cli):
    code, out, _ = cli("stats", SAMPLES / name, "--output-format", "json", "--jobs", 0)
    document, report = json.loads(out), scan(SAMPLES / name)
    validate(document, "stats")
    assert code == 0
    assert document == dsclean.stats(SAMPLES / name, jobs=0).to_dict()
    (dataset,) = document["datasets"]
    assert (dataset["records"], dataset["boxes"]) == (report.records, report.boxes)
    assert sum(own["boxes"] for own in dataset["classes"].values()) == report.boxes
    assert cli("stats", SAMPLES / name, "--jobs", 0)[1].startswith(FORMATS[name].title)


@pytest.mark.parametrize("name", ["voc", "coco", "yolo", "tfrecord"])
def test_numbers_are_those_of_the_drawn_scenes(name, make):
    scenes = [scene(n, "train" if n < 3 else "val") for n in range(4)]
    sides = [box[3] - box[1] for one in scenes for box in one.boxes]
    dataset = stats_of(make(name))
    assert [own.records for own in dataset.splits.values()] == [3, 1]
    assert {label: own.boxes for label, own in dataset.classes.items()} == Counter(
        box[0] for one in scenes for box in one.boxes
    )
    found = dataset.box_sizes.shorter_side
    assert (found.min, found.median, found.max) == (
        min(sides),
        statistics.median(sides),
        max(sides),
    )
    assert found.mean == pytest.approx(statistics.mean(sides), abs=0.001)
    assert [(s.width, s.height, s.count) for s in dataset.image_sizes.commonest] == [(320, 240, 4)]


def test_classes_count_records_and_boxes_in_each_split(voc):
    set_boxes(voc, 0)
    set_boxes(voc, 10, ("ball", 1, 1, 33, 33), ("ball", 100, 1, 131, 33), ("ball", 1, 99, 97, 195))
    dataset = stats_of(voc)
    assert list(dataset.splits) == ["train", "val"]
    assert (dataset.backgrounds, dataset.splits["train"].backgrounds) == (1, 1)
    ball = dataset.classes["ball"]
    assert (ball.records, ball.boxes) == (11, 13)
    assert (ball.splits["val"].records, ball.splits["val"].boxes) == (2, 4)
    assert (dataset.box_sizes.small, dataset.box_sizes.large) == (1, 1)
    assert [(b.label, b.count) for b in dataset.boxes_per_image.bins] == [
        ("0", 1),
        ("1", 0),
        ("2", 0),
        ("3–5", 11),
    ]
    assert stats_of(voc, split="val").records == 2
    assert pickle.loads(pickle.dumps(dataset)) == dataset


def test_a_listed_class_with_no_boxes_is_shown_but_a_background_class_is_not(voc):
    save(voc / "names.txt", "__background__\nball\ncrate\nkite\nzebra\n")
    classes = stats_of(voc, labels=voc / "names.txt").classes
    assert {label: own.boxes for label, own in classes.items()} == {
        "ball": 12,
        "crate": 12,
        "kite": 12,
        "zebra": 0,
    }


def test_what_cannot_be_measured_is_left_out_and_named(voc, make):
    set_boxes(voc, 0, ("ball", "x", 1, 33, 33), ("kite", 1, 1, 1e308, 1e308))
    result = dsclean.stats(voc, jobs=0)
    json.dumps(result.to_dict(), allow_nan=False)
    assert "The size in pixels is not known for 2 boxes." in result.datasets[0].notices
    unsized = stats_of(make("yolo"), images="none")
    assert unsized.box_sizes.shorter_side is unsized.image_sizes.megapixels is None
    assert "The image's size is not known for 4 records." in unsized.notices


def test_the_picture_report_has_the_same_numbers_though_it_decodes(tmp_path):
    scenes = [scene(0), scene(1, size=(640, 600)), scene(2, "val")]
    scenes[1].image, scenes[1].size = truncated(scenes[1].image), (0, 0)
    voc_writer.write(tmp_path / "set", scenes)
    scan(tmp_path / "set", html=tmp_path / "page.html")
    page, dataset = lxml.html.parse(tmp_path / "page.html"), stats_of(tmp_path / "set")
    assert dataset.image_sizes.shorter_side.max == 600
    for title, distribution in [
        ("Image sizes", dataset.image_sizes.shorter_side),
        ("Box sizes", dataset.box_sizes.shorter_side),
        ("Boxes per image", dataset.boxes_per_image),
    ]:
        rows = page.xpath(f"//section[h3='{title}']//tbody/tr[th]")
        shown = {row[0].text_content(): int(row[-1].text_content()) for row in rows}
        assert +Counter(shown) == {own.label: own.count for own in distribution.bins if own.count}


def test_the_text_is_aligned_and_safe_for_a_terminal(voc, cli):
    set_boxes(voc, 0, ("安全帽", 1, 1, 50, 50), ("a\u202eb", 60, 1, 99, 50))
    lines = cli("stats", voc, "--jobs", 0)[1].splitlines()
    assert "  ball            11      9    2" in lines
    assert "  安全帽           1      1    0" in lines
    assert "  a\\u202eb         1      1    0" in lines


def test_many_classes_are_cut_short_unless_all_are_asked_for(voc, cli):
    set_boxes(voc, 0, *((f"class {n:02}", 5 * n, 1, 5 * n + 5, 50) for n in range(40)))
    assert "… and 13 rarer classes" in cli("stats", voc, "--jobs", 0)[1]
    assert "class 39" in cli("stats", voc, "--all", "--jobs", 0)[1]


def test_each_dataset_is_counted_and_an_unreadable_one_hides_no_other(make, tmp_path, cli):
    make("voc"), make("yolo")
    assert [(d.format, d.records) for d in dsclean.stats(tmp_path, jobs=0).datasets] == [
        ("voc", 4),
        ("yolo", 4),
    ]
    for path in make("coco").rglob("*.json"):
        path.write_bytes(b'{"images": [], "categories": [], "annotations": [{"id": 1, "bbox": [')
    code, out, err = cli("stats", tmp_path, "--jobs", 0)
    assert (code, out.count(" 4 records")) == (2, 2)
    assert err.startswith("dsclean: COCO could not be read")


def test_no_dataset_is_exit_2(tmp_path, cli):
    code, out, err = cli("stats", tmp_path)
    assert (code, out) == (2, "")
    assert "found no dataset" in err


def test_a_plain_scan_does_not_import_the_statistics(voc):
    code = (
        "import sys; from dsclean.cli import main; main(['scan', sys.argv[1], '--jobs', '0']); "
        "print([name for name in sys.modules if 'dsclean' in name and 'stat' in name])"
    )
    printed = subprocess.check_output([sys.executable, "-c", code, voc], text=True)
    assert printed.splitlines()[-1] == "[]"
