"""The cheap search: for each picture, the few others that are worth a close look."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from dsclean.images.alike.index import Hits, Index
from dsclean.images.alike.views import CROPS, DIMENSIONS, vectors
from dsclean.model.likeness import FINGERPRINT_BYTES

_LEAST_SCORE = 0.78  # a cosine. Unrelated photos seldom reach it, and crops seldom fall under it.
_MOST_CANDIDATES = 3  # for one picture
_AT_ONCE = 512  # pictures, at least

# As `model.likeness.CANDIDATE`.
_CANDIDATE = np.dtype(
    [("distance", ">u2"), ("first", ">u4"), ("second", ">u4"), ("crop", "u1"), ("turn", "u1")]
)


def find_candidates(fingerprints: bytearray, queries: bytes, members: bytes) -> Iterator[bytes]:
    """Search the members for pictures like each query, and yield packed candidates in batches.

    `queries` and `members` are rising positions in `fingerprints`, as unsigned 32-bit numbers.
    """
    table = np.frombuffer(fingerprints, np.uint8).reshape(-1, FINGERPRINT_BYTES)
    firsts, seconds = np.frombuffer(queries, np.uint32), np.frombuffer(members, np.uint32)
    whole = np.empty((len(seconds), DIMENSIONS), np.float32)
    for start in range(0, len(seconds), _AT_ONCE):
        whole[start : start + _AT_ONCE] = vectors(table[seconds[start : start + _AT_ONCE]], 1)
    index = Index(whole)
    # Small batches stay in the processor's cache. Large ones bring each leaf enough work.
    step = max(_AT_ONCE, len(seconds) // 64)
    for start in range(0, len(firsts), step):
        batch = firsts[start : start + step]
        at = np.minimum(np.searchsorted(seconds, batch), len(seconds) - 1)
        own = np.where(seconds[at] == batch, at, -1).repeat(len(CROPS))
        crops = vectors(table[batch], len(CROPS))
        found = list(index.search(crops, own, _LEAST_SCORE, _MOST_CANDIDATES))
        if found:
            yield _packed(Hits(*map(np.concatenate, zip(*found, strict=True))), batch, seconds)


def _packed(hits: Hits, firsts: NDArray[np.uint32], seconds: NDArray[np.uint32]) -> bytes:
    """Keep the best hit of each pair, and the best few pairs of each picture."""
    pictures, crops = np.divmod(hits.queries, len(CROPS))
    distances = np.rint((1 - np.minimum(hits.scores, 1)) * 0xFFFF).astype(np.intp)
    order = np.argsort(pictures << 16 | distances, kind="stable")
    pairs = pictures[order] * len(seconds) + hits.members[order]
    order = order[np.sort(np.unique(pairs, return_index=True)[1])]
    ranks = np.arange(len(order)) - np.searchsorted(pictures[order], pictures[order])
    kept = order[ranks < _MOST_CANDIDATES]
    packed = np.empty(len(kept), _CANDIDATE)
    packed["distance"], packed["crop"] = distances[kept], crops[kept]
    packed["first"], packed["second"] = firsts[pictures[kept]], seconds[hits.members[kept]]
    packed["turn"] = hits.turns[kept]
    return packed.tobytes()
