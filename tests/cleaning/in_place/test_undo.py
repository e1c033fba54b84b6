"""`--undo`, and runs that are stopped or that meet another one."""

import errno
import json
import os
import shutil

import pytest
from generate.scenes import save
from support import clean, fix, replace_in, run_cli, scan, set_boxes
from support.in_place import assert_recovers_from_each_step, data_of, state_of

import dsclean
from dsclean.cleaning.in_place import apply, disk, run
from dsclean.cleaning.in_place.lock import locked

XML, IMAGE = "Annotations/0001.xml", "JPEGImages/0002.jpg"


def refused(folder, words, function=dsclean.undo_fix):
    before = state_of(folder)
    with pytest.raises(dsclean.CleanRefusedError, match=words):
        function(folder)
    assert state_of(folder) == before


def test_runs_are_taken_back_one_at_a_time(faulty):
    first = state_of(faulty)
    fix(faulty)
    second = state_of(faulty)
    fix(faulty, rename={"ball": "sphere"})
    for state in (second, first):
        assert state_of(faulty) != state
        dsclean.undo_fix(faulty)
        assert state_of(faulty) == state


@pytest.mark.parametrize("path", [XML, IMAGE])
def test_a_file_that_changed_since_is_never_overwritten(faulty, path):
    before = state_of(faulty)
    fix(faulty)
    save(faulty / path, "the user's own work")
    refused(faulty, f"{path} changed after the fix")
    (faulty / path).unlink()  # as the message says
    dsclean.undo_fix(faulty)
    assert state_of(faulty) == before


def test_other_files_and_files_that_were_restored_by_hand_stay(faulty):
    original = (faulty / XML).read_bytes()
    fix(faulty)
    save(faulty / XML, original)
    other = set_boxes(faulty, 5, ("kite", 1, 2, 30, 40)).read_bytes()
    assert XML not in dsclean.undo_fix(faulty)
    assert (data_of(faulty)[XML], data_of(faulty)["Annotations/0005.xml"]) == (original, other)


@pytest.mark.parametrize("name", ["0001_xml", "0002_jpg"])
def test_a_lost_original_is_refused(faulty, name):
    fix(faulty)
    (kept,) = faulty.glob(f".dsclean/*/*{name}-old")
    save(kept, "damaged") if "xml" in name else kept.unlink()
    refused(faulty, "no longer has the original")


def test_a_moved_dataset_can_be_undone(faulty, tmp_path):
    before = data_of(faulty)
    fix(faulty)
    dsclean.undo_fix(shutil.copytree(faulty, tmp_path / "elsewhere"))
    assert data_of(tmp_path / "elsewhere") == before != data_of(faulty)


@pytest.mark.parametrize("path", ["../beside.txt", "/beside.txt", ".git/hooks/pre-commit", 7])
def test_a_journal_cannot_name_a_file_outside_the_dataset(faulty, path):
    fix(faulty)
    journal = faulty / ".dsclean/run-0001/journal"
    replace_in(journal, json.dumps(IMAGE), json.dumps(path))
    refused(faulty, "journal cannot be used")


def test_undo_takes_the_newest_run_below_the_folder_and_none_above_it(faulty):
    states = []
    for folder, label in ((faulty, "ball"), (faulty.parent, "kite"), (faulty, "crate")):
        states.append(data_of(faulty))
        fix(folder, rename={label: f"red {label}"})
    with pytest.raises(dsclean.UsageError, match=f"dsclean fix {faulty} --undo"):
        dsclean.undo_fix(faulty / "Annotations")
    for state in reversed(states):
        dsclean.undo_fix(faulty.parent)
        assert data_of(faulty) == state


@pytest.mark.parametrize("moment", [(run, "add_logs"), (apply, "write_journal")])
@pytest.mark.parametrize("path", [XML, IMAGE])
def test_a_file_that_changes_during_the_run_is_kept(faulty, monkeypatch, moment, path):
    original, expected = getattr(*moment), {**data_of(faulty), path: b"saved meanwhile"}

    def save_first(*arguments):
        save(faulty / path, "saved meanwhile")
        original(*arguments)

    monkeypatch.setattr(*moment, save_first)
    with pytest.raises(dsclean.CleanRefusedError, match=f"{path} changed while"):
        fix(faulty)
    assert (data_of(faulty), (faulty / ".dsclean").exists()) == (expected, False)


