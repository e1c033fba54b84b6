"""The rows of the page's two tables, findings and records. data.js gives the fields these names."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from dsclean.model.choices import Choice
from dsclean.model.edits import DropBox
from dsclean.model.findings import Evidence
from dsclean.model.outcomes import Outcome
from dsclean.model.records import Key
from dsclean.output.html.items import Found
from dsclean.output.html.privacy import Redact
from dsclean.output.html.rereading import Details, Reading
from dsclean.rules.decisions import DECISION_UNMATCHED, USER_QUARANTINE
from dsclean.scanning.marks import portable
from dsclean.scanning.overrule import is_about_one_record
from dsclean.scanning.result import Scan

_MOST_SPLITS = 20
_MOST_RELATED = 100
_OUTCOMES = {
    "repair": "repaired",
    "drop-box": "dropped",
    "quarantine": "quarantined",
    "leave-out": "left-out",
}


class RecordRow(NamedTuple):
    dataset: int
    file: str
    id: str  # "" if it is the file
    digest: str  # "" if the record was not checked, so that nothing can be decided
    copy: int | None
    copies: int | None
    image: str  # for an embedded image, the file that it was made from
    splits: list[str]
    labels: list[str]
    fate: str  # kept, repaired or quarantined
    usual: str  # its fate without the saved decision
    frame: str  # how a frame is quarantined: "mask" or "sequence"; "" for other records
    rules: list[str]  # of all its findings, listed or not
    fatal: list[str]  # those that a repair must settle too, or the record is quarantined
    saved: int | None  # its entry among the saved decisions


class FindingRow(NamedTuple):
    number: int
    dataset: int
    rule: str
    cause: str
    severity: str
    record: int | None
    path: str | None  # None if it is the record's file
    line: int | None
    problem: str
    rest: str  # of the message: what `clean` does
    related: list[str]
    outcome: str  # a key of OUTCOMES in outcomes.js
    usual: str  # the outcome of this fault alone, without a decision
    decidable: bool
    repair: str  # completes "clean …" if the user can choose a repair


class Rows:
    """Makes the rows of one dataset."""

    def __init__(
        self, dataset: int, scan: Scan, reading: Reading, saved: Sequence[Choice], redact: Redact
    ) -> None:
        self._dataset, self._scan, self._reading, self._redact = dataset, scan, reading, redact
        numbers = {_identity(choice): number for number, choice in enumerate(saved)}
        self._saved = {key: numbers.get(_identity(c)) for key, c in scan.choices.applied.items()}
        self._faults: dict[Key, list[Evidence]] = {}
        for each in scan.evidence:
            if each.key and each.finding.rule not in (USER_QUARANTINE, DECISION_UNMATCHED):
                self._faults.setdefault(each.key, []).append(each)
        self._repairable: dict[Key, set[str]] = {}

    def record(self, key: Key) -> RecordRow:
        details, mark, redact = self._reading.details[key], self._reading.marks[key], self._redact
        facts, faults = details.facts, self._faults.get(key, [])
        return RecordRow(
            self._dataset,
            mark.file,
            "" if mark.record == mark.file else mark.record,
            mark.digest if facts.selected else "",
            mark.copy,
            mark.copies,
            redact(portable(facts.image or details.origin)),
            [redact(split) for split in facts.splits[:_MOST_SPLITS]],
            [redact(label) for label in details.labels],
            _fate(self._scan.outcomes.get(key)),
            self._usual_fate(key),
            "" if facts.sequence is None else "mask" if details.maskable else "sequence",
            sorted({each.finding.rule for each in faults}),
            sorted({each.finding.rule for each in faults if each.usual_remedy == "quarantine"}),
            self._saved.get(key),
        )

    def finding(self, number: int, found: Found, record: int | None) -> FindingRow:
        evidence, redact = found.evidence, self._redact
        finding, key = evidence.finding, evidence.key
        cause = evidence.kind.cause if evidence.kind else None
        stands_for_others = bool(evidence.replaces) and not evidence.usual_remedy
        decidable = record is not None and is_about_one_record(
            finding.rule, cause, stands_for_others
        )
        repair = ""
        has_repair = evidence.repair or evidence.usual_remedy == "repair"
        if key and decidable and has_repair and finding.rule in self._repairable_rules(key):
            repair = "drops the box" if isinstance(evidence.repair, DropBox) else "repairs it"
        acting = self._acting_finding(evidence)
        return FindingRow(
            number,
            self._dataset,
            finding.rule,
            finding.cause or "",
            finding.severity,
            record,
            None
            if key and record is not None and finding.path == key[0]
            else redact(finding.path or ""),
            finding.line,
            redact(evidence.problem),
            redact(finding.message.removeprefix(evidence.problem)),
            [redact(name) for name in finding.related[:_MOST_RELATED]],
            _outcome(acting, self._scan.outcomes),
            _usual_outcome(acting),
            decidable,
            repair,
        )

    def _acting_finding(self, evidence: Evidence) -> Evidence:
        """Return the finding itself, or the error whose repair is also the repair of this one."""
        if not (evidence.key and evidence.edit) or evidence.usual_remedy or evidence.overruled:
            return evidence
        errors = (each for each in self._faults[evidence.key] if each.usual_remedy == "repair")
        return next((each for each in errors if each.edit is evidence.edit), evidence)

    def _usual_fate(self, key: Key) -> str:
        if key not in self._scan.choices.applied:
            return _fate(self._scan.outcomes.get(key))
        remedies = {each.usual_remedy for each in self._faults.get(key, ())} - {None}
        return "quarantined" if "quarantine" in remedies else "repaired" if remedies else "kept"

    def _repairable_rules(self, key: Key) -> set[str]:
        if key not in self._repairable:
            faults = self._faults.get(key, [])
            is_fatal = any(each.usual_remedy == "quarantine" for each in faults)
            goes_with_others = self._usual_fate(key) == "quarantined" and not is_fatal
            self._repairable[key] = {
                rule
                for rule in {each.finding.rule for each in faults}
                if not goes_with_others and _survives(rule, faults, self._reading.details[key])
            }
        return self._repairable[key]


def _survives(rule: str, faults: Sequence[Evidence], details: Details) -> bool:
    """Whether the record is kept, if this rule's faults and all of its errors are repaired."""
    wanted = [e for e in faults if e.usual_remedy or (e.finding.rule == rule and e.repair)]
    chosen = (each for each in wanted if each.usual_remedy in (None, "quarantine"))
    if not all(each.repair and (details.editable or each.box is None) for each in chosen):
        return False
    dropped = {each.box for each in wanted if isinstance(each.repair, DropBox)}
    return not dropped or (details.droppable and len(dropped) < details.boxes)


def _identity(choice: Choice) -> tuple[object, ...]:
    return choice.file, choice.record, choice.digest, choice.copy


def _fate(outcome: Outcome | None) -> str:
    return "kept" if outcome is None else "quarantined" if outcome.quarantined else "repaired"


def _outcome(evidence: Evidence, outcomes: Mapping[Key, Outcome]) -> str:
    """Say what becomes of this one fault, which is not always what becomes of its record."""
    finding = evidence.finding
    if evidence.key is None:
        return "file-repaired" if finding.remedy == "repair" else _usual_outcome(evidence)
    if _fate(outcomes.get(evidence.key)) == "quarantined":
        return "quarantined" if evidence.usual_remedy == "quarantine" else "gone"
    if finding.remedy == "quarantine":
        return "others-quarantined"
    return _OUTCOMES.get(finding.remedy or "", "refused" if finding.severity == "error" else "kept")


def _usual_outcome(evidence: Evidence) -> str:
    if evidence.finding.rule == USER_QUARANTINE:
        return "kept"
    is_error = (evidence.overruled or evidence.finding).severity == "error"
    return _OUTCOMES.get(evidence.usual_remedy or "", "refused" if is_error else "kept")
