"""The edits that dsclean can make to Pascal VOC files."""

from __future__ import annotations

from dsclean.formats.shared.split_lists import LIST_EDITS
from dsclean.model.edits import (
    BoxEdit,
    DropBox,
    Edit,
    EditTypes,
    SetBox,
    SetLabel,
    SetSize,
    Unlist,
    edit_type,
)


@edit_type
class SetFilename(Edit):
    action = "set-filename"
    name: str


@edit_type
class SetField(BoxEdit):
    action = "set-field"
    tag: str
    text: str


class OrderFields(BoxEdit):
    action = "order-fields"


class DropAbsent(Edit):
    """Drop the lines of a list that name no XML file."""

    action = "drop-absent"


EDITS: EditTypes = LIST_EDITS | frozenset(
    {SetBox, DropBox, SetLabel, SetSize, Unlist, SetFilename, SetField, OrderFields, DropAbsent}
)
