"""Several datasets under one path: how they are found, reported and copied."""

import json
import pickle
import shutil
from pathlib import Path

import jsonschema
import pytest
from generate import coco, csv, tfrecord, voc, yolo
from generate.scenes import save, scene
from support.workspaces import changed, scenes, workspace, write_xml_beside_images

import dsclean
from dsclean.errors import StorageError
from dsclean.formats.tfrecord import plan as shard_plan

SCHEMA = json.loads((Path(__file__).parents[2] / "schemas" / "report.schema.json").read_text())


def scan(path, **options):
    return dsclean.scan(path, jobs=0, **options)


def faulty(start=0):
    found = [scene(start + n, "train" if n < 6 else "val") for n in range(8)]
    return changed(found, 1, [*found[1].boxes, ("ball", 9, 9, 9, 9)])


def files(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def titles(report):
    return [own.title for own in report.datasets or [report]]


def test_each_dataset_has_its_own_summary_and_the_report_is_their_sum(tmp_path, cli):
    voc.write(tmp_path / "a", scenes())
    coco.write(tmp_path / "b", faulty(20))
    code, out, _ = cli("scan", tmp_path, "--jobs", 0, "--output-format", "json")
    report = json.loads(out)
    jsonschema.validate(report, SCHEMA)
    assert (code, report["format"], report["summary"]["records"]) == (1, None, 16)
    assert [(own["format"], own["ok"]) for own in report["datasets"]] == [
        ("voc", True),
        ("coco", False),
    ]
    assert [finding["dataset"] for finding in report["findings"]] == [1]
    text = cli("scan", tmp_path, "--jobs", 0)[1]
    assert "Pascal VOC: 0 errors" in text and "COCO: 1 error" in text
    assert "All 2 datasets: 1 error" in text
    assert pickle.loads(pickle.dumps(scan(tmp_path))).to_dict() == report


def test_a_quiet_scan_says_what_it_read(voc, cli):
    assert cli("scan", voc, "--jobs", 0)[1].splitlines()[:3] == [
        "Read:   Annotations/, with the images in JPEGImages/",
        "Splits: train 10, val 2",
        "Labels: ball, crate, kite",
    ]


def test_format_narrows_the_run(tmp_path):
    report = scan(workspace(tmp_path, scenes()), format="tfrecord")
    assert (report.format, report.records, report.datasets) == ("tfrecord", 8, ())


def test_a_table_beside_a_dataset_does_not_change_what_programs_get(tmp_path):
    csv.write(tmp_path, scenes())
    write_xml_beside_images(tmp_path, scenes())
    assert scan(tmp_path).format == "voc"
    assert [record.id[-4:] for record in dsclean.records(tmp_path, jobs=0)] == [".xml"] * 8


def test_records_needs_one_dataset(tmp_path):
    with pytest.raises(dsclean.UsageError, match="choose one with --format"):
        dsclean.records(workspace(tmp_path, scenes()), jobs=0)


def test_clean_writes_one_copy_with_every_dataset_cleaned(tmp_path):
    folder = workspace(tmp_path / "w", faulty())
    yolo.write(folder / "other", faulty(20))
    save(folder / "train.py", "print()\n")
    before = files(folder)
    report = dsclean.clean(folder, tmp_path / "copy", jobs=0)
    assert [own.repaired for own in report.datasets] == [1, 1, 1, 1]
    assert not any("out of date" in notice for notice in report.notices)
    assert scan(tmp_path / "copy").findings == [] and files(folder) == before
    assert before.keys() < files(tmp_path / "copy").keys()


def test_a_file_that_two_datasets_repair_alike_is_written_once(tmp_path):
    folder = workspace(tmp_path / "w", scenes())
    (label_map,) = folder.rglob("*.pbtxt")
    label_map.write_bytes(label_map.read_text().encode("utf-16"))
    dsclean.clean(folder, tmp_path / "copy", jobs=0, error=["annotation-encoding"])
    assert (tmp_path / "copy" / "changes.jsonl").read_text().count('"recode"') == 1


@pytest.mark.parametrize("error", [StorageError("the disk failed"), ZeroDivisionError("failed")])
def test_an_unreadable_dataset_does_not_hide_the_others(tmp_path, cli, monkeypatch, error):
    def fail(*_):
        raise error

    monkeypatch.setattr(shard_plan, "plan", fail)
    folder = workspace(tmp_path / "w", faulty())
    code, out, _ = cli("scan", folder, "--jobs", 0)
    assert code == 2 and "Pascal VOC: 1 error" in out and "failed" in out
    with pytest.raises(dsclean.DatasetError, match="TFRecord could not be read"):
        scan(folder, ignore=["box-empty"]).raise_for_errors()
    assert cli("clean", folder, "--out", tmp_path / "copy", "--jobs", 0)[0] == 2
    assert not (tmp_path / "copy").exists()


def test_a_dataset_without_the_wanted_split_is_no_failure(tmp_path):
    voc.write(tmp_path / "a", scenes())
    tfrecord.write(tmp_path / "b", [scene(30)])
    report = scan(tmp_path, split="val")
    assert (report.ok, report.records) == (True, 2)


@pytest.mark.parametrize("writer", [voc, coco, yolo, tfrecord, csv])
def test_two_versions_of_a_dataset_are_not_copies_of_each_other(tmp_path, writer):
    writer.write(tmp_path / "v1" / "data", scenes())
    writer.write(tmp_path / "v2" / "data", scenes(10))
    report = scan(tmp_path)
    assert [(own.contents.home, own.records) for own in report.datasets] == [("v1", 8), ("v2", 10)]
    assert report.findings == []


def test_a_cleaned_copy_beside_its_source_is_a_dataset_of_its_own(tmp_path):
    for one in faulty():
        save(tmp_path / "pics" / f"{one.name}.xml", voc.xml(one))
        save(tmp_path / "pics" / f"{one.name}.jpg", one.image)
    dsclean.clean(tmp_path / "pics", tmp_path / "pics-clean", jobs=0)
    report = scan(tmp_path)
    assert titles(report) == ["Pascal VOC", "Pascal VOC in pics-clean"]
    assert [finding.rule for finding in report.findings] == ["box-empty"]


@pytest.mark.parametrize(
    "parts", [("a/train", "b/val"), ("VOCdevkit/VOC2007", "VOCdevkit/VOC2012")]
)
def test_parts_of_one_dataset_stay_together_so_that_leaks_are_found(tmp_path, parts):
    has_lists = "VOC" in parts[0]
    voc.write(tmp_path / parts[0], [scene(1), *[scene(2, "val")] * has_lists])
    voc.write(tmp_path / parts[1], [scene(1, "val"), *[scene(3)] * has_lists])
    report = scan(tmp_path)
    assert report.datasets == () and [f.rule for f in report.findings] == ["split-leak"]


@pytest.mark.parametrize("pattern", ["old", "./data/old/", "data/o*", "**/old/**", "w/data/old"])
def test_an_excluded_dataset_is_not_checked_and_is_copied_as_it_is(tmp_path, pattern):
    folder = tmp_path / "w"
    voc.write(folder / "data" / "new", scenes())
    voc.write(folder / "data" / "old", faulty(20))
    report = dsclean.clean(folder, tmp_path / "copy", exclude=[pattern], jobs=0)
    assert (report.records, report.findings) == (8, [])
    assert files(tmp_path / "copy" / "data" / "old") == files(folder / "data" / "old")


@pytest.mark.parametrize("pattern", ["0001.xml", "0001.jpg", "0001.*"])
def test_an_excluded_record_stays_in_its_list(tmp_path, pattern):
    voc.write(tmp_path / "w", faulty())
    report = dsclean.clean(tmp_path / "w", tmp_path / "copy", exclude=pattern, jobs=0)
    assert (report.records, report.findings) == (7, [])
    assert files(tmp_path / "w").items() <= files(tmp_path / "copy").items()


def test_a_format_can_be_excluded_by_its_ending_and_a_typo_is_reported(tmp_path):
    report = scan(workspace(tmp_path, scenes()), exclude=["*.csv", "*.recrod"])
    assert titles(report) == ["Pascal VOC", "TFRecord"]
    assert report.skipped == ['--exclude "*.recrod" matches no file or folder.']


def test_the_hook_follows_exclude(tmp_path, cli, monkeypatch):
    voc.write(tmp_path / "old", faulty())
    monkeypatch.chdir(tmp_path)
    assert cli("hook", "old/Annotations/0001.xml")[0] == 1
    assert cli("hook", "--exclude", "old", "old/Annotations/0001.xml")[0] == 0


@pytest.mark.parametrize(
    ("place", "marker"),
    [
        ("runs/detect/predict", None),
        ("out/first", "out/first/args.yaml out/first/weights/best.pt"),
        ("env/lib/sample", "env/pyvenv.cfg"),
        ("third_party/tool/data", None),
        ("trainer/tests/data", "trainer/setup.py"),
        ("models/lab/testing/data", "models/lab/__init__.py"),
        ("models/zoo/config/sample_json", "models/__init__.py models/zoo/config/draw.py"),
    ],
)
def test_code_and_output_are_passed_over_unless_there_is_nothing_else(tmp_path, place, marker):
    yolo.write(tmp_path / place, faulty(20))
    for path in (marker or "").split():
        save(tmp_path / path, "")
    assert scan(tmp_path).errors
    voc.write(tmp_path / "data", scenes())
    report = scan(tmp_path)
    assert (report.format, report.findings) == ("voc", [])
    assert report.skipped[0].startswith("Passed over as")


def test_a_split_named_testing_inside_a_package_is_checked(tmp_path):
    save(tmp_path / "detector" / "__init__.py", "")
    write_xml_beside_images(tmp_path / "detector" / "training", scenes())
    write_xml_beside_images(tmp_path / "detector" / "testing", faulty(20))
    assert scan(tmp_path).errors


def test_data_inside_a_clone_of_the_trainer_is_checked(tmp_path):
    save(tmp_path / "trainer" / "setup.py", "")
    yolo.write(tmp_path / "trainer" / "data", faulty(20))
    voc.write(tmp_path / "data", scenes())
    assert titles(scan(tmp_path)) == ["Pascal VOC", "YOLO"]


@pytest.mark.parametrize("place", ["images/new", "collected/monday"])
def test_a_folder_that_nobody_has_labelled_is_one_note(tmp_path, place):
    write_xml_beside_images(tmp_path, scenes())
    for seed in range(20, 26):
        save(tmp_path / place / f"{seed}.jpg", scene(seed).image)
    shutil.copytree(
        tmp_path / "images/train",
        tmp_path / "originals",
        ignore=lambda _, names: [n for n in names if "xml" in n],
    )
    (note,) = scan(tmp_path).findings
    assert (note.rule, note.severity) == ("images-unlabelled", "note")
    assert place.startswith(note.path) and "6 images" in note.message


def test_a_format_that_is_not_read_is_named_beside_the_results(voc):
    save(voc / "extra" / "a.json", '{"shapes": [], "imagePath": "a.jpg"}')
    assert scan(voc).skipped[0].startswith("Not read: LabelMe JSON (extra/a.json)")
    with pytest.raises(dsclean.UsageError, match="LabelMe JSON"):
        scan(voc / "extra")
