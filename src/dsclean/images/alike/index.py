"""An index of unit vectors that finds a vector's nearest ones in any of the eight turns.

It is a tree of cells, each around a centre. The centres at the top are tried in every turn, which
brings two copies of a picture the same way up. A search visits a bounded number of cells, each of
bounded size, so its cost does not depend on how many pictures are alike.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from dsclean.images.alike.fingerprint import Floats
from dsclean.images.alike.views import DIMENSIONS, TURNS, turn_between, turned, unit_length

Numbers = NDArray[np.intp]
Kind = TypeVar("Kind", bound=np.generic)

_CELL = 128  # vectors, on average
_MOST_BRANCHES = 64
_MOST_DEPTH = 3
_MOST_IN_LEAF = 512  # a fuller cell that cannot be divided holds near copies; some stand for all
_PROBES = 2  # cells that a search visits at each level
_MARGIN = 0.05  # a top cell is not visited if the query is this much nearer to another
_TOP_DIMENSIONS = 16  # the top cells go by the coarsest shapes, which a crop changes least
_ROWS_AT_ONCE = 1024  # so that a table of scores stays in the processor's cache


class Hits(NamedTuple):
    """Each array has an entry for each hit."""

    queries: Numbers
    members: Numbers
    turns: Numbers  # that make the query like the member
    scores: Floats  # cosines


class _Cell(NamedTuple):
    members: Numbers  # empty unless it is a leaf
    centres: Floats | None = None
    children: tuple[_Cell, ...] = ()


class Index:
    def __init__(self, vectors: Floats) -> None:
        """The index takes over `vectors`, and turns them in place."""
        # In a small index, a search tries all turns of the only centre, and so misses nothing.
        self._probes = TURNS if len(vectors) <= 2 * _CELL else _PROBES
        count = 1 if self._probes == TURNS else _branches(len(vectors))
        sample = _spread(vectors, 32 * count)
        centres = _spread(sample, count)
        cells, turns = np.divmod(_nearest(sample, _top_centres(centres), 1)[0], TURNS)
        self._centres = _top_centres(_means(_turned(sample.copy(), turns), cells, centres))
        cells, self._turns = np.divmod(_nearest(vectors, self._centres, 1)[0], TURNS)
        self._vectors = _turned(vectors, self._turns)
        self._cells = [self._divide(np.flatnonzero(cells == cell), 1) for cell in range(count)]

    def search(self, queries: Floats, own: Numbers, least: float, most: int) -> Iterator[Hits]:
        """Yield hits that score `least` or more: for each query, the best `most` of each leaf.

        `own` is the member that each query was made from, or -1. That one is never a hit.
        """
        margin = _MARGIN if self._probes == _PROBES else 3
        nearest = _nearest(queries, self._centres, self._probes, margin).ravel()
        visits = np.flatnonzero(nearest >= 0)
        visits = visits[np.argsort((nearest[visits] % TURNS).astype(np.uint8), kind="stable")]
        sources, (cells, turns) = visits % len(queries), np.divmod(nearest[visits], TURNS)
        upright = np.empty((len(visits), DIMENSIONS), np.float32)
        for turn, (start, end) in enumerate(pairwise(np.searchsorted(turns, range(TURNS + 1)))):
            upright[start:end] = turned(queries.take(sources[start:end], 0), turn)
        for cell, rows in _groups(cells):
            for members, at in _leaves(self._cells[cell], upright, rows):
                scores = upright.take(at, 0) @ self._vectors.take(members, 0).T
                for found, columns, best in _best(scores, members, own[sources[at]], least, most):
                    hit = members[columns]
                    between = turn_between()[turns[at[found]], self._turns[hit]]
                    yield Hits(sources[at[found]], hit, between, best)

    def _divide(self, members: Numbers, depth: int) -> _Cell:
        if len(members) <= _MOST_IN_LEAF or depth == _MOST_DEPTH:
            return _Cell(_spread(members, _MOST_IN_LEAF))
        count = _branches(len(members))
        sample = self._vectors[_spread(members, 32 * count)]
        centres = _spread(sample, count)
        centres = _means(sample, _nearest(sample, centres, 1)[0], centres)
        cells = _nearest(self._vectors[members], centres, 1)[0]
        children = (self._divide(members[cells == cell], depth + 1) for cell in range(count))
        return _Cell(members[:0], centres, tuple(children))


def _leaves(cell: _Cell, queries: Floats, rows: Numbers) -> Iterator[tuple[Numbers, Numbers]]:
    """Yield the members of each leaf under the cell, with those of the rows that visit it."""
    if cell.centres is not None:
        for child, at in _groups(_nearest(queries[rows], cell.centres, _PROBES).ravel()):
            yield from _leaves(cell.children[child], queries, rows[at % len(rows)])
    elif len(cell.members):
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            yield cell.members, rows[start : start + _ROWS_AT_ONCE]


def _best(
    scores: Floats, members: Numbers, own: Numbers, least: float, most: int
) -> Iterator[tuple[Numbers, Numbers, Floats]]:
    """Yield rows, columns and values: the best of each row, then the second best, and so on."""
    rows = np.arange(len(scores))
    columns = np.minimum(np.searchsorted(members, own), len(members) - 1)
    is_own = members[columns] == own
    scores[rows[is_own], columns[is_own]] = -1
    for _ in range(most):
        columns = scores.argmax(1)
        best = scores[np.arange(len(rows)), columns]
        if not (good := best >= least).any():
            return
        rows, columns, scores = rows[good], columns[good], scores[good]
        yield rows, columns, best[good]
        scores[np.arange(len(rows)), columns] = -1


def _nearest(vectors: Floats, centres: Floats, count: int, margin: float = 3) -> Numbers:
    """Return the nearest centre of each vector, and in further rows the next nearest ones.

    One whose cosine is more than `margin` under that of the nearest is given as -1.
    """
    found = np.empty((count, len(vectors)), np.intp)
    for start in range(0, len(vectors), _ROWS_AT_ONCE):
        scores = vectors[start : start + _ROWS_AT_ONCE, : centres.shape[1]] @ centres.T
        rows, least = np.arange(len(scores)), None
        for row in found[:, start : start + _ROWS_AT_ONCE]:
            columns = scores.argmax(1)
            best = scores[rows, columns]
            least = best - margin if least is None else least
            row[:], scores[rows, columns] = np.where(best < least, -1, columns), -2
    return found


def _means(vectors: Floats, cells: Numbers, centres: Floats) -> Floats:
    """Move each centre to the middle of its vectors, which evens out the sizes of the cells."""
    sums = centres.copy()
    np.add.at(sums, cells, vectors)
    return unit_length(sums)


def _top_centres(centres: Floats) -> Floats:
    """Row 8 × c + t is nearest to the vectors that turn t brings to centre c."""
    undone = np.stack([turned(centres, undo) for undo in turn_between()[0]], 1)
    return unit_length(undone.reshape(-1, DIMENSIONS)[:, :_TOP_DIMENSIONS].copy())


def _turned(vectors: Floats, turns: Numbers) -> Floats:
    for turn, rows in _groups(turns):
        vectors[rows] = turned(vectors[rows], turn)
    return vectors


def _groups(values: Numbers) -> Iterator[tuple[int, Numbers]]:
    """Yield each of these small numbers, with the positions that have it."""
    order, start = np.argsort(values.astype(np.uint8), kind="stable"), 0
    for value, count in enumerate(np.bincount(values)):
        if count:
            yield value, order[start : start + count]
        start += count


def _spread(rows: NDArray[Kind], count: int) -> NDArray[Kind]:
    """Return up to `count` evenly spaced rows. Nothing here is left to chance."""
    return rows if len(rows) <= count else rows[np.arange(count) * len(rows) // count]


def _branches(vectors: int) -> int:
    return min(vectors // _CELL, _MOST_BRANCHES)
