"""The edits that dsclean can make to a SiamBAN index.

A crop was cut around its box, so no box can change.
"""

from __future__ import annotations

from dsclean.model.edits import Edit, EditTypes, edit_type


@edit_type
class SetKey(Edit):
    action = "set-key"
    key: str


@edit_type
class DropDamage(Edit):
    """Drop what follows a JSON error, to the end of the video that starts at `offset`."""

    action = "drop-damage"
    offset: int


class ForwardSlashes(Edit):
    action = "forward-slashes"


# The writer makes these two by itself, when their last frame is quarantined.


class DropVideo(Edit):
    action = "drop-video"


class DropTrack(Edit):
    action = "drop-track"


EDITS: EditTypes = frozenset({SetKey, DropDamage, ForwardSlashes})
