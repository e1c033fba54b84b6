"""--decisions: the user keeps, repairs or quarantines single records."""

import json
import shutil

import pytest
from generate import tfrecord, wider
from generate.scenes import scene
from support import (
    ROOT,
    SAMPLES,
    clean,
    contents,
    fix,
    found,
    json_lines,
    replace_in,
    scan,
    set_boxes,
    validate,
    workspaces,
    writable_copy,
)
from support.decisions import decide, entries_for, save_decisions
from support.in_place import applied_diff, clean_with_old_paths, data_of, state_of

import dsclean
from dsclean.errors import CleanRefusedError, UsageError
from dsclean.formats.registry import FORMATS

GOOD, INVERTED, OUTSIDE = (
    ("ball", 9, 9, 60, 60),
    ("ball", 90, 10, 20, 40),
    ("ball", 400, 9, 450, 50),
)


def xml(number):
    return f"Annotations/{number:04d}.xml"


def test_clean_does_what_was_decided_and_logs_it(voc, tmp_path):
    kept = set_boxes(voc, 1, INVERTED)
    set_boxes(voc, 2, INVERTED)
    set_boxes(voc, 3, GOOD, OUTSIDE)
    file = decide(
        voc, {1: "keep", 3: "repair", 4: {"decision": "quarantine", "note": "wrong label"}}
    )
    validate(json.loads(file.read_text()), "decisions")
    report, out = clean(voc, tmp_path / "out", decisions=file), tmp_path / "out"
    assert (report.quarantined, report.repaired) == ([xml(4)], 2)
    assert (out / xml(1)).read_bytes() == kept.read_bytes()
    assert {f.record: (f.severity, f.message.partition("; ")[2]) for f in report.findings} == {
        xml(1): ("note", "you chose to keep the record as it is"),
        xml(2): ("error", "clean swaps them"),
        xml(3): ("error", "clean drops the box, as you chose"),
        xml(4): ("error", "clean quarantines the record"),
    }
    [line] = json_lines(out / "quarantine.jsonl")
    assert line["reasons"] == ["you chose to quarantine it (wrong label)"]
    changes = json_lines(out / "changes.jsonl")
    own = [change for change in changes if change["rule"] != "user-quarantine"]
    assert [(c["action"], c["record"], c.get("reason")) for c in own] == [
        ("set-box", xml(2), None),
        ("drop-box", xml(3), "you chose this repair"),
        ("keep", xml(1), "you chose to keep the record as it is"),
    ]
    for change in changes:
        validate(change, "changes")
    clean(out, tmp_path / "again", decisions=file)
    assert contents(tmp_path / "again", logs=True) == contents(out, logs=True)


@pytest.mark.parametrize("name", list(FORMATS))
@pytest.mark.parametrize("decision", ["keep", "quarantine"])
def test_the_same_file_is_quiet_and_harmless_on_the_copy(name, decision, tmp_path):
    source = writable_copy(SAMPLES / name, tmp_path / "set")
    before = scan(source)
    faulty = {f.record for f in before.findings if f.record} | set(before.quarantined)
    entries = entries_for(source)
    sound = next(entry for entry in entries if entry["record"] not in faulty)
    errors = {f.record for f in before.errors}
    chosen = [entry | {"decision": decision} for entry in entries if entry["record"] in errors]
    file = save_decisions(tmp_path / "d.json", [*chosen, sound | {"decision": "quarantine"}])
    report = clean(source, tmp_path / "out", decisions=file)
    assert sound["record"] in report.quarantined
    if decision == "keep":
        assert [f.rule for f in report.errors if f.record] == ["user-quarantine"]
    again = clean(tmp_path / "out", tmp_path / "again", decisions=file)
    assert again.errors == [] and "decision-unmatched" not in {f.rule for f in again.findings}
    assert (again.quarantined, again.repaired) == ([], 0)


def test_a_kept_error_passes_even_a_strict_scan_but_the_verdict_stays_true(voc):
    set_boxes(voc, 1, ("ball", "x", 1, 5, 5))
    report = scan(voc, decisions=decide(voc, {1: "keep"}), strict=True)
    assert report.ok and "Your decisions: keep 1 record unchanged." in report.notices
    assert report.trainers == scan(voc).trainers


