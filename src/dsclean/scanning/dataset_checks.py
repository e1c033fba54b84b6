"""Rules on faults that belong to no record, and runs the rules that need all records."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from functools import partial

from dsclean.formats.interface import Plan
from dsclean.model.boxes import Box
from dsclean.model.edits import Edit, repaired_boxes
from dsclean.model.exclusions import is_excluded
from dsclean.model.faults import Fault
from dsclean.model.findings import Obstacle, Ruling
from dsclean.model.records import Key, Record
from dsclean.rules.dataset import Dataset, DatasetFault, LookAlike, RecordFacts
from dsclean.rules.registry import Stage
from dsclean.rules.sources import FEWEST_UNLABELLED
from dsclean.scanning.collector import Collector
from dsclean.scanning.image_root import find_image_root
from dsclean.scanning.open import Source
from dsclean.scanning.outcomes import decide, quarantined_keys
from dsclean.scanning.policy import Policy
from dsclean.scanning.scope import is_in_scope
from dsclean.storage import Tree, paths


def rule_on_files(faults: Iterable[Fault], policy: Policy) -> Iterator[Ruling]:
    # Units that share a file may each report its fault.
    for fault in {(fault.identity, fault.line): fault for fault in faults}.values():
        assert fault.cause, "a format gives each fault a cause"
        if ruling := policy.rule_on(fault.cause.rule, fault, None):
            yield ruling


def run_dataset_rules(
    collector: Collector,
    policy: Policy,
    source: Source,
    plan: Plan,
    reread: Callable[[Iterable[int]], Iterable[Record]],
    look_alikes: Callable[[], Iterable[LookAlike]],
) -> None:
    """Add to the collector's rulings, and remove those that a new one explains."""
    rulings, tree = collector.rulings, source.tree
    dataset = Dataset(
        settings=policy.settings,
        splits=collector.splits,
        empty_splits={
            split: path
            for split, path in plan.empty_splits.items()
            if is_in_scope(Fault("", path=path), tree, source.settings, source.format.name)
        },
        tallies=collector.tallies,
        rulings=rulings,
        records=collector.records,
        repeats=collector.repeats,
        unlisted_images=partial(_unlisted_images, collector, source),
        boxes_of=partial(_boxes_of, rulings, reread),
        reread=reread,
        store=tree.store,
        quarantined=lambda: quarantined_keys(rulings),
        is_error=lambda rule: policy.severity(rule, None) == "error",
        outcomes=lambda: decide(rulings, collector.records).outcomes,
        archives=partial(_archives, tree),
        find_image_root=partial(find_image_root, tree, reread),
        subfolders=lambda folder: [] if source.focus else tree.subfolders(folder),
        look_alikes=look_alikes,
    )
    # Reviews come after the faults of the whole dataset, and before the choice among duplicates.
    checks = policy.to_run(Stage.DATASET)
    for active in checks:
        if active.rule.order < 0:
            _take(active.rule.name, active.check(dataset), rulings, policy)
    for name, active in policy.rules.items():
        if active.rule.review and (own := [ruling for ruling in rulings if ruling.rule == name]):
            _take(name, active.rule.review(dataset, own), rulings, policy)
    for active in checks:
        if active.rule.order >= 0:
            _take(active.rule.name, active.check(dataset), rulings, policy)


def _unlisted_images(collector: Collector, source: Source) -> list[str]:
    """A whole folder that has no labels yet is left to `images-unlabelled`."""
    excluded, known = source.settings.scope.excluded, source.format
    found = [path for path in collector.unlisted_images() if not is_excluded(path, excluded)]
    if known.owns_image_folders:
        return found
    sizes = Counter(map(paths.parent, found))
    whole = {f for f, size in sizes.items() if size >= FEWEST_UNLABELLED}
    whole -= collector.folders_of_images | collector.annotation_folders
    return [path for path in found if paths.parent(path) not in whole]


def _take(rule: str, faults: Iterable[DatasetFault], rulings: list[Ruling], policy: Policy) -> None:
    new, replaced = [], set[int]()
    for found in faults:
        if found.replaces and all(id(other) in replaced for other in found.replaces):
            continue  # an earlier fault already explains these
        if ruling := _rule_on(rule, found, policy):
            new.append(ruling)
            if ruling.severity == "error":
                replaced.update(map(id, found.replaces))
                ruling.replaces = tuple(other.finding_key for other in found.replaces)
    if replaced:
        rulings[:] = [ruling for ruling in rulings if id(ruling) not in replaced]
    rulings += new


def _boxes_of(
    rulings: Iterable[Ruling],
    reread: Callable[[Iterable[int]], Iterable[Record]],
    records: Collection[RecordFacts],
) -> dict[Key, list[Box]]:
    edits: dict[Key, list[Edit]] = {record.key: [] for record in records}
    for ruling in rulings:
        if ruling.edit and ruling.record and ruling.record.key in edits:
            edits[ruling.record.key].append(ruling.edit)
    found = reread({record.unit for record in records})
    return {r.key: repaired_boxes(r.boxes, edits[r.key]) for r in found if r.key in edits}


def advice(rulings: Iterable[Ruling], policy: Policy) -> dict[str, str]:
    """Return the sentences that rules add to the summary, by rule."""
    advisers = {name: a.rule.adviser for name, a in policy.rules.items() if a.rule.adviser}
    found: dict[str, list[Ruling]] = {name: [] for name in advisers}
    for ruling in rulings:
        if ruling.rule in found:
            found[ruling.rule].append(ruling)
    said = {name: advisers[name](own, policy.settings) for name, own in found.items() if own}
    return {name: sentence for name, sentence in said.items() if sentence}


def _rule_on(rule: str, found: DatasetFault, policy: Policy) -> Ruling | None:
    fault, record = found.fault, found.record
    if record is None:
        return policy.rule_on(rule, fault, None)
    fault = replace(fault, path=fault.path or record.path, line=fault.line or record.line)
    ruling = policy.rule_on(rule, fault, record.ref)
    if ruling and ruling.remedy == "quarantine" and found.group:
        ruling.group = [member.ref for member in found.group]
    elif ruling and ruling.remedy and not record.selected and fault.edit is None:
        ruling.remedy, ruling.obstacle = None, Obstacle.OUTSIDE_SPLIT
    return ruling


def _archives(tree: Tree) -> list[str]:
    from dsclean.formats.unread import unopened_archives

    return list(unopened_archives(tree))
