"""Compares the boxes of two records of one image, in any two formats and at any two sizes."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from math import isfinite
from typing import NamedTuple

from dsclean.model.boxes import Box, BoxStyle, Corners, Size

# Converters cut decimals off, and take 1 from VOC's coordinates.
_PIXELS = 2.01
_SHARE = 0.001  # of a side: what three decimals can lose
_FEW_BOXES = 3  # fewer are no evidence of what a converter does on purpose


class Frame(NamedTuple):
    """How the boxes of a record and those of its source lie over each other."""

    own: Size  # the image's extent in the units of the record's boxes
    source: Size
    slack: Size  # the distance that rounding explains, in the record's units
    has_edges: bool = True  # False if the image's size is not known

    def from_source(self, box: Box) -> Corners:
        x, y = self.own[0] / self.source[0], self.own[1] / self.source[1]
        return box.x1 * x, box.y1 * y, box.x2 * x, box.y2 * y

    def tidied(self, corners: Corners) -> Corners:
        """Return the corners in order and inside the image, as a careful converter writes them."""
        x1, y1, x2, y2 = corners
        (x1, x2), (y1, y2) = sorted((x1, x2)), sorted((y1, y2))
        if not self.has_edges:
            return x1, y1, x2, y2
        width, height = self.own
        return max(x1, 0), max(y1, 0), min(x2, width), min(y2, height)

    def distance(self, a: Corners, b: Corners) -> float:
        """Return the largest gap between two boxes' sides. Up to 1, rounding explains it."""
        across, down = self.slack
        return max(
            abs(a[0] - b[0]) / across,
            abs(a[1] - b[1]) / down,
            abs(a[2] - b[2]) / across,
            abs(a[3] - b[3]) / down,
        )


def frame_of(
    style: BoxStyle, size: Size | None, source_style: BoxStyle, source_size: Size | None
) -> Frame | None:
    """Return None if the boxes cannot be compared, because a needed size is not known."""
    if "source" in (style.space, source_style.space):
        return None
    size, source_size = size or source_size, source_size or size
    if size is None or source_size is None:
        if style.space != source_style.space:
            return None
        slack = _PIXELS if style.space == "pixels" else _SHARE
        return Frame((1, 1), (1, 1), (slack, slack), has_edges=style.space != "pixels")
    own = size if style.space == "pixels" else (1, 1)
    across, down = (
        extent * max(_PIXELS / min(a, b), _SHARE)
        for extent, a, b in zip(own, size, source_size, strict=True)
    )
    return Frame(own, source_size if source_style.space == "pixels" else (1, 1), (across, down))


class Overlay(NamedTuple):
    """The boxes of a record and of its source, paired by their place alone."""

    pairs: list[tuple[Box, Box]]  # the record's box first
    extra: list[Box]  # only in the record
    lost: list[Box]  # only in the source, without those that a converter may well drop


def overlay(boxes: Sequence[Box], source: Sequence[Box], frame: Frame) -> Overlay:
    places = []
    for at, box in enumerate(source):
        if all(map(isfinite, corners := frame.from_source(box))):
            places += [(place, at) for place in {corners, frame.tidied(corners)}]
    places.sort()
    lefts, taken = [place[0] for place, _ in places], set[int]()
    found = Overlay([], [], [])
    for box in boxes:
        start = bisect_left(lefts, box.x1 - frame.slack[0])
        near = places[start : bisect_right(lefts, box.x1 + frame.slack[0])]
        fitting = [
            (at in taken, source[at].label != box.label, gap, at)
            for place, at in (near if all(map(isfinite, box.corners)) else ())
            if (gap := frame.distance(box.corners, place)) <= 1
        ]
        if fitting and not (best := min(fitting))[0]:
            taken.add(best[3])
            found.pairs.append((box, source[best[3]]))
        else:
            found.extra.append(box)
    used = {(box.corners, box.label) for _, box in found.pairs}
    for at, box in enumerate(source):
        if at not in taken and not box.flagged and (box.corners, box.label) not in used:
            x1, y1, x2, y2 = frame.tidied(frame.from_source(box))
            if x2 - x1 > frame.slack[0] and y2 - y1 > frame.slack[1]:
                found.lost.append(box)
    return found


class Vocabulary:
    """What a converter has done with the labels, learned from the boxes that stayed in place."""

    def __init__(self, overlays: Iterable[Overlay]) -> None:
        self._uses: Counter[tuple[str, str]] = Counter()
        lost, self._own = Counter[str](), set[str]()
        for found in overlays:
            self._uses.update((source.label, own.label) for own, source in found.pairs)
            lost.update(box.label for box in found.lost)
            self._own.update(box.label for box in found.extra)
        self._own.update(own for _, own in self._uses)
        kept = {source for source, _ in self._uses}
        self._sources = kept | lost.keys()
        self.shares_labels = not set(map(_plain, self._own)).isdisjoint(map(_plain, self._sources))
        self._usual = dict(pair for pair, _ in reversed(self._uses.most_common()))
        gone = lost.keys() - kept - self._own if kept else ()
        self.left_out = sorted(label for label in gone if lost[label] >= _FEW_BOXES)

    def translate(self, label: str) -> str:
        """Return the label that a box of the source should have in the record."""
        usual = self._usual.get(label, label)
        is_number = usual.rpartition(" ")[2].isdigit() or label.rpartition(" ")[2].isdigit()
        is_renamed = usual not in self._sources and (
            self._uses[label, usual] >= _FEW_BOXES
            or (not self.shares_labels and self._uses.total() >= _FEW_BOXES)
        )
        return usual if is_number or is_renamed or _plain(usual) == _plain(label) else label

    def agree(self, own: Box, source: Box) -> bool:
        return _plain(own.label) in ("", _plain(source.label), _plain(self.translate(source.label)))


def _plain(label: str) -> str:
    return label.strip().casefold()


class Difference(NamedTuple):
    moved: list[tuple[Box, Box]]  # a box of the record, and the source's that it probably was
    relabelled: list[tuple[Box, Box]]
    extra: list[Box]
    lost: list[Box]

    @property
    def size(self) -> int:
        return len(self.moved) + len(self.relabelled) + len(self.extra) + len(self.lost)


def difference(found: Overlay, vocabulary: Vocabulary) -> Difference:
    """Pair the boxes that are left over: those with the same label first, and in their order."""
    lost: dict[str, list[Box]] = {}
    for box in reversed(found.lost):
        if box.label not in vocabulary.left_out:
            lost.setdefault(vocabulary.translate(box.label), []).append(box)
    moved, extra = [], []
    for box in found.extra:
        if lost.get(box.label):
            moved.append((box, lost[box.label].pop()))
        else:
            extra.append(box)
    rest = sorted((box for own in lost.values() for box in own), key=lambda box: box.at)
    moved += zip(extra, rest, strict=False)
    relabelled = [pair for pair in found.pairs if not vocabulary.agree(*pair)]
    return Difference(moved, relabelled, extra[len(rest) :], rest[len(extra) :])
