"""The two later stages of a fault. The settings make a ruling of it, and the report a finding."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from enum import Enum
from typing import Literal, NamedTuple

from dsclean.model.choices import Action
from dsclean.model.edits import DropBox, Edit
from dsclean.model.faults import Fault, Values
from dsclean.model.loaders import Effect, FaultKind
from dsclean.model.pickling import pickled_as_tuple
from dsclean.model.records import Key, RecordRef
from dsclean.model.splits import Splits
from dsclean.storage import paths

Severity = Literal["error", "warning", "note"]
SEVERITY_ORDER: tuple[Severity, ...] = ("error", "warning", "note")  # worst first
Remedy = Literal["repair", "drop-box", "quarantine", "leave-out"]
FindingKey = tuple[str, str | None]  # a rule, and a record's id or else a file


class Obstacle(Enum):
    """Why the usual remedy is not possible."""

    EDIT_NOT_SUPPORTED = "edit-not-supported"
    LISTS_TIED_TO_BOXES = "lists-tied-to-boxes"
    NO_BOX_LEFT = "no-box-left"
    NAME_TAKEN = "name-taken"
    IMAGE_NOT_COPIED = "image-not-copied"
    SOURCE_DIFFERS = "source-differs"
    OUTSIDE_SPLIT = "outside-split"


class Overruled(NamedTuple):
    """A decision of the user that has changed a ruling, and what the ruling asked for before."""

    decision: Action
    severity: Severity
    remedy: Remedy | None


@pickled_as_tuple
@dataclass(slots=True)
class Ruling:
    """A fault, with its severity and the remedy that it asks for.

    A ruling sees one fault only. `scanning.outcomes` decides what really happens to the record.
    """

    fault: Fault  # with its path and line filled in
    rule: str
    severity: Severity
    remedy: Remedy | None = None
    edit: Edit | None = None
    obstacle: Obstacle | None = None
    record: RecordRef | None = None  # None for a file, or for the whole dataset
    group: Sequence[RecordRef] = ()  # the records that a quarantine takes, if not just `record`
    maskable: bool = False  # a flag on the frame can hide this fault from trainers
    raised_by: Effect | None = None  # what the loader does, if that is the reason for the severity
    replaces: tuple[FindingKey, ...] = ()  # the findings that this one cause stands for
    overruled: Overruled | None = None
    # The `at` of the fault's box. To save memory, only an error keeps the box itself.
    box: int | None = None

    def overrule(
        self, decision: Action, severity: Severity, remedy: Remedy | None, edit: Edit | None = None
    ) -> None:
        self.overruled = Overruled(decision, self.severity, self.usual_remedy)
        self.severity, self.remedy, self.edit, self.obstacle = severity, remedy, edit, None

    @property
    def usual_remedy(self) -> Remedy | None:
        """What this fault alone leads to, if the user decides nothing."""
        if self.overruled:
            return self.overruled.remedy
        return "quarantine" if self.remedy and self.obstacle else self.remedy

    @property
    def finding_key(self) -> FindingKey:
        return self.rule, self.record.id if self.record else self.fault.path


@dataclass(frozen=True, slots=True)
class Finding:
    """One thing that is wrong, and where."""

    rule: str
    severity: Severity
    record: str | None
    path: str | None
    line: int | None
    message: str
    remedy: str | None = None  # what `clean` does about it; None if nothing
    related: tuple[str, ...] = ()
    # None in a report from before causes existed, whose findings still equal those of a new scan.
    cause: str | None = field(default=None, compare=False)
    # Only from `trial`: the seed that repeats the finding, and the files of its sample.
    seed: int | None = None
    files: tuple[str, ...] = ()
    exception: str | None = None  # the type that a `loader-crash` raised

    def __str__(self) -> str:
        place, record, about = self.path or self.record or "dataset", self.record or "", ""
        shard, _, index = record.rpartition("#")
        if self.seed is not None:  # from `trial`, whose messages name the sample
            place = self.path or "dataset"
        elif shard and place.endswith(shard):
            place += f"#{index}"
        elif record not in self.message and paths.stem(record) != paths.stem(place):
            about = f"{record}: "  # one of many records in this file
        if self.line is not None:
            place += f":{self.line}"
        return f"{place}: {self.severity} {self.rule}: {about}{self.message}"


def _restore_finding(finding: Finding, state: Sequence[object]) -> None:
    """Unpickle a finding. Fields that were added after it was pickled get their defaults."""
    for index, own in enumerate(fields(Finding)):
        object.__setattr__(finding, own.name, state[index] if index < len(state) else own.default)


# Not in the class, because early versions of Python 3.11 overwrite a dataclass's own method.
Finding.__setstate__ = _restore_finding  # type: ignore[attr-defined]


class Evidence(NamedTuple):
    """A finding, with the data that ranks it and that leads back to its record and its box."""

    finding: Finding
    problem: str  # the finding's message, without what `clean` does
    values: Values
    weight: float = 0.0
    key: Key | None = None
    unit: int | None = None
    box: int | None = None
    splits: Splits = ()
    kind: FaultKind | None = None
    replaces: tuple[FindingKey, ...] = ()
    overruled: Overruled | None = None
    usual_remedy: Remedy | None = None  # as in `Ruling`
    # `repair`, in two fields so that a note on a box needs no object for it.
    edit: Edit | None = None
    may_drop_box: bool = False

    @property
    def repair(self) -> Edit | None:
        """The edit that is made, or else one that the user can choose."""
        return DropBox(self.box) if self.may_drop_box and self.box is not None else self.edit
