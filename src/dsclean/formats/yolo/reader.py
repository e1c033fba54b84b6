"""From an image and its label file to a record."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dsclean import limits, paths
from dsclean.formats.base import Unit
from dsclean.formats.textfiles import read_text
from dsclean.formats.yolo.rows import STYLE, Rows, Scheme, parse_rows
from dsclean.model import Fault, LabelList, Record
from dsclean.settings import Settings
from dsclean.storage import Store


class Pair(NamedTuple):
    id: str
    image: str | None  # None if a list names the record and nothing of it exists
    label: str | None  # None if there is no label file
    splits: tuple[str, ...]
    fault: Fault | None = None
    background: bool = True  # what having no label file means


class Batch(NamedTuple):
    pairs: Sequence[Pair]
    scheme: Scheme


def make_unit(pairs: Sequence[Pair], scheme: Scheme) -> Unit:
    return Unit(Batch(pairs, scheme), [pair.label for pair in pairs if pair.label])


def read(store: Store, work: Batch, settings: Settings) -> Iterator[Record | Fault]:
    scheme = work.scheme
    for pair in work.pairs:
        # Two images can share a label file, so the image tells their records apart.
        record = Record(
            pair.id, pair.label or pair.id, STYLE, pair.id, image=pair.image, splits=pair.splits
        )
        record.faults += [pair.fault] if pair.fault else []
        if pair.label is None:
            record.complete = pair.background
        else:
            _read_label(store, record, scheme, settings)
        if (
            scheme.yaml
            and not scheme.keypoints
            and any(box.identity and box.shape == "box" for box in record.boxes)
        ):
            message = "the rows hold keypoints, which Ultralytics reads only with a kpt_shape here"
            yield Fault(message, "annotation-dialect", path=scheme.yaml)
        yield record


def _read_label(store: Store, record: Record, scheme: Scheme, settings: Settings) -> None:
    record.files = (record.path,)
    file = read_text(store, record.path, settings, limits.RECORD_FILE_BYTES)
    if not file.readable or not file.decoded.certain:
        record.faults += file.faults
        record.complete = False
        return
    rows = parse_rows(file.lines, scheme)
    record.boxes, record.complete = rows.boxes, rows.complete
    record.faults += [*(file.faults if rows.complete else ()), *rows.faults]
    record.labels = _known_labels(record, rows, scheme, settings)
    found, wanted = paths.name(record.path), f"{paths.stem(record.id)}.txt"
    if found != wanted:
        message = (
            f"loaders on Linux look for {wanted} and take the image for a background, as "
            f"{paths.how_names_differ(wanted, found)}; rename the file"
        )
        record.faults.append(Fault(message, "annotation-dialect"))


def _known_labels(
    record: Record, rows: Rows, scheme: Scheme, settings: Settings
) -> LabelList | None:
    """An id with no name is reported here, where its range can be given, and not again."""
    classes = scheme.classes
    known = classes.labels if classes else None
    if known is None and settings.rename:  # with no names, only an id can replace an id
        ids = [*(box.label for box in rows.boxes), *filter(str.isdecimal, settings.rename.values())]
        known = LabelList("the dataset's class ids", dict.fromkeys(ids, 0))
    reported = [box for box in rows.unknown if box.label not in settings.rename]
    for box in reported:
        message = f"class id {box.label.removeprefix('id ')} is "
        if classes:
            span = f"{min(classes.names)} to {max(classes.names)}" if classes.names else "none"
            message += f"not in {classes.labels.path}, whose ids are {span}"
        else:
            message += "negative"
        record.faults.append(Fault(message, "label-unknown", box=box))
    if known is None or not reported:
        return known
    return known._replace(ids={**known.ids, **{box.label: -1 for box in reported}})
