"""Writes quarantine.jsonl and changes.jsonl."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator

from dsclean import limits
from dsclean.cleaning.changes import planned_edits
from dsclean.formats.interface import LeaveOut
from dsclean.model.edits import Edit
from dsclean.model.outcomes import Outcome
from dsclean.scanning.result import Scan, Scans
from dsclean.storage import Store, paths


def quarantine_lines(outcomes: Iterable[Outcome]) -> Iterator[bytes]:
    for outcome in outcomes:
        if outcome.quarantined:
            yield _line(
                record=outcome.record.id,
                path=outcome.record.path,
                rules=list(dict.fromkeys(reason.rule for reason in outcome.reasons)),
                reasons=[reason.text for reason in outcome.reasons],
                masked=outcome.masked,
            )


def change_lines(
    scans: Scans, applied: Iterable[tuple[str, Edit]], left_out: Iterable[LeaveOut]
) -> Iterator[bytes]:
    """`applied` holds what the writers report. The edits that the scan asked for come first."""
    planned = (edit for scan in scans.each for _, edit in planned_edits(scan))
    position = {id(edit): index for index, edit in enumerate(planned)}
    overruled = (one.finding for scan in scans.each for one in scan.evidence if one.overruled)
    chosen = {(finding.rule, finding.record) for finding in overruled if finding.remedy}
    once = {id(edit): (path, edit) for path, edit in applied}  # one edit may change many lines
    for path, edit in sorted(
        once.values(), key=lambda pair: position.get(id(pair[1]), len(position))
    ):
        yield _line(
            action=edit.action,
            rule=edit.rule,
            record=edit.record,
            path=path,
            line=edit.line,
            old=edit.old,
            new=edit.new,
            **({"reason": "you chose this repair"} if (edit.rule, edit.record) in chosen else {}),
        )
    for scan in scans.each:
        yield from _kept_lines(scan)
    for file in sorted(left_out, key=lambda file: file.path):
        yield _line(
            action="leave-out",
            rule=file.rule,
            record=file.record,
            path=file.path,
            line=None,
            old=file.path,
            new=None,
            reason=file.reason,
        )


def _kept_lines(scan: Scan) -> Iterable[bytes]:
    """Return a line for each error that is still in the data, because the user chose so."""
    lines = []
    for each in scan.evidence:
        was, finding = each.overruled, each.finding
        is_kept = was and was.decision == "keep" and was.severity == "error"
        if is_kept and each.key and each.key not in scan.outcomes:
            choice = scan.choices.applied.get(each.key)
            note = choice and choice.note
            line = _line(
                action="keep",
                rule=finding.rule,
                record=finding.record,
                path=finding.path,
                line=None,
                old=None,
                new=None,
                reason="you chose to keep the record as it is" + (f" ({note})" if note else ""),
            )
            lines.append(line)
    return dict.fromkeys(lines)


def write_log(store: Store, stage: str, name: str, lines: Iterable[bytes]) -> None:
    """If the source is itself a cleaned copy, the lines of its own log come first."""
    earlier = b""
    if store.kind(name) == "file" and paths.is_under(store.real(name), store.real("")):
        earlier = store.read(name, limits.TEXT_FILE_BYTES)
    with open(os.path.join(stage, name), "xb") as file:
        file.writelines(continued_log(earlier, lines))


def continued_log(earlier: bytes, lines: Iterable[bytes]) -> Iterator[bytes]:
    yield earlier if earlier[-1:] in (b"", b"\n") else earlier + b"\n"
    # A record is kept again by each run, which is no news.
    said = {line for line in earlier.splitlines(True) if line.startswith(b'{"action": "keep"')}
    yield from (line for line in lines if line not in said)


def _line(**entry: object) -> bytes:
    try:
        return json.dumps(entry, ensure_ascii=False).encode() + b"\n"
    except UnicodeEncodeError:  # a file name that is not valid Unicode
        return json.dumps(entry).encode() + b"\n"
