"""Makes the repairs that the user has chosen, and that `clean` would not make by itself."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from dsclean.formats.interface import Plan
from dsclean.model.choices import Choice
from dsclean.model.findings import Ruling
from dsclean.model.records import Key
from dsclean.rules.dataset import RecordFacts
from dsclean.scanning.collector import Collector
from dsclean.scanning.matching import Candidate
from dsclean.scanning.outcomes import quarantines
from dsclean.scanning.policy import Policy
from dsclean.scanning.selection import Selection
from dsclean.scanning.unit import Job, run_unit


def repair_records(
    chosen: Sequence[tuple[Candidate, Choice]],
    plan: Plan,
    policy: Policy,
    job: Job,
    collector: Collector,
) -> set[Key]:
    """Replace the rulings of the record rules. Return the records that cannot be repaired."""
    rulings = _by_record(collector.rulings if chosen else ())
    failed: set[Key] = set()
    by_rules: dict[frozenset[str], list[RecordFacts]] = {}
    for one, choice in chosen:
        own = rulings.get(one.facts.key, [])
        asked = {id(r): r.rule for r in own if choice.covers(r.rule) and policy.offer(r)}
        if any(quarantines(ruling) and id(ruling) not in asked for ruling in own):
            failed.add(one.facts.key)
        elif asked:
            by_rules.setdefault(frozenset(asked.values()), []).append(one.facts)
    for rules, records in by_rules.items():
        for record, new in _check_again(records, rules, plan, job):
            if any(map(quarantines, new)):
                failed.add(record.key)
            else:
                collector.correct(record)
                rulings[record.key] = new
    if by_rules:
        on_files = [ruling for ruling in collector.rulings if ruling.record is None]
        collector.rulings[:] = [*(ruling for own in rulings.values() for ruling in own), *on_files]
    return failed


def repair_late_faults(
    rulings: Sequence[Ruling],
    checked: Iterable[Ruling],
    chosen: Iterable[tuple[Candidate, Choice]],
    policy: Policy,
) -> None:
    """Repair what the rules on the whole dataset have found: all `rulings` but the `checked`."""
    earlier, planned = set(map(id, checked)), {id(r.edit) for r in rulings if r.edit}
    choices = {one.facts.key: choice for one, choice in chosen}
    for ruling in rulings:
        choice = choices.get(ruling.record.key) if ruling.record else None
        is_chosen = choice and choice.covers(ruling.rule)
        # Another fault of the record may already ask for this very edit.
        if is_chosen and id(ruling) not in earlier and id(ruling.fault.edit) not in planned:
            policy.repair(ruling)


def _by_record(rulings: Iterable[Ruling]) -> dict[Key, list[Ruling]]:
    found: dict[Key, list[Ruling]] = {}
    for ruling in rulings:
        if ruling.record:
            found.setdefault(ruling.record.key, []).append(ruling)
    return found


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
            rulings = _by_record(result.rulings)
            yield from ((record, rulings.get(record.key, [])) for record in result.records())
