"""Class ids that are all one higher, or one lower, than the ids in their list."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.model.labels import is_placeholder
from dsclean.rules.subject import Subject
from dsclean.rules.tallies import Tally, tally
from dsclean.text.wording import count, some

_FEW_BOXES = 3
# In a list this long, it is no accident that the only class without a box is the one at the end.
_MANY_CLASSES = 5
_STRAY_SHARE = 0.1


class Numbering(NamedTuple):
    """What a list says. Files that say the same are judged together."""

    format: str
    names: tuple[tuple[int, str], ...]
    group_id: int | None


@tally
class ClassIdUses(Tally):
    """The class ids as they are written, before any box is dropped or renamed."""

    lists: Counter[tuple[str, Numbering]]  # by path
    records: Counter[str]  # by the path of the list
    boxes: Counter[tuple[str, int | None, str]]  # by the path of the list, the id and the label

    def add_all(self, subjects: list[Subject]) -> None:
        numbered = [(ids, s.record.boxes) for s in subjects if (ids := s.record.class_ids)]
        for path, ids in {ids.path: ids for ids, _ in numbered}.items():
            if path not in self.records:
                names = tuple(sorted(ids.names.items()))
                self.lists[path, Numbering(ids.format, names, ids.group_id)] = 1
        self.records.update([ids.path for ids, _ in numbered])
        self.boxes.update([(ids.path, b.class_id, b.label) for ids, own in numbered for b in own])


class Shift(NamedTuple):
    """The signs that ids are `step` higher than in their lists."""

    numbering: Numbering
    paths: Sequence[str]  # of the lists
    step: int
    outside: Mapping[int, int]  # the boxes of each id that falls off the list
    labels: frozenset[str]  # of these boxes
    unused: int  # the id at the other end of the list
    is_certain: bool  # if not, the one box outside may be a stray

    @property
    def signs(self) -> str:
        ids = sorted(self.outside)
        used = f"ids {some(map(str, ids))} are" if ids[1:] else f"id {ids[0]} is"
        boxes = count(sum(self.outside.values()), "box")
        return f"{used} used by {boxes} and id {self.unused} by none"


def find_shifts(uses: ClassIdUses) -> Iterator[Shift]:
    by_path: dict[str, Counter[int]] = {}
    for (path, class_id, _), boxes in uses.boxes.items():
        if class_id is not None:
            by_path.setdefault(path, Counter())[class_id] += boxes
    alike: dict[Numbering, dict[str, Counter[int]]] = {}
    for path, numbering in uses.lists:
        if path in by_path:
            alike.setdefault(numbering, {})[path] = by_path[path]
    for numbering, files in alike.items():
        for step in (1, -1):
            if shift := _shift(uses, numbering, files, step):
                yield shift
                break


def _shift(
    uses: ClassIdUses, numbering: Numbering, files: Mapping[str, Counter[int]], step: int
) -> Shift | None:
    listed = dict(numbering.names)
    classes = {
        number
        for number, name in numbering.names
        if not is_placeholder(name) and number != numbering.group_id
    }
    moved = {number + step for number in classes}
    vacated, past_the_end = classes - moved, moved - listed.keys()
    # A file that uses a vacated id is not shifted. If it is past the end too, the list is short.
    right = {path for path, own in files.items() if vacated & own.keys()}
    if any(past_the_end & files[path].keys() for path in right):
        return None
    suspects = sorted(files.keys() - right)
    used = sum((files[path] for path in suspects), Counter[int]())
    outside = {number: used[number] for number in past_the_end & used.keys()}
    boxes = sum(outside.values())
    unexplained = sum(used[number] for number in used.keys() - moved - listed.keys())
    if not boxes or unexplained > max(_FEW_BOXES - 1, _STRAY_SHARE * boxes):
        return None
    has_every_class = moved <= used.keys()
    if not has_every_class and (right or boxes < _FEW_BOXES):
        return None
    is_certain = boxes > 1 or len(classes) >= _MANY_CLASSES or boxes >= _STRAY_SHARE * used.total()
    labels = frozenset(x for path, n, x in uses.boxes if n in outside and path not in right)
    unused = min(vacated) if step > 0 else max(vacated)
    return Shift(numbering, suspects, step, outside, labels, unused, is_certain)


def shift_fault(signs: str, step: int, format_name: str, paths: Sequence[str]) -> Fault:
    """Report that the ids are `step` higher than in the lists at `paths`."""
    lower, raise_ = ("lower", "raise") if step > 0 else ("raise", "lower")
    cause = Cause.CLASS_IDS_FROM_ONE if step > 0 else Cause.CLASS_IDS_FROM_ZERO
    if format_name == "yolo":
        way_out = f"pass --shift-class-ids {-step} to {lower} each id by one"
    elif format_name == "coco":
        cause = Cause.CATEGORY_IDS_SHIFTED
        way_out = f"{lower} each category_id by one, or {raise_} the id of each category by one"
    else:
        way_out = f"write the annotations again, and {lower} each class id by one"
    if step > 0 and format_name in ("yolo", "mot"):
        way_out += ", or add a first name to the list"
    if step > 0 and format_name == "tfrecord":
        way_out += "; but if the label map starts at 0, raise each id in the label map instead"
    others = f", also with {some(paths[1:])}" if paths[1:] else ""
    message = (
        f"{signs}{others}, so every class is probably wrong; {way_out}. If the other ids are "
        f"right, complete the list or pass --ignore {cause.public_name}"
    )
    return Fault(message, cause, path=paths[0], related=tuple(paths[1:]))
