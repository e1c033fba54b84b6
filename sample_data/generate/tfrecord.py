from pathlib import Path

from dsclean.formats.tfrecord.example import replaced
from dsclean.formats.tfrecord.framing import framed
from generate.scenes import LABELS, Scene, resaved, save, scene, truncated, with_header_size

SURVIVES = b"camera/weather"
PLANTED = [
    (rule, f"train.record#{number}")
    for rule, number in [
        ("box-inverted", 1),
        ("box-empty", 2),
        ("box-overhang", 3),
        ("box-not-a-number", 4),
        ("size-invalid", 5),
        ("image-corrupt", 6),
        ("image-too-large", 7),
        ("count-mismatch", 8),
        ("label-unknown", 9),
        ("image-wrong-type", 10),
        ("split-leak", 11),
        ("record-corrupt", 12),
    ]
]
LABEL_MAP = "".join(
    f'item {{\n  id: {number}\n  name: "{label}"\n}}\n' for number, label in enumerate(LABELS, 1)
)


def features(one: Scene) -> dict[str, list]:
    """In the Object Detection API's schema."""
    width, height = one.size if all(one.size) else (320, 240)
    labels = [box[0] for box in one.boxes]
    sides = {"xmin": width, "ymin": height, "xmax": width, "ymax": height}
    return {
        "image/encoded": [one.image or b""],
        "image/format": [b"jpeg"],
        "image/filename": [f"{one.name}.jpg".encode()],
        "image/width": [one.size[0]],
        "image/height": [one.size[1]],
        **{
            f"image/object/bbox/{name}": [box[at] / side for box in one.boxes]
            for at, (name, side) in enumerate(sides.items(), 1)
        },
        "image/object/class/text": [label.encode() for label in labels],
        "image/object/class/label": [LABELS.index(x) + 1 if x in LABELS else 0 for x in labels],
        "image/object/difficult": [0] * len(labels),
        SURVIVES.decode(): [b"sunny"],
    }


def frame(values: dict[str, list]) -> bytes:
    return b"".join(framed(replaced(b"", {name: v for name, v in values.items() if v})))


def write(folder: Path, scenes: list[Scene]) -> None:
    for split in {one.split for one in scenes}:
        frames = (frame(features(one)) for one in scenes if one.split == split)
        save(folder / f"{split}.record", b"".join(frames))


def make(folder: Path) -> None:
    scenes = [scene(seed, "train" if seed < 19 else "val") for seed in range(24)]
    label, x1, y1, x2, y2 = scenes[1].boxes[1]
    scenes[1].boxes[1] = label, x2, y1, x1, y2
    scenes[2].boxes.append(("ball", 150, 30, 150, 30))
    label, x1, y1, x2, y2 = scenes[3].boxes[2]
    scenes[3].boxes[2] = label, x1, y1, 336, y2
    scenes[4].boxes[0] = (*scenes[4].boxes[0][:4], float("nan"))
    scenes[5].size = 0, 0
    scenes[6].image = truncated(scenes[6].image)
    scenes[7].image = with_header_size(scenes[7].image, 47081, 47081)
    scenes[9].boxes[1] = ("crtae", *scenes[9].boxes[1][1:])
    scenes[10].image = resaved(scenes[10].image, "PNG")
    scenes[11].image, scenes[11].boxes = scenes[20].image, scenes[20].boxes
    records = [features(one) for one in scenes[:19]]
    records[8]["image/object/class/label"].pop()
    frames = [frame(record) for record in records]
    frames[12] = frames[12][:900] + bytes(64) + frames[12][964:]
    save(folder / "train.record", b"".join(frames))
    write(folder, scenes[19:])
    save(folder / "label_map.pbtxt", LABEL_MAP)
