"""Resets an image's orientation tag. No pixel is decoded, so nothing is lost."""

from __future__ import annotations

import struct
import zlib

from dsclean.images.kinds import kind_of
from dsclean.images.metadata import ORIENTATION_TAG, jpeg_segments, tiff_tag, webp_exif
from dsclean.images.png import chunks


def without_orientation(data: bytes) -> bytes:
    new, kind = bytearray(data), kind_of(data)
    if kind == "jpeg":
        for marker, start, end in jpeg_segments(data):
            if marker == 0xE1 and data.startswith(b"Exif\0", start + 4):
                _reset(new, slice(start + 10, end))
    elif kind == "png":
        for name, start, whole in chunks(data):
            if name == b"eXIf":
                end = start + len(whole) - 4
                _reset(new, slice(start + 8, end))
                new[end : end + 4] = zlib.crc32(new[start + 4 : end]).to_bytes(4)
    elif kind == "webp":
        _reset(new, webp_exif(data))
    elif kind == "tiff":
        _reset(new, slice(0, len(data)))
    return bytes(new)


def _reset(data: bytearray, exif: slice) -> None:
    if tag := tiff_tag(bytes(data[exif]), ORIENTATION_TAG):
        struct.pack_into(tag.layout, data, exif.start + tag.position, 1)
