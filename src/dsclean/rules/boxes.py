"""Boxes that are degenerate, or not where the image is."""

from __future__ import annotations

import re
from collections.abc import Iterator
from math import isfinite, nan

from dsclean.model.boxes import Box, BoxStyle, Corners, Size, values_of
from dsclean.model.causes import Cause
from dsclean.model.edits import ClipOutline
from dsclean.model.faults import Fault
from dsclean.rules.filters import filtered_boxes
from dsclean.rules.registry import Stage, declare, off_for, rule
from dsclean.rules.subject import Subject, called, set_box, written
from dsclean.text.wording import count, dimensions, number

_LONG_LINE_PIXELS = 100
# More than this is outside, so the box is not just a pixel or two too large.
_DEEP_SHARE_OF_BOX = 0.05
_DEEP_SHARE_OF_IMAGE = 0.01
_STRAY_POINT = 0.1  # of the image; a polygon's point that is further out is a mistake

declare(
    "polygon-invalid",
    "error",
    "quarantine",
    "A polygon with under three points, or an odd number of coordinates.",
)


@rule(
    "box-not-a-number",
    "error",
    "quarantine",
    Stage.BOXES,
    settles=True,
    by_cause={Cause.NAN_FOR_ABSENT: "warning"},
)
def box_not_a_number(subject: Subject) -> Iterator[Fault]:
    """A coordinate is NaN, infinite or text. One such box turns the loss into NaN."""
    for box in subject.doubtful:
        if not isfinite(box.x1 + box.y1 + box.x2 + box.y2):
            yield _not_a_number(box, subject.record.style)


def _not_a_number(box: Box, style: BoxStyle) -> Fault:
    fault = Fault("", Cause.COORDINATE_NOT_A_NUMBER, box=box)
    if box.shape != "box":
        fault.message = f"{called(box, style)} has a coordinate that is not a number"
        return fault
    values = [str(value).strip() for value in box.text[:4] or values_of(box.corners, style)]
    bad = [index for index, value in enumerate(values) if not _is_finite(value)]
    why = "is not a number"
    if any(re.fullmatch(r"-?\d+,\d+", values[index]) for index in bad):
        fault.cause, why = Cause.DECIMAL_COMMA, "has a decimal comma where loaders need a point"
    elif not all(re.fullmatch(r"(?i)[-+]?(?:nan|inf|infinity|[\d.e+]+)", values[i]) for i in bad):
        fault.variant = "text"
    fault.message = f"{called(box, style)} has {written(box, style, *bad)}, which {why}"
    fault.values["written"] = tuple(values[index] for index in bad)
    return fault


def _is_finite(text: str) -> bool:
    try:
        return isfinite(float(text))
    except ValueError:
        return False


@rule("box-inverted", "error", "repair quarantine drop-box", Stage.BOXES, settles=True)
def box_inverted(subject: Subject, *, swap_negative: bool = False) -> Iterator[Fault]:
    """A minimum lies above its maximum, or a width or height is negative.

    Corners come from dragging the mouse backwards, and are swapped. A negative width or height
    is mostly junk, so the record is quarantined unless `swap-negative` is set.
    """
    style = subject.record.style
    for box in subject.doubtful:
        if box.x1 <= box.x2 and box.y1 <= box.y2:
            continue
        if style.layout == "xyxy" and (box.x1 == box.x2 or box.y1 == box.y2):
            continue  # no swap gives it an area, so box-empty reports it
        axes = [axis for axis in (0, 1) if box.corners[axis] > box.corners[axis + 2]]
        if style.layout == "xyxy":
            parts = [f"{written(box, style, a)} above {written(box, style, a + 2)}" for a in axes]
        else:
            parts = [f"a negative {written(box, style, axis + 2)}" for axis in axes]
        cause = Cause.CORNERS_SWAPPED if style.layout == "xyxy" else Cause.NEGATIVE_SIZE
        fault = Fault(f"{called(box, style)} has {' and '.join(parts)}", cause, box=box)
        fault.values["fields"] = tuple(style.names[axis] for axis in axes)
        if style.layout == "xyxy" or swap_negative:
            (x1, x2), (y1, y2) = sorted((box.x1, box.x2)), sorted((box.y1, box.y2))
            if _is_outside((x1, y1, x2, y2), _extent(subject)):
                fault.message += f", and is outside {_the_image(subject)} either way"
            else:
                fault.edit = set_box(box, style, (x1, y1, x2, y2))
                fault.does = "swaps them" if style.layout == "xyxy" else "turns the box around"
        yield fault


