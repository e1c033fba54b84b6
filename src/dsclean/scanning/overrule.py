"""Changes the rulings as the user's decisions ask, before any record's fate is decided."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from functools import partial

from dsclean.config.decisions import read_decisions
from dsclean.formats.interface import Plan
from dsclean.model.causes import Cause
from dsclean.model.choices import Action, Choice, Choices
from dsclean.model.faults import Fault
from dsclean.model.findings import Ruling
from dsclean.model.records import Key
from dsclean.rules import RULES
from dsclean.rules.dataset import RecordFacts
from dsclean.rules.decisions import DECISION_UNMATCHED, USER_QUARANTINE
from dsclean.scanning.chosen_repairs import repair_late_faults, repair_records
from dsclean.scanning.collector import Collector
from dsclean.scanning.digests import boxes_digest
from dsclean.scanning.matching import Candidate, Match, match_choices
from dsclean.scanning.open import Source
from dsclean.scanning.outcomes import quarantined_keys
from dsclean.scanning.policy import Policy
from dsclean.scanning.unit import Job, read_records
from dsclean.text.wording import short, some

# If one record were spared this remedy, other records would be wrong.
_NEEDED_BY_OTHERS = Cause.CLASS_ID_SHIFTED, Cause.IMAGE_SHARED


def follow_decisions(
    source: Source,
    plan: Plan,
    policy: Policy,
    job: Job,
    collector: Collector,
    run_dataset_rules: Callable[[], None],
    *,
    sees_all: bool,
) -> Choices:
    """Change the collector's rulings and facts, and call `run_dataset_rules` at the right moment.

    Those rules see the quarantines and repairs, so that they keep another of several duplicates.
    They do not see what is kept, so that keeping a record changes nothing for the others.
    """
    assert source.settings.decisions
    choices, reread = read_decisions(source.settings.decisions), partial(read_records, job, plan)
    records, rulings = collector.records(), collector.rulings
    matches = list(match_choices(choices, source, records, reread, rulings, sees_all=sees_all))
    failed = repair_records(_chosen(matches, "repair"), plan, policy, job, collector)
    rulings += [_quarantine(one, choice) for one, choice in _chosen(matches, "quarantine")]
    checked = list(rulings)
    run_dataset_rules()
    repair_late_faults(rulings, checked, _chosen(matches, "repair"), policy)
    failed |= quarantined_keys(rulings)
    for index, (choice, found, trouble) in enumerate(matches):
        if choice.decision == "repair" and found and not trouble and found[0].facts.key in failed:
            matches[index] = Match(choice, found, "it has no safe repair")
    applied = {one.facts.key: m.choice for m in matches if not m.trouble for one in m.records}
    kept = {one.facts.key: one.facts for one, _ in _chosen(matches, "keep")}
    _keep_and_quarantine(rulings, applied, kept)
    for record in reread({own.unit for own in kept.values()}) if kept else ():
        if own := kept.get(record.key):  # its facts were those after the repairs
            labels = {box.label: box.line for box in reversed(record.boxes)}
            digest = boxes_digest(record.boxes)
            collector.correct(own._replace(labels=labels, lost_labels=(), boxes_digest=digest))
    rulings += filter(None, (_unmatched(match, policy) for match in matches if match.trouble))
    return Choices(
        applied,
        done=[match.choice for match in matches if not match.records and not match.trouble],
        unmatched=[match.choice for match in matches if match.trouble],
    )


def _chosen(matches: Iterable[Match], decision: Action) -> list[tuple[Candidate, Choice]]:
    usable = (m for m in matches if m.choice.decision == decision and not m.trouble)
    return [(one, match.choice) for match in usable for one in match.records]


def _quarantine(one: Candidate, choice: Choice) -> Ruling:
    record, maskable = one.facts, one.maskable
    message = "you chose to quarantine it" + (
        f" ({short(choice.note, 200)})" if choice.note else ""
    )
    fault = Fault(message, path=record.path, line=record.line)
    return Ruling(
        fault, USER_QUARANTINE, "error", "quarantine", record=record.ref, maskable=maskable
    )


def _unmatched(match: Match, policy: Policy) -> Ruling | None:
    choice, record = match.choice, match.records[0].facts if match.records else None
    message = (
        f"your decision to {choice.decision} {short(choice.record)} is not applied: "
        f"{match.trouble}; decide again in a new picture report, or delete its line"
    )
    fault = Fault(message, path=record.path if record else choice.file, line=record and record.line)
    return policy.rule_on(DECISION_UNMATCHED, fault, record and record.ref)


def is_about_one_record(rule: str, cause: Cause | None, stands_for_others: bool) -> bool:
    """Whether a decision on a record settles a fault that is reported there."""
    return not (stands_for_others or cause in (*_NEEDED_BY_OTHERS, *RULES[rule].refuses))


def _keep_and_quarantine(
    rulings: Iterable[Ruling], applied: Mapping[Key, Choice], kept: Mapping[Key, RecordFacts]
) -> None:
    # Where all frames of a sequence share one finding, keeping one frame accepts that finding.
    shared = [name for name, rule in RULES.items() if rule.once_per_sequence]
    by_sequence = {
        (frame.sequence, rule): applied[key]
        for key, frame in kept.items()
        if frame.sequence is not None
        for rule in filter(applied[key].covers, shared)
    }
    for ruling in rulings:
        if record := ruling.record:
            choice = applied.get(record.key) or by_sequence.get(
                (record.sequence or "", ruling.rule)
            )
            _overrule(ruling, choice, kept)


def _overrule(ruling: Ruling, choice: Choice | None, kept: Collection[Key]) -> None:
    if spared := [member.id for member in ruling.group if member.key in kept]:
        ruling.group = [member for member in ruling.group if member.key not in kept]
        others = some(member.id for member in ruling.group)
        does = f"quarantines {others}, and keeps {some(spared)} as you chose"
        ruling.fault = replace(ruling.fault, does=does)
    stands_for_others = bool(ruling.replaces) and not ruling.remedy
    if not choice or not is_about_one_record(ruling.rule, ruling.fault.cause, stands_for_others):
        return
    if choice.decision == "quarantine" and ruling.severity == "error" and not ruling.remedy:
        ruling.overrule("quarantine", "error", "quarantine")
    elif choice.decision == "keep" and not ruling.group and ruling.rule != USER_QUARANTINE:
        # An error that the user has not seen still counts, but the record is not changed for it.
        is_accepted = choice.covers(ruling.rule)
        if is_accepted or ruling.severity == "error":
            ruling.overrule("keep", "note" if is_accepted else "error", None)
