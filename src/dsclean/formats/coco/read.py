"""Makes a record from an image's entry and its annotations."""

from __future__ import annotations

from collections.abc import Iterator
from math import isfinite, nan
from typing import Any, Literal, NamedTuple

from dsclean.formats.coco import shapes
from dsclean.formats.coco.document import fields_of, name_of
from dsclean.formats.coco.edits import SetId, Unquote
from dsclean.formats.coco.fast_path import usual_box
from dsclean.formats.coco.ids import Category, Id, called, is_id, other_spelling, spelled
from dsclean.formats.shared.rows import to_number
from dsclean.model.boxes import Box, BoxStyle
from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.model.labels import ClassIds, LabelList
from dsclean.model.records import DeclaredSize, Record
from dsclean.model.settings import Settings
from dsclean.model.splits import Splits
from dsclean.storage import Store
from dsclean.text.wording import short

# x and the width are each rounded to two decimals.
_STYLE = BoxStyle(("x", "y", "width", "height"), "xywh", slack=0.0101)
# Roboflow writes x and y as whole pixels, and the width and height with their fractions.
_ROBOFLOW_STYLE = _STYLE._replace(slack=1.0)

# Plain tuples, which pickle several times faster than named ones.
# Position, line, text, a free id if it needs a new one, and whether the reason is an id of 0.
Annotation = tuple[int, int, bytes, int | None, bool]
# Position, line, text, the image's path, another image with the same id, and the annotations.
Image = tuple[int, int, bytes, str | None, str | None, list[Annotation]]


class Context(NamedTuple):
    """What the records of one file share."""

    path: str
    splits: Splits
    categories: dict[Id, Category]
    labels: LabelList | None
    class_ids: ClassIds
    complete: bool
    boxless: bool
    all_categories: bool
    counts_extras: bool = False


def read(store: Store, work: tuple[Context, list[Image]], settings: Settings) -> Iterator[Record]:
    context, images = work
    return (_record(context, *image) for image in images)


def _record(
    context: Context,
    at: int,
    line: int,
    text: bytes,
    path: str | None,
    clash: str | None,
    annotations: list[Annotation],
) -> Record:
    image = fields_of(text)
    name, id_ = name_of(image), image.get("id")
    by_roboflow = context.path.endswith("_annotations.coco.json") or ".rf." in (name or "")
    style = _ROBOFLOW_STYLE if by_roboflow else _STYLE
    record = Record(name or f"{context.path}#{at}", context.path, style, at, line, image=path)
    record.splits, record.labels, record.complete = context.splits, context.labels, context.complete
    record.class_ids = context.class_ids
    record.extras = {"masks": 0, "keypoints": 0} if context.counts_extras else None
    if name is None or not is_id(id_):
        lacks = "file_name" if name is None else "id"
        message = f"an image has no usable {lacks}: {spelled(image) if image else _shown(text)}"
        record.faults.append(Fault(message, Cause.VALUE_MISSING))
        record.complete = False
    if name is not None:
        record.size = _size(record, image, _line_of(b'"width"', text, line))
    for annotation in annotations:
        number, box_line, entry, new_id, _ = annotation
        if 10 in entry or 13 in entry:  # a line end
            box_line = _line_of(b'"bbox"', entry, box_line)
        is_plain = new_id is None and record.extras is None
        if is_plain and (box := usual_box(entry, id_, context.categories, number, box_line)):
            record.boxes.append(box)
        else:
            _read_annotation(context, record, id_, *annotation)
    if clash is not None:
        message = (
            f"image id {spelled(id_)} is also that of {short(clash)}, so their boxes are mixed"
        )
        fault = Fault(message, Cause.IMAGE_ID_TWICE, related=(clash,), explains=record.boxes)
        record.faults, record.complete = [fault], False
    return record


def _shown(text: bytes) -> str:
    return short(text[:200].decode(errors="replace"), 60)


def _line_of(key: bytes, text: bytes, line: int) -> int:
    end = max(text.find(key), 0)
    return line + (text.count(b"\n", 0, end) or text.count(b"\r", 0, end))


def _size(record: Record, image: dict[str, Any], line: int) -> DeclaredSize:
    width, height = image.get("width"), image.get("height")
    if type(width) is int and type(height) is int and 0 < width < 10**9 and 0 < height < 10**9:
        written = str(width), str(height)  # nearly every image
        return DeclaredSize(float(width), float(height), "×".join(written), line, written)
    return _unusual_size(record, image, line)


def _unusual_size(record: Record, image: dict[str, Any], line: int) -> DeclaredSize:
    values = image.get("width"), image.get("height")
    width, height = map(_number, values)
    sides = (spelled(image[key]) if key in image else "missing" for key in ("width", "height"))
    text = f"{width:.10g}×{height:.10g}" if all(type(v) is int for v in values) else "×".join(sides)
    written = tuple(str(image[key]) if key in image else None for key in ("width", "height"))
    if str in map(type, values) and 0 < width * height < float("inf"):
        record.faults.append(_quotes_fault(f"the size {text}", None, line))
    return DeclaredSize(width, height, text, line, written)


def _number(value: object) -> float:
    if type(value) is str:
        return to_number(value)
    if type(value) is int:
        return to_number(str(value)) if abs(value) > 1e300 else float(value)
    return value if type(value) is float else nan


