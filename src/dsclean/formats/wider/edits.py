"""The edits that dsclean can make to WIDER FACE files. They hold no labels, so none can be set."""

from __future__ import annotations

from dsclean.model.edits import DropBox, Edit, EditTypes, RenameImage, Respell, SetBox, SetSize


class SetCount(Edit):
    """The writer lowers an entry's count when it drops a box."""

    action = "set-count"


class DropImage(Edit):
    """The writer takes a quarantined image out of a .mat file."""

    action = "drop-image"


EDITS: EditTypes = frozenset({SetBox, DropBox, SetSize, Respell, RenameImage})
