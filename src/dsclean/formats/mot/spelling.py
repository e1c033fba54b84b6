"""Ways of writing gt.txt that dsclean reads, but some loaders do not. None changes a value."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from dsclean.formats.mot.edits import DropBlankLines, UseCommas
from dsclean.formats.shared.line_edits import LineEditor
from dsclean.formats.shared.rows import fields_of, semicolon_faults
from dsclean.formats.shared.split_lists import RemoveMarks
from dsclean.model.causes import Cause
from dsclean.model.edits import Edit
from dsclean.model.faults import Fault
from dsclean.text.patterns import pattern
from dsclean.text.wording import count, quoted

MARK = "\ufeff"  # the byte order mark, which joining two files leaves in the middle

_PLAIN = pattern(r"(?:[-.\d]++(?:,[-.\d]++)++(?:\r?\n|\Z))*+")


def spelling_faults(lines: Sequence[str], path: str) -> Iterator[Fault]:
    """Yield at most one fault for each spelling. Each has an edit."""
    if _PLAIN.fullmatch("".join(lines)):
        return
    if marked := [n for n, line in enumerate(lines, 1) if line.startswith(MARK)]:
        message = "a row starts with a byte order mark, as when files are joined"
        edit = RemoveMarks(old=count(len(marked), "byte order mark"))
        yield Fault(message, Cause.ROW_MALFORMED, marked[0], path, edit=edit, does="removes it")
    if blank := [n for n, line in enumerate(lines, 1) if line.isspace()]:
        has_spaces = any(lines[n - 1].strip("\r\n") for n in blank)
        yield Fault(
            f"the file has {count(len(blank), 'blank line')}",
            Cause.ROW_SYNTAX,
            blank[0],
            path,
            edit=DropBlankLines(old=count(len(blank), "blank line")),
            does="removes blank lines",
            variant="line-of-spaces" if has_spaces else "empty-line",
        )
    if fault := _separator_fault(lines, path):
        example = lines[(fault.line or 1) - 1].strip("\r\n")
        fault.edit = UseCommas(old=example, new=",".join(fields_of(example)))
        fault.does = "writes single commas"
        yield fault


def _separator_fault(lines: Sequence[str], path: str) -> Fault | None:
    rows = {n: line.rstrip("\r\n") for n, line in enumerate(lines, 1) if not line.isspace()}
    first = next(iter(rows.values()), "")
    # As Python's csv.Sniffer chooses from one line.
    separator = next((own for own in ",\t; " if own in first), ",")
    not_commas = None
    for line, row in rows.items():
        width = len(values := fields_of(row))
        if width < 2 or any("," in value for value in values):
            continue  # the row is malformed, and has its own finding
        if _width_at(separator, row) != width:
            message = f"the separators are mixed or doubled, as in {quoted(row)}"
            mixed = Fault(message, Cause.ROW_SYNTAX, line, path)
            mixed = next(iter(semicolon_faults(lines, path)), mixed)
            mixed.variant = "mixed-separators"
            return mixed
        if not_commas is None and row.count(",") + 1 != width:
            why = "end in a comma" if row.rstrip().endswith(",") else "are not separated by commas"
            message = f"values {why}, as in {quoted(row)}"
            not_commas = Fault(message, Cause.ROW_SYNTAX, line, path, variant="not-commas")
    return next(iter(semicolon_faults(lines, path)), not_commas)


def _width_at(separator: str, row: str) -> int:
    """Count the values as a CSV reader does that skips spaces, and one empty value at the end."""
    values = row.split(separator)
    if separator == " ":
        return sum(map(bool, values))
    return len(values) - (not values[-1].strip(" "))


def respell(editor: LineEditor, edit: Edit) -> None:
    """Apply an edit of this module to all lines. Other edits change nothing."""
    for number, line in enumerate(editor.lines, 1):
        if isinstance(edit, RemoveMarks):
            editor.set(number, line.lstrip(MARK), edit)
        elif isinstance(edit, DropBlankLines) and line.isspace():
            editor.set(number, "", edit)
        elif isinstance(edit, UseCommas):
            values = fields_of(line)
            if values and not any("," in value for value in values):
                editor.set(number, ",".join(values) + line[len(line.rstrip("\r\n")) :], edit)
