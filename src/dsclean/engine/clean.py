"""Decides whether a cleaned copy can be written, and sees it through."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING

from dsclean.engine import staging
from dsclean.engine.guard import require_folder_outside
from dsclean.engine.scan import Scan, scan_location
from dsclean.engine.snapshot import Snapshot
from dsclean.engine.source import Source
from dsclean.engine.write import write_copy
from dsclean.errors import CleanRefusedError
from dsclean.formats import candidates
from dsclean.report import Report, refusal
from dsclean.settings import Settings
from dsclean.splits import is_evaluation, is_selected
from dsclean.wording import some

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
        prepared: list[tuple[str, Snapshot]] = []

        def prepare(source: Source) -> None:
            before_reading(source)
            require_folder_outside(source, out)
            store = source.tree.store
            mode = 0o777 if store.remote else os.stat(store.root).st_mode & 0o777 | 0o700
            stage = stack.enter_context(staging.staged_folder(out, mode))
            snapshot = Snapshot(source)
            linked = (
                settings.link
                and not source.tree.store.remote
                and (os.stat(stage).st_dev == os.stat(source.tree.store.root).st_dev)
            )
            staging.require_space(stage, snapshot.bytes - (snapshot.image_bytes if linked else 0))
            prepared.append((stage, snapshot))

        with scan_location(
            location, settings, executor=executor, progress=progress, before_reading=prepare
        ) as scan:
            stage, snapshot = prepared[0]
            _require_cleanable(scan)
            try:
                notices = write_copy(scan, stage, progress)
            except Exception:
                snapshot.require_unchanged()  # the likelier cause, and the clearer message
                raise
            snapshot.require_unchanged()
            scan.report.notices += [*notices, *_split_notices(scan), *_other_formats(scan)]
            after_scan(scan)
            return scan.report


def _require_cleanable(scan: Scan) -> None:
    if reason := refusal(scan.report, scan.source.settings.max_quarantine):
        raise CleanRefusedError(f"nothing was written, because {reason}")


def _other_formats(scan: Scan) -> Iterator[str]:
    """Sets are often kept twice, such as VOC with the TFRecords that were made from it."""
    source = scan.source
    if source.settings.format and not source.focus and scan.outcomes:
        for name, module in candidates(None).items():
            if name != source.format and (path := module.detect(source.tree)):
                yield (
                    f"The {module.TITLE} files, such as {path}, were copied unchecked. If they "
                    "were made from these annotations, make them again from the copy."
                )


def _emptied_splits(scan: Scan) -> list[str]:
    left: Counter[str] = Counter()
    for key, number in scan.ledger.tally.items():
        left.update(dict.fromkeys(key[1], number) if key[0] == "splits" else {})
    for outcome in scan.outcomes.values():
        unlisted = {
            split for edit in outcome.edits if edit.action == "unlist" for split in edit.value
        }
        left.subtract(outcome.splits if outcome.quarantined else unlisted & {*outcome.splits})
    return sorted(split for split, number in left.items() if number <= 0)


def _split_notices(scan: Scan) -> list[str]:
    changed: set[str] = set()
    for outcome in scan.outcomes.values():
        if outcome.quarantined or any(edit.action != "unlist" for edit in outcome.edits):
            changed.update(outcome.splits)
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
