"""Lists of classes that are faulty, or that number the classes differently from each other."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile

from dsclean.model.causes import Cause
from dsclean.model.class_lists import (
    conflicts,
    first_and_rest,
    moved_classes,
    repeated_names,
    without_split,
)
from dsclean.model.faults import Fault
from dsclean.model.splits import Splits, is_evaluation, is_training
from dsclean.rules.class_ids import ClassIdUses
from dsclean.rules.dataset import Dataset, DatasetFault
from dsclean.rules.registry import Stage, rule
from dsclean.rules.subject import Subject
from dsclean.rules.tallies import Tally, tally
from dsclean.storage import paths
from dsclean.text.wording import count, quoted, some


@tally
class ListUses(Tally):
    """Which splits each list of classes serves. COCO's reader compares its files by itself."""

    splits: Counter[tuple[str, Splits]]  # by the path of the list, or else of the shard
    paired: Counter[tuple[str, int, str]]  # boxes that have both an id and a label, by that path
    # Boxes by the path of a rival list, the path of their own, the id, and its name in each.
    disputed: Counter[tuple[str, str, int, str, str]]

    def add_all(self, subjects: list[Subject]) -> None:
        for record in [s.record for s in subjects if s.record.label_ids]:
            path = record.labels.path if record.labels else record.path
            self.splits[path, record.splits] += 1
            for id_, box in zip(record.label_ids, record.boxes, strict=False):
                if id_ is not None:
                    self.paired[path, id_, box.label.strip()] += 1
        numbered = [
            (ids, s.record)
            for s in subjects
            if (ids := s.record.class_ids) and ids.format != "coco"
        ]
        self.splits.update([(ids.path, record.splits) for ids, record in numbered])
        self.disputed.update(
            (rival.path, ids.path, box.class_id, rival.names[box.class_id], box.label)
            for ids, record in numbered
            for rival in ids.rivals
            for box in record.boxes
            if box.class_id is not None and box.class_id in rival.names
        )


@dataclass
class _ClassList:
    """A file of names, or the pairs of id and label in the shards that have no such file."""

    path: str
    splits: set[str] = field(default_factory=set)
    names: dict[int, str] = field(default_factory=dict)
    used: dict[int, str] = field(default_factory=dict)  # those of `names` that have boxes


@rule(
    "label-map-invalid",
    "error",
    "",
    Stage.DATASET,
    by_cause={
        Cause.LABEL_NAME_TWICE: "warning",
        Cause.LABEL_ID_RESERVED: "off",
        Cause.LABEL_BYTE_ORDER_MARK: "warning",
        Cause.CATEGORIES_DIFFER: "warning",
        Cause.CATEGORIES_REORDERED: "warning",
        Cause.CATEGORIES_FEWER: "note",
        Cause.CATEGORY_NAME_TWICE: "warning",
        Cause.DARKNET_CLASS_COUNT: "warning",
        Cause.NAMES_FILE_ABSENT: "warning",
    },
    remedy_by_cause={Cause.CLASS_COUNT_WRONG: "repair", Cause.CATEGORIES_REORDERED: "repair"},
)
def label_map_invalid(dataset: Dataset) -> Iterator[DatasetFault]:
    """A label list that is malformed, repeats a name or an id, or disagrees with another one.

    Labels are not checked against a malformed list. Name another file with `--labels`.

    A model knows a class only by its number. So the splits must give each class the same id, and
    in COCO also the same place in `categories`. This is checked for COCO files, for label maps and
    the ids in TFRecords, for MOT's labels.txt, and for YOLO's configs and files of names.
    """
    uses = dataset.tallies[ListUses]
    lists = _class_lists(uses, dataset.tallies[ClassIdUses])
    faults = [*_across_splits(lists), *_rival_faults(uses), *_labels_with_two_ids(uses)]
    return map(DatasetFault, faults)


