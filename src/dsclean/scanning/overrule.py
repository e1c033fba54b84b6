"""Changes the rulings as the user's decisions ask, before any record's fate is decided."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial

from dsclean.config.decisions import read_decisions
from dsclean.formats.interface import Plan
from dsclean.model.causes import Cause
from dsclean.model.choices import Choice, Choices
from dsclean.model.faults import Fault
from dsclean.model.findings import Ruling
from dsclean.model.records import Key
from dsclean.rules import RULES
from dsclean.rules.dataset import RecordFacts
from dsclean.rules.decisions import DECISION_UNMATCHED, USER_QUARANTINE
from dsclean.scanning.collector import Collector
from dsclean.scanning.digests import boxes_digest
from dsclean.scanning.matching import Match, match_choices
from dsclean.scanning.open import Source
from dsclean.scanning.outcomes import quarantines
from dsclean.scanning.policy import Policy
from dsclean.scanning.selection import Selection
from dsclean.scanning.unit import Job, read_records, run_unit
from dsclean.text.wording import short, some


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

    Quarantines come before those rules, so that they keep another of several duplicates. The rest
    comes after them, so that keeping one record does not change what happens to the others.
    """
    assert source.settings.decisions
    choices, reread = read_decisions(source.settings.decisions), partial(read_records, job, plan)
    matches = list(
        match_choices(
            choices, source, collector.records(), reread, collector.rulings, sees_all=sees_all
        )
    )
    usable = [(one, m.choice) for m in matches if not m.trouble for one in m.records]
    applied = {one.facts.key: choice for one, choice in usable}
    facts = {one.facts.key: one.facts for one, _ in usable}
    for one, choice in usable:
        if choice.decision == "quarantine":
            collector.rulings.append(_quarantine(one.facts, choice, one.maskable))
    by_records = {id(ruling): ruling for ruling in collector.rulings}
    run_dataset_rules()
    failed = _repair(applied, facts, by_records, plan, policy, job, collector)
    matches = [
        m._replace(trouble="it has no safe repair")
        if any(c.facts.key in failed for c in m.records)
        else m
        for m in matches
    ]
    applied = {key: choice for key, choice in applied.items() if key not in failed}
    kept = {key: facts[key] for key, choice in applied.items() if choice.decision == "keep"}
    for ruling in collector.rulings:
        _overrule(ruling, applied, kept)
    for record in reread({own.unit for own in kept.values()}) if kept else ():
        if own := kept.get(record.key):  # its facts were those after the repairs
            labels = {box.label: box.line for box in reversed(record.boxes)}
            digest = boxes_digest(record.boxes)
            collector.correct(own._replace(labels=labels, lost_labels=(), boxes_digest=digest))
    collector.rulings += filter(None, (_unmatched(m, policy) for m in matches if m.trouble))
    return Choices(
        applied,
        done=[match.choice for match in matches if not match.records and not match.trouble],
        unmatched=[match.choice for match in matches if match.trouble],
    )


def _quarantine(record: RecordFacts, choice: Choice, maskable: bool) -> Ruling:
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
    # Ids that were shifted in some records only would be wrong in the others.
    return not (stands_for_others or cause in (Cause.CLASS_ID_SHIFTED, *RULES[rule].refuses))


def _overrule(ruling: Ruling, applied: Mapping[Key, Choice], kept: Collection[Key]) -> None:
    choice = applied.get(ruling.record.key) if ruling.record else None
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


def _repair(
    applied: Mapping[Key, Choice],
    facts: Mapping[Key, RecordFacts],
    by_records: Collection[int],
    plan: Plan,
    policy: Policy,
    job: Job,
    collector: Collector,
) -> set[Key]:
    """Make the repairs that are not made anyway. Return the records that cannot be repaired.

    `by_records` has the `id` of each ruling that was made before the rules on the whole dataset.
    """
    rulings: dict[Key, list[Ruling]] = {k: [] for k, c in applied.items() if c.decision == "repair"}
    for ruling in collector.rulings if rulings else ():
        if ruling.record and ruling.record.key in rulings:
            rulings[ruling.record.key].append(ruling)
    failed: set[Key] = set()
    by_rules: dict[frozenset[str], list[RecordFacts]] = {}
    for key, own in rulings.items():
        asked = [r for r in own if not r.edit and applied[key].covers(r.rule) and policy.offer(r)]
        repairable = set(map(id, asked))
        if any(quarantines(ruling) and id(ruling) not in repairable for ruling in own):
            failed.add(key)
            continue
        for ruling in asked:
            if id(ruling) not in by_records:
                policy.repair(ruling)
        if rules := frozenset(ruling.rule for ruling in asked if id(ruling) in by_records):
            by_rules.setdefault(rules, []).append(facts[key])
    outdated: set[int] = set()
    for rules, records in by_rules.items():
        for record, new in _check_again(records, rules, plan, job):
            if any(map(quarantines, new)):
                failed.add(record.key)
            else:
                collector.correct(record)
                collector.rulings += new
                outdated.update(id(r) for r in rulings[record.key] if id(r) in by_records)
    collector.rulings[:] = [ruling for ruling in collector.rulings if id(ruling) not in outdated]
    return failed


def _check_again(
    records: Iterable[RecordFacts], rules: frozenset[str], plan: Plan, job: Job
) -> Iterator[tuple[RecordFacts, list[Ruling]]]:
    """Check the records with the repairs of these rules turned on, as later rules must see them."""
    keys_by_unit: dict[int, set[Key]] = {}
    for record in records:
        keys_by_unit.setdefault(record.unit, set()).add(record.key)
    job = job._replace(settings=replace(job.settings, chosen_repairs=rules))
    for index, unit in enumerate(plan.units()):
        if keys := keys_by_unit.get(index):
            selection = Selection(frozenset(), frozenset(keys))
            result = run_unit(job._replace(selection=selection), index, unit)
            for record in result.records():
                yield record, [r for r in result.rulings if r.record and r.record.key == record.key]
