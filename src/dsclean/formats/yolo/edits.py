"""The edits that dsclean can make to YOLO files."""

from __future__ import annotations

from dsclean.formats.shared.split_lists import LIST_EDITS
from dsclean.model.edits import DropBox, EditTypes, SetBox, SetLabel, Unlist

EDITS: EditTypes = LIST_EDITS | {SetBox, DropBox, SetLabel, Unlist}
