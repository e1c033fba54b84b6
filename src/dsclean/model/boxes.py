"""A box as it was found, and how its format writes boxes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from dsclean.model.pickling import pickled_as_tuple

Corners = tuple[float, float, float, float]
Size = tuple[float, float]


class BoxStyle(NamedTuple):
    """How a format writes its boxes, and what may be asked of them."""

    names: tuple[str, str, str, str] = ("xmin", "ymin", "xmax", "ymax")
    layout: Literal["xyxy", "xywh", "cxcywh"] = "xyxy"
    # "source" is a frame of unknown size, to which no bounds or pixel sizes apply.
    space: Literal["pixels", "normalised", "source"] = "pixels"
    slack: float = 0.01  # overhang that the format's rounding explains, in the units of `space`
    may_leave: bool = False  # boxes cross the image's edge on purpose
    numbered: bool = False  # messages call a box by its index, since it has no label or line
    editable: bool = True  # if not, a box that needs an edit costs its record


@pickled_as_tuple
@dataclass(slots=True)
class Box:
    """A box as found, valid or not, as corners in its style's space. NaN stands for no number."""

    x1: float
    y1: float
    x2: float
    y2: float
    label: str
    at: int  # unique in the record; the format finds the box again by it
    line: int | None = None
    # The four values as written, in the order of `BoxStyle.names`. More may follow.
    text: Sequence[object] = ()
    # For the last two, the corners are the outline's bounds, and are never rewritten.
    shape: Literal["box", "rotated", "polygon"] = "box"
    flagged: bool = False  # difficult, invalid or crowd: trainers may skip it
    identity: object = None  # tells apart boxes that coincide, such as a track id
    class_id: int | None = None  # as written, where `label` was looked up by it

    @property
    def corners(self) -> Corners:
        return self.x1, self.y1, self.x2, self.y2


def box_code(box: Box) -> int:
    """Return 32 bits that stand for the box's corners. They are the same in every process."""
    return hash((box.x1, box.y1, box.x2, box.y2)) & 0xFFFFFFFF


def values_of(corners: Corners, style: BoxStyle) -> Corners:
    """Return the four numbers that the format stores for these corners."""
    x1, y1, x2, y2 = corners
    if style.layout == "xyxy":
        return corners
    if style.layout == "xywh":
        return x1, y1, x2 - x1, y2 - y1
    return (x1 + x2) / 2, (y1 + y2) / 2, x2 - x1, y2 - y1
