"""The edits that dsclean can make to COCO files."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from dsclean.model.edits import BoxEdit, DropBox, Edit, EditTypes, SetBox, SetLabel, SetSize


@dataclass(frozen=True)
class SetId(BoxEdit):
    action = "set-id"
    key: Literal["id", "image_id", "category_id"]
    value: object


@dataclass(frozen=True)
class Unquote(Edit):
    """Make numbers of the text in an annotation's bbox or, with no annotation, in the size."""

    action = "unquote"
    annotation: int | None


class NestPolygon(BoxEdit):
    action = "nest-polygon"


@dataclass(frozen=True)
class DropEntries(Edit):
    """Drop entries that belong to no record."""

    action = "drop-entry"
    array: Literal["images", "annotations", "categories"]
    positions: Sequence[int]


@dataclass(frozen=True)
class NumberIds(Edit):
    """Give these annotations the ids from `first` upwards."""

    action = "number-ids"
    positions: Sequence[int]
    first: int


class SetPaths(Edit):
    """Rewrite each `file_name` that does not lead to its image."""

    action = "set-paths"


# The writer makes these two by itself, to keep other files in step.


class DropImage(Edit):
    action = "drop-image"


class DropAnnotation(Edit):
    action = "drop-annotation"


EDITS: EditTypes = frozenset(
    {
        SetBox,
        DropBox,
        SetLabel,
        SetSize,
        SetId,
        Unquote,
        NestPolygon,
        DropEntries,
        NumberIds,
        SetPaths,
    }
)
