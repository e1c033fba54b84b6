"""Turns the rows of each image into a record."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import partial
from math import inf
from operator import itemgetter
from typing import NamedTuple

from dsclean.formats.csv.columns import CORNERS, NEEDED, Layout
from dsclean.formats.csv.edits import CompleteName
from dsclean.formats.csv.table import NUMBERS
from dsclean.formats.shared.cells import (
    cell_number,
    cells_of,
    has_open_quote,
    is_ambiguous,
    written_cells,
)
from dsclean.model.boxes import Box, BoxStyle
from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.model.labels import LabelList
from dsclean.model.records import DeclaredSize, Record
from dsclean.model.settings import Settings
from dsclean.model.splits import role, splits_of
from dsclean.storage import Store, paths
from dsclean.text.wording import count, quoted, some

STYLE = BoxStyle()
RETINANET_STYLE = BoxStyle(("x1", "y1", "x2", "y2"))

_corners_of = itemgetter(*CORNERS)
_NO_VALUE = frozenset({"None", "NA", "N/A", "n/a", "null", "NULL", "nan", "NaN"})


class Source(NamedTuple):
    """What a worker must know of a table."""

    path: str
    layout: Layout
    width: int  # the number of cells in the header, or 0
    decimal_marks: str
    labels: LabelList | None


class Entry(NamedTuple):
    name: str  # as written; empty for a row that has none
    image: str | None
    rows: list[tuple[int, str]]  # each with its line


def read(
    store: Store, work: tuple[Source, Sequence[Entry]], settings: Settings
) -> Iterator[Record]:
    """Yield the records. A record's `at` is its first line, and a box's counts its rows."""
    source, entries = work
    plain_row = source.layout.plain_row(source.width)
    return (_record(source, entry, plain_row) for entry in entries)


def _record(source: Source, entry: Entry, plain_row: re.Pattern[str]) -> Record:
    first, layout = entry.rows[0][0], source.layout
    style = STYLE if layout.header else RETINANET_STYLE
    record = Record(entry.name or f"{source.path}:{first}", source.path, style, first, first)
    record.image, record.labels = entry.image, source.labels
    sizes: dict[tuple[str, ...], int] = {}
    splits, to_number = set(), partial(cell_number, marks=source.decimal_marks)
    for at, (line, row) in enumerate(entry.rows):
        plain = plain_row.fullmatch(row)
        values = plain.groupdict() if plain else layout.values(row)
        splits.add(values.get("split", ""))
        if not plain and (why := _why_unreadable(source, row, values)):
            if record.complete:
                message = f"the row {quoted(row.strip())} {why}"
                record.faults.append(Fault(message, Cause.ROW_MALFORMED, line))
            record.complete = False
            continue
        if "width" in layout.columns:
            sizes.setdefault((values.get("width", ""), values.get("height", "")), line)
        if any(text := _corners_of(values)):
            x1, y1, x2, y2 = map(float if plain else to_number, text)
            record.boxes.append(Box(x1, y1, x2, y2, values["class"], at, line, text))
            if values["class"] in _NO_VALUE:
                message = f"pandas takes the class {values['class']} for an empty cell; rename it"
                record.faults.append(
                    Fault(message, Cause.FIELD_VALUE_REFUSED, line, variant="class")
                )
        elif layout.header:
            message = "the row has no box"
            record.faults.append(Fault(message, Cause.FIELD_ABSENT, line, variant="box"))
    record.splits = tuple(sorted(set(filter(None, map(role, splits))))) or splits_of(source.path)
    if sizes:
        _set_size(record, sizes, source.decimal_marks)
    record.faults += _name_faults(layout, entry)
    return record


def _name_faults(layout: Layout, entry: Entry) -> Iterator[Fault]:
    """Report a name that has spaces around it, or lacks its extension."""
    if not (entry.image and paths.is_image(entry.image)):
        return
    exact = paths.divide(entry.name)[0] + paths.name(entry.image)
    for line, row in entry.rows:
        if exact != entry.name or " " in row:
            written = cells_of(row, layout.separator)[layout.columns["filename"]]
            if written != exact:
                message = f"the name {quoted(written)} does not lead loaders to {entry.image}"
                edit = CompleteName(entry.image, old=written, new=exact)
                yield Fault(message, Cause.FILENAME_INEXACT, line, edit=edit, does="corrects it")
                return


def _why_unreadable(source: Source, row: str, values: dict[str, str]) -> str:
    separator = source.layout.separator
    if has_open_quote(row, separator):
        return "has a quote that does not end"
    cells = written_cells(row, separator)
    if not values.keys() >= set(NEEDED):
        needed = max(source.layout.columns[name] for name in NEEDED) + 1
        return f"has {count(len(cells), 'value')}, where {needed} are needed"
    if source.width and "".join(cells[source.width :]).strip():
        return f"has {len(cells)} values, where the header has {source.width}"
    given = [name for name in NEEDED if values[name].strip()]
    if given != ["filename"] and len(given) < len(NEEDED):
        return f"has no {some((name for name in NEEDED if name not in given), 6)}"
    for name in NUMBERS:
        if is_ambiguous(value := values.get(name, ""), source.decimal_marks, separator):
            whole = value.replace(",", "").replace(".", "")
            return (
                f"has {name}={value}, which can be {whole} or a fraction; write it without a mark"
            )
    return ""


def _set_size(record: Record, written: dict[tuple[str, ...], int], marks: str) -> None:
    """Each row repeats the size. One that is invalid comes first, so that it gets repaired."""
    sizes = [
        DeclaredSize(
            cell_number(width, marks),
            cell_number(height, marks),
            f"{width or '?'}×{height or '?'}",
            line,
            (width or None, height or None),
        )
        for (width, height), line in written.items()
    ]
    valid = [size for size in sizes if 0 < size.width < inf and 0 < size.height < inf]
    if other := next((size for size in valid if size[:2] != valid[0][:2]), None):
        message = (
            f"the row gives the size {other.text}, but line {valid[0].line} gives {valid[0].text}; "
            "two images may have had this name"
        )
        record.faults.append(
            Fault(message, Cause.SIZES_CONFLICT, other.line, explains=record.boxes)
        )
    else:
        record.size = next((size for size in sizes if size not in valid), sizes[0])
