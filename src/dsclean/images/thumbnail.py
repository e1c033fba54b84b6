"""Small JPEGs for the picture report, from as much of an image as decodes."""

from __future__ import annotations

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from math import ceil, floor
from typing import NamedTuple

from PIL import Image, ImageFile

from dsclean.images.header import read_header
from dsclean.images.kinds import DamagedImageError
from dsclean.images.orientation import without_orientation
from dsclean.images.pillow import opened
from dsclean.model.boxes import Corners
from dsclean.model.images import ImageFacts

LONGEST_SIDE = 480
_QUALITY = 70
_CLOSE_UP_QUALITY = 88  # a close-up is magnified, and its artefacts with it
_CLOSE_UP_LEAST = 200, 150  # pixels of the image, so that a tiny box has something around it
_CLOSE_UP_MARGIN = 0.35  # of the box's size, on each side
_CLOSE_UP_SIDE = 720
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


class CloseUp(NamedTuple):
    jpeg: bytes
    region: tuple[int, int, int, int]  # corners, in the pixels of the whole image
    is_reduced: bool  # the region was too large to keep every pixel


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
        with _decode_what_is_there(data, facts, reduced=True) as image:
            small = _small(image)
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
    if len(data) / (width * height) not in _RAW_MODES:
        return Thumbnail(facts, why_not="Pixels do not fit the size")
    with _decode_what_is_there(data, facts) as image:
        return Thumbnail(facts, _jpeg(_small(image)))


def close_ups(
    data: bytes, facts: ImageFacts, boxes: Sequence[Corners], *, turned: bool
) -> list[CloseUp | None]:
    """Cut out the surroundings of each box, from an image that has a thumbnail.

    A box gets None if it is not in the image, or if the thumbnail shows it about as well.
    """
    turn = _TURNS.get(facts.orientation) if turned else None
    size = facts.width, facts.height
    size = size[::-1] if turned and facts.orientation >= 5 else size
    regions = [_region(box, size) for box in boxes]
    if any(regions) and size[0] * size[1] <= _MOST_PIXELS_AT_FULL_SIZE:
        with suppress(DamagedImageError, MemoryError), _decode_what_is_there(data, facts) as image:
            whole = image if turn is None else image.transpose(turn)
            return [region and _close_up(whole, region) for region in regions]
    return [None] * len(boxes)


def _region(box: Corners, size: tuple[int, int]) -> tuple[int, int, int, int] | None:
    spans = []
    for axis, side in enumerate(size):
        low, high = sorted((box[axis], box[axis + 2]))
        if high < 0 or low > side:
            return None
        low, high = max(low, 0), min(high, side)
        length = min(side, max(_CLOSE_UP_LEAST[axis], (high - low) * (1 + 2 * _CLOSE_UP_MARGIN)))
        start = min(max((low + high - length) / 2, 0), side - length)
        spans.append((floor(start), min(side, ceil(start + length))))
    (left, right), (top, bottom) = spans
    scale = min(1, _CLOSE_UP_SIDE / max(right - left, bottom - top))
    return (left, top, right, bottom) if scale > 1.1 * LONGEST_SIDE / max(size) else None


def _close_up(image: Image.Image, region: tuple[int, int, int, int]) -> CloseUp:
    part = image.crop(region)
    small = _small(part, _CLOSE_UP_SIDE)
    is_tiny = max(part.size) <= 2 * _CLOSE_UP_LEAST[0]
    jpeg = _jpeg(small, _CLOSE_UP_QUALITY if is_tiny else _QUALITY)
    return CloseUp(jpeg, region, small.size != part.size)


@contextmanager
def _decode_what_is_there(
    data: bytes, facts: ImageFacts, *, reduced: bool = False
) -> Iterator[Image.Image]:
    if facts.kind == "raw":
        mode = _RAW_MODES[len(data) / (facts.width * facts.height)]
        yield Image.frombytes(mode, (facts.width, facts.height), data)
        return
    if facts.kind == "tiff" and facts.orientation != 1:
        data = without_orientation(data)  # or Pillow would turn it
    with opened(data, facts.kind) as image:  # whose lock also guards Pillow's global below
        if image.width * image.height > facts.width * facts.height:
            raise DamagedImageError("has a second header, with a size that was not checked")
        before, ImageFile.LOAD_TRUNCATED_IMAGES = ImageFile.LOAD_TRUNCATED_IMAGES, True
        try:
            if reduced:
                image.draft("RGB", _fitted(image.size, LONGEST_SIDE))
            image.load()
        finally:
            ImageFile.LOAD_TRUNCATED_IMAGES = before
        yield image


def _fitted(size: tuple[int, int], longest: int) -> tuple[int, int]:
    scale = min(1, longest / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def _small(image: Image.Image, longest: int = LONGEST_SIDE) -> Image.Image:
    size = _fitted(image.size, longest)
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


def _jpeg(image: Image.Image, quality: int = _QUALITY) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=quality, optimize=True)
    return buffer.getvalue()
