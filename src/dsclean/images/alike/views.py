"""The crops and turns in which one picture is tried against another.

A crop or a turn of a picture is a linear function of its frequencies, so none needs the pixels.
"""

from __future__ import annotations

from functools import cache

import numpy as np
from numpy.typing import NDArray

from dsclean.images.alike.fingerprint import WEIGHTS, Floats, cosines
from dsclean.model.boxes import Corners
from dsclean.model.likeness import FREQUENCIES, LEVELS

# Left, top, right and bottom. A crop that lies between two of these matches both well enough.
CROPS: tuple[Corners, ...] = (
    (0, 0, 1, 1),
    (0.09, 0.09, 0.91, 0.91),
    (0.11, 0, 1, 1),
    (0, 0.11, 1, 1),
    (0, 0, 0.89, 1),
    (0, 0, 1, 0.89),
    (0.09, 0, 0.91, 1),
    (0, 0.09, 1, 0.91),
    (0.1, 0.1, 1, 1),
    (0, 0.1, 0.9, 1),
    (0.1, 0, 1, 0.9),
    (0, 0, 0.9, 0.9),
)
# A turn is a number of three bits. It mirrors x, then mirrors y, then swaps x and y.
TURNS = 8
_KEPT = 8  # frequencies along each side. Higher ones change too much between two crops.
DIMENSIONS = _KEPT**2
# A vector starts with the lowest frequencies, so that its first n × n values can stand alone.
_ORDER = np.argsort(np.indices((_KEPT, _KEPT)).max(0).ravel(), kind="stable")
_DOWN, _ACROSS = np.divmod(_ORDER, _KEPT)
_SIGNS = np.float32(-1) ** np.array([0 * _DOWN, _ACROSS, _DOWN, _ACROSS + _DOWN], np.float32)
_SWAPPED = np.argsort(_ORDER)[_ACROSS * _KEPT + _DOWN]


def vectors(fingerprints: NDArray[np.uint8], crops: int) -> Floats:
    """Return a unit vector for each of the first `crops` crops of each picture."""
    levels = fingerprints[:, LEVELS].view(np.int8).astype(np.float32)
    found = (levels @ _cropping()[:, : crops * DIMENSIONS]).reshape(-1, DIMENSIONS)
    return unit_length(found)


def unit_length(rows: Floats) -> Floats:
    rows /= np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None] + 1e-9
    return rows


def turned(rows: Floats, turn: int) -> Floats:
    """Return the vectors of the turned pictures. Mirroring changes the sign of odd frequencies."""
    if turn & 3:
        rows = rows * _SIGNS[turn & 3]
    return rows.take(_SWAPPED, 1) if turn & 4 else rows


@cache
def turn_between() -> NDArray[np.intp]:
    """Return a table. At [a, b] it has the turn that is like doing a and then undoing b."""
    turns = np.array([turn_matrix(turn) for turn in range(TURNS)])
    both = np.linalg.inv(turns)[None, :] @ turns[:, None]
    return np.asarray(np.abs(both[:, :, None] - turns).sum((3, 4)).argmin(2))


def turn_matrix(turn: int) -> NDArray[np.float64]:
    """Return where the turn takes a point (x, y, 1) of the unit square."""
    x_row = (-1.0, 0.0, 1.0) if turn & 1 else (1.0, 0.0, 0.0)
    y_row = (0.0, -1.0, 1.0) if turn & 2 else (0.0, 1.0, 0.0)
    return np.array([y_row, x_row, (0, 0, 1)] if turn & 4 else [x_row, y_row, (0, 0, 1)])


@cache
def _cropping() -> Floats:
    """Return the matrix from a fingerprint's levels to those of all its crops, side by side."""
    unweigh, weigh = 1 / np.maximum(WEIGHTS, 1).ravel(), WEIGHTS[:_KEPT, :_KEPT].ravel()
    crops = (np.kron(_part(top, bottom), _part(left, right)) for left, top, right, bottom in CROPS)
    return np.hstack([(unweigh[:, None] * crop.T * weigh)[:, _ORDER] for crop in crops]).astype(
        np.float32
    )


def _part(start: float, end: float, samples: int = 100) -> NDArray[np.float64]:
    """Return the matrix from the frequencies of a line to those of a part of it."""
    places = start + (end - start) * (np.arange(samples) + 0.5) / samples
    waves = np.cos(np.outer(places, np.arange(FREQUENCIES)) * np.pi)
    waves[:, 1:] *= np.sqrt(2)
    return np.asarray(cosines(samples)[:_KEPT] @ waves)
