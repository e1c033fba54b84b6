"""Valid records that one trainer turns into an allocation larger than its memory."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache
from math import fsum

from dsclean.model.faults import Fault
from dsclean.model.findings import Ruling
from dsclean.model.records import Record
from dsclean.model.settings import Settings
from dsclean.model.splits import Splits, is_evaluation
from dsclean.rules import memory_models
from dsclean.rules.memory_models import gibibytes
from dsclean.rules.registry import Stage, rule
from dsclean.rules.subject import Subject, called, written
from dsclean.text.wording import count, dimensions

_cached_anchor_count = lru_cache(maxsize=4096)(memory_models.anchor_count)


def is_trained_on(record: Record) -> bool:
    """Whether the record is used for training. Evaluation samples no crops and no anchors."""
    return is_for_training(record.splits)


def is_for_training(splits: Splits) -> bool:
    return not splits or not all(map(is_evaluation, splits))


def _sane(value: float, least: float = 1) -> float:
    """Limit a setting, so that 0 or 1e300 cannot divide by zero or overflow."""
    return least if value < least else 1e6 if value > 1e6 else value


def _advise_on_crops(found: Sequence[Ruling], settings: Settings) -> str:
    crashes, budget = fsum(ruling.fault.values["chance"] for ruling in found), settings.host_memory
    rate = f"{crashes:,.1f}" if crashes >= 1 else f"{crashes:.2g}"
    how = "clean" if found[0].severity == "error" else "clean --error crop-too-large"
    workers = settings.trainer_config and settings.trainer_config.workers
    shared = ""
    if workers and workers.value > 1:
        shared = f" Leave room: each of the {workers.value} loader workers can hold a crop."
    return (
        f"With data-anchor sampling, as in PaddleDetection's BlazeFace, and {gibibytes(budget)} "
        f"of memory, expect {rate} crashes per epoch from {count(len(found), 'valid image')}. Best "
        f"cap the crop's side at {memory_models.largest_crop_side(budget)} px or less in the "
        f"trainer, since removing large boxes biases the data; or quarantine them with {how}."
        f"{shared}"
    )


def _advise_on_matching(found: Sequence[Ruling], settings: Settings) -> str:
    memory_given = gibibytes(settings.gpu_memory)
    how = "clean" if found[0].severity == "error" else "clean --error match-too-large"
    return (
        f"With {memory_given} of GPU memory, expect anchor matching to run out of it at least "
        f"{count(len(found), 'time')} per epoch, once for each such image. The data is valid, so "
        f"best match on the CPU or cap the boxes per image in the trainer; or quarantine them "
        f"with {how}."
    )


@rule(
    "crop-too-large",
    "off",
    "quarantine",
    Stage.RECORD,
    by_format={"wider": "warning"},
    adviser=_advise_on_crops,
)
def crop_too_large(
    subject: Subject,
    *,
    target_size: float = 640,
    smallest_anchor: float = 16,
    min_face: float = 8,
    anchor_levels: float = 4,
    sampler_share: float = 0.5,
) -> Iterator[Fault]:
    """A data-anchor sampler can allocate more than `--host-memory` for a box of this image.

    To shrink a box to as little as half of `smallest-anchor` in an input of `target-size`, it
    allocates a float64 square, provided that some box still covers `min-face` pixels squared. The
    record is valid, so capping the crop in the trainer is better than removing it. The chance of
    a crash also depends on `anchor-levels`, and on `sampler-share`, the share of passes that use
    this sampler. A warning for WIDER FACE. Records that are only evaluated on are not checked.
    """
    if not (scale := subject.scale):
        return
    budget, target, least = subject.settings.host_memory, _sane(target_size), _sane(min_face, 1e-3)
    safe_area = (
        budget / memory_models.CROP_BYTES_PER_PIXEL * (least / target) ** 2 / scale[0] / scale[1]
    )
    for box in subject.boxes:
        if (box.x2 - box.x1) * (box.y2 - box.y1) > safe_area:
            break
    else:
        return
    faces = [((b.x2 - b.x1) * scale[0], (b.y2 - b.y1) * scale[1]) for b in subject.boxes]
    anchor, safe_side = _sane(smallest_anchor), memory_models.largest_crop_side(budget)
    worst = memory_models.worst_crop(
        faces, target_size=target, smallest_anchor=anchor, min_face=least
    )
    if worst is None or worst.side <= safe_side or not is_trained_on(subject.record):
        return
    chance = memory_models.crop_probability(
        faces,
        safe_side,
        target_size=target,
        smallest_anchor=anchor,
        min_face=least,
        anchor_levels=int(_sane(anchor_levels)),
        sampler_share=min(sampler_share, 1),
    )
    box, side, style = subject.boxes[worst.face], worst.side, subject.record.style
    yield Fault(
        f"{called(box, style)} at {written(box, style)} lets the crop sampler allocate "
        f"({side}, {side}, 3) float64, {gibibytes(memory_models.crop_bytes(side))}, over "
        f"--host-memory {gibibytes(budget)}",
        box=box,
        weight=min(side, 1e9) + min(chance, 0.9999),  # by size, and then by chance
        values={"chance": chance},
    )


@rule("match-too-large", "off", "quarantine", Stage.RECORD, adviser=_advise_on_matching)
def match_too_large(
    subject: Subject,
    *,
    short_side: float = 600,
    long_side: float = 0,
    pad_to: float = 1,
    strides: Sequence[float] = (4, 8, 16, 32, 64),
    ratios: Sequence[float] = (1, 0.5, 2, 0.3333, 3, 1.5, 0.6667),
    last_level_rounds_down: bool = True,
    inside_only: bool = False,
    anchor_sizes: Sequence[float] = (15, 25, 40, 60, 80),
    matrices: float = 4,
) -> Iterator[Fault]:
    """Comparing every anchor with every box of this image takes more than `--gpu-memory`.

    The image is resized to `short-side`, with its long side at most `long-side` (0 for no cap),
    and padded to a multiple of `pad-to`. Each of `strides` lays a grid with an anchor for each of
    `ratios`; `inside-only` leaves out those that cross the edge, by `anchor-sizes`. `matrices`
    float32 values are alive for each pair. This is a lower bound, as the network needs memory
    too. Records that are only evaluated on are not checked.
    """
    boxes, budget = subject.box_count, subject.settings.gpu_memory
    if boxes <= 0 or subject.record.crop:
        return
    size = subject.size or memory_models.ASSUMED_IMAGE_SIZE
    # The last size serves any further strides.
    sizes = [*anchor_sizes, *[anchor_sizes[-1] if anchor_sizes else 0] * len(strides)]
    anchors = _cached_anchor_count(
        *size,
        short_side=int(_sane(short_side)),
        long_side=int(_sane(long_side)) if long_side else None,
        pad_to=int(_sane(pad_to)),
        strides=tuple([int(_sane(stride)) for stride in strides]),
        ratios=tuple([_sane(ratio, 1e-3) for ratio in ratios]),
        last_level_rounds_down=last_level_rounds_down,
        inside_only=inside_only,
        anchor_sizes=tuple(map(_sane, sizes[: len(strides)])) if inside_only else (),
    )
    alive = round(_sane(matrices))
    needed = memory_models.match_bytes(anchors, boxes, matrices=alive)
    if needed <= budget or not is_trained_on(subject.record):
        return
    image = f"the {dimensions(*size)} image"
    if not subject.size:
        image = f"an image of unknown size, assumed to be {dimensions(*size)},"
    yield Fault(
        f"matching the anchors of {image} with its {count(boxes, 'box')} takes "
        f"{count(alive, 'float32 matrix', 'float32 matrices')} of shape [{anchors}, {boxes}], at "
        f"least {gibibytes(needed)}, over --gpu-memory {gibibytes(budget)}",
        weight=needed,
    )
