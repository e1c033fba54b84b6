"""Small numbers that stand for a record's image and for its boxes."""

from __future__ import annotations

from array import array
from functools import lru_cache
from itertools import repeat

import xxhash

from dsclean.model.boxes import Box, box_code
from dsclean.model.images import ImageFacts
from dsclean.model.records import Record
from dsclean.rules.subject import Subject

_OFF_CENTRE = 0.04  # between a box's two margins, as a share of the image


def identity_of(digest: bytes) -> int:
    return int.from_bytes(digest[:8], signed=True)


def image_identity(record: Record, image: ImageFacts | None) -> int | None:
    """Hash the image's bytes, or its path if the bytes were not read."""
    if image and image.digest and not image.trouble:
        return identity_of(image.digest)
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


def box_codes(subjects: list[Subject]) -> list[bytes]:
    """Pack the codes of each record's boxes, where pictures could show that one was pasted."""
    return [
        _packed_codes(subject) if subject.real and subject.image and subject.image.decoded else b""
        for subject in subjects
    ]


def _packed_codes(subject: Subject) -> bytes:
    """A box in the middle is left out. Whole images, and crops around an object, all have one."""
    if subject.record.sequence is not None or not (bounds := subject.bounds):
        return b""
    width, height = bounds
    x_slack, y_slack = _OFF_CENTRE * width, _OFF_CENTRE * height
    codes = {
        box_code(box)
        for box in subject.record.boxes
        if abs(box.x1 + box.x2 - width) > x_slack or abs(box.y1 + box.y2 - height) > y_slack
        if box.x1 < box.x2 and box.y1 < box.y2
    }
    return array("I", codes).tobytes()


@lru_cache(maxsize=4096)
def _label_code(label: str) -> int:
    return xxhash.xxh3_64_intdigest(label.encode(errors="surrogatepass"))
