"""Removes the zeros that some cameras write between a JPEG's pixel data and the next marker.

Pixel data can end in zeros too, and so can damage. So this module only suggests versions of the
file without the padding, and a strict decode must accept one of them. Bytes other than zeros and
0xFF are never removed, because they mean that the decoder lost its position.
"""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterator
from math import ceil
from typing import NamedTuple

from dsclean.images.metadata import FRAME_MARKERS, START_OF_SCAN, jpeg_segments
from dsclean.text.patterns import pattern

END = b"\xff\xd9"
SEQUENTIAL_FRAMES = (0xC0, 0xC1)

_MARKER = pattern(rb"\xff[^\0\xff]")
_QUANTISATION_TABLES, _HUFFMAN_TABLES, _RESTART_INTERVAL = 0xDB, 0xC4, 0xDD
_LONGEST_SIDE = 65_500  # libjpeg's limit
_OWN_ZEROS = (0, 1, 2)  # zeros that pixel data may end in; more could be data that was overwritten


class _Interval(NamedTuple):
    """The bytes from one marker to the next."""

    data: bytes  # without the zeros at its end
    zeros: int
    closing: bytes  # the marker after it, with that marker's segment

    @property
    def ends_in_restart(self) -> bool:
        return 0xD0 <= self.closing[1] <= 0xD7


def without_padding(jpeg: bytes, decodes: Callable[[bytes], bool]) -> Iterator[bytes]:
    """Yield versions of `jpeg` that have fewer zeros before their markers."""
    start = max(end for _, _, end in jpeg_segments(jpeg))
    intervals = list(_intervals(jpeg, start))
    if not intervals or intervals[-1].closing != END or not _has_every_scan(jpeg, intervals):
        return
    *inner, last = intervals
    tried = {(tuple(each.zeros for each in inner), last.zeros)}
    for kept in _zeros_to_keep(jpeg, inner, decodes):
        parts = (each.data + bytes(n) + each.closing for each, n in zip(inner, kept, strict=True))
        body = b"".join([jpeg[:start], *parts, last.data])
        as_before = [last.zeros - inner[-1].zeros + kept[-1]] if inner else []
        for zeros in (*as_before, *_OWN_ZEROS):
            if 0 <= zeros <= last.zeros and (kept, zeros) not in tried:
                tried.add((kept, zeros))
                yield body + bytes(zeros) + END


def _intervals(jpeg: bytes, position: int) -> Iterator[_Interval]:
    while marker := _MARKER.search(jpeg, position):
        end = marker.end()
        if not 0xD0 <= marker[0][1] <= 0xD9:  # only restart and end markers have no segment
            end += int.from_bytes(jpeg[end : end + 2])
        padded = jpeg[position : marker.start()].rstrip(b"\xff")  # the standard allows this fill
        data = padded.rstrip(b"\0")
        if data.endswith(b"\xff"):  # in pixel data, a zero always follows 0xFF
            data += b"\0"
        yield _Interval(data, len(padded) - len(data), jpeg[marker.start() : end])
        if marker[0] == END:
            return
        position = end


def _has_every_scan(jpeg: bytes, intervals: list[_Interval]) -> bool:
    """Zeros in the place of the last scans of a progressive image would look like padding."""
    components, scans = 0, [each.closing for each in intervals if each.closing[1] == START_OF_SCAN]
    for marker, start, end in jpeg_segments(jpeg):
        if marker in FRAME_MARKERS:
            components = (end - start - 10) // 3
        elif marker == START_OF_SCAN:
            scans.append(jpeg[start:end])
    # A scan's header ends with its first and last coefficient, and the lowest bit that it holds.
    finishing = (scan for scan in scans if len(scan) >= 10 and scan[-1] & 15 == 0)
    return sum(scan[4] * (scan[-2] - scan[-3] + 1) for scan in finishing) >= 64 * components


def _zeros_to_keep(
    jpeg: bytes, intervals: list[_Interval], decodes: Callable[[bytes], bool]
) -> Iterator[tuple[int, ...]]:
    """Yield guesses of how many zeros at the end of each interval are pixel data."""
    found = tuple(each.zeros for each in intervals)
    restarts = [each.zeros for each in intervals if each.ends_in_restart]
    if padding := min(restarts, default=0):  # the same amount before every restart marker
        yield tuple(each.zeros - padding * each.ends_in_restart for each in intervals)
        yield tuple(max(0, zeros - padding) for zeros in found)  # and before the other markers
    yield found  # padding before the end marker only
    yield (0,) * len(found)
    if any(restarts) and (header := _header_of_one_interval(jpeg)):
        needed = tuple(_zeros_needed(header, each, decodes) for each in intervals)
        # If no interval is complete without its zeros, nothing shows that the camera pads.
        if any(zeros and not own for zeros, own in zip(found, needed, strict=True)):
            yield needed


def _zeros_needed(header: bytes, interval: _Interval, decodes: Callable[[bytes], bool]) -> int:
    """Decode the interval as an image of its own, to find where its pixel data ends."""
    fewer = (zeros for zeros in _OWN_ZEROS if zeros < interval.zeros)
    enough = (zeros for zeros in fewer if decodes(header + interval.data + bytes(zeros) + END))
    return next(enough, interval.zeros)


def _header_of_one_interval(jpeg: bytes) -> bytes | None:
    """Return the header of an image as large as one restart interval. None if it is progressive."""
    segments = [(marker, jpeg[start:end]) for marker, start, end in jpeg_segments(jpeg)]
    by_marker = dict(segments)
    frame = next((by_marker[m] for m in SEQUENTIAL_FRAMES if m in by_marker), None)
    units = int.from_bytes(by_marker.get(_RESTART_INTERVAL, b"")[4:6])
    if frame is None or not units or not (sampling := frame[11::3]):
        return None
    across, down = max(n >> 4 for n in sampling), max(n & 15 for n in sampling)
    if len(sampling) == 1:
        across = down = 1
    fewest_rows = ceil(units * 8 * max(across, 1) / _LONGEST_SIDE)
    rows = next(n for n in range(fewest_rows, units + 1) if units % n == 0)
    height, width = rows * 8 * down, units // rows * 8 * across
    if height > _LONGEST_SIDE:
        return None
    tables = (part for m, part in segments if m in (_QUANTISATION_TABLES, _HUFFMAN_TABLES))
    resized = frame[:5] + struct.pack(">HH", height, width) + frame[9:]
    return b"".join([jpeg[:2], *tables, resized, by_marker[START_OF_SCAN]])
