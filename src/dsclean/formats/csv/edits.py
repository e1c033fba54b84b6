"""The edits that dsclean can make to a table."""

from __future__ import annotations

from dsclean.model.edits import DropBox, EditTypes, RenameImage, Respell, SetBox, SetLabel, SetSize

EDITS: EditTypes = frozenset({SetBox, DropBox, SetLabel, SetSize, RenameImage, Respell})
