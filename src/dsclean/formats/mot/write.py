"""Edits gt.txt row by row. Frames and tracks keep their numbers."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from math import isfinite

from dsclean.formats.interface import STALE, Changes, LeaveOut, Output, Rewrite
from dsclean.formats.mot import rows, seqinfo
from dsclean.formats.mot.side_files import info_of, labels_of
from dsclean.formats.shared.line_edits import LineEditor
from dsclean.formats.shared.rows import fields_of, to_number, with_box, with_fields
from dsclean.formats.shared.sequences import STYLE, SequenceFiles
from dsclean.formats.shared.text_files import read_text
from dsclean.model.edits import BoxEdit, DropBox, Mask, SetBox, SetLabel
from dsclean.model.outcomes import Outcome
from dsclean.model.settings import Settings
from dsclean.storage import Tree, paths


def write(
    tree: Tree, sequence: SequenceFiles, changes: Changes, settings: Settings
) -> Iterator[Output]:
    if (path := info_of(sequence)) and path in changes.files:
        file = read_text(tree.store, path, settings)
        editor = LineEditor(file.lines)
        for edit in changes.files[path]:
            seqinfo.apply(editor, edit)
        yield from editor.rewrite(path, file)
    if outcomes := changes.records.get(sequence.annotation):
        yield from _rewrite_gt(tree, sequence, outcomes.values(), settings)
        for other in tree.paths_in(paths.parent(sequence.annotation)):
            if paths.name(other) in ("gt_train_half.txt", "gt_val_half.txt"):
                yield LeaveOut(other, STALE, "it was cut from gt.txt, which changed")


def _rewrite_gt(
    tree: Tree, sequence: SequenceFiles, outcomes: Iterable[Outcome], settings: Settings
) -> Iterator[Rewrite]:
    file = read_text(tree.store, sequence.annotation, settings)
    editor, width = LineEditor(file.lines), rows.usual_width(file.lines)
    by_frame, _ = rows.by_frame(file.lines)
    labels, _ = labels_of(tree.store, sequence, settings)
    names = list(labels.ids) if labels else []
    for outcome in outcomes:
        at = outcome.record.at
        if isinstance(at, str):  # the lines of rows that are in no frame
            for line in map(int, at.split()):
                editor.drop(line, outcome.rule)
        elif outcome.masked:
            _mask(editor, by_frame[at], width, outcome.rule)
        for edit in outcome.edits:
            if isinstance(edit, BoxEdit) and editor[edit.box]:
                editor.set(edit.box, _edited_row(editor[edit.box], edit, names), edit)
    return editor.rewrite(sequence.annotation, file)


def _mask(editor: LineEditor, lines: Sequence[int], width: int, rule: str) -> None:
    """Set the flag of a frame's rows to 0.

    The evaluation converts every row and demands unique tracks before it looks at the flag, so
    a row that fails there has to go.
    """
    sound = {
        line: values
        for line, values in ((line, fields_of(editor[line])) for line in lines)
        if not rows.malformed(values, width) and isfinite(sum(map(to_number, values[: rows.FLAG])))
    }
    kept = sound.keys() - {line for line, _ in rows.repeats(sound)}
    for line in lines:
        if line not in kept:
            editor.drop(line, rule)
        elif not rows.is_flagged(sound[line]):
            new = with_fields(editor[line], {rows.FLAG: "0"})
            editor.set(
                line, new, Mask(old=editor[line].strip(), new=new.strip(), rule=rule, line=line)
            )


def _edited_row(row: str, edit: BoxEdit, names: Sequence[str]) -> str:
    match edit:
        case DropBox():
            return ""
        case SetBox():
            return with_box(row, rows.X, edit.corners, STYLE)
        case SetLabel(label=label):
            kind = str(names.index(label) + 1) if names else label.removeprefix(rows.CLASS_PREFIX)
            return with_fields(row, {rows.CLASS: kind})
    return row
