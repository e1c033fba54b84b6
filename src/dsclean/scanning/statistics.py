"""Counts a dataset's classes and sizes, for `stats` and for the picture report.

It reads the annotations again after a scan, so a scan that needs no statistics pays nothing.
"""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable
from math import inf

from dsclean.images.header import read_header
from dsclean.images.kinds import DamagedImageError
from dsclean.images.probe import Prober
from dsclean.model.boxes import Size
from dsclean.model.edits import repaired_boxes
from dsclean.model.labels import is_placeholder
from dsclean.model.outcomes import Outcome
from dsclean.model.records import Record
from dsclean.model.splits import is_selected
from dsclean.scanning.histogram import Histogram
from dsclean.scanning.policy import Policy
from dsclean.scanning.result import Scan

_ROUND_NUMBERS = [step * 10**power for power in range(5) for step in (1, 2, 5)]
_COCO_AREAS = 32 * 32, 96 * 96
_TOLERANCE = 1e-3  # in pixels; box-tiny has the same
_HEADER_BYTES = 1 << 20
# The scan keeps no size for the images that fail these rules, though their headers may have one.
_RULES_THAT_HIDE_SIZES = ("image-too-small", "image-too-large", "image-corrupt", "decoder-crash")


class Statistics:
    """Counts records one at a time. The split "" holds the records that are in none."""

    def __init__(self, policy: Policy) -> None:
        self.record_count = self.background_count = self.flagged = 0
        self.incomplete = 0  # records whose boxes are unknown or partly read
        self.sequences: set[str] = set()
        self.records: Counter[str] = Counter()  # by split
        self.records_after: Counter[str] = Counter()
        self.backgrounds: Counter[str] = Counter()
        self.by_split: Counter[tuple[str, str]] = Counter()  # boxes, by label and split
        self.records_by_split: Counter[tuple[str, str]] = Counter()
        self.records_by_label: Counter[str] = Counter()
        self.before: Counter[str] = Counter()  # boxes, by label
        self.after: Counter[str] = Counter()
        self.lost: Counter[str] = Counter()  # quarantined or dropped, as opposed to renamed
        self.sizes: Counter[Size] = Counter()
        self.image_sides = Histogram(_ROUND_NUMBERS[3:], policy, "image-too-small", "min_side")
        areas = [0.1, 0.2, 0.5, *_ROUND_NUMBERS[:7]]
        self.megapixels = Histogram(
            areas, policy, "image-too-large", "max_pixels", unit=1e6, digits=3
        )
        self.box_sides = Histogram(_ROUND_NUMBERS[1:], policy, "box-tiny", "min_side", digits=1)
        self.box_areas = [0, 0, 0]  # small, medium and large
        self.box_counts = Histogram(
            [0, *_ROUND_NUMBERS], policy, "too-many-boxes", "max_boxes", whole=True
        )
        self._listed: dict[str, list[list[str]]] = {}  # by the list's path: each class's names

    def add(self, record: Record, size: Size | None, outcome: Outcome | None) -> None:
        self.record_count += 1
        self._add_classes(record)
        self._add_fate(record, outcome)
        if record.sequence is not None:
            self.sequences.add(record.sequence)
        if record.complete:
            self.box_counts.add([len(record.boxes)])
        else:
            self.incomplete += 1
        if size:
            self.sizes[size] += 1
            self.image_sides.add([min(size)])
            self.megapixels.add([min(size[0] * size[1], 1e300) / 1e6])
        if scale := size if record.style.space == "normalised" else (1, 1):
            self._add_box_sizes(record, scale)

    def unused_classes(self) -> list[str]:
        """Return the classes that a label list has, and no box."""
        used = {label.strip() for label in self.before}
        classes = (names for listed in self._listed.values() for names in listed)
        unused = (min(names, key=len) for names in classes if used.isdisjoint(names))
        return [name for name in dict.fromkeys(unused) if not is_placeholder(name)]

    def _add_classes(self, record: Record) -> None:
        splits = record.splits or ("",)
        self.records.update(splits)
        if record.complete and not record.boxes:
            self.background_count += 1
            self.backgrounds.update(splits)
        self.flagged += sum(box.flagged for box in record.boxes)
        for label, boxes in Counter(box.label for box in record.boxes).items():
            self.before[label] += boxes
            self.records_by_label[label] += 1
            for split in splits:
                self.by_split[label, split] += boxes
                self.records_by_split[label, split] += 1
        if (ids := record.class_ids) and ids.path not in self._listed:
            names = ((name, id_) for id_, name in ids.names.items() if id_ != ids.group_id)
            self._listed[ids.path] = _names_of_each_class(names)
        elif not ids and (listed := record.labels) and listed.path not in self._listed:
            self._listed[listed.path] = _names_of_each_class(listed.ids.items())

    def _add_fate(self, record: Record, outcome: Outcome | None) -> None:
        splits, labels = record.splits or ("",), [box.label for box in record.boxes]
        if outcome is None:
            self.records_after.update(splits)
            self.after.update(labels)
        elif outcome.quarantined:
            self.lost.update(labels)
        else:
            self.records_after.update(split for split in splits if split not in outcome.unlisted)
            kept = {box.at: box.label for box in repaired_boxes(record.boxes, outcome.edits)}
            self.after.update(kept.values())
            self.lost.update(box.label for box in record.boxes if box.at not in kept)

    def _add_box_sizes(self, record: Record, scale: Size) -> None:
        sides = []
        for box in record.boxes:
            width = abs(box.x2 - box.x1) * scale[0] + _TOLERANCE
            height = abs(box.y2 - box.y1) * scale[1] + _TOLERANCE
            if width + height < inf:  # not so for NaN
                sides.append(min(width, height))
                self.box_areas[bisect_right(_COCO_AREAS, width * height)] += 1
        self.box_sides.add(sides)


def _names_of_each_class(ids: Iterable[tuple[str, int]]) -> list[list[str]]:
    by_id: dict[int, list[str]] = {}
    for name, number in ids:
        if number >= 0:
            by_id.setdefault(number, []).append(name.strip())
    return list(by_id.values())


def count_statistics(scan: Scan, visit: Callable[[Record], None] | None = None) -> Statistics:
    """Count the records that the scan checked. `visit` sees every record that is read."""
    settings, statistics = scan.source.settings, Statistics(scan.policy)
    prober = Prober(scan.source.tree, settings.images, scan.policy.max_pixels, settings.image_root)
    hidden = {e.key for e in scan.evidence if e.finding.rule in _RULES_THAT_HIDE_SIZES}
    # Both come in reading order, unless the source has changed since the scan.
    for record, row in zip(scan.reread(), scan.records(), strict=False):
        if visit:
            visit(record)
        if is_selected(settings.split, record.splits) and settings.scope.covers(record):
            size = row.size if row.key == record.key else None
            if size is None and record.key in hidden:
                size = _header_size(record, prober)
            statistics.add(record, size or _declared_size(record), scan.outcomes.get(record.key))
    return statistics


def _header_size(record: Record, prober: Prober) -> Size | None:
    try:
        data = record.image_data
        if data is None and record.image and prober.may_read(record.image):
            data = prober.tree.store.head(record.image, _HEADER_BYTES)
        facts = read_header(data or b"")
    except (OSError, DamagedImageError):
        return None
    width, height = facts.usual_size
    is_turned = facts.orientation >= 5 and _declared_size(record) == (height, width)
    return (height, width) if is_turned else (width, height)


def _declared_size(record: Record) -> Size | None:
    size = record.size
    return size[:2] if size and 0 < size.width < inf and 0 < size.height < inf else None
