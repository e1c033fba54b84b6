"""A training split that gives a trainer nothing to learn, in a dataset that looks sound."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.model.splits import is_selected, is_training, needed_for_training, role
from dsclean.rules.dataset import Dataset, DatasetFault
from dsclean.rules.subject import Subject
from dsclean.rules.tallies import Tally, tally
from dsclean.storage import paths
from dsclean.text.wording import count


@tally
class Backgrounds(Tally):
    by_split: Counter[str]

    def add_all(self, subjects: list[Subject]) -> None:
        for record in [subject.record for subject in subjects if not subject.record.boxes]:
            if record.complete and not record.sequence:
                self.by_split.update(record.splits)


def empty_training_splits(dataset: Dataset) -> Iterator[DatasetFault]:
    sizes: Counter[str] = Counter()
    for splits, number in dataset.splits.items():
        sizes.update(dict.fromkeys(splits, number))
    if not dataset.splits:
        return  # with no record at all, the scan itself fails
    empty = {split: path for split, path in dataset.empty_splits.items() if not sizes[split]}
    yield from _without_records(dataset, empty or _unused_folder(dataset, sizes), sizes)
    yield from _without_boxes(dataset, sizes)


def _without_records(
    dataset: Dataset, empty: dict[str, str], sizes: Counter[str]
) -> Iterator[DatasetFault]:
    for split in needed_for_training(empty, sizes):
        if is_selected(dataset.settings.split, (split,)):
            message = (
                f"{split} has no annotated image, so there is nothing to train on; export or copy "
                f"{empty[split]} again, or check another split alone with --split"
            )
            yield DatasetFault(Fault(message, Cause.TRAINING_SPLIT_EMPTY, path=empty[split]))


def _unused_folder(dataset: Dataset, sizes: Counter[str]) -> dict[str, str]:
    """Where folders give the splits, return a train folder that is beside val and has no record."""
    is_explained = any(r.severity == "error" and not r.remedy for r in dataset.rulings)
    if is_explained or () in dataset.splits or any(map(is_training, sizes)):
        return {}
    val = next((r for r in dataset.records() if "val" in map(role, r.splits)), None)
    if val is None or val.path not in val.files:
        return {}
    for folder in [*paths.ancestors(val.path), *paths.ancestors(val.image or "")]:
        if role(paths.name(folder)) == "val":
            for other in dataset.subfolders(paths.parent(folder)):
                if paths.name(other).lower() in ("train", "training"):
                    return {"train": other}
    return {}


def _without_boxes(dataset: Dataset, sizes: Counter[str]) -> Iterator[DatasetFault]:
    backgrounds = dataset.tallies[Backgrounds].by_split
    bare = [split for split in sizes if backgrounds[split] == sizes[split]]
    needed = needed_for_training(bare, sizes.keys() - bare)
    # If no split has a box, the dataset may be one that is still to be labelled.
    if not needed or not any(record.labels for record in dataset.records()):
        return
    for split in needed:
        example = next(record for record in dataset.records() if split in record.splits)
        has_own_file = example.path in (example.id, *example.files)
        message = (
            f"{split} has {count(sizes[split], 'image')} and not one box, although other splits "
            "have boxes, so a trainer would learn only backgrounds; export or copy its "
            f"{'label files' if has_own_file else 'annotations'} again"
        )
        path = paths.parent(example.path) if has_own_file else example.path
        yield DatasetFault(Fault(message, Cause.TRAINING_SPLIT_UNLABELLED, path=path or None))
