"""The edits that dsclean can make to TFRecord shards."""

from __future__ import annotations

from dsclean.model.edits import DropBox, Edit, EditTypes, SetBox, SetLabel, SetSize


class Recompress(Edit):
    action = "recompress"


EDITS: EditTypes = frozenset({SetBox, DropBox, SetLabel, SetSize, Recompress})
