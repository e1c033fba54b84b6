"""Many records that are alike, held as lists of their values and not as objects."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import repeat
from typing import NamedTuple

from dsclean.model.boxes import Box, BoxStyle
from dsclean.model.faults import Fault
from dsclean.model.records import Record
from dsclean.model.splits import Splits


class RecordRun(NamedTuple):
    """Records that follow each other in a file. Each has one box with no label, and no fault."""

    path: str
    style: BoxStyle
    splits: Splits
    crop: bool
    ids: list[str]
    ats: list[int]
    lines: list[int]  # also those of the boxes
    images: list[str]
    files: list[tuple[str, ...]]
    texts: list[list[str]]  # of the boxes: a list each for x1, y1, x2 and y2
    corners: list[list[float]]  # likewise

    def part(self, start: int, stop: int | None) -> RecordRun:
        own = slice(start, stop)
        return self._replace(
            ids=self.ids[own],
            ats=self.ats[own],
            lines=self.lines[own],
            images=self.images[own],
            files=self.files[own],
            texts=[column[own] for column in self.texts],
            corners=[column[own] for column in self.corners],
        )

    def records(self) -> Iterator[Record]:
        (x1, y1, x2, y2), texts = self.corners, zip(*self.texts, strict=True)
        boxes = map(Box, x1, y1, x2, y2, repeat(""), repeat(0), self.lines, texts)
        for id_, at, line, image, files, box in zip(
            self.ids, self.ats, self.lines, self.images, self.files, boxes, strict=True
        ):
            record = Record(id_, self.path, self.style, at, line, [box], [], None, image)
            record.splits, record.crop, record.files = self.splits, self.crop, files
            yield record

    def stand_in(self) -> Record:
        """Return a record that raises AttributeError for each value in which the records differ.

        So whatever code finds for it without that error, it would find for each of the records.
        """
        record = next(self.part(0, 1).records())
        (box,) = record.boxes
        del record.id, record.at, record.line, record.image, record.files
        del box.x1, box.y1, box.x2, box.y2, box.line, box.text
        return record


def as_records(items: Iterable[RecordRun | Record | Fault]) -> Iterator[Record | Fault]:
    for item in items:
        if isinstance(item, RecordRun):
            yield from item.records()
        else:
            yield item
