"""Decodes a whole image, to find damage."""

from __future__ import annotations

from dsclean.images.jpeg import verify_jpeg
from dsclean.images.kinds import DamagedImageError
from dsclean.images.png import verify_png
from dsclean.images.varieties import variety_of
from dsclean.model.images import DecodeResult


def check_integrity(data: bytes, kind: str, test_blank: bool) -> DecodeResult:
    """Decode the image. Only this step runs native decoders on all of it, and may crash or hang."""
    try:
        if kind == "jpeg":
            verify_jpeg(data)
        elif kind == "png":
            verify_png(data)
        if kind in ("jpeg", "png") and not test_blank:
            return DecodeResult(variety=variety_of(data, kind))
        from dsclean.images import pillow

        if kind not in ("jpeg", "png"):
            pillow.verify_with_pillow(data, kind)
        blank = pillow.has_blank_centre(data, kind) if test_blank else None
        return DecodeResult(blank=blank, variety=variety_of(data, kind))
    except DamagedImageError as error:
        return DecodeResult(error.cause, str(error))
