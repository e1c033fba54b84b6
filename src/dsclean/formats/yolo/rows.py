"""Reads the rows of a label file: boxes, polygons, oriented boxes and keypoints."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import isfinite
from typing import Literal, NamedTuple

from dsclean.formats.shared.rows import bounds_of, to_number
from dsclean.formats.yolo.classes import Classes
from dsclean.formats.yolo.edits import (
    BoxesToPolygons,
    DropBlankRows,
    HideKeypoints,
    LimitSize,
    WholeClassIds,
)
from dsclean.formats.yolo.joined_rows import Shapes, is_rectangle, joined_boxes
from dsclean.model.boxes import Box, BoxStyle, values_of
from dsclean.model.causes import Cause
from dsclean.model.edits import ClipOutline, SetLabel
from dsclean.model.faults import Fault
from dsclean.text.wording import count, quoted, short

STYLE = BoxStyle(("x", "y", "w", "h"), "cxcywh", "normalised", slack=1e-5)
TRACK_STYLE = STYLE._replace(may_leave=True)  # a tracked box is whole, also at the frame's edge
# Ultralytics lets values pass the edge by this much.
POINT_SLACK = 0.01
SIX_COLUMNS = "labels_with_ids needs class, identity, x, y, w and h, with -1 for no identity"
_FLOAT32_STEP = 6e-8  # loaders cannot tell 1 from a value that is nearer than this


class RowFormat(NamedTuple):
    """What a dataset says about its rows."""

    classes: Classes | None = None
    keypoints: tuple[int, int] | None = None
    yaml: str | None = None
    shapes: Shapes = Shapes()  # of the whole set
    # For FairMOT's rows. "absent" if the whole set lacks its identities, which the plan reports.
    identities: Literal["", "needed", "absent"] = ""


class Rows(NamedTuple):
    boxes: list[Box]
    faults: list[Fault]
    unknown: list[Box]  # whose class id has no name
    complete: bool


def parse_rows(lines: Sequence[str], row_format: RowFormat, shift: int = 0) -> Rows:
    """`shift` is added to every class id."""
    boxes: list[Box] = []
    faults: list[Fault] = []
    unknown: list[Box] = []
    bad: list[Fault] = []
    names = row_format.classes.names if row_format.classes else None
    once: dict[Cause, Fault] = {}  # one edit repairs these in the whole file
    for number, line in enumerate(lines, 1):
        if not (words := line.split()):
            if boxes and line.strip("\r\n") and any(map(str.strip, lines[number : number + 9])):
                once.setdefault(Cause.BLANK_LINE, _spaces_only(number))
            continue
        try:
            values = list(map(float, words))
        except ValueError:
            values = list(map(to_number, words))
        box = _shape(words, values, number, row_format, faults)
        if isinstance(box, Fault):
            bad.append(box)
            continue
        if not words[0].isdecimal() and not words[0][1:].isdecimal():
            once.setdefault(Cause.SIZE_WITH_POINT, _id_with_point(words[0], number))
        if (values[3] > 1 or values[4] > 1) and box.shape == "box" and not row_format.identities:
            faults += _rounded_size_faults(box, values)
        class_id = box.class_id = int(values[0]) + shift
        if names is not None and class_id in names:
            box.label = names[class_id]
        else:
            box.label = str(class_id)
            if (
                row_format.classes and box.label in row_format.classes.labels.ids
            ):  # names can be digits
                box.label = f"id {class_id}"
            if names is not None or class_id < 0:
                unknown.append(box)
        if shift and not (unknown and unknown[-1] is box):
            faults.append(_shift_fault(box, words[0], class_id))
        boxes.append(box)
    if len(bad) > 1:
        bad[0].message += f" ({count(len(bad) - 1, 'more row')} cannot be read either)"
    if row_format.identities:
        faults += _repeated_identities(boxes)
    else:
        _settle_outlines(boxes, faults, row_format)
    return Rows(boxes, [*bad[:1], *once.values(), *faults], unknown, not bad)


def _shift_fault(box: Box, old: str, new: int) -> Fault:
    edit = SetLabel(box.at, box.label, old=old, new=str(new))
    message = f"--shift-class-ids applies to class id {old}"
    return Fault(message, Cause.CLASS_ID_SHIFTED, box=box, edit=edit, does=f"makes it {new}")


def _spaces_only(line: int) -> Fault:
    message = "the line holds only spaces, for which YOLOv5 skips the image"
    edit = DropBlankRows(old="lines of spaces")
    return Fault(message, Cause.BLANK_LINE, line, edit=edit, does="removes it", variant="row")


def _id_with_point(written: str, line: int) -> Fault:
    new = str(int(float(written)))
    return Fault(
        f"the class id is written as {quoted(written)}, which darknet reads as two numbers",
        Cause.SIZE_WITH_POINT,
        line,
        edit=WholeClassIds(old=written, new=new),
        does=f"writes {short(new)}",
        variant="class-id",
    )


def _rounded_size_faults(box: Box, values: list[float]) -> list[Fault]:
    """Report a size above 1 that counts as rounding, and so gets no other finding."""
    if not -STYLE.slack <= min(box.corners) <= max(box.corners) <= 1 + STYLE.slack:
        return []
    fault = _range_fault(box, values[1:5])
    if fault:
        fault.edit, fault.does = LimitSize(box.at, old=str(max(values[3:5])), new="1.0"), "writes 1"
    return [fault] if fault else []


def _range_fault(box: Box, centre_and_size: Sequence[float]) -> Fault | None:
    """Loaders check these four values, and not the corners."""
    excess = [max(-value, value - 1 - _FLOAT32_STEP) for value in centre_and_size]
    if (most := max(excess)) <= 0:
        return None
    index = excess.index(most)
    name = ("centre x", "centre y", "width", "height")[index]
    message = f"the row's {name} is {centre_and_size[index]:.8g}, which is outside 0 to 1"
    variant = "far" if most > POINT_SLACK else "near"
    return Fault(message, Cause.ROW_OUT_OF_RANGE, box.line, variant=variant)


def _shape(
    words: list[str], values: list[float], line: int, row_format: RowFormat, faults: list[Fault]
) -> Box | Fault:
    size = len(words)
    if not values[0].is_integer():
        return Fault(
            _why_no_class(words), Cause.ROW_MALFORMED, line, values={"written": tuple(words)}
        )
    if row_format.identities:
        return _tracked_box(words, values, line, row_format)
    if size == 5 and row_format.keypoints is None:
        return plain_box(words, values, line)
    if row_format.keypoints or _looks_like_keypoints(values):
        points, each = row_format.keypoints or ((size - 5) // 3, 3)
        if size != 5 + points * each:
            needs = f"kpt_shape [{points}, {each}] needs {5 + points * each}"
            return Fault(
                f"the row has {count(size, 'value')}, but {needs}", Cause.KEYPOINT_COUNT_WRONG, line
            )
        box = plain_box(words, values, line)
        box.identity = tuple(values[5:])
        faults += _keypoint_faults(box, words, values, each)
        return box
    if size < 7:
        extra = "; a confidence or a track id does not belong here" if size == 6 else ""
        message = (
            f"the row {quoted(' '.join(words))} has {count(size, 'value')}, where a box needs 5 "
            f"(class x y w h) and a polygon at least 7{extra}"
        )
        return Fault(message, Cause.ROW_MALFORMED, line, values={"written": tuple(words)})
    if row_format.shapes.only_boxes and (joined := joined_boxes(words)):
        message = (
            f"the row {quoted(' '.join(words))} looks like {joined} boxes on one line, in a set "
            "that has no polygons; put each box on its own line"
        )
        return Fault(message, Cause.ROWS_JOINED, line, values={"written": tuple(words)})
    if size % 2 == 0:
        message = f"the polygon has {size - 1} coordinates, so one lacks its pair"
        return Fault(message, Cause.POLYGON_INVALID, line)
    outline = tuple(values[1:])
    return Box(*bounds_of(outline), "", line, line, shape="polygon", identity=outline)


def _tracked_box(
    words: list[str], values: list[float], line: int, row_format: RowFormat
) -> Box | Fault:
    if len(words) == 6 and values[1].is_integer():
        box = plain_box(words[1:], values[1:], line)
        box.identity = int(values[1]) if values[1] >= 0 else None
        return box
    if len(words) == 5 and row_format.identities == "absent":
        return plain_box(words, values, line)
    has = count(len(words), "value") if len(words) != 6 else "no whole number as its identity"
    message = f"the row {quoted(' '.join(words))} has {has}; {SIX_COLUMNS}"
    cause = Cause.IDENTITY_MISSING if len(words) == 5 else Cause.ROW_MALFORMED
    return Fault(message, cause, line, values={"written": tuple(words)})


def _repeated_identities(boxes: list[Box]) -> Iterator[Fault]:
    firsts: dict[object, Box] = {}
    for box in boxes:
        first = firsts.setdefault((box.class_id, box.identity), box)
        if box.identity is not None and first.corners != box.corners and first is not box:
            message = f"identity {box.identity} is also on line {first.line} of this frame"
            yield Fault(message, Cause.TRACK_TWICE, box.line)


def _why_no_class(words: list[str]) -> str:
    if words[0].count(",") + words[0].count(";") > 1 or words[0][-1] in ",;":
        return f"the row {quoted(' '.join(words))} needs spaces alone between its values"
    return f"the row starts with {quoted(words[0])}, which is not a whole class id"


def plain_box(words: Sequence[str], values: Sequence[float], line: int) -> Box:
    _, x, y, w, h = values[:5]
    x1, y1, x2, y2 = x - w / 2, y - h / 2, x + w / 2, y + h / 2
    if x1 < 0 or x2 > 1:
        x1, x2 = _without_rounding(x1, x2, words[1], words[3])
    if y1 < 0 or y2 > 1:
        y1, y2 = _without_rounding(y1, y2, words[2], words[4])
    return Box(x1, y1, x2, y2, "", line, line, words[1:5])


def _without_rounding(low: float, high: float, centre: str, side: str) -> tuple[float, float]:
    """Move a box's edges back to the image's edges, if rounding explains the difference."""
    # Rounding errors, as in 0.33549999999999996, do not count as decimals.
    meant = (
        f"{float(word):.12f}".rstrip("0") if len(word) > 14 else word for word in (centre, side)
    )
    decimals = max(2, *(len(word.partition(".")[2]) for word in meant))
    slack = 0.76 * 0.1**decimals
    return 0 if -slack < low < 0 < high else low, 1 if low < 1 < high < 1 + slack else high


def _looks_like_keypoints(values: list[float]) -> bool:
    """Whether every third value is a visibility flag. A polygon along the edge does not match."""
    flags = set(values[7::3])
    if len(values) < 8 or len(values) % 3 != 2 or not flags <= {0, 1, 2}:
        return False
    return 2 in flags or len(values) > 11 or not any(values[5:])


def _keypoint_faults(box: Box, words: list[str], values: list[float], each: int) -> list[Fault]:
    if not (isfinite(sum(values[:5])) and max(box.corners) <= 2):
        return []  # the box has its own finding, with the same cause
    mild: list[Fault] = []
    for start in range(5, len(values), each):
        x, y, *_ = point = values[start : start + each]
        if isfinite(sum(point)) and min(point) >= -POINT_SLACK and max(x, y) <= 1 + POINT_SLACK:
            continue
        old = " ".join(words[start : start + each])
        name = f"keypoint {(start - 5) // each} ({short(old)})"
        if not isfinite(sum(point)):
            return [Fault(f"{name} is not a number", Cause.POINT_NOT_A_NUMBER, box.line)]
        if not is_refused_as_hidden(point):
            return [
                Fault(f"{name} is outside the image (0 to 1)", Cause.KEYPOINT_OUTSIDE, box.line)
            ]
        new = "zeros" if each == 3 else "-0.001, which still marks it as hidden"
        fault = Fault(
            f"the unlabelled {name} is out of range, so Ultralytics skips the image",
            Cause.UNLABELLED_KEYPOINT,
            box.line,
            edit=HideKeypoints(box.at, each, old=old),
            does=f"writes {new}",
        )
        mild = mild or [fault]
    return mild


def is_refused_as_hidden(point: Sequence[float]) -> bool:
    """Whether a keypoint is hidden, and has a value that Ultralytics does not accept."""
    x, y, *flag = point
    is_hidden = flag[0] <= 0 if flag else min(x, y) < 0
    return is_hidden and (min(point) < -POINT_SLACK or max(x, y) > 1 + POINT_SLACK)


def _settle_outlines(boxes: list[Box], faults: list[Fault], row_format: RowFormat) -> None:
    outlines = [box for box in boxes if box.shape == "polygon"]
    for box in outlines:
        if isinstance(box.identity, tuple) and is_rectangle(box.identity):
            box.shape = "rotated"
        if min(box.corners) < 0 or max(box.corners) > 1:
            faults += filter(None, [_settle_overhang(box)])
    if not outlines and not row_format.shapes.mostly_polygons:
        return
    if plain := next((box for box in boxes if box.identity is None and box.shape == "box"), None):
        cause, message = (
            Cause.BOX_AMONG_POLYGONS,
            "this box is among polygons, so Ultralytics skips the image and YOLOv5 takes the box "
            "for a polygon of two points",
        )
        if not outlines:
            cause = Cause.BOXES_IN_POLYGON_SET
            message = "the file has only boxes, but training on outlines needs them in every file"
        edit = BoxesToPolygons(old="boxes", new="polygons of four corners")
        does = "writes each box as its four corners"
        faults.append(Fault(message, cause, plain.line, edit=edit, does=does))


def _settle_overhang(box: Box) -> Fault | None:
    """Judge an outline that crosses the edge, unless the rules on boxes will."""
    low, high = min(box.corners), max(box.corners)
    fault = _range_fault(box, values_of(box.corners, STYLE))
    if box.shape == "rotated":
        is_partly_inside = box.x1 < 1 and box.y1 < 1 and box.x2 > 0 and box.y2 > 0
        return fault if is_partly_inside and high <= 2 else None
    if not -POINT_SLACK <= low <= high <= 1 + POINT_SLACK:
        return None
    box.x1, box.y1, box.x2, box.y2 = (min(max(value, 0), 1) for value in box.corners)
    if fault:
        fault.edit, fault.does = ClipOutline(box.at, old=f"{low:g} to {high:g}"), "clips it"
    return fault
