"""Applies edits to the bytes of an image."""

from __future__ import annotations

import io
from collections.abc import Iterable
from typing import Any

import numpy as np
from PIL import Image, ImageOps, ImageStat, PngImagePlugin

from dsclean.images.header import read_header
from dsclean.images.kinds import PNG_SIGNATURE
from dsclean.images.metadata import ORIENTATION_TAG
from dsclean.images.orientation import JPEG_XMP, PNG_XMP, without_orientation
from dsclean.images.pillow import opened
from dsclean.images.png import chunks
from dsclean.images.varieties import COMPRESSED_CHUNKS
from dsclean.model.edits import ConvertImage, Edit, ResetOrientation
from dsclean.model.images import EXIF, ImageFacts

_XMP = (
    b'<x:xmpmeta xmlns:x="adobe:ns:meta/">'
    b'<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    b'<rdf:Description xmlns:tiff="http://ns.adobe.com/tiff/1.0/" tiff:Orientation="%d"/>'
    b"</rdf:RDF></x:xmpmeta>"
)
_BRIGHT = 200  # of 255
_OPTIONS: dict[str, dict[str, Any]] = {
    "jpeg": {"quality": 95, "subsampling": 0},
    "webp": {"lossless": True},
    "tiff": {"compression": "tiff_lzw"},
}


def edited_image(data: bytes, edits: Iterable[Edit]) -> bytes:
    """Apply the edits that concern an image's content. It is encoded again at most once."""
    conversions = []
    for edit in edits:
        if isinstance(edit, ResetOrientation):
            data = without_orientation(data)
        elif isinstance(edit, ConvertImage):
            conversions.append(edit)
    if not conversions:
        return data
    return _converted(data, conversions[0].kind, any(edit.upright for edit in conversions))


def _converted(data: bytes, kind: str, upright: bool) -> bytes:
    """Return the first frame, with 8-bit colour or grey pixels, and no other data."""
    header, result = read_header(data), io.BytesIO()
    if header.kind == "png":
        kept = (chunk.whole for chunk in chunks(data) if chunk.name not in COMPRESSED_CHUNKS)
        data = b"".join([PNG_SIGNATURE, *kept])
    elif header.kind == "tiff" and not (upright or header.is_always_turned):
        data = without_orientation(data)
    with opened(data, header.kind) as source:
        if upright and header.kind != "tiff":  # Pillow turns a TIFF by itself
            source.getexif()[ORIENTATION_TAG] = header.orientation  # its chunk may be gone
        image = _with_8_bits(ImageOps.exif_transpose(source) if upright else source)
    image.info.clear()
    is_turned = header.orientation != 1 and not upright and header.kind != "tiff"
    tags = _orientation_options(header, kind) if is_turned else {}
    image.save(result, kind.upper(), **_OPTIONS.get(kind, {}), **tags)
    return result.getvalue()


def _orientation_options(header: ImageFacts, kind: str) -> dict[str, Any]:
    """Return the options of `save` with which each loader turns the new image as it did the old."""
    if header.orientation_in == EXIF:
        exif = Image.Exif()
        exif[ORIENTATION_TAG] = header.orientation
        return {"exif": exif}
    xmp = _XMP % header.orientation
    if kind == "png":
        texts = PngImagePlugin.PngInfo()
        texts.add_itxt(PNG_XMP, xmp)
        return {"pnginfo": texts}
    if kind == "jpeg":  # Pillow 10 has no option for a JPEG's XMP
        return {"extra": b"\xff\xe1" + (len(JPEG_XMP + xmp) + 2).to_bytes(2) + JPEG_XMP + xmp}
    return {"xmp": xmp}


def _on_a_backdrop(image: Image.Image) -> Image.Image:
    """Fill what is transparent. Without its alpha channel, a black drawing would be all black."""
    visible = ImageStat.Stat(image.convert("L"), image.getchannel("A"))
    is_bright = visible.sum[0] > _BRIGHT * visible.count[0]
    backdrop = Image.new("RGBA", image.size, "black" if is_bright else "white")
    return Image.alpha_composite(backdrop, image).convert("RGB")


def _with_8_bits(image: Image.Image) -> Image.Image:
    if image.has_transparency_data and not image.mode.startswith("I"):
        return _on_a_backdrop(image.convert("RGBA"))
    if not image.mode.startswith(("I", "F")):
        return image.convert("L" if image.mode in ("1", "L") else "RGB")
    pixels = np.nan_to_num(np.asarray(image, dtype=np.float64), posinf=0, neginf=0)
    pixels -= min(pixels.min(), 0)
    # Scale by the range in use (0 to 1, or 8, 10, 12 … bits), so that similar images stay similar.
    brightest = float(pixels.max())
    bits = max(8, int(brightest).bit_length() + int(brightest).bit_length() % 2)
    full = 1 if image.mode == "F" and brightest <= 1 else 2.0**bits - 1
    return Image.fromarray((pixels * (255 / full)).round().clip(0, 255).astype(np.uint8))
