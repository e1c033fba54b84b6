"""Streams an index as pieces that each begin with a video, without parsing it.

A video's start is known by its look alone, so an index of any size takes little memory, and
damage ends at the next video.
"""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator
from typing import NamedTuple

from dsclean import limits, text
from dsclean.errors import LimitError
from dsclean.formats import jsonspans
from dsclean.formats.textfiles import encoding_fault
from dsclean.model import Fault
from dsclean.settings import Settings
from dsclean.storage import Store

VIDEO_BYTES = 256 * limits.MIB
BACKSLASH = rb"\\"  # as JSON writes one
_BLOCK = limits.MIB
_LONGEST_START = 1 << 16
_KEY = rb'"(?<!\\")([^"\\]*+(?:\\.[^"\\]*+)*+)"\s*+:\s*+'
# Members that are no frames may come first in a track.
_NOTES = rb'(?:"[^"\d][^"]*+"\s*+:\s*+[\[{][^][{}]*+[]}]\s*+,\s*+)*+'
VIDEO_START = re.compile(_KEY + rb"\{\s*+" + _KEY + rb"\{\s*+" + _NOTES + rb'"\d++"\s*+:\s*+\[')


class Index(NamedTuple):
    path: str
    crops: str  # the folder that its videos are in
    companions: tuple[str, ...] = (".z.jpg",)  # endings of the files that leave with a crop
    encoding: str = "utf-8"
    bom: bytes = b""


class Piece(NamedTuple):
    """UTF-8 text. Each piece but the first starts at a video's key."""

    offset: int
    line: int
    text: bytes
    last: bool = False

    def part(self, start: int, end: int, line: int) -> Piece:
        last = self.last and end == len(self.text)
        return Piece(self.offset + start, line, self.text[start:end], last)


def with_encoding(store: Store, index: Index, settings: Settings) -> tuple[Index, list[Fault]]:
    head = store.head(index.path, 200)
    decoded = text.Decoded("", bom=codecs.BOM_UTF8 if head.startswith(codecs.BOM_UTF8) else b"")
    # Zeros further on are what a crash leaves, but at the very start they mean UTF-16.
    if b"\0" in head[:4] or not _is_utf8(store, index):
        decoded = text.decode(store.read(index.path, limits.TEXT_FILE_BYTES), settings.encoding)
    if decoded.is_plain:
        return index, []
    if not decoded.certain:
        # In broken JSON, bytes that are no text are damage, which is reported where it lies.
        whole = _is_json(decoded.text.encode())
        return index, [encoding_fault(decoded, index.path)] if whole else []
    fault = encoding_fault(decoded, index.path)
    if decoded.encoding == "utf-8":
        fault.message = "the file starts with a byte order mark, which the loader refuses"
        fault.severity = None
    return index._replace(encoding=decoded.encoding, bom=decoded.bom), [fault]


def _is_json(data: bytes) -> bool:
    try:
        jsonspans.require_end(data, jsonspans.value_end(data, jsonspans.root(data)))
    except jsonspans.JsonError:
        return False
    return True


def _is_utf8(store: Store, index: Index) -> bool:
    decoder = codecs.getincrementaldecoder("utf-8")()
    try:
        for block in blocks(store, index):
            decoder.decode(block)
    except UnicodeError:
        return False
    return True


def blocks(store: Store, index: Index) -> Iterator[bytes]:
    with store.open(index.path) as file:
        file.seek(len(index.bom))
        raw = iter(lambda: file.read(_BLOCK), b"")
        if index.encoding == "utf-8":
            yield from raw
        else:
            yield from map(str.encode, codecs.iterdecode(raw, index.encoding))


def pieces_of(store: Store, index: Index, size: int = _BLOCK) -> Iterator[Piece]:
    """Each has about `size` bytes, or one video. Joined, they are the file's text."""
    offset, line, pending = 0, 1, bytearray()
    for block in blocks(store, index):
        searched = len(pending) - _LONGEST_START
        pending += block
        while video := VIDEO_START.search(pending, max(size, searched)):
            cut, searched = video.start(), 0
            piece = bytes(pending[:cut])
            del pending[:cut]
            yield Piece(offset, line, piece)
            offset, line = offset + cut, line + _line_ends(piece)
        if len(pending) > VIDEO_BYTES + size:
            raise LimitError(
                f"a video after byte {offset:,} is longer than the limit of {VIDEO_BYTES:,} bytes"
            )
    yield Piece(offset, line, bytes(pending), True)


def videos_in(piece: Piece) -> Iterator[Piece]:
    """The smallest pieces, which are the same however the file was divided."""
    start, line = 0, piece.line
    for video in VIDEO_START.finditer(piece.text, 1):
        yield (part := piece.part(start, video.start(), line))
        start, line = video.start(), line + _line_ends(part.text)
    yield piece.part(start, len(piece.text), line)


def _line_ends(data: bytes) -> int:
    return data.count(b"\n") or data.count(b"\r")