def test_a_file_that_changes_after_its_scan_is_not_edited(faulty, monkeypatch):
    collect = run.collect

    def save_first(*arguments, **options):
        set_boxes(faulty, 1, ("kite", 5, 5, 50, 50))
        return collect(*arguments, **options)

    monkeypatch.setattr(run, "collect", save_first)
    with pytest.raises(dsclean.CleanRefusedError, match=f"{XML} changed while"):
        fix(faulty)
    assert b"<xmax>50<" in data_of(faulty)[XML]


@pytest.mark.parametrize("how", ["full", "SIGTERM"])
@pytest.mark.parametrize("command", ["fix", "undo"])
def test_a_full_disk_or_a_polite_stop_at_any_step(faulty, tmp_path, stopped, command, how):
    clean(faulty, tmp_path / "out")
    before, fixed = state_of(faulty), data_of(tmp_path / "out")
    results = assert_recovers_from_each_step(stopped, faulty, command, before, fixed, how)
    assert len(results) > 15
    assert ("pending" in results) == (command == "undo")  # fix takes its changes back at once


def stop_half_way(stopped, folder):
    for step in range(1, 100):
        assert stopped("SIGKILL", step, "fix", folder)[0] == -9
        if b"<xmin>20<" in data_of(folder)[XML]:
            return
        if (folder / ".dsclean").exists():
            dsclean.undo_fix(folder)


def test_a_stopped_run_is_reported_and_keeps_what_the_user_did_since(faulty, stopped, cli):
    stop_half_way(stopped, faulty)
    for folder in (faulty, faulty.parent):
        assert f"take it back: dsclean fix {faulty} --undo" in cli("scan", folder, "--jobs", 0)[1]
    refused(faulty.parent, "has not finished", fix)
    assert cli("fix", faulty, "--diff")[:2] == (2, "")
    refused(faulty.parent, "has not finished", lambda _: clean(faulty, faulty.with_name("copy")))
    save(faulty / IMAGE, (faulty / "JPEGImages/0003.jpg").read_bytes())  # not yet moved
    save(faulty / XML, "edited since")
    refused(faulty, f"{XML} changed after the fix", fix)
    (faulty / XML).unlink()
    assert "First took back" in " ".join(fix(faulty).notices)
    assert (scan(faulty).errors, (faulty / IMAGE).exists()) == ([], True)


def test_a_second_run_is_refused_also_above_and_below(faulty):
    before = data_of(faulty)
    for first, words in [
        (faulty, [faulty]),
        (faulty, [faulty, "--undo"]),
        (faulty, [faulty.parent]),
        (faulty.parent, [faulty]),
        (faulty, [faulty.parent, "--undo"]),
    ]:
        with locked(str(first)):
            done = run_cli("fix", *words, "--jobs", 0)
        assert (done.returncode, "another dsclean fix" in done.stderr) == (2, True)
    assert (data_of(faulty), list(faulty.parent.rglob(".dsclean"))) == (before, [])


def test_folders_on_another_drive_without_hard_links(faulty, tmp_path, monkeypatch):
    before, replace = state_of(faulty), os.replace

    def fail(*_):
        raise OSError(errno.EXDEV, "Invalid cross-device link")

    def within_a_drive(source, target):
        (replace if (".dsclean" in source) == (".dsclean" in target) else fail)(source, target)

    clean(faulty, tmp_path / "out")
    monkeypatch.setattr(os, "link", fail)
    monkeypatch.setattr(os, "replace", within_a_drive)
    fix(faulty)
    assert data_of(faulty) == data_of(tmp_path / "out")
    dsclean.undo_fix(faulty)
    assert state_of(faulty) == before


def test_all_is_on_the_disk_before_the_first_change_and_before_the_end(faulty, monkeypatch):
    """After a power cut, only what was synced is certain to be there."""
    events = []

    def record(owner, name, describe):
        original = getattr(owner, name)

        def recorded(*arguments, **options):
            events.extend(describe(*arguments))
            return original(*arguments, **options)

        monkeypatch.setattr(owner, name, recorded)

    record(os, "fsync", lambda descriptor: [os.fstat(descriptor).st_ino])
    record(os, "rename", lambda _, target: [os.path.basename(target)])
    record(disk, "move", lambda *_: ["move"])
    fix(faulty)
    folder = faulty / ".dsclean/run-0001"

    def synced(start, end, *paths):
        return {path.stat().st_ino for path in paths} <= set(events[start:end])

    pending, first, end = (events.index(name) for name in ("pending", "move", "run-0001"))
    last = len(events) - events[::-1].index("move")
    assert synced(0, pending, faulty / XML, folder / "journal", folder)
    assert synced(pending, first, folder.parent, faulty)
    assert synced(last, end, faulty / "Annotations", faulty / "JPEGImages", folder)
