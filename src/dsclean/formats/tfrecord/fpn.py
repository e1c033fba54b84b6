"""FPN_Tensorflow's schema: raw pixels, and rows of int32 that end in a label."""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterable

from dsclean.formats.shared.rows import rotated_bounds_of
from dsclean.formats.tfrecord.example import Features
from dsclean.formats.tfrecord.object_lists import check_lists, without_objects
from dsclean.formats.tfrecord.schema import (
    Family,
    MalformedError,
    Names,
    declared_size,
    label_of_id,
    single,
)
from dsclean.model.boxes import Box, BoxStyle
from dsclean.model.causes import Cause
from dsclean.model.edits import BoxEdit, DropBox, Edit, SetBox, SetLabel
from dsclean.model.faults import Fault
from dsclean.model.records import Record
from dsclean.text.wording import count, short

STYLE = BoxStyle()
UPRIGHT, ROTATED = 5, 9  # numbers in a row

Row = tuple[int, ...]


def fill(record: Record, features: Features, family: Family) -> None:
    names = family.names
    record.style, record.image_type = STYLE, "raw"
    width, height = _size(features, names)
    record.size = declared_size(width, height)
    record.image_data = pixels = single(features, names.pixels, bytes)
    wrong_size = None
    if pixels and width and height and min(width, height) > 0 and len(pixels) != width * height * 3:
        message = (
            f"{short(names.pixels)} has {count(len(pixels), 'byte')}, but {record.size.text} "
            f"RGB pixels take {width * height * 3:,}"
        )
        record.faults.append(wrong_size := Fault(message, Cause.PIXEL_COUNT_WRONG))
    rows = rows_of(features, names, family.row_width)
    record.droppable = check_lists(features, family, len(rows))
    order, certain = _order(features, family, rows)
    if not certain:
        record.style = STYLE._replace(editable=False)
    for at, row in enumerate(rows):
        label = label_of_id(row[-1], family.labels)
        points = _in_order(row[:-1], order)
        if len(row) == UPRIGHT:
            record.boxes.append(Box(points[0], points[1], points[2], points[3], label, at))
        else:
            record.boxes.append(
                Box(*rotated_bounds_of(points), label, at, shape="rotated", identity=points)
            )
        record.boxes[-1].class_id = row[-1]
    if wrong_size:  # the boxes cannot be checked against it
        wrong_size.explains = record.boxes


def rows_of(features: Features, names: Names, row_width: int) -> list[Row]:
    data, stated = (
        single(features, names.rows, bytes) or b"",
        single(features, names.row_count, int),
    )
    row_bytes = 4 * row_width
    if len(data) % row_bytes or stated not in (None, len(data) // row_bytes):
        held = (
            f"{count(len(data), 'byte')}, which are not whole rows"
            if len(data) % row_bytes
            else count(len(data) // row_bytes, "row")
        )
        message = f"{short(names.rows)} has {held} of {row_width} int32"
        if stated is not None:
            message += f", and {short(names.row_count)} is {stated}"
        variant = "" if len(data) % row_bytes else "unread"  # nothing uses the stated count
        raise MalformedError(message, Cause.LIST_LENGTHS_DIFFER, variant=variant)
    return list(struct.iter_unpack(f"<{row_width}i", data))


def row_widths(features: Features, names: Names) -> list[int]:
    """Return the widths that this record's rows could have."""
    possible = []
    for width in (UPRIGHT, ROTATED):
        try:
            if rows_of(features, names, width):
                possible.append(width)
        except MalformedError:
            continue
    return possible


def fitting_orders(features: Features, names: Names, rows: list[Row]) -> list[str]:
    """Return the orders in which no box passes the right or the bottom edge."""
    width, height = _size(features, names)
    if not rows or not width or not height:
        return ["xyxy", "yxyx"]
    first, second = (max(max(row[axis:-1:2]) for row in rows) for axis in (0, 1))
    fits = {
        "xyxy": first <= width and second <= height,
        "yxyx": first <= height and second <= width,
    }
    return [order for order in fits if fits[order]]


def _size(features: Features, names: Names) -> tuple[int | None, int | None]:
    return single(features, names.raw_width, int), single(features, names.raw_height, int)


def _order(features: Features, family: Family, rows: list[Row]) -> tuple[str, bool]:
    """Return the order to read this record in, and whether edits are safe if it is wrong."""
    if family.box_order or family.row_width == ROTATED:
        return family.box_order or "xyxy", True
    if fitting := fitting_orders(features, family.names, rows):
        return fitting[0], True
    width, height = _size(features, family.names)
    return "xyxy", width == height


def _in_order(points: Row, order: str) -> Row:
    """Swap each x with its y if the order is yxyx. The same call swaps them back."""
    return points if order == "xyxy" else tuple(points[at ^ 1] for at in range(len(points)))


def edited(
    features: Features, family: Family, edits: Iterable[Edit], id_of: Callable[[str], int | None]
) -> tuple[Features, list[Edit]]:
    """Return the features that change, with their new values, and the edits that changed them."""
    names = family.names
    rows = rows_of(features, names, family.row_width)
    order, dropped = _order(features, family, rows)[0], set()
    applied: list[Edit] = []
    for edit in edits:
        if not isinstance(edit, BoxEdit):
            continue
        old = rows[edit.box]
        if isinstance(edit, SetBox):
            rows[edit.box] = *_in_order(tuple(map(round, edit.corners)), order), old[-1]
        elif isinstance(edit, SetLabel) and (number := id_of(edit.label)) is not None:
            rows[edit.box] = *old[:-1], number
        elif isinstance(edit, DropBox):
            dropped.add(edit.box)
        if rows[edit.box] != old or isinstance(edit, DropBox):
            applied.append(edit)
    changed = without_objects(features, names, len(rows), dropped) if dropped else {}
    kept = [row for at, row in enumerate(rows) if at not in dropped]
    changed[names.rows] = [b"".join(struct.pack(f"<{len(row)}i", *row) for row in kept)]
    if features.get(names.row_count):
        changed[names.row_count] = [len(kept)]
    return changed, applied
