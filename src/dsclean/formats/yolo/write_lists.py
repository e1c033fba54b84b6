"""Writes a list of images for the copy: without quarantined lines, and with paths that work."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from dsclean.formats.interface import Changes, Rewrite
from dsclean.formats.shared.foreign_paths import path_in_copy
from dsclean.formats.shared.split_lists import LineChange, read_list, rewrite_list
from dsclean.formats.shared.text_files import TextFile
from dsclean.formats.yolo.contents import Contents
from dsclean.formats.yolo.edits import CorrectPaths, TrimLines, UseLineFeeds
from dsclean.formats.yolo.lists import Entry, entries
from dsclean.model.edits import Edit, RenameImage, SetPath
from dsclean.model.outcomes import Outcome
from dsclean.model.settings import Settings
from dsclean.storage import Tree, paths
from dsclean.text.encodings import split_lines


def rewrite_image_list(
    tree: Tree,
    contents: Contents,
    path: str,
    outcomes: Mapping[str, Outcome],
    settings: Settings,
    changes: Changes,
) -> Iterator[Rewrite]:
    file, home = read_list(tree.store, path, settings), paths.parent(path)
    splits = {contents.splits[source] for source in contents.lists[path]}
    kinds = {owner.is_yaml for owner in contents.owners_of(path)}
    edits = changes.files.get(path, ())
    # The edit that asks for a new path, by line.
    reasons: dict[int, Edit] = {
        line: edit for edit in edits if isinstance(edit, CorrectPaths) for line in edit.lines
    }

    def new_path(entry: Entry, name: str) -> str:
        """Trainers that read YAML start `./` from the list. Darknet has no such rule."""
        image = paths.join(entry.folder, name)
        if kinds == {True} and paths.is_under(image, home):
            return f"./{paths.relative(image, home)}"
        if True in kinds or entry.leaves_copy or paths.is_absolute(entry.head):
            return path_in_copy(changes.out, image, file.decoded)
        return entry.head.replace("\\", "/") + name

    def change(written: Entry) -> LineChange:
        entry = contents.after_renames(written)
        moves = entry.folder != written.folder if changes.in_place else entry.leaves_copy
        outcome = outcomes.get(contents.record_id(entry))
        own = outcome.edits if outcome else ()
        rename = next((edit for edit in own if isinstance(edit, RenameImage)), None)
        name, new = paths.name(rename.path) if rename else entry.name, None
        if moves or entry.line in reasons:
            new = new_path(entry, name)
        elif rename:
            new, reasons[entry.line] = entry.head + name, rename
        rule = outcome.rule_that_removes_from(splits) if outcome else None
        return LineChange(entry.line, rule, new)

    lines = map(change, entries(tree, path, file.lines))
    rewrite = next(rewrite_list(path, file, lines, edits), None)
    if rewrite:
        rewrite.applied[:] = (_with_reason(edit, reasons) for edit in rewrite.applied)
    if rewrite := _tidied(path, file, rewrite, edits):
        yield rewrite


def _with_reason(edit: Edit, reasons: Mapping[int, Edit]) -> Edit:
    reason = reasons.get(edit.line or 0) if isinstance(edit, SetPath) else None
    return replace(edit, rule=reason.rule, record=reason.record) if reason else edit


def _tidied(
    path: str, file: TextFile, rewrite: Rewrite | None, edits: Sequence[Edit]
) -> Rewrite | None:
    """Make the edits that concern every line, whatever else has happened to it."""
    for edit in edits:
        if not isinstance(edit, TrimLines | UseLineFeeds):
            continue
        old = b"".join(rewrite.chunks).decode() if rewrite else file.decoded.text
        if isinstance(edit, TrimLines):
            new = "".join(ln.strip() + ln[len(ln.rstrip("\r\n")) :] for ln in split_lines(old))
        else:
            new = re.sub(r"\r+\n?", "\n", old)
        if new != old:
            applied = [*(rewrite.applied if rewrite else ()), edit]
            rewrite = Rewrite(path, [new.encode()], applied, file.decoded.saved_as)
    return rewrite