def test_an_error_that_the_user_has_not_seen_still_fails(voc, tmp_path):
    set_boxes(voc, 1, INVERTED, OUTSIDE)
    file = decide(voc, {1: {"decision": "keep", "rules": ["box-inverted"]}})
    assert found(scan(voc, decisions=file)) == [("box-outside", xml(1))]
    with pytest.raises(CleanRefusedError, match="before this was found"):
        clean(voc, tmp_path / "out", decisions=file)


@pytest.mark.parametrize("part", ["annotation", "image"])
@pytest.mark.parametrize("decision", ["keep", "quarantine"])
def test_a_decision_on_a_changed_record_is_reported_and_not_applied(voc, part, decision):
    set_boxes(voc, 1, INVERTED)
    file = decide(voc, {1: decision})
    if part == "image":
        (voc / "JPEGImages/0001.jpg").write_bytes(scene(50).image)
    else:
        set_boxes(voc, 1, INVERTED, GOOD)
    report = scan(voc, decisions=file)
    assert found(report) == [("box-inverted", xml(1)), ("decision-unmatched", xml(1))]
    assert f"its {part} has changed" in report.warnings[0].message
    assert (report.quarantined, report.repaired) == ([], 1)


def test_line_endings_and_unread_images_do_not_undo_a_decision(voc):
    file = decide(voc, {1: "quarantine"})
    replace_in(voc / xml(1), "\n", "\r\n", -1)
    for images in ("full", "header", "none"):
        assert scan(voc, decisions=file, images=images).quarantined == [xml(1)]
    assert scan(voc, decisions=decide(voc, {2: "quarantine"}, images="none")).quarantined == [
        xml(2)
    ]


def test_digests_never_change():
    assert [entries_for(SAMPLES / name)[1]["digest"] for name in ("voc", "tfrecord")] == [
        "6173d87d56b2613a-fabb48a294e7427a",
        "3530da661905e116-fabb48a294e7427a",
    ]


def test_a_decision_follows_its_record_through_a_shard(tmp_path):
    scenes = [scene(seed) for seed in range(5)]
    tfrecord.write(tmp_path / "set", scenes)
    file = decide(tmp_path / "set", {3: "quarantine"})
    tfrecord.write(tmp_path / "set", scenes[1:])
    assert scan(tmp_path / "set", decisions=file).quarantined == ["train.record#2"]


@pytest.mark.parametrize("writer", [tfrecord, wider])
@pytest.mark.parametrize("boxes", [None, [GOOD]], ids=["identical", "other-labels"])
def test_the_twin_of_a_quarantined_record_is_never_taken(tmp_path, writer, boxes):
    scenes = [scene(0), scene(1), scene(1), scene(2)]
    scenes[2].boxes = boxes or scenes[2].boxes
    writer.write(tmp_path / "set", scenes)
    file = decide(tmp_path / "set", {1: "quarantine"})
    assert len(clean(tmp_path / "set", tmp_path / "out", decisions=file).quarantined) == 1
    report = scan(tmp_path / "out", decisions=file)
    assert (report.records, report.quarantined, found(report)) == (3, [], [])


def test_an_id_in_another_file_is_another_record(make):
    dataset = make("coco")
    replace_in(dataset / "annotations/instances_val.json", "0003.jpg", "0000.jpg")
    (dataset / "val/0003.jpg").rename(dataset / "val/0000.jpg")
    report = scan(dataset, decisions=decide(dataset, {3: "quarantine"}))
    assert [f.path for f in report.errors] == ["annotations/instances_val.json"]


def test_the_user_chooses_which_duplicate_stays(voc):
    shutil.copy(voc / "JPEGImages/0001.jpg", voc / "JPEGImages/0002.jpg")
    for number in (1, 2):
        set_boxes(voc, number, GOOD)

    def report(decisions):
        return scan(voc, error=["image-duplicate"], decisions=decide(voc, decisions))

    assert report({}).quarantined == [xml(2)]
    assert report({1: "quarantine"}).quarantined == [xml(1)]
    assert report({2: "keep"}).ok
    set_boxes(voc, 2, ("kite", 100, 100, 200, 200))
    differing = report({1: "keep"})
    assert differing.quarantined == [xml(2)]
    assert differing.errors[0].message.endswith(f"{xml(2)}, and keeps {xml(1)} as you chose")


