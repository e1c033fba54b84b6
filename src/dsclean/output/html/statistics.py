"""Counts of classes and sizes, gathered a record at a time."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import Counter
from math import inf

from dsclean.model.boxes import Size
from dsclean.model.edits import repaired_boxes
from dsclean.model.outcomes import Outcome
from dsclean.model.records import Record
from dsclean.scanning.policy import Policy

_ROUND_NUMBERS = [step * 10**power for power in range(5) for step in (1, 2, 5)]


class Histogram:
    """Counts values in bins. A rule's threshold is an edge, so that no bin crosses it."""

    def __init__(
        self,
        edges: list[int] | list[float],
        policy: Policy,
        rule: str,
        option: str,
        unit: float = 1,
    ) -> None:
        active = policy.rules[rule]
        self.rule = rule
        self.is_floor = option.startswith("min")
        self.threshold = None if active.severity == "off" else active.options[option] / unit
        self.edges: list[float] = sorted({*edges, self.threshold or edges[0]})
        self.counts = [0] * (len(self.edges) + 1)
        # A value on the threshold itself passes the rule.
        self._find = bisect_right if self.is_floor else bisect_left

    def add(self, value: float) -> None:
        self.counts[self._find(self.edges, value)] += 1


class Statistics:
    def __init__(self, policy: Policy) -> None:
        self.records: Counter[str] = Counter()  # by split; "" is none
        self.records_after: Counter[str] = Counter()
        self.by_split: Counter[tuple[str, str]] = Counter()  # boxes, by label and split
        self.before: Counter[str] = Counter()  # boxes, by label
        self.after: Counter[str] = Counter()
        self.lost: Counter[str] = Counter()  # quarantined or dropped, as opposed to renamed
        self.sizes: Counter[Size] = Counter()
        self.image_sides = Histogram(_ROUND_NUMBERS[3:], policy, "image-too-small", "min_side")
        self.megapixels = Histogram(
            [0.1, 0.2, 0.5, *_ROUND_NUMBERS[:7]], policy, "image-too-large", "max_pixels", 1e6
        )
        self.box_sides = Histogram(_ROUND_NUMBERS[1:], policy, "box-tiny", "min_side")
        self.box_counts = Histogram([0, *_ROUND_NUMBERS], policy, "too-many-boxes", "max_boxes")

    def add(self, record: Record, size: Size | None, outcome: Outcome | None) -> None:
        self._add_classes(record, outcome)
        if record.complete:
            self.box_counts.add(len(record.boxes))
        if size:
            self.sizes[size] += 1
            self.image_sides.add(min(size))
            self.megapixels.add(size[0] * size[1] / 1e6)
        if scale := size if record.style.space == "normalised" else (1, 1):
            for box in record.boxes:
                width, height = abs(box.x2 - box.x1) * scale[0], abs(box.y2 - box.y1) * scale[1]
                if width + height < inf:
                    self.box_sides.add(
                        min(width, height) + 1e-3
                    )  # the same tolerance as the rule has

    def _add_classes(self, record: Record, outcome: Outcome | None) -> None:
        splits = record.splits or ("",)
        labels = [box.label for box in record.boxes]
        self.records.update(splits)
        self.before.update(labels)
        self.by_split.update([(label, split) for label in labels for split in splits])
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
