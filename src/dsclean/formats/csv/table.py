"""Opens a table, groups its rows by image, and reports what concerns the whole file."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from math import isnan

from dsclean.formats.csv.columns import CORNERS, NEEDED, SIZE, Layout, headers
from dsclean.formats.csv.locate import Images, images_of
from dsclean.formats.csv.recognise import sniff_layout
from dsclean.formats.shared.cells import (
    NAMES_IMAGE,
    SEPARATORS,
    cell_number,
    cells_of,
    decimal_mark,
    plain_number,
    whole_rows,
)
from dsclean.formats.shared.file_faults import why_unusable
from dsclean.formats.shared.foreign_paths import Moved, inside_dataset
from dsclean.formats.shared.text_files import TextFile, read_text
from dsclean.model.causes import Cause
from dsclean.model.edits import Respell
from dsclean.model.faults import Fault
from dsclean.model.settings import Settings
from dsclean.storage import Tree, paths
from dsclean.text.patterns import pattern
from dsclean.text.wording import quoted, some

NUMBERS = (*CORNERS, *SIZE)

_PLAIN = pattern(r"-?\d*\.\d+")


@dataclass(eq=False, repr=False)
class Table:
    path: str
    file: TextFile  # each of its lines is a whole row
    layout: Layout
    # The lines of each image's rows, by its name. A row with no name stands under its line.
    entries: dict[str | int, list[int]] = field(default_factory=dict)
    empty: list[int] = field(default_factory=list)
    extra: list[int] = field(default_factory=list)  # titles, totals and repeated headers
    marks: str = ""  # the decimal marks that its numbers prove
    not_plain: int = 0  # the first line with a number that loaders cannot read
    images: Images = field(default_factory=lambda: Images({}, {}))

    def row(self, line: int) -> str:
        return self.file.lines[line - 1]


def open_table(tree: Tree, path: str, settings: Settings) -> tuple[Table | None, list[Fault]]:
    """Return the table, or None if it gives no record, and the faults of the file."""
    file = read_text(tree.store, path, settings)
    if not file.readable:
        return None, file.faults
    if (layout := sniff_layout(tree.store, path)) is None:
        return None, [_unusable_fault(file, path)]
    table = Table(path, file._replace(lines=whole_rows(file.lines, layout.separator)), layout)
    _sort_rows(table)
    names = (name for name in table.entries if isinstance(name, str))
    table.images = images_of(tree, path, names, settings.image_root)
    return table, [*file.faults, *_spelling_faults(table), *_path_faults(tree, table)]


def _unusable_fault(file: TextFile, path: str) -> Fault:
    if why := why_unusable(file.decoded.text):
        return Fault(f"the file {why}; export or copy it again", Cause.NO_ENTRIES, path=path)
    header = next(headers(file.lines), None)
    if header and (absent := [name for name in NEEDED if name not in header.columns]):
        message = f"the header has no column named {some(absent, 6)}"
        return Fault(message, Cause.VALUE_MISSING, header.header, path)
    message = "most rows do not hold an image's name and a box in pixels"
    return Fault(message, Cause.ROWS_MALFORMED, path=path)


def _sort_rows(table: Table) -> None:
    layout, nothing = table.layout, f'{table.layout.separator}" \t\r\n\x1a'
    marks: set[str] = set()
    odd: dict[str, int] = {}  # numbers that are not whole, each with its first line
    for line, row in enumerate(table.file.lines, 1):
        if line == layout.header or not row:
            continue
        values = layout.values(row)
        name = values.get("filename", "")
        if not row.strip(nothing):
            table.empty.append(line)
        elif line < layout.header or not (paths.is_image(name) or _holds_data(row, values)):
            table.extra.append(line)
        else:
            table.entries.setdefault(name or line, []).append(line)
            for value in (values.get(column, "") for column in NUMBERS):
                if not value.isdecimal() and not ("." in marks and _PLAIN.fullmatch(value)):
                    marks.add(decimal_mark(value))
                    odd.setdefault(value, line)
    table.marks = "".join(sorted(marks))
    table.not_plain = next((n for v, n in odd.items() if plain_number(v, table.marks) != v), 0)


def _holds_data(row: str, values: dict[str, str]) -> bool:
    """Whether a row with no image's name in its column is still an annotation, and not a total."""
    has_corner = any(not isnan(cell_number(values.get(name, ""))) for name in CORNERS)
    return bool((has_corner and values.get("class")) or NAMES_IMAGE.search(row))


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
    yield from _header_faults(table) if layout.header else _no_header_faults(table)


def _header_faults(table: Table) -> Iterator[Fault]:
    layout = table.layout
    cells = cells_of(table.row(layout.header), layout.separator)
    if odd := [name for name in NEEDED if cells[layout.columns[name]] != name]:
        old, new = ",".join(cells[layout.columns[name]] for name in odd), ",".join(odd)
        message = f"the header has {quoted(old)}, where TensorFlow's script needs {quoted(new)}"
        yield _respell(table, Cause.COLUMN_NAMES, layout.header, message, old, new)
    message = "the file has a header, which RetinaNet's form does not have"
    yield Fault(message, Cause.DIALECT_NOT_READ, layout.header, table.path, variant="header")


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
