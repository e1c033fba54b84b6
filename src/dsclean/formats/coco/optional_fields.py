"""Fields of an annotation that dsclean does not need, but some loaders do. They can be worked out.

Exporters leave such a field out everywhere, so each gets one fault for the whole file.
"""

from __future__ import annotations

from array import array
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from math import isfinite
from typing import Any

from dsclean.formats.coco import entries, shapes
from dsclean.formats.coco.document import Document, fields_of
from dsclean.formats.coco.edits import FillField
from dsclean.formats.coco.ids import IdLinks
from dsclean.formats.shared.rows import to_number
from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.text.patterns import pattern
from dsclean.text.wording import count

# By variant: the cause, the key, the words after "3 annotations have", and what `clean` does.
_ODDITIES = {
    "bbox": (Cause.FIELD_ABSENT, "bbox", "polygons but no bbox", "computes it from the polygons"),
    "area": (Cause.FIELD_ABSENT, "area", "no area", "computes it"),
    "text-area": (Cause.FIELD_VALUE_REFUSED, "area", "an area that is not a number", "computes it"),
    "zero-area": (Cause.FIELD_VALUE_REFUSED, "area", "a box, but an area of 0", "computes it"),
    "negative-area": (Cause.FIELD_VALUE_REFUSED, "area", "a negative area", "computes it"),
    "iscrowd": (Cause.FIELD_ABSENT, "iscrowd", "no iscrowd", "writes 0"),
    "null-iscrowd": (Cause.FIELD_VALUE_REFUSED, "iscrowd", "an empty iscrowd", "writes 0"),
    "text-iscrowd": (
        Cause.FIELD_VALUE_REFUSED,
        "iscrowd",
        "an iscrowd that is not 0 or 1",
        "writes it as a number",
    ),
    "ignore": (
        Cause.FIELD_VALUE_REFUSED,
        "ignore",
        '"ignore" set',
        "marks them as a crowd instead",
    ),
    "empty-polygon": (
        Cause.FIELD_VALUE_REFUSED,
        "segmentation",
        "the segmentation [[]]",
        "writes []",
    ),
}
_EMPTY_POLYGON = pattern(rb'"segmentation"\s*+:\s*+\[\s*+\[\s*+\]\s*+\]')


def optional_field_faults(document: Document, data: bytes, links: IdLinks) -> Iterator[Fault]:
    annotations = document.annotations
    found: dict[str, array[int]] = defaultdict(lambda: array("i"))
    for at in range(len(annotations)) if document.boxless else links.odd:
        for variant in _oddities(annotations.value(data, at), document.boxless):
            found[variant].append(at)
    found["empty-polygon"] = _empty_polygons(document, data, links)
    for variant, (cause, key, words, does) in _ODDITIES.items():
        if positions := found.get(variant):
            which = f"{count(len(positions), 'annotation')} {'have' if positions[1:] else 'has'}"
            yield Fault(
                f"{which} {words}",
                cause,
                annotations.lines[positions[0]],
                document.path,
                edit=FillField(key, positions, old=f"{which} {words}", new=key),
                does=does,
                values={"fields": (key,), "all_records": len(positions) == len(annotations)},
                variant=variant,
            )


def _empty_polygons(document: Document, data: bytes, links: IdLinks) -> array[int]:
    """Return the annotations with the segmentation [[]], unless none of them does harm.

    PaddleDetection removes such an annotation from the list that it is going through. That is
    harmless only for the last one of an image that has other polygons.
    """
    annotations = document.annotations
    places = (bisect(annotations.starts, m.start()) - 1 for m in _EMPTY_POLYGON.finditer(data))
    empty = {
        at for at in places if at >= 0 and annotations.value(data, at).get("segmentation") == [[]]
    }
    for image in range(len(document.images) if empty else 0):
        own = links.annotations_of(image)
        others = (annotations.value(data, at).get("segmentation") for at in own[:-1])
        if not empty.isdisjoint(own[:-1]) or (own and own[-1] in empty and not any(others)):
            return array("i", sorted(empty))
    return array("i")


def _oddities(fields: dict[str, Any], boxless: bool) -> Iterator[str]:
    if boxless and not fields.get("bbox") and shapes.bounds(fields.get("segmentation")):
        yield "bbox"
    area = fields.get("area")
    if "area" not in fields:
        yield "area"
    elif type(area) not in (int, float):
        yield "text-area"
    elif not fields["area"] > 0 and _area_of(fields) > 0:
        yield "negative-area" if fields["area"] < 0 else "zero-area"
    if "iscrowd" not in fields:
        yield "iscrowd"
    elif fields["iscrowd"] not in (0, 1):
        yield "text-iscrowd" if fields["iscrowd"] else "null-iscrowd"
    if fields.get("ignore"):
        yield "ignore"


def filled(annotation: bytes, key: str) -> bytes:
    fields = fields_of(annotation)
    if key == "bbox":
        x1, y1, x2, y2 = shapes.bounds(fields.get("segmentation")) or (0, 0, 0, 0)
        numbers = b", ".join(map(entries.digits, (x1, y1, x2 - x1, y2 - y1)))
        return entries.set_text(annotation, key, b"[%s]" % numbers)
    if key == "area":
        return entries.set_text(annotation, key, entries.digits(_area_of(fields)))
    if key == "segmentation":
        return entries.set_text(annotation, key, b"[]")
    if key == "iscrowd":
        is_crowd = str(fields.get(key)).strip().lower() in ("1", "true")
        return entries.set_value(annotation, key, int(is_crowd))
    return entries.set_value(entries.set_value(annotation, "iscrowd", 1), key, 0)


def _area_of(fields: dict[str, Any]) -> float:
    """Return the area of the polygons, or else that of the box, or else 0."""
    box = fields.get("bbox")
    area = shapes.polygon_area(fields.get("segmentation"))
    if not area and isinstance(box, list) and len(box) >= 4:
        area = abs(to_number(str(box[2])) * to_number(str(box[3])))
    return area if isfinite(area) else 0
