"""What the settings make of a fault: its severity, and what `clean` does about it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, NamedTuple, cast

from dsclean.model import Edit, Fault, Severity
from dsclean.rules import RULES, Rule
from dsclean.rules.registry import Stage
from dsclean.settings import RuleSetting, Settings

QUARANTINES = "quarantines the record"


class Active(NamedTuple):
    """A rule with the user's settings applied."""

    rule: Rule
    severity: str
    explicit: bool  # the user or a profile chose the severity, so no single case overrides it
    remedy: str | None
    options: Mapping[str, Any]
    check: Callable[[Any], Iterable[Any]]


class Ruling(NamedTuple):
    severity: Severity
    remedy: str | None = None
    edit: Edit | None = None
    does: str = ""  # completes "clean …"


class Policy:
    def __init__(self, settings: Settings, format_severities: Mapping[str, str]) -> None:
        self.settings = settings
        self.rules: dict[str, Active] = {}
        for name, rule in RULES.items():
            own = settings.rules.get(name, RuleSetting())
            options = {**rule.options, **own.options}
            check = partial(rule.check, **options) if rule.check and own.options else rule.check
            self.rules[name] = Active(
                rule,
                own.severity or format_severities.get(name, rule.severity),
                own.severity is not None,
                own.remedy or next(iter(rule.remedies), None),
                options,
                check or (lambda _: ()),
            )
        self.max_pixels: float = self.rules["image-too-large"].options["max_pixels"]
        small = self.rules["image-too-small"]
        self.min_side: float = small.options["min_side"] if small.severity == "error" else 0

    def to_run(self, *stages: Stage) -> list[Active]:
        return [
            active
            for stage in stages
            for active in self.rules.values()
            if active.rule.stage == stage and (active.severity != "off" or active.rule.settles)
        ]

    def rule_on(
        self, name: str, fault: Fault, record: str | None, *files: str | None, editable: bool = True
    ) -> Ruling | None:
        """None if the rule is off here. `record` is None for a fault on a file or the dataset."""
        active = self.rules[name]
        if active.severity == "off" or any(
            exemption.covers(name, record, *files) for exemption in self.settings.exempt
        ):
            return None
        severity = cast(Severity, (not active.explicit and fault.severity) or active.severity)
        if severity != "error":
            return Ruling(severity)
        remedy, box = active.remedy, fault.box
        if remedy == "leave-out":
            return Ruling(severity, remedy, None, "leaves it out")
        if fault.edit and (record is None or (remedy == "repair" and (editable or not box))):
            return Ruling(severity, "repair", fault.edit, fault.does)
        if record is not None and remedy == "drop-box" and box and editable:
            return Ruling(severity, remedy, Edit("drop-box", box.at), "drops the box")
        if record is None or remedy is None or (remedy == "repair" and not active.rule.fallback):
            return Ruling(severity, None, None, fault.does or "refuses until this is mended")
        return Ruling(severity, "quarantine", None, QUARANTINES)
