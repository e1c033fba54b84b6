"""Finds the bright rectangles in the pixels that a loader decoded."""

import math
from collections.abc import Iterable

import cv2
import numpy as np

from judges.shades import BRIGHT, SHADES

cv2.setNumThreads(0)

SMALLEST_AREA = 12
MOST_OBJECTS = 20  # a photograph has thousands of bright spots


def find_objects(pixels: np.ndarray) -> list[dict]:
    """Return the box and label of each rectangle, largest first. `pixels` is H×W×C, 0 to 255."""
    shade = pixels[..., min(1, pixels.shape[2] - 1)]  # green is in the middle of RGB and of BGR
    _, _, spots, _ = cv2.connectedComponentsWithStats((shade > BRIGHT).astype(np.uint8))
    spots = spots[1:][spots[1:, cv2.CC_STAT_AREA] >= SMALLEST_AREA]
    objects = []
    for x, y, w, h, _ in sorted(spots.tolist(), key=lambda spot: -spot[4])[:MOST_OBJECTS]:
        middle = float(np.median(shade[y : y + h : 2, x : x + w : 2]))
        label = min(SHADES, key=lambda name: abs(SHADES[name] - middle))
        objects.append({"box": [x, y, x + w, y + h], "label": label})
    return objects


def describe(name: object, pixels: np.ndarray, boxes: Iterable, labels: Iterable) -> dict:
    """Return what a loader saw in one image. Boxes are corners, in the units of `pixels`."""
    return {
        "name": str(name),
        "size": [pixels.shape[1], pixels.shape[0]],
        "objects": find_objects(pixels),
        "boxes": [
            {"box": [as_number(value) for value in box], "label": str(label)}
            for box, label in zip(boxes, labels, strict=False)
        ],
    }


def as_number(value: object) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        return math.nan
