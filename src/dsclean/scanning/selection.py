"""Which records a lone annotation file, or a commit, is about."""

from __future__ import annotations

import marshal
from typing import NamedTuple

import xxhash

from dsclean.model.records import Record


class Selection(NamedTuple):
    files: frozenset[str]  # a record is covered if its annotation, image or other file is here
    changed: frozenset[int] = frozenset()  # so is a record with one of these digests
    file_faults: bool = True  # False if the plan holds the faults on files already

    def covers(self, record: Record) -> bool:
        if record.path in self.files or record.image in self.files:
            return True
        if not self.files.isdisjoint(record.files):
            return True
        if any(fault.path in self.files for fault in record.faults):
            return True
        return bool(self.changed) and record_digest(record) in self.changed


def record_digest(record: Record) -> int:
    """Hash all that the rules look at in a record, but not its position in its file."""
    known = record.labels.ids if record.labels else None
    boxes = [(b.corners, b.label, known is None or b.label.strip() in known) for b in record.boxes]
    size = record.size and record.size.text
    faults = sorted(str(fault.cause) for fault in record.faults)
    # An embedded image has no name that lasts: its id changes when a record before it goes.
    image = record.id if record.image_data is None else xxhash.xxh3_64_hexdigest(record.image_data)
    # Version 2 writes equal values alike, whichever objects they share.
    return xxhash.xxh3_64_intdigest(
        marshal.dumps((image, record.path, record.image, size, boxes, faults), 2)
    )
