"""Reads and resets an image's orientation. No pixel is decoded, so nothing is lost.

OpenCV applies only the tag in plain EXIF data. Pillow's `exif_transpose` also looks in XMP, in a
PNG's text and in AVIF's own fields, if EXIF has no such tag.
"""

from __future__ import annotations

import struct
import zlib
from contextlib import suppress

from dsclean.images.kinds import kind_of
from dsclean.images.metadata import ORIENTATION_TAG, jpeg_segments, tiff_tag, tiff_tags, webp_exif
from dsclean.images.png import chunks
from dsclean.model.images import EXIF, XMP
from dsclean.text.patterns import pattern

Orientation = tuple[int, str]  # from 1 to 8, and where the image holds it
JPEG_XMP = b"http://ns.adobe.com/xap/1.0/\0"
PNG_XMP = b"XML:com.adobe.xmp"
_PNG_EXIF_TEXT = b"Raw profile type exif"
_IN_XMP = pattern(rb'tiff:Orientation(?:="|>)([0-9])')
_MOST_TEXT = 1 << 20  # Pillow refuses more


def orientation_of(exif: bytes, xmp: bytes) -> Orientation:
    """Like the loaders, return 1 if the data cannot be read."""
    value, place = 1, EXIF
    if exif and (tag := tiff_tag(exif, ORIENTATION_TAG)):
        value = tag.value
    elif xmp and (found := _IN_XMP.search(xmp)):
        value, place = int(found[1]), XMP
    return (value, place) if 1 < value <= 8 else (1, EXIF)


def png_orientation(data: bytes) -> Orientation:
    """The chunks that hold it may come before or after the pixel data."""
    exif, texts, position = b"", {}, 33
    while position + 8 <= len(data):
        length, name = struct.unpack_from(">I4s", data, position)
        start, position = position, position + 12 + length
        if name == b"IDAT":
            continue
        if name == b"IEND" or not name.isalpha():
            break
        if name == b"eXIf":
            exif = exif or data[start + 8 : position - 4]
        elif name in (b"tEXt", b"zTXt", b"iTXt"):
            keyword, _, rest = data[start + 8 : position - 4].partition(b"\0")
            if keyword in (PNG_XMP, _PNG_EXIF_TEXT):
                texts[keyword] = _png_text(name, rest)
    found = orientation_of(exif, texts.get(PNG_XMP, b""))
    if not exif and _PNG_EXIF_TEXT in texts:  # as ImageMagick writes it
        with suppress(ValueError):
            exif = bytes.fromhex(texts[_PNG_EXIF_TEXT].split(b"\n", 3)[-1].decode())
        found = orientation_of(exif.removeprefix(b"Exif\0\0"), texts.get(PNG_XMP, b""))
    elif found[1] == EXIF:
        return found
    return found[0], "PNG text"


def _png_text(name: bytes, rest: bytes) -> bytes:
    text = rest[2:].split(b"\0", 2)[-1] if name == b"iTXt" else rest[name == b"zTXt" :]
    if name == b"tEXt" or (name == b"iTXt" and rest.startswith(b"\0")):
        return text
    try:
        return zlib.decompressobj().decompress(text, _MOST_TEXT)
    except zlib.error:
        return b""


def without_orientation(data: bytes) -> bytes:
    """Reset the orientation in EXIF and XMP. That in PNG text or in AVIF stays."""
    new, kind = bytearray(data), kind_of(data)
    if kind == "jpeg":
        for marker, start, end in jpeg_segments(data):
            if marker == 0xE1 and data.startswith(b"Exif\0", start + 4):
                _reset(new, slice(start + 10, end))
            elif marker == 0xE1 and data.startswith(JPEG_XMP, start + 4):
                _reset_xmp(new, start, end)
    elif kind == "png":
        for name, start, whole in chunks(data):
            if name == b"eXIf":
                end = start + len(whole) - 4
                _reset(new, slice(start + 8, end))
                new[end : end + 4] = zlib.crc32(new[start + 4 : end]).to_bytes(4)
    elif kind == "webp":
        _reset(new, webp_exif(data))
    elif kind == "tiff":
        _reset(new, slice(0, len(data)))
    if kind in ("webp", "tiff"):
        _reset_xmp(new, 0, len(data))
    return bytes(new)


def _reset_xmp(data: bytearray, start: int, end: int) -> None:
    # A file can hold an old copy of its XMP before the one that counts.
    for found in _IN_XMP.finditer(bytes(data), start, end):
        data[found.start(1)] = ord("1")


def _reset(data: bytearray, exif: slice) -> None:
    # If the tag is there twice, Pillow takes the last one.
    for tag in tiff_tags(bytes(data[exif]), ORIENTATION_TAG):
        struct.pack_into(tag.layout, data, exif.start + tag.position, 1)
