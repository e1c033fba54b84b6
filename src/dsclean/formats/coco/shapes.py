"""What an annotation has besides its box: polygons, run-length masks and keypoints."""

from __future__ import annotations

from collections.abc import Iterator
from math import cos, isfinite, nan, radians, sin
from typing import Any

from dsclean.formats.coco.edits import NestPolygon
from dsclean.formats.coco.ids import Category, spelled
from dsclean.formats.shared.rows import bounds_of
from dsclean.model.boxes import Box, Corners
from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.model.records import DeclaredSize
from dsclean.text.patterns import pattern
from dsclean.text.wording import count, dimensions

_PACKED_COUNTS = pattern(r"[0-o]+")  # six bits to a character, from 48 up
Point = tuple[float, float]


def faults(
    fields: dict[str, Any],
    at: int,
    box: Box | None,
    size: DeclaredSize | None,
    category: Category | None,
) -> Iterator[tuple[bytes, Fault]]:
    """Yield each fault with the key that it is about. Messages complete "annotation 7 …"."""
    if outline := fields.get("segmentation"):
        if isinstance(outline, dict):
            fault = _mask_fault(outline, size)
        else:
            fault = _polygon_fault(outline, at)
        if fault:
            # A NaN in an outline spreads to the box that is computed from it.
            spread = (
                fault.cause is Cause.POINT_NOT_A_NUMBER and box and not isfinite(sum(box.corners))
            )
            if not spread:
                yield b'"segmentation"', fault
        elif box and box.x1 == box.x2 and box.y1 == box.y2 and _covers_pixels(fields):
            # This quarantines the record, because dropping the box would lose a real object.
            message = "has an empty bbox, though its segmentation shows an object"
            yield b'"bbox"', Fault(message, Cause.EMPTY_BOX_WITH_MASK, explains=[box])
    if (points := fields.get("keypoints")) and (fault := _keypoints_fault(points, category)):
        yield b'"keypoints"', fault


def _are_numbers(values: list[Any]) -> bool:
    try:
        return isfinite(sum(values))
    except (TypeError, OverflowError):
        return False


