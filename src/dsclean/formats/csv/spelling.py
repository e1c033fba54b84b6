"""Reports what dsclean reads in a table but loaders do not, once for the whole file."""

from __future__ import annotations

from collections.abc import Iterator

from dsclean.formats.csv.columns import NEEDED
from dsclean.formats.csv.table import Table
from dsclean.formats.shared.cells import (
    SEPARATORS,
    cells_of,
)
from dsclean.formats.shared.foreign_paths import Moved, inside_dataset
from dsclean.formats.shared.rows import is_number
from dsclean.model.causes import Cause
from dsclean.model.edits import Respell
from dsclean.model.faults import Fault
from dsclean.storage import Tree, paths
from dsclean.text.wording import quoted


def table_faults(tree: Tree, table: Table) -> Iterator[Fault]:
    if not table.entries:
        message = "the file has a header and no rows; check the folder that it was made from"
        yield Fault(message, Cause.NO_ENTRIES, path=table.path)
    yield from _spelling_faults(table)
    yield from _path_faults(tree, table)


def _respell(table: Table, cause: Cause, line: int, message: str, old: str, new: str) -> Fault:
    does = f"writes {new}" if new else f"removes {old}"
    edit = Respell(cause, old=old, new=new or None)
    return Fault(message, cause, line, table.path, edit=edit, does=does)


def _spelling_faults(table: Table) -> Iterator[Fault]:
    """Report what a spreadsheet has done to the file, which dsclean reads but loaders do not."""
    layout = table.layout
    if layout.separator != ",":
        cause = Cause.SEMICOLON if layout.separator == ";" else Cause.OTHER_SEPARATOR
        used = SEPARATORS[layout.separator]
        message = f"values are separated by {used}, where the usual loaders need commas"
        yield _respell(table, cause, layout.header or 1, message, used, "commas")
    if line := table.not_plain:
        used = "decimal commas" if "," in table.marks else "marks between their thousands"
        message = f"numbers have {used}, which loaders do not read"
        yield _respell(table, Cause.COMMA_IN_NUMBERS, line, message, used, "plain numbers")
    if table.extra:
        row = quoted(table.row(table.extra[0]).strip())
        message = f"the row {row} is not an annotation, and loaders do not skip it"
        yield _respell(table, Cause.EXTRA_ROW, table.extra[0], message, "such rows", "")
    if layout.header or "width" in layout.columns:
        message = "the file is not in RetinaNet's form: path,x1,y1,x2,y2,class, with no header"
        yield Fault(message, Cause.DIALECT_NOT_READ, path=table.path, variant="header")
    yield from _header_faults(table) if layout.header else _no_header_faults(table)


def _header_faults(table: Table) -> Iterator[Fault]:
    layout = table.layout
    cells = cells_of(table.row(layout.header), layout.separator)
    if odd := [name for name in NEEDED if cells[layout.columns[name]] != name]:
        old, new = ",".join(cells[layout.columns[name]] for name in odd), ",".join(odd)
        message = f"the header has {quoted(old)}, where TensorFlow's script needs {quoted(new)}"
        yield _respell(table, Cause.COLUMN_NAMES, layout.header, message, old, new)
    longer = (n for n in table.lines() if table.without_last_cells(table.row(n)) != table.row(n))
    if line := next(longer, None):
        message = (
            "the row ends in an empty cell that the header lacks, so pandas shifts the columns"
        )
        yield _respell(table, Cause.ROW_SYNTAX, line, message, "such cells", "")
    classes = (layout.values(table.row(line)).get("class", "") for line in table.lines())
    if table.entries and all(is_number(label or "0") for label in classes):
        message = "every class is a number, where TensorFlow's script needs a name; rename them"
        yield Fault(message, Cause.FIELD_VALUE_REFUSED, path=table.path, variant="class")


def _no_header_faults(table: Table) -> Iterator[Fault]:
    if table.empty:  # pandas, which reads the tables that have a header, skips them
        message = "the row is empty, which stops RetinaNet's loader"
        yield _respell(table, Cause.BLANK_LINE, table.empty[0], message, "empty rows", "")
    message = "the file has no header, which TensorFlow's script needs"
    cause = Cause.HEADER_ABSENT if "width" in table.layout.columns else Cause.DIALECT_NOT_READ
    fault = _respell(table, cause, 1, message, "no header", "a header")
    fault.variant = "no-header"
    yield fault


def is_foreign(tree: Tree, head: str, move: Moved) -> bool:
    """Whether the folder that names start with does not lead to their images on this machine."""
    plain = head.replace("\\", "/")
    if paths.is_absolute(plain):
        return inside_dataset(tree, "", plain) != move.folder and not (
            tree.store.kind(plain) and tree.store.real(plain) == tree.store.real(move.folder)
        )
    return not f"{tree.store.real(move.folder)}/".endswith("/".join([*paths.parts(plain), ""]))


def _path_faults(tree: Tree, table: Table) -> Iterator[Fault]:
    found: dict[Cause, Fault] = {}
    for head, move in table.images.moves.items():
        if is_foreign(tree, head, move):
            cause, what = Cause.FOREIGN_PATH, f"do not lead to the images in {move.folder or '.'}"
        elif "\\" in head:
            cause, what = Cause.BACKSLASH, "have backslashes, which work only on Windows"
        else:
            continue
        if cause not in found:
            name = next(name for name in table.images.paths if paths.divide(name)[0] == head)
            message = f"names such as {quoted(name)} {what}"
            line = table.entries[name][0]
            found[cause] = _respell(table, cause, line, message, head, "paths from the table")
    yield from found.values()
