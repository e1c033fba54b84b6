"""Faults in the odd record's image: its type, its mode, damage and EXIF."""

import functools
import struct
import zlib
from dataclasses import replace

import numpy as np
from PIL import Image

from judges.faults.scene import CAT, ODD, ODD_PICTURE, Record, draw, encode

PICTURE, JPEG = ODD_PICTURE, ODD.image
PNG = encode(PICTURE, "PNG")
GREY = np.asarray(PICTURE.convert("L"))
LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize 4096\n" % (
    b"0" * 64
)
# For each EXIF orientation, the turn that makes stored pixels of the upright picture.
STORED = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    6: Image.Transpose.ROTATE_90,
    8: Image.Transpose.ROTATE_270,
}
# How the names of the faults end that a conversion can cure.
DEEP, TURNED = ("-16-bit", "-12-bit-in-16"), ("exif6-boxes-upright", "exif8-boxes-upright")


@functools.cache
def image_faults() -> dict[str, Record]:
    return {**types(), **modes(), **damage(), **orientations()}


def holding(image: bytes | None, suffix: str = ".jpg") -> Record:
    return replace(ODD, image=image, suffix=suffix)


def two_frames(kind: str) -> bytes:
    return encode(PICTURE, kind, save_all=True, append_images=[draw(ODD.boxes, seed="next")])


def types() -> dict[str, Record]:
    kinds = {
        "png": PNG,
        "bmp": encode(PICTURE, "BMP"),
        "gif": encode(PICTURE, "GIF"),
        "webp": encode(PICTURE, "WEBP", quality=90),
        "tif": encode(PICTURE, "TIFF"),
        "avif": encode(PICTURE, "AVIF", speed=10),
        "jp2": encode(PICTURE, "JPEG2000"),
        "ppm": encode(PICTURE, "PPM"),
        "tga": encode(PICTURE, "TGA"),
        "mpo": two_frames("MPO"),
    }
    return {
        **{kind: holding(data, f".{kind}") for kind, data in kinds.items()},
        **{f"{kind}-as-jpg": holding(data) for kind, data in kinds.items()},
        **{f"ext-{suffix}": holding(JPEG, f".{suffix}") for suffix in ("jpeg", "JPG", "jfif")},
        "ext-none": holding(JPEG, ""),
        "jpg-as-png": holding(JPEG, ".png"),
        "jpg-as-tif": holding(JPEG, ".tif"),
        "gif-animated-as-jpg": holding(two_frames("GIF")),
        "webp-animated-as-jpg": holding(two_frames("WEBP")),
        "png-animated": holding(two_frames("PNG"), ".png"),
        "tif-two-pages": holding(two_frames("TIFF"), ".tif"),
    }


def modes() -> dict[str, Record]:
    pictures = {
        "jpg-grey": PICTURE.convert("L"),
        "jpg-cmyk": PICTURE.convert("CMYK"),
        "png-grey-alpha": PICTURE.convert("LA"),
        "png-palette": PICTURE.quantize(),
        "png-rgba": PICTURE.convert("RGBA"),
        "png-16-bit": Image.fromarray(GREY.astype(np.uint16) * 257),
        "png-12-bit-in-16": Image.fromarray(GREY.astype(np.uint16) * 16),
        "tif-rgba": PICTURE.convert("RGBA"),
        "tif-cmyk": PICTURE.convert("CMYK"),
        "tif-16-bit": Image.fromarray(GREY.astype(np.uint16) * 257),
        "tif-32-bit": Image.fromarray(GREY.astype(np.int32)),
        "tif-float": Image.fromarray(GREY.astype(np.float32)),
    }
    kinds = {"jpg": "JPEG", "png": "PNG", "tif": "TIFF"}
    one_bit = draw((CAT,)).convert("1", dither=Image.Dither.NONE)
    return {
        **{
            name: holding(encode(picture, kinds[name[:3]]), f".{name[:3]}")
            for name, picture in pictures.items()
        },
        "jpg-progressive": holding(encode(PICTURE, progressive=True)),
        "png-1-bit": replace(holding(encode(one_bit, "PNG"), ".png"), boxes=(CAT,)),
    }


