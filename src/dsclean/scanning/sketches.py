"""Packs what the search for look-alikes needs to know about a record."""

from __future__ import annotations

import marshal

from dsclean.model.boxes import Box, Size
from dsclean.model.images import ImageFacts
from dsclean.model.likeness import FINGERPRINT_BYTES, Sketch
from dsclean.model.records import Record

_VERSION = 2  # of marshal's format. Later ones can give other bytes for equal values.


def packed_sketch(
    record: Record, image: ImageFacts | None, boxes: list[Box], real: Size | None
) -> bytes:
    """`real` is the image's size the way up that the boxes were drawn, if that is known."""
    if image is None or not image.fingerprint:
        return b""
    kind, size = image.kind, (image.width, image.height)
    if record.image_type == "raw" and record.size:
        kind, size = "raw", (int(record.size.width), int(record.size.height))
    space, declared = record.style.space, record.size and record.size[:2]
    real = real or (size[::-1] if image.orientation >= 5 and declared != size else size)
    # Boxes may be for another version of the image, if its size or its way up is in doubt.
    is_sure = image.orientation == 1 and (not declared or declared == size or not declared[0] > 0)
    plain = [(box.x1, box.y1, box.x2, box.y2, box.label, box.flagged) for box in boxes]
    return pack_sketch(
        Sketch(
            image.fingerprint,
            kind,
            size,
            [] if space == "source" else plain,
            (1, 1) if space == "normalised" else real,
            1 if real == size else image.orientation,
            record.complete and is_sure and space != "source",
        )
    )


def pack_sketch(sketch: Sketch) -> bytes:
    """The fingerprint comes first and as it is, so that the search need not unpack the rest."""
    return sketch.fingerprint + marshal.dumps(sketch[1:], _VERSION)


def unpack_sketch(packed: bytes) -> Sketch:
    return Sketch(packed[:FINGERPRINT_BYTES], *marshal.loads(packed[FINGERPRINT_BYTES:]))
