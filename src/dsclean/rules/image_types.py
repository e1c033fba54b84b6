"""Valid images that a loader cannot open, or turns the wrong way."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from dsclean.images.varieties import VARIETIES
from dsclean.model.boxes import Size
from dsclean.model.causes import Cause
from dsclean.model.edits import ConvertImage, ResetOrientation
from dsclean.model.faults import Fault
from dsclean.model.findings import Ruling
from dsclean.model.images import EXIF, XMP, ImageFacts
from dsclean.model.settings import Settings
from dsclean.rules.images import image_name
from dsclean.rules.registry import Stage, rule
from dsclean.rules.subject import Subject, misfits
from dsclean.storage import paths
from dsclean.text.wording import count, dimensions

_WRITABLE = ("png", "jpeg", "bmp", "tiff", "webp")  # best first


def _claimed_type(subject: Subject) -> str | None:
    record = subject.record
    return record.image_type or paths.IMAGE_TYPES.get(paths.suffix(record.image or ""))


def _offer_conversion(
    fault: Fault, subject: Subject, opens: Sequence[str] = (), upright: bool = False
) -> Fault:
    """Under --convert-images, give the fault its repair. The new type follows the file's name."""
    image, loader = subject.image, subject.settings.loader
    if not (image and image.decoded):
        return fault
    fault.values["convertible"] = True
    opens = opens or (loader.opens if loader else ()) or _WRITABLE
    wanted = _claimed_type(subject)
    if loader and loader.fails_on(Cause.EXTENSION_NOT_READ, paths.extension(subject.record.image)):
        wanted = paths.IMAGE_TYPES.get(loader.extensions[0])  # the name that it is going to get
    kind = next((k for k in (wanted, *_WRITABLE) if k in opens and k in _WRITABLE), None)
    if image.kind == "tiff" and image.orientation_in == XMP:  # Pillow turns it only as a TIFF
        upright |= subject.real == (image.height, image.width) != (image.width, image.height)
    if subject.settings.convert_images and kind:
        new = kind.upper() + (", turned upright" if upright else "")
        fault.edit = ConvertImage(kind, upright, old=image.kind.upper(), new=new)
        fault.does = f"converts it to {new}"
    return fault


def _advise_conversion(found: Sequence[Ruling], settings: Settings) -> str:
    images = sum(
        "convertible" in ruling.fault.values and bool(ruling.remedy or ruling.raised_by)
        for ruling in found
        if ruling.edit is None
    )
    if settings.convert_images or not images:
        return ""
    return (
        f"With --convert-images, clean keeps {count(images, 'image')} that the trainer cannot read "
        "correctly, by encoding them again."
    )


@rule(
    "image-wrong-type",
    "warning",
    "repair quarantine",
    Stage.IMAGE,
    once_per_sequence=True,
    by_cause={
        Cause.TYPE_NOT_DECODABLE: "off",
        Cause.UNUSUAL_IMAGE: "off",
        Cause.UNDECODABLE_JPEG: "error",
    },
    adviser=_advise_conversion,
)
def image_wrong_type(subject: Subject, *, decodable: tuple[str, ...] = ()) -> Iterator[Fault]:
    """The content differs from the extension, or is of a type that the trainer cannot open.

    Loaders that pick a decoder by name fail, and many read no GIF or WebP. If `decodable`
    lists types, such as "jpeg" and "png", content of any other type is an error. The image is
    repaired only under `--convert-images`.
    """
    image, settings = subject.image, subject.settings
    if not image or not image.kind or image.trouble:
        return
    claimed = _claimed_type(subject)
    if image.kind == claimed == "jpeg" and not (image.variety or decodable):
        return
    name, kind = image_name(subject), image.kind.upper()
    if image.variety and not image.decodable:
        yield Fault(f"{name} {VARIETIES[image.variety]}", Cause.UNDECODABLE_JPEG)
        return
    faults = []
    if image.kind not in (decodable or ("jpeg",)):
        message = f"{name} is {kind}, which this trainer cannot decode"
        faults.append(Fault(message, Cause.TYPE_NOT_DECODABLE, variant=image.kind))
    if image.variety:
        message = f"{name} {VARIETIES[image.variety]}"
        faults.append(Fault(message, Cause.UNUSUAL_IMAGE, variant=image.variety))
    for fault in faults:
        assert fault.cause
        is_listed = decodable and fault.cause is Cause.TYPE_NOT_DECODABLE
        if is_listed or settings.asks_for(fault.cause, fault.variant):
            yield _offer_conversion(fault, subject, decodable)
            return  # one finding for one image
        yield fault
    if claimed and claimed != image.kind:
        how = "declared" if subject.record.image_type else "named"
        message = f"{name} is {kind}, {how} as {claimed.upper()}"
        fault = Fault(
            message, Cause.TYPE_DIFFERS, values={"claimed_type": claimed}, variant=image.kind
        )
        yield _offer_conversion(fault, subject, decodable)


