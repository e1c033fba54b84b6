"""The promises of docs/commands.md, and what else must be alike in every format."""

import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from importlib import import_module

import pytest
from generate.scenes import LABELS, save, scene, truncated
from generate.tfrecord import LABEL_MAP
from support import (
    SAMPLES,
    clean,
    contents,
    fix,
    found,
    json_lines,
    movable_contents,
    replace_in,
    scan,
    set_boxes,
    validate,
)
from support.in_place import (
    applied_diff,
    assert_recovers_from_each_step,
    clean_with_old_paths,
    data_of,
    state_of,
)

import dsclean
from dsclean.formats.registry import FORMATS
from dsclean.scanning import record_checks


@pytest.fixture(params=list(FORMATS))
def name(request):
    return request.param


@pytest.fixture
def generator(name):
    return import_module(f"generate.{name}")


@pytest.fixture
def faulty(name, tmp_path):
    return shutil.copytree(SAMPLES / name, tmp_path / "source")


@pytest.fixture
def good(generator, tmp_path):
    generator.write(tmp_path / "good", [scene(n, "train" if n < 6 else "val") for n in range(8)])
    return tmp_path / "good"


def stamps(folder):
    return {path: path.stat().st_mtime_ns for path in [folder, *folder.rglob("*")]}


def test_1_the_source_is_never_written_to(faulty, tmp_path):
    before = contents(faulty), stamps(faulty)
    scan(faulty)
    clean(faulty, tmp_path / "out")
    with pytest.raises(dsclean.CleanRefusedError):
        clean(faulty, faulty / "inside")
    assert (contents(faulty), stamps(faulty)) == before


@pytest.mark.everywhere
def test_2_every_planted_fault_is_found_in_one_run(name, generator, faulty, cli):
    code, out, _ = cli("scan", faulty, "--output-format", "json")
    report = json.loads(out)
    validate(report, "report")
    pairs = [(f["rule"], f["record"]) for f in report["findings"] if f["severity"] != "note"]
    assert (code, report["format"]) == (1, name)
    assert sorted(pairs, key=str) == sorted(generator.PLANTED, key=str)


def test_2_a_defect_of_ours_is_exit_2_and_writes_nothing(faulty, tmp_path, cli, monkeypatch):
    monkeypatch.setattr(record_checks, "make_subject", lambda *_: 1 / 0)
    code, _, err = cli("clean", faulty, "--out", tmp_path / "out", "--jobs", 0)
    assert (code, err.count("\n"), "internal error" in err) == (2, 1, True)
    assert [path.name for path in tmp_path.iterdir()] == ["source"]


def test_3_a_good_set_is_copied_byte_for_byte(good, tmp_path):
    clean(good, tmp_path / "out")
    assert contents(tmp_path / "out") == contents(good)


def test_3_an_edited_file_keeps_what_we_do_not_understand(generator, faulty, tmp_path):
    clean(faulty, tmp_path / "out")
    before, after = contents(faulty), contents(tmp_path / "out")
    edited = [path for path in after if after[path] != before[path]]
    assert any(generator.SURVIVES in after[path] for path in edited)
    assert not [path for path in edited if path.endswith((".jpg", ".png"))]


def test_4_nothing_vanishes(faulty, tmp_path):
    out = tmp_path / "out"
    report = clean(faulty, out)
    withheld, changes = json_lines(out / "quarantine.jsonl"), json_lines(out / "changes.jsonl")
    for schema, entries in (("quarantine", withheld), ("changes", changes)):
        for entry in entries:
            validate(entry, schema)
    assert [entry["record"] for entry in withheld] == report.quarantined != []
    # A masked frame is quarantined, yet keeps its place, since frames are never renumbered.
    masked = {entry["record"] for entry in withheld if entry["masked"]}
    assert scan(out).records + len(withheld) - len(masked) == report.records
    before, after = contents(faulty), contents(out)
    assert before.keys() - after.keys() == {
        change["path"] for change in changes if change["action"] == "leave-out"
    }
    listed = {entry["path"] for entry in [*changes, *withheld]}
    assert {path for path in after if after[path] != before[path]} <= listed


