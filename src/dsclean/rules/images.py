"""Images that are absent, damaged, or not what a loader expects."""

from __future__ import annotations

from collections.abc import Iterator

from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.rules.dataset import Dataset, DatasetFault
from dsclean.rules.registry import Stage, declare, off_for, rule
from dsclean.rules.subject import Subject
from dsclean.text.wording import dimensions, number, short


def image_name(subject: Subject) -> str:
    return short(subject.record.image, 300) if subject.record.image else "the embedded image"


def image_fault(subject: Subject) -> Fault | None:
    """Return the fault of an image that could not be read or decoded."""
    image = subject.image
    if image is None or image.trouble is None:
        return None
    return Fault(f"{image_name(subject)} {image.detail}", image.trouble, variant=image.kind)


declare(
    "image-missing",
    "error",
    "quarantine",
    """The record's image does not exist.

    A name that matches only in another letter case opens on Windows and macOS, but not on the
    Linux machine that trains. The message says so.
    """,
    Stage.IMAGE,
)
declare(
    "image-not-fetched",
    "warning",
    "quarantine",
    "The image is kept in Git LFS, DVC or git-annex and is not here, so it was not checked.",
    Stage.IMAGE,
    once_per_sequence=True,
)
declare(
    "image-corrupt",
    "error",
    "quarantine",
    """The image is empty, truncated or damaged, or the file is not an image.

    Many damaged JPEGs open without an error in Pillow, and show grey or shifted blocks.
    """,
    Stage.IMAGE,
)
declare(
    "decoder-crash",
    "error",
    "quarantine",
    "The image killed or hung the decoder, and did so again when retried alone.",
    Stage.IMAGE,
)


def _judged_size(subject: Subject) -> tuple[str, float, float] | None:
    """Return a name and the size from the image's header, or else the declared size."""
    image = subject.image
    if image and image.width:
        return None if image.trouble else (image_name(subject), image.width, image.height)
    return subject.declared and ("the declared size", *subject.declared)


@rule("image-too-large", "error", "quarantine", Stage.IMAGE, once_per_sequence=True)
def image_too_large(subject: Subject, *, max_pixels: float = 178_956_970) -> Iterator[Fault]:
    """More pixels than `max-pixels`, the point at which Pillow refuses an image.

    Judged from the header, or from the declared size where there is no image. Such an image is
    never decoded.
    """
    if (size := _judged_size(subject)) and (pixels := size[1] * size[2]) > max_pixels:
        yield Fault(
            f"{size[0]} is {dimensions(*size[1:])}, which takes {pixels * 3 / 2**30:,.1f} GiB "
            f"decoded; the limit is {max_pixels:,.0f} pixels",
            weight=pixels,
        )


@rule("image-too-small", "error", "quarantine", Stage.IMAGE, once_per_sequence=True)
def image_too_small(subject: Subject, *, min_side: float = 10) -> Iterator[Fault]:
    """A side shorter than `min-side` pixels: mostly a placeholder from a failed download."""
    if (size := _judged_size(subject)) and (side := min(size[1:])) < min_side:
        yield Fault(
            f"{size[0]} is {dimensions(*size[1:])}, with a side under {number(min_side)} px",
            weight=-side,
            explains=() if subject.real else subject.boxes,
        )


@rule("image-aspect", "warning", "quarantine", Stage.IMAGE, once_per_sequence=True)
def image_aspect(subject: Subject, *, max_ratio: float = 20) -> Iterator[Fault]:
    """One side is over `max-ratio` times the other, so that a resize leaves a sliver."""
    size = subject.real if subject.image and subject.image.width else subject.declared
    if size and (ratio := max(size) / min(size)) > max_ratio:
        yield Fault(f"{image_name(subject)} is {dimensions(*size)}, or {ratio:.0f}:1", weight=ratio)


@rule(
    "image-channels",
    "note",
    "quarantine",
    Stage.IMAGE,
    once_per_sequence=True,
    by_format=off_for("mot", "sot"),
)
def image_channels(subject: Subject) -> Iterator[Fault]:
    """Grey, alpha, CMYK or 16-bit pixels, which break loaders that assume three 8-bit channels."""
    if subject.real and subject.image and (channels := subject.image.channels):
        what = "has an alpha channel" if channels == "alpha" else f"is {channels}"
        yield Fault(f"{image_name(subject)} {what}")


@rule("image-unlisted", "warning", "leave-out", Stage.DATASET, by_format={"yolo": "note"})
def image_unlisted(dataset: Dataset) -> Iterator[DatasetFault]:
    """An image that no annotation covers. In YOLO that is a background, and only a note."""
    if any(ruling.fault.cause is Cause.IMAGES_NOT_FOUND for ruling in dataset.rulings):
        return  # these are the images that were looked for in the wrong folder
    lost = {p for r in dataset.rulings if "ends_file" in r.fault.values for p in r.fault.related}
    for path in dataset.unlisted_images():
        if path not in lost:
            yield DatasetFault(Fault("no annotation covers this image", path=path))
