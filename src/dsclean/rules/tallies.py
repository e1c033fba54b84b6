"""Tallies: counts that the workers keep as they check records, for the rules on the whole dataset.

A tally is declared beside the rule that reads it, as a class whose fields are Counters. One that
keeps anything else has its own `merge`.
"""

from __future__ import annotations

from collections import Counter
from typing import Self, TypeVar, cast

from dsclean.rules.subject import Subject


class Tally:
    def __init__(self) -> None:
        for name in type(self).__annotations__:
            setattr(self, name, Counter())

    def add(self, subject: Subject) -> None:
        """Count one record."""
        raise NotImplementedError

    def add_all(self, subjects: list[Subject]) -> None:
        """Count a batch of records. A tally defines `add`, or else this, which can be faster."""
        for subject in subjects:
            self.add(subject)

    def merge(self, other: Self) -> None:
        """Add the counts of a later unit."""
        for name, counter in vars(other).items():
            getattr(self, name).update(counter)


SomeTally = TypeVar("SomeTally", bound=Tally)
_KINDS: list[type[Tally]] = []


def tally(kind: type[SomeTally]) -> type[SomeTally]:
    """Make every scan keep a tally of this kind."""
    _KINDS.append(kind)
    return kind


class Tallies:
    """One tally of each kind."""

    def __init__(self) -> None:
        self._by_kind = {kind: kind() for kind in _KINDS}

    def __getitem__(self, kind: type[SomeTally]) -> SomeTally:
        return cast(SomeTally, self._by_kind[kind])

    def add_all(self, subjects: list[Subject]) -> None:
        for own in self._by_kind.values():
            own.add_all(subjects)

    def merge(self, other: Tallies) -> None:
        for kind, own in self._by_kind.items():
            own.merge(other[kind])