def test_only_the_named_warnings_are_repaired(voc):
    set_boxes(voc, 1, GOOD, GOOD, ("ball", 100, 100, 101, 101))
    with (voc / "ImageSets/Main/val.txt").open("a") as val:
        val.write("0001\n")
    file = decide(voc, {1: {"decision": "repair", "rules": ["box-duplicate", "split-leak"]}})
    assert {f.rule: f.remedy for f in scan(voc, decisions=file).findings} == {
        "box-duplicate": "drop-box",
        "split-leak": "repair",
        "box-tiny": None,
    }
    record = next(r for r in dsclean.records(voc, decisions=file, jobs=0) if r.id == xml(1))
    assert (len(record.boxes), record.splits) == (2, ("val",))


def test_a_repair_that_would_cost_the_record_is_not_made(voc):
    set_boxes(voc, 1, ("ball", 100, 100, 101, 101))
    report = scan(voc, decisions=decide(voc, {1: "repair"}))
    assert (report.quarantined, found(report)) == ([], [("decision-unmatched", xml(1))])


def test_records_and_the_hook_follow_the_settings_file(voc, cli, monkeypatch):
    path = set_boxes(voc, 1, INVERTED)
    decide(voc, {1: "keep", 2: "quarantine"})
    (voc.parent / "dsclean.toml").write_text('decisions = "decisions.json"')
    boxes = {record.id: record.boxes.tolist() for record in dsclean.records(voc, jobs=0)}
    assert boxes[xml(1)] == [[90, 10, 20, 40]] and xml(2) not in boxes
    monkeypatch.chdir(voc.parent)
    assert [cli("hook", file)[0] for file in (path, voc / xml(2), voc / xml(3))] == [0, 1, 0]


def test_paths_may_start_above_the_dataset(voc, tmp_path):
    entry = entries_for(voc)[1] | {"decision": "quarantine"}
    for folder, quarantined in (("voc", [xml(1)]), ("other", [])):
        name = f"{folder}/{xml(1)}"
        file = save_decisions(tmp_path / "d.json", [entry | {"file": name, "record": name}])
        assert scan(voc, decisions=file).quarantined == quarantined


def test_a_file_that_was_saved_for_a_folder_below_is_reported_and_not_applied(voc, tmp_path):
    file = decide(voc, {1: "quarantine"})
    root = writable_copy(voc, tmp_path / "root/data").parent
    report = scan(root, decisions=file)
    assert (report.quarantined, [own.rule for own in report.findings]) == (
        [],
        ["decision-unmatched"],
    )
    assert "its path starts in data," in report.findings[0].message
    assert not any("Nothing to do" in notice for notice in report.notices)


def test_a_kept_record_that_is_gone_is_reported_only_by_a_whole_scan(voc):
    entry = entries_for(voc)[1] | {"decision": "keep", "file": "x.xml", "record": "x.xml"}
    file = save_decisions(voc.parent / "d.json", [entry])
    assert found(scan(voc, decisions=file)) == [("decision-unmatched", None)]
    assert found(scan(voc / xml(2), decisions=file)) == []


ENTRY = {"file": "a", "record": "a", "decision": "keep", "digest": "0" * 16}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"decisions": [\n{,}]}', "d.json:2 is not valid JSON"),
        ("<<<<<<< HEAD\n", "unfinished git merge"),
        ({"findings": []}, "is not a file of decisions"),
        ({"schema_version": 2, "decisions": []}, "newer dsclean"),
        ({"decisions": [ENTRY | {"decision": "drop"}]}, "must be one of keep, repair, quarantine"),
        ({"decisions": [{"file": "a", "record": "a", "decision": "keep"}]}, "1 has no digest"),
        ({"decisions": [ENTRY | {"digest": "x"}]}, "is not a digest"),
        ({"decisions": [ENTRY | {"copy": 2}]}, "must not be above copies"),
        ({"decisions": [ENTRY, ENTRY | {"decision": "repair"}]}, "two decisions on a"),
    ],
)
def test_a_wrong_file_is_refused_with_its_cause(voc, tmp_path, content, message):
    (tmp_path / "d.json").write_text(content if isinstance(content, str) else json.dumps(content))
    with pytest.raises(UsageError, match=message):
        scan(voc, decisions=tmp_path / "d.json")


