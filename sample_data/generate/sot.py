from pathlib import Path

from generate.scenes import Scene, save, scene

SURVIVES = b"8\n7\n"  # how much of the target shows, in cover.label
PLANTED = [
    ("box-inverted", "ball/3"),
    ("box-empty", "ball/5"),
    ("box-not-a-number", "crate/4"),
    ("count-mismatch", "kite/4"),
    ("annotation-missing", "lost/1"),
]


def write_sequence(folder: Path, scenes: list[Scene]) -> None:
    """As GOT-10k does. The target is each scene's first box, and is absent where there is none."""
    boxes = [one.boxes[0][1:] if one.boxes else (0, 0, 0, 0) for one in scenes]
    save(
        folder / "groundtruth.txt",
        "".join(f"{x},{y},{x2 - x},{y2 - y}\n" for x, y, x2, y2 in boxes),
    )
    save(folder / "absence.label", "".join("0\n" if one.boxes else "1\n" for one in scenes))
    cover = (8 - n % 2 if one.boxes else 0 for n, one in enumerate(scenes))
    save(folder / "cover.label", "".join(f"{level}\n" for level in cover))
    for frame, one in enumerate(scenes, 1):
        save(folder / f"{frame:08d}.jpg", one.image)


def write(folder: Path, scenes: list[Scene]) -> None:
    """The scenes of a split are the frames of one sequence."""
    for split in {one.split for one in scenes}:
        write_sequence(folder / split / f"{split}-01", [s for s in scenes if s.split == split])
        save(folder / split / "list.txt", f"{split}-01\n")


def make(folder: Path) -> None:
    ball, crate, kite = (
        [scene(first + 3 * n, objects=1) for n in range(frames)]
        for first, frames in ((0, 10), (1, 8), (2, 3))
    )
    ball[2].boxes = [("ball", 120, 90, 200, 79)]
    ball[4].boxes = [("ball", 120, 90, 120, 150)]
    ball[6] = scene(100, objects=0)  # flagged absent, which is no fault
    crate[3].boxes = [("crate", float("nan"), 30, 160, 60)]
    for name, scenes in (("ball", ball), ("crate", crate), ("kite", kite)):
        write_sequence(folder / "train" / name, scenes)
    save(folder / "train" / "kite" / "00000004.jpg", scene(101, objects=1).image)
    save(folder / "train" / "list.txt", "ball\ncrate\nkite\nlost\n")
