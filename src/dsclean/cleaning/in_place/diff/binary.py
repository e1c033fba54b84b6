"""git's binary patch: instructions that copy parts of the old file and insert new bytes."""

from __future__ import annotations

import base64
import string
import zlib
from collections.abc import Iterator
from mmap import mmap

Content = bytes | mmap

_KEY = 32  # bytes that must be equal before a copy is tried
_MOST_KEYS = 1 << 17
_MOST_INSERTED, _MOST_COPIED, _LAST_OFFSET = 0x7F, 0xFFFFFF, 0xFFFFFFFF  # by one instruction
_LINE_LENGTHS = (string.ascii_uppercase + string.ascii_lowercase).encode()  # 1 to 52 bytes


def binary_patch(old: Content, new: Content) -> Iterator[bytes]:
    packer, packed, size = zlib.compressobj(), bytearray(), 0
    for instruction in _delta(old, new) if len(old) and len(new) else [new[:]]:
        packed += packer.compress(instruction)
        size += len(instruction)
    packed += packer.flush()
    yield b"GIT binary patch\n"
    yield b"%b %d\n" % (b"delta" if len(old) and len(new) else b"literal", size)
    for start in range(0, len(packed), len(_LINE_LENGTHS)):
        part = packed[start : start + len(_LINE_LENGTHS)]
        yield b"%c%b\n" % (_LINE_LENGTHS[len(part) - 1], base64.b85encode(part, pad=True))
    yield b"\n"


def _delta(old: Content, new: Content) -> Iterator[bytes]:
    yield _number(len(old)) + _number(len(new))
    done = 0
    for start, offset, length in [*_shared_parts(old, new), (len(new), 0, 0)]:
        for at in range(done, start, _MOST_INSERTED):
            inserted = new[at : min(start, at + _MOST_INSERTED)]
            yield bytes([len(inserted)]) + inserted
        for at in range(0, length, _MOST_COPIED):
            copied = min(length - at, _MOST_COPIED)
            yield b"\xff" + (offset + at).to_bytes(4, "little") + copied.to_bytes(3, "little")
        done = start + length


def _shared_parts(old: Content, new: Content) -> Iterator[tuple[int, int, int]]:
    """Yield the start in `new`, the start in `old` and the length of parts that both have."""
    end = min(len(old), _LAST_OFFSET)
    gap = max(_KEY, end // _MOST_KEYS)
    offsets = {old[at : at + _KEY]: at for at in reversed(range(0, end - _KEY, gap))}
    done = at = misses = 0
    while at < len(new):
        if (offset := offsets.get(new[at : at + _KEY])) is None:
            # Where nothing matches, as in a compressed file, look at less and less of it.
            misses += 1
            at += 1 if misses % (2 * gap) else 1 + (at - done) // 2
            continue
        back = _equal_length(old, offset, new, at, min(offset, at - done), -1)
        ahead = _equal_length(old, offset, new, at, min(end - offset, len(new) - at), 1)
        yield at - back, offset - back, back + ahead
        done = at = at + ahead
        misses = 0


def _equal_length(old: Content, i: int, new: Content, j: int, most: int, way: int) -> int:
    """Count the equal bytes after `i` and `j`, or before them if `way` is -1."""
    length, size = 0, _KEY
    while size := min(size, most - length):
        start = length if way > 0 else -length - size
        if old[i + start : i + start + size] == new[j + start : j + start + size]:
            length, size = length + size, min(2 * size, _MOST_COPIED)
        else:
            most = length + size - 1
            size //= 2
    return length


def _number(value: int) -> bytes:
    """Write seven bits in each byte, lowest first. The top bit says that more follow."""
    written = bytearray()
    while value > 0x7F:
        written.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes([*written, value])
