"""What the settings make of a fault: its severity, and the remedy that it asks for."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from functools import lru_cache, partial
from typing import Any, NamedTuple, cast

from dsclean.model.causes import CAUSES, Cause
from dsclean.model.edits import (
    IMAGE_EDITS,
    DropBox,
    Edit,
    EditTypes,
    ImageEdit,
    Recode,
    single_edits,
)
from dsclean.model.faults import Fault
from dsclean.model.findings import SEVERITY_ORDER, Obstacle, Remedy, Ruling, Severity
from dsclean.model.loaders import Effect, FaultKind, Loader
from dsclean.model.records import RecordRef
from dsclean.model.settings import RuleSetting, Settings
from dsclean.rules import RULES, Rule
from dsclean.rules.registry import Stage
from dsclean.scanning.sightings import Sighting, Sightings, note
from dsclean.storage import paths


class ActiveRule(NamedTuple):
    """A rule with the settings applied."""

    rule: Rule
    severity: str  # a cause may have another
    options: Mapping[str, Any]
    check: Callable[[Any], Iterable[Any]]


class Policy:
    def __init__(self, settings: Settings, format_name: str, edits: EditTypes) -> None:
        """`edits` are those that the format can make. No other edit is ever planned.

        With `ImageEdit` among them, the copy holds the image files, so that those can be edited.
        """
        self.settings, self._edits = settings, edits | {Recode}
        self.unreported: Sightings = {}  # faults that got no ruling, though a trainer may mind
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
        self._loader_rules = rules_in(settings.loader) if settings.loader else set()
        self.max_pixels: float = self.rules["image-too-large"].options["max_pixels"]
        small = self.rules["image-too-small"]
        self.min_side: float = small.options["min_side"] if small.severity == "error" else 0

    def to_run(self, *stages: Stage, also: Collection[str] = ()) -> list[ActiveRule]:
        """`also` names rules that must run even if they are off."""
        found = [
            active
            for name, active in self.rules.items()
            if active.rule.stage in stages
            and active.rule.check
            and (name in also or self.is_needed(active))
        ]
        return sorted(found, key=lambda active: (active.rule.stage, active.rule.order))

    def severity(self, rule: str, cause: Cause | None) -> str:
        """A setting for the cause wins, then one for the rule, and then the defaults."""
        active = self.rules[rule]
        if cause is None:
            return active.severity
        if cause is Cause.TYPE_NOT_DECODABLE and active.options["decodable"]:
            own = self._setting(cause.public_name).severity or self._setting(rule).severity
            return own or "error"  # a list of types is a reason to turn the cause on
        if active.rule.is_quirk(cause):
            return self._setting(cause.public_name).severity or "off"
        return (
            self._setting(cause.public_name).severity
            or self._setting(rule).severity
            or active.rule.by_cause.get(cause, active.severity)
        )

    def rule_on(
        self, rule: str, fault: Fault, record: RecordRef | None, *, editable: bool = True
    ) -> Ruling | None:
        """Return None if the fault is ignored. Unless `editable`, no box can be changed."""
        usual = severity = self.severity(rule, fault.cause)
        effect = None
        if (loader := self.settings.loader) and not self._is_chosen(rule, fault.cause):
            effect = loader.effect(kind_of(rule, fault))
            least = self._severity_of(effect, fault, record)
            severity = min(usual, least, key=_WORST_FIRST.index)
        is_exempt = self._is_exempt(rule, fault, record)
        if severity == "off" or is_exempt:
            is_ignored = is_exempt or self._is_chosen(rule, fault.cause)
            note(self.unreported, Sighting(kind_of(rule, fault), is_ignored), fault, record)
            return None
        ruling = Ruling(fault, rule, cast(Severity, severity), record=record)
        ruling.box = fault.box.at if fault.box else None
        if severity != usual or (severity == "warning" and effect is not Effect.COPES):
            ruling.raised_by = effect
        if severity == "error":
            self._choose_remedy(ruling, editable or fault.box is None)
        if rule in self.settings.chosen_repairs and (editable or fault.box is None):
            self.repair(ruling)
        return ruling

    def is_error(self, fault: Fault) -> bool:
        """Whether a format's fault would be an error."""
        ruling = fault.cause and self.rule_on(fault.cause.rule, fault, None)
        return ruling is not None and ruling.severity == "error"

    def offer(self, ruling: Ruling) -> Edit | None:
        """Return the edit that a user can choose for a record, if the ruling makes none."""
        fault, rule = ruling.fault, RULES[ruling.rule]
        is_settled = ruling.obstacle or ruling.remedy in ("repair", "drop-box")
        if is_settled or ruling.record is None or fault.cause in rule.refuses:
            return None
        edit = fault.edit if "repair" in rule.remedies else None
        if edit is None and ruling.box is not None and "drop-box" in rule.remedies:
            edit = DropBox(ruling.box)
        return edit if edit and self.can_make(edit, ruling.record) else None

    def repair(self, ruling: Ruling) -> None:
        """Make the ruling ask for the edit that is on offer, because the user has chosen that."""
        if edit := self.offer(ruling):
            remedy: Remedy = "repair" if edit is ruling.fault.edit else "drop-box"
            ruling.overrule("repair", "error", remedy, edit)

    def _severity_of(self, effect: Effect | None, fault: Fault, record: RecordRef | None) -> str:
        """A silent loss is a warning. If a repair avoids it, it is an error, so that clean acts."""
        if effect in (None, Effect.COPES):
            return "off"
        is_repairable = fault.edit is not None and self.can_make(fault.edit, record)
        return "error" if effect is Effect.STOPS or is_repairable else "warning"

    def can_make(self, edit: Edit, record: RecordRef | None) -> bool:
        if isinstance(edit, ImageEdit) and record and record.image:
            # The copy holds only the images that are inside the dataset.
            is_declared = type(edit) in self._edits or type(edit) in IMAGE_EDITS
            return is_declared and ImageEdit in self._edits and paths.is_within_root(record.image)
        return all(type(one) in self._edits for one in single_edits(edit))

    def _is_chosen(self, rule: str, cause: Cause | None) -> bool:
        """Whether the user's own setting decides. It wins over what the loader does."""
        chosen = self.settings.chosen
        if not chosen or (cause and cause.public_name in chosen):
            return bool(chosen)
        is_quirk = RULES[rule].is_quirk(cause)
        return rule in chosen and not (is_quirk and self.rules[rule].severity == "error")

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
        if edit and editable and self.can_make(edit, ruling.record):
            ruling.remedy, ruling.edit = "repair" if edit is fault.edit else "drop-box", edit
        elif (
            ruling.record
            and wanted
            and not (wanted == "repair" and fault.cause in rule.never_quarantines)
        ):
            ruling.remedy = "quarantine"
            if isinstance(edit, ImageEdit) and type(edit) in self._edits | IMAGE_EDITS:
                ruling.obstacle = Obstacle.IMAGE_NOT_COPIED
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

    def runs_any(self, rules: Iterable[str]) -> bool:
        return any(self.is_needed(self.rules[name]) for name in rules)

    def is_needed(self, active: ActiveRule) -> bool:
        rule = active.rule
        if active.severity != "off" or rule.settles or rule.name in self._loader_rules:
            return True
        return any(self.severity(rule.name, cause) != "off" for cause in rule.causes)

    def _is_exempt(self, rule: str, fault: Fault, record: RecordRef | None) -> bool:
        # Ids that were shifted in some records only would be wrong in the others.
        if not self.settings.exempt or fault.cause is Cause.CLASS_ID_SHIFTED:
            return False
        names = (rule, fault.cause.public_name) if fault.cause else (rule,)
        where = (record.id, record.path, record.image) if record else (None, fault.path)
        return any(exemption.covers(names, *where) for exemption in self.settings.exempt)

    def _setting(self, name: str) -> RuleSetting:
        return self.settings.rules.get(name, _NOT_SET)


def kind_of(rule: str, fault: Fault) -> FaultKind:
    return _kind(rule, fault.cause, fault.variant)


@lru_cache(maxsize=1024)  # so that many findings share one
def _kind(rule: str, cause: Cause | None, variant: str) -> FaultKind:
    return FaultKind(rule, cause, variant, RULES[rule].is_quirk(cause))


def rules_in(loader: Loader) -> set[str]:
    """Return the rules that find what this loader does not cope with."""
    names = (key.partition(":")[0] for key, own in loader.effects.items() if own != Effect.COPES)
    return {CAUSES[name].rule if name in CAUSES else name for name in names}


_NOT_SET = RuleSetting()
_WORST_FIRST = (*SEVERITY_ORDER, "off")
