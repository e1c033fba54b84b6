"""What the settings make of a fault: its severity, and the remedy that it asks for."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, NamedTuple, cast

from dsclean.model.causes import Cause
from dsclean.model.edits import DropBox, EditTypes, Recode
from dsclean.model.faults import Fault
from dsclean.model.findings import Obstacle, Ruling, Severity
from dsclean.model.records import RecordRef
from dsclean.model.settings import RuleSetting, Settings
from dsclean.rules import RULES, Rule
from dsclean.rules.registry import Stage


class ActiveRule(NamedTuple):
    """A rule with the settings applied."""

    rule: Rule
    severity: str  # a cause may have another
    options: Mapping[str, Any]
    check: Callable[[Any], Iterable[Any]]


class Policy:
    def __init__(self, settings: Settings, format_name: str, edits: EditTypes) -> None:
        """`edits` are those that the format can make. No other edit is ever planned."""
        self.settings, self._edits = settings, edits | {Recode}
        self.rules: dict[str, ActiveRule] = {}
        for name, rule in RULES.items():
            own = self._setting(name)
            check = partial(rule.check, **own.options) if rule.check and own.options else rule.check
            self.rules[name] = ActiveRule(
                rule,
                own.severity or rule.by_format.get(format_name, rule.severity),
                {**rule.options, **own.options},
                check or (lambda _: ()),
            )
        self.max_pixels: float = self.rules["image-too-large"].options["max_pixels"]
        small = self.rules["image-too-small"]
        self.min_side: float = small.options["min_side"] if small.severity == "error" else 0

    def to_run(self, *stages: Stage) -> list[ActiveRule]:
        found = [
            active
            for active in self.rules.values()
            if active.rule.stage in stages and active.rule.check and self._is_needed(active)
        ]
        return sorted(found, key=lambda active: (active.rule.stage, active.rule.order))

    def severity(self, rule: str, cause: Cause | None) -> str:
        """A setting for the cause wins, then one for the rule, and then the defaults."""
        active = self.rules[rule]
        if cause is None:
            return active.severity
        return (
            self._setting(cause.public_name).severity
            or self._setting(rule).severity
            or active.rule.by_cause.get(cause, active.severity)
        )

    def rule_on(
        self, rule: str, fault: Fault, record: RecordRef | None, *, editable: bool = True
    ) -> Ruling | None:
        """Return None if the fault is ignored. Unless `editable`, no box can be changed."""
        severity = self.severity(rule, fault.cause)
        if severity == "off" or self._is_exempt(rule, fault, record):
            return None
        ruling = Ruling(fault, rule, cast(Severity, severity), record=record)
        if severity == "error":
            self._choose_remedy(ruling, editable or fault.box is None)
        return ruling

    def _choose_remedy(self, ruling: Ruling, editable: bool) -> None:
        fault, rule = ruling.fault, self.rules[ruling.rule].rule
        wanted = self._wanted_remedy(rule, fault.cause)
        if wanted == "leave-out":
            ruling.remedy = "leave-out"
            return
        edit = None
        if wanted == "repair" or ruling.record is None:  # a file cannot be quarantined
            edit = fault.edit
        elif wanted == "drop-box" and fault.box:
            edit = DropBox(fault.box.at)
        if edit and editable and type(edit) in self._edits:
            ruling.remedy, ruling.edit = "repair" if edit is fault.edit else "drop-box", edit
        elif (
            ruling.record
            and wanted
            and not (wanted == "repair" and fault.cause in rule.never_quarantines)
        ):
            ruling.remedy = "quarantine"
        elif edit:
            ruling.obstacle = Obstacle.EDIT_NOT_SUPPORTED

    def _wanted_remedy(self, rule: Rule, cause: Cause | None) -> str | None:
        if cause in rule.refuses:
            return None
        return (
            (cause and self._setting(cause.public_name).remedy)
            or self._setting(rule.name).remedy
            or (cause and rule.remedy_by_cause.get(cause))
            or next(iter(rule.remedies), None)
        )

    def _is_needed(self, active: ActiveRule) -> bool:
        rule = active.rule
        causes_on = (self.severity(rule.name, cause) != "off" for cause in rule.causes)
        return active.severity != "off" or rule.settles or any(causes_on)

    def _is_exempt(self, rule: str, fault: Fault, record: RecordRef | None) -> bool:
        # Ids that were shifted in some records only would be wrong in the others.
        if not self.settings.exempt or fault.cause is Cause.CLASS_ID_SHIFTED:
            return False
        names = (rule, fault.cause.public_name) if fault.cause else (rule,)
        where = (record.id, record.path, record.image) if record else (None, fault.path)
        return any(exemption.covers(names, *where) for exemption in self.settings.exempt)

    def _setting(self, name: str) -> RuleSetting:
        return self.settings.rules.get(name, _NOT_SET)


_NOT_SET = RuleSetting()
