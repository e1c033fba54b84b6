"""Images that are all missing because dsclean, and so the trainer, looks in the wrong folder."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator
from itertools import islice

from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.model.findings import Ruling
from dsclean.model.records import Key, RecordRef
from dsclean.model.splits import Splits
from dsclean.rules.by_split import affected_splits, total
from dsclean.rules.dataset import Dataset, DatasetFault, RecordFacts
from dsclean.rules.registry import Stage, rule
from dsclean.rules.subject import Subject
from dsclean.rules.tallies import Tally, tally
from dsclean.storage import paths
from dsclean.text.shell import command
from dsclean.text.wording import count, some

_LEAST_MISSING_IMAGES = 3
_LEAST_IMAGES_OF_A_PART = 10
_SAMPLES = 9  # of the missing images, which are looked for elsewhere
_SYMPTOMS = ("image-missing", "path-outside")
_OR_SKIP_IMAGES = "or --images none to check the annotations alone"


@tally
class ImagePresence(Tally):
    looked_for: Counter[Splits]
    missing: Counter[Splits]

    def add(self, subject: Subject) -> None:
        if subject.image is not None:
            self.looked_for[subject.record.splits] += 1
            if (trouble := subject.image.trouble) and trouble.rule in _SYMPTOMS:
                self.missing[subject.record.splits] += 1


@rule(
    "dataset-layout",
    "error",
    "",
    Stage.DATASET,
    order=-2,
    by_cause={
        Cause.SHARD_EMPTY: "warning",
        Cause.SPLIT_ABSENT: "warning",
        Cause.TEST_SPLIT_ABSENT: "note",
    },
)
def dataset_layout(dataset: Dataset, *, min_share: float = 0.9) -> Iterator[DatasetFault]:
    """Nearly all images are missing, or a file is of the wrong kind.

    If `min-share` of the images or sequences of the set, of one split or of one folder of
    annotations are missing, the root is wrong rather than the records. Pass `--image-root`, or
    `--images none` to check the annotations alone.
    """
    yield from _images_not_found(dataset, min_share)
    yield from _sequences_not_found(dataset, min_share)


def _images_not_found(dataset: Dataset, min_share: float) -> Iterator[DatasetFault]:
    images = dataset.tallies[ImagePresence]

    def nearly_all_missing(splits: Collection[Splits]) -> bool:
        least = max(_LEAST_MISSING_IMAGES, min_share * total(images.looked_for, splits))
        return total(images.missing, splits) >= least

    affected = affected_splits(images.looked_for, nearly_all_missing)
    symptoms = affected.rulings_of(_SYMPTOMS, dataset.rulings)
    if keys := {r.record.key for r in symptoms if r.record and r.record.image}:
        numbers = total(images.missing, affected.splits), total(images.looked_for, affected.splits)
        others = ", --split to check another split alone" if affected.where else ""
        message = (
            _missing_message(dataset, keys, *numbers, affected.where)
            + f"{others}, {_OR_SKIP_IMAGES}"
        )
        yield DatasetFault(Fault(message, Cause.IMAGES_NOT_FOUND), replaces=symptoms)
    else:
        yield from _images_of_a_part_not_found(dataset, min_share)


def _images_of_a_part_not_found(dataset: Dataset, min_share: float) -> Iterator[DatasetFault]:
    """Look at each index, and each folder of annotation files, as it may be a dataset by itself."""
    symptoms: dict[str, dict[Key, Ruling]] = {}
    for ruling in dataset.rulings:
        if (
            ruling.rule in _SYMPTOMS
            and (record := ruling.record)
            and record.image
            and not record.sequence
        ):
            symptoms.setdefault(_part_of(record), {})[record.key] = ruling
    symptoms = {part: own for part, own in symptoms.items() if len(own) >= _LEAST_IMAGES_OF_A_PART}
    if not symptoms:
        return
    sizes = Counter(
        _part_of(record) for record in dataset.records() if record.image and record.selected
    )
    lost = {part: own for part, own in symptoms.items() if len(own) >= min_share * sizes[part]}
    if rulings := {key: ruling for own in lost.values() for key, ruling in own.items()}:
        where = f" of {some(part or '.' for part in lost)}"
        message = _missing_message(
            dataset, rulings.keys(), len(rulings), sum(sizes[p] for p in lost), where
        )
        message += ", or --ignore images-not-found to quarantine these records"
        yield DatasetFault(Fault(message, Cause.IMAGES_NOT_FOUND), replaces=list(rulings.values()))


def _part_of(record: RecordRef | RecordFacts) -> str:
    has_own_file = record.path in record.files
    return paths.parent(record.path) if has_own_file else record.path


def _missing_message(
    dataset: Dataset, keys: Collection[Key], missing: int, images: int, where: str
) -> str:
    records = (record for record in dataset.records() if record.key in keys)
    samples = list(islice(records, 0, None, -(-len(keys) // _SAMPLES)))
    root = dataset.find_image_root(samples)
    way_out = command("--image-root", root) if root else "--image-root with their folder"
    return (
        f"{missing:,} of the {count(images, 'image')}{where} are not there, such as "
        f"{samples[0].image}; pass {way_out}"
    )


def _sequences_not_found(dataset: Dataset, min_share: float) -> Iterator[DatasetFault]:
    """A reader reports a sequence with no frames once, so here sequences count, and not frames."""
    empty = [
        (r, r.record) for r in dataset.rulings if r.record and r.fault.cause is Cause.NO_FRAMES
    ]
    if not empty:
        return
    sequences = {r.sequence: r.splits for r in dataset.records() if r.sequence and r.selected}
    in_split, empty_in_split = Counter(sequences.values()), Counter(r.splits for _, r in empty)
    lost = [
        ruling
        for ruling, record in empty
        if empty_in_split[record.splits] >= min_share * in_split[record.splits]
    ]
    if lost:
        message = (
            f"found no frames for {count(len(lost), 'sequence')} of {len(sequences):,} (for "
            f"example, {lost[0].fault.message}); pass --image-root with the folder that holds the "
            f"sequences, {_OR_SKIP_IMAGES}"
        )
        yield DatasetFault(
            Fault(message, Cause.IMAGES_NOT_FOUND, path=lost[0].fault.path),
            replaces=lost,
        )
