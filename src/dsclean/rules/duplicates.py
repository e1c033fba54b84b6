"""The same image twice: within a split, or across training and evaluation."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from dsclean.model import Edit, Fault
from dsclean.rules.registry import Stage, rule, tally
from dsclean.rules.subject import Subject
from dsclean.rules.survey import DatasetFault, Row, Survey
from dsclean.splits import leaks_into
from dsclean.wording import count, some

_MOST_RELATED = 100  # a placeholder image can stand in for thousands


def _leaks(training: Sequence[str], evaluation: Sequence[str]) -> list[tuple[str, str]]:
    return [(a, b) for a in training for b in evaluation if leaks_into(a, b)]


@tally
def count_memberships(subject: Subject, counter: Counter[Any]) -> None:
    counter["splits", subject.record.splits] += 1


@rule("split-leak", "warning", "repair quarantine", Stage.DATASET)
def split_leak(survey: Survey) -> Iterator[DatasetFault]:
    """The same record or the same bytes in training and in evaluation data.

    Scores on that split are then too good. `trainval` counts as training against `test`, but not
    against `val`. The training copy is quarantined; a record that is in both lists only loses
    its training line.
    """
    memberships = {key[1]: number for key, number in survey.tally.items() if key[0] == "splits"}
    pairs = {pair for splits in memberships for pair in _leaks(splits, splits)}
    same_lists = set()
    for a, b in sorted(pairs):
        total = sum(number for splits, number in memberships.items() if a in splits)
        if total > 1 and all((a in splits) == (b in splits) for splits in memberships):
            same_lists.add((a, b))
            message = f"{a} and {b} hold the same {count(total, 'record')}; set some aside for {b}"
            yield DatasetFault(Fault(message))
    for row in survey.rows() if pairs - same_lists else ():
        if leaks := [pair for pair in _leaks(row.splits, row.splits) if pair not in same_lists]:
            training, evaluation = (sorted(set(side)) for side in zip(*leaks, strict=True))
            fault = Fault(f"the record is listed in {some(training)} and in {some(evaluation)}")
            fault.edit = Edit("unlist", value=tuple(training))
            fault.does = f"takes it out of {some(training)}"
            yield DatasetFault(fault, row)
    for group in survey.repeats():
        yield from _leaked_copies(group)


def _leaked_copies(group: Sequence[Row]) -> Iterator[DatasetFault]:
    if len({row.splits for row in group}) == 1:
        return
    others_by_splits: dict[tuple[str, ...], list[Row]] = {}
    for row in group:
        if row.splits not in others_by_splits:
            others_by_splits[row.splits] = [
                other
                for other in group
                if other.splits != row.splits and _leaks(row.splits, other.splits)
            ]
        others = others_by_splits[row.splits]
        # A record that is in both lists has its finding, and stays as an evaluation copy.
        if others and not _leaks(row.splits, row.splits):
            training, evaluation = _leaks(row.splits, others[0].splits)[0]
            message = f"this {training} image is also in {evaluation}, as {others[0].id}"
            related = tuple(other.id for other in others[:_MOST_RELATED])
            yield DatasetFault(Fault(message, related=related), row)


@rule("image-duplicate", "warning", "quarantine", Stage.DATASET)
def image_duplicate(survey: Survey) -> Iterator[DatasetFault]:
    """The same bytes twice in one split. The message says if the labels differ.

    If they agree, the first id is kept. If not, nothing tells which is right, and the whole
    group is quarantined. Off for tracking formats, where a still scene repeats.
    """
    for repeat in survey.repeats():
        leaked = {found.row.key for found in _leaked_copies(repeat) if found.row}
        for group in _sharing_a_split([row for row in repeat if row.key not in leaked]):
            if found := _duplicates(group, survey):
                yield found


def _sharing_a_split(rows: list[Row]) -> list[list[Row]]:
    groups: list[tuple[set[str], list[Row]]] = []
    for row in rows:
        splits = set(row.splits or ("",))
        touching = [group for group in groups if group[0] & splits]
        if not touching:
            groups.append((splits, [row]))
            continue
        touching[0][0].update(splits)
        touching[0][1].append(row)
        for other in touching[1:]:
            touching[0][0].update(other[0])
            touching[0][1].extend(other[1])
            groups.remove(other)
    return [sorted(rows, key=lambda row: row.id) for _, rows in groups]


def _duplicates(group: list[Row], survey: Survey) -> DatasetFault | None:
    # Two annotation files may describe one image, as COCO's instances and keypoints do.
    first_path: dict[str, str] = {}
    rows = [
        row
        for row in group
        if row.image is None or first_path.setdefault(row.image, row.path) == row.path
    ]
    if len(rows) < 2 or not any(row.selected for row in rows):
        return None
    sound = [row for row in rows if not survey.is_quarantined(row.key)]
    agree = len({row.boxes_digest for row in sound or rows}) == 1
    keeper = (sound or rows)[0] if agree else None
    spared = {keeper.key} if keeper else set()
    if keeper and keeper.image:
        spared |= {r.key for r in group if r.image == keeper.image and r.path != keeper.path}
    row = next(row for row in rows if row.key not in spared)
    others = [other.id for other in rows if other is not row]
    labels = "the same labels" if agree else "different labels"
    fault = Fault(
        f"the image is the same as that of {some(others)}, with {labels}", related=tuple(others)
    )
    if set(others) == {row.id}:
        lines = some(str(other.line) for other in rows if other is not row)
        fault.message = (
            f"the image is listed {len(rows)} times (also at line {lines}), with {labels}"
        )
    fault.weight = len(rows) + (0 if agree else 0.5)
    fault.does = f"keeps only {keeper.id}" if keeper else "quarantines them all"
    return DatasetFault(fault, row, [row for row in group if row.key not in spared])
