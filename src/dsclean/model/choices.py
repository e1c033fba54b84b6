"""What the user has decided about single records. Users know these as decisions."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from dsclean.model.records import Key
from dsclean.text.wording import count, short, some

Action = Literal["keep", "repair", "quarantine"]


class Choice(NamedTuple):
    """One entry of a decisions file. schemas/decisions.schema.json explains the fields."""

    file: str
    record: str
    decision: Action
    digest: str
    rules: tuple[str, ...] | None = None  # None for all
    copy: int | None = None
    copies: int | None = None
    note: str | None = None

    def covers(self, rule: str) -> bool:
        return self.rules is None or rule in self.rules


class Choices(NamedTuple):
    """The entries of a decisions file, after they were looked for in one dataset."""

    applied: Mapping[Key, Choice] = {}
    done: Sequence[Choice] = ()  # the record is gone or repaired, as the choice asked
    unmatched: Sequence[Choice] = ()

    def notices(self) -> Iterator[str]:
        numbers = Counter[str](choice.decision for choice in self.applied.values())
        words = {"keep": "keep {} unchanged", "repair": "repair {}", "quarantine": "quarantine {}"}
        if parts := [w.format(count(numbers[a], "record")) for a, w in words.items() if numbers[a]]:
            yield f"Your decisions: {', '.join(parts)}."
        if self.done:
            yield (
                f"Nothing to do for {count(len(self.done), 'decision')}, as the record is gone or "
                f"repaired: {some(short(choice.record) for choice in self.done)}."
            )
