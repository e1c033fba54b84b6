"""Reads the tags of TIFF files that Pillow cannot decode, such as multi-band and raw images."""

from __future__ import annotations

import io
from collections.abc import Mapping
from typing import Any

from PIL import TiffImagePlugin

_SUBFILE_TYPE, _WIDTH, _HEIGHT, _PHOTOMETRIC = 254, 256, 257, 262
_SUB_IMAGES, _DNG_VERSION = 330, 50706
_PIXEL_TAGS = ((273, 279), (324, 325))  # the starts and lengths of strips, or of tiles
_SENSOR_DATA = (32803, 34892)
_MOST_SUB_IMAGES = 16

Tags = Mapping[int, Any]


def read_tags(data: bytes) -> list[Tags]:
    """Return the tags of the first image, and then those of its sub-images."""
    header = data[: 16 if b"+" in data[2:4] else 8]

    def tags_at(offset: int) -> Tags:
        tags, stream = TiffImagePlugin.ImageFileDirectory_v2(header), io.BytesIO(data)
        stream.seek(offset)
        tags.load(stream)
        return tags

    first = tags_at(TiffImagePlugin.ImageFileDirectory_v2(header).next)
    return [first, *map(tags_at, _as_tuple(first.get(_SUB_IMAGES, ()))[:_MOST_SUB_IMAGES])]


def is_camera_raw(data: bytes, images: list[Tags]) -> bool:
    """Pillow would take the small preview in such a file for the image."""
    return (
        data[8:11] == b"CR\x02"
        or _DNG_VERSION in images[0]
        or any(tags.get(_PHOTOMETRIC) in _SENSOR_DATA for tags in images)
        or (images[0].get(_SUBFILE_TYPE) == 1 and len(images) > 1)
    )


def has_all_pixels(data: bytes, images: list[Tags]) -> bool:
    ends = [
        start + length
        for tags in images
        for starts, lengths in _PIXEL_TAGS
        if starts in tags
        for start, length in zip(_as_tuple(tags[starts]), _as_tuple(tags[lengths]), strict=True)
    ]
    return bool(ends) and max(ends) <= len(data)


def size_of(tags: Tags) -> tuple[int, int]:
    return int(tags[_WIDTH]), int(tags[_HEIGHT])


def _as_tuple(value: Any) -> tuple[Any, ...]:
    return value if isinstance(value, tuple) else (value,)
