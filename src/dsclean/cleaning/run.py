"""Runs `clean`: scans, refuses if the copy would be wrong, and otherwise writes it."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Iterator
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
from dsclean.scanning.open import Source
from dsclean.scanning.result import Scan
from dsclean.scanning.run import scan_location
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
    before_reading: Callable[[Source], None],
    after_scan: Callable[[Scan], None],
) -> Report:
    staging.require_free_folder(out)
    with ExitStack() as stack:
        prepared: list[tuple[str, SourceStamps]] = []

        def prepare(source: Source) -> None:
            before_reading(source)
            require_folder_outside(source, out)
            store = source.tree.store
            mode = 0o777 if store.remote else os.stat(store.root).st_mode & 0o777 | 0o700
            stage = stack.enter_context(staging.staged_folder(out, mode))
            stamps = SourceStamps(source)
            linked = (
                settings.link
                and not source.tree.store.remote
                and (os.stat(stage).st_dev == os.stat(source.tree.store.root).st_dev)
            )
            staging.require_space(stage, stamps.bytes - (stamps.image_bytes if linked else 0))
            prepared.append((stage, stamps))

        with scan_location(
            location, settings, executor=executor, progress=progress, before_reading=prepare
        ) as scan:
            stage, stamps = prepared[0]
            _require_cleanable(scan)
            try:
                notices = write_copy(scan, stage, real_path(out), progress)
            except Exception:
                stamps.require_unchanged()  # the more likely cause, and the clearer message
                raise
            stamps.require_unchanged()
            notices = [*scan.report.notices, *notices, *_split_notices(scan), *_other_formats(scan)]
            notices += config_notices(scan.source, real_path(out))
            report = replace(scan.report, notices=notices)
            after_scan(replace(scan, report=report))
            return report


def _require_cleanable(scan: Scan) -> None:
    if reason := refusal(scan.report, scan.source.settings.max_quarantine):
        raise CleanRefusedError(f"nothing was written, because {reason}")


def _other_formats(scan: Scan) -> Iterator[str]:
    """Warn of data in a second format, such as TFRecords that were made from these XML files."""
    source = scan.source
    if source.settings.format and not source.focus and scan.outcomes:
        for other in FORMATS.values():
            if other != source.format and (path := other.detect(source.tree)):
                yield (
                    f"The {other.title} files, such as {path}, were copied unchecked. If they "
                    "were made from these annotations, make them again from the copy."
                )


def _emptied_splits(scan: Scan) -> list[str]:
    left: Counter[str] = Counter()
    for splits, number in scan.splits.items():
        left.update(dict.fromkeys(splits, number))
    for outcome in scan.outcomes.values():
        left.subtract(s for s in outcome.record.splits if outcome.rule_that_removes_from([s]))
    return sorted(split for split, number in left.items() if number <= 0)


def _split_notices(scan: Scan) -> list[str]:
    changed: set[str] = set()
    for outcome in scan.outcomes.values():
        if outcome.quarantined or any(not isinstance(edit, Unlist) for edit in outcome.edits):
            changed.update(outcome.record.splits)
    notices = []
    if emptied := _emptied_splits(scan):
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
