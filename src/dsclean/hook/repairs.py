"""`hook --fix`: makes the repairs that the records of a commit need, and no other change."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial

from dsclean.cleaning.in_place.run import fix_in_place
from dsclean.errors import CleanRefusedError
from dsclean.formats.voc.edits import RenameXml
from dsclean.model.edits import RenameImage
from dsclean.model.outcomes import Decisions
from dsclean.scanning.open import Opened, Source
from dsclean.scanning.result import Scan, Scans
from dsclean.storage import Tree


@dataclass
class Repairs:
    """What was done in all datasets of a commit."""

    files: list[str] = field(default_factory=list)  # absolute paths
    roots: list[str] = field(default_factory=list)  # of the datasets that changed
    notices: list[str] = field(default_factory=list)
    errors_left: int = 0

    def make(self, first: Scan, check: Callable[[Source, bool], Scan]) -> None:
        """Check the records of `first` again under the lock, and repair them."""
        wanted, errors = _repairs_of(first.decisions), len(first.report.errors)
        self.errors_left += errors
        if not wanted.outcomes and not wanted.file_edits:
            return
        root = os.path.realpath(first.source.tree.store.root)
        done = set[tuple[str | None, str | None]]()
        try:
            scanner = partial(_scan_again, first, wanted, check, done)
            fixed = fix_in_place(root, scanner, only_repairs=True)
        except CleanRefusedError as error:
            self.notices.append(f"No repair in {root}: {error}")
            return
        if fixed.written:
            self.files += [os.path.join(root, path) for path in fixed.written]
            self.roots.append(root)
            self.errors_left -= sum(
                (f.record, None if f.record else f.path) in done for f in first.report.errors
            )
        self.notices += fixed.report.notices


@contextmanager
def _scan_again(
    first: Scan,
    wanted: Decisions,
    check: Callable[[Source, bool], Scan],
    done: set[tuple[str | None, str | None]],
    *,
    before_reading: Callable[[Opened], None],
) -> Iterator[Scans]:
    source = replace(first.source, tree=Tree(first.source.tree.store))
    # A changed image leads to its annotation, which must not change meanwhile either.
    files = {outcome.record.path for outcome in wanted.outcomes.values()} | set(wanted.file_edits)
    watched = replace(source, focus=frozenset({*files, *(source.focus or ())}))
    before_reading(Opened(source.tree, [watched]))
    scan = check(source, True)
    try:
        # Many records that fail alike may have one cause, which no repair of them would remove.
        if stuck := [finding for finding in scan.report.errors if finding.remedy is None]:
            raise CleanRefusedError(
                f"nothing was changed, because this error has no safe remedy: {stuck[0]}"
            )
        found = _repairs_of(scan.decisions)
        outcomes = {key: own for key, own in found.outcomes.items() if key in wanted.outcomes}
        edits = {path: own for path, own in found.file_edits.items() if path in wanted.file_edits}
        done.update((own.record.id, None) for own in outcomes.values())
        done.update((None, path) for path in edits)
        report = replace(scan.report, notices=[])
        repairs = replace(scan, decisions=Decisions(outcomes, edits, {}))
        yield Scans(source.tree, (repairs,), report)
    finally:
        scan.close()


def _repairs_of(decisions: Decisions) -> Decisions:
    """A rename is left to `fix`, as the hook does not read the lists that hold the name."""
    outcomes = {
        key: outcome
        for key, outcome in decisions.outcomes.items()
        if not outcome.quarantined
        and not any(isinstance(edit, RenameImage | RenameXml) for edit in outcome.edits)
    }
    return Decisions(outcomes, decisions.file_edits, {})
