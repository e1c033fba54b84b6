"""Finds the positions of the items of a long JSON array, a block at a time."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import accumulate

import msgspec

from dsclean.formats.shared import json_spans
from dsclean.text.patterns import pattern

_BLOCK = 1 << 18  # bytes
_NEXT_OBJECT = pattern(rb'([ \t\r\n]*+,[ \t\r\n]*+)\{[ \t\r\n]*+"\w++"')
_NOT_OPENING = bytes(set(range(1, 256)) - set(b"[{"))
_decode_items = msgspec.json.Decoder(list[msgspec.Raw]).decode

Positions = tuple[list[int], list[int]]  # the starts of some items, and their ends


def item_positions(data: bytes, start: int, depth: int = 0) -> Iterator[Positions]:
    """Give what `json_spans.items` gives for the array at `start`, and raise what it raises."""
    at, next_try = json_spans.first_entry(data, start, b"[", b"]"), 0
    while at is not None:
        end = json_spans.value_end(data, at, depth + 1)
        yield [at], [end]
        if end >= next_try:
            next_try = end + _BLOCK
            if block := _block_after(data, end, depth + 1):
                yield block
                end = next_try = block[1][-1]
        at = json_spans.next_entry(data, end, b"]")


def _block_after(data: bytes, end: int, depth: int) -> Positions | None:
    """Return the objects after the item that ends at `end`, if the same text parts them all.

    The block's end is a guess: where an object starts like the first. The guess is right if the
    text up to there is a list of values, which msgspec checks.
    """
    if not (following := _NEXT_OBJECT.match(data, end)):
        return None
    gap, start = following[1], following.end(1)
    cut = data.rfind(b"}" + following[0], start, start + _BLOCK) + 1
    block = data[start:cut]
    try:
        items = _decode_items(b"[%b]" % block)
    except (ValueError, RecursionError):
        return None
    if not items or gap.join(items) != block:
        return None
    # An item cannot be nested deeper than the number of brackets that it opens.
    brackets = b"\0".join(items).translate(None, _NOT_OPENING).split(b"\0")
    if depth + max(map(len, brackets)) > json_spans.MAX_DEPTH:
        return None
    *starts, after = accumulate([len(item) + len(gap) for item in items], initial=start)
    return starts, [following - len(gap) for following in (*starts[1:], after)]
