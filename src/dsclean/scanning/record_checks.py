"""Runs the record rules on one record, in order. Later rules see the repairs of earlier ones."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress, repeat
from operator import not_
from typing import NamedTuple

from dsclean.model.boxes import Box
from dsclean.model.edits import DropBox, edited_box
from dsclean.model.faults import Fault
from dsclean.model.findings import Obstacle, Ruling
from dsclean.model.images import ImageFacts
from dsclean.model.records import Record
from dsclean.rules import RULES
from dsclean.rules.images import image_fault
from dsclean.rules.registry import Rule, Stage
from dsclean.rules.subject import Subject, called, make_subject, written
from dsclean.scanning.policy import ActiveRule, Policy
from dsclean.scanning.survey import Candidate, ShapeSurvey, has_unusual_shape, rules_to_survey
from dsclean.text.wording import short

_MOST_PASSES = 4


class CheckedRecord(NamedTuple):
    subject: Subject
    rulings: list[Ruling]


class CheckedBatch(NamedTuple):
    subjects: list[Subject]
    rulings: list[Sequence[Ruling]]  # for each subject
    with_rulings: list[CheckedRecord]


class RecordChecker:
    def __init__(self, policy: Policy, candidates: Sequence[Candidate] = ()) -> None:
        """Faults that matter only to the `candidates` are counted in `policy.unreported`."""
        self._policy, self._shapes = policy, ShapeSurvey(candidates, policy.unreported)
        surveyed = rules_to_survey(candidates)
        self._only_surveyed = {n for n in surveyed if not policy.is_needed(policy.rules[n])}
        self._sizes_allowed = policy.min_side, policy.max_pixels
        self._image_rules = policy.to_run(Stage.IMAGE, Stage.SIZE)
        self._label_rules = policy.to_run(Stage.LABELS)
        self._box_rules = policy.to_run(Stage.BOXES, Stage.ROUNDING, also=surveyed)
        self._rounding_rules = policy.to_run(Stage.ROUNDING, also=surveyed)
        self._later_rules = policy.to_run(Stage.RECORD, also=surveyed)

    def check(self, record: Record, image: ImageFacts | None, unit: int = 0) -> CheckedRecord:
        subject = make_subject(record, image, self._policy.settings, self._sizes_allowed)
        return self._check(subject, unit)

    def check_all(
        self, records: list[Record], images: list[ImageFacts | None], unit: int
    ) -> CheckedBatch:
        """Give the same results as `check` on each record, but faster."""
        settings, allowed = repeat(self._policy.settings), repeat(self._sizes_allowed)
        subjects = list(map(make_subject, records, images, settings, allowed))
        batch = CheckedBatch(subjects, [()] * len(subjects), [])
        sound = set(self._sound(subjects))
        for at, subject in enumerate(subjects):
            if subject not in sound:
                if (checked := self._check(subject, unit)).rulings:
                    batch.rulings[at] = checked.rulings
                    batch.with_rulings.append(checked)
            else:
                self._shapes.see(subject)
        return batch

    def finds_nothing(self, subject: Subject) -> bool:
        return bool(self._sound([subject])) and not has_unusual_shape(subject)

    def _sound(self, subjects: list[Subject]) -> list[Subject]:
        """Return subjects in which no rule finds a fault, and so need no rulings or repairs.

        The rules themselves decide that, so none can be passed over. It is quick because each
        rule runs on all the subjects in one built-in loop.
        """
        sound = [
            s
            for s in subjects
            if not (s.record.faults or s.doubtful or (s.image and s.image.trouble))
        ]
        sized = [subject for subject in sound if subject.image or subject.record.size]
        if suspects := set(sized).difference(_passing(self._image_rules, sized)):
            sound = [subject for subject in sound if subject not in suspects]
        return _passing([*self._label_rules, *self._rounding_rules, *self._later_rules], sound)

    def _check(self, subject: Subject, unit: int) -> CheckedRecord:
        record, image = subject.record, subject.image
        rulings: list[Ruling] = []
        checked = CheckedRecord(subject, rulings)
        trouble = image_fault(subject) if image and image.trouble else None
        for fault in [*record.faults, trouble] if trouble else record.faults:
            assert fault.cause, "a reader gives each fault a cause"
            if fault.box and fault.box.label.strip() in subject.settings.drop_labels:
                continue  # the box goes, whatever is wrong with it
            self._take(RULES[fault.cause.rule], [fault], checked, unit)
        if image or record.size:
            self._run(self._image_rules, checked, unit)
        self._run(self._label_rules, checked, unit)
        # One repair can call for another, so the rules see the values that will be written.
        for _ in range(_MOST_PASSES):
            before = len(rulings)
            self._run(self._box_rules if subject.doubtful else self._rounding_rules, checked, unit)
            if len(rulings) == before or not any(ruling.edit for ruling in rulings[before:]):
                break
        self._run(self._later_rules, checked, unit)
        self._shapes.see(subject)
        if rulings:
            _complete(checked)
        return checked

    def _run(self, rules: list[ActiveRule], checked: CheckedRecord, unit: int) -> None:
        subject = checked.subject
        for active in rules:
            # Nearly always there is no fault, and then no list is built.
            for first in (faults := iter(active.check(subject))):
                self._take(active.rule, [first, *faults], checked, unit)
                if first.box and active.rule.name in self._only_surveyed:
                    self._stop_running(active)  # one example is enough for a verdict

    def _stop_running(self, active: ActiveRule) -> None:
        self._box_rules = [other for other in self._box_rules if other is not active]
        self._rounding_rules = [other for other in self._rounding_rules if other is not active]

    def _take(self, rule: Rule, faults: list[Fault], checked: CheckedRecord, unit: int) -> None:
        """Rule on the faults, and update the boxes that later rules will see."""
        subject, rulings = checked
        record = subject.record
        ref = rulings[0].record if rulings else record.ref(unit)
        repeats = rule.stage in (Stage.BOXES, Stage.ROUNDING)
        earlier = {
            r.fault.box.at: r for r in rulings if repeats and r.rule == rule.name and r.fault.box
        }
        changed: dict[int, Box | None] = {}  # None hides a box from later rules
        for fault in faults:
            box = fault.box
            if box and box.at in earlier:
                if earlier[box.at].edit:  # its repair did not hold
                    earlier[box.at].remedy, earlier[box.at].edit = "quarantine", None
                    changed[box.at] = None
                continue
            ruling = self._policy.rule_on(rule.name, fault, ref, editable=record.style.editable)
            if ruling:
                rulings.append(ruling)
                changed |= {explained.at: None for explained in fault.explains}
            if box is None:
                continue
            if ruling and ruling.edit:
                changed[box.at] = edited_box(box, ruling.edit)
                subject.box_count -= isinstance(ruling.edit, DropBox)
            elif rule.settles or (repeats and ruling and ruling.remedy):
                changed[box.at] = None
        if changed:
            subject.set_boxes([new for box in subject.boxes if (new := changed.get(box.at, box))])


def _passing(rules: list[ActiveRule], subjects: list[Subject]) -> list[Subject]:
    for active in rules:
        if any(failed := list(map(any, map(active.check, subjects)))):
            subjects = list(compress(subjects, map(not_, failed)))
    return subjects


def _complete(checked: CheckedRecord) -> None:
    """Add to the rulings what only this process knows, because the record does not travel back."""
    subject, rulings = checked
    record = subject.record
    drops = [ruling for ruling in rulings if ruling.remedy == "drop-box"]
    if drops and subject.box_count <= 0:
        drops[-1].obstacle = Obstacle.NO_BOX_LEFT
    elif not record.droppable:
        for ruling in filter(lambda ruling: isinstance(ruling.edit, DropBox), rulings):
            ruling.obstacle = Obstacle.LISTS_TIED_TO_BOXES
    # A flag hides a frame's boxes, but its image is still loaded.
    maskable = record.maskable and (subject.image is None or subject.real is not None)
    for ruling in rulings:
        fault, box = ruling.fault, ruling.fault.box
        ruling.maskable = maskable and RULES[ruling.rule].stage != Stage.IMAGE
        if box and isinstance(ruling.edit, DropBox):
            old = f"{called(box, record.style)} {written(box, record.style)}"
            ruling.edit = replace(ruling.edit, old=old)
        origin = f" (made from {short(record.origin)})" if record.origin else ""
        ruling.fault = replace(
            fault,
            message=fault.message + origin,
            line=fault.line or (box.line if box else None) or (None if fault.path else record.line),
            path=fault.path or record.path,
            explains=(),
            box=replace(box, text=()) if box and ruling.severity == "error" else None,
        )
