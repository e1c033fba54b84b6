from pathlib import Path

from generate.scenes import Scene, save, scene, truncated

EVENT = "0--Playground"
SURVIVES = b" 2 1 0 0 2 1 \n"  # blur, expression and the rest, and the official trailing space
PLANTED = [
    (rule, f"{EVENT}/{number:04d}.jpg")
    for rule, number in [
        ("box-empty", 1),
        ("box-overhang", 2),
        ("box-inverted", 3),
        ("count-mismatch", 4),
        ("image-corrupt", 5),
        ("image-missing", 6),
        ("box-duplicate", 7),
        ("split-leak", 8),
    ]
]


def entry(one: Scene) -> bytes:
    rows = [f"{x1} {y1} {x2 - x1} {y2 - y1}".encode() + SURVIVES for _, x1, y1, x2, y2 in one.boxes]
    head = f"{EVENT}/{one.name}.jpg\n{len(rows)}\n".encode()
    return head + (b"".join(rows) or b"0 " * 10 + b"\n")


def index_path(folder: Path, split: str = "train") -> Path:
    return folder / "wider_face_split" / f"wider_face_{split}_bbx_gt.txt"


def write(folder: Path, scenes: list[Scene]) -> None:
    for one in scenes:
        save(folder / f"WIDER_{one.split}" / "images" / EVENT / f"{one.name}.jpg", one.image)
    for split in {one.split for one in scenes}:
        save(index_path(folder, split), b"".join(entry(s) for s in scenes if s.split == split))


def make(folder: Path) -> None:
    scenes = [scene(seed, "train" if seed < 14 else "val") for seed in range(18)]
    scenes[1].boxes.append(("ball", 150, 30, 150, 31))
    label, x1, y1, x2, y2 = scenes[2].boxes[2]
    scenes[2].boxes[2] = label, x1, y1, 330, y2
    label, x1, y1, x2, y2 = scenes[3].boxes[1]
    scenes[3].boxes[1] = label, x2, y1, x1, y2
    scenes[5].image = truncated(scenes[5].image)
    scenes[6].image = None
    scenes[7].boxes.append(scenes[7].boxes[0])
    scenes[8].image, scenes[8].boxes = scenes[15].image, scenes[15].boxes
    scenes[9] = scene(9, objects=0)
    write(folder, scenes)
    train = index_path(folder)
    save(train, train.read_bytes().replace(b"0004.jpg\n3\n", b"0004.jpg\n5\n"))
