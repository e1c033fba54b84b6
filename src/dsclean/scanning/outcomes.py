"""Decides the fate of each record and file, once, from the rulings of all rules."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from types import MappingProxyType

from dsclean.model.edits import Edit, single_edits
from dsclean.model.findings import Ruling
from dsclean.model.outcomes import Decisions, Outcome, Reason
from dsclean.model.records import Key, RecordRef
from dsclean.rules.dataset import RecordFacts


def quarantines(ruling: Ruling) -> bool:
    """Whether the ruling asks for a quarantine, or for a drop that cannot be made.

    A record that kept no box would teach the model that the labelled objects are background.
    """
    return ruling.remedy == "quarantine" or bool(ruling.remedy and ruling.obstacle)


def quarantined_keys(rulings: Iterable[Ruling]) -> set[Key]:
    return {record.key for r in rulings if quarantines(r) for record in _targets(r)}


def decide(rulings: Iterable[Ruling], records: Callable[[], Iterable[RecordFacts]]) -> Decisions:
    """`records` gives a pass over the dataset. It is called only if a sequence is quarantined."""
    by_record: dict[Key, tuple[RecordRef, list[Ruling]]] = {}
    file_edits: dict[str, list[Edit]] = {}
    left_out: dict[str, Reason] = {}
    for ruling in rulings:
        path = ruling.fault.path or ""
        if ruling.remedy == "leave-out":
            left_out[path] = Reason(ruling.rule, ruling.fault.message)
        elif ruling.record is None and ruling.edit:
            file_edits.setdefault(path, []).append(_logged_as(ruling.edit, ruling))
        elif ruling.remedy:
            for record in _targets(ruling):
                by_record.setdefault(record.key, (record, []))[1].append(ruling)
    outcomes = {key: _outcome(record, own) for key, (record, own) in by_record.items()}
    _quarantine_whole_sequences(outcomes, records)
    return Decisions(
        MappingProxyType(outcomes), MappingProxyType(file_edits), MappingProxyType(left_out)
    )


def _targets(ruling: Ruling) -> Sequence[RecordRef]:
    return ruling.group or ([ruling.record] if ruling.record else [])


def _outcome(record: RecordRef, rulings: list[Ruling]) -> Outcome:
    if fatal := list(filter(quarantines, rulings)):
        reasons = tuple(_reason(record, ruling) for ruling in fatal)
        return Outcome(record, reasons=reasons, masked=all(r.maskable for r in fatal))
    return Outcome(
        record, tuple(_logged_as(e, r) for r in rulings if r.edit for e in single_edits(r.edit))
    )


def _reason(record: RecordRef, ruling: Ruling) -> Reason:
    blamed, text = ruling.record or record, ruling.fault.message
    return Reason(ruling.rule, text if blamed.key == record.key else f"as {blamed.id}: {text}")


def _logged_as(edit: Edit, ruling: Ruling) -> Edit:
    record = ruling.record.id if ruling.record else None
    return replace(edit, rule=ruling.rule, record=record, line=edit.line or ruling.fault.line)


def _quarantine_whole_sequences(
    outcomes: dict[Key, Outcome], records: Callable[[], Iterable[RecordFacts]]
) -> None:
    """A frame that cannot be masked takes its whole sequence, as frames are never renumbered."""
    broken: dict[str, Reason] = {}
    for outcome in outcomes.values():
        record = outcome.record
        if outcome.quarantined and not outcome.masked and record.sequence is not None:
            reason = Reason(outcome.rule, f"its sequence is quarantined for {record.id}")
            broken.setdefault(record.sequence, reason)
    if not broken:
        return
    for frame in records():
        if frame.sequence in broken:
            own = outcomes[frame.key].reasons if frame.key in outcomes else ()
            outcomes[frame.key] = Outcome(frame.ref, reasons=own or (broken[frame.sequence],))
