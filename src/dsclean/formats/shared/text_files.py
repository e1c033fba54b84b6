"""Reads annotation files as text, and reports the faults that any text file can have."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from dsclean import limits
from dsclean.errors import LimitError
from dsclean.model.causes import Cause
from dsclean.model.edits import Recode
from dsclean.model.faults import Fault, Values
from dsclean.model.settings import Settings
from dsclean.storage import Store, paths
from dsclean.text.encodings import (
    LFS_POINTER,
    Decoded,
    Encoding,
    count_line_ends,
    decode,
    split_lines,
    utf16_without_bom,
)
from dsclean.text.patterns import pattern
from dsclean.text.wording import quoted

_BLOCK = limits.MIB
_CONTROL_CHARACTER = pattern(r"[\0-\x08\x0e-\x1f]")
# No byte of a two-byte character is below @, so a word never ends inside one.
_WORD = pattern(rb"[@-\xff]+")
_MOST_WORDS = 50  # of one file
# A row of equals signs alone proves nothing: it also underlines headings.
_MERGE_MARKER = pattern(r"(?<![^\r\n])(?:<{7}|>{7}|\|{7})(?![^ \r\n])")


class TextFile(NamedTuple):
    decoded: Decoded
    lines: list[str]  # with their ends, so that joining them gives the file back
    faults: list[Fault]
    readable: bool = True  # if not, there are no lines, and `faults` says why


def read_text(
    store: Store, path: str, settings: Settings, limit: int = limits.TEXT_FILE_BYTES
) -> TextFile:
    data = read_or_fault(store, path, limit)
    if isinstance(data, Fault):
        return TextFile(Decoded(""), [], [data], False)
    decoded = decode(data, settings.encoding)
    lines = split_lines(decoded.text)
    if len(data) > limits.LINE_CHARACTERS and max(map(len, lines)) > limits.LINE_CHARACTERS:
        line = next(n for n, line in enumerate(lines, 1) if len(line) > limits.LINE_CHARACTERS)
        return TextFile(decoded, [], [long_line_fault(line, path)], False)
    if fault := merge_fault(decoded.text, path):
        return TextFile(decoded, [], [fault], False)
    return TextFile(decoded, lines, [] if decoded.is_plain else [encoding_fault(decoded, path)])


def read_or_fault(store: Store, path: str, limit: int) -> bytes | Fault:
    try:
        return store.read(path, limit)
    except (OSError, LimitError) as error:
        return unreadable_fault(error, path)


def sniff(store: Store, path: str, size: int = 4096) -> str:
    """Return the start of a file as text, for detection. It is empty if the file cannot be read."""
    try:
        head = store.head(path, size)
    except OSError:
        return ""
    # The cut may fall inside a character.
    tries = (decode(head[: len(head) - cut]) for cut in range(4 if len(head) == size else 1))
    return next((t.text for t in tries if t.encoding.startswith("utf")), decode(head).text)


def sniff_end(store: Store, path: str, size: int) -> str:
    """Return the end of a file as text, without the part that `sniff` gives for this `size`."""
    with suppress(OSError):
        if (total := store.size(path)) > size:
            with store.open(path) as file:
                file.seek(max(size, total - size))
                return file.read(size).replace(b"\0", b"").decode(errors="replace")
    return ""


def first_lines(store: Store, path: str, most: int) -> list[str]:
    """Return the first lines that are whole and not blank, stripped."""
    head = sniff(store, path)
    lines = head.splitlines()
    whole = lines[:-1] if len(head) > 2000 and len(lines) > 1 else lines
    return [line.strip() for line in whole if line.strip()][:most]


def is_utf8(blocks: Iterable[bytes], path: str) -> bool:
    """Test a file block by block, because the whole as text can take four times its size.

    JSON may end inside a character: its parser then reports that it was cut short.
    """
    decoder = codecs.getincrementaldecoder("utf-8")()
    try:
        for index, block in enumerate(blocks):
            if index == 0 and utf16_without_bom(block):
                return False
            decoder.decode(block)
        decoder.decode(b"", final=paths.suffix(path) != ".json")
    except UnicodeError:
        return False
    return True


def detect_encoding(store: Store, path: str, settings: Settings) -> Decoded:
    """Detect the encoding of a large file. If it is UTF-8, the result has no text."""
    if is_utf8(utf8_blocks(store, path, Encoding()), path):
        return Decoded("", bom=utf8_bom(store.head(path, 3)))
    return decode(store.read(path, limits.TEXT_FILE_BYTES), settings.encoding)


def utf8_bom(data: bytes) -> bytes:
    return codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""


def utf8_blocks(store: Store, path: str, encoding: Encoding) -> Iterator[bytes]:
    """Stream a file as UTF-8, without its byte order mark."""
    with store.open(path) as file:
        file.seek(len(encoding.bom))
        raw = iter(lambda: file.read(_BLOCK), b"")
        if encoding.name == "utf-8":
            yield from raw
        else:
            yield from map(str.encode, codecs.iterdecode(raw, encoding.name))


def unreadable_fault(error: OSError | LimitError, path: str) -> Fault:
    if isinstance(error, LimitError):
        return Fault(f"the file is not read: {error}", Cause.LIMIT_EXCEEDED, path=path)
    if isinstance(error, FileNotFoundError):
        return Fault("the file does not exist", Cause.FILE_ABSENT, path=path)
    return Fault(f"the file cannot be read: {error.strerror}", Cause.NO_PERMISSION, path=path)


def long_line_fault(line: int, path: str | None = None) -> Fault:
    message = f"the line is longer than the limit of {limits.LINE_CHARACTERS:,} characters"
    return Fault(message, Cause.LIMIT_EXCEEDED, line, path)


def merge_fault(text: str, path: str | None, first_line: int = 1) -> Fault | None:
    """Report git's conflict markers. Only the user knows which side is right, so it has no edit."""
    has_run = any(mark in text and mark * 7 in text for mark in "<>|")  # far quicker to test
    if not (has_run and (marker := _MERGE_MARKER.search(text))):
        return None
    line = first_line + count_line_ends(text[: marker.start()])
    message = "the file has the markers of an unfinished git merge; resolve the conflict"
    return Fault(message, Cause.MERGE_CONFLICT, line, path)


