"""Whether two aligned pictures show the same objects.

A fixed backdrop or camera makes most of two different pictures equal. So the fine detail must
also be the same inside the labelled boxes.
"""

from __future__ import annotations

from math import hypot, sqrt

import numpy as np
from PIL import Image

from dsclean.images.alike import align
from dsclean.images.alike.align import (
    WHOLE,
    Matrix,
    Overlay,
    common,
    inverse,
    moved,
    size_of,
    stretch,
)
from dsclean.images.alike.boxes import Partners, Placed
from dsclean.images.alike.detail import NEARLY_ALL, TILE, compare_tiles, share_same
from dsclean.images.alike.fingerprint import Floats
from dsclean.model.boxes import Corners

# Cells across a box. Under the least, nothing can be told. At the most, the inside of a round
# object outweighs its outline, which any other round object has too.
LEAST_SIDE, MOST_SIDE = 3 * TILE, 6 * TILE
_SAME_OBJECT = 0.6  # the share of a box's tiles that must have the same detail
_CHANGED_BOXES = 0.25  # the share of the boxes that may differ, as under a caption
# People change shape from frame to frame. If this many boxes stay in place, a rough match will do.
_CROWD = 3
_MOST_CLOSE_UPS = 4  # for one pair, because each takes time
_INSIDE = 0.97  # of a copy or a crop lies in its original, as does an original in a copy with bars
# Correlations. Some crop of one plain shape is always nearly like another such shape.
_SAME_SHADES, _SAME_SHADES_IF_CUT = 0.98, 0.9995


class View:
    """Two pictures, one laid on the other."""

    def __init__(self, first: Image.Image, second: Image.Image, laid: Overlay) -> None:
        self._first, self._second, self.laid = first, second, laid
        self.tiles = compare_tiles(*laid.grids)
        # The pixels that the coarser image has across and down the first one
        (a, b, _), (d, e, _), _ = laid.matrix.tolist()
        self._width = min(first.width, hypot(a * second.width, d * second.height))
        self._height = min(first.height, hypot(b * second.width, e * second.height))

    def has_same_layout(self) -> bool:
        """Whether one image is all or a part of the other, with its plain areas and its borders."""
        matrix = self.laid.matrix
        second = moved(WHOLE, inverse(matrix))
        both = common(WHOLE, second)
        if size_of(both) < _INSIDE * min(1, size_of(second)):
            return False
        is_cut = size_of(both) < _INSIDE * max(1, size_of(second))
        if is_cut and share_same(self.tiles) < NEARLY_ALL:
            return False
        place = matrix @ stretch(both)
        one = align.grid_of(self._first, both, MOST_SIDE)[1:-1, 1:-1]
        other = align.Sampler(self._second, place, MOST_SIDE, 0)(place)[1:-1, 1:-1]
        one, other = one - one.mean(), other - other.mean()
        spread = sqrt(np.vdot(one, one)) * sqrt(np.vdot(other, other))
        return float(np.vdot(one, other)) > spread * (
            _SAME_SHADES_IF_CUT if is_cut else _SAME_SHADES
        )

    def is_plainly_same(self, area: Corners) -> bool:
        """Whether the tiles of the whole picture already show that this area is the same."""
        left, top, right, bottom = self.laid.shared
        x1, x2 = (round((x - left) / (right - left) * len(self.tiles)) for x in area[::2])
        y1, y2 = (round((y - top) / (bottom - top) * len(self.tiles)) for y in area[1::2])
        is_large = (x2 - x1) * (y2 - y1) >= (LEAST_SIDE // TILE) ** 2
        return is_large and share_same(self.tiles[y1:y2, x1:x2]) >= NEARLY_ALL

    def close_up(self, area: Corners) -> float:
        """Return the share of the same detail in an area, on a grid of its own."""
        target, place = self._grid(area, area, MOST_SIDE)
        grid = align.Sampler(self._second, place, len(target), 0.05)(place)
        return share_same(compare_tiles(target, grid))

    def has_moved(self, one: Placed | None, other: Placed | None, most_side: int) -> bool:
        """Whether two boxes hold the same object, as in neighbouring frames of a video."""
        if not (one and other and one.label == other.label):
            return False
        target, place = self._grid(one.area, other.area, most_side)
        found = align.fit(target, self._second, place)
        return found is not None and share_same(compare_tiles(target, found[1])) >= _SAME_OBJECT

    def _grid(self, area: Corners, other_area: Corners, most_side: int) -> tuple[Floats, Matrix]:
        """Return the pixels of an area in the first image, and the other's place in the second."""
        area = self._padded(area)
        pixels = sqrt(size_of(area) * self._width * self._height)
        side = min(max(int(pixels) // TILE * TILE, LEAST_SIDE), most_side)
        target = align.grid_of(self._first, area, side)
        return target, self.laid.matrix @ stretch(self._padded(other_area))

    def _padded(self, area: Corners) -> Corners:
        """Take in the object's outline, and enough pixels for a grid."""
        x, y = (area[0] + area[2]) / 2, (area[1] + area[3]) / 2
        across = max(1.1 * (area[2] - x), LEAST_SIDE / 2 / self._width)
        down = max(1.1 * (area[3] - y), LEAST_SIDE / 2 / self._height)
        return common((x - across, y - down, x + across, y + down), self.laid.shared)


def unchanged_boxes(view: View, pairs: list[Partners], are_labelled: bool) -> list[Partners] | None:
    """Return the boxes that show the same in both pictures, or None if too many do not."""
    if not pairs:
        return [] if share_same(view.tiles) >= NEARLY_ALL else None
    # With no box in common, these may be two parts from one production line, each with its flaws.
    is_doubtful = are_labelled and not any(one and other for one, other in pairs)
    least, spare = (NEARLY_ALL, 0.0) if is_doubtful else (_SAME_OBJECT, _CHANGED_BOXES)
    side = LEAST_SIDE if sum(map(all, pairs)) >= _CROWD else MOST_SIDE
    same, unseen, changed, close_ups = list[Partners](), list[Partners](), 0, 0
    # Boxes that lack a partner come first, as they are the likeliest to differ.
    for pair in sorted(pairs, key=lambda pair: (all(pair), -size_of(_place(pair)))):
        area = _place(pair)
        if view.is_plainly_same(area):
            same.append(pair)
        elif (close_ups := close_ups + 1) > _MOST_CLOSE_UPS:
            unseen.append(pair)
        elif view.close_up(area) >= least:
            same.append(pair)
        elif not view.has_moved(*pair, side) and (changed := changed + 1) > spare * len(pairs):
            return None
    if changed > spare * (len(pairs) - len(unseen)):
        return None
    return same + unseen if len(same + unseen) == len(pairs) else same


def _place(pair: Partners) -> Corners:
    box = pair[0] or pair[1]
    return box.area if box else WHOLE
