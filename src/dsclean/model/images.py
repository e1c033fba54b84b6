"""What reading and decoding an image showed."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from dsclean.model.causes import Cause

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

FINGERPRINT_SIDE = 24  # pixels that a fingerprint needs along each side, if the image has them
EXIF, XMP = "EXIF", "XMP"


class DecodeResult(NamedTuple):
    """The result of decoding a whole image. The cache keeps it for images with no trouble."""

    trouble: Cause | None = None
    detail: str = ""  # completes "the image …"
    blank: bool | None = None  # whether the centre is one colour; None if that was not tested
    variety: str = ""  # see `images.varieties`
    fingerprint: bytes | None = None  # None if none was asked for; empty for a blank image
    pixels: NDArray[np.uint8] | None = None  # small and grey, until they become the fingerprint

    is_partly_checked: bool = False  # a decoder that hides damage stood in for the strict one


class ImageFacts(NamedTuple):
    """What is known about a record's image."""

    trouble: Cause | None = None  # why the image cannot be used
    detail: str = ""  # completes "the image …"
    kind: str = ""  # jpeg, png, …
    width: int = 0  # as stored, before any EXIF rotation; 0 if unknown
    height: int = 0
    channels: str = ""  # grey, alpha, CMYK or 16-bit; "" for ordinary colour
    orientation: int = 1
    digest: bytes | None = None
    decoded: bool = False
    blank: bool = False
    decodable: bool = True  # False for a valid image that none of our decoders can open
    variety: str = ""  # see `images.varieties`
    fingerprint: bytes = b""  # see `images.alike`
    orientation_in: str = EXIF  # or another place; see `images.orientation`
    is_partly_checked: bool = False

    def turned(self, orientation: int, place: str) -> ImageFacts:
        if orientation == 1:
            return self
        return self._replace(orientation=orientation, orientation_in=place)

    @property
    def is_always_turned(self) -> bool:
        """Every loader applies a TIFF's own orientation tag."""
        return self.kind == "tiff" and self.orientation_in == EXIF

    @property
    def usual_size(self) -> tuple[int, int]:
        """The size to assume with no other evidence."""
        is_turned = self.orientation >= 5 and self.is_always_turned
        return (self.height, self.width) if is_turned else (self.width, self.height)
