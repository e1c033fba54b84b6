"""Finds out whether something is wrong with the whole dataset, or with some of its splits."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import NamedTuple

from dsclean.model.findings import Ruling
from dsclean.model.splits import Splits
from dsclean.text.wording import some

_LEAST_RECORDS_OF_A_SPLIT = 10  # to judge it apart from the rest


class Affected(NamedTuple):
    splits: set[Splits]
    where: str  # for messages: "" for the whole dataset, or such as " of train"

    def covers(self, ruling: Ruling) -> bool:
        return ruling.record is not None and ruling.record.splits in self.splits

    def rulings_of(self, rules: Collection[str], rulings: Iterable[Ruling]) -> list[Ruling]:
        """Return the rulings of these rules on records of the affected splits."""
        return [r for r in rulings if r.rule in rules and self.covers(r)]


def affected_splits(
    records: Mapping[Splits, int], is_wrong: Callable[[Collection[Splits]], bool]
) -> Affected:
    """Test all splits together, and if they pass, test each large one alone."""
    if records and is_wrong(records.keys()):
        return Affected(set(records), "")
    large = (splits for splits, number in records.items() if number >= _LEAST_RECORDS_OF_A_SPLIT)
    found = {splits for splits in large if is_wrong([splits])}
    names = sorted({name for splits in found for name in splits})
    return Affected(found, f" of {some(names)}" if names else " outside the splits")


def total(counter: Counter[Splits], splits: Iterable[Splits]) -> int:
    return sum(counter[own] for own in splits)
