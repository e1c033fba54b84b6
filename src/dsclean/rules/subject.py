"""What a record rule is shown, and helpers for speaking about boxes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from math import inf

from dsclean.model.boxes import Box, BoxStyle, Corners, Size, values_of
from dsclean.model.edits import SetBox
from dsclean.model.images import ImageFacts
from dsclean.model.records import Record
from dsclean.model.settings import Settings
from dsclean.text.wording import number, short

_NO_BOUND = 1e300


@dataclass(slots=True, eq=False, repr=False)
class Subject:
    record: Record  # as read, never changed
    image: ImageFacts | None  # None if it was not looked at
    settings: Settings
    boxes: list[Box]  # those still sound, as repaired so far
    box_count: int  # how many the record will keep, sound or not
    declared: Size | None  # if the annotation gives a usable size
    real: Size | None  # if the image is usable: in the frame that the boxes were drawn in
    size: Size | None  # the real size, or else the declared one
    # Those of `boxes` that are not plainly a proper box inside the image. Mostly none, which
    # spares the rules about such faults a loop each.
    doubtful: Sequence[Box] = ()

    def set_boxes(self, boxes: list[Box]) -> None:
        self.boxes = boxes
        self.doubtful = doubtful = []
        width = height = _NO_BOUND
        if bounds := self.bounds:
            width, height = float(bounds[0]), float(bounds[1])
        for box in boxes:
            if not (0.0 <= box.x1 < box.x2 <= width and 0.0 <= box.y1 < box.y2 <= height):
                doubtful.append(box)

    @property
    def bounds(self) -> Size | None:
        """The image's extent in the boxes' units, if known."""
        space = self.record.style.space
        return self.size if space == "pixels" else (1, 1) if space == "normalised" else None

    @property
    def scale(self) -> Size | None:
        """What turns the boxes' units into pixels, if known."""
        space = self.record.style.space
        return (1, 1) if space == "pixels" else self.size if space == "normalised" else None


def doubtful_places(*corners: list[float]) -> list[int]:
    """Return the places of the doubtful boxes, from lists of their corners. No bounds apply."""
    return [
        at
        for at, x1, y1, x2, y2 in zip(count(), *corners)
        if not (0.0 <= x1 < x2 <= _NO_BOUND and 0.0 <= y1 < y2 <= _NO_BOUND)
    ]


def make_subject(
    record: Record, image: ImageFacts | None, settings: Settings, sizes_allowed: tuple[float, float]
) -> Subject:
    """Build a subject. `sizes_allowed` is the shortest side and the most pixels to trust."""
    declared: Size | None = None
    real: Size | None = None
    if record.size and 0 < record.size.width < inf and 0 < record.size.height < inf:
        declared = record.size.width, record.size.height
    if image and image.width and not image.trouble:
        real = image.width, image.height
        if min(real) < sizes_allowed[0] or image.width * image.height > sizes_allowed[1]:
            real = None  # a placeholder or a broken header, against which everything would fail
        elif image.orientation >= 5:
            real = _frame_of_boxes(record, image.usual_size, declared)
    subject = Subject(
        record, image, settings, [], len(record.boxes), declared, real, real or declared
    )
    subject.set_boxes(record.boxes)
    return subject


def _frame_of_boxes(record: Record, usual: Size, declared: Size | None) -> Size:
    other = usual[1], usual[0]
    frames = (other, usual) if declared == other else (usual, other)
    return min(frames, key=lambda frame: len(misfits(record.boxes, record.style, frame)))


def misfits(boxes: Iterable[Box], style: BoxStyle, size: Size) -> list[Box]:
    """Return the boxes that reach past the right or bottom edge of an image of this size."""
    if style.space != "pixels" or style.may_leave:
        return []
    right, bottom = size[0] + style.slack, size[1] + style.slack
    return [
        box
        for box in boxes
        if box.shape != "rotated"
        and (inf > max(box.x1, box.x2) > right or inf > max(box.y1, box.y2) > bottom)
    ]


def written(box: Box, style: BoxStyle, *positions: int) -> str:
    """Return text such as "xmin=310 xmax=120", with the values as the user wrote them."""
    values = box.text or [number(value) for value in values_of(box.corners, style)]
    return " ".join(
        f"{style.names[i]}={short(str(values[i]).strip(), 24)}" for i in positions or range(4)
    )


def called(box: Box, style: BoxStyle) -> str:
    """Return the words for a box at the start of a message."""
    return f"box {box.at}" if style.numbered else short(box.label.strip(), 40) or "a box"


def set_box(box: Box, style: BoxStyle, corners: Corners) -> SetBox | None:
    if box.shape != "box":
        return None
    new = written(Box(*corners, box.label, box.at), style)
    return SetBox(box.at, corners, old=written(box, style), new=new)
