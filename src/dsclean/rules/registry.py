"""How a rule is declared.

    @rule("box-huge", "warning", "quarantine", Stage.RECORD)
    def box_huge(subject: Subject, *, max_side: float = 5000) -> Iterator[Fault]:
        '''One line for the list of rules.

        The longer explanation.
        '''

Keyword-only parameters become the rule's settings. A rule that fires for several reasons gives
each fault a `Cause`. `Rule` explains the other keywords of `rule` and `declare`.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from enum import IntEnum
from typing import Any, Literal, NamedTuple, TypedDict, TypeVar, Unpack

from dsclean.model.causes import Cause
from dsclean.model.findings import Ruling
from dsclean.model.settings import Settings

Check = TypeVar("Check", bound=Callable[..., Any])
DefaultSeverity = Literal["error", "warning", "note", "off"]
# Given a rule's rulings, it returns a sentence for the summary, or "".
Adviser = Callable[[Sequence[Ruling], Settings], str]


class Stage(IntEnum):
    READER = 0  # found while reading, so there is no check to run
    IMAGE = 1
    SIZE = 2
    LABELS = 3
    BOXES = 4  # runs only for a record that has `Subject.doubtful` boxes
    ROUNDING = 5  # for one trainer's parser, on boxes that are otherwise sound
    RECORD = 6
    DATASET = 7  # the check takes a `Dataset`, and yields `DatasetFault`s


class Rule(NamedTuple):
    name: str
    severity: DefaultSeverity
    remedies: tuple[str, ...]  # the default first; none if `clean` can only refuse
    stage: Stage
    doc: str
    check: Callable[..., Iterable[Any]] | None = None
    options: Mapping[str, Any] = {}
    # Defaults that differ from `severity`. A cause that is "off" here is a quirk: only a loader's
    # table or a setting with its own name turns it on, and a setting for the rule does not.
    by_cause: Mapping[Cause, DefaultSeverity] = {}
    by_format: Mapping[str, DefaultSeverity] = {}  # the same, by the name of a format
    remedy_by_cause: Mapping[Cause, str] = {}  # defaults that differ from `remedies[0]`
    # These causes stand for many records, so no setting gives them a remedy.
    refuses: Collection[Cause] = ()
    order: int = 0  # within a stage, lower runs first; equal ones run as they were declared
    # A box that fails this rule and is not repaired is shown to no later rule, even when this
    # one is off: one cause, one finding, and no arithmetic on NaN.
    settles: bool = False
    # Where there is no safe repair, `clean` quarantines the record. For these causes it refuses.
    never_quarantines: Collection[Cause | None] = ()
    # One camera makes all frames of a sequence, so they get one finding together.
    once_per_sequence: bool = False
    adviser: Adviser | None = None
    review: Callable[..., Iterable[Any]] | None = None  # see `reviews`

    @property
    def summary(self) -> str:
        return self.doc.partition("\n\n")[0].replace("\n", " ")

    def is_quirk(self, cause: Cause | None) -> bool:
        return cause is not None and self.by_cause.get(cause) == "off"

    @property
    def causes(self) -> list[Cause]:
        """Empty if the rule has only one cause, which then has the rule's name."""
        return _CAUSES_OF_RULE.get(self.name, [])


class Details(TypedDict, total=False):
    """The optional fields of `Rule`."""

    by_cause: Mapping[Cause, DefaultSeverity]
    by_format: Mapping[str, DefaultSeverity]
    remedy_by_cause: Mapping[Cause, str]
    refuses: Collection[Cause]
    order: int
    settles: bool
    never_quarantines: Collection[Cause | None]
    once_per_sequence: bool
    adviser: Adviser


RULES: dict[str, Rule] = {}

_CAUSES_OF_RULE: dict[str, list[Cause]] = {}
for _cause in Cause:
    if _cause.public_name != _cause.rule:
        _CAUSES_OF_RULE.setdefault(_cause.rule, []).append(_cause)


def declare(
    name: str,
    severity: DefaultSeverity,
    remedies: str,
    doc: str,
    stage: Stage = Stage.READER,
    options: Mapping[str, Any] | None = None,
    **details: Unpack[Details],
) -> None:
    """Add a rule whose faults are found while files are read. Spaces separate the `remedies`."""
    RULES[name] = Rule(
        name, severity, tuple(remedies.split()), stage, _dedent(doc), None, options or {}, **details
    )


def rule(
    name: str, severity: DefaultSeverity, remedies: str, stage: Stage, **details: Unpack[Details]
) -> Callable[[Check], Check]:
    """Add a rule whose check is the decorated function."""

    def register(check: Check) -> Check:
        doc = check.__doc__ or name
        declare(name, severity, remedies, doc, stage, check.__kwdefaults__, **details)
        RULES[name] = RULES[name]._replace(check=check)
        return check

    return register


def reviews(name: str) -> Callable[[Check], Check]:
    """Let a rule on records look at its rulings again, with the whole dataset in view.

    The function takes a `Dataset` and the rule's rulings. Where one cause lies behind many of them,
    it yields a `DatasetFault` that replaces them.
    """

    def register(review: Check) -> Check:
        RULES[name] = RULES[name]._replace(review=review)
        return review

    return register


def off_for(*formats: str) -> dict[str, DefaultSeverity]:
    return dict.fromkeys(formats, "off")


def _dedent(doc: str) -> str:
    return "\n".join(line.strip() for line in doc.strip().splitlines())