@pytest.mark.everywhere
def test_5_the_copy_is_clean_and_stays_so(faulty, tmp_path):
    clean(faulty, tmp_path / "once")
    assert clean(tmp_path / "once", tmp_path / "twice").errors == []
    once, twice = (movable_contents(tmp_path / copy, logs=True) for copy in ("once", "twice"))
    assert twice == once


def test_6_quiet_on_good_data(name, good):
    if name == "voc":
        save(good / "label_list.txt", "\n".join(LABELS))
    elif name == "tfrecord":
        save(good / "label_map.pbtxt", LABEL_MAP)
    elif name == "mot":
        for folder in good.glob("*/*/gt"):
            save(folder / "labels.txt", "\n".join(LABELS))
    report = scan(good)
    assert (report.format, found(report), report.skipped) == (name, [], [])
    assert report.records >= 8


@pytest.mark.parametrize("images", ["header", "none"])
def test_7_a_check_that_did_not_run_is_said(good, images):
    report = scan(good, images=images)
    assert (found(report), f"--images {images}" in " ".join(report.skipped)) == ([], True)


def test_7_finding_no_record_is_exit_2(name, tmp_path, cli):
    code, out, err = cli("scan", tmp_path, "--format", name, "--jobs", 0)
    assert (code, out, err.count("\n"), "found no" in err) == (2, "", 1, True)


def test_8_same_input_same_output(faulty, tmp_path):
    with ThreadPoolExecutor(3) as threads:
        ways = [{"cache": False}, {"jobs": 3}, {"jobs": 1}, {"executor": threads}]
        reports = [clean(faulty, tmp_path / str(n), **way) for n, way in enumerate(ways)]
    assert [report.to_dict() for report in reports] == [reports[0].to_dict()] * len(ways)
    copies = [movable_contents(tmp_path / str(n), logs=True) for n in range(len(ways))]
    assert copies == [copies[0]] * len(ways)


@pytest.mark.parametrize("error", [[], ["box-duplicate", "split-leak", "annotation-dialect"]])
def test_11_fix_equals_clean_and_undo_restores_every_byte(faulty, tmp_path, error):
    out, before = tmp_path / "out", state_of(faulty)
    cleaned, fixed = clean_with_old_paths(faulty, out, error=error), fix(faulty, error=error)
    assert (data_of(faulty), fixed.findings) == (data_of(out), cleaned.findings)
    for log in ("quarantine.jsonl", "changes.jsonl"):
        assert json_lines(faulty / ".dsclean" / log) == json_lines(out / log)
    once = state_of(faulty)
    assert (fix(faulty, error=error).errors, state_of(faulty)) == ([], once)
    dsclean.undo_fix(faulty)
    assert state_of(faulty) == before


def test_11_git_applies_the_diff(faulty, tmp_path):
    clean_with_old_paths(faulty, tmp_path / "out")
    applied_diff(faulty)
    assert contents(faulty) == contents(tmp_path / "out")


@pytest.mark.parametrize("command", ["fix", "undo"])
def test_11_a_kill_at_any_step_is_made_whole(generator, tmp_path, stopped, command):
    scenes = [scene(n, ("train", "val")[n % 2], (64, 48), 1) for n in range(6)]
    scenes[4].boxes.append(("ball", 40, 5, 20, 30))
    scenes[5].image = truncated(scenes[5].image)
    generator.write(source := tmp_path / "source", scenes)
    clean_with_old_paths(source, tmp_path / "out")
    before, fixed = state_of(source), data_of(tmp_path / "out")
    assert fixed != data_of(source)
    assert_recovers_from_each_step(stopped, source, command, before, fixed)


def test_the_script_draws_the_sample(generator, tmp_path):
    generator.make(tmp_path)
    assert found(scan(tmp_path)) == sorted(generator.PLANTED, key=str)