def test_the_example_in_the_docs_applies_to_the_sample(tmp_path):
    page = (ROOT / "docs/decisions.md").read_text("utf-8")
    (tmp_path / "d.json").write_text(page.split("```json")[1].split("```")[0])
    report = scan(SAMPLES / "voc", decisions=tmp_path / "d.json")
    assert "Your decisions: keep 1 record unchanged, quarantine 1 record." in report.notices


def test_decisions_on_a_source_and_on_what_was_made_from_it(voc, tmp_path):
    scenes = [scene(n, "train" if n < 10 else "val") for n in range(12)]
    for number, (_, *corners) in ((1, GOOD), (2, INVERTED)):
        scenes[number].boxes[0] = (scenes[number].boxes[0][0], *corners)
    tfrecord.write(voc / "records", scenes)
    made = entries_for(voc, format="tfrecord")
    entries = [entries_for(voc, format="voc")[3] | {"decision": "quarantine"}]
    entries += [made[number] | {"decision": "repair"} for number in (1, 2)]
    file = save_decisions(tmp_path / "d.json", entries)
    report = clean(voc, tmp_path / "out", decisions=file)
    assert (report.quarantined, report.repaired) == ([xml(3), "records/train.record#3"], 2)
    changes = json_lines(tmp_path / "out/changes.jsonl")
    assert sum(change["action"] == "set-box" for change in changes) == 2
    assert found(scan(tmp_path / "out", decisions=file)) == []


@pytest.mark.parametrize("name", ["voc", "tfrecord", "mot"])
def test_fix_follows_them_once_and_again_after_an_undo(name, tmp_path, cli):
    source = writable_copy(SAMPLES / name, tmp_path / "set")
    kept = next(f.record for f in reversed(scan(source).errors) if f.record and f.remedy)
    file = decide(source, {0: "quarantine", kept: "keep"})
    clean(source, tmp_path / "out", decisions=file)

    def after_fix(*more):
        assert cli("fix", source, *more)[0] == 0
        return {path: data for path, data in contents(source).items() if path[0] != "."}

    options = "--decisions", file, "--jobs", "0", "--max-quarantine", "1"
    assert after_fix(*options) == after_fix(*options) == contents(tmp_path / "out")
    assert scan(source, decisions=file).ok and not scan(source).ok
    assert after_fix("--undo") == contents(SAMPLES / name)
    assert after_fix(*options) == contents(tmp_path / "out")


def test_keeping_a_frame_accepts_the_finding_of_its_whole_sequence(make):
    dataset, rules = make("sot"), {"image-too-small": {"min-side": 300}}
    errors = scan(dataset, rules=rules).errors
    assert "more frame" in errors[0].message
    file = decide(dataset, {finding.record: "keep" for finding in errors})
    report = scan(dataset, rules=rules, decisions=file)
    assert (report.ok, report.quarantined) == (True, [])


def test_a_file_inside_the_dataset_is_not_called_out_of_date(make, tmp_path):
    dataset = make("coco")
    file = decide(dataset, {1: "quarantine"}).rename(dataset / "decisions.json")
    report = clean(dataset, tmp_path / "out", decisions=file)
    assert report.notices == ["Your decisions: quarantine 1 record."]


def test_fix_its_diff_and_its_undo_follow_decisions_on_three_forms_of_one_dataset(tmp_path):
    originals = workspaces.scenes()
    inverted = workspaces.changed(originals, 1, [(originals[1].boxes[0][0], *INVERTED[1:])])
    folder, out = workspaces.workspace(tmp_path / "set", inverted), tmp_path / "out"
    chosen = [("voc", 3, "quarantine"), ("csv", 1, "keep"), ("tfrecord", 5, "quarantine")]
    entries = [entries_for(folder, format=f)[at] | {"decision": d} for f, at, d in chosen]
    file, before = save_decisions(tmp_path / "d.json", entries), state_of(folder)
    report = clean_with_old_paths(folder, out, decisions=file)
    assert [(len(own.quarantined), own.repaired) for own in report.datasets] == [
        (1, 1),
        (1, 0),
        (2, 1),
    ]
    fix(folder, decisions=file)
    assert data_of(folder) == data_of(out)
    after = scan(folder, decisions=file)
    assert after.ok and "decision-unmatched" not in {own.rule for own in after.findings}
    dsclean.undo_fix(folder)
    assert state_of(folder) == before
    applied_diff(folder, decisions=file)
    assert contents(folder) == contents(out)
