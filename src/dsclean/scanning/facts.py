"""Keeps the `RecordFacts` of a unit as a list for each field, which is quick to build and send."""

from __future__ import annotations

import marshal
from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import TYPE_CHECKING, Any

from dsclean.model.boxes import Box
from dsclean.model.edits import DropBox, repaired_boxes
from dsclean.model.findings import Ruling
from dsclean.model.images import ImageFacts
from dsclean.model.records import Record
from dsclean.model.settings import Settings
from dsclean.rules.dataset import RecordFacts
from dsclean.rules.subject import Subject
from dsclean.scanning.digests import (
    box_codes,
    boxes_digest,
    image_identity,
    lone_box_digests,
    path_identities,
)
from dsclean.scanning.record_checks import CheckedBatch
from dsclean.scanning.usage import boxes_by_filter

if TYPE_CHECKING:
    from dsclean.model.record_runs import RecordRun

Columns = dict[str, list[Any]]  # by the name of the field


class FactColumns:
    def __init__(self, unit: int, settings: Settings, fingerprints: bool) -> None:
        self._unit, self._settings, self._fingerprints = unit, settings, fingerprints
        self._columns: Columns = {name: [] for name in RecordFacts._fields}

    def add(
        self,
        records: list[Record],
        images: list[ImageFacts | None],
        selected: list[bool],
        checked: CheckedBatch,
    ) -> None:
        """`checked` holds only the records that are `selected`."""
        scope, loader, subjects = self._settings.scope, self._settings.loader, checked.subjects
        identities = list(map(image_identity, records, images))
        if scope.is_partial:  # a record that the trainer never sees is no copy
            covered = zip(identities, map(scope.covers, records), strict=True)
            identities = [identity if is_covered else None for identity, is_covered in covered]
        by_filter: list[dict[str, int] | None] = [None] * len(subjects)
        if loader:
            by_filter = list(map(boxes_by_filter, subjects, checked.rulings, repeat(loader)))
        repaired = [record.boxes for record in records]
        lost: list[tuple[str, ...]] = [()] * len(records)
        for at, rulings in enumerate(_spread(checked.rulings, selected)):
            if rulings:
                repaired[at], lost[at] = _after_repairs(repaired[at], rulings)
        sizes, sketches = _spread([s.real for s in subjects], selected), [b""] * len(records)
        if self._fingerprints:
            from dsclean.scanning.sketches import packed_sketch

            sketches = list(map(packed_sketch, records, images, repaired, sizes))
        new: Columns = {
            "id": [record.id for record in records],
            "path": [record.path for record in records],
            "at": [record.at for record in records],
            "line": [record.line for record in records],
            "unit": [self._unit] * len(records),
            "splits": [record.splits for record in records],
            "image": [record.image for record in records],
            "files": [record.files for record in records],
            "sequence": [record.sequence for record in records],
            "identity": identities,
            "size": sizes,
            "crop": [record.crop for record in records],
            "labels": list(map(_first_lines, repaired)),
            "lost_labels": lost,
            "boxes_digest": list(map(boxes_digest, repaired)),
            "selected": selected,
            "boxes_by_filter": _spread(by_filter, selected),
            "box_codes": [own or b"" for own in _spread(box_codes(subjects), selected)],
            "sketch": sketches,
        }
        self._extend(new)

    def add_run(self, run: RecordRun, subject: Subject) -> None:
        """Add records that are all sound, and for which `subject` stands."""
        loader, label = self._settings.loader, subject.boxes[0].label
        shared = {
            "path": run.path,
            "unit": self._unit,
            "splits": run.splits,
            "sequence": None,
            "size": None,
            "crop": run.crop,
            "lost_labels": (),
            "selected": True,
            "box_codes": b"",
            "boxes_by_filter": loader and boxes_by_filter(subject, (), loader),
            "sketch": b"",
        }
        own: Columns = {
            "id": run.ids,
            "at": run.ats,
            "line": run.lines,
            "image": run.images,
            "files": run.files,
            "identity": path_identities(run.images),
            "labels": [{label: line} for line in run.lines],
            "boxes_digest": lone_box_digests(run.corners, label),
        }
        self._extend(own | {name: [value] * len(run.ids) for name, value in shared.items()})

    def _extend(self, new: Columns) -> None:
        for name, column in self._columns.items():
            column += new[name]

    def identities(self) -> list[int]:
        return [identity for identity in self._columns["identity"] if identity is not None]

    def packed(self) -> bytes:
        return marshal.dumps(self._columns)


def unpack_facts(packed: bytes) -> Iterator[tuple[Any, ...]]:
    """Yield each record's facts as a plain tuple."""
    return zip(*marshal.loads(packed).values(), strict=True)


def _spread(values: list[Any], selected: list[bool]) -> list[Any]:
    """Give the values of the selected records their places among all, and None to the others."""
    if len(values) == len(selected):
        return values
    remaining = iter(values)
    return [next(remaining) if is_selected else None for is_selected in selected]


def _first_lines(boxes: list[Box]) -> dict[str, int | None]:
    lines = {}
    for box in reversed(boxes):
        lines[box.label] = box.line
    return lines


def _after_repairs(
    boxes: list[Box], rulings: Sequence[Ruling]
) -> tuple[list[Box], tuple[str, ...]]:
    """Return the boxes as they will be written, and the labels that lose all their boxes."""
    edits = [ruling.edit for ruling in rulings if ruling.edit]
    repaired = repaired_boxes(boxes, edits)
    undropped = repaired_boxes(boxes, (edit for edit in edits if not isinstance(edit, DropBox)))
    return repaired, tuple({box.label for box in undropped} - {box.label for box in repaired})
