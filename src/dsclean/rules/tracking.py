"""Crops and frames of tracking sets."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import Any

from dsclean.model import Fault, Size
from dsclean.rules.images import image_name
from dsclean.rules.registry import Stage, rule, tally
from dsclean.rules.subject import Subject
from dsclean.rules.survey import DatasetFault, Survey
from dsclean.wording import count, dimensions


@rule("crop-blank", "warning", "quarantine", Stage.IMAGE)
def crop_blank(subject: Subject) -> Iterator[Fault]:
    """A SiamBAN crop of one flat colour in the middle, where the target should be.

    The crop script pads with the mean colour, so this is what a box outside its frame leaves.
    """
    if subject.image and subject.image.blank:
        yield Fault(f"{image_name(subject)} is one flat colour where the target should be")


@tally
def count_frame_sizes(subject: Subject, counter: Counter[Any]) -> None:
    record = subject.record
    if subject.real and record.crop:
        counter["crop-size", record.path, subject.real] += 1
    elif subject.real and record.sequence is not None:
        counter["frame-size", record.sequence, subject.real] += 1


def _sizes(survey: Survey, topic: str) -> dict[str, list[Size]]:
    """The sizes in each group, commonest first."""
    found: dict[str, list[Size]] = {}
    entries = [(key, number) for key, number in survey.tally.items() if key[0] == topic]
    for key, _ in sorted(entries, key=lambda entry: (-entry[1], entry[0])):
        found.setdefault(key[1], []).append(key[2])
    return found


@rule("crop-size", "error", "quarantine", Stage.DATASET)
def crop_size(survey: Survey) -> Iterator[DatasetFault]:
    """A SiamBAN crop that is not of its index's common square size, mostly 511×511."""
    sizes = _sizes(survey, "crop-size")
    common = {path: next((s for s in own if s[0] == s[1]), None) for path, own in sizes.items()}
    if all(own == [common[path]] for path, own in sizes.items()):
        return
    for row in survey.rows():
        expected = common.get(row.path)
        if row.crop and row.selected and row.size and row.size != expected:
            others = f"the others are {dimensions(*expected)}" if expected else "crops are square"
            yield DatasetFault(Fault(f"{row.image} is {dimensions(*row.size)}, but {others}"), row)


@rule("frame-size-changes", "warning", "quarantine", Stage.DATASET)
def frame_size_changes(survey: Survey) -> Iterator[DatasetFault]:
    """The frames of one sequence differ in size. Said once a sequence, at the first odd frame."""
    mixed = {name: own for name, own in _sizes(survey, "frame-size").items() if len(own) > 1}
    for row in survey.rows() if mixed else ():
        if row.sequence in mixed and row.size and row.size != mixed[row.sequence][0]:
            usual = mixed.pop(row.sequence)[0]
            frames = count(survey.tally["frame-size", row.sequence, usual], "frame")
            message = (
                f"{row.image} is {dimensions(*row.size)}, against {frames} of {dimensions(*usual)}"
            )
            yield DatasetFault(Fault(message), row)
