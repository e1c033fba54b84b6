"""A fingerprint: the coarse shapes of a picture, as its lowest cosine frequencies (DCT)."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import xxhash
from numpy.typing import NDArray

from dsclean.model.boxes import Corners
from dsclean.model.likeness import EDGES, FREQUENCIES, LEVELS

Grey = NDArray[np.uint8]
Floats = NDArray[np.float32]

# In a photo, a frequency is weaker the higher it is. These weights give all an equal say.
WEIGHTS = np.hypot(*np.indices((FREQUENCIES, FREQUENCIES))).astype(np.float32)

_NO_BORDER = bytes([0, 0, 255, 255])
_FLAT_SPREAD = 8  # grey levels that JPEG noise leaves in a bar of one colour
_LEAST_CONTRAST = 1.0  # of the weighted frequencies; under it, a picture is blank


def fingerprints(pictures: Sequence[Grey | None]) -> list[bytes]:
    """Return the fingerprints of small grey pictures. That of a blank or absent one is empty."""
    heads, levels = {}, np.zeros((len(pictures), FREQUENCIES, FREQUENCIES), np.float32)
    for at, pixels in enumerate(pictures):
        if pixels is None or min(pixels.shape) < FREQUENCIES:
            continue
        (height, width), (left, top, right, bottom) = pixels.shape, _inside_border(pixels)
        inside = pixels[top:bottom, left:right].astype(np.float32)
        levels[at] = cosines(bottom - top).dot(inside).dot(cosines(right - left).T)
        edges = _NO_BORDER
        if inside.size < pixels.size:
            shares = left / width, top / height, right / width, bottom / height
            edges = bytes([round(255 * share) for share in shares])
        heads[at] = xxhash.xxh3_64_digest(pixels.tobytes()) + edges
    levels *= WEIGHTS
    strongest = np.abs(levels).max((1, 2), keepdims=True)
    scaled = np.rint(levels * (127 / np.maximum(strongest, _LEAST_CONTRAST))).astype(np.int8)
    return [
        heads[at] + scaled[at].tobytes() if contrast >= _LEAST_CONTRAST else b""
        for at, contrast in enumerate(strongest.ravel().tolist())
    ]


def area_of(fingerprint: bytes) -> Corners:
    """Return the part of the image that is inside its border."""
    left, top, right, bottom = fingerprint[EDGES]
    return left / 255, top / 255, right / 255, bottom / 255


def nearness(one: bytes, other: bytes) -> float:
    """Return the cosine of two fingerprints, with no crop and no turn."""
    a, b = (np.frombuffer(own[LEVELS], np.int8).astype(np.float64) for own in (one, other))
    return float(a @ b / np.sqrt((a @ a) * (b @ b)))


@lru_cache(maxsize=1024)
def cosines(length: int) -> Floats:
    """Return the matrix that turns a line of pixels into its frequencies."""
    waves = np.cos(np.outer(np.arange(FREQUENCIES), np.arange(length) + 0.5) * np.pi / length)
    waves[1:] *= np.sqrt(2)
    return (waves / length).astype(np.float32)


def _inside_border(pixels: Grey) -> tuple[int, int, int, int]:
    """Return the picture's edges without letterbox bars and frames, which make all look alike."""
    left, top, (bottom, right) = 0, 0, pixels.shape
    a, b, c, d = pixels.item(0), pixels.item(0, -1), pixels.item(-1), pixels.item(-1, 0)
    if min(abs(a - b), abs(b - c), abs(c - d), abs(d - a)) > _FLAT_SPREAD:
        return left, top, right, bottom  # the corners of most photos already show it
    for _ in range(2):  # a picture with a frame may have bars as well
        before = left, top, right, bottom
        top += _bar(pixels[top:bottom, left:right])
        bottom -= _bar(pixels[top:bottom, left:right][::-1])
        left += _bar(pixels[top:bottom, left:right].T)
        right -= _bar(pixels[top:bottom, left:right].T[::-1])
        if before == (left, top, right, bottom):
            break
    if min(right - left, bottom - top) < FREQUENCIES:
        return 0, 0, pixels.shape[1], pixels.shape[0]
    return left, top, right, bottom


def _bar(lines: Grey) -> int:
    """Return how many of the first lines have one and the same colour."""
    if not lines.size:
        return 0
    first = lines[0].tobytes()
    if abs(first[0] - first[-1]) > _FLAT_SPREAD or max(first) - min(first) > _FLAT_SPREAD:
        return 0
    colour = first[len(first) // 2]
    differs = (lines.max(1) > min(colour + _FLAT_SPREAD, 255)) | (
        lines.min(1) < max(colour - _FLAT_SPREAD, 0)
    )
    return int(differs.argmax())
