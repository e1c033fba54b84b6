"""Reads objects quickly, if they are at the end of the file and are written in the usual way.

The pattern accepts only well-formed XML, so only the part before the objects needs the parser.
That halves the cost of reading. Any other file is parsed in full.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from dsclean.model.boxes import Box
from dsclean.text.encodings import decode
from dsclean.text.patterns import pattern

_SPACE = r"[ \t\r\n]*+"
_TEXT = r"[^<>&\x00-\x1f\ufffe\uffff]"
_NUMBER = r"([0-9]++(?:\.[0-9]++)?+)"
_OBJECT = pattern(
    _SPACE.join(
        [
            "<object>",
            rf"<name>((?!\s){_TEXT}++)</name>",
            *(rf"(?:<{tag}>([\w ]*+)</{tag}>)?+" for tag in ("pose", "truncated")),
            r"(?:<occluded>[\w ]*+</occluded>)?+",
            "(?:<difficult>([01])</difficult>)?+",
            "(?:<occluded>[01]</occluded>)?+",
            "(<bndbox>)",
            *(f"<{tag}>{_NUMBER}</{tag}>" for tag in ("xmin", "ymin", "xmax", "ymax")),
            "</bndbox>",
            "</object>",
            "",
        ]
    )
)
_END = "</annotation>"
_NOT_UTF8 = pattern(r"""encoding\s*=\s*["'](?!utf-8)""", re.IGNORECASE)


class SplitDocument(NamedTuple):
    without_objects: bytes
    boxes: list[Box]  # those that `read_objects` would make
    optional_fields: set[tuple[str | None, ...]]  # each combination of pose, truncated, difficult
    only_integers: bool


def split_off_objects(data: bytes, encoding: str | None) -> SplitDocument | None:
    decoded = decode(data, encoding)
    content = decoded.text
    start = content.find("<object")
    head = content[:start]
    if start < 0 or not decoded.is_plain or "xmlns" in head or "<!DOCTYPE" in head:
        return None
    if _NOT_UTF8.search(head, 0, 200) or (
        "\r" in content and content.count("\r") != content.count("\r\n")
    ):
        return None
    boxes: list[Box] = []
    optional: set[tuple[str | None, ...]] = set()
    line, counted, position, next_object = 1, 0, start, _OBJECT.match
    while match := next_object(content, position):
        label, pose, truncated, difficult, _, a, b, c, d = match.groups()
        line += content.count("\n", counted, counted := match.start(5))
        box = Box(float(a), float(b), float(c), float(d), label, len(boxes), line, (a, b, c, d))
        box.flagged, position = difficult == "1", match.end()
        boxes.append(box)
        optional.add((pose, truncated, difficult))
    if content[position:].rstrip(" \t\r\n") != _END:
        return None
    return SplitDocument((head + _END).encode(), boxes, optional, content.find(".", start) < 0)