@rule(
    "box-empty",
    "error",
    "drop-box quarantine",
    Stage.BOXES,
    settles=True,
    by_cause={Cause.ZEROS_FOR_ABSENT: "warning"},
    remedy_by_cause={Cause.LONG_LINE: "quarantine"},
)
def box_empty(subject: Subject) -> Iterator[Fault]:
    """A box with no width or no height, mostly from a stray click.

    Trainers take the logarithm of its size. Nothing is in it, so dropping it loses no object.
    A line of 100 pixels or more may mark a thin object, so its record is quarantined.
    """
    for box in subject.doubtful:
        if box.x1 == box.x2 or box.y1 == box.y2:
            lacks = "height" if box.x1 != box.x2 else "width" if box.y1 != box.y2 else "area"
            what = (
                f"{lacks} ({written(box, subject.record.style)})" if box.shape == "box" else "area"
            )
            message = f"{called(box, subject.record.style)} has no {what}"
            if max(_sides_in_pixels(box, subject)) >= _LONG_LINE_PIXELS and not _is_outside(
                box.corners, _extent(subject)
            ):
                yield Fault(
                    f"{message}, but is too long for a stray click", Cause.LONG_LINE, box=box
                )
            else:
                yield Fault(message, Cause.NO_AREA, box=box)


def _sides_in_pixels(box: Box, subject: Subject) -> Size:
    """Return NaN if the size of a pixel is not known."""
    across, down = subject.scale or (nan, nan)
    return abs(box.x2 - box.x1) * across, abs(box.y2 - box.y1) * down


def _the_image(subject: Subject) -> str:
    if subject.record.style.space == "normalised":
        return "the image (0 to 1)"
    return f"the {dimensions(*subject.size)} image" if subject.size else "the image"


def _extent(subject: Subject) -> tuple[float, float] | None:
    """Return the size that boxes must fit in. Without one, the top and left edges still count."""
    style = subject.record.style
    if style.may_leave or style.space == "source":
        return None
    return subject.bounds or (float("inf"), float("inf"))


def _is_outside(corners: Corners, extent: Size | None) -> bool:
    x1, y1, x2, y2 = corners
    return extent is not None and (x1 >= extent[0] or y1 >= extent[1] or x2 <= 0 or y2 <= 0)


@rule(
    "box-outside",
    "error",
    "quarantine drop-box",
    Stage.BOXES,
    settles=True,
    remedy_by_cause={Cause.SLIVER_AT_EDGE: "drop-box"},
)
def box_outside(subject: Subject) -> Iterator[Fault]:
    """No part of the box is inside the image, which mostly means a wrong scale or image.

    The other boxes are then suspect too, so the record is quarantined. Off for tracking formats.
    """
    if not subject.doubtful or not (extent := _extent(subject)):
        return
    for box in subject.doubtful:
        if _is_outside(box.corners, extent):
            where = written(box, subject.record.style)
            message = (
                f"{called(box, subject.record.style)} at {where} lies outside {_the_image(subject)}"
            )
            touches = box.x1 <= extent[0] and box.y1 <= extent[1] and box.x2 >= 0 and box.y2 >= 0
            is_sliver = touches and min(_sides_in_pixels(box, subject)) < 0.5
            yield Fault(
                message, Cause.SLIVER_AT_EDGE if is_sliver else Cause.OUTSIDE_IMAGE, box=box
            )


def _huge_boxes(subject: Subject) -> Iterator[Fault]:
    if not subject.size:
        return
    style, (width, height) = subject.record.style, subject.size
    for box in subject.doubtful:
        if box.x2 - box.x1 > 10 * width or box.y2 - box.y1 > 10 * height:
            what = f"{called(box, style)} at {written(box, style)}"
            message = f"{what} is over ten times as wide or high as {_the_image(subject)}"
            yield Fault(message, Cause.BOX_HUGE, box=box)


