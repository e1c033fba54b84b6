"""Ultralytics: its check of data.yaml, its datasets, and the loss of a tiny model."""

import functools
import os
from pathlib import Path

# Ultralytics reads these when it is imported. It downloads a font unless a file has that name.
CONFIG = Path("ultralytics-config").resolve()
os.environ.update(YOLO_OFFLINE="1", YOLO_AUTOINSTALL="false", YOLO_CONFIG_DIR=str(CONFIG))
CONFIG.mkdir(exist_ok=True)

import torch  # noqa: E402
import ultralytics  # noqa: E402
from ultralytics.cfg import get_cfg  # noqa: E402
from ultralytics.data.build import build_yolo_dataset  # noqa: E402
from ultralytics.data.utils import check_det_dataset  # noqa: E402
from ultralytics.nn.tasks import DetectionModel, PoseModel, SegmentationModel  # noqa: E402
from ultralytics.utils import SETTINGS, USER_CONFIG_DIR  # noqa: E402
from ultralytics.utils.ops import xywhn2xyxy  # noqa: E402

from judges.runners.pixels import describe  # noqa: E402
from judges.shades import NO_CLASS  # noqa: E402

VERSION = ultralytics.__version__
SETTINGS.update(sync=False)
# A relative `path:` is looked up here. The default is beside the checkout, where real data may be.
ultralytics.data.utils.DATASETS_DIR = CONFIG / "datasets"
for font in ("Arial.ttf", "Arial.Unicode.ttf"):
    (USER_CONFIG_DIR / font).touch()

SIDE = 160
# These would move objects out of the picture or change their shades.
NO_AUGMENTATION = dict.fromkeys(("mosaic", "scale", "translate", "hsv_h", "hsv_s", "hsv_v"), 0.0)


def choose_task(root: Path, data: dict) -> str:
    """Return the task that the owner of these labels would train."""
    if data.get("kpt_shape"):
        return "pose"
    files = root.glob("**/labels/**/*.txt")
    rows = [row.split() for path in files for row in path.read_bytes().splitlines() if row.strip()]
    return "segment" if 2 * sum(len(row) > 6 for row in rows) > len(rows) else "detect"


@functools.cache
def tiny_model(task: str, classes: int, channels: int, keypoints: tuple) -> torch.nn.Module:
    kind, head, arguments = {
        "detect": (DetectionModel, "Detect", ["nc"]),
        "segment": (SegmentationModel, "Segment", ["nc", 4, 8]),
        "pose": (PoseModel, "Pose", ["nc", list(keypoints)]),
    }[task]
    layers = {
        "nc": classes,
        "kpt_shape": list(keypoints),
        "backbone": [[-1, 1, "Conv", [8, 3, 2]] for _ in range(3)],
        "head": [[[2], 1, head, arguments]],
    }
    model = kind(layers, ch=channels, nc=classes, verbose=False)
    model.args = get_cfg()
    return model.train()


def load_yolo(root: Path) -> dict:
    data = check_det_dataset(str(root / "data.yaml"), autodownload=False)
    task = choose_task(root, data)
    model = tiny_model(task, data["nc"], data["channels"], tuple(data.get("kpt_shape") or ()))
    images = []
    for split in ("train", "val"):
        settings = get_cfg(
            overrides={"task": task, "imgsz": SIDE, "fliplr": 1.0, **NO_AUGMENTATION}
        )
        dataset = build_yolo_dataset(settings, data[split], 4, data, mode=split)
        for start in range(0, len(dataset), 4):
            samples = [dataset[index] for index in range(start, min(start + 4, len(dataset)))]
            images += [describe_sample(sample, data["names"]) for sample in samples]
            batch = dataset.collate_fn(samples)
            if split == "train":
                with torch.no_grad():
                    model.loss({**batch, "img": batch["img"].float() / 255})
    return {"images": images}


def describe_sample(sample: dict, names: dict) -> dict:
    pixels = sample["img"].permute(1, 2, 0).numpy()
    boxes = xywhn2xyxy(sample["bboxes"], w=pixels.shape[1], h=pixels.shape[0])
    labels = [names.get(int(number), NO_CLASS) for number in sample["cls"].flatten()]
    return describe(sample["im_file"], pixels, boxes, labels)
