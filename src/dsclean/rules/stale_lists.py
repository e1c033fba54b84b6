"""Many boxes that disagree with their label list have one cause, which is not in their records."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.model.findings import Ruling
from dsclean.rules.class_ids import ClassIdUses, Shift, find_shifts, shift_fault
from dsclean.rules.dataset import Dataset, DatasetFault
from dsclean.rules.labels import LabelUses
from dsclean.rules.registry import reviews
from dsclean.rules.spelling import misspells
from dsclean.text.wording import count, quoted, some

# A value is common if this many records have it, or if at least a few have it and they are a
# large enough share of the dataset.
_MANY_RECORDS = 10
_FEW_RECORDS = 3
_LEAST_SHARE = 0.1
# Rare values count together. The list is wrong if they have this many boxes, in this share of
# the records.
_BOXES_AND_SHARES = ((10, 0.05), (6, 0.25))
# If this share of the records has unknown values, the list is wrong even if they look like typos.
_SHARE_OF_A_WRONG_LIST = 0.5
_MOST_VALUES_COMPARED = 200

_FIX_THE_LIST = "add the missing classes, or name another list with --labels"
_WAYS_OUT = {
    Cause.LABEL_NOT_LISTED: f"{_FIX_THE_LIST}. For wrong labels, use rename or --drop-labels",
    Cause.CLASS_ID_UNKNOWN: f"{_FIX_THE_LIST}. For wrong ids, use --drop-labels",
    Cause.CLASS_ID_DIFFERS: "name the map that the records were made with, with --labels",
    Cause.RENAMED_TO_UNKNOWN: "add the new names to it, or correct the rename setting",
    Cause.CATEGORY_ID_UNKNOWN: "add the categories, or correct the script that wrote the ids",
}

ByValue = dict[str, list[Ruling]]


@reviews("label-unknown")
def stale_label_list(dataset: Dataset, rulings: Sequence[Ruling]) -> Iterator[DatasetFault]:
    return _review(dataset, rulings, Cause.LABEL_LIST_STALE)


@reviews("id-dangling")
def stale_categories(dataset: Dataset, rulings: Sequence[Ruling]) -> Iterator[DatasetFault]:
    return _review(dataset, rulings, Cause.CATEGORIES_STALE)


def _review(dataset: Dataset, rulings: Sequence[Ruling], stale: Cause) -> Iterator[DatasetFault]:
    by_list: dict[str, list[Ruling]] = {}
    for ruling in rulings:
        if ruling.fault.cause in _WAYS_OUT and ruling.remedy == "quarantine":
            by_list.setdefault(_list_of(ruling), []).append(ruling)
    for shift in _shifts(dataset, stale):
        own = [ruling for path in shift.paths for ruling in by_list.get(path, ())]
        if not own and shift.labels.isdisjoint(dataset.settings.drop_labels):
            continue  # the settings let these ids pass
        if shift.is_certain:
            yield DatasetFault(_shift_fault(shift), replaces=own)
            by_list = {path: rest for path, rest in by_list.items() if path not in shift.paths}
        elif len(own) == 1:
            hint = f" (no box has id {shift.unused}, so check that the ids are not all off by one)"
            own[0].fault = replace(own[0].fault, message=own[0].fault.message + hint)
    for paths in _equal_lists(dataset, by_list):
        own = [ruling for path in paths for ruling in by_list.get(path, ())]
        if found := _stale_list(dataset, paths, own, stale):
            yield found


def _list_of(ruling: Ruling) -> str:
    """A COCO file holds its own list."""
    known = ruling.fault.values.get("label_list")
    return known.path if known else ruling.fault.path or ""


def _shifts(dataset: Dataset, stale: Cause) -> Iterator[Shift]:
    if dataset.settings.shift_class_ids:
        return
    for shift in find_shifts(dataset.tallies[ClassIdUses]):
        is_of_this_rule = (shift.numbering.format == "coco") == (stale is Cause.CATEGORIES_STALE)
        # By a rename, the user says what the id outside the list means.
        if is_of_this_rule and shift.labels.isdisjoint(dataset.settings.rename):
            yield shift


def _shift_fault(shift: Shift) -> Fault:
    (first, _), (last, _) = shift.numbering.names[0], shift.numbering.names[-1]
    span = f"ids are {first} to {last}" if first != last else f"id is {first}"
    signs = f"the class {span}, but {shift.signs}"
    return shift_fault(signs, shift.step, shift.numbering.format, shift.paths)


def _equal_lists(dataset: Dataset, faulty: Iterable[str]) -> Iterable[list[str]]:
    """Group the copies of each faulty list. A COCO file or a MOT sequence has its own copy."""
    numbering_of = dict(dataset.tallies[ClassIdUses].lists.keys())
    groups: dict[object, list[str]] = {}
    for path in faulty:
        groups.setdefault(numbering_of.get(path, path), []).append(path)
    return groups.values()


def _stale_list(
    dataset: Dataset, paths: Sequence[str], rulings: Sequence[Ruling], stale: Cause
) -> DatasetFault | None:
    by_value: ByValue = {}
    for ruling in rulings:
        by_value.setdefault(ruling.fault.values["written"][0], []).append(ruling)
    missing = _missing_values(dataset, by_value, _records_checked(dataset, paths[0]))
    if not missing:
        return None
    explained = [ruling for value in missing for ruling in by_value[value]]
    example = explained[0].fault
    if step := _step_from_names(dataset, explained):
        signs = f"each class id is off by one (for example, {example.message})"
        return DatasetFault(shift_fault(signs, step, "tfrecord", paths), replaces=explained)
    assert example.cause
    copies = f", here and in {some(paths[1:])}" if paths[1:] else ""
    message = (
        f"{count(_records_in(explained), 'record')} disagree with the list of classes on "
        f"{some(map(quoted, missing), 5)} (for example, {example.message}), so the list is "
        f"probably wrong{copies}; {_WAYS_OUT[example.cause]}. To quarantine these records "
        f"instead, pass --ignore {stale.public_name}"
    )
    fault = Fault(message, stale, path=paths[0], related=tuple(paths[1:]))
    fault.values["written"] = tuple(missing)
    return DatasetFault(fault, replaces=explained)


def _records_checked(dataset: Dataset, path: str) -> int:
    """Count the records that were checked against the list at `path`, or against a copy of it."""
    uses = dataset.tallies[ClassIdUses]
    numbering_of = dict(uses.lists.keys())
    copies = (other for other, own in numbering_of.items() if own == numbering_of.get(path))
    return sum(uses.records[copy] for copy in copies) or dataset.tallies[LabelUses].records[path]


def _records_in(rulings: Iterable[Ruling]) -> int:
    return len({ruling.record.key for ruling in rulings if ruling.record})


def _missing_values(dataset: Dataset, by_value: ByValue, records: int) -> list[str]:
    """Return the values that are no mistakes of single records, the most common first."""
    uses = Counter({value: _records_in(own) for value, own in by_value.items()})
    ranked = [value for value, _ in uses.most_common()]

    def rulings_of(values: Iterable[str]) -> list[Ruling]:
        return [ruling for value in values for ruling in by_value[value]]

    if _records_in(rulings_of(ranked)) >= max(_MANY_RECORDS, _SHARE_OF_A_WRONG_LIST * records):
        return ranked
    least = min(_MANY_RECORDS, max(_FEW_RECORDS, _LEAST_SHARE * records))
    listed = dataset.tallies[LabelUses].listed
    typos = {
        value
        for value in ranked[:_MOST_VALUES_COMPARED]
        if uses[value] < least and misspells(value, len(by_value[value]), listed)
    }
    classes = [value for value in ranked if value not in typos]
    together = rulings_of(classes)
    affected = _records_in(together)
    repeated = [value for value in classes if uses[value] >= _FEW_RECORDS]
    is_stale = (
        any(uses[value] >= least for value in repeated)
        or (len(repeated) >= _FEW_RECORDS and _records_in(rulings_of(repeated)) >= _MANY_RECORDS)
        or any(
            len(together) >= boxes and affected >= max(_FEW_RECORDS, share * records)
            for boxes, share in _BOXES_AND_SHARES
        )
    )
    return classes if is_stale else []


def _step_from_names(dataset: Dataset, rulings: Sequence[Ruling]) -> int | None:
    """Return 1 or -1 if nearly all boxes have an id that is so much higher than their name's."""
    steps = set()
    for fault in (ruling.fault for ruling in rulings):
        if fault.cause is not Cause.CLASS_ID_DIFFERS:
            return None
        name, number = fault.values["written"]
        steps.add(int(number) - fault.values["label_list"].ids[name])
    is_everywhere = len(rulings) >= (1 - _LEAST_SHARE) * dataset.tallies[LabelUses].listed.total()
    return steps.pop() if is_everywhere and steps in ({1}, {-1}) else None
