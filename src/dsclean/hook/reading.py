"""Reads a dataset's records under names that can be compared between two of its states."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import lru_cache

import xxhash

from dsclean.formats.interface import Plan
from dsclean.model.faults import Fault
from dsclean.model.records import Record
from dsclean.scanning.open import Source
from dsclean.storage import paths


def read_items(source: Source, plan: Plan) -> Iterator[tuple[int, Record | Fault]]:
    """Yield each record and each fault on a file, with the index of its unit."""
    yield from ((-1, fault) for fault in plan.faults)
    for index, unit in enumerate(plan.units()):
        for item in unit.read(source.tree.store, unit.work, source.settings):
            yield index, item


def absolute(source: Source, path: str | None) -> str:
    return _joined(source.tree.store.root, path or "")


@lru_cache(maxsize=64)  # all records of an index have the same path
def _joined(root: str, path: str) -> str:
    return os.path.normpath(os.path.join(root, path))


def image_of(source: Source, record: Record, follow: bool) -> str:
    """Return a name for the record's image. With `follow`, it stays the same if the image moves."""
    if record.image_data is not None:  # its id changes when a record before it is removed
        return xxhash.xxh3_64_hexdigest(record.image_data)
    if not follow:
        return record.image or record.id
    store = source.tree.store
    if record.image and store.kind(record.image):
        return store.real(record.image)
    return paths.name(record.image or record.id)
