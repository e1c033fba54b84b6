"""Finds the positions of the parts of a large JSON text, and edits only those bytes.

Texts are UTF-8 bytes, in the dialect of Python's `json`: bare NaN and Infinity are numbers.
`members` and `items` yield each entry once it is known to be valid and keep none, so they cost no
memory, and a caller has all that is intact by the time they raise `JsonError`.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple

from dsclean.model.causes import Cause
from dsclean.text.patterns import pattern

MAX_DEPTH = 100
_QUICK_DEPTH = 6  # deeper values are parsed in Python

_TEXT = rb'"[^"\\\x00-\x1f]*(?:\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4})[^"\\\x00-\x1f]*)*'
_SPACE = pattern(rb"[ \t\r\n]*")
_SEPARATOR = pattern(rb"[ \t\r\n]*(,[ \t\r\n]*)?")
_OPEN_STRING = pattern(_TEXT)
_WORD = pattern(rb"-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?|true|false|null|NaN|-?Infinity")
_CUT_WORD = pattern(rb"[-+.\w\\]{0,9}[ \t\r\n\0]*\Z")
_CUT_NUMBER = pattern(rb"[.eE]?[-+]?\Z")
_SHOWN = pattern(rb"[^\s,:\]}]{1,20}|.", re.DOTALL)


class Span(NamedTuple):
    start: int
    end: int


class Member(NamedTuple):
    key: str
    key_start: int
    start: int  # of the value
    end: int

    @property
    def whole(self) -> Span:
        return Span(self.key_start, self.end)


class Patch(NamedTuple):
    start: int
    end: int
    new: bytes = b""


class JsonError(Exception):
    """A syntax error, with its position. Lines and columns count from 1."""

    def __init__(
        self, data: bytes, offset: int, reason: str, cause: Cause = Cause.JSON_MALFORMED
    ) -> None:
        lines = Lines(data)
        self.offset, self.reason, self.cause = offset, reason, cause
        self.line, self.column = lines.at(offset), lines.column(offset)
        super().__init__(f"{reason} at line {self.line}, column {self.column}")


class Lines:
    """Finds the line of an offset. This is fast if each offset is near the one before."""

    def __init__(self, data: bytes, first: int = 1) -> None:
        self._data, self._offset, self._line = data, 0, first
        self._end = b"\n" if b"\n" in data else b"\r"
        self._single = self._end not in data

    def at(self, offset: int) -> int:
        if self._single:
            return self._line
        if offset >= self._offset:
            self._line += self._data.count(self._end, self._offset, offset)
        else:
            self._line -= self._data.count(self._end, offset, self._offset)
        self._offset = offset
        return self._line

    def at_each(self, offsets: list[int]) -> list[int]:
        return [self._line] * len(offsets) if self._single else list(map(self.at, offsets))

    def column(self, offset: int) -> int:
        """Return the column of an offset in characters, as an editor counts them."""
        start, step = self._data.rfind(self._end, 0, offset) + 1, 1 << 20
        parts = (self._data[at : min(at + step, offset)] for at in range(start, offset, step))
        return 1 + sum(len(part.translate(None, bytes(range(0x80, 0xC0)))) for part in parts)


def skip_space(data: bytes, at: int = 0) -> int:
    return _SPACE.match(data, at).end()  # type: ignore[union-attr]


def root(data: bytes) -> int:
    """Return the offset where the text's value starts, after any byte order mark."""
    return skip_space(data, 3 if data.startswith(b"\xef\xbb\xbf") else 0)


def items(data: bytes, start: int, depth: int = 0) -> Iterator[Span]:
    """Yield the items of the array whose `[` is at `start`."""
    at = first_entry(data, start, b"[", b"]")
    while at is not None:
        end = value_end(data, at, depth + 1)
        yield Span(at, end)
        at = next_entry(data, end, b"]")


def members(
    data: bytes,
    start: int,
    depth: int = 0,
    visit: Callable[[str, int], int | None] | None = None,
) -> Iterator[Member]:
    """Yield the members of the object whose `{` is at `start`, including repeated keys.

    `visit(key, value_start)` may go through a value itself and return its end, which saves a
    second pass over it and lets the caller keep what is intact inside a damaged one.
    """
    at = first_entry(data, start, b"{", b"}")
    while at is not None:
        if data[at : at + 1] != b'"':
            raise _unexpected(data, at, "a key in double quotes")
        key_end = _string_end(data, at)
        key = data[at + 1 : key_end - 1].decode(errors="surrogateescape")
        if "\\" in key:
            key = load(data[at:key_end])
        colon = skip_space(data, key_end)
        if data[colon : colon + 1] != b":":
            raise _unexpected(data, colon, "a colon")
        value = skip_space(data, colon + 1)
        end = (visit and visit(key, value)) or value_end(data, value, depth + 1)
        yield Member(key, at, value, end)
        at = next_entry(data, end, b"}")


