"""Checks the structure of images that dsclean cannot decode."""

from __future__ import annotations

import struct

from dsclean.images.kinds import DamagedImageError
from dsclean.model.causes import Cause
from dsclean.model.images import ImageFacts

_PIXEL_BOXES = frozenset({b"mdat", b"jxlc", b"jxlp", b"jp2c"})


def undecodable_header(data: bytes, kind: str) -> ImageFacts:
    """Return facts with no size. Raise DamagedImageError if the file is clearly cut short."""
    if data[4:8] in (b"ftyp", b"JXL ", b"jP  ") and not _has_whole_pixel_box(data):
        message = f"is truncated: the {kind.upper()} data ends early"
        raise DamagedImageError(message, Cause.IMAGE_TRUNCATED)
    return ImageFacts(kind=kind, decodable=False)


def _has_whole_pixel_box(data: bytes) -> bool:
    """HEIC, AVIF and JPEG XL files are a row of boxes, and each box starts with its length."""
    position, found = 0, False
    while position + 8 <= len(data):
        length, name = struct.unpack_from(">I4s", data, position)
        if length == 1:
            length = int.from_bytes(data[position + 8 : position + 16])
        end = position + length if length else len(data)
        if end > len(data) or end < position + 8:
            return found and name not in _PIXEL_BOXES  # other bytes may follow the last box
        found |= name in _PIXEL_BOXES
        position = end
    return found or b"idat" in data  # a small image may be stored inside its metadata