def _quotes_fault(what: str, at: int | None, line: int) -> Fault:
    return Fault(
        f"{what} has numbers in quotes, which loaders take for text",
        Cause.NUMBER_IN_QUOTES,
        line,
        edit=Unquote(at, old=what, new=what.replace('"', "")),
        does="removes the quotes",
    )


def _read_annotation(
    context: Context,
    record: Record,
    image_id: object,
    at: int,
    line: int,
    text: bytes,
    new_id: int | None,
    zero: bool,
) -> None:
    fields = fields_of(text)
    if new_id is not None:
        record.faults.append(_id_fault(fields, at, line, new_id, zero))
    if fields["image_id"] != image_id:
        record.faults.append(_misspelt(fields, "image_id", image_id, at, line))
    category = _category(context, record, fields, at, line)
    label = category.name if category else ""
    box = _box(context, record, fields, label, at, _line_of(b'"bbox"', text, line))
    if box is None:
        record.complete = False
    else:
        box.flagged = fields.get("iscrowd") in (1, "1") or fields.get("ignore") == 1
        box.identity = track if is_id(track := fields.get("track_id")) else None
        class_id = category.id if category else fields.get("category_id")
        box.class_id = class_id if type(class_id) is int else None
        record.boxes.append(box)
        if record.extras is not None:
            record.extras["masks"] += bool(fields.get("segmentation"))
            record.extras["keypoints"] += bool(fields.get("keypoints"))
    for key, fault in shapes.faults(fields, at, box, record.size, category):
        fault.message = f"{called(fields)}{label and f' ({short(label, 40)})'} {fault.message}"
        fault.line = _line_of(key, text, line)
        record.faults.append(fault)


def _id_fault(fields: dict[str, Any], at: int, line: int, new_id: int, zero: bool) -> Fault:
    old = fields.get("id")
    new = str(new_id) if isinstance(old, str) else new_id
    if zero:
        cause, message = (
            Cause.ID_ZERO,
            "an annotation has id 0, which evaluation takes for no match",
        )
    elif is_id(old):
        cause = Cause.ANNOTATION_ID_TWICE
        message = f"annotation id {spelled(old)} is used earlier in the file"
    else:
        cause = Cause.ANNOTATION_ID_MISSING
        message = "an annotation has no usable id, by which loaders fetch it"
    edit = SetId(at, "id", new, old=spelled(old), new=spelled(new))
    return Fault(message, cause, line, edit=edit, does="gives it a new one")


def _misspelt(
    fields: dict[str, Any],
    key: Literal["image_id", "category_id"],
    meant: object,
    at: int,
    line: int,
) -> Fault:
    old, new = spelled(fields[key]), spelled(meant)
    message = f"{called(fields)} has {key} {old}, which loaders do not match with the id {new}"
    edit = SetId(at, key, meant, old=old, new=new)
    return Fault(
        message,
        Cause.ID_IN_QUOTES,
        line,
        edit=edit,
        does=f"makes it {new}",
        values={"written": (str(fields[key]),)},
    )


def _category(
    context: Context, record: Record, fields: dict[str, Any], at: int, line: int
) -> Category | None:
    id_ = fields.get("category_id")
    if id_ is None or not is_id(id_):
        message = f"{called(fields)} has no usable category_id"
        record.faults.append(Fault(message, Cause.VALUE_MISSING, line))
        return None
    if category := context.categories.get(id_):
        return category
    if (other := other_spelling(id_)) is not None and other in context.categories:
        record.faults.append(_misspelt(fields, "category_id", other, at, line))
        return context.categories[other]
    if context.all_categories:
        message = f"{called(fields)} has category_id {spelled(id_)}, which no category has"
        record.faults.append(
            Fault(message, Cause.CATEGORY_ID_UNKNOWN, line, values={"written": (str(id_),)})
        )
    return None


def _box(
    context: Context, record: Record, fields: dict[str, Any], label: str, at: int, line: int
) -> Box | None:
    values = fields.get("bbox")
    if not values and context.boxless:
        bounds = shapes.bounds(fields.get("segmentation"))
        return bounds and Box(*bounds, label, at, line, shape="polygon")
    if type(values) is not list or len(values) not in (4, 5):
        what = "no bbox" if values is None else f"the bbox {spelled(values)}, not four numbers"
        cause = Cause.VALUE_MISSING if values is None else Cause.VALUE_INVALID
        record.faults.append(Fault(f"{called(fields)} has {what}", cause, line))
        return None
    x, y, width, height, *angle = numbers = [v if type(v) is float else _number(v) for v in values]
    finite, quoted = isfinite(sum(numbers)), str in map(type, values)
    if finite and quoted:
        record.faults.append(_quotes_fault(f"the bbox {spelled(values)}", at, line))
    elif not finite:
        values = [v if type(v) is str and v.strip() else spelled(v) for v in values]
    if angle:  # detectron2's rotated boxes: centre, size and degrees
        message = f"{called(fields)} has a bbox of five numbers, which is a rotated box"
        if all(fault.cause is not Cause.ROTATED_BOX for fault in record.faults):
            record.faults.append(Fault(message, Cause.ROTATED_BOX, line))
        corners = shapes.rotated_bounds(x, y, width, height, angle[0])
        return Box(*corners, label, at, line, values, "rotated")
    return Box(
        x, y, x + width, y + height, label, at, line, numbers if finite and quoted else values
    )
