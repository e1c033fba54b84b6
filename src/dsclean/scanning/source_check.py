"""Compares a dataset with those that it may have been made from, and rules on the differences."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from dsclean.model.causes import Cause
from dsclean.model.edits import BoxEdit, EditBoxes, repaired_boxes
from dsclean.model.findings import Obstacle, Ruling
from dsclean.model.records import Key
from dsclean.rules import RULES
from dsclean.rules.decisions import because_of
from dsclean.rules.registry import Stage
from dsclean.rules.same_boxes import Difference, Vocabulary, difference
from dsclean.rules.sources import SOURCE_DIFFERS
from dsclean.scanning.collector import Collector
from dsclean.scanning.open import Source
from dsclean.scanning.outcomes import quarantines
from dsclean.scanning.policy import Policy
from dsclean.scanning.result import Scan
from dsclean.scanning.same_picture import with_same_picture
from dsclean.scanning.source_faults import (
    difference_fault,
    edits_towards_source,
    fault_on,
    outcome_of_source,
    source_name,
)
from dsclean.scanning.twins import Reread, Twin, find_twins
from dsclean.text.wording import count, quoted, some


@dataclass(eq=False)
class Compared:
    """The result of comparing one dataset with its sources."""

    notices: list[str] = field(default_factory=list)
    sources: set[Scan] = field(default_factory=set)
    agreeing: dict[Key, Scan] = field(default_factory=dict)  # with the scan of each one's source


def compare_with_sources(
    source: Source,
    collector: Collector,
    policy: Policy,
    reread: Reread,
    originals: Sequence[Scan],
    cleaned: Collection[Scan],
) -> Compared:
    """Add to the collector's rulings, and replace the repairs that would be guesses.

    Each record is compared with the earliest generation that has its image. `cleaned` are the
    originals that `clean` writes too.
    """
    result, by_record = Compared(), dict[Key, list[Ruling]]()
    for ruling in collector.rulings:
        if ruling.record:
            by_record.setdefault(ruling.record.key, []).append(ruling)
    is_converted = source.format.is_always_converted
    is_whole = collector.record_count == collector.splits.total()
    waiting = {facts.key: facts for facts in collector.records() if facts.selected}
    for _, scans in groupby(originals, lambda scan: scan.source.format.generation):
        if not waiting:
            break
        twins, vocabulary = find_twins(waiting, reread, list(scans), is_converted)
        differences = {t.own.facts.key: difference(t.overlay, vocabulary) for t in twins}
        differing = {key for key, found in differences.items() if found.size}
        twins = with_same_picture(twins, differing, source.tree.store, reread)
        for twin in twins:
            key, judge = twin.own.facts.key, _Judge(twin, vocabulary, policy)
            del waiting[key]
            result.sources.add(twin.scan)
            own = by_record.get(key, [])
            if key in differing:
                new = judge.differs(differences[key], own, is_converted)
            else:
                new = judge.follows_source(own) if twin.scan in cleaned else None
                result.agreeing[key] = twin.scan
            collector.rulings += filter(None, [new])
        result.notices += _notices(twins, differing, vocabulary, collector.record_count, is_whole)
    return result


class _Judge:
    """Rules on one record."""

    def __init__(self, twin: Twin, vocabulary: Vocabulary, policy: Policy) -> None:
        self._twin, self._vocabulary, self._policy = twin, vocabulary, policy

    def differs(
        self, found: Difference, rulings: list[Ruling], is_converted: bool
    ) -> Ruling | None:
        """Unless it surely `is_converted`, the record may be the original, so sound boxes stay."""
        twin, faulty = self._twin, list(filter(_is_about_a_place, rulings))
        edit = edits_towards_source(twin, twin.own.record.boxes, self._vocabulary)
        changed = {one.box for one in edit.edits} if edit else set()
        is_allowed = is_converted or changed <= {r.fault.box.at for r in faulty if r.fault.box}
        if not (edit and changed and is_allowed and self._policy.can_make(edit, None)):
            edit = None
        does = f"takes the boxes of {source_name(twin)}"
        fault = replace(difference_fault(twin, found), edit=edit, does=does)
        new = self._policy.rule_on(SOURCE_DIFFERS, fault, twin.own.facts.ref)
        if new is None or not (faulty or new.edit):
            return new
        if new.remedy == "quarantine":
            edit = None
        # The source's boxes come with their own repairs, so no other edit of a box is needed.
        others = [r for r in rulings if isinstance(r.edit, BoxEdit) and not _is_about_a_place(r)]
        for ruling in [*faulty, *others] if edit else faulty:
            ruling.fault = replace(ruling.fault, edit=None, does=does)
            ruling.remedy, ruling.edit = "repair" if edit else "quarantine", None
            ruling.obstacle = None if edit else Obstacle.SOURCE_DIFFERS
        if faulty and not new.edit:
            faulty[0].edit = edit
        return new

    def follows_source(self, rulings: list[Ruling]) -> Ruling | None:
        """Do to a record what `clean` does to its source, unless its own faults lead to that."""
        twin, outcome = self._twin, outcome_of_source(self._twin)
        edits = [edit for edit in outcome.edits if isinstance(edit, BoxEdit)]
        if any(map(quarantines, rulings)) or not (edits or outcome.quarantined):
            return None
        if outcome.quarantined and twin.own.facts.size and not twin.source.facts.size:
            return None  # the source has lost its image, and this record still has it
        boxes = repaired_boxes(twin.own.record.boxes, (r.edit for r in rulings if r.edit))
        edit: EditBoxes | None = edits_towards_source(twin, boxes, self._vocabulary)
        if edit and not edit.edits:
            return None
        rule = outcome.rule if outcome.quarantined else edits[0].rule
        fate = "quarantined" if outcome.quarantined else "repaired"
        message = f"its source, {source_name(twin)}, is {fate}{because_of(rule)}"
        fault = fault_on(twin, message, Cause.SOURCE_CLEANED)
        fault.edit, fault.does = edit, "repairs it in the same way"
        return self._policy.rule_on(SOURCE_DIFFERS, fault, twin.own.facts.ref)


def _is_about_a_place(ruling: Ruling) -> bool:
    """Whether `clean` would act on a box for where it lies."""
    return bool(ruling.remedy and ruling.fault.box) and RULES[ruling.rule].stage == Stage.BOXES


def _notices(
    twins: Iterable[Twin],
    differing: Collection[Key],
    vocabulary: Vocabulary,
    records: int,
    is_whole: bool,
) -> Iterator[str]:
    paired: dict[Scan, list[Twin]] = {}
    for twin in twins:
        paired.setdefault(twin.scan, []).append(twin)
    for scan, own in paired.items():
        by_name = all(twin.is_compared_by_name for twin in own)
        how = ", paired by the names of their images" if by_name else ""
        different = sum(twin.own.facts.key in differing for twin in own)
        found = count(different, "differs", "differ") if different else "all agree"
        share = f"{len(own):,} of {count(records, 'record')}"
        notice = f"Compared with {scan.report.title}: {share}{how}; {found}."
        # If some records found no source, they may be those that seem to be absent.
        if len(own) == records < scan.report.records and is_whole:
            notice += f" It lacks {scan.report.records - records:,} of that dataset's records."
        yield notice
    if paired and vocabulary.left_out:
        labels = some(map(quoted, vocabulary.left_out))
        yield f"It has none of the boxes that its source labels {labels}. Check that this is meant."
