"""The edits that dsclean can make to Pascal VOC files."""

from __future__ import annotations

from dsclean.formats.shared.split_lists import LIST_EDITS
from dsclean.model.edits import (
    BoxEdit,
    DropBox,
    Edit,
    EditTypes,
    Recode,
    RenameImage,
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


@edit_type
class SetRootField(Edit):
    """Set a child of <annotation>, or remove it if `text` is None."""

    action = "set-field"
    tag: str
    text: str | None


class RespellTags(Edit):
    """Write the tags that loaders read in lower case, and in no namespace."""

    action = "respell-tags"


class DropDeclaredEncoding(Recode):
    """Save the file as UTF-8, which needs no declaration."""

    action = "drop-declared-encoding"


class OrderFields(BoxEdit):
    action = "order-fields"


@edit_type
class DropRepeatedFields(BoxEdit):
    """Keep only the first child with each of these tags, in an object and in its box."""

    action = "drop-repeated-fields"
    tags: tuple[str, ...]


@edit_type
class RenameXml(Edit):
    action = "rename-file"
    path: str


class DropAbsent(Edit):
    """Drop the lines of a list that name no XML file."""

    action = "drop-absent"


EDITS: EditTypes = LIST_EDITS | frozenset(
    {SetBox, DropBox, SetLabel, SetSize, Unlist, SetFilename, SetField, OrderFields, DropAbsent}
    | {SetRootField, RespellTags, DropDeclaredEncoding, RenameImage, RenameXml}
    | {DropRepeatedFields}
)