def value_end(data: bytes, start: int, depth: int = 0) -> int:
    """Check the value at `start` and return its end. It is inside `depth` containers."""
    first = data[start : start + 1]
    if first == b'"':
        return _string_end(data, start)
    if first not in (b"{", b"["):
        word = _WORD.match(data, start)
        # A number at the very end may have lost digits.
        if word is None or (depth and _CUT_NUMBER.match(data, word.end())):
            raise _unexpected(data, word.end() if word else start, "a value")
        return word.end()
    if depth >= MAX_DEPTH:
        raise JsonError(
            data, start, f"nesting passes the limit of {MAX_DEPTH} levels", Cause.LIMIT_EXCEEDED
        )
    balanced, check = _quick_tools()
    if depth + _QUICK_DEPTH <= MAX_DEPTH and (match := balanced(data, start)):
        try:
            check(memoryview(data)[start : match.end()])
            return match.end()
        except ValueError:
            pass  # a NaN, or an error whose place is found below
    end = start + 1
    for entry in items(data, start, depth) if first == b"[" else members(data, start, depth):
        end = entry.end
    return closed(data, end)


def closed(data: bytes, last_end: int) -> int:
    """Return a container's end. `last_end` is the end of its last entry or opening bracket."""
    return skip_space(data, last_end) + 1


def first_error(data: bytes) -> JsonError | None:
    """Check a whole JSON text."""
    try:
        require_end(data, value_end(data, root(data)))
    except JsonError as error:
        return error
    return None


def require_end(data: bytes, end: int) -> None:
    """Raise `JsonError` if anything but white space follows the text's value."""
    if (at := skip_space(data, end)) < len(data):
        raise JsonError(data, at, "more text follows the end of the JSON")


def load(text: bytes) -> Any:
    """Return a valid value as Python objects. Bytes that are not UTF-8 become surrogates."""
    try:
        return _decoder()(text)
    except ValueError:
        import json

        return json.loads(text.decode(errors="surrogateescape"), parse_int=_integer)


def removals(data: bytes, entries: Iterable[Span]) -> list[Patch]:
    """Return patches that remove items or members from valid containers, each with one comma."""
    runs: list[Span] = []
    for start, end in sorted(entries):
        if runs and _separator(data, runs[-1].end).end() == start:
            start = runs.pop().start
        runs.append(Span(start, end))
    patches = []
    for start, end in runs:
        after = _separator(data, end)
        if after[1]:
            patches.append(Patch(start, after.end()))
            continue
        before = _space_before(data, start)
        if data[before - 1 : before] == b",":
            patches.append(Patch(_space_before(data, before - 1), end))
        else:
            patches.append(Patch(before, after.end()))
    return patches


def splice(data: bytes, patches: Iterable[Patch]) -> Iterator[bytes]:
    """Yield the patched text in pieces. A patch that is inside a larger one is ignored."""
    at, step = 0, 1 << 22
    ordered = sorted(patches, key=lambda p: (p.start, p.end > p.start, -p.end))
    for start, end, new in [*ordered, Patch(len(data), len(data))]:
        if start < at:
            assert end <= at, "patches overlap"
            continue
        yield from (data[part : min(part + step, start)] for part in range(at, start, step))
        yield new
        at = end


@cache
def _decoder() -> Callable[[bytes], Any]:
    import msgspec

    return msgspec.json.decode


@cache
def _quick_tools() -> tuple[Callable[[bytes, int], re.Match[bytes] | None], Callable[..., Any]]:
    """Return a pattern that finds a container's end by its brackets, and a check of its content."""
    import msgspec

    plain, string, inner = rb'[^][{}"]*+', rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"', b""
    for _ in range(_QUICK_DEPTH):
        inner = rb"|[\[{]%s(?:(?:%s%s)%s)*+[]}]" % (plain, string, inner, plain)
    return pattern(inner[1:]).match, msgspec.json.Decoder(msgspec.Raw).decode


def _integer(digits: str) -> int | float:
    return int(digits) if len(digits) < 600 else float(digits)  # int() has a limit on length


def _separator(data: bytes, at: int) -> re.Match[bytes]:
    return _SEPARATOR.match(data, at)  # type: ignore[return-value]


def _space_before(data: bytes, at: int) -> int:
    while at and data[at - 1] in b" \t\r\n":
        at -= 1
    return at


def first_entry(data: bytes, start: int, opener: bytes, closer: bytes) -> int | None:
    """Return where the first entry of the container at `start` starts, if it has one."""
    if data[start : start + 1] != opener:
        raise _unexpected(data, start, opener.decode())
    at = skip_space(data, start + 1)
    return None if data[at : at + 1] == closer else at


def next_entry(data: bytes, end: int, closer: bytes) -> int | None:
    """Return the start of the entry after the one that ends at `end`, if there is one."""
    separator = _separator(data, end)
    at = separator.end()
    if separator[1]:
        return at
    if data[at : at + 1] != closer:
        raise _unexpected(data, at, f"a comma or {closer.decode()}")
    return None


def _string_end(data: bytes, start: int) -> int:
    end: int = _OPEN_STRING.match(data, start).end()  # type: ignore[union-attr]
    if data[end : end + 1] == b'"':
        return end + 1
    if data[end : end + 1] == b"\\" and not _CUT_WORD.match(data, end):
        raise JsonError(data, end, "a backslash in a string is not doubled")
    raise _unexpected(data, end, "a closing quote")


def _unexpected(data: bytes, at: int, wanted: str) -> JsonError:
    if _CUT_WORD.match(data, at):
        return JsonError(data, at, "the JSON is cut short", Cause.JSON_TRUNCATED)
    shown = _SHOWN.match(data, at)[0].decode(errors="replace")  # type: ignore[index]
    return JsonError(data, at, f"expected {wanted} but found {shown!r}")
