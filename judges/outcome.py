"""Works out from a runner's answer what the loader did."""

import math
from typing import NamedTuple

from judges.shades import NO_CLASS, SHADES

# Loaders round, and MMDetection moves VOC boxes by a pixel, so a right box is not exact.
LEAST_OVERLAP = 0.7


class Outcome(NamedTuple):
    """Each field is empty, or says what went wrong."""

    stopped: str = ""
    lost_images: str = ""
    lost_boxes: str = ""
    wrong_boxes: str = ""

    def __str__(self) -> str:
        return "; ".join(filter(None, self)) or "read it correctly"


def outcome_of(answer: dict, images_wanted: int) -> Outcome:
    if "stopped" in answer:
        return Outcome(stopped=f"stopped with {answer['last_line']}")
    images, outcome = answer["images"], Outcome()
    used = len({image["name"] for image in images})
    if used < images_wanted:
        outcome = outcome._replace(lost_images=f"used {used} of {images_wanted} images")
    for image in images:
        name = image["name"].rpartition("/")[2]
        for box in image["boxes"]:
            if fault := fault_in(box, image):
                outcome = outcome._replace(wrong_boxes=f"saw {fault} in {name}")
        for found in image["objects"]:
            if not any(covers(box, found, image["size"]) for box in image["boxes"]):
                outcome = outcome._replace(lost_boxes=f"saw an object without a box in {name}")
    metric, score = answer.get("score", ("", 1))
    # A lost box lowers the score too, and is already told.
    if not any(outcome) and not score > 0.999:
        return Outcome(wrong_boxes=f"gave a perfect result {metric} {score:.2f}")
    return outcome


def fault_in(box: dict, image: dict) -> str:
    if not all(map(math.isfinite, box["box"])):
        return "a box that is not finite"
    labels = [found["label"] for found in image["objects"] if covers(box, found, image["size"])]
    if not labels:
        return "a box on no object" if image["objects"] else "a box on a blank picture"
    # Any other name is one that the dataset gave to the class, such as "Dog" or "face".
    if box["label"] in (*SHADES, NO_CLASS) and box["label"] not in labels:
        return f"a {labels[0]} labelled {box['label']}"
    return ""


def covers(box: dict, found: dict, size: list[int]) -> bool:
    """Whether the part of `box` inside the image is the object."""
    left, top, right, bottom = box["box"]
    inside = [max(left, 0), max(top, 0), min(right, size[0]), min(bottom, size[1])]
    shared = area(
        [*map(max, inside[:2], found["box"][:2]), *map(min, inside[2:], found["box"][2:])]
    )
    return shared >= LEAST_OVERLAP * (area(inside) + area(found["box"]) - shared)


def area(box: list[float]) -> float:
    return max(box[2] - box[0], 0) * max(box[3] - box[1], 0)
