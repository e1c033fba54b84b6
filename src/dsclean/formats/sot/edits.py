"""The edits that dsclean can make to single-object sets. Row N is frame N, so none is dropped."""

from __future__ import annotations

from dsclean.formats.shared.split_lists import DropRepeats, RemoveMarks
from dsclean.model.edits import Edit, EditTypes, SetBox, Unlist


class SetPaths(Edit):
    """Correct the image paths in pysot's test JSON."""

    action = "set-paths"


class DropSequence(Edit):
    """The writer takes a quarantined sequence out of pysot's test JSON."""

    action = "drop-sequence"


EDITS: EditTypes = frozenset({SetBox, Unlist, SetPaths, DropRepeats, RemoveMarks})
