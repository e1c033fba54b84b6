"""PaddleDetection: its VOC, COCO and WIDER FACE datasets, with the transforms of its readers."""

import importlib.util
import sys
import threading
import types
from importlib.metadata import version
from pathlib import Path

# The `__init__` files of these packages import every model, and what each of those depends on.
PPDET = Path(importlib.util.find_spec("ppdet").origin).parent
for package in ("ppdet", "ppdet.modeling"):
    sys.modules[package] = types.ModuleType(package)
    sys.modules[package].__path__ = [str(PPDET.parent.joinpath(*package.split(".")))]

from ppdet.data.reader import Compose, TrainReader  # noqa: E402
from ppdet.data.source import COCODataSet, VOCDataSet, WIDERFaceDataSet  # noqa: E402
from ppdet.data.source.dataset import DetDataset  # noqa: E402

from judges.runners import layouts  # noqa: E402
from judges.runners.pixels import describe  # noqa: E402
from judges.shades import NO_CLASS  # noqa: E402

VERSION = version("paddledet")
FIELDS = ["image", "gt_bbox", "gt_class"]
READER = Compose(
    [
        {"Decode": {}},
        {"RandomFlip": {}},
        {"Resize": {"target_size": [320, 533], "keep_ratio": True}},
    ]
)
# BlazeFace's crop, always taken. It allocates the square of `target_size`, so that is small here.
SAMPLER = {
    "anchor_sampler": [[1, 10, 1.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.2, 0.0]],
    "batch_sampler": [],
    "target_size": 64,
    "sampling_prob": 0.0,
}
FACE_READER = Compose([{"Decode": {}}, {"CropWithDataAchorSampling": SAMPLER}])


def load_voc(root: Path) -> dict:
    folder, images = layouts.voc_folder(root), []
    if not (folder / "label_list.txt").exists():  # a user writes it along with the config
        (folder / "label_list.txt").write_text("\n".join(layouts.voc_classes(folder)))
    for path in layouts.split_lists(folder):
        fields = [*FIELDS, "difficult"]
        images += describe_all(
            VOCDataSet(str(folder), "", path.name, fields, label_list="label_list.txt")
        )
    return {"images": images}


def load_coco(root: Path) -> dict:
    images = []
    for annotations, folder in layouts.coco_splits(root):
        fields = [*FIELDS, "is_crowd"]
        dataset = COCODataSet(str(root), str(folder), str(annotations), fields)
        images += describe_all(dataset)
        make_tensors(dataset)
    return {"images": images}


def load_wider(root: Path) -> dict:
    annotations = "wider_face_split/wider_face_train_bbx_gt.txt"
    dataset = WIDERFaceDataSet(str(root), "WIDER_train/images", annotations, FIELDS)
    images = describe_all(dataset)
    dataset.set_transform(FACE_READER)
    for index in list(range(len(dataset))) * 4:  # the crop draws one face each time
        dataset[index]
    return {"images": images}


def make_tensors(dataset: DetDataset) -> None:
    """Run an epoch of the training reader, which makes a tensor of each field, ids too."""
    reader = TrainReader([{"Decode": {}}, {"Permute": {}}], collate_batch=False)
    earlier = set(threading.enumerate())
    try:
        list(reader(dataset, worker_num=0))
    finally:
        # The reader's thread prints the first traceback, which must not mix with the second.
        for thread in set(threading.enumerate()) - earlier:
            thread.join(5)


def describe_all(dataset: DetDataset) -> list[dict]:
    dataset.parse_dataset()
    dataset.set_kwargs()
    dataset.set_transform(READER)
    names = {number: name for name, number in dataset.cname2cid.items()}
    images = []
    for index, record in enumerate(dataset.roidbs):
        sample = dataset[index]
        labels = [names.get(number, NO_CLASS) for number in sample["gt_class"].flatten()]
        images.append(describe(record["im_file"], sample["image"], sample["gt_bbox"], labels))
    return images
