"""Takes a run back, from whatever point it reached. Taking it back can be stopped and repeated."""

from __future__ import annotations

import os
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from dsclean.cleaning.in_place import disk
from dsclean.cleaning.in_place.journal import Journal, Run, Step, read_journal, twins
from dsclean.errors import CleanRefusedError
from dsclean.storage import fix_folder, paths
from dsclean.storage.retries import retried
from dsclean.text.wording import some


class Undone(NamedTuple):
    root: str
    files: list[str]  # that are again as they were before the run, by their paths from `root`
    was_finished: bool
    runs_left: int


def undo_last(root: str) -> Undone:
    """Take back the run that was stopped, or else the last one. The caller holds the lock."""
    if stopped := take_back_stopped(root):
        return stopped
    if not (runs := fix_folder.finished_runs(root)):
        return Undone(root, [], False, 0)  # it was stopped before it had a folder
    files = _take_back(Run(root, fix_folder.place(root, runs[-1])), is_finished=True)
    return Undone(root, files, True, len(runs) - 1)


def take_back_stopped(root: str) -> Undone | None:
    """Bring the dataset to a whole state, if a fix or an undo was stopped half way."""
    scratch, files = fix_folder.place(root, fix_folder.SCRATCH), None
    if os.path.isdir(scratch):
        disk.remove_folder(scratch)
        files = []
    if fix_folder.is_pending(root):
        files = _take_back(Run(root, fix_folder.place(root, fix_folder.PENDING)), is_finished=False)
    return (
        None if files is None else Undone(root, files, False, len(fix_folder.finished_runs(root)))
    )


def rename_run(run: Run, name: str) -> Run:
    """Move a run to its next state, once all that is in its folder is on the disk."""
    renamed = Run(run.root, fix_folder.place(run.root, name))
    disk.sync_folders([run.folder])
    retried(os.rename, run.folder, renamed.folder)
    disk.sync_folders([fix_folder.place(run.root), run.root])
    return renamed


def sync_dataset(run: Run, journal: Journal) -> None:
    changed = [*(step.path for step in journal.steps), *journal.folders]
    disk.sync_folders(map(run.file, set(map(paths.parent, changed))))


def _take_back(run: Run, is_finished: bool) -> list[str]:
    journal = read_journal(run)
    wanted = _steps_to_take_back(run, journal, is_finished)
    if is_finished:
        run = rename_run(run, fix_folder.PENDING)
    for folder, mode in sorted(journal.folders.items()):
        os.makedirs(run.file(folder), 0o700, exist_ok=True)
        with suppress(PermissionError):  # it was never removed, and is someone else's
            os.chmod(run.file(folder), mode)
    for folder in {paths.parent(step.path) for step in journal.steps}:
        disk.free_temporary(run.file(folder))
    for step, seen in wanted.items():
        file = run.file(step.path)
        if disk.signature(file) != seen or run.is_behind_link(step.path):
            raise _changed_since([step.path], "the undo was stopped")
        os.makedirs(os.path.dirname(file), exist_ok=True)
        if step.link is not None:
            disk.make_link(step.link, file)
        elif step.old is None:
            disk.remove(file)
        else:
            disk.move(run.kept(step), file)
    sync_dataset(run, journal)
    disk.remove_folder(rename_run(run, fix_folder.SCRATCH).folder)
    return sorted(step.path for step in wanted if not paths.is_under(step.path, fix_folder.NAME))


def _steps_to_take_back(
    run: Run, journal: Journal, is_finished: bool
) -> dict[Step, disk.Signature]:
    """Return the steps, last first, each with its file's signature. Refuse before any change."""
    named = [*(step.path for step in journal.steps), *(f"{f}/_" for f in journal.folders)]
    for path in {paths.parent(path): path for path in named}.values():
        if run.is_behind_link(path):
            raise CleanRefusedError(
                f"nothing was changed, because {paths.parent(path)} is now reached through a link, "
                "and may belong to another dataset; make it an ordinary folder again"
            )
    wanted, changed, lost, alike = {}, [], [], twins(journal)
    names_in = cache(disk.names_in)
    for step in reversed(journal.steps):
        file = run.file(step.path)
        seen = disk.signature(file)
        if (
            seen
            and step.path in alike
            and paths.name(step.path) not in names_in(os.path.dirname(file))
        ):
            seen = None  # that is its twin
        match _state(run, step, seen is not None, is_finished):
            case "made":
                wanted[step] = seen
            case "changed":
                changed.append(step.path)
            case "lost":
                lost.append(step.path)
    if changed:
        raise _changed_since(changed, "nothing was changed")
    if lost:
        raise CleanRefusedError(
            f"nothing was changed, because {run.folder} no longer has the original of "
            f"{some(sorted(lost))}; put that back, or move this folder away to give up the undo"
        )
    return wanted


def _state(run: Run, step: Step, exists: bool, is_finished: bool) -> str:
    """Return "made" for a step to take back, and "not made" for a file to leave as it is.

    "changed" is a file that someone changed after the step, and "lost" is one with no original.
    """
    file, kept = run.file(step.path), run.kept(step)
    is_link = exists and os.path.islink(file)
    if is_link and os.readlink(file) == step.link:
        return "not made"
    has_original = step.link is not None or step.old is None or os.path.isfile(kept)
    # A step uses up its staged file, and taking it back uses up the original.
    is_untouched = not is_finished and (os.path.exists(run.staged(step.name)) or not has_original)
    if not exists:
        if step.old is None or is_untouched:
            return "not made"
    elif step.new is None and is_untouched:
        return "not made"
    else:
        now = disk.digest(file) if os.path.isfile(file) and not is_link else ""
        if now != step.new:
            is_moved = step.new is None and step.link is None and has_original
            is_original = now == (disk.digest(kept) if is_moved else step.old)
            return "not made" if is_original or is_untouched else "changed"
    is_replaced = step.old and step.new and step.link is None
    return "lost" if not has_original or (is_replaced and disk.digest(kept) != step.old) else "made"


def _changed_since(files: list[str], result: str) -> CleanRefusedError:
    them = "them" if files[1:] else "it"
    return CleanRefusedError(
        f"{result}, because {some(sorted(files))} changed after the fix, and would be overwritten; "
        f"move {them} out of the dataset, and run this again"
    )