def changed_files(source, copy):
    before, after = contents(source), contents(copy)
    return {path for path in before if after.get(path) != before[path]}


def first_label(folder):
    return next(label for record in dsclean.records(folder, jobs=0) for label in record.labels)


@pytest.mark.parametrize("error", [[], ["box-duplicate", "split-leak", "annotation-dialect"]])
def test_4_each_logged_edit_changed_its_file(faulty, tmp_path, error):
    report = clean(faulty, tmp_path / "out", error=error)
    changes = json_lines(tmp_path / "out/changes.jsonl")
    assert (
        {change["path"] for change in changes} <= changed_files(faulty, tmp_path / "out") != set()
    )
    assert [change for change in changes if change["old"] == change["new"]] == []
    logged = {change["record"] for change in changes if change["action"] != "leave-out"}
    promised = {f.record for f in report.errors if f.remedy in ("repair", "drop-box")}
    assert logged - {None} == promised - {None}


def test_4_an_edit_that_a_writer_does_not_make_is_not_logged(voc, tmp_path, monkeypatch):
    set_boxes(voc, 1, ("ball", 90, 10, 20, 50))
    monkeypatch.setattr("dsclean.formats.voc.xml_edits._set_box", lambda *_: None)
    clean(voc, tmp_path / "out")
    assert json_lines(tmp_path / "out/changes.jsonl") == []


def test_an_edit_that_a_format_does_not_declare_is_never_planned(voc, monkeypatch):
    set_boxes(voc, 1, ("ball", 90, 10, 20, 50))
    monkeypatch.setattr("dsclean.formats.voc.plan.EDITS", frozenset())
    assert [finding.remedy for finding in scan(voc).errors] == ["quarantine"]


def test_a_rename_is_written_or_refused(name, good, tmp_path):
    old, out = first_label(good), tmp_path / "out"
    if not old:
        assert name in ("siamban", "sot")  # these have no labels
        return
    new = {"mot": "class 3", "wider": "person"}.get(name, "kite")
    if name == "wider":  # every box is a face, and the file does not say so
        with pytest.raises(dsclean.CleanRefusedError, match="cannot be written"):
            clean(good, out, rename={old: new})
        assert (scan(good, rename={old: new}).repaired, out.exists()) == (0, False)
        return
    before = [label for record in dsclean.records(good, jobs=0) for label in record.labels]
    report = clean(good, out, rename={old: new})
    after = [label for record in dsclean.records(out, jobs=0) for label in record.labels]
    assert after == [new if label == old else label for label in before] != before
    assert {(f.cause, f.remedy) for f in report.errors} == {("label-renamed", "repair")}
    assert {c["path"] for c in json_lines(out / "changes.jsonl")} == changed_files(good, out)


@pytest.mark.parametrize("name", ["mot", "yolo"])
def test_a_name_for_a_bare_class_number_is_refused_before_writing(name, good, tmp_path):
    (good / "data.yaml").unlink(missing_ok=True)
    rename = {first_label(good): "football"}
    assert {finding.remedy for finding in scan(good, rename=rename).errors} == {None}
    with pytest.raises(dsclean.CleanRefusedError, match="holds classes as numbers"):
        clean(good, tmp_path / "out", rename=rename)


@pytest.mark.parametrize("rename", [{"ball": "kite", "kite": "ball"}, {"a": "b", "b": "c"}])
def test_a_chained_or_swapped_rename_is_a_settings_error(good, rename):
    with pytest.raises(dsclean.UsageError, match="give each label its final name"):
        scan(good, rename=rename)


# One text file of each format. TFRecord has only its label map.
TEXT_FILES = {
    "voc": "Annotations/0000.xml",
    "wider": "wider_face_split/*train*.txt",
    "tfrecord": "*.pbtxt",
    "siamban": "train.json",
    "coco": "annotations/*train.json",
    "yolo": "labels/train/0000.txt",
    "mot": "train/*/gt/gt.txt",
    "sot": "train/*/groundtruth.txt",
    "csv": "annotations/train_labels.csv",
}


