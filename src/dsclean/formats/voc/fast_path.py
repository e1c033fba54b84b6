"""Reads objects quickly, if they are at the end of the file and are all written alike.

The patterns accept only well-formed XML. One finds out how the first object is laid out, and a much
faster one, made for that layout, reads them all. Any other file is parsed in full.
"""

from __future__ import annotations

import re
from itertools import accumulate, count, repeat
from typing import NamedTuple

from dsclean.formats.shared.rows import float_for
from dsclean.formats.voc.objects import CORNERS
from dsclean.formats.voc.optional_fields import OBJECT_FIELDS
from dsclean.model.boxes import Box
from dsclean.text.encodings import decode
from dsclean.text.patterns import pattern

_SPACE = r"[ \t\r\n]*+"
_TEXT = r"[^<>&\x00-\x1f\ufffe\uffff]"
_NUMBER = r"([0-9]++(?:\.[0-9]++)?+)"
_VALUES = {
    "name": rf"((?!\s){_TEXT}++)",
    "pose": r"([\w ]*+)",
    "truncated": r"([\w ]*+)",
    "difficult": "([01])",
    "occluded": r"[\w ]*+",
    **dict.fromkeys(CORNERS, _NUMBER),
}
_FIELD = pattern(r"<(\w++)>[^<]*+</\1>")
_OPTIONAL = ("pose", "truncated", "occluded", "difficult", "occluded")
# An object with its values taken out.
_USUAL_LAYOUT = pattern(
    _SPACE.join(
        [
            "<object>",
            "<name/>",
            *(f"(?:<{tag}/>)?+" for tag in _OPTIONAL),
            "<bndbox>",
            *(f"<{tag}/>" for tag in CORNERS),
            "</bndbox>",
            "</object>",
        ]
    )
)
_END = "</annotation>"
_NOT_UTF8 = pattern(r"""encoding\s*=\s*["'](?!utf-8)""", re.IGNORECASE)
_MOST_LAYOUTS = 32  # making a pattern takes as long as parsing ten files
_LONGEST_OBJECT = 2000  # characters


class SplitDocument(NamedTuple):
    without_objects: str
    boxes: list[Box]  # those that `read_objects` would make
    optional_fields: set[tuple[str | None, ...]]  # each combination of pose, truncated, difficult
    only_integers: bool


class _Layout(NamedTuple):
    objects: re.Pattern[str]
    tags: list[str]  # of the pattern's groups
    lines_to_box: int  # from <object> to <bndbox>
    lines: int  # from <object> to </object>


_layouts: dict[str, _Layout] = {}
_latest: _Layout | None = None


def split_off_objects(data: bytes, encoding: str | None) -> SplitDocument | None:
    decoded = decode(data, encoding)
    content = decoded.text
    start = content.find("<object")
    head = content[:start]
    if start < 0 or not decoded.is_plain or "xmlns" in head or "<!DOCTYPE" in head:
        return None
    if ("=" in head and _NOT_UTF8.search(head, 0, 200)) or (
        "\r" in content and content.count("\r") != content.count("\r\n")
    ):
        return None
    objects = content[start:]
    if not (found := _split_by_layout(objects)):
        return None
    layout, parts = found
    step = len(layout.tags) + 1
    gaps = parts[step:-1:step]
    if "".join(gaps).strip(" \t\r\n") or parts[-1].strip(" \t\r\n") != _END:
        return None
    values = {tag: parts[group::step] for group, tag in enumerate(layout.tags, 1)}
    steps = [layout.lines + gap.count("\n") for gap in gaps]
    lines = accumulate(steps, initial=1 + head.count("\n") + layout.lines_to_box)
    texts = [values[tag] for tag in CORNERS]
    x1, y1, x2, y2 = map(map, repeat(float_for(objects)), texts)
    boxes = list(map(Box, x1, y1, x2, y2, values["name"], count(), lines, zip(*texts, strict=True)))
    absent = [None] * len(boxes)
    pose, truncated, difficult = (values.get(tag, absent) for tag in OBJECT_FIELDS)
    if "1" in difficult:
        for box, text in zip(boxes, difficult, strict=True):
            box.flagged = text == "1"
    optional: set[tuple[str | None, ...]] = set(zip(pose, truncated, difficult, strict=True))
    return SplitDocument(head + _END, boxes, optional, "." not in objects)


def _split_by_layout(objects: str) -> tuple[_Layout, list[str]] | None:
    """Return the first object's layout, if it is a usual one, and the text split by its pattern."""
    global _latest
    if (layout := _latest) and not (parts := layout.objects.split(objects))[0]:
        return layout, parts
    first, end, _ = objects[:_LONGEST_OBJECT].partition("</object>")
    bare = _FIELD.sub(r"<\1/>", first + end)
    if bare not in _layouts and len(_layouts) < _MOST_LAYOUTS and _USUAL_LAYOUT.fullmatch(bare):
        source = re.sub(r"<(\w+)/>", lambda tag: f"<{tag[1]}>{_VALUES[tag[1]]}</{tag[1]}>", bare)
        tags = [tag for tag in re.findall(r"<(\w+)/>", bare) if tag != "occluded"]
        lines = bare.partition("<bndbox>")[0].count("\n"), bare.count("\n")
        _layouts[bare] = _Layout(re.compile(source), tags, *lines)
    _latest = layout = _layouts.get(bare)
    if layout and not (parts := layout.objects.split(objects))[0]:
        return layout, parts
    return None
