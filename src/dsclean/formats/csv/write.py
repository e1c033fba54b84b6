"""Changes the cells that must change. All other text passes through as it is."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from copy import copy

from dsclean.formats.csv.columns import CORNERS, NEEDED, SIZE
from dsclean.formats.csv.edits import CompleteName
from dsclean.formats.csv.spelling import is_foreign
from dsclean.formats.csv.table import NUMBERS, Table
from dsclean.formats.interface import Changes, LeaveOut, Output
from dsclean.formats.shared.cells import cell_number, plain_number, with_cells
from dsclean.formats.shared.foreign_paths import leads_to_source, path_in_copy
from dsclean.formats.shared.line_edits import LineEditor
from dsclean.model.causes import Cause
from dsclean.model.edits import (
    DropBox,
    Edit,
    RenameImage,
    Respell,
    SetBox,
    SetLabel,
    SetPath,
    SetSize,
)
from dsclean.model.outcomes import Outcome
from dsclean.model.records import Key
from dsclean.model.settings import Settings
from dsclean.storage import Tree, paths
from dsclean.text.wording import number

# The entries that are not read, each with the record that it repeats and whose fate it shares.
Repeats = Mapping[Key, Key]


class _Editor(LineEditor):
    def __init__(self, table: Table, needs_integers: bool) -> None:
        super().__init__(table.file.lines)
        self.table, self.layout = table, table.layout
        self._needs_integers = needs_integers

    def values(self, line: int) -> dict[str, str]:
        return self.layout.values(self[line]) if self[line] else {}

    def set_cells(self, line: int, new: Mapping[str, str], edit: Edit) -> None:
        if self[line]:
            cells = {self.layout.columns[name]: value for name, value in new.items()}
            self.set(line, with_cells(self[line], self.layout.separator, cells), edit)

    def set_numbers(
        self, line: int, names: Sequence[str], new: Sequence[float], edit: Edit
    ) -> None:
        """A value that stays the same keeps its spelling, unless the trainer refuses 10.0."""
        old, mark = self.values(line), "," if "," in self.table.marks else "."
        cells = {
            name: number(value + 0.0).replace(".", mark)
            for name, value in zip(names, new, strict=True)
            if self._needs_integers or value != cell_number(old.get(name, ""), self.table.marks)
        }
        self.set_cells(line, cells, edit)


def write(
    tree: Tree, settings: Settings, tables: list[Table], repeats: Repeats, changes: Changes
) -> Iterator[Output]:
    for table in tables:
        editor, rule = _Editor(table, settings.turns_on("coordinate-fractional")), ""
        for lines in table.entries.values():
            path, at = repeats.get((table.path, lines[0]), (table.path, lines[0]))
            if outcome := changes.records.get(path, {}).get(at):
                _edit_entry(editor, lines, outcome)
                rule = outcome.rule if outcome.quarantined else rule
        if rule and not any(editor[line] for line in table.lines()):
            # A file with no rows would look like a failed export.
            yield LeaveOut(table.path, rule, "none of its entries is left")
            continue
        asked = changes.files.get(table.path, ())
        respells = {edit.spelling: edit for edit in asked if isinstance(edit, Respell)}
        _edit_paths(tree, editor, respells, changes)
        _respell(editor, respells)
        editor.applied = list({id(edit): edit for edit in editor.applied}.values())
        yield from editor.rewrite(table.path, table.file)


def _edit_entry(editor: _Editor, lines: list[int], outcome: Outcome) -> None:
    is_repeat = outcome.record.path != editor.table.path
    if outcome.quarantined:
        for line in lines:
            if is_repeat:
                editor.drop(line, outcome.rule)
            editor.clear(range(line, line + 1))
        return
    # If the image is renamed, that name must be the last one written.
    for edit in sorted(outcome.edits, key=lambda edit: isinstance(edit, RenameImage)):
        if is_repeat:
            edit = copy(edit)
            vars(edit)["line"] = lines[getattr(edit, "box", 0)]
        match edit:
            case SetBox():
                editor.set_numbers(lines[edit.box], CORNERS, edit.corners, edit)
            case SetLabel():
                editor.set_cells(lines[edit.box], {"class": edit.label}, edit)
            case DropBox() if editor.layout.header or sum(bool(editor[n]) for n in lines) > 1:
                editor.set(lines[edit.box], "", edit)
            case DropBox():  # only RetinaNet's loader takes a row with no box
                editor.set_cells(lines[edit.box], dict.fromkeys(NEEDED[1:], ""), edit)
            case SetSize():
                for line in lines:
                    editor.set_numbers(line, SIZE, edit.size, edit)
            case RenameImage() | CompleteName():
                for line in lines:
                    head = paths.divide(editor.values(line).get("filename", ""))[0]
                    editor.set_cells(line, {"filename": head + paths.name(edit.path)}, edit)


def _edit_paths(
    tree: Tree, editor: _Editor, respells: Mapping[Cause, Respell], changes: Changes
) -> None:
    """Make names lead into the copy, if they led to the source or if a repair asks for it."""
    table = editor.table
    new_heads: dict[str, tuple[str, Edit | None]] = {}
    for head, move in table.images.moves.items():
        foreign, plain = is_foreign(tree, head, move), head.replace("\\", "/")
        if foreign and (edit := respells.get(Cause.FOREIGN_PATH)):
            inside = paths.is_within_root(move.folder)
            folder = paths.relative(move.folder, paths.parent(table.path))
            new_heads[head] = (folder if inside else move.folder), edit
        elif not foreign and paths.is_within_root(move.folder):
            is_portable = paths.resolve(paths.parent(table.path), plain) == move.folder
            if not (is_portable or changes.in_place) and leads_to_source(tree, plain, move.folder):
                new_heads[head] = path_in_copy(changes.out, move.folder, table.file.decoded), None
            elif edit := respells.get(Cause.BACKSLASH):
                new_heads[head] = plain.rstrip("/"), edit
    for line in table.lines() if new_heads else ():
        head, file = paths.divide(old := editor.values(line).get("filename", ""))
        if file and head in new_heads:
            folder, asked = new_heads[head]
            new = paths.join(folder, file)
            editor.set_cells(line, {"filename": new}, asked or SetPath(old=old, new=new, line=line))


def _respell(editor: _Editor, respells: Mapping[Cause, Respell]) -> None:
    table, layout = editor.table, editor.layout
    for cause, lines in ((Cause.EXTRA_ROW, table.extra), (Cause.BLANK_LINE, table.empty)):
        for line in lines if cause in respells else ():
            editor.set(line, "", respells[cause])
    if edit := respells.get(Cause.COMMA_IN_NUMBERS):
        for line in table.lines():
            values = editor.values(line).items()
            numbers = {name: plain_number(v, table.marks) for name, v in values if name in NUMBERS}
            editor.set_cells(line, numbers, edit)
    if edit := respells.get(Cause.ROW_SYNTAX):
        for line in table.lines():
            editor.set(line, table.without_last_cells(editor[line]), edit)
    if edit := respells.get(Cause.COLUMN_NAMES):
        editor.set_cells(layout.header, {name: name for name in NEEDED}, edit)
    if edit := respells.get(Cause.SEMICOLON) or respells.get(Cause.OTHER_SEPARATOR):
        for line in range(1, len(editor.lines) + 1):
            editor.set(line, with_cells(editor[line], layout.separator, {}, ","), edit)
    separator = "," if edit else layout.separator
    if edit := respells.get(Cause.HEADER_ABSENT) or respells.get(Cause.DIALECT_NOT_READ):
        ending = table.row(1)[len(table.row(1).rstrip("\r\n")) :] or "\n"
        editor.set(1, separator.join(layout.columns) + ending + editor[1], edit)
