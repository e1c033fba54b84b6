"""Scans every dataset at a path, each after those that it may have been made from."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from dsclean.errors import DscleanError, UsageError, defect_words
from dsclean.model.settings import Settings
from dsclean.report import Contents, Report, combine
from dsclean.scanning.open import Opened, Source, open_datasets, open_one
from dsclean.scanning.result import Scan, Scans
from dsclean.scanning.run import Comparison, open_scan_runner, scan_source
from dsclean.scanning.selection import Selection
from dsclean.scanning.unlabelled import with_unlabelled_folders
from dsclean.storage.fix_folder import pending_notices
from dsclean.text.wording import some

if TYPE_CHECKING:
    from concurrent.futures import Executor


@contextmanager
def scan_datasets(
    location: str,
    settings: Settings,
    *,
    executor: Executor | None = None,
    progress: bool = False,
    before_reading: Callable[[Opened], None] | None = None,
    opener: Callable[[str, Settings], Opened] = open_datasets,
) -> Iterator[Scans]:
    """Yield the scans. If only some datasets cannot be read, the report says so for each."""
    with ExitStack() as open_scans:
        with _Scanner(settings, executor, progress, open_scans) as scanner:
            opened = opener(location, settings)
            if before_reading:
                before_reading(opened)
            if len(opened.sources) > 1 or opened.originals:
                results = _scan_several(scanner, opened, location)
            else:
                results = [scanner.scan(opened.sources[0], location)]
        yield _together(opened, results)


@contextmanager
def scan_location(
    location: str,
    settings: Settings,
    *,
    executor: Executor | None = None,
    progress: bool = False,
    prefer: Collection[str] = (),
    before_reading: Callable[[Opened], None] | None = None,
) -> Iterator[Scan]:
    """Yield the scan of exactly one dataset. Among several formats, take the one in `prefer`."""
    with scan_datasets(
        location,
        settings,
        executor=executor,
        progress=progress,
        before_reading=before_reading,
        opener=lambda location, settings: open_one(location, settings, prefer),
    ) as scans:
        yield scans.each[0]


class _Scanner(ExitStack):
    """Scans datasets with one set of workers. They start now, while the datasets are found."""

    def __init__(
        self, settings: Settings, executor: Executor | None, progress: bool, open_scans: ExitStack
    ) -> None:
        super().__init__()
        self._settings, self._executor, self._progress = settings, executor, progress
        self._open_scans = open_scans
        self._runner = self.enter_context(open_scan_runner(settings, executor))

    def scan(self, source: Source, location: str, compare: Comparison | None = None) -> Scan:
        scan = scan_source(
            source,
            source.format.plan(source.tree, source.settings, source.focus),
            self._runner,
            Selection(source.focus) if source.focus else None,
            progress=self._progress,
            use_cache=self._executor is None and not self._settings.scheduler,
            compare=compare,
        )
        self._open_scans.callback(scan.close)
        if not scan.report.records and not scan.report.errors:
            raise _NoRecordsError(_why_no_records(location, scan), bool(scan.splits))
        return scan

    def restart(self) -> None:
        """After a failure, the workers may still be busy with that dataset."""
        self.close()
        self._runner = self.enter_context(open_scan_runner(self._settings, self._executor))


class _NoRecordsError(UsageError):
    def __init__(self, message: str, has_unselected: bool = False) -> None:
        super().__init__(message)
        self.has_unselected = has_unselected


def _scan_several(scanner: _Scanner, opened: Opened, location: str) -> list[Scan | Report]:
    """Return a scan for each dataset, or a report that says why there is none."""
    from dsclean.scanning.in_step import scan_in_step

    errors: dict[Source, Exception] = {}

    def scan_one(source: Source, compare: Comparison) -> Scan | Report | None:
        try:
            return scanner.scan(source, location, compare)
        except Exception as error:
            if not isinstance(error, DscleanError) and os.environ.get("DSCLEAN_DEBUG"):
                raise
            errors[source] = error
            if isinstance(error, _NoRecordsError) and error.has_unselected:
                return None  # --split or --exclude leaves nothing of it, which is no failure
            scanner.restart()
            return _failure(source, error)

    results = scan_in_step(opened.sources, opened.originals, scan_one)
    if not any(isinstance(result, Scan) for result in results):
        raise next(errors[source] for source in opened.sources if source in errors)
    return list(filter(None, results))


def _failure(source: Source, error: Exception) -> Report:
    example = None
    with suppress(Exception):
        example = source.format.detect(source.tree)
    return Report(
        source.format.name,
        [],
        [],
        0,
        0,
        root=source.tree.store.root,
        contents=Contents(source.home, (example,) if example else ()),
        failure=str(error) if isinstance(error, DscleanError) else defect_words(error),
    )


def _together(opened: Opened, results: Sequence[Scan | Report]) -> Scans:
    results = with_unlabelled_folders(results, opened.searched)
    scans = [result for result in results if isinstance(result, Scan)]
    report = combine([own.report if isinstance(own, Scan) else own for own in results])
    notices = [*report.notices, *pending_notices(opened.tree)]
    report = replace(report, skipped=[*opened.skipped, *report.skipped], notices=notices)
    if len(results) == 1:
        scans = [replace(scans[0], report=report)]
    return Scans(opened.tree, tuple(scans), report)


def _why_no_records(location: str, scan: Scan) -> str:
    settings = scan.source.settings
    if settings.split and scan.splits:
        names = sorted({name for splits in scan.splits for name in splits})
        known = (
            f"its splits are {some(names, 10)}" if names else "it has no splits, so drop --split"
        )
        return f"{location} has no records in a split named {settings.split}; {known}"
    if settings.exclude and scan.splits:
        return f"--exclude matches every record in {location}"
    cause = next(map(str, scan.report.warnings), "check the path and --format")
    return f"found no {scan.source.format.title} records in {location}; {cause}"