@rule(
    "box-overhang",
    "error",
    "repair quarantine",
    Stage.BOXES,
    by_cause={Cause.BOX_HUGE: "warning"},
    refuses=[Cause.OVERHANG_COMMON],
)
def box_overhang(subject: Subject, *, min_kept: float = 0.5) -> Iterator[Fault]:
    """The box crosses the image's edge by more than the format's rounding.

    It is clipped if at least `min-kept` of its area is left. A box that was pasted into three
    or more unrelated images is not clipped, since it marks nothing there. If 30% of the records
    (and ten or more) have a box that goes far past the edge, that is one error, and `clean` refuses
    until you choose.

    Tracked and rotated boxes leave the frame on purpose. A tracked box gets a warning if it is
    over ten times as wide or high as the frame.
    """
    if subject.doubtful and subject.record.style.may_leave:
        yield from _huge_boxes(subject)
    if not subject.doubtful or not (extent := _extent(subject)):
        return
    style = subject.record.style
    (width, height), low = extent, -style.slack
    right, bottom = width + style.slack, height + style.slack
    for box in subject.doubtful:
        inside = box.x2 <= right and box.y2 <= bottom and box.x1 >= low and box.y1 >= low
        if inside or box.shape == "rotated":
            continue
        x1, y1, x2, y2 = max(box.x1, 0), max(box.y1, 0), min(box.x2, width), min(box.y2, height)
        kept = (x2 - x1) / (box.x2 - box.x1) * (y2 - y1) / (box.y2 - box.y1)
        fault = Fault(
            f"{called(box, style)} at {written(box, style)} crosses the edge of "
            f"{_the_image(subject)}",
            Cause.CROSSES_EDGE,
            box=box,
            weight=1 - kept,
            variant="top-or-left" if min(box.x1, box.y1) < low else "",
        )
        depth = max(-box.x1 / width, -box.y1 / height, box.x2 / width - 1, box.y2 / height - 1)
        if 1 - kept > _DEEP_SHARE_OF_BOX and depth > _DEEP_SHARE_OF_IMAGE:
            fault.values["view"] = b""  # `wrong_scale` looks again at boxes that go this far
        if kept >= min_kept:
            fault.edit, fault.does = set_box(box, style, (x1, y1, x2, y2)), "clips it"
            if box.shape == "polygon" and style.space == "normalised" and depth < _STRAY_POINT:
                fault.edit = ClipOutline(box.at, old=written(box, style))
        else:
            fault.message += f", and only {kept:.0%} of it is inside"
        yield fault


@rule("box-duplicate", "warning", "drop-box quarantine", Stage.RECORD)
def box_duplicate(subject: Subject) -> Iterator[Fault]:
    """The same label and coordinates twice in one image. Evaluation counts one as missed."""
    boxes = subject.boxes
    if len(boxes) < 2 or len({box.x1 + box.y2 * 8191.0 for box in boxes}) == len(boxes):
        return  # a quick test that nearly every record passes
    seen: dict[object, Box] = {}
    for box in subject.boxes:
        first = seen.setdefault((box.x1, box.y1, box.x2, box.y2, box.label, box.identity), box)
        if first is not box:
            other = f"line {first.line}" if first.line != box.line else "an earlier box"
            where = written(box, subject.record.style)
            yield Fault(f"{called(box, subject.record.style)} at {where} repeats {other}", box=box)


# SiamBAN's boxes are in the pixels of a frame that is not in the dataset.
@rule("box-tiny", "note", "drop-box quarantine", Stage.RECORD, by_format=off_for("siamban"))
def box_tiny(subject: Subject, *, min_side: float = 2) -> Iterator[Fault]:
    """A side shorter than `min-side` pixels. Such boxes are often real, as in WIDER FACE."""
    if not (scale := subject.scale):
        return
    # A hair less, or a side of exactly `min_side` would fail after normalising.
    least_width, least_height = (min_side - 1e-3) / scale[0], (min_side - 1e-3) / scale[1]
    for box in subject.boxes:
        if box.x2 - box.x1 < least_width or box.y2 - box.y1 < least_height:
            width, height = (box.x2 - box.x1) * scale[0], (box.y2 - box.y1) * scale[1]
            size = dimensions(round(width, 2), round(height, 2))
            yield Fault(
                f"{called(box, subject.record.style)} is only {size} px",
                box=box,
                weight=-min(width, height),
            )


@rule("too-many-boxes", "warning", "quarantine", Stage.RECORD)
def too_many_boxes(subject: Subject, *, max_boxes: float = 500) -> Iterator[Fault]:
    """More than `max-boxes` boxes in one image. Anchor matching needs memory for each."""
    if subject.box_count > max_boxes:
        message = f"the image has {count(subject.box_count, 'box')}, over {number(max_boxes)}"
        yield Fault(message, weight=subject.box_count)


# In a video, the target is often away.
@rule("record-empty", "note", "quarantine", Stage.RECORD, by_format=off_for("mot", "sot"))
def record_empty(subject: Subject) -> Iterator[Fault]:
    """An image with no boxes. Most trainers use it as a background; some older ones crash."""
    record, dropped = subject.record, subject.settings.drop_labels
    if record.complete and (not record.boxes or (dropped and _are_all_dropped(subject))):
        yield Fault("the image has no boxes")
    elif (loader := subject.settings.loader) and (
        len(filtered_boxes(subject, loader.filters)) == subject.box_count > 0
    ):
        yield Fault(f"the image has no boxes that {loader.title} uses", variant="filtered")


def _are_all_dropped(subject: Subject) -> bool:
    return all(box.label.strip() in subject.settings.drop_labels for box in subject.record.boxes)
