"""Many findings of one cause are summed up with their share, and follow-on faults get none."""

import json
import shutil
from dataclasses import replace
from importlib import import_module

import pytest
from generate import voc as voc_writer
from generate import wider
from generate.scenes import save, scene
from support import clean, found, scan, set_boxes, validate


def sentences(folder, **options):
    return [common.message for common in scan(folder, **options).common_causes]


@pytest.fixture
def lost_images(tmp_path):
    """40 records, of which 12 in train have no image."""
    scenes = [scene(n, "train" if n < 30 else "val") for n in range(40)]
    for one in scenes[:12]:
        one.image = None
    voc_writer.write(tmp_path / "set", scenes)
    return tmp_path / "set"


SENTENCE = "12 XML files have no image (30% of 40, and 40% of train)"


def test_the_text_has_the_share_and_a_few_examples(lost_images, cli):
    lines = cli("scan", lost_images, "--jobs", 0)[1].splitlines()
    assert lines[0] == f"error image-missing: {SENTENCE}."
    assert [line.partition(":")[0] for line in lines[1:4]] == [
        f"Annotations/000{n}.xml" for n in range(3)
    ]
    assert lines[4] == "  … and 9 more image-missing (--all shows them)"
    assert cli("scan", lost_images, "--all", "--jobs", 0)[1].count("does not exist") == 12


def test_json_and_github_still_list_each_record(lost_images, cli):
    document = json.loads(cli("scan", lost_images, "--output-format", "json", "--jobs", 0)[1])
    validate(document, "report")
    assert [(c["cause"], c["findings"], c["message"]) for c in document["common_causes"]] == [
        ("image-absent", 12, SENTENCE)
    ]
    assert len(document["findings"]) == 12
    out = cli("scan", lost_images, "--output-format", "github", "--jobs", 0)[1]
    assert out.count("::error ") == 12
    assert f"::notice title=dsclean image-missing::{SENTENCE.replace('%', '%25')}" in out


def test_a_common_cause_hides_no_rare_one_of_its_rule(voc, cli):
    for n in range(11):
        set_boxes(voc, n, ("ball", 5 + n, 5, 5 + n, 5), ("kite", 9 + n, 9, 50, 50))
    set_boxes(voc, 11, ("ball", 5, 5, 5, 200), ("kite", 9, 9, 50, 50))
    assert [finding.cause for finding in scan(voc).errors].count("long-line") == 1
    lines = cli("scan", voc, "--jobs", 0)[1].splitlines()
    assert lines[0].startswith("Annotations/0011.xml")
    assert lines[1] == "error box-empty: 11 XML files have this fault (91.7% of 12)."


def test_a_few_findings_in_a_large_set_are_not_summed_up(lost_images):
    for n in range(7):
        save(lost_images / f"JPEGImages/{n:04d}.jpg", scene(n).image)
    assert (len(scan(lost_images).errors), sentences(lost_images)) == (5, [])


def test_the_share_of_a_leak_is_that_of_val(voc, tmp_path):
    lists = voc / "ImageSets/Main"
    save(lists / "train.txt", (lists / "train.txt").read_text() + (lists / "val.txt").read_text())
    assert sentences(voc) == ["100% of val is in train (2 of 2)"]
    val = [scene(n, "val") for n in range(4)]
    copies = [replace(val[n % 3], name=f"copy{n}", split="train") for n in range(7)]
    voc_writer.write(tmp_path / "copies", [*val, *copies, scene(9)])
    assert sentences(tmp_path / "copies") == ["75% of val is in train (3 of 4)"]


@pytest.mark.parametrize("name", ["wider", "coco", "yolo"])
def test_absent_folders_are_named(name, tmp_path):
    scenes = [replace(scene(n), name=f"day{n // 2}/{n}") for n in range(12)]
    import_module(f"generate.{name}").write(tmp_path, scenes)
    for day in ("day1", "day4"):
        shutil.rmtree(next(tmp_path.rglob(f"{day}/*.jpg")).parent)
    (sentence,) = sentences(tmp_path)
    assert sentence.startswith("4 records have no image (33.3% of 12); these 2 folders are absent")
    assert sentence.endswith("/day4")


def test_images_with_no_annotation(voc):
    for n in range(20, 24):
        save(voc / f"JPEGImages/{n}.jpg", scene(n).image)
    assert sentences(voc) == ["4 images have no annotation (25% of 16), in JPEGImages"]


def test_a_stub_with_no_image_is_one_error(voc):
    set_boxes(voc, 3, *[("ball", 0, 0, 0, 0)] * 2, size=(0, 0))
    (voc / "JPEGImages/0003.jpg").unlink()
    (finding,) = scan(voc).findings
    assert (finding.cause, finding.remedy) == ("image-absent", "quarantine")
    assert "has no usable size and only empty boxes" in finding.message
    assert {rule for rule, _ in found(scan(voc, ignore=["image-missing"]))} == {
        "box-empty",
        "size-invalid",
    }


def test_a_real_annotation_with_no_image_keeps_its_other_errors(voc):
    set_boxes(voc, 3, ("ball", 5, 5, 5, 5), ("kite", 9, 9, 50, 50))
    (voc / "JPEGImages/0003.jpg").unlink()
    assert [finding.rule for finding in scan(voc).errors] == ["box-empty", "image-missing"]


@pytest.mark.parametrize(
    ("line", "characters"),
    [(0, -3), (0, None), (1, None), (2, None), (3, 5), (4, -6)],
    ids=["in the path", "after the path", "after the count", "after a row", "in a row", "last row"],
)
def test_a_wider_file_that_is_cut_short_explains_its_unlisted_images(line, characters, tmp_path):
    source = tmp_path / "set"
    wider.write(source, [scene(n, "train" if n < 8 else "val") for n in range(9)])
    save(next(source.rglob("0008.jpg")).with_name("stray.jpg"), scene(30).image)
    index = next(source.rglob("*train_bbx_gt.txt"))
    lines = index.read_text().splitlines(keepends=True)
    index.write_text("".join(lines[: 25 + line]) + lines[25 + line][:characters])
    report = clean(source, tmp_path / "out")
    (error,) = report.errors
    assert "the file ends in mid-entry" in error.message
    assert {path.rpartition("/")[2] for path in error.related} >= {"0006.jpg", "0007.jpg"}
    assert [finding.path.rpartition("/")[2] for finding in report.warnings] == ["stray.jpg"]


def test_a_wrong_count_before_the_end_is_not_a_cut(tmp_path):
    wider.write(tmp_path, [scene(n) for n in range(3)])
    index = next(tmp_path.rglob("*train_bbx_gt.txt"))
    index.write_text(index.read_text().replace("\n3\n", "\n4\n", 1))
    assert "mid-entry" not in scan(tmp_path).errors[0].message
