"""Edits to the text of one image or annotation."""

from __future__ import annotations

import json
import re
from math import isclose

from dsclean.formats.coco import shapes
from dsclean.formats.coco.document import fields_of
from dsclean.formats.shared import json_spans
from dsclean.formats.shared.json_spans import Member, Patch
from dsclean.formats.shared.rows import to_number
from dsclean.model.boxes import Corners


def _member(entry: bytes, key: str) -> Member | None:
    """Return the member with this key. If the key is repeated, loaders keep the last."""
    return {member.key: member for member in json_spans.members(entry, 0)}.get(key)


def _patched(entry: bytes, *patches: Patch) -> bytes:
    return b"".join(json_spans.splice(entry, patches))


def digits(value: float) -> bytes:
    """Return a number as text, without the rounding error that x + width - x leaves."""
    return b"%.15g" % (round(value, 8) + 0.0)


def set_text(entry: bytes, key: str, new: bytes) -> bytes:
    if member := _member(entry, key):
        return _patched(entry, Patch(member.start, member.end, new))
    # A new member is laid out like the last one.
    *earlier, last = json_spans.members(entry, 0)
    comma = entry[earlier[-1].end : last.key_start] if earlier else b", "
    colon = entry[entry.rindex(b'"', 0, last.start) + 1 : last.start]
    return _patched(entry, Patch(last.end, last.end, comma + b'"%s"' % key.encode() + colon + new))


def set_value(entry: bytes, key: str, value: object) -> bytes:
    """Set a key's value. Text that is not ASCII is escaped, unless the entry has such text."""
    plain = not entry.isascii() and not re.search("[\ud800-\udfff]", str(value))
    return set_text(entry, key, json.dumps(value, ensure_ascii=not plain).encode())


def set_size(image: bytes, width: float, height: float) -> bytes:
    old = fields_of(image)
    for key, value in (("width", width), ("height", height)):
        if old.get(key) != value:
            image = set_text(image, key, digits(value))
    return image


def unquote(entry: bytes, *keys: str) -> bytes:
    patches = []
    for member in filter(None, (_member(entry, key) for key in keys)):
        is_list = entry[member.start : member.start + 1] == b"["
        spans = json_spans.items(entry, member.start) if is_list else [(member.start, member.end)]
        for start, end in spans:
            if isinstance(value := json_spans.load(entry[start:end]), str):
                patches.append(Patch(start, end, digits(to_number(value))))
    return _patched(entry, *patches)


def nest_polygon(annotation: bytes) -> bytes:
    member = _member(annotation, "segmentation")
    assert member is not None
    return set_text(annotation, "segmentation", b"[%s]" % annotation[member.start : member.end])


def set_box(annotation: bytes, corners: Corners) -> bytes:
    """Write the numbers of the box that change, and update `area` to match."""
    fields, member = fields_of(annotation), _member(annotation, "bbox")
    assert member is not None
    x1, y1, x2, y2 = corners
    old = [to_number(str(value)) for value in fields["bbox"]]
    spans = json_spans.items(annotation, member.start)
    patches = [
        Patch(*span, digits(value))
        for span, before, value in zip(spans, old, (x1, y1, x2 - x1, y2 - y1), strict=True)
        if not isclose(before, value, rel_tol=1e-12, abs_tol=1e-9)
    ]
    annotation = _patched(annotation, *patches)
    area = shapes.area_within(fields, abs(old[2] * old[3]), corners)
    if area is None or area == fields["area"]:
        return annotation
    return set_text(annotation, "area", digits(area))
