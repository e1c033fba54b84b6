"""Reads and edits the cells of a table that a program or a spreadsheet has saved as text.

Python's csv module gives no positions, so an edit through it would change the other cells' quotes.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from functools import cache

from dsclean.formats.shared.rows import to_number
from dsclean.storage import paths
from dsclean.text.patterns import pattern

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "vertical bars"}

_MOST_LINES = 20  # in one cell
NAMES_IMAGE = pattern(paths.IMAGE_ENDING)
_THOUSANDS_OR_DECIMALS = pattern(r"-?[1-9]\d?([.,])\d{3}")
_BETWEEN_THOUSANDS = pattern("[.,' \xa0\u202f]")
_NUMBER = pattern(
    r"[-+]?(?:\d*+|[1-9]\d?(?:[' \xa0\u202f]\d{3}|\.\d{3}(?=,)|,\d{3}(?=\.)))(?:([.,])\d++)?"
)


@cache
def _cell(separator: str) -> re.Pattern[str]:
    end = re.escape(separator)
    return pattern(rf'{end}( *+"(?:[^"]|"")*+"[^{end}]*+|[^{end}]*+)')


def written_cells(row: str, separator: str) -> list[str]:
    """Split a row into cells that keep their quotes and spaces. The line end is left out."""
    row = row.rstrip("\r\n")
    return _cell(separator).findall(separator + row) if '"' in row else row.split(separator)


def _is_quoted(cell: str) -> bool:
    return len(cell) > 1 and cell[0] == cell[-1] == '"'


def cells_of(row: str, separator: str) -> list[str]:
    """Return a row's values, without their quotes. Spaces stay, as they do for loaders."""
    cells = written_cells(row, separator)
    if '"' not in row:
        return cells
    return [c.strip()[1:-1].replace('""', '"') if _is_quoted(c.strip()) else c for c in cells]


def has_open_quote(row: str, separator: str) -> bool:
    """Whether a cell starts with a quote that does not end."""
    return '"' in row and any(
        cell.lstrip().startswith('"') and cell.count('"') % 2
        for cell in written_cells(row, separator)
    )


def whole_rows(lines: Sequence[str], separator: str) -> list[str]:
    """Join the lines of a cell that has line breaks. The later ones become empty, and so each row
    keeps its line number. A stray quote never takes in the row of another image."""
    rows = list(lines)
    for first in (at for at, line in enumerate(lines) if '"' in line):
        if not has_open_quote(rows[first], separator):
            continue
        for end in range(first + 2, min(first + _MOST_LINES, len(rows)) + 1):
            if NAMES_IMAGE.search(rows[end - 1]):
                break
            if not has_open_quote(row := "".join(rows[first:end]), separator):
                rows[first:end] = [row, *[""] * (end - first - 1)]
                break
    return rows


def with_cells(row: str, separator: str, new: Mapping[int, str], new_separator: str = "") -> str:
    """Return the row with some values replaced. All else, also a cell's quotes, stays as it is."""
    joint, cells, values = new_separator or separator, written_cells(row, separator), dict(new)
    cells += [""] * (max(values, default=0) + 1 - len(cells))
    for at, (cell, old) in enumerate(zip(cells, cells_of(row, separator), strict=False)):
        if values.get(at) == old:
            del values[at]
        if joint in cell and joint != separator:
            values.setdefault(at, old)
    for at, value in values.items():
        needs_quotes = _is_quoted(cells[at].strip()) or any(c in value for c in f'{joint}"\r\n')
        cells[at] = '"' + value.replace('"', '""') + '"' if needs_quotes else value
    return joint.join(cells) + row[len(row.rstrip("\r\n")) :]


def decimal_mark(value: str) -> str:
    """Return the decimal mark that a value proves, if any: 12,5 proves the comma, 1,234 nothing."""
    match = None if _THOUSANDS_OR_DECIMALS.fullmatch(value) else _NUMBER.fullmatch(value)
    return (match and match[1]) or ""


def is_ambiguous(value: str, marks: str, separator: str) -> bool:
    """Whether 1,234 or 1.234 may be over a thousand, in a table that proves these decimal `marks`.

    Where commas separate the values, a point needs no proof.
    """
    match = None if marks else _THOUSANDS_OR_DECIMALS.fullmatch(value)
    return match is not None and (match[1], separator) != (".", ",")


def plain_number(value: str, marks: str = "") -> str:
    """Write a number as loaders need it: with a decimal point, and nothing between thousands."""
    if value.isdecimal():
        return value
    if match := _THOUSANDS_OR_DECIMALS.fullmatch(value):
        if not marks:
            return value
        return value.replace(match[1], "." if match[1] in marks else "")
    if not (match := _NUMBER.fullmatch(value)):
        return value
    whole, _, decimals = value.rpartition(match[1]) if match[1] else (value, "", "")
    return _BETWEEN_THOUSANDS.sub("", whole) + (f".{decimals}" if decimals else "")


def cell_number(value: str, marks: str = "") -> float:
    """Read a number in any country's spelling. Return NaN for anything else."""
    return to_number(plain_number(value, marks))
