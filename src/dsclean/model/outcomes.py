"""What `clean` does to the records and files of a dataset."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from dsclean.model.edits import Edit, Unlist
from dsclean.model.records import Key, RecordRef


class Reason(NamedTuple):
    """Why a record is quarantined, or why a file is left out."""

    rule: str
    text: str


class Outcome(NamedTuple):
    """The fate of one record: edited, or quarantined. A record that stays as it is has none."""

    record: RecordRef
    edits: tuple[Edit, ...] = ()  # in order; each starts from the result of those before it
    reasons: tuple[Reason, ...] = ()
    masked: bool = False  # quarantined by a flag, so its files stay

    @property
    def quarantined(self) -> bool:
        return bool(self.reasons)

    @property
    def rule(self) -> str:
        """The first rule that quarantines the record."""
        return self.reasons[0].rule

    @property
    def unlisted(self) -> dict[str, str]:
        """The splits that the record leaves while it stays in others, each with the rule."""
        return {s: e.rule for e in self.edits if isinstance(e, Unlist) for s in e.splits}

    def rule_that_removes_from(self, splits: Collection[str | None]) -> str | None:
        """Return the rule that takes the record out of a list of these splits, if one does."""
        if self.quarantined:
            return self.rule
        return next((rule for split, rule in self.unlisted.items() if split in splits), None)


class Decisions(NamedTuple):
    """All that `clean` is going to do."""

    outcomes: Mapping[Key, Outcome]
    file_edits: Mapping[str, Sequence[Edit]]  # by path, for faults that have no record
    left_out: Mapping[str, Reason]  # by path
