"""Selects the records that a single annotation file, or a commit, is about."""

from __future__ import annotations

from typing import NamedTuple

from dsclean.model.records import Key, Record


class Selection(NamedTuple):
    files: frozenset[str]  # a record is covered if its annotation, image or other file is here
    changed: frozenset[Key] = frozenset()  # a record with one of these keys is covered too
    file_faults: bool = True  # False if the plan holds the faults on files already

    def covers(self, record: Record) -> bool:
        if record.path in self.files or record.image in self.files:
            return True
        if not self.files.isdisjoint(record.files):
            return True
        if any(fault.path in self.files for fault in record.faults):
            return True
        return record.key in self.changed
