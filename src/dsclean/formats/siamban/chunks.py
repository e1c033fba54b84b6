"""Streams an index as chunks that each begin with a video, without parsing it.

A pattern finds the start of each video. So an index of any size takes little memory, and damage
affects only the text up to the next video.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from dsclean import limits
from dsclean.errors import LimitError
from dsclean.formats.shared import json_spans
from dsclean.formats.shared.text_files import detect_encoding, encoding_fault, utf8_blocks
from dsclean.model.faults import Fault
from dsclean.model.settings import Settings
from dsclean.storage import Store
from dsclean.text.encodings import Encoding
from dsclean.text.patterns import pattern

VIDEO_BYTES = 256 * limits.MIB
BACKSLASH = rb"\\"  # as JSON writes one
_BLOCK = limits.MIB
_LONGEST_START = 1 << 16
_KEY = rb'"(?<!\\")([^"\\]*+(?:\\.[^"\\]*+)*+)"\s*+:\s*+'
# Members that are not frames may come first in a track.
_NOTES = rb'(?:"[^"\d][^"]*+"\s*+:\s*+[\[{][^][{}]*+[]}]\s*+,\s*+)*+'
# A key that starts with a colon is really the text between two keys, read from a closing quote.
_FIRST_KEY = _KEY.replace(b'"', rb'"(?!\s*+:)', 1)
VIDEO_START = pattern(_FIRST_KEY + rb"\{\s*+" + _KEY + rb"\{\s*+" + _NOTES + rb'"\d++"\s*+:\s*+\[')


class Index(NamedTuple):
    path: str
    crops: str  # the folder that its videos are in
    companions: tuple[str, ...] = (".z.jpg",)  # endings of the files that leave with a crop
    encoding: Encoding = Encoding()
    has_crops: bool = True  # False if one finding already says that all of its crops are missing


class Chunk(NamedTuple):
    """UTF-8 text. Each chunk but the first starts at a video's key."""

    offset: int
    line: int
    text: bytes
    last: bool = False

    def part(self, start: int, end: int, line: int) -> Chunk:
        last = self.last and end == len(self.text)
        return Chunk(self.offset + start, line, self.text[start:end], last)


def with_encoding(store: Store, index: Index, settings: Settings) -> tuple[Index, list[Fault]]:
    decoded = detect_encoding(store, index.path, settings)
    # In broken JSON, bytes that are not text are damage, which is reported where it is.
    if decoded.is_plain or (not decoded.known and json_spans.first_error(decoded.text.encode())):
        return index, []
    if decoded.known:
        index = index._replace(encoding=decoded.saved_as)
    return index, [encoding_fault(decoded, index.path)]


def chunks_of(store: Store, index: Index, size: int = _BLOCK) -> Iterator[Chunk]:
    """Yield the file's text in chunks. Each has about `size` bytes, or one video."""
    offset, line, pending = 0, 1, bytearray()
    for block in utf8_blocks(store, index.path, index.encoding):
        searched = len(pending) - _LONGEST_START
        pending += block
        while video := VIDEO_START.search(pending, max(size, searched)):
            cut, searched = video.start(), 0
            chunk = bytes(pending[:cut])
            del pending[:cut]
            yield Chunk(offset, line, chunk)
            offset, line = offset + cut, line + _line_ends(chunk)
        if len(pending) > VIDEO_BYTES + size:
            raise LimitError(
                f"a video after byte {offset:,} is longer than the limit of {VIDEO_BYTES:,} bytes"
            )
    yield Chunk(offset, line, bytes(pending), True)


def videos_in(chunk: Chunk) -> Iterator[Chunk]:
    """Yield one chunk for each video. They are the same however the file was divided."""
    start, line = 0, chunk.line
    for video in VIDEO_START.finditer(chunk.text, 1):
        yield (part := chunk.part(start, video.start(), line))
        start, line = video.start(), line + _line_ends(part.text)
    yield chunk.part(start, len(chunk.text), line)


def _line_ends(data: bytes) -> int:
    end = b"\n" if b"\n" in data else b"\r"
    return data.count(end) if end in data else 0
