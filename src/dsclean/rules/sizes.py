"""The size that an annotation declares, against the image's own."""

from __future__ import annotations

from collections.abc import Iterator
from math import inf

from dsclean.model.boxes import Size
from dsclean.model.causes import Cause
from dsclean.model.edits import SetSize
from dsclean.model.faults import Fault
from dsclean.model.records import DeclaredSize
from dsclean.rules.registry import Stage, rule
from dsclean.rules.subject import Subject, misfits
from dsclean.text.wording import dimensions

_NEARLY = 1.02  # a box that ends this close to the edge was drawn on an image of this size


def _set_size(declared: DeclaredSize, real: Size) -> SetSize:
    return SetSize(real, old=declared.text, new=dimensions(*real))


def _why_invalid(size: DeclaredSize) -> Cause:
    if None in size.written:
        return Cause.SIZE_MISSING
    return Cause.SIZE_ZERO if 0 in (size.width, size.height) else Cause.SIZE_UNUSABLE


@rule("size-invalid", "error", "repair quarantine", Stage.SIZE)
def size_invalid(subject: Subject) -> Iterator[Fault]:
    """The declared size is missing, 0, negative or no number.

    labelImg writes 0×0 for images whose type differs from their name. Converters then divide by
    zero, and loaders clip every box to nothing. The size is repaired from the image if the boxes
    fit it.
    """
    record, real = subject.record, subject.real
    if record.size is None or subject.declared:
        return
    fault = Fault(
        f"the declared size is {record.size.text}", _why_invalid(record.size), record.size.line
    )
    fault.values["written"] = tuple(filter(None, record.size.written))
    if real is None or subject.image is None:
        fault.message += ", and there is no image to take it from"
    elif outside := misfits(record.boxes, record.style, (real[0] * _NEARLY, real[1] * _NEARLY)):
        fault.message += f", and the boxes do not fit the image's {dimensions(*real)}"
        fault.explains = outside
    elif (
        subject.image.orientation >= 5
        and real[0] != real[1]
        and not misfits(record.boxes, record.style, (real[1], real[0]))
    ):
        fault.message += ", and the boxes do not tell which frame of the rotated image is meant"
    else:
        fault.edit, fault.does = _set_size(record.size, real), f"sets it to {dimensions(*real)}"
    yield fault


@rule("size-mismatch", "error", "repair quarantine", Stage.SIZE, refuses=[Cause.SIZES_DIFFER_OFTEN])
def size_mismatch(subject: Subject, *, trust_image: bool = False) -> Iterator[Fault]:
    """The declared size differs from the image's.

    It is repaired only if width and height are merely swapped and the boxes fit the real size.
    Otherwise the image was cropped or resized after labelling, and nothing tells which. Set
    `trust-image` if you have seen that the boxes are on their objects: the size is then repaired.

    If a tenth of the records (and ten or more) have a wrong size, that is one error, and `clean`
    refuses until you choose.
    """
    record, real, declared = subject.record, subject.real, subject.declared
    if not (record.size and real and declared and subject.image) or real == declared:
        return
    swapped = declared == (real[1], real[0])
    is_as_loaded = subject.image.is_always_turned and real == subject.image.usual_size
    if swapped and subject.image.orientation >= 5 and not (subject.settings.loader or is_as_loaded):
        return  # image-rotated's case, which has no repair without a trainer
    fault = Fault(
        f"the declared size is {record.size.text}, but the image is {dimensions(*real)}",
        Cause.SIZE_DIFFERS,
        record.size.line,
        weight=max(declared[0] / real[0], real[0] / declared[0]),
    )
    outside = misfits(record.boxes, record.style, real)
    if record.style.space == "normalised":
        # Boxes that were divided by the wrong size show it by passing 1. Clipping would hide that.
        limit = 1 + record.style.slack
        fault.explains = outside = [box for box in record.boxes if inf > max(box.corners) > limit]
    else:
        fault.explains = [box for box in outside if not misfits([box], record.style, declared)]
    if swapped and not outside:
        fault.edit, fault.does = _set_size(record.size, real), "swaps width and height"
    elif trust_image and record.style.space == "pixels":
        fault.edit, fault.does = _set_size(record.size, real), f"sets it to {dimensions(*real)}"
        fault.explains = ()
    yield fault
