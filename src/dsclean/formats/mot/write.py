"""Edits gt.txt row by row. Frames and tracks keep their numbers."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from dsclean.formats.interface import STALE, Changes, LeaveOut, Output, Rewrite
from dsclean.formats.mot import columns, quirks, rows, seqinfo
from dsclean.formats.mot.edits import AddColumns, SortByTrack, WriteInfo
from dsclean.formats.mot.info_syntax import rewritten
from dsclean.formats.mot.read import read_lines
from dsclean.formats.mot.side_files import info_of, info_place, labels_of
from dsclean.formats.mot.spelling import respell
from dsclean.formats.shared.line_edits import LineEditor
from dsclean.formats.shared.new_errors import require_no_new_error
from dsclean.formats.shared.rows import fields_of, with_box, with_fields
from dsclean.formats.shared.sequences import STYLE, SequenceFiles, SequencePart
from dsclean.formats.shared.text_files import TextFile, read_text
from dsclean.model.causes import Cause
from dsclean.model.edits import BoxEdit, DropBox, Edit, Mask, SetBox, SetLabel
from dsclean.model.faults import Fault
from dsclean.model.outcomes import Outcome
from dsclean.model.records import Record
from dsclean.model.settings import Settings
from dsclean.storage import Tree, paths
from dsclean.text.encodings import Decoded


def write(
    neighbours: columns.Neighbours,
    tree: Tree,
    sequence: SequenceFiles,
    changes: Changes,
    settings: Settings,
) -> Iterator[Output]:
    path = info_place(sequence)
    if path in changes.files:
        file = TextFile(Decoded(""), [], [])
        if info_of(sequence):
            file = read_text(tree.store, path, settings)
        for rewrite in _rewrite_info(path, file, changes.files[path]):
            yield rewrite._replace(is_new=not info_of(sequence))
    outcomes = changes.records.get(sequence.annotation, {})
    edits = changes.files.get(sequence.annotation, ())
    if outcomes or edits:
        file = read_text(tree.store, sequence.annotation, settings)
        editor = _edited_gt(tree, sequence, file, outcomes.values(), edits, settings)
        if not all(editor.lines):
            work = SequencePart(sequence, 0, 1)
            before, after = (
                _up_to_first_record(read_lines(neighbours, tree.store, work, settings, lines, []))
                for lines in (file.lines, list(filter(None, editor.lines)))
            )
            require_no_new_error(changes, sequence.annotation, before, after)
        yield from editor.rewrite(sequence.annotation, file)
    if outcomes:
        for other in tree.paths_in(paths.parent(sequence.annotation)):
            if paths.name(other) in ("gt_train_half.txt", "gt_val_half.txt"):
                yield LeaveOut(other, STALE, "it was cut from gt.txt, which changed")


def _up_to_first_record(items: Iterable[Record | Fault]) -> Iterator[Record | Fault]:
    for item in items:
        yield item
        if isinstance(item, Record):
            return


def _rewrite_info(path: str, file: TextFile, edits: Sequence[Edit]) -> Iterator[Rewrite]:
    editor = LineEditor(file.lines)
    for edit in edits:
        if not isinstance(edit, WriteInfo):
            seqinfo.apply(editor, edit)
        elif (new := rewritten(editor.lines, edit.added)) != editor.lines:
            editor.lines = new
            editor.applied.append(edit)
    return editor.rewrite(path, file)


def _edited_gt(
    tree: Tree,
    sequence: SequenceFiles,
    file: TextFile,
    outcomes: Iterable[Outcome],
    file_edits: Sequence[Edit],
    settings: Settings,
) -> LineEditor:
    editor, width = LineEditor(file.lines), rows.usual_width(file.lines)
    by_frame, _ = rows.by_frame(file.lines)
    labels, _ = labels_of(tree.store, sequence, settings)
    names = list(labels.ids) if labels else []
    readable = columns.readable_rows(file.lines, width)
    refused = quirks.refused_values(readable, sequence.annotation, settings).by_line
    for outcome in outcomes:
        at = outcome.record.at
        if isinstance(at, str):  # the lines of rows that are in no frame
            for line in map(int, at.split()):
                editor.drop(line, outcome.rule)
        elif outcome.masked:
            frame = {line: fields_of(editor[line]) for line in by_frame[at]}
            faulty = [(line, Cause.FIELD_VALUE_REFUSED.rule) for line in frame if line in refused]
            _mask(editor, frame, [*faulty, *_faulty_rows(frame, width, names)], outcome)
        for edit in outcome.edits:
            if isinstance(edit, BoxEdit) and editor[edit.box]:
                editor.set(edit.box, _edited_row(editor[edit.box], edit, names), edit)
    # Sorting comes last, because the other edits are logged by the lines of the source.
    for edit in sorted(file_edits, key=lambda edit: isinstance(edit, SortByTrack)):
        _edit_all_rows(editor, edit)
    return editor


def _edit_all_rows(editor: LineEditor, edit: Edit) -> None:
    logged = len(editor.applied)
    match edit:
        case AddColumns():
            columns.add_columns(editor, edit)
        case SortByTrack():
            columns.sort_by_track(editor, edit)
        case _:
            respell(editor, edit)
    del editor.applied[logged + 1 :]  # once for the file


def _faulty_rows(
    frame: dict[int, list[str]], width: int, names: Sequence[str]
) -> list[tuple[int, str]]:
    """Return the line and the rule of each fault that a frame's rows show by themselves."""
    readable = {line: row for line, row in frame.items() if not rows.malformed(row, width)}
    found = [(line, Cause.ROW_MALFORMED.rule) for line in frame if line not in readable]
    found += ((line, Cause.TRACK_TWICE.rule) for line, _ in rows.repeats(readable))
    for line, row in readable.items():
        if rule := rows.broken_box_rule(row):
            found.append((line, rule))
        if names and not rows.is_flagged(row) and rows.label_of(row, names) not in ("", *names):
            found.append((line, Cause.LABEL_NOT_LISTED.rule))
    return found


def _mask(
    editor: LineEditor, frame: dict[int, list[str]], faults: list[tuple[int, str]], outcome: Outcome
) -> None:
    """Drop a frame's faulty rows, and set the flag of its other rows to 0.

    A flag cannot hide a faulty row: TrackEval converts every row before it reads the flag, and
    DanceTrack's converter never reads it.
    """
    faulty, rules = dict(faults), {rule for _, rule in faults}
    # For any other rule, the faulty row is not known here, so no row in use can stay.
    other = next((reason.rule for reason in outcome.reasons if reason.rule not in rules), None)
    for line, row in frame.items():
        if line in faulty:
            editor.drop(line, faulty[line])
        elif rows.is_flagged(row):
            continue
        elif other:
            editor.drop(line, other)
        else:
            old, new = editor[line], with_fields(editor[line], {rows.FLAG: "0"})
            edit = Mask(old=old.strip(), new=new.strip(), rule=outcome.rule, line=line)
            editor.set(line, new, edit)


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
