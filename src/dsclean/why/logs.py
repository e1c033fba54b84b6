"""Streams a training log of any size as windows of plain text.

A log is written by many programs at once, so no one encoding need fit all of it. Its bytes are
therefore searched as Latin-1, and only the few words that matter are decoded.
"""

from __future__ import annotations

import codecs
import gzip
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from io import BufferedIOBase, BufferedReader
from itertools import chain
from typing import NamedTuple, cast

from dsclean.errors import UsageError
from dsclean.text.encodings import decode
from dsclean.text.patterns import pattern

CHUNK_BYTES = 1 << 20
BEFORE, AFTER = 16384, 4096  # how much is known around any place in the log
_ESCAPE = pattern(rb"\x1b\[[0-9;?]{0,40}[A-Za-z]")
_LONGEST_ESCAPE = 44


class Window(NamedTuple):
    text: str
    offset: int  # of `text` in the whole log
    # A match that ends in start..end belongs to this window. The rest overlaps its neighbours.
    start: int
    end: int


def windows(log: str) -> Iterator[Window]:
    """Yield the log in overlapping windows. `log` is a path, or - for standard input."""
    kept, offset, start = "", 0, 0
    for chunk in _without_colours(_chunks(log)):
        kept += chunk.decode("latin-1")
        if len(kept) > start + AFTER + BEFORE:
            yield Window(kept, offset, start, len(kept) - AFTER)
            offset += len(kept) - AFTER - BEFORE
            kept, start = kept[-AFTER - BEFORE :], BEFORE
    yield Window(kept, offset, start, len(kept))


def readable(piece: str, encoding: str | None = None) -> str:
    """Decode a piece of a window from the encoding that it was written in."""
    return decode(piece.encode("latin-1"), encoding).text


def _chunks(log: str) -> Iterator[bytes]:
    try:
        with ExitStack() as stack:
            if log == "-" and (sys.stdin is None or sys.stdin.isatty()):
                raise UsageError("nothing is piped in; give the log's path, or pipe it in")
            file = sys.stdin.buffer if log == "-" else stack.enter_context(open(log, "rb"))
            stream = cast(BufferedIOBase, file)
            if isinstance(file, BufferedReader) and file.peek(2).startswith(b"\x1f\x8b"):
                stream = stack.enter_context(gzip.GzipFile(fileobj=file))
            yield from _narrowed(iter(lambda: stream.read(CHUNK_BYTES), b""))
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise UsageError(
            f"cannot read the log {log}: {reason}; the order is dsclean why LOG [PATH]"
        ) from None


def _narrowed(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Yield the chunks, with UTF-16 converted to UTF-8."""
    head = next(chunks, b"")
    encoding = decode(head[:200], "latin-1").encoding
    decoder = codecs.getincrementaldecoder(encoding)("replace") if "utf-16" in encoding else None
    for chunk in chain([head], chunks):
        if decoder is None:
            # PowerShell's >> appends UTF-16 to a log of any encoding.
            yield chunk.replace(b"\0", b"")
        else:
            yield decoder.decode(chunk).encode()


def _without_colours(chunks: Iterator[bytes]) -> Iterator[bytes]:
    held = b""
    for chunk in chunks:
        whole = held + chunk
        cut = whole.rfind(b"\x1b", -_LONGEST_ESCAPE)  # it may continue in the next chunk
        whole, held = (whole[:cut], whole[cut:]) if cut >= 0 else (whole, b"")
        yield _ESCAPE.sub(b"", whole) if b"\x1b" in whole else whole
    yield _ESCAPE.sub(b"", held)
