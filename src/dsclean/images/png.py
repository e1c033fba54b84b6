"""Checks every checksum of a PNG, and that it has as much pixel data as its header says."""

from __future__ import annotations

import struct
import zlib
from collections.abc import Iterator
from typing import NamedTuple

from dsclean.images.kinds import PNG_SIGNATURE, DamagedImageError
from dsclean.model.causes import Cause

_SAMPLES = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}  # by colour type
# (first column, first row, column step, row step) of each interlace pass
_PASSES = (
    (0, 0, 8, 8),
    (4, 0, 8, 8),
    (0, 4, 4, 8),
    (2, 0, 4, 4),
    (0, 2, 2, 4),
    (1, 0, 2, 2),
    (0, 1, 1, 2),
)
_STEP = 1 << 20
_MOST_INFLATED = 32 << 20  # bytes to hold at once
_PALETTE = 3  # a colour type


class Rows(NamedTuple):
    data: bytes  # each row is the number of its filter, and then the filtered samples
    width: int
    height: int
    samples: int  # in a pixel


class Chunk(NamedTuple):
    name: bytes
    position: int
    whole: memoryview  # with its length, name and checksum

    @property
    def content(self) -> memoryview:
        return self.whole[8:-4]


def verify_png(data: bytes) -> None:
    for _ in _checked_rows(data):
        pass


def verify_and_inflate_png(data: bytes) -> Rows | None:
    """As `verify_png`. If the PNG is of a usual kind, return its rows, to spare a full decode."""
    is_small = _pixel_bytes(data) <= _MOST_INFLATED
    width, height, bits, colour, _, _, interlaced = struct.unpack_from(">IIBBBBB", data, 16)
    if is_small and bits == 8 and colour != _PALETTE and not interlaced:
        return Rows(b"".join(_checked_rows(data)), width, height, _SAMPLES[colour])
    verify_png(data)
    return None


def _checked_rows(data: bytes) -> Iterator[bytes]:
    """Yield the inflated pixel data in pieces, and raise at any damage."""
    expected, found = _pixel_bytes(data), 0
    # Each row starts with its filter. The rows of an interlaced image differ in length.
    stride = 0 if data[28] else expected // int.from_bytes(data[20:24])
    inflater = zlib.decompressobj()
    try:
        for chunk in _pixel_chunks(data):
            for start in range(0, len(chunk), _STEP):
                pending: bytes | memoryview = chunk[start : start + _STEP]
                while pending and found <= expected and not inflater.eof:
                    rows = inflater.decompress(pending, _STEP)
                    if stride and max(rows[-found % stride :: stride], default=0) > 4:
                        raise DamagedImageError("is damaged: a row has an unknown PNG filter")
                    found += len(rows)
                    pending = inflater.unconsumed_tail
                    yield rows
        if found <= expected:
            found += len(rows := inflater.flush())
            yield rows
    except zlib.error:
        raise DamagedImageError("is damaged: its PNG pixel data does not inflate") from None
    if found != expected:
        amount = "less" if found < expected else "more"
        raise DamagedImageError(f"is damaged: it holds {amount} pixel data than its header says")


def chunks(data: bytes) -> Iterator[Chunk]:
    """Yield the chunks up to and with the last one, and check no checksum."""
    view, position = memoryview(data), len(PNG_SIGNATURE)
    while position + 12 <= len(data):
        length, name = struct.unpack_from(">I4s", data, position)
        if (end := position + 12 + length) > len(data):
            break
        yield Chunk(name, position, view[position:end])
        if name == b"IEND":
            return
        position = end
    raise DamagedImageError("is truncated: the PNG data ends early", Cause.IMAGE_TRUNCATED)


def _pixel_chunks(data: bytes) -> Iterator[memoryview]:
    for name, position, whole in chunks(data):
        if zlib.crc32(whole[4:-4]) != int.from_bytes(whole[-4:]):
            raise DamagedImageError(f"is damaged: a PNG checksum fails at byte {position:,}")
        if name == b"IDAT":
            yield whole[8:-4]


def _pixel_bytes(data: bytes) -> int:
    width, height, bits, colour, _, _, interlaced = struct.unpack_from(">IIBBBBB", data, 16)
    if colour not in _SAMPLES or bits not in (1, 2, 4, 8, 16):
        raise DamagedImageError("is damaged in its PNG header")
    total = 0
    for column, row, across, down in _PASSES if interlaced else ((0, 0, 1, 1),):
        columns, rows = len(range(column, width, across)), len(range(row, height, down))
        if columns:
            total += rows * (1 + (columns * bits * _SAMPLES[colour] + 7) // 8)
    return total
