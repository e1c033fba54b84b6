"""Pairs the boxes of two records that show the same picture."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from dsclean.images.alike.align import WHOLE, Matrix, common, moved, size_of
from dsclean.images.alike.views import turn_matrix
from dsclean.model.boxes import Corners
from dsclean.model.likeness import Sketch

# Intersection over union. People who draw a box around one object seldom agree less than this.
_LEAST_OVERLAP = 0.3
_LEAST_SHOWN = 0.8  # of a box. Whoever labels a crop may well leave out an object that it cuts.
_MOST_PAIRINGS = 1 << 22
_TURN_OF_EXIF = {5: 4, 6: 5, 7: 7, 8: 6}  # from the turned image back to the stored one


class Placed(NamedTuple):
    """A box, in fractions of the first image."""

    area: Corners
    label: str
    is_expected: bool = True  # in the other record too


# The same object in the first and in the second record, either of which may lack it.
Partners = tuple[Placed | None, Placed | None]


def boxes_of(sketch: Sketch) -> Iterator[Placed]:
    """Yield the valid boxes, in fractions of the image as it is stored."""
    width, height = sketch.extent
    to_stored = turn_matrix(_TURN_OF_EXIF[sketch.turn]) if sketch.turn in _TURN_OF_EXIF else None
    for x1, y1, x2, y2, label, is_flagged in sketch.boxes:
        if x1 < x2 and y1 < y2:
            area = common((x1 / width, y1 / height, x2 / width, y2 / height), WHOLE)
            if size_of(area):
                area = area if to_stored is None else moved(area, to_stored)
                yield Placed(area, label.strip(), not is_flagged)


def shown_in(shared: Corners, boxes: list[Placed], matrix: Matrix | None = None) -> list[Placed]:
    """Move the boxes, and cut them to the area that both images show."""
    shown = []
    for area, label, is_expected in boxes:
        whole = area if matrix is None else moved(area, matrix)
        if size := size_of(part := common(whole, shared)):
            shown.append(Placed(part, label, is_expected and size >= _LEAST_SHOWN * size_of(whole)))
    return shown


def pair_up(firsts: list[Placed], seconds: list[Placed]) -> list[Partners]:
    """Pair boxes that overlap: those of one label first, and of these the closest first."""
    left, right, pairs = dict(enumerate(firsts)), dict(enumerate(seconds)), list[Partners]()
    overlaps = _overlaps(firsts, seconds) if firsts and seconds else ()
    for *_, a, b in sorted((firsts[a].label != seconds[b].label, -o, a, b) for a, b, o in overlaps):
        if a in left and b in right:
            pairs.append((left.pop(a), right.pop(b)))
    return [*pairs, *((box, None) for box in left.values()), *((None, b) for b in right.values())]


def _overlaps(firsts: list[Placed], seconds: list[Placed]) -> Iterator[tuple[int, int, float]]:
    """Yield the positions of two boxes that may be partners, and their intersection over union."""
    others = np.array([box.area for box in seconds])
    step = max(1, _MOST_PAIRINGS // len(seconds))
    for start in range(0, len(firsts), step):
        own = np.array([box.area for box in firsts[start : start + step]])[:, None]
        sides = np.minimum(own[..., 2:], others[:, 2:]) - np.maximum(own[..., :2], others[:, :2])
        both = np.maximum(sides, 0).prod(2)
        either = (own[..., 2:] - own[..., :2]).prod(2) + (others[:, 2:] - others[:, :2]).prod(1)
        shares = both / (either - both)
        rows, columns = np.nonzero(shares >= _LEAST_OVERLAP)
        found = shares[rows, columns].tolist()
        yield from zip((rows + start).tolist(), columns.tolist(), found, strict=True)
