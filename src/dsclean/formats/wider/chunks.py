"""Streams an annotation file as runs of whole entries, without parsing them."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator
from typing import NamedTuple

from dsclean import limits, text
from dsclean.errors import LimitError
from dsclean.formats.textfiles import encoding_fault
from dsclean.formats.wider.grammar import IMAGE_ENDING, Dialect
from dsclean.model import Fault
from dsclean.settings import Settings
from dsclean.storage import Store
from dsclean.storage.store import require_within

ENTRY_CHARACTERS = 16 * limits.MIB
_BLOCK = limits.MIB
_PATH_END = re.compile(rf"{IMAGE_ENDING}[ \t]*+[\r\n]")
_HEADER = re.compile(r"[\r\n]#")


class Index(NamedTuple):
    """An annotation file, and all that is needed to read any part of it."""

    path: str
    dialect: Dialect
    images: str
    prefix: str  # the part of absolute names that stands for `images`
    encoding: str = "utf-8"
    bom: bytes = b""


class Chunk(NamedTuple):
    line: int  # the number of its first line
    text: str


def with_encoding(store: Store, index: Index, settings: Settings) -> tuple[Index, list[Fault]]:
    """Only a file that is not UTF-8 has to be held in memory to tell."""
    require_within(store.size(index.path), limits.TEXT_FILE_BYTES)
    head = store.head(index.path, 200)
    if b"\0" not in head and _is_utf8(store, index):
        decoded = text.Decoded("", bom=head[:3] if head.startswith(codecs.BOM_UTF8) else b"")
    else:
        decoded = text.decode(store.read(index.path, limits.TEXT_FILE_BYTES), settings.encoding)
    faults = [] if decoded.is_plain else [encoding_fault(decoded, index.path)]
    return index._replace(encoding=decoded.encoding, bom=decoded.bom), faults


def _is_utf8(store: Store, index: Index) -> bool:
    try:
        for _ in _blocks(store, index):
            pass
    except UnicodeError:
        return False
    return True


def _blocks(store: Store, index: Index) -> Iterator[str]:
    decoder = codecs.getincrementaldecoder(index.encoding)()
    with store.open(index.path) as file:
        file.seek(len(index.bom))
        while block := file.read(_BLOCK):
            yield decoder.decode(block)
    yield decoder.decode(b"", True)


def chunks_of(store: Store, index: Index, size: int = _BLOCK) -> Iterator[Chunk]:
    """Each has about `size` characters. Joined, they are the file's text."""
    line, pending = 1, ""
    for block in _blocks(store, index):
        pending, start = pending + block, 0
        while cut := _next_entry(pending, start, start + size, index.dialect):
            yield Chunk(line, piece := pending[start:cut])
            line, start = line + count_line_ends(piece), cut
        pending = pending[start:]
        if len(pending) > size + ENTRY_CHARACTERS:
            raise LimitError(
                f"an entry after line {line:,} is longer than the limit of "
                f"{ENTRY_CHARACTERS:,} characters"
            )
    if pending:
        yield Chunk(line, pending)


def _next_entry(pending: str, start: int, at: int, dialect: Dialect) -> int | None:
    """Where an entry begins that comes after `start`, and whose first line ends after `at`."""
    if dialect.has_headers:
        header = _HEADER.search(pending, at)
        return header.start() + 1 if header else None
    for path in _PATH_END.finditer(pending, at):
        end = path.start()
        if cut := max(pending.rfind("\n", start, end), pending.rfind("\r", start, end)) + 1:
            return cut
    return None


def count_line_ends(piece: str) -> int:
    if "\r" not in piece:
        return piece.count("\n")
    return piece.count("\n") + piece.count("\r") - piece.count("\r\n")
