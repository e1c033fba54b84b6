"""Reads and edits rows of numbers that are separated by commas, tabs or spaces."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from math import isfinite, nan

from dsclean.formats.shared.file_faults import is_on_file
from dsclean.formats.shared.text_files import TextFile, read_text, sniff
from dsclean.model.boxes import BoxStyle, Corners, values_of
from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.model.settings import Settings
from dsclean.storage import Store
from dsclean.text.wording import number


def read_rows(
    store: Store, path: str, settings: Settings
) -> tuple[TextFile, list[Fault], list[Fault]]:
    """Return the file, the faults to report on the file, and those that cost its sequence."""
    file = read_text(store, path, settings)
    on_file = list(filter(is_on_file, file.faults))
    return file, on_file, [fault for fault in file.faults if not is_on_file(fault)]


def fields_of(line: str) -> list[str]:
    """Split a row at commas, semicolons, tabs or spaces."""
    row = line.strip()
    if ";" in row:
        return [value.strip() for value in row.removesuffix(";").split(";")]
    if " " not in row and "\t" not in row:
        return row.removesuffix(",").split(",") if row else []
    words = row.split()
    if len(words) >= 4 and not any(word[0] == "," or word[-1] == "," for word in words):
        return words  # a comma within one is a decimal comma
    return re.split(r"\s*,\s*|\s+", row.removesuffix(",").rstrip())


def to_number(written: str | None) -> float:
    """Read a number as Python's loaders do. Return NaN for anything else."""
    try:
        return float(written or "")
    except ValueError:
        return nan


class _ShortNumbers(dict[str, float]):
    def __missing__(self, written: str) -> float:
        number = float(written)
        if len(written) <= 4 and written.isascii() and written.isdecimal():
            self[written] = number
        return number


_look_up_number = _ShortNumbers().__getitem__


def float_for(text: str) -> Callable[[str], float]:
    """Return a function that equals `float`, and is the fastest for the numbers in this text.

    Whole pixels repeat, and looking one up takes a fifth of the time of converting it.
    """
    return float if "." in text else _look_up_number


def is_number(written: str) -> bool:
    return are_numbers([written])


def are_numbers(values: Iterable[str]) -> bool:
    """Return True if a loader can convert all values to numbers. NaN counts as a number."""
    try:
        list(map(float, values))
    except ValueError:
        return False
    return True


def sniff_widths(store: Store, path: str) -> set[int]:
    """Return the lengths of the first rows, or nothing if most of them are not numbers.

    Merge markers do not count as rows.
    """
    lines = sniff(store, path, 1024).splitlines()
    rows = [fields_of(line) for line in lines if line.strip() and line[0] not in "<=>|"][:8]
    widths = [len(row) for row in rows if are_numbers(row)]
    return set(widths) if 2 * len(widths) >= len(rows) else set()


def semicolon_faults(lines: Sequence[str], path: str) -> list[Fault]:
    first = next((n for n, line in enumerate(lines, 1) if ";" in line), None)
    message = "values are separated by semicolons, which the usual loaders cannot read; use commas"
    return [Fault(message, Cause.SEMICOLON, first, path)] if first else []


def with_fields(line: str, new: dict[int, str]) -> str:
    """Return the row with some values replaced. The separators stay as they are."""
    pieces, position = [], 0
    for index, old in enumerate(fields_of(line)):
        start = line.index(old, position)
        pieces += [line[position:start], new.get(index, old)]
        position = start + len(old)
    return "".join(pieces) + line[position:]


def with_box(line: str, first: int, corners: Corners, style: BoxStyle) -> str:
    """Write a box from the column `first` on. A value that stays the same keeps its spelling."""
    old = fields_of(line)
    new = enumerate((number(value + 0.0) for value in values_of(corners, style)), first)
    return with_fields(
        line, {at: value for at, value in new if value != number(to_number(old[at]))}
    )


def bounds_of(points: Sequence[float]) -> Corners:
    """Return the box around an outline of x, y, x, y, … It is NaN unless all are numbers."""
    if not isfinite(sum(points)):
        return nan, nan, nan, nan
    xs, ys = points[::2], points[1::2]
    return min(xs), min(ys), max(xs), max(ys)


def rotated_bounds_of(points: Sequence[float]) -> Corners:
    """Like `bounds_of`, but the box has no area if all the points are on one line."""
    x1, y1, x2, y2 = bounds_of(points)
    # A signed area would also be zero for corners in crossed order.
    arms = [(x - points[0], y - points[1]) for x, y in zip(points[2::2], points[3::2], strict=True)]
    is_flat = all(abs(ax * by - ay * bx) < 1e-6 for ax, ay in arms for bx, by in arms)
    return (x1, y1, x1, y1) if is_flat else (x1, y1, x2, y2)