def test_a_legacy_encoding_is_reported_once_and_saved_as_utf8(name, good, tmp_path):
    if name == "tfrecord":
        shutil.copy(SAMPLES / name / "label_map.pbtxt", good)
    (file,) = good.glob(TEXT_FILES[name])
    path, original = file.relative_to(good).as_posix(), file.read_bytes()
    file.write_bytes(original.decode().encode("utf-16"))
    report = clean(good, tmp_path / "out", error=["annotation-encoding"])
    assert [(f.rule, f.path, f.remedy) for f in report.errors] == [
        ("annotation-encoding", path, "repair")
    ]
    assert (tmp_path / "out" / path).read_bytes() == original
    changes = json_lines(tmp_path / "out/changes.jsonl")
    assert [(change["action"], change["path"]) for change in changes] == [("recode", path)]


# A list, its sound lines, and a line that names nothing. The other formats have no such lists.
LISTS = {
    "voc": ("ImageSets/Main/train.txt", [f"{n:04d}" for n in range(6)], "absent"),
    "yolo": (
        "train.txt",
        [f"./images/train/{n:04d}.jpg" for n in range(6)],
        "./images/train/x.jpg",
    ),
    "mot": ("seqmaps/train.txt", ["name", "train-01", "val-01"], "absent"),
    "sot": ("train/list.txt", ["train-01"], "absent"),
}


@pytest.mark.parametrize("name", LISTS)
def test_an_absent_listed_name_loses_only_its_line(name, good, tmp_path):
    path, lines, absent = LISTS[name]
    if name == "yolo":
        replace_in(good / "data.yaml", "images/train", path)
    save(good / path, "".join(f"{line}\n" for line in [*lines, absent]))
    report = clean(good, tmp_path / "out")
    assert [(f.cause, f.path, f.line, f.remedy) for f in report.errors] == [
        ("listed-but-absent", path, len(lines) + 1, "quarantine")
    ]
    assert (tmp_path / "out" / path).read_text().splitlines() == lines
    changes = json_lines(tmp_path / "out/changes.jsonl")
    assert [(c["action"], c["path"], c["old"]) for c in changes] == [("drop-line", path, absent)]


def with_image_files(folder):
    return [record for record in dsclean.records(folder, jobs=0) if record.image_path]


@pytest.mark.parametrize("name", [name for name in FORMATS if name != "tfrecord"])
def test_a_deleted_image_is_one_error_on_its_record(name, good, tmp_path):
    record = next(record for record in with_image_files(good) if "val" in record.splits)
    os.remove(record.image_path)
    report = clean(good, tmp_path / "out")
    assert [(f.cause, f.record, f.remedy) for f in report.errors] == [
        ("image-absent", record.id, "quarantine")
    ]
    assert record.id in report.quarantined
    assert scan(tmp_path / "out").errors == []


@pytest.mark.parametrize("name", [name for name in FORMATS if name != "tfrecord"])
def test_missing_images_obey_the_settings_of_dataset_layout(name, good):
    for record in with_image_files(good):
        os.remove(record.image_path)
    assert [finding.cause for finding in scan(good).errors] == ["images-not-found"]
    for options in (
        {"ignore": ["dataset-layout"]},
        {"rules": {"dataset-layout": {"min-share": 2}}},
    ):
        assert {finding.rule for finding in scan(good, **options).errors} == {"image-missing"}


def test_rewording_every_message_changes_no_result(faulty, tmp_path, reword):
    def results(out):
        report = clean(faulty, out, error=["split-leak", "box-duplicate"])
        findings = [replace(finding, message="") for finding in report.findings]
        files = movable_contents(out, logs=True)
        changes = [{**json.loads(c), "reason": ""} for c in files["changes.jsonl"].splitlines()]
        copy = movable_contents(out)
        return findings, report.quarantined, report.summary, report.ok, copy, changes

    before = results(tmp_path / "before")
    reword()
    assert results(tmp_path / "after") == before
    assert all(finding.message.startswith("reworded") for finding in scan(faulty).findings)
