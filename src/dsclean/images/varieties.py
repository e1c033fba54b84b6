"""Detects valid images that some decoders refuse or misread, though they know the type."""

from __future__ import annotations

import zlib

from dsclean.images.metadata import LOSSLESS_FRAMES, jpeg_segments, tiff_tag
from dsclean.images.png import Chunk, chunks

LARGE_TEXT = "large-text"
UNKNOWN_CHUNK = "unknown-chunk"
DARK = "dark-16-bit"
# Each name, as a profile gives it, with words that complete "the image …".
VARIETIES = {
    "mpo": "holds several pictures (MPO)",
    "lossless-jpeg": "is a lossless JPEG, which TensorFlow refuses",
    "lossless-grey-jpeg": "is a lossless JPEG in grey, which OpenCV and TensorFlow refuse",
    "lossless-ycc-jpeg": "is a lossless JPEG in YCbCr, which Pillow, OpenCV and TensorFlow refuse",
    "deep-jpeg": "is a JPEG with over 8 bits, which Pillow, OpenCV and TensorFlow refuse",
    "animated-gif": "is an animated GIF",
    "animated-webp": "is an animated WebP",
    "32-bit": "has 32-bit pixels",
    "grey-16-bit": "has 16-bit grey pixels, which turn white where a loader cuts them off at 255",
    DARK: "uses only the low bits of its 16-bit pixels, so that loaders see it as nearly blank",
    LARGE_TEXT: "has over 1 MiB of compressed text, which Pillow refuses",
    UNKNOWN_CHUNK: "has a critical PNG chunk of no known type, which OpenCV and TensorFlow refuse",
}
COMPRESSED_CHUNKS = (b"zTXt", b"iTXt", b"iCCP")
_CRITICAL_CHUNKS = (b"IHDR", b"PLTE", b"IDAT", b"IEND")
_MOST_TEXT = 1 << 20  # Pillow's MAX_TEXT_CHUNK
_BRIGHTEST_DARK = 1 << 13  # leaves 32 of 256 grey levels
_NUMBER_OF_IMAGES = 0xB001


def variety_of(data: bytes, kind: str) -> str:
    """Return a key of `VARIETIES`, or "" for an ordinary image. The image must be sound.

    A JPEG shows its variety in its header, so see `jpeg_variety` for that type.
    """
    if kind == "jpeg":
        return ""
    if kind == "png":
        for chunk in chunks(data):
            if chunk.name[:1].isupper() and chunk.name not in _CRITICAL_CHUNKS:
                return UNKNOWN_CHUNK
            if _is_large_text(chunk):
                return LARGE_TEXT
    if kind == "png" and data[24:26] != b"\x10\x00":  # all but 16-bit grey
        return ""
    from dsclean.images.pillow import opened

    with opened(data, kind) as image:
        if kind in ("gif", "webp"):
            return f"animated-{kind}" if getattr(image, "is_animated", False) else ""
        if image.mode == "F" or (image.mode == "I" and kind == "tiff"):
            return "32-bit"
        if image.mode.startswith("I"):
            import numpy as np

            return DARK if np.asarray(image).max() < _BRIGHTEST_DARK else "grey-16-bit"
    return ""


def jpeg_variety(data: bytes, frame: int, components: int) -> str:
    """Return a key of `VARIETIES` for a JPEG that can be decoded, or "" for an ordinary one."""
    if frame in LOSSLESS_FRAMES:
        return "lossless-grey-jpeg" if components == 1 else "lossless-jpeg"
    return "mpo" if _has_several_pictures(data) else ""


def undecodable_jpeg(data: bytes, frame: int, bits: int, components: int) -> str:
    """Return a key of `VARIETIES` for a valid JPEG that the usual decoders refuse, or else ""."""
    is_lossless, variety = frame in LOSSLESS_FRAMES, ""
    if bits == 12 or (is_lossless and 8 < bits <= 16):
        variety = "deep-jpeg"
    elif is_lossless and components == 3:
        segments = (data[start + 4 : end] for _, start, end in jpeg_segments(data))
        if any(s[:5] == b"JFIF\0" or (s[:5], s[11:12]) == (b"Adobe", b"\1") for s in segments):
            variety = "lossless-ycc-jpeg"
    # Without its end marker, it goes to the decoder, which reports it as truncated.
    return variety if variety and b"\xff\xd9" in data else ""


def _has_several_pictures(data: bytes) -> bool:
    segments = [data[start + 4 : end] for _, start, end in jpeg_segments(data)]
    if any(b" hdrgm:Version=" in segment for segment in segments):
        return False  # the second picture is an HDR gain map, and Pillow sees a plain JPEG
    counts = (tiff_tag(s[4:], _NUMBER_OF_IMAGES) for s in segments if s.startswith(b"MPF\0"))
    return any(tag is not None and tag.value > 1 for tag in counts)


def _is_large_text(chunk: Chunk) -> bool:
    if chunk.name not in COMPRESSED_CHUNKS:
        return False
    rest = bytes(chunk.content).partition(b"\0")[2]  # after the keyword
    packed = rest[2:].split(b"\0", 2)[-1] if chunk.name == b"iTXt" else rest[1:]
    try:
        return len(zlib.decompressobj().decompress(packed, _MOST_TEXT + 1)) > _MOST_TEXT
    except zlib.error:  # also for text that is not compressed
        return False
