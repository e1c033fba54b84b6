"""Compares the states of a dataset that `fix` changes."""

import io
import os
import subprocess
from itertools import cycle
from pathlib import Path

import dsclean
from support import LOGS, clean, fix, json_lines, replace_in, scan
from support.git import require_git
from support.stops import REACHED


def state_of(folder):
    """Everything in the folder, also hidden: contents, permissions, times and links."""
    found = {}
    for path in Path(folder).rglob("*"):
        status, name = path.lstat(), path.relative_to(folder).as_posix()
        if path.is_symlink():
            found[name] = os.readlink(path)
        elif path.is_dir():
            found[name] = status.st_mode
        else:
            found[name] = path.read_bytes(), status.st_mode, status.st_mtime_ns
    return found


def data_of(folder):
    """The files and folders that a trainer sees, without dsclean's own."""
    return {
        name: path.is_dir() or path.read_bytes()
        for path in Path(folder).rglob("*")
        if (name := path.relative_to(folder).as_posix()).split("/")[0] not in (".dsclean", *LOGS)
    }


def clean_with_old_paths(source, out, **options):
    """Write the copy, and take back the edits that only make its paths lead to the copy."""
    report = clean(source, out, **options)
    changes = json_lines(out / "changes.jsonl")
    lines = (out / "changes.jsonl").read_bytes().splitlines(keepends=True)
    for change, line in zip(changes, lines, strict=True):
        if change["rule"] == "path-absolute":
            replace_in(out / change["path"], change["new"], change["old"])
            replace_in(out / "changes.jsonl", line, b"")
    return report


def git_apply(patch, folder):
    require_git()
    done = subprocess.run(["git", "apply"], input=patch, cwd=folder, capture_output=True)
    assert done.returncode == 0, done.stderr


def applied_diff(folder, where=None, **options):
    """Return the patch, after git has applied it in `where`."""
    patch, before = io.BytesIO(), state_of(folder)
    fix(folder, diff=patch, **options)
    assert state_of(folder) == before
    git_apply(patch.getvalue(), where or folder)
    return patch.getvalue()


def assert_recovers(stopped, folder, command, step, then, before, fixed, how="SIGKILL"):
    """Stop `command` at a step, run `then`, and leave the folder in its state `before`.

    Return "finished" if the command has fewer steps, "pending" if scan says so, or else "whole".
    """
    original = data_of(folder)
    if command == "undo":
        fix(folder)
    code, output = stopped(how, step, "fix", folder, *["--undo"] * (command == "undo"))
    assert code in (0, {"SIGKILL": -9, "SIGTERM": 130, "full": 2}[how]), output
    now = data_of(folder)
    # Each file is whole at every moment.
    files = (path for path in now if not path.endswith("._dsclean-temporary"))
    assert [path for path in files if now[path] not in (original.get(path), fixed.get(path))] == []
    is_pending = (folder / ".dsclean/pending").exists()
    assert is_pending or now in (original, fixed)
    if is_pending:
        assert any("is pending" in line for line in scan(folder, images="none").notices)
    if then == "fix":
        fix(folder)
        assert data_of(folder) == fixed
    if (folder / ".dsclean").exists():
        dsclean.undo_fix(folder)
    assert state_of(folder) == before
    return "finished" if REACHED not in output else "pending" if is_pending else "whole"


def assert_recovers_from_each_step(stopped, folder, command, before, fixed, how="SIGKILL"):
    """Return the result for each step. `fix` and `--undo` take turns to recover."""
    results = []
    for step, then in enumerate(cycle(["fix", "undo"]), 1):
        results.append(assert_recovers(stopped, folder, command, step, then, before, fixed, how))
        if results[-1] == "finished":
            break
    assert results.count("pending") >= 3 or how != "SIGKILL"
    return results
