"""Many boxes or sizes that do not fit their images have one cause, and a repair would hide it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from dsclean.model.boxes import Corners
from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.model.findings import Ruling
from dsclean.model.records import Key
from dsclean.model.splits import Splits
from dsclean.rules.by_split import Affected, affected_splits, total
from dsclean.rules.dataset import Dataset, DatasetFault
from dsclean.rules.registry import reviews
from dsclean.text.wording import count

_EDGE_RULES = ("box-overhang", "box-outside")
_LEAST_RECORDS = 10
_LEAST_SHARE_OF_SIZES = 0.1
_LEAST_SHARE_OF_OVERHANGS = 0.3
_LEAST_PASTED_IMAGES = 3
_MOST_RELATED = 100


@reviews("size-mismatch")
def common_size_mismatch(dataset: Dataset, rulings: Sequence[Ruling]) -> Iterator[DatasetFault]:
    wrong = [ruling for ruling in rulings if ruling.remedy == "quarantine"]
    if affected := _affected(dataset, wrong, _LEAST_SHARE_OF_SIZES):
        yield _one_for_all(
            dataset,
            affected,
            Cause.SIZES_DIFFER_OFTEN,
            "the images were resized, or a script wrote a wrong size. Look at them with --html. If "
            "the boxes are on their objects, pass --set size-mismatch.trust-image=true. To "
            "quarantine these records, pass --ignore sizes-differ-often",
        )


@reviews("box-overhang")
def overhang_that_clipping_hides(
    dataset: Dataset, rulings: Sequence[Ruling]
) -> Iterator[DatasetFault]:
    deep = [ruling for ruling in rulings if ruling.remedy and "view" in ruling.fault.values]
    affected = _affected(dataset, deep, _LEAST_SHARE_OF_OVERHANGS)
    if affected and any(ruling.edit for ruling in affected):
        found = _one_for_all(
            dataset,
            affected,
            Cause.OVERHANG_COMMON,
            "the boxes were probably made for another size or origin, and clipping would keep "
            "them wrong. Look at them with --html. If they pass the edge on purpose, pass --ignore "
            "box-overhang to keep them, or --ignore overhang-common to clip them",
        )
        splits = {ruling.record.splits for ruling in affected if ruling.record}
        yield found._replace(replaces=Affected(splits, "").rulings_of(_EDGE_RULES, dataset.rulings))
    yield from _pasted_boxes(dataset, deep)


def _affected(dataset: Dataset, rulings: Sequence[Ruling], share: float) -> list[Ruling]:
    """Return the rulings of the splits in which this share of the records has one."""
    records = {ruling.record.key: ruling.record.splits for ruling in rulings if ruling.record}
    by_split, totals = Counter(records.values()), Counter(dataset.splits)

    def is_common(splits: Collection[Splits]) -> bool:
        return total(by_split, splits) >= max(_LEAST_RECORDS, share * total(totals, splits))

    affected = affected_splits(totals, is_common)
    return [ruling for ruling in rulings if affected.covers(ruling)]


def _one_for_all(
    dataset: Dataset, rulings: Sequence[Ruling], cause: Cause, advice: str
) -> DatasetFault:
    """Report the first ruling for all of them, so that the picture report has records to show."""
    first = rulings[0].fault
    others = list(dict.fromkeys(ruling.record.id for ruling in rulings if ruling.record))[1:]
    message = f"{first.message}, like {count(len(others), 'more record')}: {advice}"
    fault = Fault(
        message,
        cause,
        first.line,
        box=first.box,
        does="refuses until you choose",
        related=tuple(others[:_MOST_RELATED]),
        values=first.values,
    )
    return DatasetFault(fault, dataset.record_of(rulings[0]), replaces=rulings)


def _pasted_boxes(dataset: Dataset, rulings: Sequence[Ruling]) -> Iterator[DatasetFault]:
    """Find boxes that repeat in unrelated images. Those of a fixed camera are left alone."""
    from dsclean.images.views import are_unrelated

    groups: dict[tuple[str, Corners], list[Ruling]] = {}
    for ruling in rulings:
        if (box := ruling.fault.box) and ruling.fault.values.get("view"):
            groups.setdefault((box.label, box.corners), []).append(ruling)
    pasted: dict[Key, list[tuple[Ruling, int]]] = {}
    for group in groups.values():
        views = list(dict.fromkeys(ruling.fault.values["view"] for ruling in group))
        unrelated = sum(map(are_unrelated, views, views[1:]))
        if len(views) >= _LEAST_PASTED_IMAGES and 2 * unrelated >= len(views):
            for ruling in group:
                if ruling.record and ruling.edit:
                    pasted.setdefault(ruling.record.key, []).append((ruling, len(views)))
    if not pasted:
        return
    for record in dataset.records():
        for ruling, images in pasted.get(record.key, ()):
            message = f"{ruling.fault.message}, and the same box is in {images:,} unrelated images"
            fault = replace(
                ruling.fault, message=message, cause=Cause.BOX_PASTED, edit=None, does=""
            )
            yield DatasetFault(fault, record, replaces=[ruling])
