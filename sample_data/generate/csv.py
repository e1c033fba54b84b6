from pathlib import Path

from generate.scenes import Scene, save, scene, truncated

HEADER = "filename,width,height,class,xmin,ymin,xmax,ymax,source\n"
SURVIVES = b',"camera 2, north"\n'  # a column of the user's own, in quotes
PLANTED = [
    (rule, f"{number:04d}.jpg")
    for rule, number in [
        ("box-empty", 1),
        ("box-overhang", 2),
        ("box-inverted", 3),
        ("size-invalid", 4),
        ("image-corrupt", 5),
        ("image-missing", 6),
        ("box-duplicate", 7),
        ("split-leak", 8),
        ("annotation-unreadable", 9),
    ]
]


def rows(one: Scene) -> str:
    start = f"{one.name}.jpg,{one.size[0]},{one.size[1]}"
    boxes = [",".join(map(str, box)) for box in one.boxes] or [",,,,"]
    return "".join(f"{start},{box}{SURVIVES.decode()}" for box in boxes)


def table_path(folder: Path, split: str = "train") -> Path:
    return folder / "annotations" / f"{split}_labels.csv"


def write(folder: Path, scenes: list[Scene]) -> None:
    for one in scenes:
        save(folder / "images" / one.split / f"{one.name}.jpg", one.image)
    for split in {one.split for one in scenes}:
        save(
            table_path(folder, split), HEADER + "".join(rows(s) for s in scenes if s.split == split)
        )


def make(folder: Path) -> None:
    scenes = [scene(seed, "train" if seed < 14 else "val") for seed in range(18)]
    scenes[1].boxes.append(("ball", 150, 30, 150, 31))
    label, x1, y1, x2, y2 = scenes[2].boxes[2]
    scenes[2].boxes[2] = label, x1, y1, 330, y2
    label, x1, y1, x2, y2 = scenes[3].boxes[1]
    scenes[3].boxes[1] = label, x2, y1, x1, y2
    scenes[4].size = 0, 0
    scenes[5].image = truncated(scenes[5].image)
    scenes[6].image = None
    scenes[7].boxes.append(scenes[7].boxes[0])
    scenes[8].image, scenes[8].boxes = scenes[15].image, scenes[15].boxes
    scenes[9].boxes[1] = "", *scenes[9].boxes[1][1:]
    write(folder, scenes)
