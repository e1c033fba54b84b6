"""Counts what the records of each split of a trainer's config hold."""

from __future__ import annotations

from collections import Counter

from dsclean.model.boxes import Box
from dsclean.model.records import Record
from dsclean.rules.subject import Subject
from dsclean.rules.tallies import Tally, tally
from dsclean.storage import paths


@tally
class ConfigUse(Tally):
    """Each key starts with the index of the split in the scope."""

    records: Counter[int]
    labels: Counter[tuple[int, str, int | None, bool]]  # with its id, and whether it is listed
    lists: Counter[tuple[int, str, tuple[tuple[int, str], ...]]]  # a list's path, ids and names
    box_counts: Counter[tuple[int, int]]  # records, by their number of boxes
    shapes: Counter[tuple[int, str]]  # boxes, by the task that they can serve, or "" for all
    image_folders: Counter[tuple[int, str]]  # images that exist, by where their names start

    def add_all(self, subjects: list[Subject]) -> None:
        if subjects and subjects[0].settings.scope.splits:
            super().add_all(subjects)

    def add(self, subject: Subject) -> None:
        record = subject.record
        for at, own in subject.settings.scope.splits_of(record):
            self.records[at] += 1
            self.box_counts[at, subject.box_count] += 1
            self._add_list(at, record)
            # A box that is not listed may be dropped for that, so it is taken as it was read.
            for boxes, is_listed in ((subject.boxes, True), (record.boxes, False)):
                for box in boxes:
                    if _is_listed(box, record, number := _id_of(box, record)) is is_listed:
                        self.labels[at, box.label, number, is_listed] += 1
            self.shapes[at, ""] += len(record.boxes)
            for task, number in (record.extras or {}).items():
                self.shapes[at, task] += number
            if record.image and subject.image and not subject.image.trouble:
                self.image_folders[at, _image_folder(record, own.images)] += 1

    def _add_list(self, at: int, record: Record) -> None:
        source = record.class_ids or record.labels
        if source is None or any(key[:2] == (at, source.path) for key in self.lists):
            return
        if record.class_ids:
            entries = tuple(record.class_ids.names.items())
        elif record.labels:
            entries = tuple((number, name) for name, number in record.labels.ids.items())
        self.lists[at, source.path, entries] += 1


def _is_listed(box: Box, record: Record, number: int | None) -> bool:
    if record.class_ids and number is not None and number not in record.class_ids.names:
        return False
    return not record.labels or box.label in record.labels.ids


def _id_of(box: Box, record: Record) -> int | None:
    if box.class_id is not None:
        return box.class_id
    listed = record.labels.ids.get(box.label) if record.labels else None
    if listed is not None and (
        not record.class_ids or record.class_ids.names.get(listed) == box.label
    ):
        return listed
    number = box.label.removeprefix("id ")  # YOLO's label for an id that has no name
    is_number = record.class_ids is not None or record.number_prefix is not None
    return int(number) if is_number and number.isdecimal() and len(number) < 10 else None


def _image_folder(record: Record, configured: str | None) -> str:
    image = record.image or ""
    name = paths.resolve("", record.id)
    if not record.crop and (image == name or image.endswith("/" + name)):
        return image[: -len(name)].rstrip("/")
    if record.crop and configured is not None and not paths.is_under(image, configured):
        return image.partition("/" + name.split("/")[0] + "/")[0]
    return "?" if configured is None else configured
