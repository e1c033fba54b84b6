"""A scan: from a source to its report, and to all that `clean` needs to know."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING

from dsclean import paths
from dsclean.baseline import read_baseline
from dsclean.engine import cache
from dsclean.engine.dataset import DatasetJudge
from dsclean.engine.executors import Runner, open_runner, run_units
from dsclean.engine.ledger import Ledger
from dsclean.engine.policy import Policy
from dsclean.engine.selection import Selection
from dsclean.engine.source import Source, open_source
from dsclean.engine.task import Job, read_unit
from dsclean.errors import StorageError, UsageError
from dsclean.formats.base import Plan
from dsclean.formats.textfiles import ABSENT
from dsclean.model import SEVERITY_ORDER, Edit, Evidence, Fault, Key, Outcome, Record
from dsclean.output.progress import progress_bar
from dsclean.report import Report, make_report
from dsclean.settings import Settings
from dsclean.wording import count, some

if TYPE_CHECKING:
    from concurrent.futures import Executor

_KEYS_PER_WRITE = 50_000
_SKIPPED = {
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
    "not-fetched": "not fetched, and so not checked",
    "too-large": "over the pixel limit, and so not decoded",
    "undecodable": "a kind of TIFF that dsclean cannot decode, and checked by header alone",
}


@dataclass(slots=True)
class Scan:
    source: Source
    plan: Plan
    job: Job
    policy: Policy
    ledger: Ledger
    file_edits: dict[str, list[Edit]]
    left_out: dict[str, tuple[str, str]]
    report: Report

    @property
    def evidence(self) -> list[Evidence]:
        """In the order of `report.findings`."""
        return self.ledger.evidence

    @property
    def outcomes(self) -> dict[Key, Outcome]:
        return self.ledger.outcomes

    def reread(self, units: Iterable[int] | None = None) -> Iterator[Record]:
        """The records of these units, or of all, as they are in the source."""
        wanted, selection = None if units is None else set(units), self.job.selection
        for index, unit in enumerate(self.plan.units()):
            for item in read_unit(self.job, unit) if wanted is None or index in wanted else ():
                if isinstance(item, Record) and (selection is None or selection.covers(item)):
                    yield item


@contextmanager
def scan_location(
    location: str,
    settings: Settings,
    *,
    executor: Executor | None = None,
    progress: bool = False,
    before_reading: Callable[[Source], None] | None = None,
) -> Iterator[Scan]:
    with open_runner(settings, executor) as runner:
        source = open_source(location, settings)
        if before_reading:
            before_reading(source)
        selection = Selection(source.focus) if source.focus else None
        local = executor is None and not settings.scheduler
        plan = source.module.plan(source.tree, source.settings, source.focus)
        scan = scan_source(source, plan, runner, selection, progress=progress, use_cache=local)
    try:
        if not scan.ledger.records and not scan.report.errors:
            raise UsageError(_why_no_records(location, scan))
        yield scan
    finally:
        scan.ledger.close()


def scan_source(
    source: Source,
    plan: Plan,
    runner: Runner,
    selection: Selection | None,
    *,
    progress: bool = False,
    use_cache: bool = True,
    whole: bool = True,
) -> Scan:
    """Unless `whole`, the records are too few to say anything about the dataset."""
    tree, settings = source.tree, source.settings
    baseline = read_baseline(settings.baseline) if settings.baseline else None
    policy = Policy(settings, source.module.SEVERITIES)
    use_cache = use_cache and settings.cache and settings.images == "full"
    cache_file = cache.cache_file(tree.store) if use_cache else None
    job = Job(
        source.format, tree.store, settings, cache_file, selection, int.from_bytes(os.urandom(8))
    )
    find_unlisted = settings.images != "none" and source.focus is None
    # An image root outside the dataset may well serve other datasets too.
    ledger = Ledger(tree, filter(paths.is_within_root, plan.image_folders if find_unlisted else ()))
    good: list[bytes] = []
    with progress_bar(progress, plan.records, "Checking", "records") as advance:
        for result in run_units(runner, job, plan.units()):
            ledger.add(result)
            advance(result.seen)
            good += result.newly_good
            if cache_file and len(good) >= _KEYS_PER_WRITE:
                cache.remember(cache_file, good)
                good = []
    if cache_file and good:
        cache.remember(cache_file, good)
    _require_missing_files_absent(source, ledger, plan)
    judge = DatasetJudge(tree, policy, ledger)
    locked = [
        Fault(f"the folder cannot be listed: {reason}", "file-unreadable", path=folder)
        for folder, reason in sorted(tree.unreadable.items())
    ]
    judge.take_file_faults([*plan.faults, *ledger.file_faults, *([] if source.focus else locked)])
    advice = judge.run_rules(find_unlisted) if whole else []
    judge.merge_findings_on_frames()
    judge.withhold_broken_sequences()
    ledger.evidence.sort(key=_rank)
    report = make_report(
        source.format,
        [evidence.finding for evidence in ledger.evidence],
        ledger.outcomes.values(),
        (ledger.records, ledger.boxes),
        root=tree.store.root,
        skipped=[*source.skipped, *plan.skipped, *_skipped(settings, ledger)],
        notices=advice,
        strict=settings.strict,
        baseline=baseline,
    )
    return Scan(source, plan, job, policy, ledger, judge.file_edits, judge.left_out, report)


def _rank(evidence: Evidence) -> tuple[int, str, float, str, int]:
    """By severity and rule, worst first. The sort is stable, so ties stay in reading order."""
    finding = evidence.finding
    severity = SEVERITY_ORDER.index(finding.severity)
    return severity, finding.rule, -evidence.weight, finding.path or "", finding.line or 0


def _require_missing_files_absent(source: Source, ledger: Ledger, plan: Plan) -> None:
    """A worker that cannot see a file which we can see has a storage fault, not a bad record."""
    images = {e.key for e in ledger.evidence if e.finding.rule == "image-missing"}
    files = chain(
        (row.image for row in (ledger.rows() if images else ()) if row.key in images),
        (e.finding.path for e in ledger.evidence if e.finding.message.startswith(ABSENT)),
        (fault.path for fault in [*plan.faults, *ledger.file_faults] if fault.message == ABSENT),
    )
    for path in filter(None, files):
        if source.tree.is_file(path):
            raise StorageError(
                f"{path} is listed but could not be opened; check that the dataset is not "
                "being changed, and that every worker sees it at the same path"
            )


def _skipped(settings: Settings, ledger: Ledger) -> Iterator[str]:
    if settings.images in _SKIPPED:
        yield _SKIPPED[settings.images]
    for cause, words in _UNCHECKED.items():
        if number := ledger.tally["unchecked", cause]:
            yield f"{count(number, 'image')}: {words}."
    if settings.split:
        yield f"Only {settings.split} was checked (--split); other splits were read for leaks."


def _why_no_records(location: str, scan: Scan) -> str:
    split = scan.source.settings.split
    splits = sorted({name for key in scan.ledger.tally if key[0] == "splits" for name in key[1]})
    if split and any(key[0] == "splits" for key in scan.ledger.tally):
        known = (
            f"its splits are {some(splits, 10)}" if splits else "it has no splits, so drop --split"
        )
        return f"{location} has no records in a split named {split}; {known}"
    cause = next(map(str, scan.report.warnings), "check the path and --format")
    return f"found no {scan.source.module.TITLE} records in {location}; {cause}"
