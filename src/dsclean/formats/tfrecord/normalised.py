"""The Object Detection API's and SSD's schema: an encoded image, and a list per coordinate."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping

from dsclean.formats.tfrecord.class_text import legacy_texts, text_of
from dsclean.formats.tfrecord.edits import RecodeTexts
from dsclean.formats.tfrecord.example import Features
from dsclean.formats.tfrecord.object_lists import check_lists, without_objects
from dsclean.formats.tfrecord.schema import (
    Family,
    Labels,
    MalformedError,
    Names,
    as_text,
    declared_size,
    label_of_id,
    single,
    values,
)
from dsclean.model.boxes import Box, BoxStyle
from dsclean.model.causes import Cause
from dsclean.model.edits import DropBox, Edit, SetBox, SetLabel, SetSize
from dsclean.model.faults import Fault
from dsclean.model.records import Record
from dsclean.storage import paths
from dsclean.text.wording import count, dimensions, quoted, short

STYLE = BoxStyle(space="normalised", slack=1e-5)  # float32, often of numbers with six decimals

_FOUR_FLOATS = "%.7g %.7g %.7g %.7g"  # the digits that a float32 holds
_MASKS, _KEYPOINTS = "image/object/mask", "image/object/keypoint/x"
_FLAGS = ("image/object/difficult", "image/object/is_crowd", "image/object/bbox/difficult")


def fill(record: Record, features: Features, family: Family, rename: Mapping[str, str]) -> None:
    names = family.names
    record.image_data = single(features, names.image, bytes)
    if declared := single(features, names.format, bytes):
        record.image_type = paths.IMAGE_TYPES.get("." + as_text(declared).lower().lstrip("."))
    _read_size(record, features, names)
    columns = [values(features, name, float) for name in names.corners]
    objects = len(columns[0])
    for name, column in zip(names.corners, columns, strict=True):
        if len(column) != objects:
            raise MalformedError(
                f"{short(name)} has {count(len(column), 'value')}, but {short(names.xmin)} has "
                f"{objects:,}",
                Cause.LIST_LENGTHS_DIFFER,
            )
    record.droppable = check_lists(features, family, objects)
    texts, ids = classes(features, names, family.encoding)
    if family.encoding or family.labels:  # otherwise the texts are compared with nothing
        texts = _with_legacy_texts(record, features, family, texts)
    if family.labels and (with_spaces := family.labels.with_spaces):
        texts = [text.strip() if with_spaces.get(text.strip()) == text else text for text in texts]
    labels = texts or [""] * objects
    if ids and not all(labels):
        labels = [
            text or label_of_id(n, family.labels) for text, n in zip(labels, ids, strict=True)
        ]
    record.boxes = [
        Box(x1, y1, x2, y2, labels[at], at, None, (_FOUR_FLOATS % (x1, y1, x2, y2)).split())
        for at, (x1, y1, x2, y2) in enumerate(zip(*columns, strict=True))
    ]
    if not texts:
        for box, number in zip(record.boxes, ids, strict=False):
            box.class_id = number
    if _MASKS in features or _KEYPOINTS in features:
        record.extras = {
            "masks": objects if features.get(_MASKS) else 0,
            "keypoints": objects if features.get(_KEYPOINTS) else 0,
        }
    for name in _FLAGS:
        for box, flag in zip(record.boxes, features.get(name, ()), strict=False):
            box.flagged |= flag == 1
    if texts and family.labels and family.labels.by_id:
        record.label_ids = [family.labels.known.ids.get(text.strip()) for text in texts]
        if ids:
            record.faults += _disagreements(record.boxes, ids, family.labels, rename)
    elif texts and not family.labels:
        record.label_ids = ids


def classes(features: Features, names: Names, encoding: str | None) -> tuple[list[str], list[int]]:
    """Return each object's class text and id. Either list may be empty."""
    texts = values(features, names.text, bytes) or values(features, names.ssd_text, bytes)
    ids = values(features, names.label, int) or values(features, names.ssd_label, int)
    return [text_of(text, encoding) for text in texts], ids


