"""The edits that dsclean can make to COCO files."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from dsclean.model.edits import (
    BoxEdit,
    DropBox,
    Edit,
    EditTypes,
    SetBox,
    SetLabel,
    SetSize,
    edit_type,
)


@edit_type
class SetId(BoxEdit):
    action = "set-id"
    key: Literal["id", "image_id", "category_id", "track_id"]
    value: object


@edit_type
class Unquote(Edit):
    """Make numbers of the text in an annotation's bbox or, with no annotation, in the size."""

    action = "unquote"
    annotation: int | None


class NestPolygon(BoxEdit):
    action = "nest-polygon"


@edit_type
class DropEntries(Edit):
    """Drop entries that belong to no record."""

    action = "drop-entry"
    array: Literal["images", "annotations", "categories"]
    positions: Sequence[int]


@edit_type
class NumberIds(Edit):
    """Give these annotations the ids from `first` upwards."""

    action = "number-ids"
    positions: Sequence[int]
    first: int


@edit_type
class FillField(Edit):
    """Give these annotations a usable value for the field, worked out from their other fields."""

    action = "fill-field"
    key: str
    positions: Sequence[int]


class NumberImages(Edit):
    """Give a number to each image whose id is not an integer, also in its annotations."""

    action = "number-images"


class NumberCategories(Edit):
    """Write category ids such as "2" and 2.0 as integers, also in the annotations."""

    action = "number-categories"


@edit_type
class OrderCategories(Edit):
    """List the categories in the order of these ids."""

    action = "order-categories"
    ids: Sequence[object]


@edit_type
class NumberTracks(Edit):
    """Give a free number to each `track_id` of these annotations."""

    action = "number-tracks"
    positions: Sequence[int]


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
        FillField,
        NumberImages,
        NumberCategories,
        NumberTracks,
        OrderCategories,
    }
)