def png_with(kind: bytes, body: bytes, crc_error: int = 0) -> Record:
    """Return a PNG with one more chunk, after its header."""
    crc = zlib.crc32(kind + body) ^ crc_error
    chunk = struct.pack(">I", len(body)) + kind + body + struct.pack(">I", crc)
    return holding(PNG[:33] + chunk + PNG[33:], ".png")


def damage() -> dict[str, Record]:
    middle, scan = len(JPEG) // 2, JPEG.index(b"\xff\xda")
    progressive = encode(PICTURE, progressive=True)
    webp = encode(PICTURE, "WEBP", quality=90)
    return {
        "image-missing": holding(None),
        "image-empty": holding(b""),
        "image-lfs-pointer": holding(LFS_POINTER),
        "image-html": holding(b"<!DOCTYPE html><title>404 Not Found</title>"),
        "jpg-truncated": holding(JPEG[:middle]),
        "jpg-truncated-then-closed": holding(JPEG[:middle] + b"\xff\xd9"),
        "jpg-progressive-truncated": holding(progressive[: len(progressive) * 3 // 4]),
        "jpg-header-only": holding(JPEG[:scan]),
        "jpg-no-end-marker": holding(JPEG[:-2]),
        "jpg-trailing-bytes": holding(JPEG + b"written by a phone"),
        "jpg-leading-bytes": holding(b"\r\n" + JPEG),
        "jpg-padding-before-end": holding(JPEG[:-2] + bytes(16) + JPEG[-2:]),
        "jpg-bytes-between-segments": holding(JPEG[:scan] + bytes(3) + JPEG[scan:]),
        "jpg-hole": holding(JPEG[: middle - 600] + JPEG[middle:]),
        "png-truncated": holding(PNG[: len(PNG) // 2], ".png"),
        "png-no-end-chunk": holding(PNG[:-12], ".png"),
        "png-trailing-bytes": holding(PNG + bytes(16), ".png"),
        "png-bad-pixel-crc": holding(PNG[:-16] + bytes(4) + PNG[-12:], ".png"),
        "png-bad-text-crc": png_with(b"tEXt", b"Comment\0hello", crc_error=1),
        "png-huge-text": png_with(b"zTXt", b"Comment\0\0" + zlib.compress(bytes(3 << 20))),
        "png-unknown-critical-chunk": png_with(b"ABCD", b"1234"),
        "bmp-truncated": holding(encode(PICTURE, "BMP")[:40_000], ".bmp"),
        "webp-truncated": holding(webp[: len(webp) // 2], ".webp"),
    }


def tagged(picture: Image.Image, orientation: int, kind: str = "JPEG") -> Record:
    exif = Image.Exif()
    exif[0x0112] = orientation
    suffix = ".jpg" if kind == "JPEG" else f".{kind.lower()}"
    return holding(encode(picture, kind, exif=exif.tobytes()), suffix)


def orientations() -> dict[str, Record]:
    faults = {"exif-out-of-range": tagged(PICTURE, 9)}
    for orientation, turn in STORED.items():
        faults[f"exif{orientation}-boxes-stored"] = tagged(PICTURE, orientation)
        faults[f"exif{orientation}-boxes-upright"] = tagged(PICTURE.transpose(turn), orientation)
    for kind in ("PNG", "WEBP", "TIFF"):
        faults[f"{kind.lower()}-exif6-boxes-stored"] = tagged(PICTURE, 6, kind)
        faults[f"{kind.lower()}-exif6-boxes-upright"] = tagged(
            PICTURE.transpose(STORED[6]), 6, kind
        )
    faults["exif6-boxes-stored-size-upright"] = replace(tagged(PICTURE, 6), size=ODD.size[::-1])
    return faults
