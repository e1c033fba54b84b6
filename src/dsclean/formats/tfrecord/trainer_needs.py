"""Finds what a readable record lacks for the trainer of its layout."""

from __future__ import annotations

from collections.abc import Iterator
from math import inf

from dsclean.formats.tfrecord.edits import SetFeature
from dsclean.formats.tfrecord.example import Features
from dsclean.formats.tfrecord.schema import Family, Names, as_text
from dsclean.images.kinds import PNG_SIGNATURE
from dsclean.model.causes import Cause
from dsclean.model.edits import SetLabel
from dsclean.model.faults import Fault
from dsclean.model.records import Record
from dsclean.text.wording import count, quoted, short

_WEIGHT, _MASK = "image/object/weight", "image/object/mask"
_KEYPOINT_X, _KEYPOINT_Y = "image/object/keypoint/x", "image/object/keypoint/y"


def faults_of_rows(record: Record, features: Features, names: Names) -> Iterator[Fault]:
    """FPN_Tensorflow parses these two features, though it does not use them."""
    for name, value in ((names.raw_name, record.id.encode()), (names.row_count, len(record.boxes))):
        if name not in features:
            shown = as_text(value) if isinstance(value, bytes) else str(value)
            edit = SetFeature(name, [value], new=f"{name}: {shown}")
            message = f"the record has no {short(name)}"
            yield _absent(message, name, "row-feature", edit, f"writes {shown}")
    yield from _background_ids(record)


def faults_of_lists(record: Record, features: Features, family: Family) -> Iterator[Fault]:
    names = family.names
    if features.get(names.format) in ([b"raw"], [b"RAW"]):
        yield _raw_format(record, names.format)
    if not record.boxes:
        return
    if features.get(names.text):
        yield from _texts_not_found(record, features[names.text], family)
    elif not features.get(names.label):
        yield from _no_classes(features, names)
    elif not (family.labels and family.labels.by_id) or 0 in family.labels.by_id:
        yield from _background_ids(record)  # otherwise a rule reports the id as unknown
    if _WEIGHT in features or _MASK in features or _KEYPOINT_X in features:
        yield from _unusable_lists(record, features)


def _absent(message: str, name: str, variant: str, edit: SetFeature | None, does: str) -> Fault:
    return Fault(
        message,
        Cause.FIELD_ABSENT,
        edit=edit,
        does=does,
        values={"fields": (name,)},
        variant=variant,
    )


def _refused(message: str, name: str, variant: str) -> Fault:
    return Fault(message, Cause.FEATURE_REFUSED, values={"fields": (name,)}, variant=variant)


def _raw_format(record: Record, name: str) -> Fault:
    fault = _refused(f'{short(name)} is "raw", so the image is not decoded', name, "raw")
    for start, kind in ((b"\xff\xd8", "jpeg"), (PNG_SIGNATURE, "png")):
        if record.image_data and record.image_data.startswith(start):
            fault.edit = SetFeature(name, [kind.encode()], old=f"{name}: raw", new=kind)
            fault.does = f"writes {kind}"
    return fault


def _no_classes(features: Features, names: Names) -> Iterator[Fault]:
    """SSD-Tensorflow keeps the classes under other names."""
    message = f"the boxes have no class in {short(names.text)} or {short(names.label)}"
    for name, other in ((names.text, names.ssd_text), (names.label, names.ssd_label)):
        if found := features.get(other):
            edit = SetFeature(name, found, new=f"{name}: a copy of {other}")
            yield _absent(message, name, "class", edit, f"copies {short(other)}")
            return
    yield _absent(message, names.label, "class", None, "")


def _background_ids(record: Record) -> Iterator[Fault]:
    ids = [box.class_id for box in record.boxes if box.class_id is not None and box.class_id < 1]
    if ids:
        message = (
            f"class id {ids[0]} is given to {count(ids.count(ids[0]), 'box')}, but the trainer "
            "counts classes from 1, and 0 is the background"
        )
        yield Fault(message, Cause.BACKGROUND_ID)


def _texts_not_found(record: Record, texts: list[bytes], family: Family) -> Iterator[Fault]:
    """The decoder looks each text up letter for letter, and then does not read the id."""
    labels, name = family.labels, family.names.text
    if all(texts) and not (labels and labels.with_spaces):
        return
    for box, text in zip(record.boxes, texts, strict=True):
        wanted = labels.as_written(box.label) if labels else box.label
        if text and (wanted == box.label or text == wanted.encode()):
            continue
        why = f"{quoted(box.label)}, but the label map has {quoted(wanted)}" if text else "empty"
        fault = _refused(f"{short(name)} of box {box.at + 1} is {why}", name, "class-text")
        if labels and labels.by_id and box.label in labels.known.ids:
            fault.edit = SetLabel(box.at, box.label, old=as_text(text), new=wanted)
            fault.box, fault.does = box, f"writes {quoted(wanted)}"
        yield fault


def _unusable_lists(record: Record, features: Features) -> Iterator[Fault]:
    objects, boxes = len(record.boxes), count(len(record.boxes), "box")
    weights = (w for w in features.get(_WEIGHT, ()) if type(w) is float and not 0 <= w < inf)
    if (weight := next(weights, None)) is not None:
        yield _refused(f"{_WEIGHT} has {weight:g}, which multiplies the loss", _WEIGHT, "weight")
    xs, ys = len(features.get(_KEYPOINT_X, ())), len(features.get(_KEYPOINT_Y, ()))
    if xs != ys or xs % objects:
        message = f"the keypoints have {xs:,} x and {ys:,} y values for {boxes}"
        yield _refused(message, _KEYPOINT_X, "keypoints")
    masks, size = features.get(_MASK), record.size
    pixels = size.width * size.height if size else 0
    if masks and size and type(masks[0]) is float and 0 < objects * pixels != len(masks):
        message = f"{_MASK} has {count(len(masks), 'value')} for {boxes} of a {size.text} image"
        yield _refused(message, _MASK, "masks")
