"""Many boxes that disagree with their label list show that the list is wrong, not the boxes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from dsclean.model.causes import Cause
from dsclean.model.faults import Fault
from dsclean.model.findings import Ruling
from dsclean.rules.dataset import Dataset, DatasetFault
from dsclean.rules.labels import LabelUses
from dsclean.rules.registry import reviews
from dsclean.text.wording import count, quoted, some

# A value is common if this many records have it, or if at least a few have it and they are a
# large enough share of the dataset.
_MANY_RECORDS = 10
_FEW_RECORDS = 3
_LEAST_SHARE = 0.1
# If this share of the records has unknown values, the list is wrong even if each value is rare.
_SHARE_OF_A_WRONG_LIST = 0.5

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
    groups: dict[tuple[Cause, str | None], ByValue] = {}
    for ruling in rulings:
        cause, values = ruling.fault.cause, ruling.fault.values
        if cause in _WAYS_OUT and cause and ruling.remedy == "quarantine":
            path = values["label_list"].path if "label_list" in values else None
            if cause is Cause.CATEGORY_ID_UNKNOWN:
                path = ruling.fault.path
            groups.setdefault((cause, path), {}).setdefault(values["written"][0], []).append(ruling)
    records = sum(dataset.splits.values())
    for (cause, path), by_value in groups.items():
        if cause is Cause.CLASS_ID_UNKNOWN and (found := _ids_from_one(dataset, by_value)):
            yield found
        elif common := _common_values(by_value, records):
            explained = [ruling for value in common for ruling in by_value[value]]
            message = (
                f"{count(_records_in(explained), 'record')} disagree with the list of classes on "
                f"{some(map(quoted, common), 5)} (for example, {explained[0].fault.message}), so "
                f"the list is probably wrong; {_WAYS_OUT[cause]}. To quarantine these records "
                f"instead, pass --ignore {stale.public_name}"
            )
            fault = Fault(message, stale, path=path, values={"written": tuple(common)})
            yield DatasetFault(fault, replaces=explained)


def _records_in(rulings: Iterable[Ruling]) -> int:
    return len({ruling.record.key for ruling in rulings if ruling.record})


def _common_values(by_value: ByValue, records: int) -> list[str]:
    """Return the values that are too common to be mistakes, the most common first."""
    uses = Counter({value: _records_in(own) for value, own in by_value.items()})
    least = min(_MANY_RECORDS, max(_FEW_RECORDS, _LEAST_SHARE * records))
    affected = _records_in(ruling for own in by_value.values() for ruling in own)
    if affected >= max(_MANY_RECORDS, _SHARE_OF_A_WRONG_LIST * records):
        least = 1
    return [value for value, number in uses.most_common() if number >= least]


def _ids_from_one(dataset: Dataset, by_id: ByValue) -> DatasetFault | None:
    """Report ids that count from 1: the id after the last is used, and the first is not."""
    known = next(iter(by_id.values()))[0].fault.values.get("label_list")
    if known is None or not known.ids or dataset.settings.shift_class_ids:
        return None
    names = sorted(known.ids, key=known.ids.__getitem__)
    uses, past_the_end = dataset.tallies[LabelUses].listed, by_id.get(str(len(names)), [])
    # One stray id in a set that happens to lack the first class is not enough.
    is_regular = _records_in(past_the_end) >= _FEW_RECORDS or all(uses[name] for name in names[1:])
    if uses[names[0]] or not past_the_end or not is_regular:
        return None
    message = (
        f"the class ids are 0 to {len(names) - 1}, but id {len(names)} is used by "
        f"{count(len(past_the_end), 'box')} and id 0 by none, so every class is wrong; pass "
        "--shift-class-ids -1 to lower each id by one, or add a first name to the list"
    )
    fault = Fault(message, Cause.CLASS_IDS_FROM_ONE, path=known.path)
    return DatasetFault(fault, replaces=past_the_end)
