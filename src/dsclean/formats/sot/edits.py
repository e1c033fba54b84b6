"""The edits that dsclean can make to single-object sets. Row N is frame N, so none is dropped."""

from __future__ import annotations

from dsclean.model.edits import EditTypes, SetBox, Unlist

EDITS: EditTypes = frozenset({SetBox, Unlist})
