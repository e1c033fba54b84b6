"""An earlier JSON report, whose findings no longer fail a run."""

from __future__ import annotations

from collections import Counter

from dsclean import limits
from dsclean.errors import UsageError

# How many findings each rule had on each record or file. Lines and messages shift too easily.
Baseline = Counter[tuple[str, str | None]]


def read_baseline(path: str) -> Baseline:
    import json

    from dsclean.config.files import read_user_file

    content = read_user_file(path, limits.TEXT_FILE_BYTES)
    try:
        findings = json.loads(content)["findings"]
        return Counter((found["rule"], found["record"] or found["path"]) for found in findings)
    except (ValueError, KeyError, TypeError, RecursionError):
        raise UsageError(
            f"{path} is not a dsclean report; make one with: dsclean scan PATH --output-format json"
        ) from None
