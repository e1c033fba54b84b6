"""Reads a VOC file's <object> elements into boxes."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from dsclean.formats.shared.rows import rotated_bounds_of, to_number
from dsclean.formats.voc.edits import OrderFields, SetField
from dsclean.model.boxes import Box
from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.model.records import Record
from dsclean.model.settings import Settings
from dsclean.text.wording import short

if TYPE_CHECKING:
    from lxml.etree import _Element as Element

CORNERS = ("xmin", "ymin", "xmax", "ymax")
_QUADRILATERALS = [
    [f"{axis}{n}" for n in range(first, first + 4) for axis in "xy"] for first in (0, 1)
]
_TURNED = ("cx", "cy", "w", "h", "angle")


def wanted_field_checks(settings: Settings) -> tuple[bool, bool]:
    return settings.turns_on("field-missing"), settings.turns_on("field-order")


def read_objects(root: Element, record: Record, settings: Settings) -> None:
    """Add the boxes to `record`. A box's `at` is its position among all <object> elements."""
    check_fields, check_order = wanted_field_checks(settings)
    for at, element in enumerate(root.iter("object")):
        label, flagged, shapes = None, False, []
        for child in element.iterchildren("name", "difficult", "bndbox", "robndbox"):
            tag = child.tag
            if tag == "name":
                label = label or child.text
            elif tag == "difficult":
                flagged = child.text == "1"
            else:
                shapes.append(child)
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
            if len(shapes) > 1:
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
        if check_fields:
            record.faults += _missing_fields(element, box, settings)
        if check_order and box.shape == "box" and tuple(c.tag for c in shapes[0])[:4] != CORNERS:
            order = ", ".join(str(child.tag) for child in shapes[0])
            edit = OrderFields(at, old=order, new=", ".join(CORNERS))
            message = f"<bndbox> lists {order}, and this trainer reads them by position"
            record.faults.append(
                Fault(message, Cause.FIELD_ORDER, box=box, edit=edit, does="reorders them")
            )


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


def _missing_fields(element: Element, box: Box, settings: Settings) -> Iterator[Fault]:
    for name in settings.rules["field-missing"].options.get("fields", ("difficult",)):
        old = next(((child.text or "").strip() for child in element if child.tag == name), None)
        if old and (name == "pose" or old.isdecimal()):
            continue
        default = "Unspecified" if name == "pose" else "0"
        fault = Fault(
            f"{short(box.label.strip())} has no <{name}>, which this trainer needs",
            Cause.FIELD_MISSING,
            element.sourceline,
            box=box,
        )
        if old:
            fault.message = f"<{name}> is {short(old)}, where this trainer needs a number"
            fault.values["written"] = (old,)
        if old in (None, "", "Unspecified") and name.isidentifier():
            fault.edit = SetField(box.at, name, default, old=old, new=f"<{name}>{default}</{name}>")
            fault.does = f"writes {default}"
        yield fault
