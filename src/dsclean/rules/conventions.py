"""Boxes that follow another convention than their format's, throughout a dataset or a split."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator

from dsclean.model.boxes import values_of
from dsclean.model.faults import Fault
from dsclean.model.splits import Splits
from dsclean.rules.by_split import affected_splits, total
from dsclean.rules.dataset import Dataset, DatasetFault
from dsclean.rules.registry import Stage, rule
from dsclean.rules.subject import Subject
from dsclean.rules.tallies import Tally, tally

_SYMPTOMS = ("box-inverted", "box-empty", "box-outside", "box-overhang", "box-tiny")
_BOXES_SAMPLED = 4  # of each record: a convention shows in any of them


@tally
class BoxReadings(Tally):
    """How many of the sampled boxes fit each other convention, by split."""

    records: Counter[Splits]
    boxes: Counter[Splits]
    invalid: Counter[Splits]  # in the format's own convention
    as_fractions: Counter[Splits]
    as_pixels: Counter[Splits]
    as_sizes: Counter[Splits]
    as_corners: Counter[Splits]

    def add_all(self, subjects: list[Subject]) -> None:
        super().add_all(
            [s for s in subjects if s.record.boxes and s.record.style.space != "source"]
        )

    def add(self, subject: Subject) -> None:
        record = subject.record
        style = record.style
        width, height = subject.bounds or (0, 0)
        pixels, corners = style.space == "pixels", style.layout == "xyxy"
        boxes = record.boxes[:_BOXES_SAMPLED]
        other_units = other_layout = invalid = 0
        for box in boxes:
            x1, y1, x2, y2 = box.x1, box.y1, box.x2, box.y2
            if pixels:
                other_units += 0 < x2 <= 2 and 0 < y2 <= 2 and 0 < abs(x2 - x1) < 1
            else:
                other_units += x2 > 2 or y2 > 2
            if not width or box.shape != "box":
                continue
            if corners:
                other_layout += (
                    x2 > 0 and y2 > 0 and x1 + x2 <= width * 1.01 and y1 + y2 <= height * 1.01
                )
                invalid += x1 > x2 or y1 > y2
            else:
                a, b, c, d = values_of((x1, y1, x2, y2), style)
                other_layout += a < c <= width * 1.01 and b < d <= height * 1.01
                invalid += x2 > width * 1.01 or y2 > height * 1.01
                invalid += style.layout == "cxcywh" and min(x1, y1) < -0.01 * width
        splits = record.splits
        self.records[splits] += 1
        self.boxes[splits] += len(boxes)
        if other_units:
            (self.as_fractions if pixels else self.as_pixels)[splits] += other_units
        if other_layout:
            (self.as_sizes if corners else self.as_corners)[splits] += other_layout
        if invalid:
            self.invalid[splits] += invalid


def _other_convention(readings: BoxReadings, splits: Collection[Splits]) -> str | None:
    """If the boxes of these splits follow another convention, return words for it."""
    boxes = total(readings.boxes, splits)
    for counter, words in (
        (readings.as_fractions, "lie between 0 and 1, where this format needs pixels"),
        (readings.as_pixels, "are in pixels, where this format needs fractions from 0 to 1"),
    ):
        if total(readings.records, splits) >= 2 and total(counter, splits) >= max(3, 0.9 * boxes):
            return words
    # Sound boxes fit the other layout by chance about one time in four, and never fail their own.
    if total(readings.invalid, splits) < max(3, 0.1 * boxes):
        return None
    for counter, words in (
        (readings.as_sizes, "hold x, y, width and height, where this format needs two corners"),
        (readings.as_corners, "hold two corners, where this format needs a width and a height"),
    ):
        if total(counter, splits) >= max(6, 0.97 * boxes):
            return words
    return None


@rule("dataset-convention", "error", "", Stage.DATASET, order=-1)
def dataset_convention(dataset: Dataset) -> Iterator[DatasetFault]:
    """Across the set or a split, boxes follow another convention than the format's.

    Width and height stored as corners, pixels where the format needs 0 to 1, or the reverse.
    Repairing such boxes one by one would make them valid and wrong, so `clean` refuses.
    """
    readings = dataset.tallies[BoxReadings]
    affected = affected_splits(
        readings.records, lambda splits: bool(_other_convention(readings, splits))
    )
    if affected.splits:
        what = _other_convention(readings, affected.splits) or "follow other conventions"
        message = f"the boxes{affected.where} {what}; "
        message += "correct the script that wrote them, and export again"
        yield DatasetFault(
            Fault(message),
            replaces=affected.rulings_of(_SYMPTOMS, dataset.rulings),
        )
