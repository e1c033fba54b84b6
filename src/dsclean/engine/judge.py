"""Runs the record rules on one record, in order, applying repairs as it goes."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

from dsclean.engine.policy import QUARANTINES, Active, Policy, Ruling
from dsclean.model import Box, Edit, Evidence, Fault, Finding, ImageFacts, Outcome, Record
from dsclean.rules import RULES
from dsclean.rules.images import shared_trouble
from dsclean.rules.registry import Stage
from dsclean.rules.subject import Subject, called, make_subject, written
from dsclean.wording import short

_MOST_PASSES = 4


class Verdict(NamedTuple):
    subject: Subject
    evidence: list[Evidence]
    outcome: Outcome | None


@dataclass(slots=True)
class _Case:
    name: str
    fault: Fault
    ruling: Ruling


class Judge:
    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._sizes_allowed = policy.min_side, policy.max_pixels
        self._box_rules = policy.to_run(Stage.BOXES, Stage.ROUNDING)
        self._later_rules = policy.to_run(Stage.RECORD)
        self._earlier_rules = policy.to_run(Stage.IMAGE, Stage.SIZE, Stage.LABELS)

    def judge(self, record: Record, image: ImageFacts | None, unit: int = 0) -> Verdict:
        subject = make_subject(record, image, self._policy.settings, self._sizes_allowed)
        cases: list[_Case] = []
        trouble = shared_trouble(subject) if image and image.trouble else None
        for fault in [*record.faults, trouble] if trouble else record.faults:
            self._take(self._policy.rules[fault.rule], [fault], subject, cases)
        self._run(self._earlier_rules, subject, cases)
        # One repair can call for another, so the rules see the values that will be written.
        for _ in range(_MOST_PASSES):
            before = len(cases)
            self._run(self._box_rules, subject, cases)
            if not any(case.ruling.edit for case in cases[before:]):
                break
        self._run(self._later_rules, subject, cases)
        if not cases:
            return Verdict(subject, [], None)
        return Verdict(subject, *_conclude(subject, cases, unit))

    def _run(self, rules: list[Active], subject: Subject, cases: list[_Case]) -> None:
        for active in rules:
            for first in (faults := iter(active.check(subject))):
                self._take(active, [first, *faults], subject, cases)

    def _take(
        self, active: Active, faults: list[Fault], subject: Subject, cases: list[_Case]
    ) -> None:
        record, name = subject.record, active.rule.name
        repeatable = active.rule.stage in (Stage.BOXES, Stage.ROUNDING)
        earlier = (
            {c.fault.box.at: c for c in cases if c.name == name and c.fault.box}
            if repeatable
            else {}
        )
        changed: dict[int, Box | None] = {}
        for fault in faults:
            box = fault.box
            ruling = self._policy.rule_on(
                name, fault, record.id, record.path, record.image, editable=record.style.editable
            )
            if ruling and ruling.remedy == "drop-box" and not record.droppable:
                does = f"{QUARANTINES}, as its other lists cannot be shortened to match"
                ruling = Ruling("error", "quarantine", None, does)
            if box and box.at in earlier:
                if earlier[box.at].ruling.edit:  # its repair did not hold
                    earlier[box.at].ruling = Ruling("error", "quarantine", None, QUARANTINES)
                    changed[box.at] = None
                continue
            if ruling is not None:
                cases.append(_Case(name, fault, ruling))
                changed |= {explained.at: None for explained in fault.explains}
            if box is None:
                continue
            if ruling and ruling.edit:
                changed[box.at] = edited(box, ruling.edit)
                subject.box_count -= ruling.edit.action == "drop-box"
            elif active.rule.settles or (repeatable and ruling and ruling.remedy):
                changed[box.at] = None
        if changed:
            subject.set_boxes([new for box in subject.boxes if (new := changed.get(box.at, box))])


def edited(box: Box, edit: Edit) -> Box | None:
    if edit.action == "set-box":
        x1, y1, x2, y2 = edit.value
        return replace(box, x1=x1, y1=y1, x2=x2, y2=y2, text=())
    if edit.action == "set-label":
        return replace(box, label=edit.value)
    return None if edit.action == "drop-box" else box


def repaired_boxes(record: Record, edits: list[Edit]) -> list[Box]:
    boxes = {box.at: box for box in record.boxes}
    for edit in edits:
        if edit.box in boxes and (new := edited(boxes[edit.box], edit)):
            boxes[edit.box] = new
        elif edit.box in boxes:
            del boxes[edit.box]
    return list(boxes.values())


def _conclude(
    subject: Subject, cases: list[_Case], unit: int
) -> tuple[list[Evidence], Outcome | None]:
    record = subject.record
    drops = [case for case in cases if case.ruling.remedy == "drop-box"]
    if drops and subject.box_count <= 0:
        # Keeping it would teach the model that whatever was labelled here is background.
        drops[-1].ruling = Ruling("error", "quarantine", None, f"{QUARANTINES}, as no box is left")
    withheld = any(case.ruling.remedy == "quarantine" for case in cases)
    outcome = Outcome(
        record.id,
        record.path,
        record.at,
        unit,
        record.image,
        record.files,
        record.splits,
        record.sequence,
    )
    evidence = []
    for case in cases:
        fault, ruling, box = case.fault, case.ruling, case.fault.box
        line = fault.line or (box.line if box else None) or (None if fault.path else record.line)
        does = ruling.does
        if record.origin:
            fault = replace(fault, message=f"{fault.message} (made from {short(record.origin)})")
        if ruling.remedy == "quarantine":
            outcome.reasons.append((case.name, fault.message))
        elif ruling.edit and withheld:
            does = f"{QUARANTINES} for another error"
        elif ruling.edit:
            old = ruling.edit.old
            if box and ruling.edit.action == "drop-box":
                old = f"{called(box)} {written(box, record.style)}"
            outcome.edits.append(ruling.edit._replace(rule=case.name, line=line, old=old))
        finding = Finding(
            case.name,
            ruling.severity,
            record.id,
            fault.path or record.path,
            line,
            f"{fault.message}; clean {does}" if does else fault.message,
            ruling.remedy,
            fault.related,
        )
        evidence.append(
            Evidence(
                finding, fault.weight, record.key, unit, box.at if box else None, record.splits
            )
        )
    # A flag hides a frame's boxes, but its image is still loaded.
    image_is_sound = (subject.image is None or subject.real is not None) and not any(
        RULES[name].stage == Stage.IMAGE for name, _ in outcome.reasons
    )
    outcome.masked = withheld and record.maskable and image_is_sound
    return evidence, outcome if outcome.edits or outcome.reasons else None
