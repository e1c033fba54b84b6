"""The close look: whether two images show the same picture, and how their labels differ."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import sqrt
from typing import NamedTuple

from PIL import Image

from dsclean.images.alike import align
from dsclean.images.alike.align import Overlay, inverse, moved, size_of, stretch
from dsclean.images.alike.boxes import Partners, Placed, boxes_of, pair_up, shown_in
from dsclean.images.alike.detail import count_same, share_same
from dsclean.images.alike.fingerprint import Grey
from dsclean.images.alike.objects import MOST_SIDE, View, unchanged_boxes
from dsclean.images.alike.views import CROPS, turn_matrix
from dsclean.model.boxes import Corners
from dsclean.model.likeness import DIGEST, EDGES, Likeness, Sketch

_SAME_PICTURE = 0.75  # the share of the tiles that must have the same detail; a caption takes some
_EXACT_FIT = 0.95
_LEAST_TILES = 12  # with the same detail. Fewer, as in two plain rectangles, prove nothing.
_MANY_TILES = 60  # The outline of one plain shape, which fits any other such shape, has fewer.
_DECODED_SIDES = 96, 1024  # the least and the most pixels to ask for


class Pair(NamedTuple):
    """Two pictures to compare."""

    sketches: tuple[Sketch, Sketch]
    boxes: tuple[list[Placed], list[Placed]]

    @classmethod
    def of(cls, one: Sketch, other: Sketch) -> Pair:
        return cls((one, other), (list(boxes_of(one)), list(boxes_of(other))))

    def side_to_decode(self) -> int:
        """Return enough pixels to see into a typical box, or 0 if the images need no decode.

        Few values occur, so that pairs can share a decode.
        """
        if len({(own.fingerprint[DIGEST], own.size) for own in self.sketches}) == 1:
            return 0
        sides = sorted(sqrt(size_of(box.area)) for own in self.boxes for box in own) or [1]
        side, most = _DECODED_SIDES
        while side * sides[len(sides) // 2] < MOST_SIDE and side < most:
            side *= 2
        return side


def compare(pair: Pair, pixels: Sequence[Grey], crop: int, turn: int) -> Likeness | None:
    """Return None unless the pictures are the same. `crop` and `turn` come from the search.

    `pixels` are those of both images, or of none if they need no decode.
    """
    (one, other), (firsts, seconds) = pair
    are_labelled = one.is_labelled and other.is_labelled
    if not pixels:
        return _likeness((), pair_up(firsts, seconds) if are_labelled else [])
    areas = _area(one), _area(other)
    view = _view(_image(pixels[0]), _image(pixels[1]), areas, crop, turn)
    if not view or count_same(view.tiles) < _LEAST_TILES or share_same(view.tiles) < _SAME_PICTURE:
        return None
    if count_same(view.tiles) < _MANY_TILES and not view.has_same_layout():
        return None
    matrix, shared, _ = view.laid
    pairs = pair_up(shown_in(shared, firsts), shown_in(shared, seconds, inverse(matrix)))
    if (unchanged := unchanged_boxes(view, pairs, are_labelled)) is None:
        return None
    changes = tuple(_changes(one, other, areas, view.laid))
    return _likeness(changes, unchanged if are_labelled else [])


def _view(
    first: Image.Image, second: Image.Image, areas: tuple[Corners, Corners], crop: int, turn: int
) -> View | None:
    from_crop = inverse(stretch(areas[0]) @ stretch(CROPS[crop]))
    guess = stretch(areas[1]) @ turn_matrix(turn) @ from_crop
    if crop == turn == 0:  # most copies fit as they are, and then need no alignment
        one, other = map(align.grid_of, (first, second), areas, (align.SIDE, align.SIDE))
        view = View(first, second, Overlay(guess, areas[0], (one, other)))
        if share_same(view.tiles) >= _EXACT_FIT:
            return view
    laid = align.overlay(first, second, areas, guess)
    return laid and View(first, second, laid)


def _likeness(changes: tuple[str, ...], pairs: list[Partners]) -> Likeness:
    return Likeness(
        changes,
        tuple(one.label for one, other in pairs if one and not other and one.is_expected),
        tuple(other.label for one, other in pairs if other and not one and other.is_expected),
        tuple((a.label, b.label) for a, b in pairs if a and b and a.label != b.label),
    )


def _changes(
    one: Sketch, other: Sketch, areas: tuple[Corners, Corners], laid: Overlay
) -> Iterator[str]:
    (a, b, _), (d, e, _), _ = laid.matrix.tolist()
    is_mirrored = a * e < b * d
    if is_mirrored:
        yield "mirrored"
    if abs(b) > abs(a) or (a < 0 and not is_mirrored):
        yield "turned"
    shown = size_of(laid.shared) / size_of(areas[0])
    if min(shown, size_of(moved(laid.shared, laid.matrix)) / size_of(areas[1])) < 0.9:
        yield "cropped"
    elif sorted(one.size) != sorted(other.size):
        yield "resized"


def _area(sketch: Sketch) -> Corners:
    left, top, right, bottom = sketch.fingerprint[EDGES]
    return left / 255, top / 255, right / 255, bottom / 255


def _image(pixels: Grey) -> Image.Image:
    return Image.frombuffer("L", pixels.shape[::-1], pixels.tobytes(), "raw", "L", 0, 1)
