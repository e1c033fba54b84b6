"""A COCO file as the positions of its entries, which take far less memory than their values."""

from __future__ import annotations

from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from dsclean import limits
from dsclean.formats.coco.detect import name_in_url
from dsclean.formats.shared import json_spans
from dsclean.formats.shared.file_faults import why_unusable
from dsclean.formats.shared.json_items import item_positions
from dsclean.formats.shared.json_spans import JsonError, Span
from dsclean.formats.shared.text_files import (
    encoding_fault,
    is_utf8,
    merge_fault,
    no_content_fault,
    read_or_fault,
    utf8_bom,
)
from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.model.settings import Settings
from dsclean.model.splits import splits_of
from dsclean.storage import Store
from dsclean.text.encodings import Decoded, Encoding, decode
from dsclean.text.wording import quoted, some

FILE_BYTES = 8 * limits.GIB
ENTRY_BYTES = 64 * limits.MIB
Kind = Literal["instances", "images", "captions", "panoptic", "other"]
_ARRAYS = ("images", "annotations", "categories")
_VALUE_START = 4096  # bytes
_ENTRIES_AT_ONCE = 64
_WAY_OUT = "correct it, or export or download it again"


class Entries:
    """The items of one array."""

    def __init__(self) -> None:
        self.starts, self.ends, self.lines = array("q"), array("q"), array("I")

    def __len__(self) -> int:
        return len(self.starts)

    def span(self, at: int) -> Span:
        return Span(self.starts[at], self.ends[at])

    def text(self, data: bytes, at: int) -> bytes:
        return data[self.starts[at] : self.ends[at]]

    def value(self, data: bytes, at: int) -> dict[str, Any]:
        return fields_of(self.text(data, at))

    def values(self, data: bytes) -> Iterator[dict[str, Any]]:
        for first in range(0, len(self), _ENTRIES_AT_ONCE):
            last = min(first + _ENTRIES_AT_ONCE, len(self)) - 1
            values = json_spans.load(b"[%b]" % data[self.starts[first] : self.ends[last]])
            yield from [value if type(value) is dict else {} for value in values]

    def collect(self, data: bytes, start: int, lines: json_spans.Lines) -> int:
        """Store the positions of the items of the array at `start`, and return its end."""
        end = start + 1
        for starts, ends in item_positions(data, start, 1):
            if (end := ends[-1]) - starts[-1] > ENTRY_BYTES:  # so large an entry comes alone
                reason = f"an entry passes the limit of {ENTRY_BYTES:,} bytes"
                raise JsonError(data, starts[-1], reason, Cause.LIMIT_EXCEEDED)
            self.starts.fromlist(starts)
            self.ends.fromlist(ends)
            self.lines.fromlist(lines.at_each(starts))
        return json_spans.closed(data, end)


@dataclass(slots=True)
class Document:
    path: str
    images: Entries = field(default_factory=Entries)
    annotations: Entries = field(default_factory=Entries)
    categories: Entries = field(default_factory=Entries)
    arrays: set[str] = field(default_factory=set)  # which of the three the file has
    other_keys: dict[str, bytes] = field(default_factory=dict)  # with the start of each value
    faults: list[Fault] = field(default_factory=list)
    intact: bool = True  # if not, the entries are those before the damage
    kind: Kind = "instances"
    boxless: bool = False  # the file has polygons and no boxes


class Content(NamedTuple):
    data: bytes  # UTF-8 with no byte order mark, whatever the file's encoding
    encoding: Encoding = Encoding()
    fault: Fault | None = None


def fields_of(entry: bytes) -> dict[str, Any]:
    """Return an entry's fields. An entry that is not an object has none."""
    return json_spans.load(entry) if entry.startswith(b"{") else {}


def name_of(image: dict[str, Any]) -> str | None:
    name, url = image.get("file_name"), image.get("coco_url")
    if name is None and isinstance(url, str):
        name = name_in_url(url)
    return name if isinstance(name, str) and name.strip() else None


