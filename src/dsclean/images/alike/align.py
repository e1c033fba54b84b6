"""Lays one picture over another.

Places are in fractions of an image, and a 3×3 matrix takes (x, y, 1) from one image to the other.
"""

from __future__ import annotations

from functools import cache
from math import hypot
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from dsclean.images.alike.fingerprint import Floats
from dsclean.model.boxes import Corners

Matrix = NDArray[np.floating[Any]]

WHOLE: Corners = (0, 0, 1, 1)
_COARSE_SIDE, SIDE = 24, 72  # a coarse grid finds large shifts, and a fine one makes them exact
_MOST_STEPS = 6
_CLOSE_ENOUGH = 0.4  # cells. A step this small leaves far less, and the grid need not follow it.
_LEAST_CONTRAST = 0.1  # of one picture against the other
_MOST_MOVE = 0.25  # of the area. Further than that, the search did not suggest this match.


def stretch(area: Corners) -> Matrix:
    """Return the matrix that takes the unit square to this area."""
    left, top, right, bottom = area
    return np.array([[right - left, 0, left], [0, bottom - top, top], [0, 0, 1]])


def inverse(matrix: Matrix) -> Matrix:
    (a, b, c), (d, e, f), _ = matrix.tolist()
    scale = a * e - b * d
    return np.asarray(
        np.divide([[e, -b, b * f - c * e], [-d, a, c * d - a * f], [0, 0, scale]], scale)
    )


def moved(area: Corners, matrix: Matrix) -> Corners:
    """Return the bounds of the area after the move."""
    (a, b, c), (d, e, f), _ = matrix.tolist()
    x, y = (area[0] + area[2]) / 2, (area[1] + area[3]) / 2
    across, down = area[2] - x, area[3] - y
    x, y = a * x + b * y + c, d * x + e * y + f
    across, down = abs(a) * across + abs(b) * down, abs(d) * across + abs(e) * down
    return x - across, y - down, x + across, y + down


def common(one: Corners, other: Corners) -> Corners:
    (a, b, c, d), (e, f, g, h) = one, other
    # `max` and `min` would take three times as long, and this runs for every box.
    left, top = a if a > e else e, b if b > f else f
    right, bottom = c if c < g else g, d if d < h else h
    return left, top, right if right > left else left, bottom if bottom > top else top


def size_of(area: Corners) -> float:
    return (area[2] - area[0]) * (area[3] - area[1])


def _cut(image: Image.Image, area: Corners, size: tuple[int, int]) -> Image.Image:
    left, top, right, bottom = common(area, WHOLE)
    box = left * image.width, top * image.height, right * image.width, bottom * image.height
    return image.resize(size, Image.Resampling.BILINEAR, box)


class Sampler:
    """Gives square grids of pixels from about one place of an image, at any angle."""

    def __init__(self, image: Image.Image, place: Matrix, side: int, margin: float) -> None:
        """`place` takes the unit square into the image. Later ones stay within the `margin`."""
        area = common(moved((-margin, -margin, 1 + margin, 1 + margin), place), WHOLE)
        # Shrinking comes first, because Pillow's `transform` does not average pixels.
        width = max(1, round(side * (area[2] - area[0]) / hypot(*place[0, :2])))
        height = max(1, round(side * (area[3] - area[1]) / hypot(*place[1, :2])))
        self._part, self._side = _cut(image, area, (width, height)), side
        across, down = width / (area[2] - area[0]), height / (area[3] - area[1])
        self._to_part = np.array([[across, 0, -area[0] * across], [0, down, -area[1] * down]])

    def __call__(self, place: Matrix) -> Floats:
        (a, b, c), (d, e, f) = (self._to_part @ place).tolist()
        side = self._side
        return _values(
            self._part.transform(
                (side, side),
                Image.Transform.AFFINE,
                (a / side, b / side, c, d / side, e / side, f),
                Image.Resampling.BILINEAR,
            )
        )


def grid_of(image: Image.Image, area: Corners, side: int) -> Floats:
    return _values(_cut(image, area, (side, side)))


