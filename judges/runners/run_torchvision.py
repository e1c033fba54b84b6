"""torchvision: CocoDetection or VOCDetection, and a step of a tiny Faster R-CNN on each image."""

import functools
import tempfile
from pathlib import Path

import numpy as np
import torch
import torchvision
from PIL import Image
from torchvision.datasets import CocoDetection, VOCDetection, wrap_dataset_for_transforms_v2
from torchvision.models.detection import FasterRCNN
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.models.detection.faster_rcnn import FastRCNNPredictor, TwoMLPHead
from torchvision.ops import MultiScaleRoIAlign
from torchvision.transforms.functional import to_tensor

from judges.runners.layouts import coco_splits, split_lists, voc_folder
from judges.runners.pixels import describe
from judges.shades import NO_CLASS

VERSION = torchvision.__version__.partition("+")[0]
CORNERS = ("xmin", "ymin", "xmax", "ymax")


@functools.cache
def tiny_model(classes: int) -> FasterRCNN:
    torch.manual_seed(0)
    backbone = torch.nn.Conv2d(3, 4, kernel_size=16, stride=16)
    backbone.out_channels = 4
    return FasterRCNN(
        backbone,
        min_size=128,
        rpn_anchor_generator=AnchorGenerator(((32, 64),), ((1.0,),)),
        rpn_post_nms_top_n_train=8,
        box_roi_pool=MultiScaleRoIAlign(["0"], output_size=2, sampling_ratio=2),
        box_head=TwoMLPHead(16, 8),
        box_predictor=FastRCNNPredictor(8, classes),
    ).train()


def train_step(classes: int, image: Image.Image, boxes: torch.Tensor, labels: torch.Tensor) -> None:
    model = tiny_model(classes)
    losses = model([to_tensor(image)], [{"boxes": boxes, "labels": labels}])
    model.zero_grad()
    sum(losses.values()).backward()


def load_coco(root: Path) -> dict:
    images = []
    for annotations, folder in coco_splits(root):
        source = CocoDetection(str(folder), str(annotations))
        dataset = wrap_dataset_for_transforms_v2(source, target_keys=("boxes", "labels"))
        # The ids are the labels, as in torchvision's reference scripts; 0 is the background.
        names = {key: category.get("name") for key, category in source.coco.cats.items() if key}
        classes = 1 + max((int(key) for key in names if isinstance(key, int | float)), default=1)
        for index, image_id in enumerate(source.ids):
            image, target = dataset[index]
            boxes = target.get("boxes", torch.zeros(0, 4)).as_subclass(torch.Tensor).float()
            labels = target.get("labels", torch.zeros(0, dtype=torch.int64))
            train_step(classes, image, boxes, labels)
            path = folder / source.coco.imgs[image_id]["file_name"]
            seen = [names.get(label, NO_CLASS) for label in labels.tolist()]
            images.append(describe(path, np.asarray(image), boxes, seen))
    return {"images": images}


def load_voc(root: Path) -> dict:
    folder, images = voc_folder(root), []
    with tempfile.TemporaryDirectory() as top:
        Path(top, "VOCdevkit").mkdir()
        Path(top, "VOCdevkit/VOC2007").symlink_to(folder)
        for path in split_lists(folder / "ImageSets/Main"):
            dataset = VOCDetection(top, year="2007", image_set=path.stem)
            images += [train_on_voc(dataset, index) for index in range(len(dataset))]
    return {"images": images}


def train_on_voc(dataset: VOCDetection, index: int) -> dict:
    """VOCDetection returns the XML as text. Make a target of it as a tolerant user would."""
    image, target = dataset[index]
    objects = target["annotation"].get("object", [])
    corners = [[float(item["bndbox"][corner]) for corner in CORNERS] for item in objects]
    boxes = torch.tensor(corners).reshape(-1, 4)
    train_step(2, image, boxes, torch.ones(len(boxes), dtype=torch.int64))
    labels = [item["name"] for item in objects]
    return describe(dataset.images[index], np.asarray(image), boxes, labels)
