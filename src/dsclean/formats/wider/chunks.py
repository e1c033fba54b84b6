"""Streams an annotation file as runs of whole entries, without parsing them."""

from __future__ import annotations

import codecs
from collections.abc import Iterator
from typing import NamedTuple

from dsclean import limits
from dsclean.errors import LimitError
from dsclean.formats.shared.text_files import utf8_blocks
from dsclean.formats.wider.grammar import Dialect
from dsclean.model.splits import is_evaluation, splits_of
from dsclean.storage import Store, paths
from dsclean.text.encodings import Encoding, count_line_ends
from dsclean.text.patterns import pattern

ENTRY_CHARACTERS = 16 * limits.MIB
_BLOCK = limits.MIB
_PATH_END = pattern(rf"{paths.IMAGE_ENDING}[ \t]*+[\r\n]")
_HEADER = pattern(r"[\r\n]#")


class Index(NamedTuple):
    """An annotation file, and all that is needed to read any part of it."""

    path: str
    dialect: Dialect
    images: str
    prefix: str  # the part of absolute names that stands for `images`
    encoding: Encoding = Encoding()

    @property
    def reader(self) -> str:
        """The kind of training loader that would read this file. It is the variant of faults."""
        if self.dialect.kind in ("counted", "uncounted"):
            return "official"
        is_trained_on = not any(map(is_evaluation, splits_of(self.path)))
        return "headed" if self.dialect.kind == "headed" and is_trained_on else ""


class Files(NamedTuple):
    indexes: list[Index]
    lists: list[Index]  # that repeat the names of an index, and lose those that it loses


class Chunk(NamedTuple):
    line: int  # the number of its first line
    text: str
    is_last: bool = False


def chunks_of(store: Store, index: Index, size: int = _BLOCK) -> Iterator[Chunk]:
    """Yield the file's text in chunks of about `size` characters."""
    line, pending = 1, ""
    for block in codecs.iterdecode(utf8_blocks(store, index.path, index.encoding), "utf-8"):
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
        yield Chunk(line, pending, is_last=True)


def _next_entry(pending: str, start: int, at: int, dialect: Dialect) -> int | None:
    """Return the start of an entry that is after `start`, and whose first line ends after `at`."""
    if dialect.has_headers:
        header = _HEADER.search(pending, at)
        return header.start() + 1 if header else None
    for path in _PATH_END.finditer(pending, at):
        end = path.start()
        if cut := max(pending.rfind("\n", start, end), pending.rfind("\r", start, end)) + 1:
            return cut
    return None
