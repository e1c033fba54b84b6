"""Decodes a sound image in grey, and no larger than it is needed."""

from __future__ import annotations

import zlib
from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np

from dsclean.images.alike.fingerprint import Grey
from dsclean.images.kinds import DamagedImageError
from dsclean.images.metadata import lossless_components

if TYPE_CHECKING:
    from PIL import Image

    from dsclean.images.png import Rows

# Only a JPEG can be decoded at a fraction of its size. Others are not worth gigabytes.
_MOST_PIXELS_AT_FULL_SIZE = 64_000_000


def grey_pixels(data: bytes, kind: str, least_side: int) -> Grey | None:
    """Return the pixels as they are stored, or None if they cannot be decoded."""
    if kind == "jpeg" and not lossless_components(data):
        import simplejpeg

        with suppress(ValueError):  # Pillow reads the unusual ones
            pixels: Grey = simplejpeg.decode_jpeg(
                data, "GRAY", min_height=least_side, min_width=least_side, strict=False
            )
            return pixels[:, :, 0]
    from dsclean.images.orientation import without_orientation
    from dsclean.images.pillow import opened

    if kind == "tiff":
        data = without_orientation(data)  # or Pillow would turn it
    with suppress(DamagedImageError), opened(data, kind) as image:
        image.draft("L", (least_side, least_side))
        if image.width * image.height <= _MOST_PIXELS_AT_FULL_SIZE:
            return _shrunk(image, least_side)
    return None


def raw_grey_pixels(data: bytes, size: tuple[int, int], least_side: int) -> Grey | None:
    """As `grey_pixels`, for bare RGB values."""
    from PIL import Image

    if min(size) < 1 or len(data) != size[0] * size[1] * 3:
        return None
    return _shrunk(Image.frombytes("RGB", size, data), least_side)


def png_grey_pixels(rows: Rows, least_side: int) -> Grey:
    """As `grey_pixels`, but a colour picture's green stands for its grey.

    Undoing PNG's filters takes most of the time, and it can be done for one channel alone.
    """
    from PIL import Image

    lines = np.frombuffer(rows.data, np.uint8).reshape(rows.height, -1)
    first = 2 if rows.samples >= 3 else 1
    channel = np.hstack([lines[:, :1], lines[:, first :: rows.samples]])
    stored = zlib.compress(channel.data, 0)
    return _shrunk(Image.frombytes("L", (rows.width, rows.height), stored, "zip", "L"), least_side)


def _shrunk(image: Image.Image, least_side: int) -> Grey:
    factor = max(1, min(8, min(image.size) // least_side))  # as a JPEG, so that bars stay sharp
    if not image.mode.startswith(("I", "F")):
        return np.asarray(image.convert("L").reduce(factor))
    # Pillow would clip pixels of more than 8 bits to white.
    values = np.nan_to_num(
        np.asarray(image.convert("F").reduce(factor), np.float64), False, 0, 0, 0
    )
    low, high = values.min(), values.max()
    stretched: Grey = ((values - low) * (255 / (high - low or 1))).astype(np.uint8)
    return stretched
