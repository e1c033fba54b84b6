"""Makes the benchmark's datasets, seeded, each once for a working folder."""

import io
import json
import random
import shutil
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
from PIL import Image

sys.path.insert(0, str(Path(__file__).parent.parent / "sample_data"))
from generate import tfrecord, voc
from generate.scenes import LABELS, Scene


def made(folder: Path, make: Callable[[Path], object]) -> Path:
    if not folder.exists():
        partial = folder.with_name(folder.name + ".partial")
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir()
        make(partial)
        partial.rename(folder)
    return folder


def small_images(options: Namespace, times: int = 10) -> Path:
    """The set given with --voc so many times over, or else as many drawn records as BCCD gives."""

    def make(folder: Path) -> None:
        if options.voc:
            repeat_voc(folder, options.voc, times)
        else:
            write_voc(folder, scenes(drawn_photos((640, 480), 3), 364 * times, 13))

    return made(options.work / f"voc-{options.voc.name if options.voc else 'drawn'}-{times}", make)


def drawn_photos(size: tuple[int, int], grain: float, number: int = 40) -> list[bytes]:
    """Smooth colour with grain. Decoding time follows the file's size, which `grain` sets."""
    chance, photos = np.random.default_rng(0), []
    for _ in range(number):
        smooth = Image.fromarray(chance.integers(40, 215, (9, 12, 3), np.uint8)).resize(size)
        pixels = np.asarray(smooth) + chance.normal(0, grain, (size[1], size[0], 1))
        buffer = io.BytesIO()
        Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(buffer, "JPEG", quality=75)
        photos.append(buffer.getvalue())
    return photos


def scenes(photos: list[bytes], records: int, boxes: int) -> Iterable[Scene]:
    """A few bytes after each image's end make it unique, as in a real set."""
    chance, sizes = random.Random(0), [Image.open(io.BytesIO(photo)).size for photo in photos]
    for number in range(records):
        width, height = sizes[number % len(photos)]
        corners = [
            (chance.randrange(width // 2), chance.randrange(height // 2)) for _ in range(boxes)
        ]
        own = [
            (chance.choice(LABELS), x, y, x + width // 4 + n, y + height // 4)
            for n, (x, y) in enumerate(corners)
        ]
        image = photos[number % len(photos)] + str(number).encode()
        yield Scene(f"{number:07d}", (width, height), own, image, "train" if number % 10 else "val")


def write_voc(folder: Path, all_scenes: Iterable[Scene]) -> None:
    lists: dict[str, list[str]] = {}
    for name in ("Annotations", "JPEGImages", "ImageSets/Main"):
        (folder / name).mkdir(parents=True)
    for one in all_scenes:
        (folder / f"Annotations/{one.name}.xml").write_text(voc.xml(one))
        (folder / f"JPEGImages/{one.name}.jpg").write_bytes(one.image)
        lists.setdefault(one.split, []).append(f"{one.name}\n")
    for split, names in lists.items():
        (folder / f"ImageSets/Main/{split}.txt").write_text("".join(names))


def repeat_voc(folder: Path, source: Path, times: int = 10) -> None:
    for name in ("Annotations", "JPEGImages", "ImageSets/Main"):
        (folder / name).mkdir(parents=True)
    for copy in range(times):
        for xml in (source / "Annotations").glob("*.xml"):
            name = f"{copy}_{xml.stem}"
            content = xml.read_bytes().replace(xml.stem.encode(), name.encode())
            (folder / f"Annotations/{name}.xml").write_bytes(content)
            shutil.copyfile(
                source / f"JPEGImages/{xml.stem}.jpg", folder / f"JPEGImages/{name}.jpg"
            )
    for path in (source / "ImageSets/Main").glob("*.txt"):
        names = [f"{copy}_{name}\n" for copy in range(times) for name in path.read_text().split()]
        (folder / "ImageSets/Main" / path.name).write_text("".join(names))


def write_tfrecord(folder: Path, all_scenes: Iterable[Scene]) -> None:
    """One shard."""
    tfrecord.write(folder, [Scene(s.name, s.size, s.boxes, s.image) for s in all_scenes])


def write_wider(folder: Path) -> None:
    """As many images and about as many faces as the official train file."""
    chance, lines = random.Random(0), []
    for number in range(12_880):
        faces = min(1 + int(chance.expovariate(1 / 11.9)), 400)
        lines += [f"0--Crowd/0_Crowd_{number}.jpg\n", f"{faces}\n"]
        for _ in range(faces):
            x, y, side = chance.randrange(900), chance.randrange(600), chance.randrange(5, 120)
            lines.append(f"{x} {y} {side} {side + 9} 2 0 0 0 0 0 \n")
    (folder / "wider_face_train_bbx_gt.txt").write_text("".join(lines))


def write_coco(folder: Path, images: int, annotations: int, *, polygons: bool = True) -> None:
    """As in COCO itself, polygons are most of the file, and annotations are in no order.

    Writing floats is slow, so the shapes are drawn once and used again.
    """
    chance, shapes = random.Random(0), []
    for _ in range(10_007):
        x, y = round(chance.uniform(0, 500), 2), round(chance.uniform(0, 340), 2)
        sides = [round(chance.uniform(5, 130), 2) for _ in "wh"]
        outline = [round(start + chance.uniform(0, 99), 2) for _ in range(24) for start in (x, y)]
        shape = {"area": sides[0] * sides[1] / 2, "iscrowd": 0, "bbox": [x, y, *sides]}
        shapes.append(json.dumps({"segmentation": [outline], **shape} if polygons else shape)[:-1])
    listed = [
        {"id": n, "file_name": f"{n:012d}.jpg", "width": 640, "height": 480} for n in range(images)
    ]
    categories = [{"id": n, "name": f"class {n}"} for n in range(1, 81)]
    with (folder / "instances_train.json").open("w") as file:
        file.write(json.dumps({"images": listed, "categories": categories})[:-1])
        file.write(', "annotations": [')
        for number in range(1, annotations + 1):
            ids = f'"image_id": {chance.randrange(images)}, "category_id": {1 + number % 80}'
            shape = shapes[number % len(shapes)]
            file.write(f'{", " if number > 1 else ""}{shape}, {ids}, "id": {number}}}')
        file.write("]}")


def write_siamban(folder: Path, frames: int) -> None:
    """An index with no crops. A video has two tracks of 75 frames, laid out as by gen_json.py."""
    chance = random.Random(0)

    def track() -> dict[str, list[int]]:
        corners = ((chance.randrange(900), chance.randrange(500)) for _ in range(75))
        return {f"{n:06d}": [x, y, x + 40 + n, y + 90] for n, (x, y) in enumerate(corners)}

    tracks = [track() for _ in range(101)]
    videos = {
        f"train/video_{n:06d}": {"00": tracks[n % 101], "01": tracks[(n + 50) % 101]}
        for n in range(frames // 150)
    }
    (folder / "crop511").mkdir()
    (folder / "train.json").write_text(json.dumps(videos, indent=4, sort_keys=True))
