"""Marks: what a decision knows its record by, after other records have moved or gone.

Users keep digests in their files, so the way to compute them must never change.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping
from typing import NamedTuple

import xxhash

from dsclean.model.choices import Choice
from dsclean.model.records import Key, Record
from dsclean.model.settings import Settings
from dsclean.rules.dataset import RecordFacts
from dsclean.storage import paths
from dsclean.text.wording import printable

# A file, and a record's id there. Where the id is only a position, its image's digest instead.
Name = tuple[str, str]
_UNUSABLE_IMAGE = "0" * 16


class Mark(NamedTuple):
    file: str
    record: str
    annotation: str  # a digest
    image: str  # a digest; "" if the image was not read
    copy: int | None = None  # as in `Choice`
    copies: int | None = None

    @property
    def digest(self) -> str:
        return f"{self.annotation}-{self.image}" if self.image else self.annotation

    @property
    def name(self) -> Name:
        return _name(self.file, self.record, self.image)

    def fits(self, choice: Choice) -> bool:
        """Whether the content is the same. Images are compared only if both runs read them."""
        annotation, _, image = choice.digest.partition("-")
        return annotation == self.annotation and (image == self.image or "" in (image, self.image))


def name_of(choice: Choice) -> Name:
    return _name(choice.file, choice.record, choice.digest.partition("-")[2])


def is_position(file: str, record: str) -> bool:
    """Whether the id is like train.record#7, and so shifts when an earlier record goes."""
    shard, _, index = record.rpartition("#")
    return shard == file and index.isdigit()


def portable(name: str) -> str:
    """Return a path or an id as a decision holds it, which is the same on every machine."""
    return printable(f"…/{paths.name(name)}" if paths.is_absolute(name) else name)


class Marker:
    """Makes the marks of one scan's records."""

    def __init__(self, settings: Settings, not_fetched: Collection[Key | None]) -> None:
        self._reads_images, self._not_fetched = settings.images == "full", not_fetched

    def mark(self, record: Record, facts: RecordFacts) -> Mark:
        if record.image_data:
            image = xxhash.xxh3_128_hexdigest(record.image_data)[:16]
        elif not record.image or not self._reads_images or record.key in self._not_fetched:
            image = ""
        elif facts.identity is None:
            image = _UNUSABLE_IMAGE
        else:
            image = facts.identity.to_bytes(8, signed=True).hex()
        return Mark(portable(record.path), portable(record.id), _annotation_digest(record), image)


def numbered(marks: Mapping[Key, Mark]) -> dict[Key, Mark]:
    """Tell apart the records that have one name. They must come in reading order."""
    names = Counter(mark.name for mark in marks.values())
    shared = {key: mark for key, mark in marks.items() if names[mark.name] > 1}
    totals = Counter((mark.name, mark.digest) for mark in shared.values())
    seen: Counter[tuple[Name, str]] = Counter()
    for key, mark in shared.items():
        same = mark.name, mark.digest
        seen[same] += 1
        shared[key] = mark._replace(copy=seen[same], copies=totals[same])
    return {**marks, **shared}


def _annotation_digest(record: Record) -> str:
    """It covers values, not text, so the line endings that git may change do not matter."""
    parts = [f"{record.size.width:.9g} {record.size.height:.9g}" if record.size else ""]
    for box in record.boxes:
        label = box.label if box.class_id is None else box.class_id
        parts.append(f"{box.x1:.9g} {box.y1:.9g} {box.x2:.9g} {box.y2:.9g} {box.flagged:d} {label}")
    return xxhash.xxh3_64_hexdigest("\n".join(parts).encode(errors="surrogatepass"))


def _name(file: str, record: str, image: str) -> Name:
    return file, f"#{image}" if is_position(file, record) else record