def no_content_fault(data: bytes, path: str | None = None) -> Fault | None:
    """Report a file that is empty or was never fetched. Give no `path` for a record's own file."""
    if data.startswith(LFS_POINTER):
        return Fault(
            "the file is a Git LFS pointer: run git lfs pull", Cause.LFS_POINTER, path=path
        )
    if not data or data.isspace():
        way_out = "; export or copy it again" if path else ""
        return Fault(f"the file is empty{way_out}", Cause.FILE_EMPTY, path=path)
    return None


def encoding_fault(decoded: Decoded, path: str) -> Fault:
    """Report a file that is not plain UTF-8."""
    odd = re.search(r"[^\0-\x7f]+", decoded.text)
    line = len(split_lines(decoded.text[: odd.end()])) if odd and not decoded.bom else None
    if not decoded.known:
        if _CONTROL_CHARACTER.search(decoded.text):
            return Fault("the file holds binary data, not text", Cause.FILE_BINARY, line, path)
        message = "the file is not UTF-8 and its encoding cannot be detected; pass --encoding"
        return Fault(message, Cause.UNKNOWN_ENCODING, line, path, values=_sample(decoded))
    if decoded.encoding == "utf-8":
        cause, why = Cause.BYTE_ORDER_MARK, "many loaders take for text"
        if paths.suffix(path) == ".json":
            cause, why = Cause.JSON_BYTE_ORDER_MARK, "Python's json.load refuses"
        message = f"the file starts with a byte order mark, which {why}"
        edit = Recode("utf-8", old="UTF-8 with a byte order mark", new="UTF-8")
        return Fault(message, cause, line, path, edit=edit, does="removes it")
    sample = f" ({quoted(odd[0])})" if odd else ""
    message = f"the file is {decoded.encoding_name}{sample}, which the usual loaders cannot read"
    edit = Recode(decoded.encoding, old=decoded.encoding_name, new="UTF-8")
    fault = Fault(message, Cause.LEGACY_ENCODING, line, path, edit=edit, does="saves it as UTF-8")
    if decoded.guessed:
        fault.cause, fault.values = Cause.GUESSED_ENCODING, _sample(decoded)
    return fault


def _sample(decoded: Decoded) -> Values:
    """Return some of the words that are not ASCII, for the decision on the whole dataset."""
    odd = re.search(r"[^\0-\x7f]", decoded.text)
    start = max((odd.start() if odd else 0) - 100, 0)
    words = _WORD.findall(decoded.text[start : start + _BLOCK].encode(decoded.encoding))
    sample = dict.fromkeys(word for word in words if not word.isascii())
    return Values(encoding=decoded.encoding, words=tuple(sample)[:_MOST_WORDS])
