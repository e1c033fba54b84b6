"""Puts rulings into words, after every record's fate is decided."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from dsclean.model.edits import DropBox
from dsclean.model.faults import Values
from dsclean.model.findings import SEVERITY_ORDER, Evidence, Finding, Obstacle, Remedy, Ruling
from dsclean.model.loaders import Effect
from dsclean.model.outcomes import Outcome
from dsclean.model.records import Key
from dsclean.rules import RULES
from dsclean.rules.decisions import USER_QUARANTINE
from dsclean.scanning.outcomes import quarantines
from dsclean.scanning.policy import Policy, kind_of
from dsclean.text.wording import count

_BECAUSE = {
    Obstacle.NAME_TAKEN: ", as another image has the name that it needs",
    Obstacle.IMAGE_NOT_COPIED: ", as it can repair only images inside the folder that it copies",
    Obstacle.SOURCE_DIFFERS: ", as it differs from its source, so that a repair would be a guess",
    Obstacle.NO_BOX_LEFT: ", as no box is left",
    Obstacle.LISTS_TIED_TO_BOXES: ", as its other lists cannot be shortened to match",
}
_LOADER_DOES = {
    Effect.STOPS: "stops on this",
    Effect.DROPS_RECORD: "silently skips records for this",
    Effect.DROPS_BOX: "silently loses boxes for this",
    Effect.MISREADS: "silently misreads this",
}


def make_evidence(
    rulings: list[Ruling], outcomes: Mapping[Key, Outcome], policy: Policy
) -> list[Evidence]:
    """Return the findings in the order of the report.

    Each ruling is taken out of the list, so that its finding can have its memory.
    """
    evidence, loader = [], policy.settings.loader
    no_values, key = Values(), None  # many findings share these
    for ruling, more_frames in once_per_sequence(_taken(rulings)):
        fault, record = ruling.fault, ruling.record
        outcome = outcomes.get(record.key) if record else None
        problem = fault.message
        if more_frames:
            problem += f", like {count(more_frames, 'more frame')}"
        if loader and ruling.raised_by:
            problem += f" ({loader.title} {_LOADER_DOES[ruling.raised_by]})"
        does = _what_clean_does(ruling, outcome)
        message = f"{problem}; clean {does}" if does else problem
        if ruling.overruled:
            message = _overruled_words(problem, does, ruling, outcome)
        finding = Finding(
            rule=ruling.rule,
            severity=ruling.severity,
            record=record.id if record else None,
            path=fault.path,
            line=fault.line,
            message=message,
            remedy=final_remedy(ruling, outcome),
            related=fault.related,
            cause=cause_name(ruling),
        )
        repair = ruling.edit or policy.offer(ruling)
        may_drop_box = isinstance(repair, DropBox) and repair not in (ruling.edit, fault.edit)
        if record and record.key != key:
            key = record.key
        found = Evidence(
            finding,
            problem,
            fault.values or no_values,
            fault.weight,
            key=key if record else None,
            unit=record.unit if record else None,
            box=ruling.box if record else None,
            splits=record.splits if record else (),
            kind=kind_of(ruling.rule, fault),
            replaces=ruling.replaces,
            overruled=ruling.overruled,
            usual_remedy=ruling.usual_remedy,
            edit=None if may_drop_box else repair,
            may_drop_box=may_drop_box,
        )
        evidence.append(found)
    return _ranked(evidence)


def _ranked(evidence: list[Evidence]) -> list[Evidence]:
    """Sort by severity and rule, worst first. Ties stay in reading order."""
    # One key at a time, the least important first, needs no tuple for each finding.
    evidence.sort(key=lambda own: own.finding.line or 0)
    evidence.sort(key=lambda own: own.finding.path or "")
    evidence.sort(key=lambda own: own.weight, reverse=True)
    evidence.sort(key=lambda own: own.finding.rule)
    evidence.sort(key=lambda own: SEVERITY_ORDER.index(own.finding.severity))
    return evidence


def _taken(rulings: list[Ruling]) -> Iterator[Ruling]:
    rulings.reverse()
    while rulings:
        yield rulings.pop()


def with_more_evidence(known: Iterable[Evidence], new: Iterable[Evidence]) -> tuple[Evidence, ...]:
    return tuple(_ranked([*known, *new]))


def cause_name(ruling: Ruling) -> str:
    return ruling.fault.cause.public_name if ruling.fault.cause else ruling.rule


def final_remedy(ruling: Ruling, outcome: Outcome | None) -> Remedy | None:
    """A quarantined record is not repaired, whichever rule quarantined it."""
    return "quarantine" if ruling.remedy and outcome and outcome.quarantined else ruling.remedy


def _what_clean_does(ruling: Ruling, outcome: Outcome | None) -> str:
    """Complete "clean …", or return "" if there is nothing to say."""
    if ruling.severity != "error":
        return ""
    if ruling.remedy and outcome and outcome.quarantined:
        return _quarantine_words(ruling, outcome)
    if ruling.remedy == "leave-out":
        return "leaves it out"
    if ruling.remedy == "drop-box":
        return "drops the box"
    if ruling.obstacle is Obstacle.OUTSIDE_SPLIT:
        return "cannot act outside --split"
    if ruling.obstacle is Obstacle.EDIT_NOT_SUPPORTED:
        return "refuses, because this change cannot be written into this kind of file"
    return ruling.fault.does or ("refuses until this is corrected" if ruling.record else "")


def _overruled_words(problem: str, does: str, ruling: Ruling, outcome: Outcome | None) -> str:
    if ruling.remedy:
        is_followed = quarantines(ruling) or not (outcome and outcome.quarantined)
        return f"{problem}; clean {does}" + (", as you chose" if is_followed else "")
    if ruling.severity == "error":
        return (
            f"{problem}; clean refuses, because you chose to keep the record before this was "
            "found: decide again in a new picture report"
        )
    if outcome and outcome.quarantined:
        return f"{problem}; you chose to keep the frame, but clean quarantines its whole sequence"
    return f"{problem}; you chose to keep the record as it is"


def _quarantine_words(ruling: Ruling, outcome: Outcome) -> str:
    if outcome.record.sequence is not None:
        words = "masks the frame" if outcome.masked else "quarantines the whole sequence"
    elif ruling.group:
        words = ruling.fault.does
    else:
        words = "quarantines the record" + (
            _BECAUSE.get(ruling.obstacle, "") if ruling.obstacle else ""
        )
    if quarantines(ruling):
        return words
    is_chosen = all(reason.rule == USER_QUARANTINE for reason in outcome.reasons)
    return f"{words}, as you chose" if is_chosen else f"{words} for another error"


def once_per_sequence(rulings: Iterable[Ruling]) -> Iterator[tuple[Ruling, int]]:
    """Yield each ruling that gets a finding, with the number of later frames that it stands for."""
    groups: dict[tuple[str, str, str], list[Ruling]] = {}
    for ruling in rulings:
        sequence = ruling.record.sequence if ruling.record else None
        if sequence is not None and RULES[ruling.rule].once_per_sequence:
            groups.setdefault((cause_name(ruling), ruling.severity, sequence), []).append(ruling)
        else:
            yield ruling, 0
    yield from ((group[0], len(group) - 1) for group in groups.values())
