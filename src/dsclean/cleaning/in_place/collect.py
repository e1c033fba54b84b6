"""Puts into a draft the changes that `clean` would make in a copy."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from dsclean.cleaning.changes import changed_files, files_of_quarantined_records
from dsclean.cleaning.in_place.draft import Draft
from dsclean.cleaning.in_place.links import protect_linked_files
from dsclean.cleaning.logs import change_lines, continued_log, quarantine_lines
from dsclean.formats.interface import STALE, LeaveOut
from dsclean.model.edits import Edit
from dsclean.scanning.result import Scans
from dsclean.storage import fix_folder, paths


class Collected(NamedTuple):
    written: set[str]
    applied: list[tuple[str, Edit]]
    moved: dict[str, LeaveOut]
    stale: list[str]  # files that are out of date now, but that this run may not move


def collect(draft: Draft, scans: Scans, *, only_repairs: bool = False) -> Collected:
    """With `only_repairs`, no file is moved away."""
    tree, focus = scans.tree, scans.focus
    # As in `clean`, one annotation file is changed alone.
    alone = {*focus, *scans.each[0].plan.companions} if focus and not only_repairs else None
    found, left_out = Collected(set(), [], {}, []), files_of_quarantined_records(scans)
    for file in changed_files(scans, left_out, None):
        is_ours = file.is_new or tree.is_file(file.path) if alone is None else file.path in alone
        if is_ours and draft.write(file.path, file.chunks, file.new_path):
            found.written.add(file.path)
            found.applied.extend((file.path, edit) for edit in file.applied)
    for path, left in left_out.items():
        if path in found.written or not tree.is_file(path):
            continue
        may_move = not only_repairs and (alone is None or path in alone)
        if may_move and (left.rule != STALE or draft.place(path) is not None):
            draft.remove(path)
            found.moved[path] = left
        elif left.rule == STALE:
            found.stale.append(path)
    protect_linked_files(draft, scans)
    return found


def add_logs(draft: Draft, scans: Scans, found: Collected) -> None:
    """The logs grow by steps of the run like any other, so an undo takes their lines back too."""
    logs = {
        paths.QUARANTINE_FILE: quarantine_lines(scans.outcomes()),
        paths.CHANGES_FILE: change_lines(scans, found.applied, found.moved.values()),
    }
    for name, lines in logs.items():
        path = paths.join(fix_folder.NAME, name)
        file = Path(draft.run.file(path))
        draft.write(path, continued_log(file.read_bytes() if file.exists() else b"", lines))
