"""Splices edits into label files, and makes configs and lists point at the copy."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from dsclean import limits
from dsclean.errors import CleanRefusedError
from dsclean.formats.interface import STALE, Changes, LeaveOut, Output, Rewrite
from dsclean.formats.shared.foreign_paths import path_in_copy
from dsclean.formats.shared.line_edits import LineEditor
from dsclean.formats.shared.rows import to_number
from dsclean.formats.shared.split_lists import LineChange, read_list, rewrite_list
from dsclean.formats.shared.text_files import read_text
from dsclean.formats.yolo.config import Config
from dsclean.formats.yolo.contents import Contents
from dsclean.formats.yolo.lists import Entry, entries
from dsclean.formats.yolo.rows import RowFormat, plain_box
from dsclean.model.boxes import Corners
from dsclean.model.edits import BoxEdit, DropBox, Edit, SetBox, SetLabel, SetPath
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
        if edits := next(
            (o.edits for o in own.values() if any(isinstance(e, BoxEdit) for e in o.edits)), ()
        ):
            file = read_text(tree.store, path, settings, limits.RECORD_FILE_BYTES)
            editor = LineEditor(file.lines)
            for edit in edits:
                if isinstance(edit, BoxEdit) and editor[edit.box]:
                    editor.set(
                        edit.box,
                        _edited_row(editor[edit.box], edit, row_formats[paths.parent(path)]),
                        edit,
                    )
            yield from editor.rewrite(path, file)
    if contents is None:
        return
    outcomes = {outcome.record.id: outcome for outcome in changes.outcomes()}
    _require_lists(contents, outcomes)
    others = [_rewrite_config(config, changes.out) for config in contents.configs if config.moved]
    for path in contents.lists:
        others += _rewrite_list(tree, contents, path, outcomes, settings, changes)
    yield from others
    if outcomes or others:
        # YOLOv7 trusts its cache unchecked, and the image paths in it are those of the source.
        for path in tree.with_suffix(".cache", ".cache3", ".shapes"):
            yield LeaveOut(path, STALE, "a trainer's cache of labels and paths that changed")


def _edited_row(row: str, edit: BoxEdit, row_format: RowFormat) -> str:
    pieces = re.split(r"(\S+)", row)  # words at the odd places
    match edit:
        case DropBox():
            return ""
        case SetLabel(label=label):
            pieces[1] = str(row_format.classes.labels.ids[label]) if row_format.classes else label
        case SetBox():
            pieces[1:10:2] = _moved(pieces[1:10:2], edit.corners)
    return "".join(pieces)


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


def _moved(words: list[str], corners: Corners) -> list[str]:
    """Return a row's words with the new corners. An axis that did not move keeps its digits."""
    old = plain_box(words, list(map(to_number, words)), 0).corners
    for axis in (0, 1):
        low, high = corners[axis], corners[axis + 2]
        if (low, high) != (old[axis], old[axis + 2]):
            for index, value in ((1 + axis, (low + high) / 2), (3 + axis, high - low)):
                if abs(to_number(words[index]) - value) > 1e-12:
                    words[index] = _decimal(value)
    return words


def _decimal(value: float) -> str:
    """Write a value with the usual six decimals, or with more if it needs them."""
    written = f"{value:.12f}"
    return written[:-6] + written[-6:].rstrip("0")


def _rewrite_config(config: Config, out: str) -> Rewrite:
    content, pieces, position = config.decoded.text, [], 0
    applied: list[Edit] = []
    for start, end, line, found in sorted(config.moved.values()):
        old, new = content[start:end], path_in_copy(out, found, config.decoded)
        if config.is_yaml:
            from dsclean.formats.shared.yaml_spans import spelled

            new = spelled(new, old)
        elif " " in out:
            new = found or "."  # darknet removes every space from the lines of this file
        pieces += [content[position:start], new]
        position = end
        if new != old:
            applied.append(SetPath(old=old, new=new, line=line))
    data = "".join([*pieces, content[position:]]).encode()
    return Rewrite(config.path, [data], applied, config.decoded.saved_as)


def _rewrite_list(
    tree: Tree,
    contents: Contents,
    path: str,
    outcomes: dict[str, Outcome],
    settings: Settings,
    changes: Changes,
) -> Iterator[Rewrite]:
    file, home = read_list(tree.store, path, settings), paths.parent(path)
    splits = {contents.splits[source] for source in contents.lists[path]}
    owners = [owner for source in contents.lists[path] if (owner := contents.owners[source])]
    only_for_yaml = bool(owners) and all(owner.is_yaml for owner in owners)

    def new_path(entry: Entry) -> str:
        """Trainers that read YAML start `./` from the list. Others need an absolute path."""
        image = paths.join(entry.folder, entry.name)
        if only_for_yaml and paths.is_under(image, home):
            return f"./{paths.relative(image, home)}"
        return path_in_copy(changes.out, image, file.decoded)

    def change(entry: Entry) -> LineChange:
        outcome = outcomes.get(contents.record_id(entry))
        return LineChange(
            entry.line,
            outcome.rule_that_removes_from(splits) if outcome else None,
            new_path(entry) if entry.leaves_copy else None,
        )

    lines = map(change, map(contents.after_renames, entries(tree, path, file.lines)))
    return rewrite_list(path, file, lines, changes.files.get(path, ()))
