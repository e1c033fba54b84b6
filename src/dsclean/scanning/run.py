"""Scans one dataset, from its plan to its result."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from itertools import chain
from types import MappingProxyType
from typing import TYPE_CHECKING

from dsclean.config.baseline import Baseline, new_findings, read_baseline
from dsclean.errors import StorageError
from dsclean.formats.interface import Plan
from dsclean.formats.registry import FORMATS
from dsclean.images import cache
from dsclean.model.causes import Cause
from dsclean.model.choices import Choices
from dsclean.model.edits import ImageEdit
from dsclean.model.faults import Fault
from dsclean.model.findings import Evidence, Ruling
from dsclean.model.records import Record
from dsclean.model.settings import Settings
from dsclean.report import CommonCause, Report
from dsclean.rules.config_mismatch import config_faults, loses_boxes, unchecked_parts
from dsclean.rules.config_use import ConfigUse
from dsclean.rules.dataset import LookAlike
from dsclean.rules.dropped_labels import unmatched_drops
from dsclean.rules.look_alikes import LOOK_ALIKE_RULES
from dsclean.scanning.collector import Collector
from dsclean.scanning.contents import contents_of
from dsclean.scanning.dataset_checks import advice, rule_on_files, run_dataset_rules
from dsclean.scanning.findings import make_evidence
from dsclean.scanning.losses import emptied_splits, heavy_losses
from dsclean.scanning.open import Source
from dsclean.scanning.outcomes import decide
from dsclean.scanning.policy import Policy
from dsclean.scanning.result import Scan
from dsclean.scanning.scope import is_in_scope
from dsclean.scanning.selection import Selection
from dsclean.scanning.side_files import find_side_files, merge_faults
from dsclean.scanning.sightings import merge
from dsclean.scanning.survey import find_candidates, verdicts, without_tables
from dsclean.scanning.unit import Job, Unchecked, read_records, run_unit
from dsclean.scanning.usage import count_usage, nothing_left_fault, usage_notice
from dsclean.storage import Tree, paths
from dsclean.text.wording import count
from dsclean.workers.progress import progress_bar
from dsclean.workers.runners import Runner, open_runner, run_in_order

if TYPE_CHECKING:
    from concurrent.futures import Executor

# Adds the rulings that need other datasets, and returns notices. Its last argument reads the
# records of some units again.
Comparison = Callable[
    [Source, Collector, Policy, Callable[[Iterable[int] | None], Iterable[Record]]], Iterable[str]
]

_CACHE_ENTRIES_PER_WRITE = 50_000
SKIPPED_IMAGES = {
    "none": (
        "Images were not read (--images none): they, their real sizes, and duplicates or leaks "
        "by content are unchecked."
    ),
    "header": (
        "Images were not decoded (--images header): damage after the header, and duplicates or "
        "leaks by content, are unchecked."
    ),
}
_UNCHECKED = {
    Unchecked.NOT_FETCHED: "not fetched, and so not checked",
    Unchecked.TOO_LARGE: "over the pixel limit, and so not decoded",
    Unchecked.NO_DECODER: (
        "of a type that dsclean cannot decode (such as HEIC, DNG or multi-band TIFF), and so not "
        "checked for damage"
    ),
    Unchecked.NO_STRICT_DECODER: (
        "in a rare kind of JPEG (such as 4:1:0) that the strict decoder does not take, and so not "
        "fully checked: damage in the middle of the data can go unnoticed"
    ),
}


def open_scan_runner(
    settings: Settings, executor: Executor | None = None, *, whole: bool = True
) -> AbstractContextManager[Runner]:
    """Start the workers. They import what they will need while the dataset is being listed."""
    preload = [run_unit.__module__]
    if settings.images == "full":
        preload.append("simplejpeg")
    if whole and _needs_fingerprints(Policy(settings, "", frozenset())):
        preload += ["dsclean.images.alike.compare", "dsclean.images.alike.search"]
    return open_runner(settings, executor, preload)


def _needs_fingerprints(policy: Policy) -> bool:
    return policy.settings.images == "full" and policy.runs_any(LOOK_ALIKE_RULES)


def scan_source(
    source: Source,
    plan: Plan,
    runner: Runner,
    selection: Selection | None,
    *,
    progress: bool = False,
    use_cache: bool = True,
    whole: bool = True,
    compare: Comparison | None = None,
) -> Scan:
    """Unless `whole`, the records are too few to run the rules on the whole dataset."""
    tree, settings = source.tree, source.settings
    baseline = read_baseline(settings.baseline) if settings.baseline else None
    edits = plan.edits if source.focus and whole else plan.edits | {ImageEdit}
    policy = Policy(settings, source.format.name, edits)
    candidates = find_candidates(source.format.name) if whole and not settings.trainer else ()
    use_cache = use_cache and settings.cache and settings.images == "full"
    job = Job(
        format=source.format.name,
        edits=edits,
        store=tree.store,
        settings=settings,
        cache_file=cache.cache_file(tree.store) if use_cache else None,
        selection=selection,
        run=int.from_bytes(os.urandom(8)),
        candidates=without_tables(candidates),
        fingerprints=whole and _needs_fingerprints(policy),
    )
    side_files = find_side_files(tree) if whole and source.focus is None else set()
    collector = _check_records(source, plan, runner, job, side_files, progress)
    file_faults = [*plan.faults, *collector.file_faults, *_locked_folders(source)]
    known = chain(file_faults[:], (ruling.fault for ruling in collector.rulings))
    file_faults += merge_faults(tree.store, collector.side_files, known, settings)
    file_faults = [f for f in file_faults if is_in_scope(f, tree, settings, source.format.name)]
    collector.rulings += rule_on_files(file_faults, policy)
    _require_missing_files_absent(tree, collector.rulings)
    is_whole = whole and source.focus is None and not settings.split
    compared: list[str] = []
    look_alikes: Callable[[], Iterable[LookAlike]] = tuple
    if job.fingerprints:
        from dsclean.scanning.alike.find import find_look_alikes

        look_alikes = find_look_alikes(job, plan, policy, collector, runner, progress)

    def run_rules() -> None:
        reread = partial(read_records, job, plan)
        if compare:
            compared.extend(compare(source, collector, policy, reread))
        if whole:
            run_dataset_rules(collector, policy, source, plan, reread, look_alikes)

    choices = Choices()
    if settings.decisions:
        from dsclean.scanning.overrule import follow_decisions

        choices = follow_decisions(
            source, plan, policy, job, collector, run_rules, sees_all=is_whole
        )
    else:
        run_rules()
    rulings, collector.rulings = collector.rulings, []
    use = collector.tallies[ConfigUse]
    mismatches = config_faults(tree, source.format.name, settings, use, rulings, whole=is_whole)
    rulings += list(rule_on_files(mismatches, policy))
    decisions = decide(rulings, collector.records)
    loader, usage = settings.loader, Counter[str]()
    if whole and loader and loader.applies_exif is not None:  # otherwise it only evaluates
        usage = count_usage(collector.records(), rulings, decisions, loader)
        rulings += rule_on_files(filter(None, [nothing_left_fault(usage, loader)]), policy)
    merge(collector.unreported, policy.unreported)
    advised = advice(rulings, policy) if whole else {}
    notices = list(dict.fromkeys(advised.values()))
    notices += [*compared, *choices.notices()]
    if whole:
        notices += unmatched_drops(collector.tallies, settings)
    notice = loader and usage_notice(usage, loader, any(r.remedy for r in rulings))
    if notice and not loses_boxes(rulings):
        notices.append(notice)
    trainers = tuple(verdicts(candidates, rulings, collector.unreported, collector.record_count))
    common: tuple[CommonCause, ...] = ()
    if whole and any(ruling.severity != "note" for ruling in rulings):
        from dsclean.scanning.common_causes import common_causes

        common = tuple(common_causes(rulings, collector, tree))
    evidence = tuple(make_evidence(rulings, decisions.outcomes, policy))  # this empties `rulings`
    quarantined = [o.record.id for o in decisions.outcomes.values() if o.quarantined]
    changed = (outcome.record.path for outcome in decisions.outcomes.values())
    report = Report(
        format=source.format.name,
        findings=[each.finding for each in evidence],
        quarantined=quarantined,
        records=collector.record_count,
        boxes=collector.box_count,
        repaired=len(decisions.outcomes) - len(quarantined),
        skipped=[
            *plan.skipped,
            *_skipped(settings, collector.unchecked),
            *unchecked_parts(settings, whole=whole),
            *_left_aside(settings, collector),
        ],
        notices=notices,
        root=tree.store.root,
        contents=contents_of(source, collector) if whole else None,
        trainers=trainers,
        common_causes=common,
        _losses=tuple(heavy_losses(decisions, collector, settings)),
        _emptied=tuple(emptied_splits(decisions, collector, plan.needed_splits)) if whole else (),
        _way_out=next(filter(None, (plan.unchangeable.get(path) for path in changed)), ""),
    )
    return Scan(
        source,
        plan,
        policy,
        _with_verdict(report, evidence, collector, settings.strict, baseline),
        evidence,
        decisions,
        MappingProxyType(advised),
        MappingProxyType(collector.splits),
        MappingProxyType(collector.unchecked),
        job,
        collector,
        choices,
    )


def _check_records(
    source: Source, plan: Plan, runner: Runner, job: Job, side_files: set[str], progress: bool
) -> Collector:
    find_unlisted = source.settings.images != "none" and source.focus is None
    # An image root outside the dataset may well serve other datasets too.
    folders = filter(paths.is_within_root, plan.image_folders if find_unlisted else ())
    collector, entries = Collector(source.tree, folders, side_files), []
    with progress_bar(progress, plan.records, "Checking", "records") as advance:
        for result in run_in_order(runner, partial(run_unit, job), plan.units()):
            collector.add(result)
            advance(result.seen)
            entries += result.cache_entries
            if job.cache_file and len(entries) >= _CACHE_ENTRIES_PER_WRITE:
                cache.remember(job.cache_file, entries)
                entries = []
    if job.cache_file and entries:
        cache.remember(job.cache_file, entries)
    return collector


def _locked_folders(source: Source) -> Iterator[Fault]:
    if not source.focus:
        for folder, reason in sorted(source.tree.unreadable.items()):
            yield Fault(f"the folder cannot be listed: {reason}", Cause.NO_PERMISSION, path=folder)


def _require_missing_files_absent(tree: Tree, rulings: Iterable[Ruling]) -> None:
    """If a worker cannot see a file that we can see, the storage is at fault, not the record."""
    for ruling in rulings:
        cause, image = ruling.fault.cause, ruling.record.image if ruling.record else None
        path = image if cause is Cause.IMAGE_ABSENT else ruling.fault.path
        if cause in (Cause.IMAGE_ABSENT, Cause.FILE_ABSENT) and path and tree.is_file(path):
            raise StorageError(
                f"{path} is listed but could not be opened; check that the dataset is not "
                "being changed, and that every worker sees it at the same path"
            )


def _with_verdict(
    report: Report,
    evidence: Iterable[Evidence],
    collector: Collector,
    strict: bool,
    baseline: Baseline | None,
) -> Report:
    """Return the report with the findings that fail it."""
    failing = ("error", "warning") if strict else ("error",)
    counted = [each for each in evidence if each.finding.severity in failing]
    if baseline is None:
        return replace(report, _failing=[each.finding for each in counted])
    new = new_findings(counted, baseline, collector.records)
    notice = f"Against the baseline: {len(new):,} new, {len(counted) - len(new):,} known."
    return replace(report, _failing=new, notices=[*report.notices, notice])


def _skipped(settings: Settings, unchecked: Counter[Unchecked]) -> Iterator[str]:
    if settings.images in SKIPPED_IMAGES:
        yield SKIPPED_IMAGES[settings.images]
    for why, words in _UNCHECKED.items():
        if unchecked[why]:
            yield f"{count(unchecked[why], 'image')}: {words}."
    if settings.loaders and not settings.loader:
        reads = " and ".join(FORMATS[name].title for name in settings.loaders)
        yield f"The profile knows what {settings.trainer} does with {reads} only, not this format."
    if settings.split:
        yield f"Only {settings.split} was checked (--split); other splits were read for leaks."


def _left_aside(settings: Settings, collector: Collector) -> Iterator[str]:
    others = collector.splits.total() - collector.record_count
    if others and not settings.split:
        why = "the config does not name" if settings.scope.narrows else "--exclude matches"
        yield f"Not checked: {count(others, 'record')} that {why}."
