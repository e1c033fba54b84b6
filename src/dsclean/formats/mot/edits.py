"""The edits that dsclean can make to MOTChallenge files."""

from __future__ import annotations

from collections.abc import Mapping

from dsclean.formats.shared.split_lists import LIST_EDITS
from dsclean.model.edits import DropBox, Edit, EditTypes, SetBox, SetLabel, SetSize, edit_type


@edit_type
class SetLength(Edit):
    """Set `seqLength` in seqinfo.ini."""

    action = "set-length"
    frames: int


@edit_type
class WriteInfo(Edit):
    """Write seqinfo.ini in the usual layout, also if it is absent."""

    action = "write-seqinfo"
    added: Mapping[str, str]  # settings, for those that the file lacks


class DropBlankLines(Edit):
    action = "drop-blank-lines"


class UseCommas(Edit):
    action = "use-commas"


@edit_type
class AddColumns(Edit):
    """Fill each row up to `width` values, from flag 1, class 1 and visibility -1."""

    action = "add-columns"
    width: int


class SortByTrack(Edit):
    action = "sort-by-track"


EDITS: EditTypes = LIST_EDITS | {
    *(SetBox, DropBox, SetLabel, SetSize, SetLength, WriteInfo),
    *(DropBlankLines, UseCommas, AddColumns, SortByTrack),
}
