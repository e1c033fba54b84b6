"""A fault: what a reader or a rule saw, before the settings say how much it matters."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import TypedDict

from dsclean.model.boxes import Box
from dsclean.model.causes import Cause
from dsclean.model.edits import Edit
from dsclean.model.labels import LabelList
from dsclean.model.pickling import pickled_as_tuple


class Values(TypedDict, total=False):
    """The facts of a fault that code may need. Code reads these, and never the message."""

    written: tuple[str, ...]  # the values at fault, as the file has them
    fields: tuple[str, ...]  # the names of the fields at fault
    offset: int  # in bytes, from the start of the file
    orientation: int  # from EXIF
    claimed_type: str  # the image type that a name or a record gives
    label_list: LabelList  # the one that the label was checked against
    encoding: str  # the one that a file was read in
    words: tuple[bytes, ...]  # a sample of its words that are not ASCII, still encoded
    view: bytes  # a tiny grey picture of the image
    all_records: bool  # the fault of a list or an index concerns every record in it
    convertible: bool  # --convert-images could repair it
    related_keys: tuple[tuple[str, int | str], ...]  # of the `related` records, as ids can repeat
    ends_file: bool  # the record is the last of its file, and is not whole
    # Each evaluation record that is in training too: the training split, its own, and its key.
    leaked: tuple[tuple[str, str, tuple[str, int | str]], ...]
    chance: float  # that one epoch crashes on this record
    shares: tuple[tuple[str, int, int], ...]  # evaluation splits, with how many leak of how many


@pickled_as_tuple
@dataclass(slots=True)
class Fault:
    message: str  # for people only
    cause: Cause | None = None  # a rule with one cause leaves it out of its own faults
    line: int | None = None  # default: the box's, then the record's
    path: str | None = None  # default: the record's
    box: Box | None = None
    edit: Edit | None = None  # the repair, where a safe one exists
    does: str = ""  # completes "clean …" when `edit` is applied, or when there is no remedy
    weight: float = 0.0  # higher is worse, within one rule
    related: tuple[str, ...] = ()
    explains: Sequence[Box] = ()  # boxes that look wrong only because of this, so get no finding
    values: Values = field(default_factory=Values)
    variant: str = ""  # divides a cause where loaders differ, such as an image type or a field

    @property
    def identity(self) -> Hashable:
        """Equal for the same fault in two readings of a file, also if it moved to another line."""
        values = repr(sorted(self.values.items()))
        return self.cause, self.variant, self.path, values, self.edit and self.edit.old
