"""Reads an image and its label file into a record."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dsclean import limits
from dsclean.formats.interface import Unit
from dsclean.formats.shared.text_files import read_text
from dsclean.formats.yolo.rows import STYLE, TRACK_STYLE, RowFormat, Rows, parse_rows
from dsclean.model.boxes import Box
from dsclean.model.causes import Cause
from dsclean.model.faults import Fault, Values
from dsclean.model.labels import ClassIds, LabelList
from dsclean.model.records import Record
from dsclean.model.settings import Settings
from dsclean.model.splits import Splits, role
from dsclean.storage import Store, paths


class Pair(NamedTuple):
    id: str
    image: str | None  # None if a list names the record and nothing of it exists
    label: str | None  # None if there is no label file
    splits: Splits
    fault: Fault | None = None
    background: bool = True  # whether a missing label file means that there are no boxes
    label_folder: str | None = None  # where loaders look, if `label` may be in another folder


class Batch(NamedTuple):
    pairs: Sequence[Pair]
    row_format: RowFormat
    check_names: bool  # False if the plan has one fault for all misnamed label files


def make_unit(
    pairs: Sequence[Pair], row_format: RowFormat, check_names: bool = True
) -> Unit[Batch]:
    labels = [pair.label for pair in pairs if pair.label]
    return Unit(read, Batch(pairs, row_format, check_names), labels)


def read(store: Store, work: Batch, settings: Settings) -> Iterator[Record | Fault]:
    row_format, reported = work.row_format, set[str]()
    style = TRACK_STYLE if row_format.identities else STYLE
    for pair in work.pairs:
        # Two images can share a label file, so the image is a record's `at`.
        record = Record(
            pair.id, pair.label or pair.id, style, pair.id, image=pair.image, splits=pair.splits
        )
        if pair.fault:
            record.faults.append(pair.fault)
        if pair.label is None:
            record.complete = pair.background
            if pair.background and any(role(split) == "train" for split in pair.splits):
                message = "the image has no label file; if it shows no object, give it an empty one"
                record.faults.append(Fault(message, Cause.BACKGROUND_WITHOUT_FILE))
        else:
            _read_label(store, record, row_format, settings)
            if work.check_names and (fault := _name_fault(record, pair.label_folder)):
                record.faults.append(fault)
        if row_format.identities:
            yield record
            continue
        if settings.has_task:
            outlines = sum(box.shape != "box" for box in record.boxes)
            points = sum(box.shape == "box" and bool(box.identity) for box in record.boxes)
            record.extras = {"masks": outlines, "rotated": outlines, "keypoints": points}
        for box in record.boxes:
            if box.identity and (fault := _shape_fault(box, record, row_format, reported)):
                yield fault
        yield record


def _shape_fault(
    box: Box, record: Record, row_format: RowFormat, reported: set[str]
) -> Fault | None:
    """Report rows that are more than a box. This concerns the set, so once is enough."""
    variant = "keypoints" if box.shape == "box" else "polygons"
    if variant == "keypoints" and row_format.yaml and not row_format.keypoints:
        # A polygon that runs along the edge can have 0 and 1 where the flags would be, but not 2.
        variant = "certain" if isinstance(box.identity, tuple) and 2 in box.identity else "likely"
    if variant in reported:
        return None
    reported.add(variant)
    if variant in ("certain", "likely"):
        message = "the rows hold keypoints, which Ultralytics reads only with a kpt_shape here"
        return Fault(message, Cause.KEYPOINTS_UNDECLARED, path=row_format.yaml, variant=variant)
    message = f"the rows hold {variant}, and not plain boxes"
    folder = paths.parent(record.path) or "."
    return Fault(message, Cause.ROWS_NOT_BOXES, path=folder, variant=variant)


def _read_label(store: Store, record: Record, row_format: RowFormat, settings: Settings) -> None:
    record.files = (record.path,)
    file = read_text(store, record.path, settings, limits.RECORD_FILE_BYTES)
    for fault in file.faults:
        fault.variant = "label-file"  # loaders lose one record for it, where a list stops them
    if not file.readable or not file.decoded.known:
        record.faults += file.faults
        record.complete = False
        return
    rows = parse_rows(file.lines, row_format, settings.shift_class_ids)
    record.boxes, record.complete = rows.boxes, rows.complete
    if rows.complete:
        record.faults += file.faults
    record.faults += rows.faults
    record.number_prefix = None if row_format.classes else ""
    if classes := row_format.classes:
        record.class_ids = ClassIds(
            "yolo", classes.labels.path, classes.names, None, classes.rivals
        )
    record.labels = _known_labels(record, rows, row_format, settings)


def _name_fault(record: Record, folder: str | None) -> Fault | None:
    found, wanted = paths.name(record.path), f"{paths.stem(record.id)}.txt"
    if folder is not None and folder != paths.parent(record.path):
        message = (
            f"loaders look for this label file as {paths.join(folder, wanted)}, and take "
            f"{record.id} for a background; move the file there"
        )
        return Fault(message, Cause.LABEL_FILE_MISNAMED)
    if found == wanted:
        return None
    if paths.fold(found) == paths.fold(wanted):
        message = (
            f"loaders on Linux look for {wanted} and take the image for a background, as "
            f"{paths.how_names_differ(wanted, found)}; rename the file"
        )
        return Fault(message, Cause.LABEL_FILE_CASE)
    message = (
        f'the label file is "{found}", but loaders look for "{wanted}" and take the image for a '
        "background; rename the file"
    )
    return Fault(message, Cause.LABEL_FILE_MISNAMED)


def _known_labels(
    record: Record, rows: Rows, row_format: RowFormat, settings: Settings
) -> LabelList | None:
    """Report each id that has no name, and return labels that keep rules from repeating that."""
    classes = row_format.classes
    known = classes.labels if classes else None
    reported = [box for box in rows.unknown if box.label not in settings.rename]
    for box in reported:
        class_id = box.label.removeprefix("id ")
        message = f"class id {class_id} is "
        if classes:
            span = f"{min(classes.names)} to {max(classes.names)}" if classes.names else "none"
            message += f"not in {classes.labels.path}, whose ids are {span}"
        else:
            message += "negative"
        values = Values(written=(class_id,))
        if classes:
            values["label_list"] = classes.labels
        record.faults.append(Fault(message, Cause.CLASS_ID_UNKNOWN, box=box, values=values))
    if known is None or not reported:
        return known
    return known._replace(ids={**known.ids, **{box.label: -1 for box in reported}})
