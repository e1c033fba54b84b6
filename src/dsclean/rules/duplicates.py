"""The same image twice: within a split, or across training and evaluation."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from dsclean.model.boxes import Box
from dsclean.model.causes import Cause
from dsclean.model.edits import Unlist
from dsclean.model.faults import Fault, Values
from dsclean.model.splits import Splits, leaking_pairs
from dsclean.rules.dataset import Dataset, DatasetFault, RecordFacts
from dsclean.rules.registry import Stage, off_for, rule
from dsclean.text.wording import count, some

_LEAST_OVERLAP = 0.8  # intersection over union, for two boxes to be the same label
_FIRST_COMPARED = 64  # records of each group
_COMPARED_AT_ONCE = 5000  # records of all groups, after those
_MOST_RELATED = 100  # a placeholder image can stand in for thousands


Pairs = Collection[tuple[str, str]]  # of a training and an evaluation split


def _leaking(dataset: Dataset) -> Pairs:
    return leaking_pairs({split for splits in dataset.splits for split in splits})


def _leaks(leaking: Pairs, training: Splits, evaluation: Splits) -> list[tuple[str, str]]:
    return [(a, b) for a in training for b in evaluation if (a, b) in leaking]


@rule("split-leak", "warning", "repair quarantine", Stage.DATASET, order=1, once_per_sequence=True)
def split_leak(dataset: Dataset) -> Iterator[DatasetFault]:
    """The same record or the same bytes in training and in evaluation data.

    Scores on that split are then too good. `trainval` counts as training against `test`, but not
    against `val`. If you raise this rule to an error, `clean` removes the training copy; a record
    that is in both lists only loses its training line.
    """
    memberships, leaking = dataset.splits, _leaking(dataset)
    pairs = {pair for splits in memberships for pair in _leaks(leaking, splits, splits)}
    same_lists = set()
    for a, b in sorted(pairs):
        total = sum(number for splits, number in memberships.items() if a in splits)
        if total > 1 and all((a in splits) == (b in splits) for splits in memberships):
            same_lists.add((a, b))
            message = f"{a} and {b} hold the same {count(total, 'record')}; set some aside for {b}"
            yield DatasetFault(Fault(message, Cause.SAME_SPLITS))
    if pairs - same_lists:
        yield from _records_in_both(dataset, leaking, same_lists)
    for group in dataset.repeats():
        yield from _leaked_copies(leaking, group)


def _records_in_both(dataset: Dataset, leaking: Pairs, same_lists: Pairs) -> Iterator[DatasetFault]:
    for record in dataset.records():
        if leaks := [
            pair for pair in _leaks(leaking, record.splits, record.splits) if pair not in same_lists
        ]:
            training, evaluation = (sorted(set(side)) for side in zip(*leaks, strict=True))
            message = f"the record is listed in {some(training)} and in {some(evaluation)}"
            fault = Fault(message, Cause.RECORD_IN_BOTH, edit=Unlist(tuple(training)))
            fault.values["leaked"] = tuple((a, b, record.key) for a, b in leaks)
            fault.does = f"takes it out of {some(training)}"
            yield DatasetFault(fault, record)


def _leaked_copies(leaking: Pairs, group: Sequence[RecordFacts]) -> Iterator[DatasetFault]:
    if len({record.splits for record in group}) == 1:
        return
    others_by_splits: dict[Splits, list[RecordFacts]] = {}
    values: dict[Splits, Values] = {}
    for record in group:
        if record.splits not in others_by_splits:
            others_by_splits[record.splits] = [
                other
                for other in group
                if other.splits != record.splits and _leaks(leaking, record.splits, other.splits)
            ]
            leaked = (
                (a, b, other.key)
                for other in others_by_splits[record.splits]
                for a, b in _leaks(leaking, record.splits, other.splits)
            )
            values[record.splits] = {"leaked": tuple(leaked)}
        others = others_by_splits[record.splits]
        # A record that is in both lists has its finding, and stays as an evaluation copy.
        if others and not _leaks(leaking, record.splits, record.splits):
            training, evaluation = _leaks(leaking, record.splits, others[0].splits)[0]
            message = f"this {training} image is also in {evaluation}, as {others[0].id}"
            related = tuple(other.id for other in others[:_MOST_RELATED])
            fault = Fault(message, Cause.IMAGE_IN_BOTH, related=related)
            fault.values["related_keys"] = tuple(other.key for other in others[:_MOST_RELATED])
            fault.values.update(values[record.splits])
            yield DatasetFault(fault, record)


# This runs last, so that the copy which is kept is one that no other rule quarantines.
@rule(
    "image-duplicate",
    "warning",
    "quarantine",
    Stage.DATASET,
    order=2,
    by_format=off_for("siamban", "mot", "sot"),
)
def image_duplicate(dataset: Dataset) -> Iterator[DatasetFault]:
    """The same bytes twice in one split. The message says if the labels differ.

    They agree if each box has a partner that covers nearly the same area. If you raise this rule to
    an error, `clean` keeps the first id of a group that agrees, and none of a group that does not,
    as nothing tells which is right. Off for tracking formats, where a still scene repeats.
    """
    quarantined, leaking = dataset.quarantined(), _leaking(dataset)
    differing = []
    for repeat in dataset.repeats():
        leaked = {found.record.key for found in _leaked_copies(leaking, repeat) if found.record}
        for group in _sharing_a_split([record for record in repeat if record.key not in leaked]):
            if not (records := _true_duplicates(group)):
                continue
            sound = [record for record in records if record.key not in quarantined] or records
            if len({record.boxes_digest for record in sound}) == 1:
                yield _duplicates(group, records, sound[0])
            else:
                differing.append((group, records, sound))
    verdicts = _labels_agree(dataset, [sound for _, _, sound in differing])
    for (group, records, sound), agree in zip(differing, verdicts, strict=True):
        yield _duplicates(group, records, sound[0] if agree else None)


def _labels_agree(dataset: Dataset, groups: list[list[RecordFacts]]) -> list[bool]:
    """Say for each group whether all its records have nearly the boxes of its first.

    The boxes are read again. A huge group is read in parts, and only until two records disagree.
    """
    agree = [True] * len(groups)
    start, stop = 1, _FIRST_COMPARED
    while waiting := [at for at, group in enumerate(groups) if agree[at] and len(group) > start]:
        parts = {at: [groups[at][0], *groups[at][start:stop]] for at in waiting}
        boxes = dataset.boxes_of([record for part in parts.values() for record in part])
        for at, part in parts.items():
            first, *others = (boxes.get(record.key, []) for record in part)
            agree[at] = all(_nearly_the_same(first, other) for other in others)
        start, stop = stop, stop + max(_FIRST_COMPARED, _COMPARED_AT_ONCE // len(waiting))
    return agree


def _nearly_the_same(boxes: list[Box], others: list[Box]) -> bool:
    def place(box: Box) -> tuple[str, float, float]:
        return box.label, box.x1, box.y1

    left = sorted(others, key=place)  # so that the partner is nearly always the first one tried
    for box in sorted(boxes, key=place):
        partner = next((at for at, other in enumerate(left) if _are_partners(box, other)), None)
        if partner is None:
            return False
        del left[partner]
    return not left


def _are_partners(a: Box, b: Box) -> bool:
    width, height = min(a.x2, b.x2) - max(a.x1, b.x1), min(a.y2, b.y2) - max(a.y1, b.y1)
    if a.label != b.label or not (width > 0 and height > 0):
        return False
    areas = (a.x2 - a.x1) * (a.y2 - a.y1) + (b.x2 - b.x1) * (b.y2 - b.y1)
    # One pixel is much of a small box. Boxes in fractions of the image never reach past 2.
    apart = max(abs(one - other) for one, other in zip(a.corners, b.corners, strict=True))
    return width * height >= _LEAST_OVERLAP * (areas - width * height) or (a.x2 > 2 and apart <= 1)


def _sharing_a_split(records: list[RecordFacts]) -> list[list[RecordFacts]]:
    groups: list[tuple[set[str], list[RecordFacts]]] = []
    for record in records:
        splits = set(record.splits or ("",))
        touching = [group for group in groups if group[0] & splits]
        if not touching:
            groups.append((splits, [record]))
            continue
        touching[0][0].update(splits)
        touching[0][1].append(record)
        for other in touching[1:]:
            touching[0][0].update(other[0])
            touching[0][1].extend(other[1])
            groups.remove(other)
    return [sorted(records, key=lambda record: record.id) for _, records in groups]


def _true_duplicates(group: list[RecordFacts]) -> list[RecordFacts]:
    """Return the records that are duplicates of each other, or none."""
    # Two annotation files may describe one image, as COCO's instances and keypoints do.
    first_path: dict[str, str] = {}
    records = [
        record
        for record in group
        if record.image is None or first_path.setdefault(record.image, record.path) == record.path
    ]
    if len(records) < 2 or not any(record.selected for record in records):
        return []
    return records


def _duplicates(
    group: list[RecordFacts], records: list[RecordFacts], keeper: RecordFacts | None
) -> DatasetFault:
    """`keeper` is the record to keep, or None if the labels of the `records` differ."""
    agree = keeper is not None
    spared = {keeper.key} if keeper else set()
    if keeper and keeper.image:
        spared |= {r.key for r in group if r.image == keeper.image and r.path != keeper.path}
    record = next(record for record in records if record.key not in spared)
    others = [other.id for other in records if other is not record]
    labels = "the same labels" if agree else "different labels"
    fault = Fault(
        f"the image is the same as that of {some(others)}, with {labels}", related=tuple(others)
    )
    fault.values["related_keys"] = tuple(other.key for other in records if other is not record)
    if set(others) == {record.id}:
        lines = some(str(other.line) for other in records if other is not record)
        fault.message = (
            f"the image is listed {len(records)} times (also at line {lines}), with {labels}"
        )
    fault.weight = len(records) + (0 if agree else 0.5)
    fault.does = f"keeps only {keeper.id}" if keeper else "quarantines them all"
    return DatasetFault(fault, record, [record for record in group if record.key not in spared])
