"""Tiny grey pictures that show whether two images are of the same scene."""

from __future__ import annotations

from dsclean import limits
from dsclean.errors import LimitError
from dsclean.images.kinds import DamagedImageError
from dsclean.model.images import ImageFacts
from dsclean.model.records import Record
from dsclean.storage import Store

_SIDE = 16
_LEAST_CORRELATION = 0.5


def view_of(record: Record, image: ImageFacts, store: Store) -> bytes:
    """Return the pixels of an image that has decoded well, or none if it can no longer be read."""
    from dsclean.images.pillow import opened

    try:
        data = record.image_data or store.read(record.image or "", limits.IMAGE_BYTES)
        with opened(data, image.kind) as picture:
            picture.draft("L", (_SIDE, _SIDE))
            return picture.convert("L").resize((_SIDE, _SIDE)).tobytes()
    except (OSError, LimitError, DamagedImageError):
        return b""


def are_unrelated(one: bytes, other: bytes) -> bool:
    """Whether two views show different scenes. False if a view is missing or of one colour."""
    from statistics import StatisticsError, correlation

    try:
        return correlation(one, other) < _LEAST_CORRELATION
    except StatisticsError:
        return False
