"""The hunks of a unified diff, in a time that grows only in step with the file."""

from __future__ import annotations

import io
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

_CONTEXT = 3
# Annotations repeat their lines, so a short run of equal lines may be a coincidence.
_RUNS = (32, 8, 2, 1)
_FEW = 200  # lines; difflib gives the neatest result, but its time is quadratic or worse


class _Change(NamedTuple):
    old: range
    new: range


def hunks(old_content: bytes, new_content: bytes) -> Iterator[bytes]:
    """Yield the lines of the hunks. As in git, only a line feed ends a line."""
    old, new = (io.BytesIO(content).readlines() for content in (old_content, new_content))
    group: list[_Change] = []
    for change in _changes(old, new, _Change(range(len(old)), range(len(new))), _RUNS):
        if group and change.old.start - group[-1].old.stop > 2 * _CONTEXT:
            yield from _hunk(old, new, group)
            group = []
        group.append(change)
    if group:
        yield from _hunk(old, new, group)


def _changes(
    old: list[bytes], new: list[bytes], part: _Change, runs: Sequence[int]
) -> Iterator[_Change]:
    """Cut `part` at runs of equal lines, and then cut what is between those at shorter runs."""
    if not runs or not part.old or not part.new:
        yield from [part] if part.old or part.new else []
        return
    i, j = part.old.start, part.new.start
    if len(part.old) <= _FEW and len(part.new) <= _FEW:
        matcher = SequenceMatcher(None, old[i : part.old.stop], new[j : part.new.stop], False)
        for tag, i1, i2, j1, j2 in matcher.get_opcodes():
            if tag != "equal":
                yield _Change(range(i + i1, i + i2), range(j + j1, j + j2))
        return
    while i < part.old.stop or j < part.new.stop:
        while i < part.old.stop and j < part.new.stop and old[i] == new[j]:
            i, j = i + 1, j + 1
        rest = _Change(range(i, part.old.stop), range(j, part.new.stop))
        next_i, next_j = _next_run(old, new, rest, runs[0])
        yield from _changes(old, new, _Change(range(i, next_i), range(j, next_j)), runs[1:])
        i, j = next_i, next_j


def _next_run(old: list[bytes], new: list[bytes], part: _Change, size: int) -> tuple[int, int]:
    """Return where the nearest run of `size` equal lines starts on each side, or else the ends."""
    in_old: dict[int, int] = {}
    in_new: dict[int, int] = {}
    for distance in range(max(len(part.old), len(part.new)) - size + 1):
        for lines, own, seen in ((old, part.old, in_old), (new, part.new, in_new)):
            if (at := own.start + distance) + size <= own.stop:
                seen.setdefault(key := hash(tuple(lines[at : at + size])), at)
                if key in in_old and key in in_new and old[in_old[key]] == new[in_new[key]]:
                    return in_old[key], in_new[key]
    return part.old.stop, part.new.stop


def _hunk(old: list[bytes], new: list[bytes], group: list[_Change]) -> Iterator[bytes]:
    first, last = group[0], group[-1]
    before, after = min(_CONTEXT, first.old.start), min(_CONTEXT, len(old) - last.old.stop)
    yield b"@@ -%b +%b @@\n" % (
        _span(first.old.start - before, last.old.stop + after),
        _span(first.new.start - before, last.new.stop + after),
    )
    at = first.old.start - before
    for change in group:
        yield from _marked(b" ", old[at : change.old.start])
        yield from _marked(b"-", old[change.old.start : change.old.stop])
        yield from _marked(b"+", new[change.new.start : change.new.stop])
        at = change.old.stop
    yield from _marked(b" ", old[at : at + after])


def _span(start: int, stop: int) -> bytes:
    return b"%d,%d" % (start + (stop > start), stop - start)


def _marked(mark: bytes, lines: list[bytes]) -> Iterator[bytes]:
    for line in lines:
        yield mark + line + (b"" if line[-1:] == b"\n" else b"\n\\ No newline at end of file\n")
