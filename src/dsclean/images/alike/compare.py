"""Whether two images show the same picture, and how their labels differ."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import sqrt
from typing import NamedTuple

from PIL import Image

from dsclean.images.alike import align
from dsclean.images.alike.align import Matrix, Overlay, common, inverse, moved, size_of, stretch
from dsclean.images.alike.boxes import Partners, Placed, boxes_of, pair_up, shown_in
from dsclean.images.alike.detail import count_same, share_same
from dsclean.images.alike.fingerprint import Grey, area_of, nearness
from dsclean.images.alike.objects import MOST_SIDE, View, unchanged_boxes
from dsclean.images.alike.views import CROPS, turn_matrix
from dsclean.model.boxes import Corners
from dsclean.model.likeness import DIGEST, Likeness, Sketch

_SAME_PICTURE = 0.75  # the share of the tiles that must have the same detail; a caption takes some
_EXACT_FIT, _NEAR_FIT = 0.95, 0.2
_LEAST_TILES = 12  # with the same detail. Fewer, as in two plain rectangles, prove nothing.
_MANY_TILES = 60  # The outline of one plain shape, which fits any other such shape, has fewer.
_IN_PLACE = 0.95  # the nearness of fingerprints, if the pictures are off by about a hundredth
_DECODED_SIDES = 96, 1024  # the least and the most pixels to ask for


class Pair(NamedTuple):
    """Two pictures to compare."""

    sketches: tuple[Sketch, Sketch]
    boxes: tuple[list[Placed], list[Placed]]
    areas: tuple[Corners, Corners]  # without borders
    guess: Matrix  # from the first image to the second
    is_uncut: bool  # the guess neither crops nor turns

    @classmethod
    def of(cls, one: Sketch, other: Sketch, crop: int, turn: int) -> Pair:
        """`crop` and `turn` come from the search."""
        areas = area_of(one.fingerprint), area_of(other.fingerprint)
        from_crop = inverse(stretch(areas[0]) @ stretch(CROPS[crop]))
        guess = stretch(areas[1]) @ turn_matrix(turn) @ from_crop
        boxes = list(boxes_of(one)), list(boxes_of(other))
        return cls((one, other), boxes, areas, guess, crop == turn == 0)

    def side_to_decode(self) -> int:
        """Return enough pixels to see into a typical box.

        Few values occur, so that pairs can share a decode.
        """
        sides = sorted(sqrt(size_of(box.area)) for own in self.boxes for box in own) or [1]
        side, most = _DECODED_SIDES
        while side * sides[len(sides) // 2] < MOST_SIDE and side < most:
            side *= 2
        return side

    def partners(self, matrix: Matrix, shared: Corners) -> list[Partners]:
        firsts, seconds = self.boxes
        return pair_up(shown_in(shared, firsts), shown_in(shared, seconds, inverse(matrix)))


def compare_sketches(pair: Pair, stands_out: bool) -> Likeness | None:
    """Return the likeness if it is certain with no decode, or else None.

    A pair `stands_out` if it is very near, in a large set where hardly any other picture is like
    it. Then no fixed backdrop is the reason, and boxes that agree are proof enough. So is
    another size, because two shots from one camera have the same.
    """
    one, other = pair.sketches
    is_equal = (one.fingerprint[DIGEST], one.size) == (other.fingerprint[DIGEST], other.size)
    is_equal &= pair.is_uncut and one.kind != "png"  # a PNG's digest is of one channel only
    if not (is_equal or stands_out):
        return None
    is_resized = one.size != other.size and nearness(one.fingerprint, other.fingerprint) > _IN_PLACE
    shared = common(pair.areas[0], moved(pair.areas[1], inverse(pair.guess)))
    pairs = pair.partners(pair.guess, shared)
    agree = pairs and all(a and b and a.label == b.label for a, b in pairs)
    return _likeness(pair, pair.guess, shared, pairs) if is_equal or is_resized or agree else None


def compare(pair: Pair, pixels: Sequence[Grey]) -> Likeness | None:
    """Look closely at the pixels of both images. Return None unless the pictures are the same."""
    view = _view(pair, _image(pixels[0]), _image(pixels[1]))
    if not view or count_same(view.tiles) < _LEAST_TILES or share_same(view.tiles) < _SAME_PICTURE:
        return None
    if count_same(view.tiles) < _MANY_TILES and not view.has_same_layout():
        return None
    matrix, shared, _ = view.laid
    are_labelled = all(own.is_labelled for own in pair.sketches)
    unchanged = unchanged_boxes(view, pair.partners(matrix, shared), are_labelled)
    return None if unchanged is None else _likeness(pair, matrix, shared, unchanged)


def _view(pair: Pair, first: Image.Image, second: Image.Image) -> View | None:
    is_near = False
    if pair.is_uncut:  # most copies fit as they are, and then need no alignment
        one, other = map(align.grid_of, (first, second), pair.areas, (align.SIDE, align.SIDE))
        view = View(first, second, Overlay(pair.guess, pair.areas[0], (one, other)))
        if share_same(view.tiles) >= _EXACT_FIT:
            return view
        is_near = share_same(view.tiles) >= _NEAR_FIT
    laid = align.overlay(first, second, pair.areas, pair.guess, is_near)
    return laid and View(first, second, laid)


def _likeness(pair: Pair, matrix: Matrix, shared: Corners, pairs: list[Partners]) -> Likeness:
    changes = tuple(_changes(pair, matrix, shared))
    if not all(own.is_labelled for own in pair.sketches):
        return Likeness(changes)
    return Likeness(
        changes,
        tuple(one.label for one, other in pairs if one and not other and one.is_expected),
        tuple(other.label for one, other in pairs if other and not one and other.is_expected),
        tuple((a.label, b.label) for a, b in pairs if a and b and a.label != b.label),
    )


def _changes(pair: Pair, matrix: Matrix, shared: Corners) -> Iterator[str]:
    (a, b, _), (d, e, _), _ = matrix.tolist()
    is_mirrored = a * e < b * d
    if is_mirrored:
        yield "mirrored"
    if abs(b) > abs(a) or (a < 0 and not is_mirrored):
        yield "turned"
    shown = size_of(shared) / size_of(pair.areas[0])
    if min(shown, size_of(moved(shared, matrix)) / size_of(pair.areas[1])) < 0.9:
        yield "cropped"
    elif sorted(pair.sketches[0].size) != sorted(pair.sketches[1].size):
        yield "resized"


def _image(pixels: Grey) -> Image.Image:
    return Image.frombuffer("L", pixels.shape[::-1], pixels.tobytes(), "raw", "L", 0, 1)
