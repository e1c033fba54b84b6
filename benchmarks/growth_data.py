"""Makes datasets of the shapes in which a scan could easily grow faster than its input."""

import random
import string
from pathlib import Path

from generate import voc
from generate.scenes import Scene

from benchmarks import data

_SIDE = 64


def write_clips(folder: Path, clips: int) -> None:
    """A folder for each clip, with five frames and their XML files side by side."""
    all_scenes = data.scenes(data.drawn_photos((_SIDE, _SIDE), 3), 5 * clips, 2)
    for number, one in enumerate(all_scenes):
        clip = folder / f"clip_{number // 5:05d}"
        clip.mkdir(exist_ok=True)
        name = f"frame_{number % 5}"
        (clip / f"{name}.xml").write_text(voc.xml(Scene(name, one.size, one.boxes, one.image)))
        (clip / f"{name}.jpg").write_bytes(one.image)


def write_swapped_boxes(folder: Path, boxes: int) -> None:
    """One record, in which each box has its left and right side swapped."""
    (photo,) = data.drawn_photos((1024, 768), 3, 1)
    swapped = [("cat", n % 500 + 9, n // 500, n % 500 + 1, n // 500 + 9) for n in range(boxes)]
    data.write_voc(folder, [Scene("crowd", (1024, 768), swapped, photo)])


def write_classes(folder: Path, classes: int, *, listed: bool) -> None:
    """A record for each class. Every tenth class is common, and has a misspelling."""
    chance = random.Random(0)
    names = ["".join(chance.choices(string.ascii_lowercase, k=10)) for _ in range(classes)]

    def scene(number: int) -> Scene:
        labels = [names[number]] * (1 if number % 10 else 30)
        if not number % 10:
            labels.append(names[number][:4] + names[number][5:])
        boxes = [(label, 9 * at, 5, 9 * at + 8, 30) for at, label in enumerate(labels)]
        return Scene(f"{number:07d}", (640, 480), boxes, b"")

    data.write_voc(folder, map(scene, range(classes)))
    if listed:
        (folder / "labels.txt").write_text("".join(f"{name}\n" for name in names))


def write_tiny_faces(folder: Path, faces: int) -> None:
    """A WIDER FACE file in which each face gets a note."""
    rows = "".join(f"{20 * n} 5 1 9 0 0 0 0 0 0 \n" for n in range(5))
    entries = (f"0--Crowd/0_Crowd_{n}.jpg\n5\n{rows}" for n in range(faces // 5))
    (folder / "wider_face_train_bbx_gt.txt").write_text("".join(entries))


def write_copies(folder: Path, records: int) -> None:
    """One placeholder stands for every image, and each record has its own boxes."""
    (photo,) = data.drawn_photos((_SIDE, _SIDE), 3, 1)
    all_scenes = data.scenes([photo], records, 4)
    data.write_voc(folder, (Scene(one.name, one.size, one.boxes, photo) for one in all_scenes))
