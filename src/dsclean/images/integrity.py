"""Decodes a whole image, to find damage."""

from __future__ import annotations

from dsclean.images.jpeg import verify_jpeg
from dsclean.images.kinds import DamagedImageError
from dsclean.images.png import verify_and_inflate_png, verify_png
from dsclean.images.varieties import variety_of
from dsclean.model.images import FINGERPRINT_SIDE, DecodeResult


def check_integrity(
    data: bytes, kind: str, test_blank: bool, keep_pixels: bool = False
) -> DecodeResult:
    """Decode the image. This step is the first to run native decoders, and may crash or hang."""
    pixels, blank, is_partly_checked = None, None, False
    try:
        if kind == "jpeg":
            pixels, is_partly_checked = verify_jpeg(data, FINGERPRINT_SIDE if keep_pixels else 1)
        elif kind == "png" and keep_pixels:
            from dsclean.images.alike.grey import png_grey_pixels

            if rows := verify_and_inflate_png(data):
                pixels = png_grey_pixels(rows, FINGERPRINT_SIDE)
        elif kind == "png":
            verify_png(data)
        if keep_pixels and pixels is None:
            from dsclean.images.alike.grey import grey_pixels

            pixels = grey_pixels(data, kind, FINGERPRINT_SIDE)
        if kind not in ("jpeg", "png") and pixels is None:  # or Pillow has just decoded it
            from dsclean.images.pillow import verify_with_pillow

            verify_with_pillow(data, kind)
        if test_blank:
            from dsclean.images.pillow import has_blank_centre

            blank = has_blank_centre(data, kind)
        return DecodeResult(
            blank=blank,
            variety=variety_of(data, kind),
            pixels=pixels if keep_pixels else None,
            is_partly_checked=is_partly_checked,
        )
    except DamagedImageError as error:
        return DecodeResult(error.cause, str(error))
