"""Runs `clean`: scans, refuses if the copy would be wrong, and otherwise writes it."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from typing import TYPE_CHECKING

from dsclean.cleaning import staging
from dsclean.cleaning.config_lines import config_notices
from dsclean.cleaning.copy import write_copy
from dsclean.cleaning.safety import real_path, require_folder_outside
from dsclean.cleaning.source_stamps import SourceStamps
from dsclean.errors import CleanRefusedError
from dsclean.formats.registry import FORMATS
from dsclean.model.edits import Unlist
from dsclean.model.settings import Settings
from dsclean.model.splits import is_evaluation, is_selected
from dsclean.report import Report, refusal
from dsclean.scanning.datasets import scan_datasets
from dsclean.scanning.losses import splits_with_no_record
from dsclean.scanning.open import Opened
from dsclean.scanning.result import Scan, Scans
from dsclean.storage.fix_folder import pending_roots, unfinished
from dsclean.storage.long_paths import system_path
from dsclean.text.wording import some

if TYPE_CHECKING:
    from concurrent.futures import Executor


def clean_location(
    location: str,
    out: str,
    settings: Settings,
    *,
    executor: Executor | None,
    progress: bool,
    before_reading: Callable[[Opened], None],
    after_scan: Callable[[Scans], None],
) -> Report:
    staging.require_free_folder(out)
    with ExitStack() as stack:
        prepared: list[tuple[str, SourceStamps, Opened]] = []

        def prepare(opened: Opened) -> None:
            before_reading(opened)
            require_folder_outside(opened, out)
            store = opened.tree.store
            root = system_path(store.root)
            mode = 0o777 if store.remote else os.stat(root).st_mode & 0o777 | 0o700
            stage = stack.enter_context(staging.staged_folder(out, mode))
            stamps = SourceStamps(opened)
            linked = (
                settings.link
                and not store.remote
                and (os.stat(stage).st_dev == os.stat(root).st_dev)
            )
            staging.require_space(stage, stamps.bytes - (stamps.image_bytes if linked else 0))
            prepared.append((stage, stamps, opened))

        with scan_datasets(
            location, settings, executor=executor, progress=progress, before_reading=prepare
        ) as scans:
            stage, stamps, opened = prepared[0]
            # A half-changed dataset can look sound, as when an image has lost only its labels.
            if root := next(pending_roots(opened.tree), None):
                raise unfinished(root)
            require_cleanable(scans)
            try:
                notices = write_copy(scans, stage, real_path(out), progress)
            except Exception:
                stamps.require_unchanged()  # the more likely cause, and the clearer message
                raise
            stamps.require_unchanged()
            notices += config_notices(scans.each[0].source, real_path(out))
            scans = with_notices(scans, notices)
            after_scan(scans)
            return scans.report


def require_cleanable(scans: Scans) -> None:
    if reason := refusal(scans.report, scans.settings.max_quarantine):
        raise CleanRefusedError(f"nothing was written, because {reason}")


def with_notices(scans: Scans, notices: Iterable[str], *, in_place: bool = False) -> Scans:
    """Add these notices to the report, and those on what cleaning did to the splits."""
    of_splits = dict.fromkeys(line for scan in scans.each for line in _split_notices(scan))
    added = [*of_splits, *_other_formats(scans, "left" if in_place else "copied"), *notices]
    report = replace(scans.report, notices=[*scans.report.notices, *added])
    each = scans.each if report.datasets else (replace(scans.each[0], report=report),)
    return replace(scans, each=each, report=report)


def _other_formats(scans: Scans, done: str) -> Iterator[str]:
    """Warn of data in a format that --format left out, such as TFRecords of these XML files."""
    if not scans.settings.format or scans.focus or not any(scans.outcomes()):
        return
    source = scans.each[0].source
    for other in FORMATS.values():
        # What the data was itself made from is not out of date.
        is_later = other != source.format and other.generation >= source.format.generation
        if is_later and (path := other.detect(source.tree)):
            yield (
                f"The {other.title} files, such as {path}, were {done} unchecked. If they were "
                "made from these annotations, clean without --format to keep both in step."
            )


def _split_notices(scan: Scan) -> list[str]:
    changed: set[str] = set()
    for outcome in scan.outcomes.values():
        if outcome.quarantined or any(not isinstance(edit, Unlist) for edit in outcome.edits):
            changed.update(outcome.record.splits)
    notices = []
    if emptied := splits_with_no_record(scan.splits, scan.outcomes.values()):
        notices.append(
            f"No record is left in {some(emptied)}: look at the findings before you train."
        )
    if evaluation := sorted(filter(is_evaluation, changed)):
        notices.append(
            f"Evaluation data changed ({some(evaluation)}): scores on it are no longer "
            "comparable with published ones."
        )
    if others := sorted(s for s in changed if not is_selected(scan.source.settings.split, (s,))):
        notices.append(
            f"Records that changed are shared with {some(others)}, which changed with them."
        )
    return notices
