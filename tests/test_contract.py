"""The eight promises, held against every format's sample."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

import pytest
from generate.scenes import scene
from support import SAMPLES, clean, contents, found, json_lines, scan, validate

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


def test_5_the_copy_is_clean_and_stays_so(faulty, tmp_path):
    clean(faulty, tmp_path / "once")
    assert clean(tmp_path / "once", tmp_path / "twice").errors == []
    assert contents(tmp_path / "twice", logs=True) == contents(tmp_path / "once", logs=True)


def test_6_quiet_on_good_data(name, good):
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
    copies = [contents(tmp_path / str(n), logs=True) for n in range(len(ways))]
    assert copies == [copies[0]] * len(ways)


def test_the_script_draws_the_sample(generator, tmp_path):
    generator.make(tmp_path)
    assert found(scan(tmp_path)) == sorted(generator.PLANTED, key=str)
