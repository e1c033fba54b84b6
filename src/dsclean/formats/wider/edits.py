"""The edits that dsclean can make to WIDER FACE files. They hold no labels, so none can be set."""

from __future__ import annotations

from dsclean.model.causes import Cause
from dsclean.model.edits import DropBox, Edit, EditTypes, RenameImage, SetBox, SetSize, edit_type


@edit_type
class Respell(Edit):
    """Remove one unusual spelling from the whole file."""

    action = "respell"
    spelling: Cause
    variant: str = ""


class SetCount(Edit):
    """The writer lowers an entry's count when it drops a box."""

    action = "set-count"


class DropImage(Edit):
    """The writer takes a quarantined image out of a .mat file."""

    action = "drop-image"


EDITS: EditTypes = frozenset({SetBox, DropBox, SetSize, Respell, RenameImage})
