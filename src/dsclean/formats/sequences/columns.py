"""Rows of numbers, separated by commas, tabs or spaces."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from dsclean.formats.textfiles import TextFile, read_text, sniff
from dsclean.model import Fault
from dsclean.settings import Settings
from dsclean.storage import Store
from dsclean.wording import number


def read_rows(
    store: Store, path: str, settings: Settings
) -> tuple[TextFile, list[Fault], list[Fault]]:
    """The file, its faults that a repair mends, and those that cost the sequence."""
    file = read_text(store, path, settings)
    return file, [f for f in file.faults if f.edit], [f for f in file.faults if not f.edit]


def fields_of(line: str) -> list[str]:
    """A row's values, parted by commas, semicolons, tabs or spaces."""
    row = line.strip()
    if ";" in row:
        return [value.strip() for value in row.removesuffix(";").split(";")]
    if " " not in row and "\t" not in row:
        return row.removesuffix(",").split(",") if row else []
    words = row.split()
    if len(words) >= 4 and not any(word[0] == "," or word[-1] == "," for word in words):
        return words  # a comma within one is a decimal comma
    return re.split(r"\s*,\s*|\s+", row.removesuffix(",").rstrip())


def are_numbers(values: Iterable[str]) -> bool:
    """Whether a loader converts them without raising, as it does NaN."""
    try:
        list(map(float, values))
    except ValueError:
        return False
    return True


def sniff_widths(store: Store, path: str) -> set[int]:
    """How many numbers the first rows have. Empty if most rows are not numbers."""
    rows = [fields_of(line) for line in sniff(store, path, 1024).splitlines() if line.strip()][:8]
    widths = [len(row) for row in rows if are_numbers(row)]
    return set(widths) if 2 * len(widths) >= len(rows) else set()


def semicolon_faults(lines: Sequence[str], path: str) -> list[Fault]:
    first = next((n for n, line in enumerate(lines, 1) if ";" in line), None)
    message = "values are parted by semicolons, which the usual loaders cannot read; use commas"
    return [Fault(message, "annotation-dialect", first, path)] if first else []


def with_fields(line: str, new: dict[int, str]) -> str:
    """The row with some values replaced, and all between them as it was."""
    pieces, position = [], 0
    for index, old in enumerate(fields_of(line)):
        start = line.index(old, position)
        pieces += [line[position:start], new.get(index, old)]
        position = start + len(old)
    return "".join(pieces) + line[position:]


def with_box(line: str, first: int, corners: Sequence[float]) -> str:
    """`first` is the column of x. A value that does not change keeps its spelling."""
    x1, y1, x2, y2 = corners
    old = fields_of(line)
    new = enumerate(map(number, (x1, y1, x2 - x1, y2 - y1)), first)
    return with_fields(line, {at: value for at, value in new if float(value) != float(old[at])})
