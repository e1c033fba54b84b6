"""Opens a table, and groups its rows by image."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from math import isnan

from dsclean.formats.csv.columns import CORNERS, NEEDED, SIZE, Layout, headers
from dsclean.formats.csv.locate import Images, images_of
from dsclean.formats.csv.recognise import sniff_layout
from dsclean.formats.shared.cells import (
    NAMES_IMAGE,
    cell_number,
    decimal_mark,
    plain_number,
    whole_rows,
    written_cells,
)
from dsclean.formats.shared.file_faults import why_unusable
from dsclean.formats.shared.text_files import TextFile, read_text
from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.model.settings import Settings
from dsclean.storage import Tree, paths
from dsclean.text.patterns import pattern
from dsclean.text.wording import some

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

    def lines(self) -> Iterator[int]:
        """Yield the lines of all entries."""
        return (line for lines in self.entries.values() for line in lines)

    @cached_property
    def width(self) -> int:
        """The number of cells in the header, or 0."""
        header = self.layout.header
        return len(written_cells(self.row(header), self.layout.separator)) if header else 0

    def without_last_cells(self, row: str) -> str:
        """Remove the empty cells that a row has after the header's last column."""
        separator, text = self.layout.separator, row.rstrip("\r\n")
        if not (self.width and text.endswith(separator)):
            return row
        cells = written_cells(text, separator)
        if any(cells[self.width :]):
            return row
        return separator.join(cells[: self.width]) + row[len(text) :]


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
    return table, file.faults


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
    match_plain = layout.plain_row(table.width).fullmatch
    marks: set[str] = set()
    odd: dict[str, int] = {}  # numbers that are not whole, each with its first line
    for line, row in enumerate(table.file.lines, 1):
        if line > layout.header and (plain := match_plain(row)):
            table.entries.setdefault(plain["filename"], []).append(line)
            continue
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
