"""TrackEval as MOT17 or MOT15, on a perfect tracker, which finds the rectangles in the pixels."""

import tempfile
from importlib.metadata import version
from pathlib import Path

import cv2
import numpy as np
from trackeval.datasets import MotChallenge2DBox
from trackeval.metrics import CLEAR, HOTA, Identity

from judges.runners.pixels import describe, find_objects

VERSION = version("trackeval")
METRICS = [CLEAR({"PRINT_CONFIG": False}), HOTA(), Identity({"PRINT_CONFIG": False})]
BLANK = np.zeros((1, 1, 3), np.uint8)


def load_mot(root: Path) -> dict:
    sequences = sorted(path for path in (root / "train").iterdir() if path.is_dir())
    frames = {path.name: read_frames(path) for path in sequences}
    images, scores = [], []
    with tempfile.TemporaryDirectory() as trackers:
        results = Path(trackers, "perfect/data")
        results.mkdir(parents=True)
        for name, pictures in frames.items():
            (results / f"{name}.txt").write_text(track(pictures))
        dataset = MotChallenge2DBox(
            {
                "GT_FOLDER": str(root / "train"),
                "TRACKERS_FOLDER": trackers,
                "BENCHMARK": "MOT15" if all(map(has_ten_columns, sequences)) else "MOT17",
                "SKIP_SPLIT_FOL": True,
                "SEQ_INFO": dict.fromkeys(frames),
                "PRINT_CONFIG": False,
            }
        )
        for name, pictures in frames.items():
            raw = dataset.get_raw_seq_data("perfect", name)
            data = dataset.get_preprocessed_seq_data(raw, "pedestrian")
            clear, _, _ = (metric.eval_sequence(data) for metric in METRICS)
            scores.append(float(clear["MOTA"]))
            for frame, rows in enumerate(data["gt_dets"], 1):
                boxes = [[x, y, x + w, y + h] for x, y, w, h in rows]
                labels = ["pedestrian"] * len(boxes)
                images.append(
                    describe(f"{name}/{frame}", pictures.get(frame, BLANK), boxes, labels)
                )
    return {"images": images, "score": ["MOTA", min(scores)]}


def has_ten_columns(sequence: Path) -> bool:
    gt = sequence / "gt/gt.txt"
    return gt.is_file() and gt.read_bytes().partition(b"\n")[0].count(b",") == 9


def read_frames(sequence: Path) -> dict[int, np.ndarray]:
    return {int(path.stem): cv2.imread(str(path)) for path in sorted(sequence.glob("img1/*.jpg"))}


def track(pictures: dict[int, np.ndarray]) -> str:
    """Return a tracker's result file. An object's rank by size is its id."""
    rows = [
        f"{frame},{rank},{left},{top},{right - left},{bottom - top},1,-1,-1,-1\n"
        for frame, pixels in pictures.items()
        for rank, found in enumerate(find_objects(pixels), 1)
        for left, top, right, bottom in [found["box"]]
    ]
    # TrackEval checks the classes only in frames where the tracker found something.
    return "".join(rows) or "1,1,0,0,10,10,1,-1,-1,-1\n"
