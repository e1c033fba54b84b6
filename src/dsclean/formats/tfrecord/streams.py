"""A shard's bytes, plain or decompressed, as a stream that can take bytes back."""

from __future__ import annotations

import zlib
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from dsclean import limits
from dsclean.errors import LimitError

# A compressed shard may expand to the larger of these two.
EXPANDED_BYTES = limits.GIB
EXPANDED_TIMES = 200

_WINDOW_BITS = {"GZIP": 31, "ZLIB": 15}
_GZIP_MAGIC = b"\x1f\x8b\x08"
_INPUT_BYTES = 64 << 10  # deflate can make a thousand times as much of it


def compression_of(head: bytes) -> str:
    """Return "GZIP" or "ZLIB", or "" if the file is not compressed."""
    if head.startswith(_GZIP_MAGIC):
        from dsclean.formats.tfrecord.checksums import length_in

        # The length of a first record of 559,903 bytes begins like GZIP.
        return "GZIP" if length_in(head[:12]) is None else ""
    if len(head) < 2 or head[0] & 0x8F != 8 or int.from_bytes(head[:2]) % 31:
        return ""
    return "" if head[4:8] == bytes(4) else "ZLIB"


def expanded_start(head: bytes, size: int) -> bytes:
    """Return the first bytes after decompression, or no bytes if that fails."""
    if not (compression := compression_of(head)):
        return head[:size]
    try:
        return zlib.decompressobj(_WINDOW_BITS[compression]).decompress(head, size)
    except zlib.error:
        return b""


def compressed(chunks: Iterable[bytes], compression: str) -> Iterator[bytes]:
    if not compression:
        yield from chunks
        return
    compressor = zlib.compressobj(wbits=_WINDOW_BITS[compression])
    yield from map(compressor.compress, chunks)
    yield compressor.flush()


class Stream:
    """Reads a shard that is not compressed."""

    compression = ""
    broken = ""  # why decompression stopped early, once it has
    flaw = ""  # what is wrong with a compressed stream that gave all of its bytes

    def __init__(self, file: BinaryIO, size: int, offset: int = 0) -> None:
        self._file, self._size, self.offset = file, size, offset
        file.seek(offset)

    def read(self, size: int) -> bytes:
        # Python allocates what is asked for, however little the file holds.
        data = self._file.read(max(0, min(size, self._size - self.offset)))
        self.offset += len(data)
        return data

    def take_back(self, data: bytes) -> None:
        """Undo the reading of `data`, which must be the bytes that were read last."""
        self.offset -= len(data)
        self._file.seek(self.offset)

    def peek(self, size: int) -> bytes:
        data = self.read(size)
        self.take_back(data)
        return data


class _Expanded(Stream):
    """Reads a compressed shard. Its offsets count decompressed bytes."""

    def __init__(self, file: BinaryIO, size: int, compression: str) -> None:
        super().__init__(file, size)
        self.compression = compression
        self._chunks = self._expand()
        self._chunk, self._at = memoryview(b""), 0
        self._most = max(EXPANDED_BYTES, EXPANDED_TIMES * size)

    def read(self, size: int) -> bytes:
        parts, wanted = [], size
        while True:
            parts.append(part := self._chunk[self._at : self._at + wanted])
            self._at, wanted = self._at + len(part), wanted - len(part)
            if not wanted or (chunk := next(self._chunks, None)) is None:
                break
            self._chunk, self._at = memoryview(chunk), 0
        data = b"".join(parts)
        self.offset += len(data)
        if self.offset > self._most:
            raise LimitError(f"it expands to more than the limit of {self._most:,} bytes")
        return data

    def take_back(self, data: bytes) -> None:
        self.offset -= len(data)
        if len(data) <= self._at:
            self._at -= len(data)
        else:
            self._chunk, self._at = memoryview(data + self._chunk[self._at :]), 0

    def _expand(self) -> Iterator[bytes]:
        name, bits = self.compression, _WINDOW_BITS[self.compression]
        inflater, data, step = zlib.decompressobj(bits), b"", _INPUT_BYTES
        while data := data or self._file.read(step):
            if inflater.eof:
                data += self._file.read(len(_GZIP_MAGIC))
                if name != "GZIP" or not data.startswith(_GZIP_MAGIC):
                    extra = self._size - self._file.tell() + len(data)
                    self.flaw = f"{extra:,} stray bytes follow the end of the {name} stream"
                    return
                inflater = zlib.decompressobj(bits)  # GZIP files may be joined end to end
            before = inflater.copy()
            try:
                chunk = inflater.decompress(data, limits.MIB)
            except zlib.error as error:
                if len(data) > 1:
                    # A call that fails returns nothing, so near the damage take smaller steps.
                    self._file.seek(self._file.tell() - len(data))
                    inflater, data, step = before, b"", max(1, len(data) // 16)
                    continue
                self._note_failure(str(error))
                return
            data = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
            yield chunk
        if not inflater.eof:
            yield inflater.flush()
            self.broken = f"the {name} stream is cut short after {self._size:,} bytes"

    def _note_failure(self, reason: str) -> None:
        if reason.endswith(("data check", "length check")) and self._size - self._file.tell() < 8:
            self.flaw = f"the {self.compression} stream fails its closing checksum"
        else:
            self.broken = (
                f"the {self.compression} stream breaks at byte {self._file.tell() - 1:,} of "
                f"{self._size:,}, and no record after that can be recovered"
            )


def open_stream(file: BinaryIO, size: int) -> Stream:
    compression = compression_of(file.read(12))
    return _Expanded(file, size, compression) if compression else Stream(file, size)
