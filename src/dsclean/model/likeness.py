"""What is kept of a picture to find its look-alikes, and what comparing two pictures showed."""

from __future__ import annotations

from struct import Struct
from typing import NamedTuple

from dsclean.model.boxes import Size

# A pair that is worth a close look: how far apart its fingerprints are, the positions of the two
# pictures, and the crop and the turn that make the first like the second. The closest sorts first.
CANDIDATE = Struct(">HIIBB")
# A fingerprint starts with a digest of the pixels, and the edges of the picture inside its border
# (in 255ths of the image). A signed byte for each frequency follows.
DIGEST, EDGES, LEVELS = slice(0, 8), slice(8, 12), slice(12, None)
FREQUENCIES = 12  # along each side
FINGERPRINT_BYTES = LEVELS.start + FREQUENCIES**2

# x1, y1, x2, y2, the label, and whether trainers may skip the box.
PlainBox = tuple[float, float, float, float, str, bool]


class Sketch(NamedTuple):
    """A record's picture in brief. Every record has one, so it is made of what `marshal` takes."""

    fingerprint: bytes
    kind: str  # jpeg, png, …, or raw
    size: tuple[int, int]  # as stored
    boxes: list[PlainBox]  # as repaired, valid or not
    extent: Size  # of the image, in the units of the boxes
    turn: int  # the EXIF orientation that the boxes were drawn in
    is_labelled: bool  # False if boxes may be missing, or may be for another way up


class Likeness(NamedTuple):
    """How two images of the same picture differ. Labels are those of boxes that both show."""

    changes: tuple[str, ...] = ()  # such as "mirrored" or "cropped"
    only_first: tuple[str, ...] = ()  # the labels of boxes that the second record lacks
    only_second: tuple[str, ...] = ()
    renamed: tuple[tuple[str, str], ...] = ()  # the two labels of each box where they differ

    @property
    def labels_disagree(self) -> bool:
        return bool(self.only_first or self.only_second or self.renamed)

    def swapped(self) -> Likeness:
        renamed = tuple((second, first) for first, second in self.renamed)
        return Likeness(self.changes, self.only_second, self.only_first, renamed)
