"""Boxes that are valid each by itself, but cannot all be right."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from math import floor

from dsclean.model.boxes import Box
from dsclean.model.causes import Cause
from dsclean.model.edits import DropBox
from dsclean.model.faults import Fault
from dsclean.model.records import Key
from dsclean.rules.box_pairs import MOST_OF_TWO_LABELS, BoxPairs, Pair
from dsclean.rules.dataset import Dataset, DatasetFault
from dsclean.rules.labels import LabelUses
from dsclean.rules.pasted_boxes import pasted_boxes
from dsclean.rules.registry import Stage, off_for, rule
from dsclean.text.wording import count, quoted, some

# A class shares its boxes on purpose if it does so in so many images, with this share of them.
_CONVENTIONS = (3, 0.8), (5, 0.25)


@rule(
    "box-conflict",
    "warning",
    "quarantine repair",
    Stage.DATASET,
    by_cause={Cause.LABELS_STACKED: "note"},
    by_format=off_for("siamban", "mot", "sot"),
    remedy_by_cause={Cause.NEAR_COPY: "repair"},
)
def box_conflict(dataset: Dataset) -> Iterator[DatasetFault]:
    """One box under two classes, a near copy of a box, or one box pasted into unrelated images.

    Two boxes are one if their intersection is 90% of their union, or 95% for different classes.
    Boxes that are flagged, or that differ in their outline, keypoints or track, are not compared.
    The repair drops a near copy; over 20 in one image are one finding, with no repair.

    Classes may share boxes on purpose, as "person" and "helmet-on"
    do. dsclean assumes this if a quarter of a class's boxes have a second label, in five images or
    more, or 80% of them in three images. Boxes around the whole image may share labels too.

    A box is pasted if it has exactly the same corners in three or more images that look different,
    both as a whole and around the box. So a fixed camera, a logo and augmented copies are fine.
    A box in the very middle of its image is never taken for pasted. This check needs
    `--images full`. Off for tracking formats.
    """
    found = dataset.tallies[BoxPairs]
    stacked = _stacked_labels(found, dataset.tallies[LabelUses])
    by_record: dict[Key, list[Pair]] = {}
    for key, pair in found.pairs:
        if pair.label == pair.other_label or pair.labels not in stacked:
            by_record.setdefault(key, []).append(pair)
    if by_record:
        for record in dataset.records():
            for pair in by_record.pop(record.key, ()):
                yield DatasetFault(_pair_fault(pair), record)
    if stacked:
        yield DatasetFault(_stacked_fault(stacked))
    yield from pasted_boxes(dataset)


def _stacked_labels(found: BoxPairs, uses: LabelUses) -> Counter[frozenset[str]]:
    """Return the pairs of labels that share boxes on purpose, with the number of such boxes."""
    shared = Counter({labels: number for labels, number in found.boxes.items() if len(labels) == 2})
    boxes, stacked = uses.listed + uses.without_list, Counter[str]()
    for labels, number in shared.items():
        stacked.update(dict.fromkeys(labels, number))
    usual = {
        label
        for label, number in stacked.items()
        for least_images, least_share in _CONVENTIONS
        if found.images[label] >= least_images and number >= least_share * boxes[label]
    }
    # With labels for actions, most boxes have several, and a rare one is no mistake either.
    is_everywhere = usual and 2 * sum(stacked[label] for label in usual) >= boxes.total()
    return Counter(
        {
            labels: number
            for labels, number in shared.items()
            if is_everywhere or labels & usual or number > MOST_OF_TWO_LABELS
        }
    )


def _pair_fault(pair: Pair) -> Fault:
    # Only the place of this box is needed later, to drop it and to mark it in a picture.
    box = Box(0, 0, 0, 0, pair.label, pair.at, pair.line)
    same = "the same box as"
    if pair.overlap < 1:
        same = f"nearly the same box ({floor(100 * pair.overlap)}% overlap) as"
    fault = Fault(
        f"{pair.box} is {same} {pair.other}", line=pair.line, box=box, weight=pair.overlap
    )
    if pair.label != pair.other_label:
        fault.cause, fault.weight = Cause.TWO_CLASSES, 1 + pair.overlap
        return fault
    fault.cause = Cause.NEAR_COPY
    if pair.more:
        fault.message += f", like {pair.more:,} more boxes; they may be a detector's raw output"
        fault.weight = 1
    if pair.droppable:
        fault.edit, fault.does = DropBox(pair.at, old=pair.box), "drops the box"
    return fault


def _stacked_fault(stacked: Counter[frozenset[str]]) -> Fault:
    named = (" and ".join(map(quoted, sorted(labels))) for labels, _ in stacked.most_common())
    message = (
        f"{count(stacked.total(), 'box')} have a second label ({some(named)}); so many are taken "
        "to be on purpose, but most trainers learn only one class for each object"
    )
    return Fault(message, Cause.LABELS_STACKED, does="refuses until you ignore labels-stacked")
