"""What workers do to find look-alikes. Only they need NumPy."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import xxhash

from dsclean import limits
from dsclean.errors import LimitError
from dsclean.model.likeness import Likeness
from dsclean.scanning.alike.pictures import Search
from dsclean.scanning.digests import identity_of
from dsclean.scanning.sketches import unpack_sketch
from dsclean.storage import Store
from dsclean.workers import heartbeat

if TYPE_CHECKING:
    from dsclean.images.alike.fingerprint import Grey


class Shown(NamedTuple):
    """One side of a comparison."""

    image: str | bytes  # its path, or an embedded image
    identity: int | None
    sketch: bytes


class Comparison(NamedTuple):
    first: Shown
    second: Shown
    crop: int
    turn: int
    stands_out: bool


def run_search(fingerprints: bytearray, _index: int, search: Search, _is_retry: bool) -> bytes:
    from dsclean.images.alike.search import find_candidates

    found = []
    for batch in find_candidates(fingerprints, *search):
        found.append(batch)
        heartbeat.beat()
    return b"".join(found)


def run_comparisons(
    store: Store, _index: int, comparisons: Sequence[Comparison], _is_retry: bool
) -> dict[int, Likeness | None]:
    """Return the results by position. A comparison whose image has changed has none."""
    from dsclean.images.alike.compare import Pair, compare, compare_sketches

    results: dict[int, Likeness | None] = {}
    needs: dict[int, tuple[Pair, list[tuple[Shown, int]]]] = {}
    for at, (first, second, crop, turn, stands_out) in enumerate(comparisons):
        pair = Pair.of(unpack_sketch(first.sketch), unpack_sketch(second.sketch), crop, turn)
        if (likeness := compare_sketches(pair, stands_out)) is not None:
            results[at] = likeness
        else:
            side = pair.side_to_decode()
            needs[at] = pair, [(first, side), (second, side)]
    wanted = dict.fromkeys(need for _, both in needs.values() for need in both)
    if store.remote:
        store.prefetch(list({shown.image for shown, _ in wanted if isinstance(shown.image, str)}))
    # All decodes come first, so that the comparisons keep the processor's caches to themselves.
    decoded = {need: pixels for need in wanted if (pixels := _pixels(store, *need)) is not None}
    for at, (pair, both) in needs.items():
        if all(need in decoded for need in both):
            results[at] = compare(pair, [decoded[need] for need in both])
    return results


def _pixels(store: Store, shown: Shown, least_side: int) -> Grey | None:
    """Return None if the image is no longer the one that the scan has checked."""
    from dsclean.images.alike.grey import grey_pixels, raw_grey_pixels

    heartbeat.beat()
    image, sketch = shown.image, unpack_sketch(shown.sketch)
    try:
        data = store.read(image, limits.IMAGE_BYTES) if isinstance(image, str) else image
    except (OSError, LimitError):
        return None
    if identity_of(xxhash.xxh3_128_digest(data)) != shown.identity:
        return None
    if sketch.kind == "raw":
        return raw_grey_pixels(data, sketch.size, least_side)
    return grey_pixels(data, sketch.kind, least_side)
