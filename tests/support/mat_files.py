"""Writes a .mat file as WIDER FACE has them."""

import numpy as np
from scipy.io import savemat


def cells(values):
    column = np.empty((len(values), 1), object)
    for at, value in enumerate(values):
        column[at, 0] = value
    return column


def write_mat(path, events):
    def per_image(value):
        return cells([cells([value(*item) for item in own.items()]) for own in events.values()])

    def numbers(name, boxes):
        return np.arange(1, len(boxes) + 1, dtype=np.uint8).reshape(-1, 1)

    path.parent.mkdir(parents=True, exist_ok=True)
    variables = {
        "event_list": cells(list(events)),
        "file_list": per_image(lambda name, boxes: name),
        "face_bbx_list": per_image(lambda name, boxes: np.array(boxes, np.int32)),
        "blur_label_list": per_image(numbers),
        "gt_list": per_image(lambda name, boxes: numbers(name, boxes)[1:]),
    }
    savemat(path, variables)
