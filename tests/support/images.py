"""Kinds of image that Pillow reads but does not write."""

import struct
import zlib

import numpy as np
from generate.scenes import encode
from PIL import Image

XMP = b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:Description tiff:Orientation="6"/></x:xmpmeta>'
_JFIF = b"JFIF\0\1\1\0\0\1\0\1\0\0"


def exif(orientation=6):
    tags = Image.Exif()
    tags[0x0112] = orientation
    return tags.tobytes()


def _segment(marker, content):
    return bytes([0xFF, marker]) + (len(content) + 2).to_bytes(2) + content


def with_xmp(jpeg):
    return jpeg[:2] + _segment(0xE1, b"http://ns.adobe.com/xap/1.0/\0" + XMP) + jpeg[2:]


def _png_with(picture, chunk, at=33):
    png = encode(picture, "PNG")
    return (
        png[:at] + (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4) + png[at:]
    )


_PNG_XMP = b"iTXtXML:com.adobe.xmp" + bytes(5) + XMP
_AS_TEXT = zlib.compress(b"\nexif\n%8d\n%s\n" % (len(exif()), exif().hex().encode()))
# Each gives a picture the orientation 6, in another place.
ORIENTED = {
    "late-exif.png": lambda picture: _png_with(picture, b"eXIf" + exif()[6:], -12),
    "text-exif.png": lambda picture: _png_with(
        picture, b"zTXtRaw profile type exif\0\0" + _AS_TEXT
    ),
    "xmp.png": lambda picture: _png_with(picture, _PNG_XMP),
    "late-xmp.png": lambda picture: _png_with(picture, _PNG_XMP, -12),
    "xmp.jpg": lambda picture: with_xmp(encode(picture)),
    "xmp.webp": lambda picture: encode(picture, "WEBP", xmp=XMP),
    "xmp.tiff": lambda picture: encode(picture, "TIFF", compression="jpeg", tiffinfo={700: XMP}),
    "xmp.avif": lambda picture: encode(picture, "AVIF", xmp=XMP, speed=10),
    "rotation.avif": lambda picture: encode(picture, "AVIF", exif=exif(), speed=10),
}


def lossless_jpeg(picture, bits=8, ycc=False):
    """Each value is coded as its difference from the one on its left, or above in column 0."""
    pixels = np.atleast_3d(np.asarray(picture, int))
    height, width, channels = pixels.shape
    guess = np.roll(pixels, 1, axis=1)
    guess[1:, 0], guess[0, 0] = pixels[:-1, 0], 1 << bits - 1
    differences = (pixels - guess).ravel().tolist()
    codes = {}
    for value in set(differences):
        size = abs(value).bit_length()
        codes[value] = f"{size:05b}" + f"{(value - (value < 0)) % (1 << size):0{size}b}"[:size]
    stream = "".join(map(codes.get, differences))
    stream += "1" * (-len(stream) % 8)
    names = b"RGB"[:channels]
    frame = struct.pack(">BHHB", bits, height, width, channels)
    return b"".join(
        [
            b"\xff\xd8",
            _segment(0xE0, _JFIF) if ycc else b"",
            _segment(0xC3, frame + b"".join(bytes([name, 0x11, 0]) for name in names)),
            _segment(0xC4, bytes(5) + b"\x11" + bytes(11) + bytes(range(17))),
            _segment(0xDA, bytes([channels, *(n for name in names for n in (name, 0)), 1, 0, 0])),
            int(stream, 2).to_bytes(len(stream) // 8).replace(b"\xff", b"\xff\0"),
            b"\xff\xd9",
        ]
    )


def jpeg_410(picture):
    """Give a grey JPEG a 4:1:0 header, where 10 blocks make 32x16 pixels. They are not the same."""
    width, height = picture.size
    grey = encode(picture.convert("L").resize((width // 32 * 80, height // 2)))
    frame, scan = grey.index(b"\xff\xc0"), grey.index(b"\xff\xda")
    channels = bytes([1, 0x42, 0, 2, 0x11, 0, 3, 0x11, 0])
    return b"".join(
        [
            grey[:frame],
            _segment(0xC0, struct.pack(">BHHB", 8, height, width, 3) + channels),
            grey[frame + 13 : scan],
            _segment(0xDA, bytes([3, 1, 0, 2, 0, 3, 0, 0, 63, 0])),
            grey[scan + 10 :],
        ]
    )
