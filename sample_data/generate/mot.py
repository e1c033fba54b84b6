from pathlib import Path

from generate.scenes import LABELS, Scene, save, scene, truncated

SURVIVES = b",0.875\n"  # how much of the object shows
PLANTED = [
    ("box-empty", "yard/2"),
    ("id-duplicate", "yard/4"),
    ("box-not-a-number", "yard/6"),
    ("id-dangling", "yard/12"),
    ("size-mismatch", None),
    ("image-corrupt", "lane/2"),
]


def write_sequence(folder: Path, scenes: list[Scene]) -> None:
    rows = [
        f"{frame},{track},{x1},{y1},{x2 - x1},{y2 - y1},1,{LABELS.index(label) + 1},0.875\n"
        for frame, one in enumerate(scenes, 1)
        for track, (label, x1, y1, x2, y2) in enumerate(one.boxes, 1)
    ]
    save(folder / "gt" / "gt.txt", "".join(rows))
    width, height = scenes[0].size
    save(
        folder / "seqinfo.ini",
        f"[Sequence]\nname={folder.name}\nimDir=img1\nframeRate=30\nseqLength={len(scenes)}\n"
        f"imWidth={width}\nimHeight={height}\nimExt=.jpg\n",
    )
    for frame, one in enumerate(scenes, 1):
        save(folder / "img1" / f"{frame:06d}.jpg", one.image)


def write(folder: Path, scenes: list[Scene]) -> None:
    """The scenes of a split are the frames of one sequence."""
    for split in {one.split for one in scenes}:
        write_sequence(folder / split / f"{split}-01", [s for s in scenes if s.split == split])


def make(folder: Path) -> None:
    yard, field, lane = (
        [scene(n) for n in seeds] for seeds in (range(10), range(10, 18), range(18, 21))
    )
    yard[1].boxes.append(("ball", 150, 30, 150, 60))
    yard[2].boxes[0] = "kite", -20, 40, 50, 110  # leaves the frame, which is no fault
    yard[5].boxes[1] = "ball", float("nan"), 30, 160, 60
    field[0].size = 240, 320
    lane[1].image = truncated(lane[1].image)
    for name, scenes in (("yard", yard), ("field", field), ("lane", lane)):
        write_sequence(folder / "train" / name, scenes)
    gt = folder / "train" / "yard" / "gt" / "gt.txt"
    save(gt, gt.read_bytes() + b"4,2,10,20,30,40,1,1,1\n12,1,10,20,30,40,1,1,1\n")
    save(folder / "seqmaps" / "train.txt", "name\nfield\nlane\nyard\n")
