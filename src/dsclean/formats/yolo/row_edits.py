"""Applies an edit to one row of a label file. All other characters stay."""

from __future__ import annotations

import re
from collections.abc import Iterable

from dsclean.formats.shared.rows import to_number
from dsclean.formats.yolo.edits import (
    BoxesToPolygons,
    DropBlankRows,
    HideKeypoints,
    LimitSize,
    WholeClassIds,
)
from dsclean.formats.yolo.rows import RowFormat, is_refused_as_hidden, plain_box
from dsclean.model.boxes import Corners
from dsclean.model.edits import ClipOutline, DropBox, Edit, SetBox, SetLabel

Point = tuple[float, float]

# With no flag, only a negative value marks a point as hidden, and loaders refuse one under -0.01.
_HIDDEN = {2: ["-0.001", "-0.001"], 3: ["0", "0", "0"]}


def edited_row(row: str, edit: Edit, row_format: RowFormat) -> str:
    words = row.split()
    if not words:
        return "" if isinstance(edit, DropBlankRows) and row.strip("\r\n") else row
    identity = [words.pop(1)] if row_format.identities and len(words) == 6 else []
    values = list(map(to_number, words))
    match edit:
        case DropBox():
            return ""
        case SetLabel(label=label):
            words[0] = str(row_format.classes.labels.ids[label]) if row_format.classes else label
        case ClipOutline():
            words[1:] = _clipped(words[1:], values[1:])
        case SetBox():
            words[:5] = _moved(words[:5], edit.corners)
        case LimitSize():
            words[1:5] = ("1.0" if to_number(word) > 1 else word for word in words[1:5])
        case HideKeypoints(each=each):
            for start in range(5, len(words), each):
                if is_refused_as_hidden(values[start : start + each]):
                    words[start : start + each] = _HIDDEN[each]
        case BoxesToPolygons() if len(words) == 5:
            x1, y1, x2, y2 = (min(max(v, 0), 1) for v in plain_box(words, values, 0).corners)
            words[1:] = map(_decimal, (x1, y1, x2, y1, x2, y2, x1, y2))
        case WholeClassIds() if not words[0].isdecimal() and values[0].is_integer():
            words[0] = str(int(values[0]))
    return _with_words(row, [words[0], *identity, *words[1:]])


def _with_words(row: str, words: list[str]) -> str:
    pieces = re.split(r"(\S+)", row)  # words at the odd places
    if len(pieces) != 2 * len(words) + 1:
        return pieces[0] + pieces[2].join(words) + pieces[-1]
    pieces[1::2] = words
    return "".join(pieces)


def _moved(words: list[str], corners: Corners) -> list[str]:
    """Return a row's words with the new corners. An axis that did not move keeps its digits."""
    old = plain_box(words, list(map(to_number, words)), 0).corners
    for axis in (0, 1):
        low, high = corners[axis], corners[axis + 2]
        if (low, high) != (old[axis], old[axis + 2]):
            for index, value in ((1 + axis, (low + high) / 2), (3 + axis, high - low)):
                if abs(to_number(words[index]) - value) > 1e-12:
                    words[index] = _decimal(value)
    return words


def _clipped(words: list[str], values: list[float]) -> list[str]:
    """Cut a polygon along each edge of the image. Points inside keep their digits."""
    points = whole = list(zip(values[::2], values[1::2], strict=True))
    for axis, edge in ((0, 0), (0, 1), (1, 0), (1, 1)):
        points = list(_cut(points, axis, edge))
    if len(points) < 3:  # it only bends around a corner of the image
        points = [(min(max(x, 0), 1), min(max(y, 0), 1)) for x, y in whole]
    written = dict(zip(values, words, strict=True))
    return [written.get(value) or _decimal(round(value, 6)) for point in points for value in point]


def _cut(points: list[Point], axis: int, edge: int) -> Iterable[Point]:
    def depth(point: Point) -> float:
        return 1 - point[axis] if edge else point[axis]

    for point, following in zip(points, points[1:] + points[:1], strict=True):
        here, there = depth(point), depth(following)
        if here >= 0:
            yield point
        if here * there < 0:
            other = 1 - axis
            crossing = point[other] + (following[other] - point[other]) * here / (here - there)
            yield (crossing, edge) if axis else (edge, crossing)


def _decimal(value: float) -> str:
    """Write a value with the usual six decimals, or with more if it needs them."""
    written = f"{value:.12f}"
    return written[:-6] + written[-6:].rstrip("0")
