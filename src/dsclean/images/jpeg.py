"""JPEG integrity. A strict decode at 1/8 scale reads every coefficient and little else."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from dsclean.images.jpeg_padding import END, SEQUENTIAL_FRAMES, without_padding
from dsclean.images.kinds import DamagedImageError
from dsclean.images.metadata import START_OF_SCAN, jpeg_segments, lossless_components
from dsclean.model.causes import Cause
from dsclean.text.patterns import pattern

if TYPE_CHECKING:
    from dsclean.images.alike.fingerprint import Grey

_DAMAGE = pattern(r"Corrupt JPEG|Premature end|Inconsistent progression", re.IGNORECASE)
_NO_MEMORY = pattern(r"Insufficient memory|Memory allocation fail", re.IGNORECASE)


def verify_jpeg(data: bytes, least_side: int = 1) -> tuple[Grey | None, bool]:
    """Raise if the JPEG is damaged.

    Return its small grey picture, if it decoded at once, and whether it is only partly checked.
    """
    pixels, complaint = _decode(data, least_side)
    if complaint is None or _passes_without_quirks(data):
        return pixels, False
    # TurboJPEG refuses some valid files, such as those with 4:1:0 subsampling.
    from dsclean.images.pillow import verify_with_pillow

    verify_with_pillow(_without_quirks(data), "jpeg")
    return None, True


def _passes_without_quirks(data: bytes) -> bool:
    """Raise at damage. Return False if the strict decoder does not take this kind of JPEG."""
    # libjpeg reports only its first warning, so a harmless one can hide real damage. Remove
    # the harmless causes and ask again.
    data = _without_quirks(data)
    complaint = _complaint(data)
    if complaint is None:
        return True
    if "extraneous bytes" in complaint and any(map(_decodes, without_padding(data, _decodes))):
        return True
    if "Premature end of JPEG file" in complaint or END not in data:
        raise DamagedImageError("is truncated: the JPEG data ends early", Cause.IMAGE_TRUNCATED)
    if _DAMAGE.search(complaint):
        reason = complaint.removeprefix("Corrupt JPEG data: ")
        raise DamagedImageError(f"is damaged mid-stream ({reason})")
    return False


def _decode(data: bytes, side: int = 1) -> tuple[Grey | None, str | None]:
    """Return the small grey picture, if there is one, and libjpeg's complaint."""
    import simplejpeg

    try:
        if components := lossless_components(data):
            simplejpeg.decode_jpeg(data, "GRAY" if components == 1 else "RGB", strict=True)
            return None, None
        pixels = simplejpeg.decode_jpeg(data, "GRAY", min_height=side, min_width=side, strict=True)
    except ValueError as error:
        if _NO_MEMORY.search(str(error)):
            raise MemoryError from None
        return None, str(error)
    return pixels[:, :, 0], None


def _complaint(data: bytes) -> str | None:
    return _decode(data)[1]


def _decodes(data: bytes) -> bool:
    return _complaint(data) is None


def _without_quirks(data: bytes) -> bytes:
    """Remove metadata and bytes between segments, and correct the scan fields of some phones."""
    kept, sequential = [data[:2]], False
    for marker, start, end in jpeg_segments(data):
        sequential |= marker in SEQUENTIAL_FRAMES
        if marker == START_OF_SCAN:
            fields = b"\x00\x3f\x00" if sequential else data[end - 3 : end]
            return b"".join([*kept, data[start : end - 3], fields, data[end:]])
        if not 0xE0 <= marker <= 0xEF:
            kept.append(data[start:end])
    raise DamagedImageError(
        "is truncated or damaged before its JPEG data starts", Cause.IMAGE_TRUNCATED
    )
