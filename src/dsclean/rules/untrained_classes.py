"""Classes that a model is scored on, but is never shown."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator

from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.model.labels import is_placeholder
from dsclean.model.splits import in_usual_order, leaking_pairs
from dsclean.rules.dataset import Dataset, DatasetFault
from dsclean.rules.labels import LabelUses
from dsclean.rules.registry import Stage, off_for, rule
from dsclean.text.wording import count, quoted, some

_MOST_NAMED = 8
_MOST_RELATED = 100
# With one of these, a class may well be in training, but was not read there or has another name.
_OTHER_EXPLANATIONS = (
    Cause.CATEGORIES_DIFFER,
    Cause.CLASS_IDS_FROM_ONE,
    Cause.CLASS_IDS_FROM_ZERO,
    Cause.CATEGORY_IDS_SHIFTED,
)


@rule(
    "class-untrained",
    "warning",
    "",
    Stage.DATASET,
    order=3,
    by_format=off_for("siamban", "mot", "sot"),
)
def class_untrained(dataset: Dataset) -> Iterator[DatasetFault]:
    """A class that has boxes in val or test, and none in the training split.

    The model cannot learn it, so its score is zero and lowers the mean. Move some of its images to
    training, or drop it with `--drop-labels`. Off for tracking formats, where the classes of the
    splits differ on purpose. As an error, it counts only the training boxes that `clean` keeps.
    """
    teachers: dict[str, set[str]] = {}  # the training splits of each evaluation split
    for training, evaluation in leaking_pairs({s for splits in dataset.splits for s in splits}):
        teachers.setdefault(evaluation, set()).add(training)
    uses = dataset.tallies[LabelUses]
    labels = {x for x in [*uses.listed, *uses.without_list] if x.strip() and not is_placeholder(x)}
    if not teachers or not labels or _is_explained(dataset):
        return
    untrained = _never_seen(dataset, teachers, labels)
    for split in in_usual_order(untrained):
        if untrained[split] != labels or _has_boxes(dataset, teachers[split]):
            yield from _faults(dataset, split, teachers[split], untrained[split])


def _is_explained(dataset: Dataset) -> bool:
    return any(
        ruling.fault.cause in _OTHER_EXPLANATIONS
        or (ruling.rule == "annotation-unreadable" and ruling.record is None and not ruling.remedy)
        for ruling in dataset.rulings
    )


def _never_seen(
    dataset: Dataset, teachers: dict[str, set[str]], labels: set[str]
) -> dict[str, set[str]]:
    """Return the labels that each split's training lacks. A sound set needs only a few records."""
    unseen = {split: set(labels) for split in teachers}
    for splits, shown in _shown_labels(dataset):
        for split, own in list(unseen.items()):
            if not teachers[split].isdisjoint(splits):
                own.difference_update(shown)
                if not own:
                    del unseen[split]
        if not unseen:
            break
    return unseen


def _shown_labels(dataset: Dataset) -> Iterator[tuple[Iterable[str], Iterable[str]]]:
    """Yield each record's splits and labels.

    A box with a fault has its own finding, so it counts. But an error must not first appear in the
    cleaned copy.
    """
    if not dataset.is_error("class-untrained"):
        yield from ((r.splits, (*r.labels, *r.lost_labels)) for r in dataset.records())
        return
    outcomes = dataset.outcomes()
    for record in dataset.records():
        outcome = outcomes.get(record.key)
        kept = [s for s in record.splits if not (outcome and outcome.rule_that_removes_from([s]))]
        yield kept, record.labels


def _has_boxes(dataset: Dataset, splits: Collection[str]) -> bool:
    return any(r.labels and any(split in splits for split in r.splits) for r in dataset.records())


def _faults(
    dataset: Dataset, split: str, training: Collection[str], labels: set[str]
) -> Iterator[DatasetFault]:
    misspelled = {
        r.fault.values["written"][0] for r in dataset.rulings if r.rule == "label-similar"
    }
    wanted, images, ids, size = labels - misspelled, Counter[str](), list[str](), 0
    for record in dataset.records():
        if record.selected and split in record.splits:
            size += 1
            if found := wanted.intersection(record.labels):
                images.update(found)
                ids.append(record.id)
    if not ids:
        return
    names = sorted(images, key=lambda label: (-images[label], label))
    verb, them = ("are", "them") if names[1:] else ("is", "it")
    never = "in no sound box of" if dataset.is_error("class-untrained") else "never in"
    message = (
        f"{some(map(quoted, names), _MOST_NAMED)} {verb} in {len(ids):,} of the "
        f"{count(size, 'image')} of {split} (such as {ids[0]}), but {never} "
        f"{some(in_usual_order(training))}, so the model cannot learn {them}; move some of these "
        "images to training, or pass --drop-labels"
    )
    yield DatasetFault(Fault(message, related=tuple(ids[:_MOST_RELATED]), weight=len(ids)))
