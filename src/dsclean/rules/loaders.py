"""Valid annotations that one trainer's parser fails on. Trainer profiles turn these on."""

from __future__ import annotations

from collections.abc import Iterator
from math import ceil, floor, inf

from dsclean.model.causes import Cause
from dsclean.model.edits import RenameImage
from dsclean.model.faults import Fault
from dsclean.rules.registry import Stage, declare, rule
from dsclean.rules.subject import Subject, called, set_box, written
from dsclean.storage import paths
from dsclean.text.integers import int_accepts
from dsclean.text.wording import number

declare(
    "field-missing",
    "off",
    "repair quarantine",
    """An object lacks one of `fields`, which are optional in VOC but needed by this trainer.

    The repair writes the default: 0, or Unspecified for `pose`. Other optional fields, such as
    `<folder>` or COCO's `area`, are worked out from the record.
    """,
    by_cause={Cause.FIELD_ABSENT: "off", Cause.FIELD_VALUE_REFUSED: "off"},
    options={"fields": ("difficult",)},
)
declare(
    "field-order",
    "off",
    "repair quarantine",
    """A `bndbox` whose children are not in the order xmin, ymin, xmax, ymax.

    Converters that read them by position mix up the coordinates.
    """,
)
declare(
    "placeholder-row",
    "off",
    "quarantine",
    "The row of zeros after a WIDER FACE count of 0, which some loaders read as a face.",
)
declare(
    "loader-crash",
    "error",
    "quarantine",
    """Your own dataset class failed on a sample. Only `dsclean trial` reports this.

    The finding has the sample's index, the seed that repeats the failure, the failing line and,
    where it can be found, the file. `clean` does not run your loader, so skip the indices in the
    report's `quarantined` yourself.
    """,
)


@rule(
    "name-unsafe",
    "off",
    "repair quarantine",
    Stage.RECORD,
    once_per_sequence=True,
    by_cause={
        Cause.SPACE_IN_NAME: "off",
        Cause.HIDDEN_NAME: "off",
        Cause.EXTENSION_NOT_READ: "off",
        Cause.IMAGE_NAMED_OTHERWISE: "off",
    },
)
def name_unsafe(
    subject: Subject, *, no_spaces: bool = False, must_contain: str = ""
) -> Iterator[Fault]:
    """An image path that this trainer's list parser misreads, or an extension that it misses.

    `no-spaces` is for parsers that split lines on white space, and `must-contain` for those that
    know a path by its extension. The repair gives the image an extension that the trainer looks
    for, and does not change its content.
    """
    image = subject.record.image
    if image is None or (
        image.endswith(".jpg") and not (" " in image or must_contain or no_spaces)
    ):
        return
    # Folders above the name that the annotation gives are never in a list.
    name = subject.record.id if image.endswith(subject.record.id) else image.rpartition("/")[2]
    if len(name.split()) > 1:
        message = f"{name} has a space, at which this trainer splits its list's lines"
        yield Fault(message, None if no_spaces else Cause.SPACE_IN_NAME)
    is_unread = subject.settings.asks_for(Cause.EXTENSION_NOT_READ, paths.extension(image))
    if must_contain not in name and not is_unread:
        yield Fault(f"{name} lacks {must_contain}, by which some loaders know a path")
    elif not image.endswith(".jpg") and not (subject.image and subject.image.trouble):
        yield _extension_fault(subject, image, name)


def _extension_fault(subject: Subject, image: str, name: str) -> Fault:
    extension, loader = paths.extension(image), subject.settings.loader
    message = f"{name} ends in {extension or 'no extension'}, which this trainer does not look for"
    fault = Fault(message, Cause.EXTENSION_NOT_READ, variant=extension)
    kind = subject.image.kind if subject.image else ""
    # A new name does not help an image whose content the loader refuses.
    is_refused = bool(kind and loader and loader.fails_on(Cause.TYPE_NOT_DECODABLE, kind))
    if loader and loader.extensions and (subject.settings.convert_images or not is_refused):
        renames = (own.edit for own in subject.record.faults if isinstance(own.edit, RenameImage))
        latest = next((rename.path for rename in renames), image)
        new = latest.removesuffix(extension) + loader.extensions[0]
        fault.edit = RenameImage(new, old=latest, new=new)
        fault.does = f"renames it to {paths.name(new)}"
    return fault


@rule("coordinate-fractional", "off", "repair quarantine", Stage.ROUNDING)
def coordinate_fractional(subject: Subject) -> Iterator[Fault]:
    """A coordinate such as 45.7 or 45.0, where the trainer calls `int()` on the text.

    The repair rounds outward, staying inside the image.
    """
    style = subject.record.style
    if style.space != "pixels" or style.layout != "xyxy":
        return
    if subject.record.only_integers and subject.boxes is subject.record.boxes:
        return
    width, height = subject.size or (inf, inf)
    for box in subject.boxes:
        text = box.text
        if text and type(text[0]) is str and f"{text[0]}{text[1]}{text[2]}{text[3]}".isdecimal():
            continue  # a quick test that nearly every box passes
        texts = box.text[:4] or [number(value) for value in box.corners]  # after a repair
        bad = [index for index, text in enumerate(texts) if not _is_integer(text)]
        if bad and box.shape == "box":
            x2, y2 = floor(min(ceil(box.x2), width)), floor(min(ceil(box.y2), height))
            edit = set_box(box, style, (max(floor(box.x1), 0), max(floor(box.y1), 0), x2, y2))
            message = f"{called(box, style)} has {written(box, style, *bad)}, which int() refuses"
            yield Fault(
                message,
                box=box,
                edit=edit,
                does="rounds outward",
                values={"written": tuple(str(texts[index]).strip() for index in bad)},
            )


def _is_integer(text: object) -> bool:
    """Whether `int()` accepts a coordinate. One that is not stored as text always passes."""
    return not isinstance(text, str) or int_accepts(text)


@rule("coordinate-zero", "off", "repair quarantine", Stage.ROUNDING)
def coordinate_zero(subject: Subject) -> Iterator[Fault]:
    """A minimum of 0, where the trainer subtracts 1 from an unsigned value and gets 65535."""
    style = subject.record.style
    if style.space != "pixels" or style.layout != "xyxy":
        return
    for box in subject.boxes:
        if (box.x1 < 1 or box.y1 < 1) and box.shape == "box":
            bad = [axis for axis in (0, 1) if box.corners[axis] < 1]
            edit = set_box(box, style, (max(box.x1, 1), max(box.y1, 1), box.x2, box.y2))
            message = (
                f"{called(box, style)} has {written(box, style, *bad)}, and this trainer "
                "counts from 1"
            )
            yield Fault(
                message,
                box=box,
                edit=edit,
                does="makes it 1",
                values={"fields": tuple(style.names[axis] for axis in bad)},
            )
