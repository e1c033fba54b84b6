"""The records of a test dataset, before they are written in a format."""

import io
import random
from dataclasses import dataclass, replace
from typing import NamedTuple

from PIL import Image, ImageDraw

from judges.shades import SHADES

CLASSES = list(SHADES)


class Box(NamedTuple):
    label: str
    left: float
    top: float
    right: float
    bottom: float

    @property
    def xywh(self) -> list[float]:
        return [self.left, self.top, self.right - self.left, self.bottom - self.top]


@dataclass(frozen=True)
class Record:
    stem: str
    boxes: tuple[Box, ...]  # as the annotation gives them
    image: bytes | None
    size: tuple[int, int] = (200, 160)  # as the annotation gives it
    suffix: str = ".jpg"

    @property
    def file_name(self) -> str:
        return self.stem + self.suffix


def draw(boxes: tuple[Box, ...], size: tuple[int, int] = (200, 160), seed: str = "") -> Image.Image:
    """Return the boxes on a dark background, which differs by seed so that no two look alike."""
    blotches = bytes(random.Random(seed).choices(range(10, 80), k=8 * 8 * 3))
    picture = Image.frombytes("RGB", (8, 8), blotches).resize(size, Image.Resampling.BILINEAR)
    for label, left, top, right, bottom in boxes:
        corners = (left, top, right - 1, bottom - 1)
        ImageDraw.Draw(picture).rectangle(corners, fill=(SHADES[label],) * 3)
    return picture


def encode(picture: Image.Image, kind: str = "JPEG", **options: object) -> bytes:
    file = io.BytesIO()
    # Pillow keeps the options of a save on the picture.
    picture.copy().save(file, kind, **options)
    return file.getvalue()


def showing(stem: str, *boxes: Box, size: tuple[int, int] = (200, 160)) -> Record:
    return Record(stem, boxes, encode(draw(boxes, size, stem), quality=90), size)


# Every side is over 32 px, below which MMDetection's VOC config ignores a box.
CAT, DOG = Box("cat", 20, 16, 80, 64), Box("dog", 110, 72, 150, 128)
ODD = showing("odd", CAT, DOG)  # the record that gets the fault
ODD_PICTURE = draw(ODD.boxes, seed=ODD.stem)
OTHERS = [
    showing("first", Box("cat", 120, 10, 184, 58), Box("dog", 30, 90, 70, 144)),
    showing("second", Box("cat", 14, 100, 78, 150), Box("dog", 140, 30, 180, 84)),
    showing("third", Box("cat", 116, 96, 180, 146), Box("dog", 60, 8, 100, 62)),
]
VALIDATION = showing("held", Box("cat", 70, 54, 134, 104), Box("dog", 6, 6, 46, 60))


def around(odd: Record) -> list[Record]:
    """Return a training split. `odd` is neither first nor last."""
    return [*OTHERS[:2], odd, OTHERS[2]]


def with_dog(**corners: float) -> Record:
    """Return the odd record with a wrong box for its dog."""
    return replace(ODD, boxes=(CAT, DOG._replace(**corners)))
