"""A lost image or a lost end of a file causes other faults, which get no finding of their own."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from dsclean.model.causes import Cause
from dsclean.model.findings import Obstacle, Ruling
from dsclean.model.records import Key
from dsclean.rules.dataset import Dataset, DatasetFault
from dsclean.rules.registry import reviews
from dsclean.storage import paths
from dsclean.text.wording import count

_SIGNS_OF_A_STUB = ("size-invalid", "box-empty")


@reviews("image-missing")
def stubs(dataset: Dataset, rulings: Sequence[Ruling]) -> Iterator[DatasetFault]:
    """A tool that cannot open an image may still save an annotation, with zeros in it."""
    absent = {
        r.record.key: r
        for r in rulings
        if r.record and r.fault.cause is Cause.IMAGE_ABSENT and r.remedy == "quarantine"
    }
    signs: dict[Key, list[Ruling]] = {}
    for ruling in dataset.rulings:
        if ruling.rule in _SIGNS_OF_A_STUB and ruling.record and ruling.record.key in absent:
            signs.setdefault(ruling.record.key, []).append(ruling)
    lacks = {key: words for key, own in signs.items() if (words := _what_a_stub_lacks(own))}
    if not lacks:
        return
    for record in dataset.records():
        if record.key in lacks:
            own = absent[record.key]
            message = f"{own.fault.message}, and the annotation has {lacks[record.key]}"
            fault = replace(own.fault, message=message)
            yield DatasetFault(fault, record, replaces=[own, *signs[record.key]])


def _what_a_stub_lacks(rulings: Sequence[Ruling]) -> str:
    """Return "" if the annotation is more than a stub, so that its faults need their findings."""
    lacks = []
    if any(ruling.rule == "size-invalid" for ruling in rulings):
        lacks.append("no usable size")
    if any(ruling.obstacle is Obstacle.NO_BOX_LEFT for ruling in rulings):
        lacks.append("only empty boxes")
    elif any(ruling.rule == "box-empty" for ruling in rulings):
        return ""
    return " and ".join(lacks)


@reviews("count-mismatch")
@reviews("annotation-unreadable")
def files_cut_short(dataset: Dataset, rulings: Sequence[Ruling]) -> Iterator[DatasetFault]:
    """The images that have no annotation were probably in the lost part of the file."""
    for ruling in rulings:
        if not (ruling.fault.values.get("ends_file") and ruling.severity == "error"):
            continue
        if (record := dataset.record_of(ruling)) is None:
            continue
        lost = [p for p in dataset.unlisted_images() if paths.is_under(p, record.image_folder)]
        message = ruling.fault.message
        if lost:
            message += (
                f". It was probably cut short, since {count(len(lost), 'image')} "
                f"{'have' if lost[1:] else 'has'} no entry, such as {lost[0]}; copy it again"
            )
        half_a_name = [
            other
            for other in dataset.rulings
            if other.rule == "image-missing" and other.record == ruling.record
            if not paths.is_image(record.id)
        ]
        fault = replace(ruling.fault, message=message, related=tuple(lost))
        yield DatasetFault(fault, record, replaces=[ruling, *half_a_name])
