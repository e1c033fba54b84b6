"""Detects several boxes on one line, which loaders read as one polygon.

A file that lacks its last line end gets such a line when a row is appended. The line alone proves
nothing, so it counts only in a set that has boxes and no real polygon.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from dsclean.formats.shared.rows import to_number
from dsclean.formats.shared.text_files import first_lines
from dsclean.formats.yolo.folders import sample_of_labels
from dsclean.storage import Tree

_MOST_FOLDERS = 6
_MOST_FILES = 36
_LEAST_BOXES = 3
_SLACK = 0.05  # how far a box may cross the image's edge


def joined_boxes(words: Sequence[str]) -> int:
    """Return how many boxes a long row would hold if it were several rows, or 0 if it cannot be."""
    size = len(words)
    if size % 5 == 0 and all(word.isdecimal() for word in words[::5]):  # with a space between
        boxes = [list(words[start + 1 : start + 5]) for start in range(0, size, 5)]
    elif size % 4 == 1 and not _is_drawn_shape(list(map(to_number, words[1:]))):
        boxes = [list(words[start : start + 4]) for start in range(1, size, 4)]
        for box in boxes[:-1]:
            box[3] = box[3][:-1]  # the next row's class id became the last digit
    else:
        return 0
    return len(boxes) if all(_is_box(*map(to_number, box)) for box in boxes) else 0


def _is_box(x: float, y: float, w: float, h: float) -> bool:
    return all(0 < side / 2 <= min(mid, 1 - mid) + _SLACK for mid, side in ((x, w), (y, h)))


def _is_drawn_shape(points: list[float]) -> bool:
    """Whether the points end where they start, or form an oriented box."""
    return points[:2] == points[-2:] or is_rectangle(points)


def is_rectangle(points: Sequence[float]) -> bool:
    """Whether the diagonals meet at their middles, as those of a normalised rotated box do."""
    if len(points) != 8:
        return False
    return all(
        abs(points[i] + points[i + 4] - points[i + 2] - points[i + 6]) < 0.01 for i in (0, 1)
    )


class Shapes(NamedTuple):
    only_boxes: bool = False  # there are boxes, and no real polygon
    mostly_polygons: bool = False  # most files have them


def sample_shapes(tree: Tree, folders: Sequence[str]) -> Shapes:
    """Look at a sample of the label files in `folders`."""
    chosen = folders[:: 1 + len(folders) // _MOST_FOLDERS]
    boxes = box_files = polygon_files = 0
    for folder in chosen:
        sample = sample_of_labels(tree, folder)
        for path in sample[:: 1 + len(sample) * len(chosen) // _MOST_FILES]:
            rows = list(map(str.split, first_lines(tree.store, path, 20)))
            if any(len(row) > 6 and len(row) % 2 and not joined_boxes(row) for row in rows):
                polygon_files += 1
            elif own := sum(len(row) == 5 for row in rows):
                boxes, box_files = boxes + own, box_files + 1
    return Shapes(not polygon_files and boxes >= _LEAST_BOXES, polygon_files > box_files)
