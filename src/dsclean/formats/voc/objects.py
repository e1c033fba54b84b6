"""Reads a VOC file's <object> elements into boxes."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from dsclean.formats.shared.quirks import Quirks
from dsclean.formats.shared.rows import rotated_bounds_of, to_number
from dsclean.formats.voc.edits import DropRepeatedFields, OrderFields
from dsclean.formats.voc.optional_fields import (
    OBJECT_FIELDS,
    are_usable,
    has_own_fields,
    object_faults,
)
from dsclean.model.boxes import Box
from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.model.records import Record
from dsclean.text.wording import short

if TYPE_CHECKING:
    from lxml.etree import _Element as Element

CORNERS = ("xmin", "ymin", "xmax", "ymax")
_QUADRILATERALS = [
    [f"{axis}{n}" for n in range(first, first + 4) for axis in "xy"] for first in (0, 1)
]
_TURNED = ("cx", "cy", "w", "h", "angle")


def read_objects(root: Element, record: Record, quirks: Quirks) -> None:
    """Add the boxes to `record`. A box's `at` is its position among all <object> elements."""
    needs_more = has_own_fields(quirks.settings)
    for at, element in enumerate(root.iter("object")):
        label, names, shapes, optional = None, 0, [], {}
        for child in element.iterchildren("name", "bndbox", "robndbox", *OBJECT_FIELDS):
            tag = child.tag
            if tag == "name":
                label, names = label or child.text, names + 1
            elif tag in OBJECT_FIELDS:
                optional[tag] = child.text
            else:
                shapes.append(child)
        flagged = optional.get("difficult") == "1"
        if element.getparent() is not root:
            if not shapes:
                continue  # another use of the word, as in a relation's subject and object
            _add_once(
                record,
                "an <object> is nested in another element, where most loaders do not look",
                Cause.NESTED_OBJECT,
                element,
            )
        if not label or label.isspace() or not shapes:
            lacks = "name" if shapes else "bndbox"
            _add_once(record, f"an <object> has no <{lacks}>", Cause.VALUE_MISSING, element, lacks)
            record.complete = False
            continue
        if len(shapes) > 1:
            shapes = [shape for shape in shapes if shape.tag == "bndbox"] or shapes
            if len(set(map(_content, shapes))) > 1:
                _add_once(
                    record,
                    "an <object> has several boxes, and loaders read only the first",
                    Cause.SEVERAL_BOXES,
                    element,
                )
        values = {child.tag: child.text or "" for child in reversed(shapes[0])}  # the first counts
        line = shapes[0].sourceline
        try:
            text = a, b, c, d = values["xmin"], values["ymin"], values["xmax"], values["ymax"]
            box = Box(float(a), float(b), float(c), float(d), label, at, line, text, "box", flagged)
        except (KeyError, ValueError):
            unusual = _unusual_box(
                values, Box(0, 0, 0, 0, label, at, line, flagged=flagged), record, shapes[0]
            )
            if unusual is None:
                continue
            box = unusual
        record.boxes.append(box)
        if names > 1 or len(shapes) > 1 or len(values) < len(shapes[0]):
            record.faults += _repeat_faults(element, shapes, box, quirks)
        if needs_more or not are_usable(*map(optional.get, OBJECT_FIELDS)):
            record.faults += object_faults(element, box, quirks)
        if box.shape != "box" or shapes[0].tag != "bndbox":
            message = f"{short(label.strip())} is a rotated box, not xmin, ymin, xmax and ymax"
            _add_once(record, message, Cause.ROTATED_BOX, shapes[0])
        elif tuple(values)[:-5:-1] != CORNERS and quirks.wants(Cause.FIELD_ORDER):
            record.faults.append(_order_fault(shapes[0], box))


def _content(element: Element) -> Hashable:
    return (element.text or "").strip(), frozenset((c.tag, _content(c)) for c in element)


def _repeat_faults(
    element: Element, shapes: list[Element], box: Box, quirks: Quirks
) -> Iterator[Fault]:
    """Boxes that differ are `several-boxes`. A repeat is dropped only if it says the same."""
    groups = [element.findall("name"), *(shapes[0].findall(tag) for tag in CORNERS)]
    if len(set(map(_content, shapes))) == 1:
        groups.append(shapes)
    repeated = [group for group in groups if len(group) > 1]
    if repeated and quirks.wants(Cause.FIELD_TWICE):
        repeat = repeated[0][1]
        message = f"{short(box.label.strip())} has <{repeat.tag!s}> more than once"
        fault = Fault(message, Cause.FIELD_TWICE, repeat.sourceline, box=box)
        if all(len(set(map(_content, group))) == 1 for group in repeated):
            tags = tuple(str(group[0].tag) for group in repeated)
            fault.edit = DropRepeatedFields(box.at, tags, old=f"a second <{repeat.tag!s}>")
            fault.does = "drops the repeat"
        yield fault


def _order_fault(bndbox: Element, box: Box) -> Fault:
    order = ", ".join(str(child.tag) for child in bndbox)
    edit = OrderFields(box.at, old=order, new=", ".join(CORNERS))
    message = f"<bndbox> lists {order}, and this trainer reads them by position"
    return Fault(message, Cause.FIELD_ORDER, box=box, edit=edit, does="reorders them")


def _add_once(record: Record, message: str, cause: Cause, element: Element, *fields: str) -> None:
    """A file often has the same fault in every object, so only the first is reported."""
    fault = Fault(message, cause, element.sourceline, values={"fields": fields})
    if all(other.identity != fault.identity for other in record.faults):
        record.faults.append(fault)


def _unusual_box(
    values: Mapping[Any, str], box: Box, record: Record, element: Element
) -> Box | None:
    """Read a rotated box, or a box with a coordinate that is absent or is not a number."""
    layouts: list[Sequence[str]] = [CORNERS, *_QUADRILATERALS, _TURNED]
    names = max(layouts, key=lambda names: sum(name in values for name in names) / len(names))
    text = [(values.get(name) or "").strip() for name in names]
    if not all(text):
        lacks = names[text.index("")]
        message = f"{short(box.label.strip())} has no value for <{lacks}>"
        _add_once(record, message, Cause.VALUE_MISSING, element, lacks)
        record.complete = False
        return None
    numbers = [to_number(value) for value in text]
    if names is CORNERS:
        box.x1, box.y1, box.x2, box.y2 = numbers
        box.text = text
        return box
    box.shape, box.identity = "rotated", tuple(numbers)
    if not math.isfinite(sum(numbers)):
        box.x1 = math.nan
        return box
    if names is _TURNED and min(numbers[2:4]) < 0:
        message = f"{short(box.label.strip())} has a negative size, w={text[2]} h={text[3]}"
        record.faults.append(Fault(message, Cause.NEGATIVE_SIZE, box=box, explains=[box]))
    points = _turned_corners(*numbers) if names is _TURNED else numbers
    box.x1, box.y1, box.x2, box.y2 = rotated_bounds_of(points)
    return box


def _turned_corners(cx: float, cy: float, w: float, h: float, angle: float) -> list[float]:
    cos, sin = math.cos(angle), math.sin(angle)
    offsets = ((-w / 2, -h / 2), (w / 2, -h / 2), (w / 2, h / 2), (-w / 2, h / 2))
    return [v for x, y in offsets for v in (cx + x * cos - y * sin, cy + x * sin + y * cos)]