@rule(
    "image-rotated",
    "warning",
    "repair quarantine",
    Stage.IMAGE,
    once_per_sequence=True,
    by_cause={Cause.EXIF_CONTRADICTS_SIZE: "error", Cause.TIFF_TURNED: "error"},
    adviser=_advise_conversion,
)
def image_rotated(subject: Subject) -> Iterator[Fault]:
    """The image has an EXIF orientation, which some loaders apply and others ignore.

    OpenCV's `imread` and Detectron2 turn the image; Pillow and TensorFlow do not. It is an error
    if the declared size is in one frame and the boxes are in the other. Such boxes are never
    clipped, since they are right for one of the frames. Every loader turns a TIFF, so it is an
    error if a TIFF's annotation is for the stored pixels. An orientation that is only in XMP, in a
    PNG's text or in an AVIF is applied by Detectron2 and Pillow's `exif_transpose`, not by OpenCV.

    There are two repairs, both only under `--trainer`. If the boxes fit only the stored pixels, the
    tag is reset, unless it is in a PNG's text or an AVIF. If they are for the rotated image,
    `--convert-images` turns the pixels.
    """
    image, real, record = subject.image, subject.real, subject.record
    if not image or not real or image.orientation == 1:
        return
    if image.is_always_turned:
        yield from _tiff_faults(subject, image, real)
        return
    other = real[1], real[0]
    frames = ["stored", "rotated"] if real == (image.width, image.height) else ["rotated", "stored"]
    turning, others, prefix = "OpenCV and Detectron2", "Pillow and TensorFlow", ""
    if image.kind == "tiff":
        turning, others, prefix = "loaders that use Pillow", "those that use OpenCV", "xmp-tiff-"
    elif image.orientation_in != EXIF:
        turning, others = "Detectron2 and Pillow's exif_transpose", "OpenCV and TensorFlow"
        prefix = "xmp-"
    elif image.kind == "webp":
        prefix = "webp-"
    wrong = turning if frames[0] == "stored" else others
    fault = Fault(
        f"{image_name(subject)} has {image.orientation_in} orientation {image.orientation}",
        Cause.EXIF_ORIENTATION,
        values={"orientation": image.orientation},
        variant=prefix + frames[0],
    )
    told = image.orientation >= 5 and other != real
    fits = f": the boxes fit the {frames[0]} {dimensions(*real)} frame"
    if told and subject.declared == other:
        loader = subject.settings.loader
        is_turned = (
            loader
            and loader.turns(fault.variant)
            and not loader.fails_on(Cause.EXIF_ORIENTATION, fault.variant)
        )
        if frames[0] == "rotated" and is_turned:
            return  # for this loader only the size is wrong
        fault.message += (
            f"{fits}, but the declared size is the {frames[1]} {dimensions(*other)}, so {wrong} "
            "will misplace the boxes and other loaders will clip them"
        )
        fault.cause, fault.weight = Cause.EXIF_CONTRADICTS_SIZE, 1
        fault.line = record.size and record.size.line
    elif told and (subject.declared == real or misfits(record.boxes, record.style, other)):
        fault.message += f"{fits}, so {wrong} will misplace them"
    else:
        fault.message += (
            f" and the boxes fit either frame: {turning} turn the image, "
            f"{others} do not, so one of the two will misplace them"
        )
        fault.variant = "either"
    yield _offer_turning(fault, subject, image)


def _tiff_faults(subject: Subject, image: ImageFacts, real: Size) -> Iterator[Fault]:
    record, stored = subject.record, (image.width, image.height)
    fault = Fault(
        f"{image_name(subject)} has TIFF orientation {image.orientation}, which loaders apply",
        Cause.EXIF_ORIENTATION,
        values={"orientation": image.orientation},
        variant="either",
    )
    if real != image.usual_size:
        fault.message += f", but the annotation is for the stored {dimensions(*stored)} frame"
        fault.cause, fault.variant, fault.weight = Cause.TIFF_TURNED, "stored", 1
        yield _offer_turning(fault, subject, image)
    elif real == stored or not (subject.declared or misfits(record.boxes, record.style, stored)):
        fault.message += ": the boxes are misplaced if they were drawn on the stored pixels"
        yield fault


def _offer_turning(fault: Fault, subject: Subject, image: ImageFacts) -> Fault:
    boxes, style = subject.record.boxes, subject.record.style
    if subject.settings.loader is None or misfits(boxes, style, subject.real or (0, 0)):
        return fault
    if fault.variant.endswith("rotated"):
        return _offer_conversion(fault, subject, upright=True)
    if image.orientation_in not in (EXIF, XMP):
        return fault
    # The declared size alone is no proof: scripts often take it from the stored pixels later.
    if fault.variant.endswith("stored") and misfits(boxes, style, (image.height, image.width)):
        fault.edit = ResetOrientation(old=str(image.orientation), new="1")
        fault.does = "resets the tag, and leaves the pixels alone"
    return fault
