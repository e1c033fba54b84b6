"""Makes the changes of a draft: all of them, or none."""

from __future__ import annotations

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

from dsclean.cleaning.in_place import disk
from dsclean.cleaning.in_place.draft import Draft
from dsclean.cleaning.in_place.journal import Journal, Run, Step, write_journal
from dsclean.cleaning.in_place.undo import rename_run, sync_dataset, take_back_stopped
from dsclean.cleaning.source_stamps import changed
from dsclean.errors import CleanRefusedError, DscleanError
from dsclean.storage import fix_folder, paths
from dsclean.storage.retries import retried

_THREADS = 16  # the disk serves many waits for one write


@contextmanager
def new_run(root: str) -> Iterator[Run]:
    """Yield a run with an empty folder. Unless `apply` finishes it, it is taken back at the end.

    The caller holds the lock.
    """
    run = Run(root, fix_folder.place(root, fix_folder.SCRATCH))
    os.mkdir(run.folder, 0o700)
    try:
        yield run
    finally:
        # If this fails too, the run stays pending, and the first error is the one to report.
        with suppress(OSError, DscleanError):
            take_back_stopped(root)


def apply(draft: Draft) -> None:
    """All that needs space on the disk comes first. The changes themselves are only renames."""
    run, journal = draft.run, draft.journal()
    _require_writable(run, journal)
    with ThreadPoolExecutor(_THREADS) as pool:
        for _ in pool.map(lambda step: _prepare(draft, step), journal.steps):
            pass
    write_journal(run, journal)
    os.chmod(run.folder, _no_more_public(run, journal))
    run = rename_run(run, fix_folder.PENDING)
    for step in journal.steps:
        file = run.file(step.path)
        if disk.signature(file) != draft.signatures.get(step.path):
            raise changed(step.path)
        if step.new is not None:
            disk.move(run.staged(step.name), file)
        elif step.link is None:
            disk.move(file, run.kept(step))
        else:
            retried(os.remove, file)  # the journal has all that there is to a link
    for folder in sorted(journal.folders, reverse=True):
        with suppress(OSError):  # it has got a new file, or a drive is mounted on it
            os.rmdir(run.file(folder))
    sync_dataset(run, journal)
    rename_run(run, fix_folder.next_run(run.root))


def _prepare(draft: Draft, step: Step) -> None:
    run = draft.run
    if step.new is not None:
        source = run.file(draft.renamed_from.get(step.path, step.path))
        disk.sync_file(run.staged(step.name), source if os.path.exists(source) else None)
        if step.old is not None and step.link is None:
            disk.keep(run.file(step.path), run.kept(step))


def _require_writable(run: Run, journal: Journal) -> None:
    for folder in sorted({paths.parent(step.path) for step in journal.steps}):
        if not os.access(run.file(folder), os.W_OK | os.X_OK):
            raise CleanRefusedError(
                f"nothing was changed, because the folder {run.file(folder)} is read-only; allow "
                "writing to it, or write a copy with dsclean clean"
            )


def _no_more_public(run: Run, journal: Journal) -> int:
    """Return permissions for the run's folder that let in nobody who could not reach its files."""
    mode = 0o777
    for folder in {above for step in journal.steps for above in paths.ancestors(step.path)}:
        mode &= os.stat(run.file(folder)).st_mode
    return mode | 0o700
