"""Answers a set-up fault in a log with the lines of the trainer's config that cause it."""

from __future__ import annotations

from dsclean.model.causes import Cause
from dsclean.scanning.result import Scan
from dsclean.storage import paths
from dsclean.why.case import Blame
from dsclean.why.crash import Crash

_BY_SETUP = {
    "classes": (
        Cause.CONFIG_TOO_FEW_CLASSES,
        Cause.CONFIG_CLASS_COUNT_REFUSED,
        Cause.CONFIG_CLASS_NAME,
        Cause.CONFIG_FILTERS,
        Cause.CONFIG_CLASS_COUNT,
    ),
    "ids": (Cause.CONFIG_TOO_FEW_CLASSES, Cause.CONFIG_FILTERS),
    "masks": (Cause.CONFIG_TASK, Cause.CONFIG_TASK_PARTLY),
}


def config_mismatches(crash: Crash, blame: Blame, scan: Scan) -> list[str]:
    """Return a sentence for each finding on the config that fits the log."""
    found = [finding for finding in scan.report.findings if finding.rule == "config-mismatch"]
    kind = crash.signature.setup if crash.signature else ""
    if kind in _BY_SETUP:
        names = [cause.public_name for cause in _BY_SETUP[kind]]
        found = [finding for finding in found if finding.cause in names]
    elif kind or blame.setup:
        found = [finding for finding in found if finding.severity == "error"]
    elif absent := {paths.divide(path)[1] for path in crash.literals.absent_files}:
        named = scan.source.settings.scope.places
        keys = {(path.own.key,) for path in named if paths.name(path.written) in absent}
        found = [
            e.finding for e in scan.evidence if e.finding in found and e.values["fields"] in keys
        ]
    else:
        return []
    return [f"{f.path}{f':{f.line}' if f.line else ''}: {f.message}." for f in found]
