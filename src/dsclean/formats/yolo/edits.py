"""The edits that dsclean can make to YOLO files."""

from __future__ import annotations

from dsclean.model.edits import DropBox, EditTypes, SetBox, SetLabel, SetPath, Unlist


class DropPath(SetPath):
    """The writer removes data.yaml's `path` key, which would lead back to the source."""

    action = "drop-path"


EDITS: EditTypes = frozenset({SetBox, DropBox, SetLabel, Unlist})
