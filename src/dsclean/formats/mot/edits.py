"""The edits that dsclean can make to MOTChallenge files."""

from __future__ import annotations

from dsclean.formats.shared.split_lists import DropRepeats, RemoveMarks
from dsclean.model.edits import DropBox, Edit, EditTypes, SetBox, SetLabel, SetSize, edit_type


@edit_type
class SetLength(Edit):
    """Set `seqLength` in seqinfo.ini."""

    action = "set-length"
    frames: int


EDITS: EditTypes = frozenset(
    {SetBox, DropBox, SetLabel, SetSize, SetLength, DropRepeats, RemoveMarks}
)
