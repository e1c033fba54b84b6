"""Small numbers that stand for a record's image and for its boxes."""

from __future__ import annotations

from functools import lru_cache
from itertools import repeat

import xxhash

from dsclean.model.boxes import Box
from dsclean.model.images import ImageFacts
from dsclean.model.records import Record


def image_identity(record: Record, image: ImageFacts | None) -> int | None:
    """Hash the image's bytes, or its path if the bytes were not read."""
    if image and image.digest and not image.trouble:
        return int.from_bytes(image.digest[:8], signed=True)
    if record.image is None or (image and image.trouble):
        return None
    return path_identities([record.image])[0]


def path_identities(images: list[str]) -> list[int]:
    digest = xxhash.xxh3_64_intdigest
    return [digest(image.encode("utf-8", "surrogatepass")) >> 1 for image in images]


def boxes_digest(boxes: list[Box]) -> int:
    """Hash a record's boxes so that their order does not matter."""
    digests: set[tuple[float, ...]] = set()
    label, code = None, 0
    for box in boxes:
        if box.label != label:
            label, code = box.label, _label_code(box.label)
        x1, y1, x2, y2 = box.x1, box.y1, box.x2, box.y2
        # Python's hash of a number, unlike that of text or of NaN, is the same in every process.
        digests.add((x1, y1, x2, y2, code) if x1 < x2 and y1 < y2 else ())
    return hash(frozenset(digests))


def lone_box_digests(corners: list[list[float]], label: str) -> list[int]:
    """Return `boxes_digest` for records with one proper box each, from lists of their corners."""
    boxes = zip(*corners, repeat(_label_code(label)))
    return list(map(hash, map(frozenset, zip(boxes))))


@lru_cache(maxsize=4096)
def _label_code(label: str) -> int:
    return xxhash.xxh3_64_intdigest(label.encode(errors="surrogatepass"))
