"""pycocotools: COCOeval on a perfect detector, which finds the rectangles in the pixels."""

from importlib.metadata import version
from pathlib import Path

import numpy as np
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from judges.runners.layouts import coco_splits
from judges.runners.pixels import as_number, describe, find_objects
from judges.shades import NO_CLASS

VERSION = version("pycocotools")


def load_coco(root: Path) -> dict:
    images, scores = [], []
    for annotations, folder in coco_splits(root):
        truth = COCO(str(annotations))
        paths = {key: folder / str(image.get("file_name")) for key, image in truth.imgs.items()}
        pictures = {key: read_pixels(path) for key, path in paths.items()}
        evaluator = COCOeval(truth, truth.loadRes(detect(truth, pictures)), "bbox")
        evaluator.evaluate()
        evaluator.accumulate()
        evaluator.summarize()
        scores.append(float(evaluator.stats[1]))
        for key, pixels in pictures.items():
            counted = counted_annotations(evaluator, key)
            boxes = [corners(item["bbox"]) for item in counted]
            labels = [truth.cats[item["category_id"]].get("name", NO_CLASS) for item in counted]
            images.append(describe(paths[key], pixels, boxes, labels))
    return {"images": images, "score": ["AP50", min(scores)]}


def read_pixels(path: Path) -> np.ndarray:
    """COCOeval opens no image, so one that the detector cannot open must not stop the run."""
    try:
        return np.asarray(Image.open(path).convert("RGB"))
    except (OSError, ValueError):
        return np.zeros((1, 1, 3), np.uint8)


def detect(truth: COCO, pictures: dict) -> list[dict]:
    ids = {str(category.get("name")): key for key, category in truth.cats.items()}
    detections = []
    for image_id, pixels in pictures.items():
        for found in find_objects(pixels):
            left, top, right, bottom = found["box"]
            category = ids.get(found["label"], next(iter(truth.cats), 1))
            box = [left, top, right - left, bottom - top]
            detections.append(
                {"image_id": image_id, "category_id": category, "bbox": box, "score": 1.0}
            )
    return detections


def counted_annotations(evaluator: COCOeval, image_id: object) -> list[dict]:
    """Return the annotations of an image that count towards the score over all sizes."""
    return [
        evaluator.cocoGt.anns[key]
        for result in evaluator.evalImgs
        if result and result["image_id"] == image_id
        if result["aRng"] == evaluator.params.areaRng[0]
        for key, ignored in zip(result["gtIds"], result["gtIgnore"], strict=True)
        if not ignored
    ]


def corners(box: list) -> list[float]:
    x, y, w, h = (as_number(value) for value in [*box, None, None, None, None][:4])
    return [x, y, x + w, y + h]
