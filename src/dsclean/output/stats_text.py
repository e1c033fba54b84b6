"""The result of `stats` for a person at a terminal."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from unicodedata import combining, east_asian_width

from dsclean.formats.registry import FORMATS
from dsclean.scanning.histogram import short_number
from dsclean.stats_report import DatasetStats, Distribution, SplitStats, Stats
from dsclean.text.wording import class_name, count, dimensions, percent, printable, short

_MOST_CLASSES = 30
_MOST_SPLITS = 8
_BAR_WIDTH = 30


def stats_lines(stats: Stats, *, show_all: bool = False) -> Iterator[str]:
    for index, dataset in enumerate(stats.datasets):
        if index:
            yield ""
        yield from map(printable, _dataset_lines(dataset, show_all))


def _dataset_lines(dataset: DatasetStats, show_all: bool) -> Iterator[str]:
    amounts = [count(dataset.records, "record"), count(dataset.boxes, "box")]
    if dataset.sequences:
        amounts[0] += f" in {count(dataset.sequences, 'sequence')}"
    if dataset.flagged:
        amounts[1] += f" ({dataset.flagged:,} marked as difficult, invalid or a crowd)"
    amounts.append(count(len(dataset.classes), "class"))
    where = f" in {dataset.home}" if dataset.home else ""
    yield f"{FORMATS[dataset.format].title}{where}: {', '.join(amounts)}."
    yield ""
    yield from _class_lines(dataset, show_all)
    images, boxes = dataset.image_sizes, dataset.box_sizes
    if sides := images.shorter_side:
        commonest = ", ".join(
            f"{dimensions(size.width, size.height)} ({percent(size.count, sides.count)})"
            for size in images.commonest[:3]
        )
        rest = f" and {images.different - 3:,} more" if images.different > 3 else ""
        yield from ["", f"Image sizes: {commonest}{rest}"]
        if images.different > 1:
            yield from _histogram("Shorter side in px", sides)
    if sides := boxes.shorter_side:
        small, medium, large = (
            percent(number, sides.count) for number in (boxes.small, boxes.medium, boxes.large)
        )
        yield ""
        yield f"Box areas: {small} small (under 32×32), {medium} medium, {large} large (from 96×96)"
        yield from _histogram("Shorter side in px", sides)
    if dataset.boxes_per_image:
        yield ""
        yield from _histogram("Boxes per image", dataset.boxes_per_image)
    if dataset.notices:
        yield from ["", *dataset.notices]


def _class_lines(dataset: DatasetStats, show_all: bool) -> Iterator[str]:
    """Yield a table with a column for each split, and a row for each class."""
    largest = sorted(dataset.splits, key=lambda name: -dataset.splits[name].records)
    shown = set(largest if show_all else largest[:_MOST_SPLITS])
    splits = [name for name in dataset.splits if name in shown and largest != [""]]
    labels = list(dataset.classes)[: None if show_all else _MOST_CLASSES]
    whole = SplitStats(dataset.records, dataset.boxes, dataset.backgrounds)
    columns = [whole, *(dataset.splits[name] for name in splits)]
    rows: list[Sequence[str | int]] = [
        ["", "all", *(short(name, 24) or "no split" for name in splits)],
        ["Records", *(column.records for column in columns)],
        ["  with no boxes", *(column.backgrounds for column in columns)],
        ["Boxes", *(column.boxes for column in columns)],
    ]
    for label in labels:
        own = dataset.classes[label]
        rows.append([f"  {class_name(label)}", own.boxes, *(own.splits[s].boxes for s in splits)])
    yield from _table(rows)
    if rest := len(dataset.classes) - len(labels):
        yield f"  … and {count(rest, 'rarer class')} (--all shows them)"
    if rest := len(largest) - len(shown):
        yield f"  … and {count(rest, 'smaller split')} (--all shows them)"


def _histogram(title: str, values: Distribution) -> Iterator[str]:
    if values.min == values.max:
        yield f"{title}: always {short_number(values.min)}"
        return
    low, median, mean, high = map(
        short_number, (values.min, values.median, values.mean, values.max)
    )
    yield f"{title}: {low} to {high}, median {median}, mean {mean}"
    bins = [own for own in values.bins if own.count]
    most = max(own.count for own in bins)
    for own, line in zip(bins, _table([[f"  {b.label}", b.count] for b in bins]), strict=True):
        yield f"{line}  {'#' * max(1, round(_BAR_WIDTH * own.count / most))}"


def _table(rows: Sequence[Sequence[str | int]]) -> Iterator[str]:
    """Align the first column to the left, and the others to the right."""
    cells = [[printable(v) if isinstance(v, str) else f"{v:,}" for v in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        pads = [" " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)]
        others = (pad + cell for pad, cell in zip(pads[1:], row[1:], strict=True))
        yield "  ".join([row[0] + pads[0], *others])


def _width(text: str) -> int:
    """Return the columns that a terminal needs. A Chinese character takes two."""
    return sum(1 + (east_asian_width(char) in "WF") for char in text if not combining(char))
