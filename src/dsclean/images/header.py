"""Reads an image's type and size without decoding it."""

from __future__ import annotations

import struct

from dsclean.images.containers import undecodable_header
from dsclean.images.kinds import NEVER_DECODED, DamagedImageError, kind_of
from dsclean.images.metadata import FRAME_MARKERS, LOSSLESS_FRAMES, jpeg_segments
from dsclean.images.orientation import JPEG_XMP, orientation_of, png_orientation
from dsclean.images.varieties import jpeg_variety, undecodable_jpeg
from dsclean.model.causes import Cause
from dsclean.model.images import ImageFacts

_BASELINE = 0xC0


def read_header(data: bytes) -> ImageFacts:
    kind = kind_of(data)
    if kind is None:
        raise DamagedImageError(_what_else(data), Cause.NOT_AN_IMAGE)
    if kind in NEVER_DECODED:
        return undecodable_header(data, kind)
    if kind == "jpeg":
        facts = _jpeg_header(data)
    elif kind == "png":
        facts = _png_header(data)
    else:
        from dsclean.images.pillow import pillow_header

        return pillow_header(data, kind)
    if not facts.width or not facts.height:
        raise DamagedImageError(
            f"has a header that says {facts.width}×{facts.height}", Cause.NOT_AN_IMAGE
        )
    return facts


def _jpeg_header(data: bytes) -> ImageFacts:
    exif, xmp, frame, lists_pictures = b"", b"", None, False
    for marker, start, end in jpeg_segments(data):
        if marker == 0xE1 and not exif and data.startswith(b"Exif\0", start + 4):
            exif = data[start + 10 : end]
        elif marker == 0xE1 and data.startswith(JPEG_XMP, start + 4):
            xmp = data[start:end]
        elif marker == 0xE2 and data.startswith(b"MPF\0", start + 4):
            lists_pictures = True
        elif marker in FRAME_MARKERS and end - start >= 10:
            if frame:  # libjpeg refuses it, after Pillow has made room for the second size
                raise DamagedImageError("is damaged: it has two JPEG frame headers")
            frame = marker, *struct.unpack_from(">BHHB", data, start + 4)
    if frame is None:
        raise DamagedImageError(
            "is truncated or damaged before its JPEG frame header", Cause.IMAGE_TRUNCATED
        )
    marker, bits, height, width, components = frame
    channels = "16-bit" if bits > 8 else {1: "grey", 4: "CMYK"}.get(components, "")
    facts = ImageFacts(None, "", "jpeg", width, height, channels)
    if marker != _BASELINE and (variety := undecodable_jpeg(data, marker, bits, components)):
        facts = facts._replace(decodable=False, variety=variety)
    elif marker in LOSSLESS_FRAMES or lists_pictures:
        facts = facts._replace(variety=jpeg_variety(data, marker, components))
    return facts.turned(*orientation_of(exif, xmp)) if exif or xmp else facts


def _png_header(data: bytes) -> ImageFacts:
    if len(data) < 33 or data[12:16] != b"IHDR":
        raise DamagedImageError("is truncated or damaged in its PNG header", Cause.IMAGE_TRUNCATED)
    width, height, bits, colour = struct.unpack_from(">IIBB", data, 16)
    channels = "16-bit" if bits == 16 else {0: "grey", 4: "alpha", 6: "alpha"}.get(colour, "")
    return ImageFacts(None, "", "png", width, height, channels).turned(*png_orientation(data))


def _what_else(data: bytes) -> str:
    start = data[:256].lstrip().lower()
    if not data:
        return "is empty (0 bytes)"
    if start.startswith((b"<!doctype html", b"<html", b"<?xml", b"<head")):
        return "is a web page, not an image: a download failed"
    if data[4:8] == b"ftyp":
        return "is a video, not an image"
    if not start.strip(b"\0"):
        return "starts with nothing but zero bytes: a copy was interrupted"
    return f"is not an image of any known type (it starts with {data[:8].hex(' ')})"
