"""TFRecord framing: a length, its checksum, the payload, and its checksum."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from math import inf
from typing import BinaryIO, NamedTuple

from dsclean import limits
from dsclean.formats.tfrecord.checksums import HEADER, length_in, masked_crc
from dsclean.formats.tfrecord.streams import Stream
from dsclean.model.causes import Cause
from dsclean.text.patterns import pattern

RECORD_BYTES = 256 * limits.MIB

_FOOTER = struct.Struct("<I")
_OVERHEAD = HEADER.size + _FOOTER.size
_SEARCH_BYTES = 64 << 10
_BLANK = bytes(_SEARCH_BYTES)
# The upper half of any length within the limit, before a checksum that is not blank.
_UPPER_HALF = pattern(rb"\0(?=\0\0\0(?!\0\0\0\0))")


class Frame(NamedTuple):
    """One record's place in a shard. A damaged part counts as one record."""

    offset: int
    size: int
    payload: bytes | None  # None if it is damaged
    trouble: str = ""
    cause: Cause = Cause.RECORD_DAMAGED


def framed(payload: bytes) -> tuple[bytes, bytes, bytes]:
    header = HEADER.pack(len(payload), masked_crc(len(payload).to_bytes(8, "little")))
    return header, payload, _FOOTER.pack(masked_crc(payload))


def read_frames(stream: Stream, stop: float = inf) -> Iterator[Frame]:
    """Yield the frames that begin before `stop`. Each depends only on where the last one ended."""
    break_is_reported = False
    while (start := stream.offset) < stop and (header := stream.read(HEADER.size)):
        length = length_in(header)
        if length is None or length > RECORD_BYTES:
            stream.take_back(header[1:])
            _skip_to_intact_frame(stream)
        else:
            payload, footer = stream.read(length), stream.read(_FOOTER.size)
            if footer == _FOOTER.pack(masked_crc(payload)) and len(payload) == length:
                yield Frame(start, length + _OVERHEAD, payload)
                continue
            if len(footer) < _FOOTER.size or not _is_at_boundary(stream):
                # Bytes may have been lost, and then the next record begins inside this one.
                stream.take_back(payload + footer)
                _skip_to_intact_frame(stream)
        frame = _damage(stream, start, length)
        if stream.broken and not stream.peek(1):
            frame, break_is_reported = _break(stream, start), True
        yield frame
    if stream.broken and not break_is_reported:
        yield _break(stream, stream.offset)


def frame_offsets(file: BinaryIO, size: int) -> Iterator[int]:
    """Yield the offset of each frame of a plain shard. Away from damage, read only headers."""

    def length_at(offset: int) -> int | None:
        file.seek(offset)
        return length_in(file.read(HEADER.size))

    offset, length = 0, length_at(0)
    while offset < size:
        yield offset
        if length is not None and length <= RECORD_BYTES:
            end = offset + length + _OVERHEAD
            if (length := length_at(end)) is not None or end == size:
                offset = end
                continue
        frame = next(read_frames(Stream(file, size, offset)), None)
        offset = offset + frame.size if frame else size
        length = length_at(offset)


def _is_at_boundary(stream: Stream) -> bool:
    header = stream.peek(HEADER.size)
    return not header or length_in(header) is not None


def _skip_to_intact_frame(stream: Stream) -> None:
    """Move to the next frame whose two checksums are right, or to the end."""
    while chunk := stream.read(_SEARCH_BYTES):
        if found := _first_header(chunk):
            at, length = found
            stream.take_back(chunk[at:])
            data = stream.read(length + _OVERHEAD)
            footer = _FOOTER.pack(masked_crc(data[HEADER.size : HEADER.size + length]))
            intact = data[HEADER.size + length :] == footer
            stream.take_back(data if intact else data[1:])
            if intact:
                return
        elif len(chunk) == _SEARCH_BYTES:
            stream.take_back(chunk[1 - HEADER.size :])  # a header may span two chunks


def _first_header(chunk: bytes) -> tuple[int, int] | None:
    if chunk == _BLANK:
        return None
    for match in _UPPER_HALF.finditer(chunk, 4):
        at = match.start() - 4
        length = length_in(chunk[at : at + HEADER.size])
        if length is not None and length <= RECORD_BYTES:
            return at, length
    return None


def _where(stream: Stream, offset: int) -> str:
    return f"byte {offset:,}" + (" of the decompressed data" if stream.compression else "")


def _break(stream: Stream, start: int) -> Frame:
    trouble = f"the records from {_where(stream, start)} on are lost: {stream.broken}"
    return Frame(start, stream.offset - start, None, trouble)


def _damage(stream: Stream, start: int, length: int | None) -> Frame:
    size, at_end = stream.offset - start, not stream.peek(1)
    record = f"the record at {_where(stream, start)}"
    skipped = f"{size:,} bytes are skipped to " + (
        "the end of the file" if at_end else "the next intact record"
    )
    if length is None and size < HEADER.size and at_end:
        trouble = f"{record} is cut short: the file ends inside its header"
    elif length is None:
        trouble = f"{record} has a length that fails its checksum, so {skipped}"
    elif size == length + _OVERHEAD and length > RECORD_BYTES:
        trouble = f"{record} has {length:,} bytes, past the limit of {RECORD_BYTES:,}"
        return Frame(start, size, None, trouble, Cause.LIMIT_EXCEEDED)
    elif size == length + _OVERHEAD:
        trouble = f"{record} fails its checksum"
    elif size < length + _OVERHEAD:
        what = "the file ends" if at_end else "the next record begins"
        trouble = (
            f"{record} is cut short: {what} after {size:,} of its {length + _OVERHEAD:,} bytes"
        )
    else:
        trouble = f"{record} is damaged, so {skipped}"
    return Frame(start, size, None, trouble)
