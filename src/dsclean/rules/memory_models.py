"""Models of the two allocations with which a valid record can exhaust a trainer's memory.

The crop: a data-anchor sampler picks a face and a size that the face should have after the resize,
then allocates the square that gives it this size. Shrinking a large face takes a huge square.
The defaults are those of PaddleDetection's BlazeFace.

The match: a region proposal network compares every anchor with every box, in dense matrices.
The defaults are those of FPN_Tensorflow.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

CROP_BYTES_PER_PIXEL = 3 * 8  # three channels of float64
MATCH_BYTES_PER_PAIR = 4  # float32

# Width and height for an image of unknown size. This size gives the 320,992 anchors of a known
# FPN_Tensorflow crash on WIDER FACE, so the model repeats that crash without the images.
ASSUMED_IMAGE_SIZE = (915, 600)


class WorstCrop(NamedTuple):
    side: int
    face: int  # index of the face that the sampler picks to get there


def worst_crop(
    faces: Sequence[tuple[float, float]],
    *,
    target_size: float = 640,
    smallest_anchor: float = 16,
    min_face: float = 8,
) -> WorstCrop | None:
    """Return the largest square that the sampler allocates for these (width, height) faces.

    None if it can allocate nothing, because no face has an area.
    """
    reach, culprit, largest = 0.0, 0, 0.0
    for index, (width, height) in enumerate(faces):
        if not _can_be_picked(width, height):
            continue
        size = math.sqrt(width) * math.sqrt(height)
        # A face is never enlarged more than twice, so a tiny or flat one undercuts the anchors.
        scale = min(smallest_anchor / 2, 2 * size)
        side = width * target_size / scale if scale else math.inf
        if side > reach:
            reach, culprit = side, index
        largest = max(largest, size)
    if not largest:
        return None
    # The crop is allocated only if some face still covers `min_face` squared after the resize.
    return WorstCrop(_whole_pixels(min(reach, largest * target_size / min_face)), culprit)


def gibibytes(size: int) -> str:
    """Format a size as NumPy does: three significant digits, and no exponent."""
    value = size / 2**30
    return f"{value:,.0f} GiB" if value >= 100 else f"{float(f'{value:.3g}'):g} GiB"


def crop_bytes(side: int) -> int:
    return CROP_BYTES_PER_PIXEL * side * side


def largest_crop_side(budget: int) -> int:
    """The side of the largest crop that fits into `budget` bytes."""
    return math.isqrt(budget // CROP_BYTES_PER_PIXEL)


def crop_probability(
    faces: Sequence[tuple[float, float]],
    side: float,
    *,
    target_size: float = 640,
    smallest_anchor: float = 16,
    min_face: float = 8,
    anchor_levels: int = 4,
    sampler_share: float = 0.5,
) -> float:
    """The chance that one pass over an image allocates a crop with a side above `side`.

    `anchor_levels` counts the anchors, each twice the one before. `sampler_share` is the share of
    passes that use this sampler at all. The result holds for crops larger than the image, which
    contain every face wherever they are placed; smaller ones endanger no budget.
    """
    picks = [(w, math.sqrt(w) * math.sqrt(h)) for w, h in faces if _can_be_picked(w, h)]
    # A crop in which even the largest face ends up too small is dropped before it is allocated.
    limit = max((size for _, size in picks), default=0.0) * target_size / min_face
    if limit <= side:
        return 0.0
    total = 0.0
    for width, size in picks:
        lowest = width * target_size / limit
        highest = width * target_size / side if side > 0 else math.inf
        ranges = _scale_ranges(size, smallest_anchor, anchor_levels)
        total += sum(_share_between(*span, lowest, highest) for span in ranges) / len(ranges)
    return sampler_share * total / len(picks)


def anchor_count(
    width: float,
    height: float,
    *,
    short_side: int = 600,
    long_side: int | None = None,
    pad_to: int = 1,
    strides: Sequence[int] = (4, 8, 16, 32, 64),
    ratios: Sequence[float] = (1, 1 / 2, 2, 1 / 3, 3, 3 / 2, 2 / 3),
    last_level_rounds_down: bool = True,
    inside_only: bool = False,
    anchor_sizes: Sequence[float] = (15, 25, 40, 60, 80),
) -> int:
    """How many anchors a feature pyramid lays over an image of this size.

    The image is resized to `short_side`, or less if its long side would pass `long_side`, and
    padded to a multiple of `pad_to`. `last_level_rounds_down` is for a top level made by unpadded
    2x2 pooling. `anchor_sizes`, one for each stride, matters only with `inside_only`, which leaves
    out the anchors that cross the image's edge. An unusable size counts as `ASSUMED_IMAGE_SIZE`.
    """
    if inside_only and len(anchor_sizes) != len(strides):
        raise ValueError(f"{len(strides)} strides need as many anchor sizes")
    across, down = _resized(width, height, short_side, long_side)
    total = 0
    for level, stride in enumerate(strides):
        round_down = last_level_rounds_down and level == len(strides) - 1
        columns = _cells(across, pad_to, stride, round_down)
        rows = _cells(down, pad_to, stride, round_down)
        if not inside_only:
            total += columns * rows * len(ratios)
            continue
        for ratio in ratios:
            size, stretch = anchor_sizes[level], math.sqrt(ratio)
            fit_across = _fitting(columns, stride, size / stretch, across)
            total += fit_across * _fitting(rows, stride, size * stretch, down)
    return total


def match_bytes(anchors: int, boxes: int, *, matrices: int = 4) -> int:
    """Bytes in the anchors x boxes matrices alive at once. The network needs memory on top."""
    return MATCH_BYTES_PER_PAIR * matrices * anchors * boxes


def _can_be_picked(width: float, height: float) -> bool:
    # A face without width gives an empty crop, and the sampler draws again. NaN fails here too.
    return 0 < width < math.inf and 0 <= height < math.inf


def _whole_pixels(length: float) -> int:
    # The nudge keeps 47119.999999999993 at 47120; the cap keeps absurd boxes from overflowing.
    return int(min(length, 1e18) + 1e-6)


def _scale_ranges(size: float, smallest_anchor: float, levels: int) -> list[tuple[float, float]]:
    """The equally likely ranges from which the new width of a face of this size is drawn."""
    anchors = [smallest_anchor]
    # The sampler goes up to the first anchor that holds the face, but never uses its largest.
    while anchors[-1] < size and len(anchors) < levels - 1:
        anchors.append(2 * anchors[-1])
    *lower, top = anchors
    ends = (top / 2, 2 * min(top, size))
    return [*((anchor / 2, 2 * anchor) for anchor in lower), (min(ends), max(ends))]


def _share_between(start: float, end: float, lowest: float, highest: float) -> float:
    """The chance that a uniform draw from start..end lies in lowest..highest."""
    if start == end:
        return float(lowest <= start < highest)
    return max(0.0, min(end, highest) - max(start, lowest)) / (end - start)


def _resized(
    width: float, height: float, short_side: int, long_side: int | None
) -> tuple[int, int]:
    if not (0 < width < math.inf and 0 < height < math.inf):
        width, height = ASSUMED_IMAGE_SIZE
    width, height = max(width, 1), max(height, 1)
    scale = short_side / min(width, height)
    if long_side is not None:
        scale = min(scale, long_side / max(width, height))
    return max(1, _whole_pixels(width * scale)), max(1, _whole_pixels(height * scale))


def _cells(length: int, pad_to: int, stride: int, round_down: bool) -> int:
    padded = math.ceil(length / pad_to) * pad_to
    if round_down:
        return math.ceil(2 * padded / stride) // 2
    return math.ceil(padded / stride)


def _fitting(cells: int, stride: int, anchor: float, length: int) -> int:
    """How many anchors, centred on 0, stride, 2 * stride and so on, lie within 0..length."""
    first = math.ceil(anchor / 2 / stride)
    last = min(cells - 1, math.floor((length - anchor / 2) / stride))
    return max(0, last - first + 1)
