"""Reads images with Pillow, and tests whether a crop is blank."""

from __future__ import annotations

import io
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Literal

from PIL import Image, ImageOps, features

from dsclean.errors import StorageError
from dsclean.images.containers import undecodable_header
from dsclean.images.kinds import NEVER_DECODED, DamagedImageError, kind_of
from dsclean.images.memory import require_memory
from dsclean.images.metadata import ORIENTATION_TAG, lossless_components, webp_exif
from dsclean.images.orientation import Orientation, orientation_of, without_orientation
from dsclean.model.causes import Cause
from dsclean.model.images import ImageFacts

_CHANNELS = {"1": "grey", "L": "grey", "LA": "alpha", "RGBA": "alpha", "CMYK": "CMYK"}
_FLAT_SPREAD = 3  # grey levels that JPEG noise leaves in a flat area
_OPTIONAL_DECODERS = {"avif": "avif", "webp": "webp", "jpeg2000": "jpg_2000"}  # Pillow's names
_globals_lock = threading.RLock()


@contextmanager
def opened(data: bytes, kind: str) -> Iterator[Image.Image]:
    """Open an image with the plug-in for `kind`. Our rules apply the pixel limit, not Pillow."""
    with _globals_lock, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
        pixels = _webp_pixels(data) if kind == "webp" else 0
        try:
            with Image.open(io.BytesIO(data), formats=[kind.upper()]) as image:
                pixels = image.width * image.height
                if kind == "jpeg" and lossless_components(data):
                    image.draft = lambda *_: None  # type: ignore[method-assign]
                yield image
        except MemoryError:
            raise
        except Exception as error:  # plug-ins raise almost anything on bad data
            if "truncated" not in str(error).lower():
                require_memory(kind, pixels)
            reason = "its header is unreadable" if "cannot identify" in str(error) else error
            raise DamagedImageError(f"is a damaged {kind.upper()} ({reason})") from None
        finally:
            Image.MAX_IMAGE_PIXELS = limit


def _webp_pixels(data: bytes) -> int:
    """Return the size in the header. Pillow needs memory for the pixels even to open a WebP."""
    if data[12:16] == b"VP8X":
        width, height = (int.from_bytes(data[at : at + 3], "little") + 1 for at in (24, 27))
    elif data[12:16] == b"VP8L":
        width, height = (int.from_bytes(data[21:25], "little") >> at & 0x3FFF for at in (0, 14))
    else:
        width, height = (int.from_bytes(data[at : at + 2], "little") & 0x3FFF for at in (26, 28))
    is_whole = int.from_bytes(data[4:8], "little") + 8 <= len(data)
    return width * height if is_whole and max(width, height) <= 1 << 14 else 0


@cache
def _has_decoder(kind: str) -> bool:
    with _globals_lock, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # an old Pillow warns of a name that it does not know
        if kind in _OPTIONAL_DECODERS and not features.check(_OPTIONAL_DECODERS[kind]):
            require_memory(kind, 0)  # a library also fails to load if memory has run out
            return False
    return kind not in NEVER_DECODED


def pillow_header(data: bytes, kind: str) -> ImageFacts:
    if not _has_decoder(kind):
        return undecodable_header(data, kind)
    if kind == "tiff" and (raw := _raw_tiff_header(data)):
        return raw
    try:
        with opened(data, kind) as image:
            deep = image.mode.startswith(("I", "F"))
            channels = "16-bit" if deep else _CHANNELS.get(image.mode, "")
            width, height = _stored_size(image) if kind == "tiff" else image.size
            facts = ImageFacts(None, "", kind, width, height, channels)
            return facts.turned(*_orientation(image, data, kind))
    except DamagedImageError:
        if kind == "tiff" and (size := _tiff_size(data)):
            return ImageFacts(decodable=False, kind=kind, width=size[0], height=size[1])
        raise


def _orientation(image: Image.Image, data: bytes, kind: str) -> Orientation:
    if kind == "avif":  # Pillow gives the rotation and the mirroring as an EXIF tag
        with _reading_tags("ignore"):
            if (value := image.getexif().get(ORIENTATION_TAG)) in range(2, 9):
                return int(value or 1), "AVIF"
    exif = data[webp_exif(data)] if kind == "webp" else data if kind == "tiff" else b""
    xmp = image.info.get("xmp")
    return orientation_of(exif, xmp if isinstance(xmp, bytes) and kind != "avif" else b"")


def _stored_size(image: Image.Image) -> tuple[int, int]:
    """Newer versions of Pillow give a TIFF's size after its orientation is applied."""
    from dsclean.images import tiff

    return tiff.size_of(image.tag_v2)  # type: ignore[attr-defined]


def _raw_tiff_header(data: bytes) -> ImageFacts | None:
    """Return the facts of a camera's raw file, or None for any other TIFF."""
    from dsclean.images import tiff

    is_raw, is_whole = False, True
    with _reading_tags("ignore"):
        images = tiff.read_tags(data)
        if is_raw := tiff.is_camera_raw(data, images):
            is_whole = tiff.has_all_pixels(data, images)
    if not is_whole:
        raise DamagedImageError("is truncated: the raw data ends early", Cause.IMAGE_TRUNCATED)
    return undecodable_header(data, "tiff") if is_raw else None


def _tiff_size(data: bytes) -> tuple[int, int] | None:
    """Return the size of a complete TIFF that Pillow has no mode for, such as a multi-band one."""
    from dsclean.images import tiff

    with _reading_tags("error"):
        images = tiff.read_tags(data)
        if tiff.has_all_pixels(data, images):
            return tiff.size_of(images[0])
    return None


@contextmanager
def _reading_tags(on_warning: Literal["error", "ignore"]) -> Iterator[None]:
    """Leave the block quietly if the TIFF's tags are damaged."""
    with _globals_lock, warnings.catch_warnings(action=on_warning):
        try:
            yield
        except MemoryError:
            raise
        except Exception:  # as in `opened`
            return


def verify_with_pillow(data: bytes, kind: str) -> None:
    with opened(data, kind) as image:
        image.draft("L", (1, 1))
        image.load()


def load_rgb(data: bytes, size: tuple[int, int] | None, is_raw: bool, name: str) -> Image.Image:
    """Decode an image for a user of `records`, with Pillow's own settings and without our lock."""
    try:
        if is_raw and size:
            return Image.frombytes("RGB", size, data)
        kind = kind_of(data) or "jpeg"
        # The user may have registered a plug-in for a type that Pillow lacks.
        formats = [kind.upper()] if _has_decoder(kind) else None
        with Image.open(io.BytesIO(data), formats=formats) as image:
            is_turned_tiff = kind == "tiff" and _orientation(image, data, kind)[0] >= 5
            if is_turned_tiff and size and size == _stored_size(image) != size[::-1]:
                return Image.open(io.BytesIO(without_orientation(data))).convert("RGB")
            turned = size not in (None, image.size)
            return (ImageOps.exif_transpose(image) if turned else image).convert("RGB")
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise StorageError(f"could not decode the image of {name}: {error}") from error


def has_blank_centre(data: bytes, kind: str) -> bool:
    """Return whether the middle quarter of each side, where a crop's target is, is one colour."""
    with opened(data, kind) as image:
        image.draft("RGB", (1, 1))
        width, height = image.size
        box = (width * 3 // 8, height * 3 // 8, width * 5 // 8 + 1, height * 5 // 8 + 1)
        bands = image.crop(box).convert("RGB").split()
    ranges = [(min(values), max(values)) for values in (band.tobytes() for band in bands)]
    return all(high - low <= _FLAT_SPREAD for low, high in ranges)
