"""Detects an image's type from its first bytes."""

from __future__ import annotations

from dsclean.model.causes import Cause

PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_SIGNATURES = (
    (b"\xff\xd8\xff", "jpeg"),
    (PNG_SIGNATURE, "png"),
    ((b"GIF87a", b"GIF89a"), "gif"),
    (b"BM", "bmp"),
    ((b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"), "tiff"),
    ((b"P2", b"P3", b"P4", b"P5", b"P6"), "ppm"),
    ((b"\0\0\0\x0cjP  ", b"\xff\x4f\xff\x51"), "jpeg2000"),
    ((b"\0\0\0\x0cJXL ", b"\xff\x0a"), "jpeg xl"),
    ((b"IIRO", b"IIRS", b"MMOR", b"IIU\0", b"FUJIFILMCCD-RAW"), "camera raw"),
)
# These types and MP4 video start alike. A list of brands then says what the file holds.
_BRANDS = (
    ({b"avif", b"avis"}, "avif"),
    ({b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"mif2", b"msf1"}, "heic"),
    ({b"crx "}, "camera raw"),
)
NEVER_DECODED = frozenset({"heic", "jpeg xl", "camera raw"})


class DamagedImageError(Exception):
    """The message completes "the image …"."""

    def __init__(self, message: str, cause: Cause = Cause.IMAGE_DAMAGED) -> None:
        super().__init__(message)
        self.cause = cause


def kind_of(data: bytes) -> str | None:
    for signature, kind in _SIGNATURES:
        if data.startswith(signature):
            return kind
    if data.startswith(b"RIFF") and data[8:12] == b"WEBP":
        return "webp"
    if data[4:8] == b"ftyp":
        end = min(int.from_bytes(data[:4]), 256)
        brands = {data[at : at + 4] for at in (8, *range(16, end, 4))}
        return next((kind for own, kind in _BRANDS if own & brands), None)
    return None
