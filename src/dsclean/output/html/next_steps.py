"""The commands that the page offers to copy. They run as they are, and show no absolute path."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from dsclean.model.settings import Settings
from dsclean.output.commands import Run, command_with, step_before_clean, suggested_out
from dsclean.output.text import cleaning_words
from dsclean.report import Report, loss_above, refusal, share_needed
from dsclean.storage import is_url, paths
from dsclean.text.shell import command

_PATHS = ("config", "image_root", "labels", "trainer", "decisions")
_ONLY_IN_PYTHON = ("rules", "exempt", "rename", "tfrecord_features", "tfrecord_box_order")
_ABOUT_THE_RUN = ("jobs", "scheduler", "baseline")
_HIDDEN = "…"


class Step(NamedTuple):
    words: str
    command: str


class NextSteps(NamedTuple):
    refused: str  # why `clean` would write nothing
    now: list[Step]
    after_deciding: list[Step]  # these replace `now`, once the user has decided something
    file: str  # where the decisions are to be saved
    notes: list[str]


def next_steps(run: Run, report: Report, settings: Settings) -> NextSteps:
    is_far = os.path.isabs(run.path) and _shown(run.path, os.getcwd()).startswith(_HIDDEN)
    base = os.path.dirname(os.path.normpath(run.path)) if is_far else os.getcwd()
    path, options = _shown(run.path, base), _options(run.options, base)
    copy = ["--out", _shown(suggested_out(run.path, run.out), base)]
    from_settings = _shown(settings.decisions, base) if settings.decisions else "decisions.json"
    file = options.get("decisions", from_settings)
    is_local = not is_url(run.path)

    def cleaning(purpose: str, own: Mapping[str, Any], *more: str) -> list[Step]:
        steps = [Step(f"{purpose} in a copy", command_with("clean", path, own, *copy, *more))]
        if is_local:
            words = "Or change the dataset itself, which fix --undo takes back"
            steps.append(Step(words, command_with("fix", path, own, *more)))
        return steps

    each, may_refuse = report.datasets or (report,), report.errors or report.failures
    refused = refusal(report, settings.max_quarantine) if may_refuse and not run.out else None
    share = run.options.get("max_quarantine")
    given = [] if share is None else ["--max-quarantine", f"{share:g}"]
    if run.out:
        check = command_with("scan", _shown(run.out, base), options, without=["shift_class_ids"])
        now = [] if os.path.isfile(run.path) else [Step("Train on the copy, or check it", check)]
    elif first := next(filter(None, map(step_before_clean, each)), None):
        now = [Step(first[0].upper() + first[1:-1], command_with("scan", path, options))]
    elif any(loss_above(own, settings.max_quarantine) for own in each):
        lifted = "--max-quarantine", f"{max(map(share_needed, each)):g}"
        now = cleaning("If that loss is right, lift the guard and clean", options, *lifted)
    elif report.errors:
        now = cleaning(cleaning_words(report).capitalize(), options, *given)
    elif report.warnings:
        now = [Step("Read about a warning", command("dsclean", "rules", report.warnings[0].rule))]
    else:
        now = []
    later = cleaning("Follow them", {**options, "decisions": file}, *given)
    notes = [f"Run commands in the folder that holds {path}."] if is_far else []
    if any(_HIDDEN in step.command for step in (*now, *later)):
        notes.append(f"Complete each path that starts with {_HIDDEN}, which this page leaves out.")
    if lost := [key.replace("_", "-") for key in _ONLY_IN_PYTHON if run.options.get(key)]:
        notes.append(f"Put these settings into dsclean.toml first: {', '.join(lost)}.")
    return NextSteps(refused or "", now, later, file, notes)


def _options(given: Mapping[str, Any], base: str) -> dict[str, Any]:
    options = {}
    for key, value in given.items():
        if value is None or value is False or key in (*_ONLY_IN_PYTHON, *_ABOUT_THE_RUN):
            continue
        if key in _PATHS:
            text = os.fspath(value)
            is_name = key == "trainer" and not os.path.isfile(text)
            options[key] = text if is_name else _shown(text, base)
        elif key == "exclude":
            globs = [value] if isinstance(value, str) else value
            options[key] = [_shown(glob, base) if os.path.isabs(glob) else glob for glob in globs]
        else:
            options[key] = value if isinstance(value, str | int | float) else list(value)
    return options


def _shown(path: str, base: str) -> str:
    """Return the path as seen from `base`, or only its name if it is absolute and elsewhere."""
    if not os.path.isabs(path) and not is_url(path) and base == os.getcwd():
        return path
    whole, folder = (os.path.abspath(own).replace(os.sep, "/") for own in (path, base))
    if is_url(path) or not paths.is_under(whole, folder.rstrip("/")):
        return f"{_HIDDEN}/{paths.name(path.replace(os.sep, '/').rstrip('/'))}"
    return os.path.relpath(whole, folder)
