"""Reads a VOC file's <object> elements into boxes."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from dsclean.formats.textfiles import to_number
from dsclean.model import Box, Edit, Fault, Record
from dsclean.settings import Settings
from dsclean.wording import short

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
    """A box's `at` is its position among all <object> elements, in document order."""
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
            _add_dialect(
                record,
                "an <object> is nested in another element, where most loaders do not look",
                element,
            )
        if not label or label.isspace() or not shapes:
            lacks = "<name>" if shapes else "<bndbox>"
            _add_unreadable(record, f"an <object> has no {lacks}", element)
            continue
        if len(shapes) > 1:
            shapes = [shape for shape in shapes if shape.tag == "bndbox"] or shapes
            if len(shapes) > 1:
                _add_dialect(
                    record,
                    "an <object> has several boxes, and loaders read only the first",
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
            edit = Edit("order-fields", at, None, order, ", ".join(CORNERS))
            message = f"<bndbox> lists {order}, and this trainer reads them by position"
            record.faults.append(
                Fault(message, "field-order", box=box, edit=edit, does="reorders them")
            )


def _add_unreadable(record: Record, message: str, element: Element) -> None:
    if all(fault.message != message for fault in record.faults):
        record.faults.append(Fault(message, "annotation-unreadable", element.sourceline))
    record.complete = False


def _add_dialect(record: Record, message: str, element: Element) -> None:
    if all(fault.message != message for fault in record.faults):
        record.faults.append(Fault(message, "annotation-dialect", element.sourceline))


def _unusual_box(
    values: Mapping[Any, str], box: Box, record: Record, element: Element
) -> Box | None:
    """A rotated box, or one with a coordinate that is absent or no number."""
    layouts: list[Sequence[str]] = [CORNERS, *_QUADRILATERALS, _TURNED]
    names = max(layouts, key=lambda names: sum(name in values for name in names) / len(names))
    text = [(values.get(name) or "").strip() for name in names]
    if not all(text):
        message = f"{short(box.label.strip())} has no value for <{names[text.index('')]}>"
        _add_unreadable(record, message, element)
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
        record.faults.append(Fault(message, "box-inverted", box=box, explains=[box]))
    points = (
        _turned_corners(*numbers)
        if names is _TURNED
        else list(zip(numbers[::2], numbers[1::2], strict=True))
    )
    xs, ys = zip(*points, strict=True)
    box.x1, box.y1, box.x2, box.y2 = min(xs), min(ys), max(xs), max(ys)
    if _is_flat(points):
        box.x2, box.y2 = box.x1, box.y1
    return box


def _turned_corners(
    cx: float, cy: float, w: float, h: float, angle: float
) -> list[tuple[float, float]]:
    cos, sin = math.cos(angle), math.sin(angle)
    offsets = ((-w / 2, -h / 2), (w / 2, -h / 2), (w / 2, h / 2), (-w / 2, h / 2))
    return [(cx + x * cos - y * sin, cy + x * sin + y * cos) for x, y in offsets]


def _is_flat(points: Sequence[tuple[float, float]]) -> bool:
    """All on one line. A signed area would also be zero for corners in crossed order."""
    offsets = [(x - points[0][0], y - points[0][1]) for x, y in points[1:]]
    return all(abs(ax * by - ay * bx) < 1e-6 for ax, ay in offsets for bx, by in offsets)


def _missing_fields(element: Element, box: Box, settings: Settings) -> Iterator[Fault]:
    for name in settings.rules["field-missing"].options.get("fields", ("difficult",)):
        old = next(((child.text or "").strip() for child in element if child.tag == name), None)
        if old and (name == "pose" or old.isdecimal()):
            continue
        default = "Unspecified" if name == "pose" else "0"
        fault = Fault(
            f"{short(box.label.strip())} has no <{name}>, which this trainer needs",
            "field-missing",
            element.sourceline,
            box=box,
        )
        if old:
            fault.message = f"<{name}> is {short(old)}, where this trainer needs a number"
        if old in (None, "", "Unspecified") and name.isidentifier():
            fault.edit = Edit(
                "set-field", box.at, (name, default), old, f"<{name}>{default}</{name}>"
            )
            fault.does = f"writes {default}"
        yield fault
