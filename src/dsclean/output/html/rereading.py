"""Reads a dataset once more, for the statistics, the pictures and what a decision must hold."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from dsclean.model.records import Key, Record
from dsclean.output.html.exhibits import Exhibit, Images
from dsclean.rules.dataset import RecordFacts
from dsclean.scanning.marks import Mark, Marker, is_position, numbered
from dsclean.scanning.result import Scan
from dsclean.scanning.statistics import Statistics, count_statistics

# Given a record, it returns the `at` of a box that needs a close-up.
Pointer = Callable[[Record], int | None]
_MOST_LABELS = 30


class Details(NamedTuple):
    """What the page must know of a record that it lists."""

    facts: RecordFacts
    origin: str
    labels: list[str]  # as written
    boxes: int
    editable: bool
    droppable: bool
    maskable: bool


class Reading(NamedTuple):
    statistics: Statistics
    images: Images
    exhibits: Mapping[Key, Exhibit]
    details: Mapping[Key, Details]
    marks: Mapping[Key, Mark]


def read_again(
    scan: Scan, listed: Collection[Key], pictured: Mapping[Key, Sequence[Pointer]]
) -> Reading:
    not_fetched = {e.key for e in scan.evidence if e.finding.rule == "image-not-fetched"}
    images, marker = Images(scan), Marker(scan.source.settings, not_fetched)
    wanted = _with_namesakes(scan, listed)
    exhibits, details, marks = {}, {}, {}

    def visit(record: Record) -> None:
        if (facts := wanted.get(key := record.key)) is None:
            return
        marks[key] = marker.mark(record, facts)
        if key in listed:
            labels = list(dict.fromkeys(box.label for box in record.boxes))[:_MOST_LABELS]
            abilities = record.style.editable, record.droppable, record.maskable
            details[key] = Details(facts, record.origin, labels, len(record.boxes), *abilities)
        if key in pictured:
            exhibits[key] = images.exhibit(record, {point(record) for point in pictured[key]})

    statistics = count_statistics(scan, visit)
    return Reading(statistics, images, exhibits, details, numbered(marks))


def _with_namesakes(scan: Scan, keys: Collection[Key]) -> dict[Key, RecordFacts]:
    """Return these records, and all others that a decision could mistake for one of them."""

    def name(record: RecordFacts) -> tuple[str, object]:
        return record.path, record.identity if is_position(record.path, record.id) else record.id

    names = {name(record) for record in scan.records() if record.key in keys}
    return {record.key: record for record in scan.records() if name(record) in names}
