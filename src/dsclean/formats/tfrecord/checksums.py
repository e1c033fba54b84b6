"""The header of a TFRecord frame, and the checksum that the format uses."""

from __future__ import annotations

import struct

import google_crc32c

HEADER = struct.Struct("<QI")


def masked_crc(data: bytes) -> int:
    crc: int = google_crc32c.value(data)
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF


def length_in(header: bytes) -> int | None:
    """Return the payload's length, or None if the header is cut short or fails its checksum."""
    if len(header) < HEADER.size:
        return None
    length, checksum = HEADER.unpack(header)
    return length if checksum == masked_crc(header[:8]) else None
