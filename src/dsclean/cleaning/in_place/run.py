"""Runs `fix`: locks the dataset, scans it, refuses as `clean` does, and otherwise changes it."""

from __future__ import annotations

import errno
import math
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import BinaryIO, NamedTuple, Protocol

from dsclean.cleaning.image_files import unturned_notice
from dsclean.cleaning.in_place.apply import apply, new_run
from dsclean.cleaning.in_place.collect import Collected, add_logs, collect
from dsclean.cleaning.in_place.draft import Draft
from dsclean.cleaning.in_place.journal import Run
from dsclean.cleaning.in_place.lock import locked, require_others_idle
from dsclean.cleaning.in_place.undo import Undone, take_back_stopped, undo_last
from dsclean.cleaning.outdated_files import outdated_notices
from dsclean.cleaning.run import require_cleanable, with_notices
from dsclean.cleaning.safety import is_inside, real_path
from dsclean.cleaning.source_stamps import SourceStamps
from dsclean.errors import CleanRefusedError, StorageError, UsageError
from dsclean.formats.interface import STALE
from dsclean.model.settings import Settings
from dsclean.report import Report
from dsclean.scanning.open import Opened, open_datasets
from dsclean.scanning.result import Scans
from dsclean.storage import LocalStore, Tree, fix_folder, is_url
from dsclean.storage.long_paths import system_path
from dsclean.text.wording import count, some


class Scanner(Protocol):
    def __call__(
        self, *, before_reading: Callable[[Opened], None]
    ) -> AbstractContextManager[Scans]: ...


class Fixed(NamedTuple):
    report: Report  # on the dataset as it was
    root: str  # the folder that holds the hidden folder
    written: list[str]  # by their paths from `root`
    moved: list[str]


def root_of(location: str, settings: Settings) -> str:
    """Return the folder that holds the hidden folder. One annotation file uses its dataset's."""
    _require_local(location)
    if not os.path.isdir(system_path(location)):
        location = open_datasets(location, settings).tree.store.root
    return os.path.realpath(location)


def fix_in_place(root: str, scanner: Scanner, *, only_repairs: bool = False) -> Fixed:
    """With `only_repairs`, no file is moved away, and the scanner applies its own guards."""
    with _failures(root), locked(root):
        require_others_idle(root, fix_folder.roots_above(root))
        stopped = take_back_stopped(root)
        with new_run(root) as run, _drafted(run, scanner, only_repairs) as (draft, scans, found):
            fixed = _result(root, scans, found, stopped)
            if draft.steps:
                add_logs(draft, scans, found)
                apply(draft)
            return fixed


def write_diff(root: str, scanner: Scanner, stream: BinaryIO) -> Fixed:
    """Write the changes as a patch. Nothing in the dataset is written, not even a lock."""
    from dsclean.cleaning.in_place.diff.notes import notes
    from dsclean.cleaning.in_place.diff.patch import patch_lines

    if fix_folder.is_pending(root):
        raise fix_folder.unfinished(root)
    with (
        tempfile.TemporaryDirectory(prefix="dsclean-") as folder,
        _drafted(Run(root, folder), scanner, False) as (draft, scans, found),
    ):
        stream.writelines(patch_lines(draft, notes(scans, found)))
        return _result(root, scans, found, None)


def undo_location(location: str) -> Undone:
    """Take back the newest run in this folder or below it. The hook's runs may be below it."""
    _require_local(location)
    if not os.path.exists(system_path(location)):
        raise UsageError(f"{location} does not exist; give the folder that was fixed")
    folder = os.path.realpath(location)
    if not os.path.isdir(system_path(folder)):
        folder = next(fix_folder.roots_above(folder), os.path.dirname(folder))
    tree = Tree(LocalStore(folder))
    tree.walk()
    near = list(fix_folder.roots_near(tree))
    if not (own := [root for root in near if is_inside(root, real_path(folder))]):
        way_out = f"; another folder has one: {fix_folder.undo_command(near[0])}" if near else ""
        raise UsageError(f"{location} has no fix to undo{way_out}")
    root = max(own, key=_last_run_time)
    with _failures(root), locked(root):
        require_others_idle(root, near)
        return undo_last(root)


def _last_run_time(root: str) -> float:
    """A run that was stopped counts as the newest."""
    runs = fix_folder.finished_runs(root)
    if fix_folder.is_pending(root) or os.path.isdir(fix_folder.place(root, fix_folder.SCRATCH)):
        return math.inf
    return os.path.getmtime(fix_folder.place(root, runs[-1])) if runs else 0


@contextmanager
def _drafted(
    run: Run, scanner: Scanner, only_repairs: bool
) -> Iterator[tuple[Draft, Scans, Collected]]:
    stamps: list[SourceStamps] = []

    def prepare(opened: Opened) -> None:
        stamps.append(SourceStamps(opened))
        require_others_idle(run.root, fix_folder.roots_near(opened.tree))

    with scanner(before_reading=prepare) as scans:
        if not only_repairs:
            require_cleanable(scans)
        draft = Draft(run)
        try:
            found = collect(draft, scans, only_repairs=only_repairs)
        finally:  # after an error too, as this is the more likely cause and the clearer message
            for own in stamps:
                own.require_unchanged()
        yield draft, scans, found


def _result(root: str, scans: Scans, found: Collected, stopped: Undone | None) -> Fixed:
    """Call this before the dataset changes, as it reads the side files."""
    notices = []
    if stopped and stopped.files:
        notices.append(
            "First took back an earlier run that was stopped half way: "
            f"{count(len(stopped.files), 'file')} restored."
        )
    notices += filter(None, [unturned_notice(scans.tree, found.applied)])
    if stale := sorted(path for path, left in found.moved.items() if left.rule == STALE):
        notices.append(f"Taken out as stale, to be made again: {some(stale)}.")
    if found.stale:
        notices.append(f"Now stale, so remove or make again: {some(sorted(found.stale))}.")
    if (found.written or found.moved) and not scans.focus:
        notices += outdated_notices(scans, found.written, found.moved, in_place=True)
    report = with_notices(scans, notices, in_place=True).report
    return Fixed(report, root, sorted(found.written), sorted(found.moved))


def _require_local(location: str) -> None:
    if is_url(location):
        raise UsageError(
            f"fix works only on this machine's files, because {location} cannot be locked or "
            "changed in one step; write a copy with dsclean clean"
        )


@contextmanager
def _failures(root: str) -> Iterator[None]:
    """Say in which state a failure has left the dataset."""
    try:
        yield
    except CleanRefusedError as error:
        if not fix_folder.is_pending(root):
            raise
        raise CleanRefusedError(
            f"{error}. A run is pending, so the dataset is half changed"
        ) from None
    except OSError as error:
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        way_out = "Free some space" if is_full else "Check the disk and the permissions"
        state = f"The dataset is whole. {way_out}, and run this again"
        if fix_folder.is_pending(root):
            undo = fix_folder.undo_command(root)
            state = f"The dataset is half changed. {way_out}, and then run: {undo}"
        raise StorageError(
            f"could not change {error.filename or root}: {error.strerror or error}. {state}"
        ) from error
