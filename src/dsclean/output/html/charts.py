"""Charts of the dataset. Each is a table with bars, so a screen reader can read it too."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import groupby

from dsclean.output.html.markup import Html, bar, tag
from dsclean.scanning.histogram import Histogram, short_number
from dsclean.scanning.statistics import Statistics
from dsclean.text.wording import class_name, count, dimensions, percent, short

MOST_CLASSES = 200
_CLASSES_UNFOLDED = 15
_MOST_SPLITS = 8
_FEWEST_LOST_FOR_BIAS = 3


def charts_section(statistics: Statistics) -> Html:
    commonest = ", ".join(
        f"{dimensions(*size)} ({percent(number, statistics.sizes.total())})"
        for size, number in statistics.sizes.most_common(3)
    )
    sizes = f"{count(len(statistics.sizes), 'size')}; commonest: {commonest}."
    if len(statistics.sizes) == 1:
        sizes = f"All are {dimensions(*next(iter(statistics.sizes)))}."
    charts = [
        _histogram("Image sizes", "Shorter side, px", "Images", statistics.image_sides, sizes),
        _histogram("Image areas", "Megapixels", "Images", statistics.megapixels),
        _histogram("Box sizes", "Shorter side, px", "Boxes", statistics.box_sides),
        _histogram("Boxes per image", "Boxes", "Images", statistics.box_counts),
    ]
    labels = _ranked_labels(statistics)
    return tag(
        "section",
        tag("h2", "The dataset at a glance"),
        tag(
            "div",
            _cleaning(statistics, labels),
            _splits(statistics, labels),
            *charts,
            class_="charts",
        ),
        id="glance",
    )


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


def _cleaning(statistics: Statistics, labels: list[str]) -> Html:
    hit, most = hard_hit(statistics), max(statistics.before.values(), default=1)

    def row(name: str, before: int, after: int, lost: int, *picture: str) -> Html:
        share = percent(lost, before) if lost else "–"
        return _row(name, tag("td", *picture, class_="plot"), *_numbers(before, after, share))

    rows = []
    for label in labels[:MOST_CLASSES]:
        before, lost = statistics.before[label], statistics.lost[label]
        flag = [" ", tag("span", "▲ hit hard", class_="badge warning")] if label in hit else []
        name = tag("span", class_name(label), *flag)
        picture = bar(most, kept=before - lost, quarantined=lost)
        rows.append(row(name, before, statistics.after[label], lost, picture))
    totals = statistics.before.total(), statistics.after.total(), statistics.lost.total()
    head = _head("Class", "", "Before", "After", "Lost")
    note = "Boxes of each class. Lost ones are dropped, or leave with a quarantined record."
    tables = _folded(head, [row(tag("b", "All classes"), *totals)], rows, len(labels))
    return _chart("Classes before and after cleaning", note, *tables)


def _splits(statistics: Statistics, labels: list[str]) -> Html:
    splits = sorted(split for split, _ in statistics.records.most_common(_MOST_SPLITS))
    head = _head("Class", *(short(split, 24) or "no split" for split in splits))
    totals = [
        _row(tag("b", name), *_numbers(*(numbers[split] for split in splits)))
        for name, numbers in (
            ("Records", statistics.records),
            ("Records after cleaning", statistics.records_after),
        )
    ]
    rows = [
        _row(class_name(label), *_numbers(*(statistics.by_split[label, split] for split in splits)))
        for label in labels[:MOST_CLASSES]
    ]
    note = "Boxes of each class before cleaning. A record in two splits counts in both."
    if rest := len(statistics.records) - len(splits):
        note += f" Left out: {count(rest, 'smaller split')}."
    return _chart("Classes by split", note, *_folded(head, totals, rows, len(labels)))


def _folded(head: Html, totals: list[Html], rows: list[Html], classes: int) -> Iterator[Html]:
    yield _table(head, [*totals, *rows[:_CLASSES_UNFOLDED]])
    if rest := rows[_CLASSES_UNFOLDED:]:
        yield tag("details", tag("summary", count(len(rest), "more class")), _table(head, rest))
    if classes > len(rows):
        yield tag("p", f"Left out: {count(classes - len(rows), 'rarer class')}.")


def _histogram(title: str, measure: str, unit: str, histogram: Histogram, note: str = "") -> Html:
    counts, edges, threshold = histogram.counts, histogram.edges, histogram.threshold
    if not any(counts):
        return _chart(title, "Not known for this dataset.")
    used = [index for index, number in enumerate(counts) if number]
    first_above = edges.index(threshold) + 1 if threshold in edges else 0
    if first_above:  # show both sides of the threshold, even an empty one
        used = sorted(
            [*used, 0 if histogram.is_floor else len(edges), first_above - 1, first_above]
        )
    sides: dict[bool, list[Html]] = {False: [], True: []}
    # Empty bins in a row become one, which keeps a far outlier from stretching the chart.
    for (above, _), group in groupby(
        range(used[0], used[-1] + 1), lambda i: (i >= first_above, i if counts[i] else None)
    ):
        bins = list(group)
        number = counts[bins[0]]
        kind = "beyond" if first_above and above != histogram.is_floor else "kept"
        plot = tag("td", bar(max(counts), **{kind: number}), class_="plot")
        sides[above].append(_row(histogram.span(bins[0], bins[-1]), plot, *_numbers(number)))
    line = []
    if threshold is not None and first_above:
        side = "↑ under" if histogram.is_floor else "↓ over"
        words = f"{side} {short_number(threshold)}: {histogram.rule}"
        line = [tag("tr", tag("td", tag("span", words), colspan=3), class_="threshold")]
    return _chart(
        title, note, _table(_head(measure, "", unit), [*sides[False], *line, *sides[True]])
    )


def _chart(title: str, note: str, *body: Html) -> Html:
    notes = [tag("p", note)] if note else []
    return tag("section", tag("h3", title), *body, *notes, class_="sheet chart")


def _table(head: Html, rows: Iterable[Html]) -> Html:
    return tag("div", tag("table", tag("thead", head), tag("tbody", *rows)), class_="scroll")


def _head(first: str, *others: str) -> Html:
    cells = (tag("th", name, class_="number") if name else tag("td") for name in others)
    return tag("tr", tag("th", first), *cells)


def _row(name: str, *cells: Html) -> Html:
    return tag("tr", tag("th", name, scope="row"), *cells)


def _numbers(*values: int | str) -> list[Html]:
    return [tag("td", v if isinstance(v, str) else f"{v:,}", class_="number") for v in values]
