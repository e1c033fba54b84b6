"""Divides many numbers into parts, because a set or a counter of them all needs much memory."""

from __future__ import annotations

from array import array

_AT_ONCE = 200_000


def parts_for(values: int) -> int:
    return 1 + values // _AT_ONCE


def shares(values: array[int], parts: int = 0) -> list[array[int]]:
    """Divide the values into small shares, so that equal values are in the same share."""
    parts = parts or parts_for(len(values))
    if parts == 1:
        return [values]
    found = [array(values.typecode) for _ in range(parts)]
    for value in values:
        found[value % parts].append(value)
    return found
