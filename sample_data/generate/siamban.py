import io
import json
from math import isfinite, nan, sqrt
from pathlib import Path

from PIL import Image

from generate.scenes import Scene, encode, save, scene, truncated

SURVIVES = b'"source": {"camera": "north"}'  # the loader passes over a key that is no number
PLANTED = [
    ("box-not-a-number", "train/0000/000000.01"),
    ("box-inverted", "train/0001/000000.00"),
    ("image-missing", "train/0002/000000.00"),
    ("image-corrupt", "train/0003/000000.01"),
    ("crop-blank", "train/0004/000000.00"),
    ("crop-size", "train/0005/000000.01"),
    ("key-malformed", "train/0006/0.00"),
]


def crop(image: bytes | None, corners, side: int = 511) -> bytes | None:
    """The target in the middle, with its context. An image that does not open is passed on."""
    try:
        picture = Image.open(io.BytesIO(image or b"")).convert("RGB")
    except (OSError, Image.DecompressionBombError):
        return image
    x1, y1, x2, y2 = corners
    if not (isfinite(sum(corners)) and 0 <= x1 < x2 < 2 * picture.width and 0 <= y1 < y2):
        x1, y1, x2, y2 = 0, 0, *picture.size
    margin = (x2 - x1 + y2 - y1) / 2
    half = sqrt((x2 - x1 + margin) * (y2 - y1 + margin)) * side / 127 / 2
    x, y = (x1 + x2) / 2, (y1 + y2) / 2
    region = x - half, y - half, x + half, y + half
    square = picture.transform((side, side), Image.Transform.EXTENT, region, fillcolor=(128,) * 3)
    return encode(square, quality=30, optimize=True)


def write(folder: Path, scenes: list[Scene]) -> None:
    """Each scene is a video of one frame, and each of its boxes a track."""
    indexes: dict[str, dict] = {}
    for one in scenes:
        video = f"{one.split}/{one.name}"
        tracks = indexes.setdefault(one.split, {}).setdefault(video, {})
        for track, (_, *corners) in enumerate(one.boxes):
            tracks[f"{track:02d}"] = {"000000": corners, "source": {"camera": "north"}}
            base = folder / "crop511" / video / f"000000.{track:02d}"
            save(Path(f"{base}.x.jpg"), crop(one.image, corners))
            save(Path(f"{base}.z.jpg"), crop(one.image, corners, 127))
    for split, videos in indexes.items():
        lines = [f"  {json.dumps(name)}: {json.dumps(tracks)}" for name, tracks in videos.items()]
        save(folder / f"{split}.json", "{\n" + ",\n".join(lines) + "\n}\n")


def make(folder: Path) -> None:
    scenes = [scene(seed, "train" if seed < 8 else "val", objects=2) for seed in range(10)]
    label, x1, y1, x2, y2 = scenes[0].boxes[1]
    scenes[0].boxes[1] = label, x1, y1, nan, y2
    label, x1, y1, x2, y2 = scenes[1].boxes[0]
    scenes[1].boxes[0] = label, x2, y1, x1, y2
    write(folder, scenes)
    crops = folder / "crop511" / "train"
    (crops / "0002" / "000000.00.x.jpg").unlink()
    cut = crops / "0003" / "000000.01.x.jpg"
    save(cut, truncated(cut.read_bytes()))
    save(crops / "0004" / "000000.00.x.jpg", encode(Image.new("RGB", (511, 511), (128,) * 3)))
    save(crops / "0005" / "000000.01.x.jpg", crop(scenes[5].image, scenes[5].boxes[1][1:], 255))
    index, start = folder / "train.json", b'"train/0006": {"00": {'
    save(index, index.read_bytes().replace(start + b'"000000"', start + b'"0"'))
