"""Decodes the annotations that are written in the usual way, with msgspec checking their types.

Each type here accepts only values in which the full reading finds no fault.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal

import msgspec
from msgspec import Meta

from dsclean.model.boxes import Box

if TYPE_CHECKING:
    from dsclean.formats.coco.document import Entries
    from dsclean.formats.coco.ids import Category, Id

_BLOCK = 1024  # annotations
_Float = Annotated[float, Meta(gt=-1e15, lt=1e15)]
_Number = Annotated[int, Meta(gt=-(10**15), lt=10**15)] | _Float


class UsualIds(msgspec.Struct, gc=False):
    id: Annotated[int, Meta(gt=0)]
    image_id: int
    category_id: int
    area: Annotated[float, Meta(gt=0)]
    iscrowd: Literal[0, 1]
    ignore: Literal[0] = 0
    track_id: int = 0


class _UsualShapes(msgspec.Struct, gc=False):
    image_id: int
    category_id: int
    bbox: Annotated[list[_Number], Meta(min_length=4, max_length=4)]
    segmentation: list[Annotated[list[_Float], Meta(min_length=6)]] | None = None
    keypoints: Annotated[list[Any], Meta(max_length=0)] | None = None
    iscrowd: int = 0
    ignore: int = 0
    track_id: int | None = None


_decode_ids = msgspec.json.Decoder(list[UsualIds]).decode
_decode_shapes = msgspec.json.Decoder(_UsualShapes).decode


def usual_ids(entries: Entries, data: bytes) -> Iterator[UsualIds | None]:
    """Yield each annotation's ids, or None for it and its neighbours if one of them is unusual."""
    for first in range(0, len(entries), _BLOCK):
        last = min(first + _BLOCK, len(entries)) - 1
        try:
            yield from _decode_ids(b"[%b]" % data[entries.starts[first] : entries.ends[last]])
        except ValueError:
            yield from [None] * (last + 1 - first)


def usual_box(
    text: bytes, image_id: object, categories: Mapping[Id, Category], at: int, line: int
) -> Box | None:
    """Return an annotation's box, unless the annotation may have a fault."""
    try:
        own = _decode_shapes(text)
    except ValueError:
        return None
    for polygon in own.segmentation or ():
        if len(polygon) % 2:
            return None
    category = categories.get(own.category_id)
    if category is None or type(category.id) is not int or own.image_id != image_id:
        return None
    x, y, width, height = own.bbox
    x1, y1 = x * 1.0, y * 1.0  # quicker than float()
    x2, y2 = x1 + width, y1 + height
    if x1 == x2:
        return None
    flagged = own.iscrowd == 1 or own.ignore == 1
    return Box(
        x1, y1, x2, y2, category.name, at, line, own.bbox, "box", flagged, own.track_id, category.id
    )
