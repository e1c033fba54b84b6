from pathlib import Path

from generate.scenes import LABELS, Scene, save, scene, truncated

SURVIVES = b"weather: sunny  # not an Ultralytics key"
PLANTED = [
    (rule, f"images/train/{number:04d}.jpg")
    for rule, number in [
        ("box-inverted", 1),
        ("box-empty", 2),
        ("box-overhang", 3),
        ("box-outside", 4),
        ("label-unknown", 5),
        ("image-corrupt", 6),
        ("image-missing", 7),
        ("annotation-unreadable", 8),
        ("box-duplicate", 9),
        ("split-leak", 10),
    ]
]


def rows(one: Scene) -> str:
    """A label that has no name gets the first id past the list."""
    (width, height), lines = one.size, []
    for label, x1, y1, x2, y2 in one.boxes:
        class_id = LABELS.index(label) if label in LABELS else len(LABELS)
        centre = (x1 + x2) / 2 / width, (y1 + y2) / 2 / height
        values = *centre, (x2 - x1) / width, (y2 - y1) / height
        lines.append(" ".join([str(class_id), *(f"{value:.6f}" for value in values)]) + "\n")
    return "".join(lines)


def write(folder: Path, scenes: list[Scene]) -> None:
    for one in scenes:
        save(folder / "labels" / one.split / f"{one.name}.txt", rows(one))
        save(folder / "images" / one.split / f"{one.name}.jpg", one.image)
    lines = [f"{split}: images/{split}" for split in sorted({one.split for one in scenes})]
    lines += ["names:", *(f"  {number}: {label}" for number, label in enumerate(LABELS))]
    save(folder / "data.yaml", "\n".join([*lines, SURVIVES.decode(), ""]))


def make(folder: Path) -> None:
    scenes = [scene(seed, "train" if seed < 19 else "val") for seed in range(24)]
    label, x1, y1, x2, y2 = scenes[1].boxes[1]
    scenes[1].boxes[1] = label, x2, y1, x1, y2
    scenes[2].boxes.append(("ball", 150, 30, 150, 30))
    label, x1, y1, x2, y2 = scenes[3].boxes[2]
    scenes[3].boxes[2] = label, x1, y1, 352, y2
    label, x1, y1, x2, y2 = scenes[4].boxes[2]
    scenes[4].boxes[2] = label, x1 * 2, y1, x2 * 2, y2
    scenes[5].boxes[1] = ("balloon", *scenes[5].boxes[1][1:])
    scenes[6].image = truncated(scenes[6].image)
    scenes[7].image = None
    scenes[9].boxes.append(scenes[9].boxes[0])
    scenes[10].image, scenes[10].boxes = scenes[20].image, scenes[20].boxes
    write(folder, scenes)
    save(folder / "labels" / "train" / "0008.txt", rows(scenes[8])[:-1] + " 0.93\n")
    save(folder / "images" / "train" / "0024.jpg", scene(24, objects=0).image)
    config = folder / "data.yaml"
    save(config, b"path: /content/datasets/park  # where it was made\n" + config.read_bytes())
