"""An earlier JSON report, whose findings no longer fail a run."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from dsclean import limits
from dsclean.errors import UsageError
from dsclean.model.findings import Finding
from dsclean.storage.user_files import read_user_file

# How many findings each rule had on each record or file. Lines and messages shift too easily.
Baseline = Counter[tuple[str, str | None]]


def read_baseline(path: str) -> Baseline:
    import json

    content = read_user_file(path, limits.TEXT_FILE_BYTES)
    try:
        findings = json.loads(content)["findings"]
        return Counter((found["rule"], found["record"] or found["path"]) for found in findings)
    except (ValueError, KeyError, TypeError, RecursionError):
        raise UsageError(
            f"{path} is not a dsclean report; make one with: dsclean scan PATH --output-format json"
        ) from None


def new_findings(findings: Iterable[Finding], baseline: Baseline) -> list[Finding]:
    """Return the findings that are left when each entry of the baseline has excused one."""
    left, new = baseline.copy(), []
    for finding in findings:
        key = finding.rule, finding.record or finding.path
        left[key] -= 1
        if left[key] < 0:
            new.append(finding)
    return new