def read_content(store: Store, path: str, settings: Settings) -> Content | Fault:
    data = read_or_fault(store, path, FILE_BYTES)
    if isinstance(data, Fault):
        return data
    if is_utf8((data[at : at + limits.MIB] for at in range(0, len(data), limits.MIB)), path):
        decoded = Decoded("", bom=utf8_bom(data))
        data = data[len(decoded.bom) :]
    else:
        decoded = decode(data, settings.encoding)
        data = decoded.text.encode()
    return Content(
        data, decoded.saved_as, None if decoded.is_plain else encoding_fault(decoded, path)
    )


def parse(path: str, data: bytes) -> Document:
    document, lines = Document(path), json_spans.Lines(data)

    def visit(key: str, start: int) -> int | None:
        if key not in _ARRAYS or data[start : start + 1] != b"[":
            document.other_keys[key] = data[start : start + _VALUE_START]
            return None
        entries = Entries()
        setattr(document, key, entries)  # of a repeated key, loaders keep the last
        document.arrays.add(key)
        return entries.collect(data, start, lines)

    try:
        start = json_spans.root(data)
        end = start + 1
        for member in json_spans.members(data, start, visit=visit):
            end = member.end
        json_spans.require_end(data, json_spans.closed(data, end))
    except JsonError as error:
        document.intact = False
        document.faults.append(_damage(path, data, error))
    _classify(document, data)
    return document


def require_split_shape(document: Document, is_split: bool) -> None:
    """Mark a valid JSON file as damaged if loaders would not find its images or annotations.

    `is_split` says that the file's name and place are those of a split's annotations.
    """
    keys = document.other_keys
    misnamed = [k for k, text in keys.items() if b'"image_id"' in text and b'"bbox"' in text]
    # Test splits are often published without their annotations.
    needs_boxes = is_split and splits_of(document.path) != ("test",)
    if "annotations" not in document.arrays and document.images and (misnamed or needs_boxes):
        lacks = "annotations"
    elif is_split and "images" not in document.arrays and not document.annotations:
        lacks = "images"
    else:
        return
    names = [*misnamed, *sorted(document.arrays), *keys]
    has = f"its keys are {some(map(quoted, dict.fromkeys(names)), 5)}" if names else "it is {}"
    message = f'the file has no "{lacks}" list, which COCO needs ({has}); {_WAY_OUT}'
    document.faults.append(Fault(message, Cause.WRONG_KIND_OF_FILE, path=document.path))
    document.intact, document.kind = False, "instances"


def _damage(path: str, data: bytes, error: JsonError) -> Fault:
    near = data[max(error.offset - 1, 0) : error.offset + 8].decode(errors="replace")
    if fault := merge_fault(near, path):
        fault.line = error.line
        return fault
    if error.offset == json_spans.root(data) and not no_content_fault(data):
        start = data[error.offset : error.offset + _VALUE_START].decode(errors="replace")
        if why := "is a list" if start.startswith("[") else why_unusable(start):
            message = f'the file {why}, but COCO needs an object with "images"; {_WAY_OUT}'
            return Fault(message, Cause.WRONG_KIND_OF_FILE, path=path)
    message = str(error)
    if error.cause is not Cause.LIMIT_EXCEEDED:
        way_out = (
            "export or copy it again" if error.cause is Cause.JSON_TRUNCATED else "correct it there"
        )
        message += f", and what follows is unchecked; {way_out}"
    fault = no_content_fault(data, path) or Fault(message, error.cause, path=path)
    fault.line, fault.values["offset"] = error.line, error.offset
    return fault


def _classify(document: Document, data: bytes) -> None:
    annotations = document.annotations
    sample = range(0, len(annotations), len(annotations) // 200 + 1)
    keys = {
        key for at in sample for key, value in annotations.value(data, at).items() if value != []
    }
    if not keys.isdisjoint(("bbox", "segmentation", "keypoints")):
        document.boxless = "bbox" not in keys and "segmentation" in keys
    elif "segments_info" in keys:
        document.kind = "panoptic"
    elif "caption" in keys:
        document.kind = "captions"
    elif keys and "category_id" not in keys:
        document.kind = "other"
    elif document.intact and "annotations" not in document.arrays:
        document.kind = "images" if document.images else "other"
