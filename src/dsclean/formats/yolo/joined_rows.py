"""Detects several boxes on one line, which loaders read as one polygon.

A file that lacks its last line end gets such a line when a row is appended. The line alone proves
nothing, so it counts only in a set that has boxes and no real polygon.
"""

from __future__ import annotations

from collections.abc import Sequence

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


def has_only_boxes(tree: Tree, folders: Sequence[str]) -> bool:
    """Whether a sample of the label files in `folders` has boxes, and no real polygon."""
    chosen, boxes = folders[:: 1 + len(folders) // _MOST_FOLDERS], 0
    for folder in chosen:
        sample = sample_of_labels(tree, folder)
        for path in sample[:: 1 + len(sample) * len(chosen) // _MOST_FILES]:
            for words in map(str.split, first_lines(tree.store, path, 20)):
                if len(words) > 6 and len(words) % 2 and not joined_boxes(words):
                    return False
                boxes += len(words) == 5
    return boxes >= _LEAST_BOXES
