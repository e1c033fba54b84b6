"""Reads the records of a shard, or of a part of one."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from math import inf
from typing import NamedTuple

from dsclean import limits
from dsclean.errors import LimitError
from dsclean.formats.shared.quirks import Quirks
from dsclean.formats.shared.text_files import merge_fault, unreadable_fault
from dsclean.formats.tfrecord import fpn, normalised, trainer_needs
from dsclean.formats.tfrecord.corrections import correct
from dsclean.formats.tfrecord.detect import content_kind
from dsclean.formats.tfrecord.edits import Decompress, Recompress
from dsclean.formats.tfrecord.example import Features, parse
from dsclean.formats.tfrecord.framing import Frame, read_frames
from dsclean.formats.tfrecord.schema import Family, MalformedError, as_text, schema_of
from dsclean.formats.tfrecord.streams import Stream, expanded_start, open_stream
from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.model.labels import ClassIds
from dsclean.model.records import Record
from dsclean.model.settings import Settings
from dsclean.model.splits import is_selected, splits_of
from dsclean.storage import Store, fix_folder, paths
from dsclean.text.wording import short, some

_WAY_OUT = "download or write it again, or remove it"
_QUIRKS = frozenset({Cause.FEATURE_REFUSED, Cause.FIELD_ABSENT, Cause.BACKGROUND_ID})


class Stretch(NamedTuple):
    """A whole shard, or the frames of a plain one that begin between two offsets."""

    path: str
    size: int
    family: Family
    start: int = 0
    stop: float = inf
    first_index: int = 0


def read(store: Store, work: Stretch, settings: Settings) -> Iterator[Record | Fault]:
    try:
        with store.open(work.path) as file:
            if work.start:
                yield from _records(store, Stream(file, work.size, work.start), work, settings)
            elif fault := stand_in_fault(file.read(512), work):
                yield fault
            else:
                file.seek(0)
                yield from _records(store, open_stream(file, work.size), work, settings)
    except (PermissionError, FileNotFoundError) as error:
        yield unreadable_fault(error, work.path)
    except LimitError as error:
        message = f"the shard is not read to its end: {error}; decompress it, or split it"
        yield Fault(message, Cause.LIMIT_EXCEEDED, path=work.path)


def stand_in_fault(head: bytes, work: Stretch) -> Fault | None:
    """Report a file that starts with `head` and is not a shard at all."""
    content, path = content_kind(head), work.path
    if content == "pointer":
        message = "the shard is a Git LFS pointer, so it was not checked: run git lfs pull"
        return Fault(message, Cause.IMAGE_NOT_FETCHED, path=path)
    if content == "conflict":
        return merge_fault(head.decode("latin-1"), path)
    if content == "text":
        what = "a web page" if head.lstrip().startswith(b"<") else "text"
    elif not work.family.has_records and _is_junk(content, head):
        # If other records are intact, the damage is only quarantined.
        what = "zero bytes" if content == "zeros" else "other data"
    else:
        return None
    message = f"the file holds {what}, not TFRecords; {_WAY_OUT}"
    return Fault(message, Cause.WRONG_KIND_OF_FILE, path=path)


def _is_junk(content: str, head: bytes) -> bool:
    """Return whether the content is not a shard. An empty compressed shard is binary, but valid."""
    return content == "zeros" or (content == "binary" and any(expanded_start(head, 64)))


def _records(
    store: Store, stream: Stream, work: Stretch, settings: Settings
) -> Iterator[Record | Fault]:
    path, family, splits = work.path, work.family, splits_of(work.path)
    known = family.labels.known if family.labels else None
    index, damaged = work.first_index, False
    quirks = Quirks(settings)
    if stream.compression:
        yield _compressed_fault(stream.compression, path)
    for frame in read_frames(stream, work.stop):
        record = Record(f"{path}#{index}", path, normalised.STYLE, index, splits=splits)
        record.labels = known
        try:
            _fill(record, frame, family, quirks)
        except MalformedError as error:
            record.faults.append(error.fault)
            record.complete = False
        damaged |= frame.payload is None
        index += 1
        yield record
    if stream.flaw and not damaged:  # a damaged record explains a closing checksum
        edit = Recompress(old=stream.flaw, new=f"a sound {stream.compression} stream")
        message = f"{stream.flaw}, though every record is intact"
        yield Fault(message, Cause.STREAM_DAMAGED, path=path, edit=edit, does="compresses it again")
    if index == 0 and not _was_emptied_by_clean(store, path):
        if splits and not family.has_records and is_selected(settings.split, splits):
            message = f"the shard is empty, so it gives {splits[0]} no records; {_WAY_OUT}"
            yield Fault(message, Cause.SPLIT_SHARDS_EMPTY, path=path)
        else:
            message = "the shard holds no records; if it should, write it again"
            yield Fault(message, Cause.SHARD_EMPTY, path=path)


def _compressed_fault(compression: str, path: str) -> Fault:
    return Fault(
        f"the shard is compressed with {compression}, which the trainer does not expect",
        Cause.SHARD_COMPRESSED,
        path=path,
        edit=Decompress(old=compression, new="not compressed"),
        does="writes it uncompressed, under the same name",
    )


def _was_emptied_by_clean(store: Store, path: str) -> bool:
    first_record = json.dumps(f"{path}#0", ensure_ascii=False).encode(errors="replace")
    for folder in ("", fix_folder.NAME):
        log = paths.join(folder, paths.QUARANTINE_FILE)
        with suppress(OSError, LimitError):
            if first_record in store.read(log, limits.TEXT_FILE_BYTES):
                return True
    return False


def _fill(record: Record, frame: Frame, family: Family, quirks: Quirks) -> None:
    settings = quirks.settings
    if frame.payload is None:
        raise MalformedError(frame.trouble, frame.cause, offset=frame.offset)
    features, names = parse(frame.payload), family.names
    schema = schema_of(features, names)
    if features is None or schema == "other":
        if family.schema not in (schema, "foreign"):
            cause = Cause.NOT_AN_EXAMPLE if features is None else Cause.VALUE_MISSING
            raise MalformedError(_why_unknown(features, frame, family), cause, offset=frame.offset)
        record.complete = False
        return
    _add_faults(record, correct(features, family), quirks)
    origin = features.get(names.raw_name if schema == "rows" else names.filename)
    if origin and type(origin[0]) is bytes:
        record.origin = as_text(origin[0])
    try:
        if schema == "rows":
            fpn.fill(record, features, family)
        else:
            record.complete = schema == "boxes" or family.schema == "boxes"
            normalised.fill(record, features, family, settings.rename)
    finally:
        record.image_data = record.image_data or None
    if record.image_data is None:
        _look_elsewhere(record, names.pixels if schema == "rows" else names.image, family, settings)
    if schema == "rows":
        _add_faults(record, trainer_needs.faults_of_rows(record, features, names), quirks)
    else:
        _add_faults(record, trainer_needs.faults_of_lists(record, features, family), quirks)
    has_texts = features.get(names.text) or features.get(names.ssd_text)
    if not has_texts and family.labels and family.labels.by_id:
        record.class_ids = ClassIds("tfrecord", family.labels.known.path, family.labels.by_id)
    elif not has_texts:
        record.labels = None  # a plain list of names does not say which id it starts from
        record.number_prefix = ""


def _add_faults(record: Record, faults: Iterable[Fault], quirks: Quirks) -> None:
    for fault in faults:
        if fault.cause not in _QUIRKS or quirks.wants(fault.cause, fault.variant):
            record.faults.append(fault)


def _why_unknown(features: Features | None, frame: Frame, family: Family) -> str:
    record = f"the record at byte {frame.offset:,}"
    if features is None:
        return f"{record} passes its checksums, but is not a tf.train.Example with features"
    wanted = family.names.rows if family.schema == "rows" else family.names.image
    return f"{record} lacks {short(wanted)} and holds only {some(map(short, sorted(features)))}"


def _look_elsewhere(record: Record, feature: str, family: Family, settings: Settings) -> None:
    """For a record with no image bytes, use the file under --image-root, or add a fault."""
    record.image_type = None
    if settings.image_root is not None and record.origin and not family.has_images:
        name = record.origin.replace("\\", "/")
        name = paths.name(name) if paths.is_absolute(name) else name
        record.image = paths.resolve(settings.image_root, name)
    elif settings.images != "none" and (family.has_images or settings.image_root is not None):
        record.faults.append(
            Fault(f"the record has no bytes in {short(feature)}", Cause.IMAGE_NOT_EMBEDDED)
        )
