"""Crops and frames of tracking sets."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dsclean.model.boxes import Box, Size
from dsclean.model.faults import Fault
from dsclean.rules.dataset import Dataset, DatasetFault, RecordFacts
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


@rule("frame-frozen", "warning", "quarantine", Stage.DATASET)
def frame_frozen(dataset: Dataset) -> Iterator[DatasetFault]:
    """Frames of one sequence have the same bytes, but the target's box moves across them.

    The script that cut the video has then written one frame again and again, and the boxes are
    in the wrong place. A repeated frame whose box stays, or only shakes, is normal.
    """
    runs = [
        frames
        for repeat in dataset.repeats()
        for frames in _by_sequence(repeat)
        if len({frame.boxes_digest for frame in frames if frame.labels}) > 1
    ]
    boxes = dataset.boxes_of([frame for frames in runs for frame in frames]) if runs else {}
    said = set()
    for frames in sorted(runs, key=lambda frames: (-len(frames), frames[0].id)):
        first = frames[0]
        if first.sequence not in said and _moves([boxes.get(f.key, []) for f in frames]):
            said.add(first.sequence)
            message = (
                f"{len(frames):,} frames from {first.id} to {frames[-1].id} have the same image, "
                "but the box moves; cut the frames from the video again"
            )
            yield DatasetFault(Fault(message, related=(frames[-1].id,), weight=len(frames)), first)


def _by_sequence(records: Sequence[RecordFacts]) -> list[list[RecordFacts]]:
    """Return each sequence's frames in order, if there are more than a change of rate explains."""
    frames: dict[str, list[RecordFacts]] = {}
    for record in records:
        if record.sequence is not None and record.selected:
            frames.setdefault(record.sequence, []).append(record)
    return [sorted(own, key=lambda frame: frame.key) for own in frames.values() if len(own) > 2]


def _moves(frames: list[list[Box]]) -> bool:
    """Whether the centre of a box in the last frame is in none of the boxes of the first."""
    valid = ([box for box in boxes if box.x1 < box.x2 and box.y1 < box.y2] for boxes in frames)
    shown = list(filter(None, valid))
    centres = (((b.x1 + b.x2) / 2, (b.y1 + b.y2) / 2) for boxes in shown[-1:] for b in boxes)
    return not all(
        any(box.x1 <= x <= box.x2 and box.y1 <= y <= box.y2 for box in shown[0]) for x, y in centres
    )