def _with_legacy_texts(
    record: Record, features: Features, family: Family, texts: list[str]
) -> list[str]:
    """Report class texts that are not UTF-8, and return all texts as they then read."""
    name = family.names.text if features.get(family.names.text) else family.names.ssd_text
    written = features.get(name, [])
    readings, fault = legacy_texts(written, name, record.path, family.encoding)
    if fault is None:
        return texts
    record.faults.append(fault)
    return [readings.get(value, text) for value, text in zip(written, texts, strict=True)]


def _read_size(record: Record, features: Features, names: Names) -> None:
    width, height = single(features, names.width, int), single(features, names.height, int)
    shape = _shape(features, names)
    if width is not None or height is not None:
        record.size = declared_size(width, height)
        if shape and width and height and min(width, height) > 0 and shape[:2] != [height, width]:
            message = (
                f"the declared size is {record.size.text}, but {short(names.shape)} gives "
                f"{dimensions(shape[1], shape[0])}"
            )
            record.faults.append(Fault(message, Cause.SIZE_DIFFERS))
    elif shape:
        record.size = declared_size(shape[1], shape[0])


def _shape(features: Features, names: Names) -> list[int]:
    shape = features.get(names.shape, [])
    return shape if len(shape) in (2, 3) and type(shape[0]) is int else []


def _disagreements(
    boxes: list[Box], ids: list[int], labels: Labels, rename: Mapping[str, str]
) -> list[Fault]:
    faults = []
    for box, number in zip(boxes, ids, strict=True):
        text = box.label.strip()
        expected = labels.known.ids.get(text, number)  # a rule reports an unknown text
        is_renamed = text in rename or box.label in rename
        if expected != number and (text, number) not in labels.pairs and not is_renamed:
            other = labels.by_id.get(number)
            message = (
                f"{quoted(text)} has class id {number}, but {labels.known.path} gives it {expected}"
                + (f" and gives {number} to {quoted(other)}" if other else "")
            )
            faults.append(
                Fault(
                    message,
                    Cause.CLASS_ID_DIFFERS,
                    box=box,
                    values={"written": (text, str(number)), "label_list": labels.known},
                )
            )
    return faults


def edited(
    features: Features, family: Family, edits: Iterable[Edit], id_of: Callable[[str], int | None]
) -> tuple[Features, list[Edit]]:
    """Return the features that change, with their new values, and the edits that changed them."""
    names = family.names
    changed: Features = {}
    dropped, applied = set(), []

    def put(name: str, at: int, value: object) -> bool:
        """Return whether the value is a new one."""
        if not features.get(name) or value is None:
            return False
        if name not in changed:
            changed[name] = features[name][:]
        old, changed[name][at] = changed[name][at], value
        return bool(old != value)

    for edit in edits:
        effects = []
        match edit:
            case SetSize():
                sizes = size_features(features, names, *map(int, edit.size))
                changed |= sizes
                effects = [new != features.get(name) for name, new in sizes.items()]
            case SetBox():
                corners = zip(names.corners, edit.corners, strict=True)
                effects = [put(name, edit.box, float(value)) for name, value in corners]
            case SetLabel():
                text = family.labels.as_written(edit.label) if family.labels else edit.label
                effects = [
                    put(name, edit.box, text.encode()) for name in (names.text, names.ssd_text)
                ]
                effects += [
                    put(name, edit.box, id_of(edit.label))
                    for name in (names.label, names.ssd_label)
                ]
            case RecodeTexts():
                effects = [
                    put(name, at, edit.texts[value].encode())
                    for name in (names.text, names.ssd_text)
                    for at, value in enumerate(changed.get(name, features.get(name, [])))
                    if value in edit.texts
                ]
            case DropBox():
                dropped.add(edit.box)
                effects = [True]
        if any(effects):
            applied.append(edit)
    if dropped:
        changed |= without_objects(features | changed, names, len(features[names.xmin]), dropped)
    return changed, applied


def size_features(features: Features, names: Names, width: int, height: int) -> Features:
    sizes: Features = {}
    if shape := _shape(features, names):
        sizes[names.shape] = [height, width, *shape[2:]]
    if features.get(names.width) or features.get(names.height):
        sizes |= {names.width: [width], names.height: [height]}
    return sizes
