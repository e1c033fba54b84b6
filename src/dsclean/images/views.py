"""Tiny grey pictures that show whether two images are of the same scene."""

from __future__ import annotations

from dsclean import limits
from dsclean.errors import LimitError
from dsclean.images.header import read_header
from dsclean.images.kinds import DamagedImageError
from dsclean.model.records import Record
from dsclean.storage import Store

_SIDE = 16
_LEAST_CORRELATION = 0.5
_SAME_PICTURE = 0.98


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