def _values(image: Image.Image) -> Floats:
    return np.frombuffer(image.tobytes(), np.uint8).astype(np.float32).reshape(image.height, -1)


class Overlay(NamedTuple):
    matrix: Matrix  # from the first image to the second
    shared: Corners  # the part of the first image that both show
    grids: tuple[Floats, Floats]  # that part of each


def overlay(
    first: Image.Image,
    second: Image.Image,
    areas: tuple[Corners, Corners],
    guess: Matrix,
    is_near: bool,
) -> Overlay | None:
    """Lay the first picture on the second, or return None if it fits nowhere near the guess.

    `areas` are the two pictures without their borders. If the guess `is_near`, it is off by
    a cell or so. The method is Lucas and Kanade's.
    """
    matrix = guess
    for side in (SIDE,) if is_near else (_COARSE_SIDE, SIDE):
        shared = common(areas[0], moved(areas[1], inverse(matrix)))
        if size_of(shared) < size_of(areas[0]) / 4:
            return None
        from_square, target = stretch(shared), grid_of(first, shared, side)
        if (found := fit(target, second, matrix @ from_square)) is None:
            return None
        matrix = found[0] @ inverse(from_square)
    return Overlay(matrix, shared, (target, found[1])) if found else None


def fit(target: Floats, image: Image.Image, start: Matrix) -> tuple[Matrix, Floats] | None:
    """Move a place in the image until its pixels are most like the target, and return both."""
    side = len(target)
    sample, terms = Sampler(image, start, side, 0.1), _terms(target)
    total = _SAME
    for _ in range(_MOST_STEPS):
        grid = sample(start @ total)
        seen = grid[1:-1, 1:-1].ravel()
        # Pillow gives 0 outside the image, which must not count as a dark part of the picture.
        seen = np.where(seen, seen, terms[6])
        factors = _solve(terms, terms, seen)
        if _distance(factors[:6].reshape(2, 3)) * side > _CLOSE_ENOUGH * factors[6]:
            # A caption or a moving person would pull the picture aside, so misfits count less.
            misfits = np.square(seen - factors.astype(np.float32) @ terms)
            factors = _solve(terms, terms / (1 + misfits / (misfits.mean() + 1)), seen)
        if factors[6] < _LEAST_CONTRAST:
            return None
        change = factors[:6].reshape(2, 3) / factors[6]
        total = total - total[:, :2] @ change
        if _distance(total - _SAME) > _MOST_MOVE:
            return None
        if _distance(change) * side < _CLOSE_ENOUGH:
            break
    return start @ total, grid


def _solve(terms: Floats, weighted: Floats, seen: Floats) -> Matrix:
    """Return how much of each term makes up what is seen, by least squares."""
    return np.linalg.solve(weighted @ terms.T + _DAMPING, weighted @ seen)


def _terms(target: Floats) -> Floats:
    """Return the ways in which a grid can differ from the target, if it shows the same thing.

    Six rows move the picture, one scales its contrast, and three light it, evenly or not.
    """
    side = len(target)
    points, terms = _points(side), np.empty((10, (side - 2) ** 2), np.float32)
    terms[:3] = points * ((target[1:-1, 2:] - target[1:-1, :-2]).ravel() * (side / 2))
    terms[3:6] = points * ((target[2:, 1:-1] - target[:-2, 1:-1]).ravel() * (side / 2))
    terms[6], terms[7:] = target[1:-1, 1:-1].ravel(), points
    return terms


def _distance(change: Matrix) -> float:
    """Return the furthest that a corner of the unit square moves along x or y."""
    (a, b, c), (d, e, f) = change[:2].tolist()
    return float(max(map(abs, (c, a + c, b + c, a + b + c, f, d + f, e + f, d + e + f))))


@cache
def _points(side: int) -> Floats:
    """Return rows of x, y and 1 for the cells of a grid, without its outer ones."""
    down, across = (np.indices((side - 2, side - 2)).reshape(2, -1) + 1.5) / side
    return np.array([across, down, np.ones_like(down)], np.float32)


_SAME = np.eye(3)
_DAMPING = np.eye(10) * 1e-2  # so that a picture of stripes has a solution too
