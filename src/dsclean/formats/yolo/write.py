"""Splices edits into label files, and makes configs and lists point at the copy."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace

from dsclean import limits
from dsclean.errors import CleanRefusedError
from dsclean.formats.interface import STALE, Changes, LeaveOut, Output, Rewrite
from dsclean.formats.shared.foreign_paths import path_in_copy
from dsclean.formats.shared.line_edits import LineEditor
from dsclean.formats.shared.text_files import read_text
from dsclean.formats.yolo.config import Config
from dsclean.formats.yolo.contents import Contents
from dsclean.formats.yolo.edits import RowsEdit, SetConfig, Splice
from dsclean.formats.yolo.row_edits import edited_row
from dsclean.formats.yolo.rows import RowFormat
from dsclean.formats.yolo.write_lists import rewrite_image_list
from dsclean.model.edits import BoxEdit, Edit, SetPath
from dsclean.model.outcomes import Outcome
from dsclean.model.settings import Settings
from dsclean.storage import Tree, paths


def write(
    tree: Tree,
    settings: Settings,
    row_formats: Mapping[str, RowFormat],
    contents: Contents | None,
    changes: Changes,
) -> Iterator[Output]:
    """`row_formats` are by folder of labels. `contents` is None if only some files were planned."""
    for path, own in changes.records.items():
        # Images that share a label file ask for the same edits, so one of them is enough.
        if edits := next(filter(None, map(_row_edits, own.values())), None):
            file = read_text(tree.store, path, settings, limits.RECORD_FILE_BYTES)
            editor = LineEditor(file.lines)
            for edit in edits:
                lines = [edit.box] if isinstance(edit, BoxEdit) else range(1, len(file.lines) + 1)
                for line in lines:
                    new = edited_row(editor[line], edit, row_formats[paths.parent(path)])
                    editor.set(line, new, edit)
            yield from editor.rewrite(path, file)
    if contents is None:
        return
    outcomes = {outcome.record.id: outcome for outcome in changes.outcomes()}
    _require_lists(contents, outcomes)
    others = [new for config in contents.configs for new in _rewrite_config(config, changes)]
    for path in contents.lists:
        others += rewrite_image_list(tree, contents, path, outcomes, settings, changes)
    yield from others
    if outcomes or others:
        # YOLOv7 trusts its cache unchecked, and the image paths in it are those of the source.
        for path in tree.with_suffix(".cache", ".cache3", ".shapes"):
            yield LeaveOut(path, STALE, "a trainer's cache of labels and paths that changed")


def _row_edits(outcome: Outcome) -> list[Edit]:
    edits: list[Edit] = [edit for edit in outcome.edits if isinstance(edit, BoxEdit)]
    return edits + [edit for edit in outcome.edits if isinstance(edit, RowsEdit)]


def _require_lists(contents: Contents, outcomes: dict[str, Outcome]) -> None:
    """A record can leave a list and stay in the dataset, but it cannot leave a folder."""
    whole = {
        paths.parent(folder_pair.record_id("_")): folder_pair.whole
        for folder_pair in contents.folder_pairs
    }
    for outcome in filter(lambda outcome: outcome.unlisted, outcomes.values()):
        splits = {
            contents.splits[source] for source in whole.get(paths.parent(outcome.record.id), ())
        }
        if stuck := sorted(splits.intersection(outcome.unlisted)):
            raise CleanRefusedError(
                f"nothing was written, because {outcome.record.id} is evaluation data inside "
                f"the folder of {stuck[0]}; give {stuck[0]} a list or a folder of its own"
            )


def _rewrite_config(config: Config, changes: Changes) -> Iterator[Rewrite]:
    edits = [edit for edit in changes.files.get(config.path, ()) if isinstance(edit, SetConfig)]
    sets_paths = not changes.in_place or any(edit.sets_paths for edit in edits)
    # An alias can give two keys one place in the text, so each place is written once.
    splices: dict[Splice, Edit] = {
        Splice(start, end, "", found): SetPath(line=line)
        for start, end, line, found in config.moved.values()
        if sets_paths
    }
    for edit in edits:
        splices |= dict.fromkeys(edit.splices, edit)
    if not splices:
        return
    content, pieces, position = config.decoded.text, [], 0
    applied: list[Edit] = []
    for splice in sorted(splices, key=lambda splice: (splice.start, splice.end)):
        old, new = content[splice.start : splice.end], splice.text
        if splice.place is not None:
            new += _spelled_path(config, splice.place, changes.out, old)
        pieces += [content[position : splice.start], new, splice.after]
        position = splice.end
        if new != old:
            applied.append(replace(splices[splice], old=old or None, new=new))
    data = "".join([*pieces, content[position:]]).encode()
    yield Rewrite(config.path, [data], applied, config.decoded.saved_as)


def _spelled_path(config: Config, place: str, out: str, old: str) -> str:
    path = path_in_copy(out, place, config.decoded)
    if config.is_yaml:
        from dsclean.formats.shared.yaml_spans import spelled

        return spelled(path, old)
    return (place or ".") if " " in out else path  # darknet removes the spaces in this file
