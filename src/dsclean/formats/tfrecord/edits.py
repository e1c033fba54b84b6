"""The edits that dsclean can make to TFRecord shards."""

from __future__ import annotations

from collections.abc import Mapping

from dsclean.model.edits import DropBox, Edit, EditTypes, SetBox, SetLabel, SetSize, edit_type


class Recompress(Edit):
    action = "recompress"


@edit_type
class RecodeTexts(Edit):
    """Save these class texts of a record as UTF-8."""

    action = "recode"
    texts: Mapping[bytes, str]


EDITS: EditTypes = frozenset({SetBox, DropBox, SetLabel, SetSize, Recompress, RecodeTexts})
