"""How a rule is declared.

    @rule("box-huge", "warning", "quarantine", Stage.BOXES)
    def box_huge(subject: Subject, *, max_side: float = 5000) -> Iterator[Fault]:
        '''One line for the list of rules.

        The longer explanation.
        '''

Keyword-only parameters become the rule's settings. Within a stage, rules run in the order in
which they are declared.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from enum import IntEnum
from typing import Any, NamedTuple, TypeVar

Check = Callable[..., Iterable[Any]]
C = TypeVar("C", bound=Callable[..., Any])


class Stage(IntEnum):
    READER = 0  # found while reading, so there is no check to run
    IMAGE = 1
    SIZE = 2
    LABELS = 3
    BOXES = 4
    ROUNDING = 5  # for one trainer's parser, on boxes that are otherwise sound
    RECORD = 6
    DATASET = 7  # given a `Survey` of all records, and yields `DatasetFault`s


class Rule(NamedTuple):
    name: str
    severity: str  # error, warning, note or off
    remedies: tuple[str, ...]  # the default first; none if `clean` can only refuse
    stage: Stage
    doc: str
    check: Check | None = None
    options: Mapping[str, Any] = {}
    # A box that fails this rule and is not repaired is shown to no later rule, even when this
    # one is off: one cause, one finding, and no arithmetic on NaN.
    settles: bool = False
    # What `clean` does where a repair is asked for and there is no safe one.
    fallback: str | None = "quarantine"

    @property
    def summary(self) -> str:
        return self.doc.partition("\n\n")[0].replace("\n", " ")


RULES: dict[str, Rule] = {}
# Called with (subject, counter) for each record: sums that dataset rules and advice need.
TALLIES: list[Callable[..., None]] = []
# Called with the survey at the end of a scan, to yield sentences for the summary.
ADVISERS: list[Callable[..., Iterable[str]]] = []


def declare(name: str, severity: str, remedies: str, doc: str) -> None:
    """A rule whose faults the readers find. `remedies` are separated by spaces."""
    RULES[name] = Rule(name, severity, tuple(remedies.split()), Stage.READER, _dedent(doc))


def rule(
    name: str,
    severity: str,
    remedies: str,
    stage: Stage,
    *,
    settles: bool = False,
    fallback: str | None = "quarantine",
) -> Callable[[C], C]:
    def register(check: C) -> C:
        doc, options = _dedent(check.__doc__ or name), check.__kwdefaults__ or {}
        RULES[name] = Rule(
            name, severity, tuple(remedies.split()), stage, doc, check, options, settles, fallback
        )
        return check

    return register


def tally(function: C) -> C:
    TALLIES.append(function)
    return function


def adviser(function: C) -> C:
    ADVISERS.append(function)
    return function


def _dedent(doc: str) -> str:
    return "\n".join(line.strip() for line in doc.strip().splitlines())
