"""Crops and frames of tracking sets."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from dsclean.model.boxes import Size
from dsclean.model.faults import Fault
from dsclean.rules.dataset import Dataset, DatasetFault
from dsclean.rules.images import image_name
from dsclean.rules.registry import Stage, rule
from dsclean.rules.subject import Subject
from dsclean.rules.tallies import Tally, tally
from dsclean.text.wording import count, dimensions


@rule("crop-blank", "warning", "quarantine", Stage.IMAGE)
def crop_blank(subject: Subject) -> Iterator[Fault]:
    """A SiamBAN crop of one flat colour in the middle, where the target should be.

    The crop script pads with the mean colour, so this is what a box outside its frame leaves.
    """
    if subject.image and subject.image.blank:
        yield Fault(f"{image_name(subject)} is one flat colour where the target should be")


class SizeInGroup(NamedTuple):
    group: str  # an index of crops, or a sequence
    size: Size


@tally
class ImageSizes(Tally):
    crops: Counter[SizeInGroup]
    frames: Counter[SizeInGroup]

    def add_all(self, subjects: list[Subject]) -> None:
        for record, size in [(s.record, s.real) for s in subjects if s.real]:
            if record.crop:
                self.crops[SizeInGroup(record.path, size)] += 1
            elif record.sequence is not None:
                self.frames[SizeInGroup(record.sequence, size)] += 1


def _by_group(counter: Counter[SizeInGroup]) -> dict[str, list[Size]]:
    """Return the sizes in each group, the most common first."""
    found: dict[str, list[Size]] = {}
    for group, size in sorted(counter, key=lambda key: (-counter[key], key)):
        found.setdefault(group, []).append(size)
    return found


@rule("crop-size", "error", "quarantine", Stage.DATASET)
def crop_size(dataset: Dataset) -> Iterator[DatasetFault]:
    """A SiamBAN crop that is not of its index's common square size, mostly 511×511."""
    sizes = _by_group(dataset.tallies[ImageSizes].crops)
    common = {path: next((s for s in own if s[0] == s[1]), None) for path, own in sizes.items()}
    if all(own == [common[path]] for path, own in sizes.items()):
        return
    for record in dataset.records():
        expected = common.get(record.path)
        if record.crop and record.selected and record.size and record.size != expected:
            others = f"the others are {dimensions(*expected)}" if expected else "crops are square"
            yield DatasetFault(
                Fault(f"{record.image} is {dimensions(*record.size)}, but {others}"), record
            )


@rule("frame-size-changes", "warning", "quarantine", Stage.DATASET)
def frame_size_changes(dataset: Dataset) -> Iterator[DatasetFault]:
    """The frames of one sequence differ in size. Said once a sequence, at the first odd frame."""
    sizes = dataset.tallies[ImageSizes].frames
    mixed = {name: own for name, own in _by_group(sizes).items() if len(own) > 1}
    if not mixed:
        return
    for record in dataset.records():
        if record.sequence in mixed and record.size and record.size != mixed[record.sequence][0]:
            usual = mixed.pop(record.sequence)[0]
            frames = count(sizes[SizeInGroup(record.sequence, usual)], "frame")
            message = (
                f"{record.image} is {dimensions(*record.size)}, against {frames} of "
                f"{dimensions(*usual)}"
            )
            yield DatasetFault(Fault(message), record)
