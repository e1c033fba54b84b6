"""Small drawn pictures of balls, crates and kites, with their boxes."""

import io
import random
from dataclasses import dataclass
from pathlib import Path

from PIL import Image, ImageDraw

LABELS = ("ball", "crate", "kite")
_COLOURS = {"ball": (214, 69, 65), "crate": (158, 110, 60), "kite": (244, 196, 48)}


@dataclass
class Scene:
    name: str  # without an extension
    size: tuple[int, int]  # as the annotation declares it
    boxes: list[tuple[str, float, float, float, float]]  # label and corners in pixels
    image: bytes | None  # None leaves the file out
    split: str = "train"


def scene(seed: int, split: str = "train", size: tuple[int, int] = (320, 240), objects: int = 3):
    """A good scene. Each object keeps to its own column, so none hides another."""
    chance, (width, height) = random.Random(seed), size
    picture = Image.new("RGB", size, (chance.randint(140, 190), chance.randint(190, 220), 240))
    draw = ImageDraw.Draw(picture)
    grass = (chance.randint(80, 130), chance.randint(150, 180), 90)
    draw.rectangle((0, height * chance.uniform(0.55, 0.75), width, height), grass)
    boxes, column = [], width // max(objects, 1)
    for index in range(objects):
        label = LABELS[(seed + index) % len(LABELS)]
        side = int(min(column, height) * chance.uniform(0.45, 0.75))
        x = index * column + chance.randint(2, column - side - 2)
        y = chance.randint(2, height - side - 2)
        _draw_object(draw, label, x, y, side)
        boxes.append((label, x, y, x + side, y + side))
    return Scene(f"{seed:04d}", size, boxes, encode(picture), split)


def _draw_object(draw: ImageDraw.ImageDraw, label: str, x: int, y: int, side: int) -> None:
    corners, half, dark = (x, y, x + side, y + side), side / 2, (60, 45, 40)
    if label == "ball":
        draw.ellipse(corners, _COLOURS[label], dark)
    elif label == "crate":
        draw.rectangle(corners, _COLOURS[label], dark)
        draw.line(corners, dark)
    else:
        points = [(x + half, y), (x + side, y + half), (x + half, y + side), (x, y + half)]
        draw.polygon(points, _COLOURS[label], dark)


def encode(picture: Image.Image, kind: str = "JPEG", **options) -> bytes:
    buffer = io.BytesIO()
    picture.save(buffer, kind, **{"quality": 60, **options})
    return buffer.getvalue()


def resaved(image: bytes, kind: str = "JPEG", **options) -> bytes:
    return encode(Image.open(io.BytesIO(image)), kind, **options)


def truncated(image: bytes) -> bytes:
    return image[: len(image) * 3 // 5]


def with_orientation(image: bytes, orientation: int) -> bytes:
    exif = Image.Exif()
    exif[0x0112] = orientation
    block = exif.tobytes()
    return image[:2] + b"\xff\xe1" + (len(block) + 2).to_bytes(2) + block + image[2:]


def with_header_size(image: bytes, width: int, height: int) -> bytes:
    at = image.index(b"\xff\xc0\x00\x11") + 5
    return image[:at] + height.to_bytes(2) + width.to_bytes(2) + image[at + 4 :]


def save(path: Path, content: str | bytes | None) -> None:
    """Bytes as given on every system, with no line-end conversion."""
    if content is not None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
