"""A record: one image and its boxes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from dsclean.model.boxes import Box, BoxStyle
from dsclean.model.faults import Fault
from dsclean.model.labels import ClassIds, LabelList
from dsclean.model.splits import Splits

# A record's annotation file and its place there. Ids can repeat; keys cannot.
Key = tuple[str, int | str]


class DeclaredSize(NamedTuple):
    """An image's size by its annotation. NaN stands for a missing value or no number."""

    width: float
    height: float
    text: str  # for messages, such as "640×480"
    line: int | None = None
    written: tuple[str | None, ...] = ()  # the two values as written; None for a missing one


@dataclass(slots=True)
class Record:
    """One image and its boxes, with whatever its reader found wrong."""

    id: str
    path: str  # the annotation file
    style: BoxStyle
    at: int | str = 0  # unique within `path`; the format finds the record again by it
    line: int | None = None
    boxes: list[Box] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    size: DeclaredSize | None = None  # None where the format declares none
    image: str | None = None  # where the image should be, whether or not it is there
    image_data: bytes | None = None  # an embedded image, in place of `image`
    image_type: str | None = None  # an embedded image's declared type; "raw" is RGB of `size`
    splits: Splits = ()
    labels: LabelList | None = None
    class_ids: ClassIds | None = None
    # Where boxes have their label as text: the id that a trainer gives each, or None if unknown.
    label_ids: Sequence[int | None] = ()
    # Set if the file holds class numbers and nothing gives them names. The labels are then this
    # prefix and a number, and no other label can be written.
    number_prefix: str | None = None
    files: tuple[str, ...] = ()  # files other than `image` that leave with this record
    complete: bool = True  # False if boxes are unknown or partly read, so that none is no fault
    crop: bool = False  # the image is a square cut around the box
    # In a tracking set, frames of a sequence stand or fall together, unless the format can
    # mask a frame whose annotation is bad.
    sequence: str | None = None
    maskable: bool = False
    droppable: bool = True  # False if taking a box out would put other data out of step
    only_integers: bool = False  # True if the reader saw that no coordinate has a decimal point
    origin: str = ""  # the file that an embedded image was made from
    # How many boxes also have "masks", "keypoints" or "rotated" corners. A reader need not
    # count them unless `Settings.has_task`.
    extras: dict[str, int] | None = None

    @property
    def key(self) -> Key:
        return self.path, self.at

    def ref(self, unit: int) -> RecordRef:
        return RecordRef(
            self.id, self.path, self.at, unit, self.image, self.files, self.splits, self.sequence
        )


class RecordRef(NamedTuple):
    """Where a record is, and which files are its own. Enough to act on it, or to read it again."""

    id: str
    path: str
    at: int | str
    unit: int  # which of the plan's units holds the record
    image: str | None = None
    files: tuple[str, ...] = ()
    splits: Splits = ()
    sequence: str | None = None

    @property
    def key(self) -> Key:
        return self.path, self.at