def _class_lists(uses: ListUses, class_ids: ClassIdUses) -> list[_ClassList]:
    lists: dict[str, _ClassList] = {}
    for path, splits in uses.splits:
        lists.setdefault(path, _ClassList(path)).splits.update(splits or ("",))
    for path, numbering in class_ids.lists:
        if path in lists:
            lists[path].names = dict(numbering.names)
    for path, id_, _ in class_ids.boxes:
        if path in lists and id_ in lists[path].names:
            lists[path].used[id_] = lists[path].names[id_]
    labels_of_id = Counter((path, id_) for path, id_, _ in uses.paired)
    for path, id_, label in uses.paired:
        if labels_of_id[path, id_] == 1:  # some converters give all labels one id
            lists[path].used[id_] = lists[path].names[id_] = label
    return sorted(lists.values(), key=lambda own: own.path)


def _across_splits(lists: list[_ClassList]) -> Iterator[Fault]:
    """Yield one fault for all evaluation lists that disagree with the same training list."""
    # Many sequences or shards have the same classes, and one of them can stand for the rest.
    training = {
        (tuple(sorted(own.names.items())), without_split(own.path)): own
        for own in reversed(lists)
        if any(map(is_training, own.splits))
    }
    differing: dict[str, dict[str, list[str]]] = {}
    for own in lists:
        if training and all(map(is_evaluation, own.splits)):
            partners = _nearest(own, [(words, other) for (_, words), other in training.items()])
            found = [_differences(own, other) for other in partners]
            if all(found):
                differing.setdefault(partners[0].path, {})[own.path] = found[0]
    for first, files in differing.items():
        path, *others = files
        also = f" (so does {some(others)})" if others else ""
        message = (
            f"the file disagrees with {first}{also}: {first_and_rest(files[path])}. A trainer that "
            "goes by id scores the wrong class; give each class the same id in all splits"
        )
        yield Fault(message, Cause.CATEGORIES_DIFFER, path=path, related=(first, *others))


def _nearest(own: _ClassList, others: list[tuple[tuple[str, ...], _ClassList]]) -> list[_ClassList]:
    """Return the lists that most likely belong to the same dataset. Each comes with its words."""
    words = without_split(own.path)
    ranks = [(theirs == words, _shared_start(theirs, words)) for theirs, _ in others]
    best = max(ranks)
    nearest = (other for (_, other), rank in zip(others, ranks, strict=True) if rank == best)
    return sorted(nearest, key=lambda other: other.path)


def _shared_start(one: tuple[str, ...], other: tuple[str, ...]) -> int:
    return sum(takewhile(bool, map(str.__eq__, one, other)))


def _differences(own: _ClassList, training: _ClassList) -> list[str]:
    """Lists with unrelated paths may be of two datasets, unless they have the same classes."""
    is_same_dataset = without_split(own.path) == without_split(training.path)
    used = own.used if is_same_dataset else moved_classes(own.used, training.names)
    return list(conflicts(dict(sorted(used.items())), training.names))


def _rival_faults(uses: ListUses) -> Iterator[Fault]:
    by_list: dict[str, dict[str, list[str]]] = {}
    for rival, path, id_, theirs, own in sorted(uses.disputed):
        difference = f"id {id_} is {quoted(theirs)} here and {quoted(own)} there"
        by_list.setdefault(path, {}).setdefault(rival, []).append(difference)
    for path, rivals in by_list.items():
        rival, *others = rivals
        also = f" (so does {some(others)})" if others else ""
        message = (
            f"the file disagrees with {path} about the same label files{also}: "
            f"{first_and_rest(rivals[rival])}. Look at a few boxes to see which is right, and "
            "correct or delete the other"
        )
        yield Fault(message, Cause.CATEGORIES_DIFFER, path=rival, related=(path, *others))


def _labels_with_two_ids(uses: ListUses) -> Iterator[Fault]:
    by_shard: dict[str, list[tuple[int, str]]] = {}
    for path, id_, label in sorted(uses.paired):
        by_shard.setdefault(path, []).append((id_, label))
    faulty = {path: own for path, pairs in by_shard.items() if (own := repeated_names(pairs))}
    if faulty:
        path, *others = faulty
        label, ids = next(iter(faulty[path].items()))
        told = (f"id {id_} in {count(uses.paired[path, id_, label], 'box')}" for id_ in ids)
        also = f", and likewise in {some(map(paths.name, others))}" if others else ""
        message = (
            f"{quoted(label)} has {some(told)}{also}. A trainer that goes by id makes several "
            "classes of it; write the records again with one label map"
        )
        yield Fault(message, Cause.CATEGORY_NAME_TWICE, path=path, related=tuple(others))
