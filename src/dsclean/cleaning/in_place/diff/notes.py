"""Says in words what happens to each file, for the parts of a patch that nobody can read."""

from __future__ import annotations

from collections.abc import Iterator

from dsclean.cleaning.in_place.collect import Collected
from dsclean.scanning.result import Scans
from dsclean.text.wording import short


def notes(scans: Scans, found: Collected) -> Iterator[tuple[str, str]]:
    """Yield a file's path with each note."""
    for outcome in scans.outcomes():
        record = outcome.record
        if outcome.quarantined and record.path in found.written:
            reason = outcome.reasons[0]
            yield record.path, f"{record.id}: {reason.rule}: quarantine: {reason.text}"
    for path, edit in {id(edit): (path, edit) for path, edit in found.applied}.values():
        values = " -> ".join(short(own, 200) for own in (edit.old, edit.new) if own is not None)
        line = f"line {edit.line}" if edit.line else ""
        yield path, ": ".join(filter(None, (edit.record or line, edit.rule, edit.action, values)))
    for path, left in found.moved.items():
        yield path, f"{left.rule}: remove: {left.reason}"
