"""The numbers behind the charts. Each is a table with bars, which a screen reader can read."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from dsclean.scanning.histogram import Histogram, short_number
from dsclean.scanning.statistics import Statistics
from dsclean.text.wording import class_name, count, dimensions, percent, short

MOST_CLASSES = 200
_CLASSES_UNFOLDED = 15
_MOST_SPLITS = 8
_FEWEST_LOST_FOR_BIAS = 3


class Row(NamedTuple):
    name: str
    numbers: Sequence[int | str] = ()
    bar: Mapping[str, float] = {}  # the parts, by their CSS class
    kind: str = ""  # "total", "hit" for a class that is hit hard, or "threshold" for a line


class Chart(NamedTuple):
    title: str
    note: str = ""
    columns: Sequence[str] = ()  # the first is above the rows' names
    rows: Sequence[Row] = ()
    folded: Sequence[Row] = ()
    longest_bar: float = 0  # 0 if the chart has no bars


def charts(statistics: Statistics) -> list[Chart]:
    commonest = ", ".join(
        f"{dimensions(*size)} ({percent(number, statistics.sizes.total())})"
        for size, number in statistics.sizes.most_common(3)
    )
    sizes = f"{count(len(statistics.sizes), 'size')}; commonest: {commonest}."
    if len(statistics.sizes) == 1:
        sizes = f"All are {dimensions(*next(iter(statistics.sizes)))}."
    labels = _ranked_labels(statistics)
    return [
        _cleaning(statistics, labels),
        _splits(statistics, labels),
        _histogram("Image sizes", "Shorter side, px", "Images", statistics.image_sides, sizes),
        _histogram("Image areas", "Megapixels", "Images", statistics.megapixels),
        _histogram("Box sizes", "Shorter side, px", "Boxes", statistics.box_sides),
        _histogram("Boxes per image", "Boxes", "Images", statistics.box_counts),
    ]


def hard_hit(statistics: Statistics) -> set[str]:
    """Return the classes that lose all boxes, or a tenth and twice the share that others lose."""
    boxes, lost_boxes = statistics.before.total(), statistics.lost.total()
    found = set()
    for label, lost in statistics.lost.items():
        own = statistics.before[label]
        others = (lost_boxes - lost) / (boxes - own) if boxes > own else 1
        notable = lost == own or lost >= _FEWEST_LOST_FOR_BIAS
        if notable and lost / own >= max(0.1, 2 * others):
            found.add(label)
    return found


def _ranked_labels(statistics: Statistics) -> list[str]:
    hit, before = hard_hit(statistics), statistics.before
    return sorted({*before, *statistics.after}, key=lambda k: (k not in hit, -before[k], k))


def _cleaning(statistics: Statistics, labels: list[str]) -> Chart:
    def numbers(before: int, after: int, lost: int) -> list[int | str]:
        return [before, after, percent(lost, before) if lost else "–"]

    hit, rows = hard_hit(statistics), []
    for label in labels[:MOST_CLASSES]:
        before, lost = statistics.before[label], statistics.lost[label]
        own = numbers(before, statistics.after[label], lost)
        bar = {"kept": before - lost, "quarantined": lost}
        rows.append(Row(class_name(label), own, bar, "hit" if label in hit else ""))
    totals = numbers(statistics.before.total(), statistics.after.total(), statistics.lost.total())
    chart = Chart(
        "Classes before and after cleaning",
        "Boxes of each class. Lost ones are dropped, or leave with a quarantined record.",
        ["Class", "Before", "After", "Lost"],
        [Row("All classes", totals, kind="total")],
        longest_bar=max(statistics.before.values(), default=1),
    )
    return _with_classes(chart, rows, len(labels))


def _splits(statistics: Statistics, labels: list[str]) -> Chart:
    splits = sorted(split for split, _ in statistics.records.most_common(_MOST_SPLITS))
    totals = [
        Row(name, [numbers[split] for split in splits], kind="total")
        for name, numbers in (
            ("Records", statistics.records),
            ("Records after cleaning", statistics.records_after),
        )
    ]
    rows = [
        Row(class_name(label), [statistics.by_split[label, split] for split in splits])
        for label in labels[:MOST_CLASSES]
    ]
    note = "Boxes of each class before cleaning. A record in two splits counts in both."
    if rest := len(statistics.records) - len(splits):
        note += f" Left out: {count(rest, 'smaller split')}."
    columns = ["Class", *(short(split, 24) or "no split" for split in splits)]
    return _with_classes(Chart("Classes by split", note, columns, totals), rows, len(labels))


def _with_classes(chart: Chart, rows: list[Row], classes: int) -> Chart:
    rest = f" Left out: {count(classes - len(rows), 'rarer class')}." if classes > len(rows) else ""
    shown, folded = rows[:_CLASSES_UNFOLDED], rows[_CLASSES_UNFOLDED:]
    return chart._replace(note=chart.note + rest, rows=[*chart.rows, *shown], folded=folded)


def _histogram(title: str, measure: str, unit: str, histogram: Histogram, note: str = "") -> Chart:
    counts, edges, threshold = histogram.counts, histogram.edges, histogram.threshold
    if not any(counts):
        return Chart(title, "Not known for this dataset.")
    used = [index for index, number in enumerate(counts) if number]
    first_above = edges.index(threshold) + 1 if threshold in edges else 0
    if first_above:  # show both sides of the threshold, even an empty one
        used = sorted(
            [*used, 0 if histogram.is_floor else len(edges), first_above - 1, first_above]
        )
    sides: dict[bool, list[Row]] = {False: [], True: []}
    # Empty bins in a row become one, which keeps a far outlier from stretching the chart.
    for (above, _), group in groupby(
        range(used[0], used[-1] + 1), lambda i: (i >= first_above, i if counts[i] else None)
    ):
        bins = list(group)
        number = counts[bins[0]]
        kind = "beyond" if first_above and above != histogram.is_floor else "kept"
        sides[above].append(Row(histogram.span(bins[0], bins[-1]), [number], {kind: number}))
    line = []
    if threshold is not None and first_above:
        side = "↑ under" if histogram.is_floor else "↓ over"
        line = [Row(f"{side} {short_number(threshold)}: {histogram.rule}", kind="threshold")]
    rows = [*sides[False], *line, *sides[True]]
    return Chart(title, note, [measure, unit], rows, longest_bar=max(counts))
