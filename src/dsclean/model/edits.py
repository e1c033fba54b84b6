"""Edits: each change that `clean` can make to a file is a type.

The types here have a meaning in every format. A format adds its own in its `edits` module, and
declares there which ones its writer can make.
"""

from __future__ import annotations

import threading
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import TYPE_CHECKING, ClassVar, TypeVar, dataclass_transform

from dsclean.model.boxes import Box, Corners, Size
from dsclean.model.causes import Cause
from dsclean.model.splits import Splits

SomeEdit = TypeVar("SomeEdit")
_unfinished: set[type] = set()
_finishing = threading.Lock()


@dataclass_transform(eq_default=False, frozen_default=True)
def edit_type(kind: type[SomeEdit]) -> type[SomeEdit]:
    """Make a dataclass that mypy treats as frozen.

    Generating methods would slow down every start, and most runs make few kinds of edit. So it
    gets only `__init__`, and only when the first such edit is made.
    """
    _unfinished.add(kind)
    return kind


def _new_edit(kind: type[SomeEdit], /, *_: object, **__: object) -> SomeEdit:
    if not _unfinished.isdisjoint(kind.__mro__):
        with _finishing:
            for own in filter(_unfinished.__contains__, reversed(kind.__mro__)):
                own.__doc__ = own.__doc__ or own.__name__  # or `dataclass` makes one, slowly
                dataclass(eq=False, repr=False)(own)
                _unfinished.remove(own)
    return object.__new__(kind)


@edit_type
class Edit:
    """A subclass holds what the writer needs. The fields here are those of changes.jsonl."""

    action: ClassVar[str]

    _: KW_ONLY
    old: str | None = None
    new: str | None = None
    rule: str = ""
    record: str | None = None
    line: int | None = None

    if not TYPE_CHECKING:
        __new__ = _new_edit

    def __repr__(self) -> str:
        return f"{type(self).__name__}({vars(self)})"


# The edits that a format's writer can make.
EditTypes = frozenset[type[Edit]]


@edit_type
class BoxEdit(Edit):
    """An edit to the box whose `Box.at` is `box`."""

    box: int


@edit_type
class SetBox(BoxEdit):
    action = "set-box"
    corners: Corners


class ClipOutline(BoxEdit):
    """Cut a polygon along the edges of the image. Its coordinates must be normalised."""

    action = "clip-outline"


@edit_type
class SetLabel(BoxEdit):
    action = "set-label"
    label: str


class DropBox(BoxEdit):
    action = "drop-box"


@edit_type
class EditBoxes(Edit):
    """Several edits that are made together or not at all. Writers get them one by one."""

    action = "edit-boxes"
    edits: tuple[BoxEdit, ...]


def single_edits(edit: Edit) -> tuple[Edit, ...]:
    return edit.edits if isinstance(edit, EditBoxes) else (edit,)


@edit_type
class SetSize(Edit):
    action = "set-size"
    size: Size


@edit_type
class Unlist(Edit):
    """Take the record out of these splits. The log shows the lines that were dropped for it."""

    action = "unlist"
    splits: Splits


@edit_type
class Recode(Edit):
    """Save the file, which is in `encoding`, as plain UTF-8. Every format gets this for free."""

    action = "recode"
    encoding: str


@edit_type
class Respell(Edit):
    """Remove one unusual spelling from the whole file."""

    action = "respell"
    spelling: Cause
    variant: str = ""


class ImageEdit(Edit):
    """An edit to a record's image. `cleaning` makes it for every format with image files."""


class ResetOrientation(ImageEdit):
    """Set the EXIF orientation to 1. The pixels stay as they are."""

    action = "reset-orientation"


@edit_type
class ConvertImage(ImageEdit):
    action = "convert-image"
    kind: str  # such as "jpeg"
    upright: bool = False  # turn the pixels as the EXIF orientation says


@edit_type
class RenameImage(ImageEdit):
    """A format must declare this one, because its writer must change the names that it holds."""

    action = "rename-image"
    path: str


IMAGE_EDITS: EditTypes = frozenset({ResetOrientation, ConvertImage})


# Nothing asks for the next three. Writers make them by themselves, and report them.


class DropLine(Edit):
    action = "drop-line"


class Mask(Edit):
    """A flag was set, so that trainers skip a frame."""

    action = "mask"


@edit_type
class SetPath(Edit):
    """A path was written again, so that it leads into the copy."""

    action = "set-path"
    rule: str = field(default="path-absolute", kw_only=True)


def edited_box(box: Box, edit: Edit) -> Box | None:
    """Return the box as it is after the edit, or None if the edit drops it."""
    match edit:
        case SetBox(corners=(x1, y1, x2, y2)):
            return replace(box, x1=x1, y1=y1, x2=x2, y2=y2, text=())
        case ClipOutline():
            x1, y1, x2, y2 = (min(max(value, 0), 1) for value in box.corners)
            return replace(box, x1=x1, y1=y1, x2=x2, y2=y2)
        case SetLabel():
            return replace(box, label=edit.label)
        case DropBox():
            return None
    return box


def repaired_boxes(boxes: Iterable[Box], edits: Iterable[Edit]) -> list[Box]:
    """Return the boxes as they are after all of the edits."""
    by_place = {box.at: box for box in boxes}
    for edit in (one for whole in edits for one in single_edits(whole)):
        if not isinstance(edit, BoxEdit) or edit.box not in by_place:
            continue
        if new := edited_box(by_place[edit.box], edit):
            by_place[edit.box] = new
        else:
            del by_place[edit.box]
    return list(by_place.values())
