"""Tiny grey pictures that show whether two images are of the same scene."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from dsclean import limits
from dsclean.errors import LimitError
from dsclean.images.header import read_header
from dsclean.images.kinds import DamagedImageError
from dsclean.model.boxes import Corners, Size
from dsclean.model.records import Record
from dsclean.storage import Store

_SIDE = 16
_LEAST_CORRELATION = 0.5
_SAME_PICTURE = 0.98
_MARGIN = 0.25  # around a box, in its own sides, so that the object's outline shows
_LEAST_CONTRAST = 32  # grey levels; under this, a view shows only noise


class BoxView(NamedTuple):
    """Views of an image and of one box in it."""

    whole: bytes
    box: bytes

    def is_unlike(self, other: BoxView) -> bool:
        """Whether both the scenes and the things in the box differ."""
        has_content = all(max(v.whole) - min(v.whole) >= _LEAST_CONTRAST for v in (self, other))
        return has_content and all(map(are_unrelated, self, other))


def view_of(record: Record, store: Store) -> bytes:
    """Return the pixels of an image that has decoded well, or none if it can no longer be read."""
    from dsclean.images.pillow import opened

    try:
        data = record.image_data or store.read(record.image or "", limits.IMAGE_BYTES)
        with opened(data, read_header(data).kind) as picture:
            picture.draft("L", (_SIDE, _SIDE))
            return picture.convert("L").resize((_SIDE, _SIDE)).tobytes()
    except (OSError, LimitError, DamagedImageError):
        return b""


def box_views(record: Record, store: Store, size: Size, boxes: Sequence[Corners]) -> list[BoxView]:
    """Return a view for each box, or none if the image can no longer be read.

    The boxes are in fractions of `size`, which is turned if they were drawn on the turned image.
    """
    from PIL import ImageOps

    from dsclean.images.pillow import opened

    try:
        data = record.image_data or store.read(record.image or "", limits.IMAGE_BYTES)
        with opened(data, read_header(data).kind) as picture:
            is_turned = picture.size != size
            picture.draft("L", (16 * _SIDE, 16 * _SIDE))
            grey = (ImageOps.exif_transpose(picture) if is_turned else picture).convert("L")
    except (OSError, LimitError, DamagedImageError):
        return []
    whole, views = grey.resize((_SIDE, _SIDE)).tobytes(), []
    for x1, y1, x2, y2 in boxes:
        x, y = _MARGIN * (x2 - x1), _MARGIN * (y2 - y1)
        x1, y1, x2, y2 = (min(max(value, 0), 1) for value in (x1 - x, y1 - y, x2 + x, y2 + y))
        part = x1 * grey.width, y1 * grey.height, x2 * grey.width, y2 * grey.height
        views.append(BoxView(whole, grey.resize((_SIDE, _SIDE), box=part).tobytes()))
    return views


def are_unrelated(one: bytes, other: bytes) -> bool:
    """Whether two views show different scenes. False if a view is missing or of one colour."""
    return _correlation(one, other, unknown=1) < _LEAST_CORRELATION


def are_alike(one: bytes, other: bytes) -> bool:
    """Whether two views show the same picture. False if a view is missing or of one colour."""
    return _correlation(one, other, unknown=0) >= _SAME_PICTURE


def _correlation(one: bytes, other: bytes, unknown: float) -> float:
    from statistics import StatisticsError, correlation

    try:
        return correlation(one, other)
    except StatisticsError:
        return unknown
