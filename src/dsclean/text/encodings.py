"""Detects the encoding of text, and splits it into lines that keep their ends."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from dsclean.text.patterns import pattern

LFS_POINTER = b"version https://git-lfs"  # how the stand-in for an unfetched file starts

_BOMS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_NAMES = {"gb18030": "GBK", "cp1252": "Latin-1 (Windows-1252)"}
_LINE = pattern(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_SELDOM_WRITTEN = pattern("[\u0180-\u0385\u03d0-\u03ff]")  # phonetic, combining, archaic
_OTHER_BREAKS = "\x0b\x0c\x1c\x1d\x1e\x85\u2028\u2029"  # where str.splitlines also splits


class Encoding(NamedTuple):
    """How a text file is saved."""

    name: str = "utf-8"
    bom: bytes = b""


class Decoded(NamedTuple):
    text: str  # without the byte order mark
    encoding: str = "utf-8"
    bom: bytes = b""
    known: bool = True  # if False, `text` is the bytes taken as Latin-1, which loses none
    guessed: bool = False  # only the look of these bytes speaks for `encoding`

    @property
    def is_plain(self) -> bool:
        return self.encoding == "utf-8" and not self.bom

    @property
    def encoding_name(self) -> str:
        name = self.encoding.removesuffix("-le").removesuffix("-be")
        return _NAMES.get(name, name.upper())

    @property
    def saved_as(self) -> Encoding:
        return Encoding(self.encoding, self.bom)


def decode(data: bytes, fallback: str | None = None) -> Decoded:
    """Detect the encoding and decode. `fallback` is the one that the user or the file names."""
    if data.isascii() and 0 not in data:  # nearly every file
        return Decoded(data.decode("ascii"), "utf-8")
    for bom, encoding in _BOMS:
        if data.startswith(bom) and (text := _try(data[len(bom) :], encoding)) is not None:
            return Decoded(text, encoding, bom)
    for guess in (utf16_without_bom(data), "utf-8", fallback):
        if guess and (text := _try(data, guess)) is not None:
            if (
                guess == "utf-8"
                and not text.isascii()
                and _is_gbk_by_accident(data, text, fallback)
            ):
                return Decoded(data.decode("gb18030"), "gb18030", guessed=fallback is None)
            return Decoded(text, guess)
    if legacy := _legacy_encoding(data):
        return Decoded(data.decode(legacy), legacy, guessed=True)
    return Decoded(data.decode("latin-1"), "latin-1", known=False)


def split_lines(text: str) -> list[str]:
    """Split text at LF, CRLF and CR only. Each line keeps its end."""
    if any(character in text for character in _OTHER_BREAKS):
        return _LINE.findall(text)
    return text.splitlines(keepends=True)


def _try(data: bytes, encoding: str) -> str | None:
    try:
        text = data.decode(encoding)
        if encoding != "utf-8":
            text.encode()  # a few codecs, which a file may declare, yield halves of characters
        return text
    except (UnicodeError, LookupError):
        return None


def _is_gbk_by_accident(data: bytes, text: str, named: str | None) -> bool:
    """Whether text that is valid UTF-8 is more likely GBK: 猫 then reads as è, and 头 as ͷ."""
    says_gbk = named in ("gbk", "gb2312", "gb18030")
    if len(data) - len(text) > 2000 or not (
        says_gbk or (not named and _SELDOM_WRITTEN.search(text))
    ):
        return False
    odd = set(re.findall(r"[^\0-\x7f]", text))
    in_a_word = re.search(r"[A-Za-z][^\0-\x7f]|[^\0-\x7f][A-Za-z]", text)
    if len(odd) > 4 or max(odd) > "\u07ff" or in_a_word:
        return False
    return _legacy_encoding(data) == "gb18030"


def utf16_without_bom(data: bytes) -> str | None:
    """Return the name of the encoding if nearly every other byte is zero."""
    head = data[:200]
    if b"\0" not in head:
        return None
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 4 > 4 * min(even, odd):
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _legacy_encoding(data: bytes) -> str | None:
    """Guess GBK or Latin-1, so that one file can be read.

    The few words of one file prove nothing. The whole dataset must confirm a guess.
    """
    text = _try(data, "gb18030")
    if text is not None:
        pairs = [character.encode("gb18030") for character in set(text) if not character.isascii()]
        # GB2312's punctuation and its 3,755 commonest characters.
        leads = [
            p[0] for p in pairs if p[1] >= 0xA1 and (0xA1 <= p[0] <= 0xA3 or 0xB0 <= p[0] <= 0xD7)
        ]
        looks_korean = len(leads) >= 10 and all(0xB0 <= lead <= 0xC8 for lead in leads)
        if len(leads) >= 0.6 * len(pairs) > 0 and not looks_korean:
            return "gb18030"
    text = _try(data, "cp1252")
    # Western words have an accent or two among plain letters; other scripts come in runs.
    if text is not None and not re.search(r"[^\0-\x7f]{3}|[\u0192\u201a\u02c6\u2030]", text):
        odd = re.findall(r"[^\0-\x7f]", text)
        if sum(character.isalpha() or character in "°’–©" for character in odd) > len(odd) / 2:
            return "cp1252"
    return None


def count_line_ends(text: str) -> int:
    if "\r" not in text:
        return text.count("\n")
    return text.count("\n") + text.count("\r") - text.count("\r\n")


def from_utf8(chunks: Iterable[bytes], encoding: Encoding) -> Iterator[bytes]:
    """Convert a stream of UTF-8 to the given encoding, with its byte order mark."""
    yield encoding.bom
    if encoding.name == "utf-8":
        yield from chunks
    else:
        yield from codecs.iterencode(codecs.iterdecode(chunks, "utf-8"), encoding.name)
