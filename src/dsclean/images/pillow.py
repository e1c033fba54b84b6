"""The image types that Pillow reads for us, and the blank-crop test."""

from __future__ import annotations

import io
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from PIL import Image, ImageOps

from dsclean.errors import StorageError
from dsclean.images.kinds import DamagedImageError, kind_of
from dsclean.model.images import ImageFacts

_CHANNELS = {"1": "grey", "L": "grey", "LA": "alpha", "RGBA": "alpha", "CMYK": "CMYK"}
_FLAT_SPREAD = 3  # grey levels that JPEG noise leaves in a flat area
_globals_lock = threading.RLock()


@contextmanager
def opened(data: bytes, kind: str) -> Iterator[Image.Image]:
    """Opened by the one plug-in that `kind` names, with the pixel limit left to our rules."""
    with _globals_lock, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
        try:
            with Image.open(io.BytesIO(data), formats=[kind.upper()]) as image:
                yield image
        except MemoryError:
            raise
        except Exception as error:  # plug-ins raise almost anything on bad data
            reason = "its header is unreadable" if "cannot identify" in str(error) else error
            raise DamagedImageError(f"is a damaged {kind.upper()} ({reason})") from None
        finally:
            Image.MAX_IMAGE_PIXELS = limit


def pillow_header(data: bytes, kind: str) -> ImageFacts:
    try:
        with opened(data, kind) as image:
            deep = image.mode.startswith(("I", "F"))
            channels = "16-bit" if deep else _CHANNELS.get(image.mode, "")
            # Every loader turns a TIFF upright, so its orientation misleads nobody.
            turn = image.getexif().get(0x0112, 1) if kind == "webp" else 1
            orientation = turn if turn in range(1, 9) else 1
            return ImageFacts(None, "", kind, image.width, image.height, channels, orientation)
    except DamagedImageError:
        if kind == "tiff" and (size := _tiff_size(data)):
            return ImageFacts(decodable=False, kind=kind, width=size[0], height=size[1])
        raise


def _tiff_size(data: bytes) -> tuple[int, int] | None:
    """The size of a whole TIFF that Pillow has no mode for, such as a multi-band one."""
    from PIL import TiffImagePlugin

    stream = io.BytesIO(data)
    try:
        with _globals_lock, warnings.catch_warnings():
            warnings.simplefilter("error")
            tags = TiffImagePlugin.ImageFileDirectory_v2(data[: 16 if b"+" in data[2:4] else 8])
            stream.seek(tags.next)
            tags.load(stream)
            starts, lengths = (tags[273], tags[279]) if 273 in tags else (tags[324], tags[325])
            whole = max(map(sum, zip(starts, lengths, strict=True))) <= len(data)
            return (int(tags[256]), int(tags[257])) if whole else None
    except Exception:  # as in `opened`
        return None


def verify_with_pillow(data: bytes, kind: str) -> None:
    with opened(data, kind) as image:
        image.draft("L", (1, 1))
        image.load()


def load_rgb(data: bytes, size: tuple[int, int] | None, is_raw: bool, name: str) -> Image.Image:
    """For users of `records`, and so under Pillow's own settings, and outside our lock."""
    try:
        if is_raw and size:
            return Image.frombytes("RGB", size, data)
        with Image.open(io.BytesIO(data), formats=[(kind_of(data) or "jpeg").upper()]) as image:
            turned = size not in (None, image.size)
            return (ImageOps.exif_transpose(image) if turned else image).convert("RGB")
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise StorageError(f"could not decode the image of {name}: {error}") from error


def has_blank_centre(data: bytes, kind: str) -> bool:
    """Whether the middle quarter of each side, where a crop's target lies, is one colour."""
    with opened(data, kind) as image:
        image.draft("RGB", (1, 1))
        width, height = image.size
        box = (width * 3 // 8, height * 3 // 8, width * 5 // 8 + 1, height * 5 // 8 + 1)
        bands = image.crop(box).convert("RGB").split()
    ranges = [(min(values), max(values)) for values in (band.tobytes() for band in bands)]
    return all(high - low <= _FLAT_SPREAD for low, high in ranges)
