"""A COCO file as the positions of its entries, which take far less memory than their values."""

from __future__ import annotations

import codecs
from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from dsclean import limits, text
from dsclean.formats import jsonspans
from dsclean.formats.coco.layout import name_in_url
from dsclean.formats.jsonspans import JsonError, Span
from dsclean.formats.textfiles import encoding_fault, read_or_fault
from dsclean.model import Fault
from dsclean.settings import Settings
from dsclean.storage import Store
from dsclean.text import LFS_POINTER

FILE_BYTES = 8 * limits.GIB
ENTRY_BYTES = 64 * limits.MIB
Kind = Literal["instances", "images", "captions", "panoptic", "other"]
_ARRAYS = ("images", "annotations", "categories")
_UTF8 = text.Decoded("")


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
        return (fields_of(data[a:b]) for a, b in zip(self.starts, self.ends, strict=True))

    def collect(self, data: bytes, start: int, lines: jsonspans.Lines) -> int:
        """Returns the array's end."""
        end = start + 1
        for begin, end in jsonspans.items(data, start, 1):
            if end - begin > ENTRY_BYTES:
                reason = f"an entry passes the limit of {ENTRY_BYTES:,} bytes"
                raise JsonError(data, begin, reason, "depth")
            self.starts.append(begin)
            self.ends.append(end)
            self.lines.append(lines.at(begin))
        return jsonspans.closed(data, end)


@dataclass(slots=True)
class Document:
    path: str
    images: Entries = field(default_factory=Entries)
    annotations: Entries = field(default_factory=Entries)
    categories: Entries = field(default_factory=Entries)
    arrays: set[str] = field(default_factory=set)  # which of the three the file has
    faults: list[Fault] = field(default_factory=list)
    intact: bool = True  # if not, the entries are those before the damage
    kind: Kind = "instances"
    boxless: bool = False  # polygons stand in for boxes throughout


@dataclass(slots=True)
class Content:
    data: bytes  # UTF-8, whatever the file's encoding
    original: text.Decoded = _UTF8  # without its text
    fault: Fault | None = None

    def encoded(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        if self.original.encoding == "utf-8":
            yield from chunks
        else:
            yield self.original.encode(b"".join(chunks).decode())


def fields_of(entry: bytes) -> dict[str, Any]:
    """An entry that is no object has no fields."""
    return jsonspans.load(entry) if entry.startswith(b"{") else {}


def name_of(image: dict[str, Any]) -> str | None:
    name, url = image.get("file_name"), image.get("coco_url")
    if name is None and isinstance(url, str):
        name = name_in_url(url)
    return name if isinstance(name, str) and name.strip() else None


def read_content(store: Store, path: str, settings: Settings) -> Content | Fault:
    data = read_or_fault(store, path, FILE_BYTES)
    if isinstance(data, Fault):
        return data
    if not _is_utf8(data):
        decoded = text.decode(data, settings.encoding)
        fault = encoding_fault(decoded, path)
        return Content(decoded.text.encode(), decoded._replace(text=""), fault)
    if not data.startswith(codecs.BOM_UTF8):
        return Content(data)
    fault = encoding_fault(text.Decoded("", "utf-8", codecs.BOM_UTF8), path)
    fault.message = "the file starts with a byte order mark, which Python's json.load refuses"
    fault.severity = None
    return Content(data, fault=fault)


def _is_utf8(data: bytes) -> bool:
    """In pieces, since the whole as text can take four times the file's size."""
    if b"\0" in data[:4]:
        return False
    if data.isascii():
        return True
    decoder = codecs.getincrementaldecoder("utf-8")()
    try:
        for start in range(0, len(data), limits.MIB):
            decoder.decode(data[start : start + limits.MIB])
    except UnicodeDecodeError:
        return False
    return True


def parse(path: str, data: bytes) -> Document:
    document, lines = Document(path), jsonspans.Lines(data)

    def visit(key: str, start: int) -> int | None:
        if key not in _ARRAYS or data[start : start + 1] != b"[":
            return None
        entries = Entries()
        setattr(document, key, entries)  # of a repeated key, loaders keep the last
        document.arrays.add(key)
        return entries.collect(data, start, lines)

    try:
        start = jsonspans.root(data)
        end = start + 1
        for member in jsonspans.members(data, start, visit=visit):
            end = member.end
        jsonspans.require_end(data, jsonspans.closed(data, end))
    except JsonError as error:
        document.intact = False
        document.faults.append(_damage(path, data, error))
    _classify(document, data)
    return document


def _damage(path: str, data: bytes, error: JsonError) -> Fault:
    if error.kind == "depth":
        return Fault(str(error), "limit-exceeded", error.line, path)
    if data.startswith(LFS_POINTER):
        message = "the file is a Git LFS pointer; run git lfs pull"
    elif jsonspans.root(data) == len(data):
        message = "the file is empty; export it again"
    else:
        way_out = "export or copy it again" if error.kind == "truncated" else "mend it there"
        message = f"{error}, and what follows is unchecked; {way_out}"
    return Fault(message, "annotation-unreadable", error.line, path)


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
