"""The lines of quarantine.jsonl and changes.jsonl."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from typing import Any

from dsclean.model import Edit, Outcome


def line(entry: dict[str, Any]) -> bytes:
    try:
        return json.dumps(entry, ensure_ascii=False).encode() + b"\n"
    except UnicodeEncodeError:  # a file name that is not valid Unicode
        return json.dumps(entry).encode() + b"\n"


def quarantine_lines(outcomes: Iterable[Outcome]) -> Iterator[bytes]:
    for outcome in outcomes:
        if outcome.quarantined:
            rules = list(dict.fromkeys(rule for rule, _ in outcome.reasons))
            reasons = [reason for _, reason in outcome.reasons]
            entry = {"record": outcome.id, "path": outcome.path, "rules": rules}
            yield line({**entry, "reasons": reasons, "masked": outcome.masked})


def edit_line(path: str, edit: Edit, record: str | None = None) -> bytes:
    return line(
        {
            "action": edit.action,
            "rule": edit.rule,
            "record": record,
            "path": path,
            "line": edit.line,
            "old": edit.old,
            "new": edit.new,
        }
    )


def left_out_line(path: str, rule: str, reason: str, record: str | None = None) -> bytes:
    entry = {"action": "leave-out", "rule": rule, "record": record, "path": path, "line": None}
    return line({**entry, "old": path, "new": None, "reason": reason})