def _polygon_fault(outline: object, at: int) -> Fault | None:
    if not isinstance(outline, list):
        return Fault(
            f"has the segmentation {spelled(outline)}, not polygons", Cause.POLYGON_INVALID
        )
    flat = not isinstance(outline[0], list)
    for polygon in [outline] if flat else outline:
        if polygon == [] and len(outline) == 1:
            return None  # how some converters say that there is none
        if not isinstance(polygon, list) or not _are_numbers(polygon):
            if isinstance(polygon, list) and all(type(v) in (int, float) for v in polygon):
                return Fault("has a polygon point that is not a number", Cause.POINT_NOT_A_NUMBER)
            return Fault(f"has the polygon {spelled(polygon)}, not numbers", Cause.POLYGON_INVALID)
        if len(polygon) % 2:
            return Fault(
                f"has a polygon of {len(polygon)} numbers, an odd count", Cause.POLYGON_INVALID
            )
        if len(polygon) < 6:
            points = count(len(polygon) // 2, "point")
            return Fault(f"has a polygon of {points}, under three", Cause.POLYGON_INVALID)
    if not flat:
        return None
    message = "has a bare polygon, where loaders of masks need a list of polygons"
    edit = NestPolygon(at, old="[…]", new="[[…]]")
    return Fault(message, Cause.BARE_POLYGON, edit=edit, does="puts it in one")


def _mask_fault(mask: dict[str, Any], declared: DeclaredSize | None) -> Fault | None:
    size, runs = mask.get("size"), mask.get("counts")
    if not (isinstance(size, list) and len(size) == 2 and _are_numbers(size)):
        return Fault("has an RLE mask with no usable size", Cause.VALUE_INVALID)
    height, width = size
    if isinstance(runs, list) and runs and _are_numbers(runs) and min(runs) >= 0:
        if sum(runs) != height * width:
            message = (
                f"has an RLE mask of {dimensions(width, height)} whose runs sum to {sum(runs):,}"
            )
            return Fault(message, Cause.MASK_SIZE_WRONG)
    elif not (isinstance(runs, str) and _PACKED_COUNTS.fullmatch(runs)):
        return Fault(f"has an RLE mask with the counts {spelled(runs)}", Cause.VALUE_INVALID)
    if declared and declared.width * declared.height > 0 and (width, height) != declared[:2]:
        message = f"has an RLE mask of {dimensions(width, height)} on an image of {declared.text}"
        return Fault(message, Cause.MASK_SIZE_WRONG)
    return None


def _keypoints_fault(points: object, category: Category | None) -> Fault | None:
    if not isinstance(points, list) or any(isinstance(v, list | dict) for v in points):
        return Fault(f"has the keypoints {spelled(points)}, not numbers", Cause.VALUE_INVALID)
    if not _are_numbers(points):
        return Fault("has a keypoint that is not a number", Cause.POINT_NOT_A_NUMBER)
    numbers = count(len(points), "keypoint number")
    if category and category.keypoints and len(points) != 3 * category.keypoints:
        message = f"has {numbers}, where its category's keypoints need {3 * category.keypoints}"
        return Fault(message, Cause.KEYPOINT_COUNT_WRONG)
    return (
        Fault(f"has {numbers}, not three for each", Cause.KEYPOINT_COUNT_WRONG)
        if len(points) % 3
        else None
    )


def _covers_pixels(fields: dict[str, Any]) -> bool:
    outline = fields["segmentation"]
    if isinstance(outline, dict):
        return _are_numbers([fields.get("area")]) and fields["area"] >= 1
    return polygon_area(outline) >= 1


def polygon_area(outline: object) -> float:
    return sum(map(_area, polygons(outline)))


def polygons(outline: object) -> list[list[Point]]:
    """Return the polygons of a segmentation that are valid."""
    if not isinstance(outline, list) or not outline:
        return []
    return [
        [(float(x), float(y)) for x, y in zip(polygon[::2], polygon[1::2], strict=False)]
        for polygon in (outline if isinstance(outline[0], list) else [outline])
        if isinstance(polygon, list) and len(polygon) >= 6 and _are_numbers(polygon)
    ]


def bounds(outline: object) -> Corners | None:
    values = [value for polygon in polygons(outline) for point in polygon for value in point]
    return bounds_of(values) if values else None


def rotated_bounds(x: float, y: float, width: float, height: float, degrees: float) -> Corners:
    if not isfinite(degrees):
        return nan, nan, nan, nan
    along, across = abs(cos(radians(degrees))), abs(sin(radians(degrees)))
    if min(width, height) > 0:  # otherwise the rules must see that it is empty or inverted
        width, height = width * along + height * across, width * across + height * along
    return x - width / 2, y - height / 2, x + width / 2, y + height / 2


def area_within(fields: dict[str, Any], old_box_area: float, box: Corners) -> float | None:
    """Return the annotation's `area` for the new box, or None if it does not change.

    Writers give the box's area or the mask's, and the new value is of the same kind.
    """
    if not _are_numbers([old := fields.get("area")]) or old is None:
        return None
    whole = (box[2] - box[0]) * (box[3] - box[1])
    if abs(abs(old) - old_box_area) <= max(1, 0.001 * old_box_area):
        return whole
    outline = polygons(fields.get("segmentation"))
    if full := sum(map(_area, outline)):
        inside = sum(_area(_clipped(polygon, box)) for polygon in outline)
        return old * inside / full if inside < full * (1 - 1e-9) else None
    return whole if old > whole else None


def _area(polygon: list[Point]) -> float:
    pairs = zip(polygon, polygon[1:] + polygon[:1], strict=True)
    return abs(sum(x1 * y2 - x2 * y1 for (x1, y1), (x2, y2) in pairs)) / 2


def _clipped(polygon: list[Point], box: Corners) -> list[Point]:
    """Sutherland and Hodgman's method: cut along each edge of the box in turn."""
    for side, edge in enumerate(box):
        axis, inward = side % 2, 1 if side < 2 else -1
        kept: list[Point] = []
        for a, b in zip(polygon, polygon[1:] + polygon[:1], strict=True):
            depth_a, depth_b = (a[axis] - edge) * inward, (b[axis] - edge) * inward
            if depth_a >= 0:
                kept.append(a)
            if (depth_a < 0) != (depth_b < 0):
                share = depth_a / (depth_a - depth_b)
                kept.append((a[0] + share * (b[0] - a[0]), a[1] + share * (b[1] - a[1])))
        polygon = kept
    return polygon
