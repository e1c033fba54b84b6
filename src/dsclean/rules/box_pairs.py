"""Finds pairs of boxes in one image that cover nearly the same area."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from math import inf
from typing import NamedTuple, Self

from dsclean.model.boxes import Box
from dsclean.model.records import Key
from dsclean.rules.subject import Subject, called, written
from dsclean.rules.tallies import Tally, tally
from dsclean.text.wording import short

# Intersection over union. Two things of different classes can share a place, as a bowl and its
# soup do, so those must be closer.
_NEAR_COPY = 0.9
_SAME_BOX = 0.95
_REACH = 0.112  # how far a near copy's corner can be, in sides of the box: just over 0.1 / 0.9
# Boxes are sorted along a slanted line, on which those of one row or one column still lie apart.
_SLANT = 0.618
_MOST_NEIGHBOURS = 100  # that a box is compared with, which keeps the work linear
_WHOLE_IMAGE = 0.8  # of the area; such boxes are tags of the image, and may coincide
_MOST_COPIES = 20  # in one image; more have one cause, and dropping them would only hide it
MOST_OF_TWO_LABELS = 1000  # with so many pairs, the two labels surely share boxes on purpose


class Pair(NamedTuple):
    """What a finding needs to know about two boxes, since the record does not travel back."""

    at: int
    line: int | None
    label: str
    box: str  # such as "cat at xmin=10 ymin=10 xmax=60 ymax=60"
    other_label: str
    other: str  # such as "the cat of line 2"
    overlap: float
    droppable: bool
    more: int = 0  # near copies in the same image that this one stands for

    @property
    def labels(self) -> frozenset[str]:
        return frozenset((self.label, self.other_label))


@tally
class BoxPairs(Tally):
    boxes: Counter[frozenset[str]]  # pairs, by their labels
    images: Counter[str]  # those in which a box of this label also has another label

    def __init__(self) -> None:
        super().__init__()
        self.pairs: list[tuple[Key, Pair]] = []

    def add_all(self, subjects: list[Subject]) -> None:
        for subject in subjects:
            is_plural = len(subject.boxes) > 1 and subject.record.sequence is None
            if is_plural and (partners := _find_partners(subject)):
                self._add_repeats(subject, list(_repeats(subject.boxes, partners)))

    def _add_repeats(self, subject: Subject, repeats: list[tuple[Box, Box]]) -> None:
        copies = [(box, other) for box, other in repeats if box.label == other.label]
        stacked = [(box, other) for box, other in repeats if box.label != other.label]
        self.images.update({box.label for pair in stacked for box in pair})
        if len(copies) > _MOST_COPIES:
            first = _described(*copies[0], subject)
            self._keep(subject.record.key, first._replace(droppable=False, more=len(copies) - 1))
            copies = []
        for box, other in [*stacked, *copies]:
            self._keep(subject.record.key, _described(box, other, subject))

    def merge(self, other: Self) -> None:
        self.images.update(other.images)
        kept = Counter(pair.labels for _, pair in other.pairs)
        for key, pair in other.pairs:
            self._keep(key, pair)
        self.boxes.update(other.boxes - kept)

    def _keep(self, key: Key, pair: Pair) -> None:
        self.boxes[pair.labels] += 1
        if pair.label == pair.other_label or self.boxes[pair.labels] <= MOST_OF_TWO_LABELS:
            self.pairs.append((key, pair))


def _find_partners(subject: Subject) -> dict[int, int]:
    """Return the position of each box that lies on another one, with that one's position."""
    boxes, slant, reach = subject.boxes, _SLANT, _REACH
    places = [box.x1 + slant * box.y1 for box in boxes]
    order = sorted(range(len(boxes)), key=places.__getitem__)
    partners: dict[int, int] = {}
    copies: set[int] = set()
    place = -inf
    for rank, at in enumerate(order):
        box, previous, place = boxes[at], place, places[at]
        lowest = place - reach * (box.x2 + slant * box.y2 - place)
        if previous < lowest:
            continue  # as for most boxes
        most_apart, first = reach * (box.y2 - box.y1), rank - _MOST_NEIGHBOURS
        while rank > 0 and rank > first and places[before := order[rank - 1]] >= lowest:
            rank, other = rank - 1, boxes[before]
            is_close = abs(box.y1 - other.y1) <= most_apart and before not in copies
            if is_close and _are_one_box(box, other, subject):
                partners[at] = before
                if box.label == other.label:
                    copies.add(at)
                    break
    return partners


def _repeats(boxes: list[Box], partners: dict[int, int]) -> Iterator[tuple[Box, Box]]:
    """Yield each box that repeats another, with that other one."""
    uses = Counter(partners.values())
    for at, before in sorted(partners.items()):
        # Of just two boxes, the one that comes later in the file is the repeat.
        is_turned = at < before and uses[before] == 1 and before not in partners and not uses[at]
        box, other = (boxes[before], boxes[at]) if is_turned else (boxes[at], boxes[before])
        if (box.label, box.corners) != (other.label, other.corners):  # that is box-duplicate
            yield box, other


def _are_one_box(box: Box, other: Box, subject: Subject) -> bool:
    if not _overlap(box, other) >= (_NEAR_COPY if box.label == other.label else _SAME_BOX):
        return False
    # Outlines, keypoints and track ids tell apart two objects that have the same bounds.
    if box.flagged or other.flagged or box.identity != other.identity:
        return False
    if box.label == other.label or not (bounds := subject.bounds):
        return True
    return (box.x2 - box.x1) * (box.y2 - box.y1) < _WHOLE_IMAGE * bounds[0] * bounds[1]


def _overlap(a: Box, b: Box) -> float:
    """Return the intersection over the union."""
    if not (height := min(a.y2, b.y2) - max(a.y1, b.y1)) > 0:
        return 0
    if not (shared := (min(a.x2, b.x2) - max(a.x1, b.x1)) * height) > 0:
        return 0
    return shared / ((a.x2 - a.x1) * (a.y2 - a.y1) + (b.x2 - b.x1) * (b.y2 - b.y1) - shared)


def _described(box: Box, other: Box, subject: Subject) -> Pair:
    record, style = subject.record, subject.record.style
    name = short(other.label.strip(), 40) or "box"
    where = f"of line {other.line}" if other.line != box.line else f"at {written(other, style)}"
    own = called(box, style)
    if style.numbered and box.label.strip():
        own += f" ({short(box.label.strip(), 40)})"
    return Pair(
        box.at,
        box.line,
        box.label,
        f"{own} at {written(box, style)}",
        other.label,
        f"the {name} {where}",
        _overlap(box, other),
        droppable=record.droppable and style.editable,
    )
