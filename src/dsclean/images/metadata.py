"""Finds the segments of a JPEG, and the EXIF data and TIFF tags of an image."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from typing import NamedTuple

START_OF_SCAN = 0xDA
FRAME_MARKERS = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
LOSSLESS_FRAMES = (0xC3, 0xC7, 0xCB, 0xCF)
ORIENTATION_TAG = 0x0112
_NO_SEGMENT = frozenset([0, 1, 0xFF, *range(0xD0, 0xDA)])  # no length follows these markers


class Tag(NamedTuple):
    value: int
    position: int  # of the value
    layout: str  # for `struct`


def jpeg_segments(data: bytes) -> Iterator[tuple[int, int, int]]:
    """Yield (marker, start, end) of each segment up to the first scan. Skip bytes between them."""
    position, size = 2, len(data)
    while 0 <= (position := data.find(b"\xff", position)) <= size - 4:
        marker = data[position + 1]
        if marker in _NO_SEGMENT:
            position += 1
            continue
        length = data[position + 2] << 8 | data[position + 3]
        end = position + 2 + (length if length > 2 else 2)
        if end > size:
            return
        yield marker, position, end
        if marker == START_OF_SCAN:
            return
        position = end


def lossless_components(data: bytes) -> int:
    """Return the number of channels of a lossless JPEG, and 0 for any other JPEG.

    libjpeg decodes a lossless one only at full size, and in the colours in which it is stored.
    Asked for a smaller size, it writes past the end of its buffer.
    """
    for marker, start, end in jpeg_segments(data):
        if marker in FRAME_MARKERS:
            return data[start + 9] if marker in LOSSLESS_FRAMES and end - start >= 10 else 0
    return 0


def webp_exif(data: bytes) -> slice:
    """Return where a WebP's EXIF data is. The slice is empty if it has none."""
    position = 12
    while position + 8 <= len(data):
        name, length = struct.unpack_from("<4sI", data, position)
        start = position + 8
        if name == b"EXIF":
            return slice(start + 6 * data.startswith(b"Exif\0", start), start + length)
        position = start + length + length % 2
    return slice(0, 0)


def tiff_tag(tiff: bytes, wanted: int) -> Tag | None:
    """Find a tag with one whole number in the first directory."""
    return next(tiff_tags(tiff, wanted), None)


def tiff_tags(tiff: bytes, wanted: int) -> Iterator[Tag]:
    """As `tiff_tag`, for a tag that may be there several times."""
    order = "<" if tiff.startswith(b"II") else ">"
    is_big = b"+" in tiff[2:4]  # BigTIFF has wider offsets and counts
    offset, number, width = ("Q", "Q", 8) if is_big else ("I", "H", 4)
    try:
        (directory,) = struct.unpack_from(order + offset, tiff, width)
        (entries,) = struct.unpack_from(order + number, tiff, directory)
        first, step = directory + struct.calcsize(order + number), 4 + 2 * width
        for entry in range(first, first + step * entries, step):
            tag, field_type = struct.unpack_from(order + "HH", tiff, entry)
            if tag == wanted:
                layout, position = order + "HI"[field_type == 4], entry + 4 + width
                yield Tag(struct.unpack_from(layout, tiff, position)[0], position, layout)
    except (struct.error, OverflowError):
        return
