"""The commands that the reports suggest to run next."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from dsclean.report import Report, emptied_split
from dsclean.text.shell import command


class Run(NamedTuple):
    """How the user called `scan` or `clean`."""

    path: str
    options: Mapping[str, Any] = {}
    out: str | None = None  # the copy, once it is written


def command_with(
    name: str, path: str, options: Mapping[str, Any], *more: str, without: Iterable[str] = ()
) -> str:
    """Return a command with those of an earlier run's `options` that still apply."""
    words = ["dsclean", name, f"./{path}" if path.startswith("-") else path, *more]
    for key, value in options.items():
        if key not in ("strict", "baseline", "cache", "link", "max_quarantine", *without):
            option = f"--{key.replace('_', '-')}"
            for item in value if isinstance(value, list) else [value]:
                words += [option] if item is True else [option, str(item)]
    return command(*words)


def suggested_out(path: str, taken: str | None = None) -> str:
    """Return an unused folder name beside the dataset. `taken` is one that is about to exist."""
    if "://" in path:
        base = path.rstrip("/").rpartition("/")[2]
    else:
        base = os.path.normpath(path)
        if os.path.basename(base) in (".", ".."):
            base = os.path.join(base, "..", os.path.basename(os.path.abspath(base)))
        base = os.path.normpath(
            os.path.splitext(os.path.basename(base))[0] if os.path.isfile(base) else base
        )
    base = f"./{base}" if base.startswith("-") else base
    names = (f"{base}-clean{number if number > 1 else ''}" for number in range(1, 1000))
    free = (
        n
        for n in names
        if not os.path.lexists(n) and os.path.abspath(n) != os.path.abspath(taken or "")
    )
    return next(free, f"{base}-clean")


def step_before_clean(report: Report) -> str | None:
    """Return what the user must do, because `clean` would refuse this dataset."""
    if report.failure:
        return "remove that obstacle, or leave the dataset out with --exclude or --format."
    if any(finding.rule == "config-mismatch" for finding in report.errors):
        return "correct the trainer's config as config-mismatch says, and scan again."
    if stuck := dict.fromkeys(f.rule for f in report.errors if f.remedy is None):
        return f"deal with {', '.join(stuck)}, for which clean has no safe remedy, and scan again."
    if report._way_out:
        return f"{report._way_out}."
    if report.errors and len(report.quarantined) >= report.records:
        return "clean would quarantine every record, so look for one cause behind these errors."
    if emptied := emptied_split(report):
        return f"correct these errors yourself. clean refuses, because {emptied}."
    return None
