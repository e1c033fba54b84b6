"""Small JPEGs for the picture report, from as much of an image as decodes."""

from __future__ import annotations

import io
from typing import NamedTuple

from PIL import Image, ImageFile

from dsclean.images.header import read_header
from dsclean.images.kinds import DamagedImageError
from dsclean.images.orientation import without_orientation
from dsclean.images.pillow import opened
from dsclean.model.images import ImageFacts

LONGEST_SIDE = 480
_QUALITY = 70
# Only a JPEG can be decoded at a fraction of its size. Others are not worth gigabytes.
_MOST_PIXELS_AT_FULL_SIZE = 64_000_000
_BACKGROUND = 128, 128, 128  # what libjpeg leaves where the data ends
_RAW_MODES = {1.0: "L", 3.0: "RGB", 4.0: "RGBA"}  # by bytes per pixel
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


class Thumbnail(NamedTuple):
    """Its JPEGs have no metadata, so browsers do not rotate them, and no camera data is shared."""

    facts: ImageFacts | None = None  # the header, if it could be read
    stored: bytes = b""
    turned: bytes = b""  # with the EXIF orientation applied, if there is one
    why_not: str = ""  # shown in place of the picture


def thumbnail(data: bytes, max_pixels: float) -> Thumbnail:
    try:
        facts = read_header(data)
    except DamagedImageError:
        return Thumbnail(why_not="Not a readable image" if data else "Empty file")
    except MemoryError:
        return Thumbnail(why_not="Cannot be decoded")
    if not facts.decodable:
        return Thumbnail(facts if facts.width else None, why_not="Cannot be decoded")
    if facts.kind != "jpeg":
        max_pixels = min(max_pixels, _MOST_PIXELS_AT_FULL_SIZE)
    if facts.width * facts.height > max_pixels:
        return Thumbnail(facts, why_not="Too large to decode")
    try:
        small = _decode_what_is_there(data, facts)
    except (DamagedImageError, MemoryError):
        return Thumbnail(facts, why_not="Cannot be decoded")
    turn = _TURNS.get(facts.orientation)
    return Thumbnail(facts, _jpeg(small), b"" if turn is None else _jpeg(small.transpose(turn)))


def raw_thumbnail(data: bytes, width: float, height: float, max_pixels: float) -> Thumbnail:
    """Make a thumbnail from raw pixels. The declared size may be any number."""
    if not (width >= 1 and height >= 1 and width % 1 == height % 1 == 0):
        return Thumbnail(why_not="Raw pixels of unknown size")
    facts = ImageFacts(kind="raw", width=int(width), height=int(height))
    if width * height > min(max_pixels, _MOST_PIXELS_AT_FULL_SIZE):
        return Thumbnail(facts, why_not="Too large to decode")
    mode = _RAW_MODES.get(len(data) / (width * height))
    if mode is None:
        return Thumbnail(facts, why_not="Pixels do not fit the size")
    return Thumbnail(facts, _jpeg(_small(Image.frombytes(mode, (facts.width, facts.height), data))))


def _decode_what_is_there(data: bytes, facts: ImageFacts) -> Image.Image:
    if facts.kind == "tiff" and facts.orientation != 1:
        data = without_orientation(data)  # or Pillow would turn it
    with opened(data, facts.kind) as image:  # whose lock also guards Pillow's global below
        if image.width * image.height > facts.width * facts.height:
            raise DamagedImageError("has a second header, with a size that was not checked")
        before, ImageFile.LOAD_TRUNCATED_IMAGES = ImageFile.LOAD_TRUNCATED_IMAGES, True
        try:
            image.draft("RGB", _fitted(image.size))
            image.load()
        finally:
            ImageFile.LOAD_TRUNCATED_IMAGES = before
        return _small(image)


def _fitted(size: tuple[int, int]) -> tuple[int, int]:
    scale = min(1, LONGEST_SIDE / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def _small(image: Image.Image) -> Image.Image:
    size = _fitted(image.size)
    if image.mode.startswith(("I", "F")):
        image = _stretched(image.resize(size, Image.Resampling.NEAREST).convert("F"))
    elif image.mode in ("1", "P"):
        image = image.convert("RGBA")
    pixels = image.resize(size, Image.Resampling.BICUBIC, reducing_gap=2).convert("RGBA")
    small = Image.new("RGB", size, _BACKGROUND)
    small.paste(pixels, mask=pixels)
    return small


def _stretched(image: Image.Image) -> Image.Image:
    """Scale pixels of more than 8 bits to 0-255. Pillow would clip them to a white image."""
    low, high = image.getextrema()
    assert not isinstance(low, tuple) and not isinstance(high, tuple)  # there is one band
    scale = 255 / (high - low) if high > low else 0
    return image.point(lambda value: value * scale - low * scale).convert("L")


def _jpeg(image: Image.Image) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=_QUALITY, optimize=True)
    return buffer.getvalue()
