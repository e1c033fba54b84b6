"""Antivirus scanners hold new files open, and Windows then denies a rename."""

import errno
import os

import pytest
from support import clean, contents, fix, scan, set_boxes

import dsclean
from dsclean.storage import retries

pytestmark = pytest.mark.everywhere


@pytest.fixture
def deny(voc, monkeypatch):
    """Call this to deny each rename so many times."""
    set_boxes(voc, 1, ("ball", 90, 10, 20, 50))
    monkeypatch.setattr(retries, "WAITS", (0,) * len(retries.WAITS))
    real = {"rename": os.rename, "replace": os.replace}

    def impose(times):
        denied = []

        def denying(rename):
            def call(source, target):
                if denied.count(source) < times:
                    denied.append(source)
                    raise PermissionError(errno.EACCES, "Access is denied", source)
                rename(source, target)

            return call

        for name, rename in real.items():
            monkeypatch.setattr(os, name, denying(rename))
        return denied

    return impose


def test_clean_and_reports_try_again(voc, tmp_path, deny):
    denied = deny(3)
    clean(voc, tmp_path / "out", html=tmp_path / "report.html")
    assert (len(denied), scan(tmp_path / "out").errors) == (6, [])
    assert sorted(os.listdir(tmp_path)) == ["out", "report.html", "voc"]


def test_fix_and_undo_try_again(voc, deny):
    before, denied = contents(voc), deny(3)
    fix(voc)
    assert (scan(voc).errors, len(denied) > 0) == ([], True)
    dsclean.undo_fix(voc)
    assert contents(voc) == before


def test_a_finished_copy_is_kept_and_named(voc, tmp_path, deny, cli):
    deny(1000)
    code, _, err = cli("clean", voc, "--out", tmp_path / "out", "--jobs", 0)
    (kept,) = filter(os.path.isdir, tmp_path.glob(".out*"))
    assert (code, f"it is complete, and is kept as {kept}." in err) == (2, True)
    deny(0)
    clean(voc, tmp_path / "out")  # which removes what killed runs left, but not this
    assert contents(kept, logs=True) == contents(tmp_path / "out", logs=True)


def test_no_trace_stays_once_the_user_has_renamed_the_copy(voc, tmp_path, deny):
    deny(1000)
    with pytest.raises(dsclean.StorageError):
        clean(voc, tmp_path / "out")
    deny(0)
    next(filter(os.path.isdir, tmp_path.glob(".out*"))).rename(tmp_path / "mine")
    clean(voc, tmp_path / "out")
    assert sorted(os.listdir(tmp_path)) == ["mine", "out", "voc"]


def test_a_finished_report_is_kept_and_named(voc, tmp_path, deny):
    deny(1000)
    with pytest.raises(dsclean.StorageError, match="is kept as") as raised:
        scan(voc, quarantine=tmp_path / "list.jsonl")
    (kept,) = tmp_path.glob(".list*")
    assert str(kept) in str(raised.value)


def test_other_failures_are_not_tried_again(tmp_path, monkeypatch):
    monkeypatch.setattr(retries.time, "sleep", pytest.fail)
    with pytest.raises(FileNotFoundError):
        retries.retried(os.remove, str(tmp_path / "absent"))
