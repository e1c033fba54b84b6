"""The edits that dsclean can make to a table."""

from __future__ import annotations

from dsclean.model.edits import (
    DropBox,
    Edit,
    EditTypes,
    RenameImage,
    Respell,
    SetBox,
    SetLabel,
    SetSize,
    edit_type,
)


@edit_type
class CompleteName(Edit):
    """Write the name of the image at `path` exactly: with its extension, and with no spaces."""

    action = "set-filename"
    path: str


EDITS: EditTypes = frozenset(
    {SetBox, DropBox, SetLabel, SetSize, RenameImage, CompleteName, Respell}
)
