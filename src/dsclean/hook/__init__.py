"""Checks the records that changed files touch, in any number of datasets."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from importlib import import_module
from typing import Any

from dsclean import workers
from dsclean.errors import UsageError
from dsclean.formats.interface import Plan
from dsclean.formats.registry import FORMATS
from dsclean.hook.changed_records import narrow
from dsclean.hook.datasets import find_datasets
from dsclean.hook.git import open_repository
from dsclean.hook.history import earlier_states
from dsclean.hook.same_content import files_with_same_content
from dsclean.hook.shrunk_files import shrunk_file_plans
from dsclean.model.findings import SEVERITY_ORDER, Finding
from dsclean.report import Report
from dsclean.scanning.open import Source
from dsclean.scanning.result import Scan
from dsclean.scanning.run import open_scan_runner, scan_source
from dsclean.scanning.selection import Selection
from dsclean.storage import LocalStore, paths, plain_location
from dsclean.storage.fix_folder import pending_notices

_RECORDS_WITHOUT_WORKERS = 100  # checking so few is faster than starting a worker

# Checks the touched records of a source. With True, the rules on the whole dataset run too.
Check = Callable[[Source, bool], Scan]


def check_changes(
    files: Sequence[str],
    options: Mapping[str, Any],
    repair: Callable[[Scan, Check], None] | None = None,
) -> Report:
    """Return one report for all datasets. Its paths are relative to the working directory.

    `repair` is called with each dataset's scan, after all of them are made.
    """
    files = [file if os.path.lexists(file) else plain_location(file) for file in files]
    repository = open_repository(lambda: _import_ahead(files))
    deleted = repository.deleted_files() if repository else []
    given = [os.path.abspath(file) for file in files]
    # pre-commit passes a submodule as a folder. A user who names a folder needs a scan.
    folders = [file for file in files if os.path.isdir(file)]
    if folders and not os.environ.get("PRE_COMMIT"):
        raise UsageError(f"{folders[0]} is a folder; give files, or use dsclean scan")
    same = files_with_same_content(repository, given) if repository else set()
    changed = sorted({*given, *deleted} - same)
    top = LocalStore(repository.top) if repository else None
    sources = list(find_datasets(changed, top, options))
    states = earlier_states(repository, changed) if repository and (sources or deleted) else []
    root = top.root if top else ""

    def check(source: Source, whole: bool = False) -> Scan:
        return _check(source, *narrow(source, states, root), whole=whole)

    scans = [_closed(check(source)) for source in sources]
    shrunk = [
        _closed(_check(*found)) for found in shrunk_file_plans(sources, states, root, options)
    ]
    report = _merge([scan.report for scan in (*scans, *shrunk)])
    report.notices += dict.fromkeys(n for source in sources for n in pending_notices(source.tree))
    # An absent file is either a deletion, which touches a record, or a typing mistake.
    unknown = [path for path in given if not os.path.lexists(path) and path not in deleted]
    if unknown and not report.records and not report.findings:
        raise UsageError(f"{unknown[0]} does not exist; give the changed files")
    if repair:
        for scan in scans:
            repair(scan, check)
    return report


def _import_ahead(files: Sequence[str]) -> None:
    for known in FORMATS.values():
        known.import_locator()
    decodes = any(paths.is_image(file) or paths.suffix(file) == ".xml" for file in files)
    if decodes and not workers.decode_in_child:
        import_module("simplejpeg")


def _check(
    source: Source, plan: Plan, selection: Selection | None = None, whole: bool = False
) -> Scan:
    few = plan.records is not None and plan.records <= _RECORDS_WITHOUT_WORKERS
    settings = source.settings
    used = replace(settings, jobs=0, scheduler=None) if few else settings
    with open_scan_runner(used, whole=whole) as runner:
        use_cache = not few and not settings.scheduler
        return scan_source(source, plan, runner, selection, use_cache=use_cache, whole=whole)


def _closed(scan: Scan) -> Scan:
    scan.close()
    return scan


def _merge(reports: list[Report]) -> Report:
    reports = [report for report in reports if report.records or report.findings]
    formats = {report.format for report in reports}
    merged = Report(formats.pop() if len(formats) == 1 else None, [], [], 0, 0, root=os.getcwd())
    for report in reports:
        merged.findings += [_from_here(finding, report.root) for finding in report.findings]
        merged._failing += [_from_here(finding, report.root) for finding in report._failing]
        merged.quarantined += report.quarantined
        merged.records += report.records
        merged.boxes += report.boxes
        merged.repaired += report.repaired
        merged.skipped += [line for line in report.skipped if line not in merged.skipped]
        merged.notices += report.notices
    merged.findings.sort(key=lambda f: (SEVERITY_ORDER.index(f.severity), f.rule))
    return merged


def _from_here(finding: Finding, root: str) -> Finding:
    path = os.path.join(root, finding.path or "")
    # Across drives there is no relative path.
    if os.path.splitdrive(path)[0].lower() == os.path.splitdrive(os.getcwd())[0].lower():
        path = os.path.relpath(path)
    return replace(finding, path=path.replace(os.sep, "/"))
