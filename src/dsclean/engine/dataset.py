"""Applies what concerns more than one record: dataset rules, faults on files, sequences."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from dsclean import paths
from dsclean.engine.ledger import Ledger
from dsclean.engine.policy import Policy
from dsclean.model import Edit, Evidence, Fault, Finding, Key, Outcome
from dsclean.rules.registry import ADVISERS, Stage
from dsclean.rules.survey import DatasetFault, Row, Survey
from dsclean.storage import Tree
from dsclean.wording import count

_OF_THE_CAMERA = frozenset(
    {"image-wrong-type", "image-rotated", "image-aspect", "image-channels", "image-not-fetched"}
    | {"image-too-small", "image-too-large", "split-leak"}
)


@dataclass(slots=True)
class DatasetJudge:
    tree: Tree
    policy: Policy
    ledger: Ledger
    file_edits: dict[str, list[Edit]] = field(default_factory=dict)
    left_out: dict[str, tuple[str, str]] = field(default_factory=dict)  # path -> (rule, reason)

    def take_file_faults(self, faults: list[Fault]) -> None:
        # Units that share a file may each report its fault.
        for fault in {(f.rule, f.path, f.line, f.message): f for f in faults}.values():
            self._take(fault.rule, DatasetFault(fault))

    def run_rules(self, find_unlisted: bool) -> list[str]:
        """Returns the advice for the summary."""
        ledger = self.ledger
        survey = Survey(
            self.policy.settings,
            ledger.tally,
            ledger.evidence,
            ledger.rows,
            ledger.repeats,
            ledger.unlisted_images() if find_unlisted else [],
            self._is_quarantined,
            self._find_image_root,
        )
        # Duplicates come last, so that the copy which is kept is one that no other rule takes.
        order = {
            "dataset-layout": -2,
            "dataset-convention": -1,
            "split-leak": 1,
            "image-duplicate": 2,
        }
        for active in sorted(
            self.policy.to_run(Stage.DATASET), key=lambda a: order.get(a.rule.name, 0)
        ):
            for found in list(active.check(survey)):
                self._take(active.rule.name, found)
                if active.rule.name == "dataset-layout":
                    survey.unlisted = []  # those are the images that were looked for elsewhere
        return [sentence for advise in ADVISERS for sentence in advise(survey)]

    def merge_findings_on_frames(self) -> None:
        """One camera made all frames of a sequence, so what they have in common is said once."""
        alike = [e for e in self.ledger.evidence if e.finding.rule in _OF_THE_CAMERA]
        keys = {evidence.key for evidence in alike}
        rows = self.ledger.rows() if keys else ()
        sequences = {row.key: row.sequence for row in rows if row.sequence and row.key in keys}
        groups: dict[tuple[str, str, str], list[Evidence]] = {}
        for evidence in alike:
            if evidence.key in sequences:
                kind = evidence.finding.rule, evidence.finding.severity, sequences[evidence.key]
                groups.setdefault(kind, []).append(evidence)
        self.ledger.evidence[:] = [
            e
            for e in self.ledger.evidence
            if e.key not in sequences or e.finding.rule not in _OF_THE_CAMERA
        ]
        for first, *others in groups.values():
            if others:
                what, joint, does = first.finding.message.partition("; clean ")
                message = f"{what}, like {count(len(others), 'more frame')}{joint}{does}"
                first = first._replace(finding=replace(first.finding, message=message))
            self.ledger.evidence.append(first)

    def withhold_broken_sequences(self) -> None:
        """A frame that cannot be masked takes its sequence along: frames are never renumbered."""
        causes: dict[str, Outcome] = {}
        for outcome in self.ledger.outcomes.values():
            if outcome.quarantined and outcome.sequence is not None and not outcome.masked:
                causes.setdefault(outcome.sequence, outcome)
        for row in self.ledger.rows() if causes else ():
            if row.sequence in causes:
                cause, outcome = causes[row.sequence], self._outcome(row)
                outcome.masked = False
                if not outcome.reasons:
                    outcome.reasons.append(
                        (cause.reasons[0][0], f"its sequence is withheld for {cause.id}")
                    )
        for index, evidence in enumerate(self.ledger.evidence):
            own = self.ledger.outcomes.get(evidence.key) if evidence.key else None
            finding = evidence.finding
            if own and own.sequence is not None and finding.remedy == "quarantine":
                does = "masks the frame" if own.masked else "quarantines the whole sequence"
                message = f"{finding.message.rpartition('; clean ')[0]}; clean {does}"
                self.ledger.evidence[index] = evidence._replace(
                    finding=replace(finding, message=message)
                )

    def _take(self, name: str, found: DatasetFault) -> None:
        fault, row = found.fault, found.row
        path = fault.path or (row.path if row else None)
        ruling = self.policy.rule_on(
            name, fault, row.id if row else None, path, row.image if row else None
        )
        if ruling is None:
            return
        if row and not row.selected and fault.edit is None and found.withholds is None:
            ruling = ruling._replace(remedy=None, does=ruling.does and "cannot act outside --split")
        does, line = ruling.does, fault.line or (row.line if row else None)
        if ruling.edit:
            edits = self._outcome(row).edits if row else self.file_edits.setdefault(path or "", [])
            edits.append(ruling.edit._replace(rule=name, line=line))
        elif ruling.remedy == "leave-out" and path:
            self.left_out[path] = name, fault.message
        elif ruling.remedy == "quarantine" and row:
            does = fault.does if found.withholds else does
            for target in found.withholds or [row]:
                outcome = self._outcome(target)
                outcome.masked = False
                outcome.reasons.append(
                    (name, fault.message if target is row else f"as {row.id}: {fault.message}")
                )
        if found.replaces and ruling.severity == "error":
            self._withdraw(found.replaces)
        message = (
            f"{fault.message}; clean {does}"
            if does and (ruling.remedy or fault.does or row)
            else fault.message
        )
        finding = Finding(
            name,
            ruling.severity,
            row.id if row else None,
            path,
            line,
            message,
            ruling.remedy,
            fault.related,
        )
        place = (row.key, row.unit, None, row.splits) if row else (None, None, None, ())
        self.ledger.evidence.append(Evidence(finding, fault.weight, *place))

    def _withdraw(self, is_replaced: Callable[[Evidence], bool]) -> None:
        kept = []
        for evidence in self.ledger.evidence:
            if not is_replaced(evidence):
                kept.append(evidence)
            elif evidence.key and (outcome := self.ledger.outcomes.get(evidence.key)):
                rule = evidence.finding.rule
                outcome.reasons = [reason for reason in outcome.reasons if reason[0] != rule]
                outcome.edits = [edit for edit in outcome.edits if edit.rule != rule]
                if not outcome.reasons and not outcome.edits:
                    del self.ledger.outcomes[evidence.key]
        self.ledger.evidence[:] = kept

    def _outcome(self, row: Row) -> Outcome:
        new = Outcome(
            row.id, row.path, row.at, row.unit, row.image, row.files, row.splits, row.sequence
        )
        return self.ledger.outcomes.setdefault(row.key, new)

    def _is_quarantined(self, key: Key) -> bool:
        return key in self.ledger.outcomes and self.ledger.outcomes[key].quarantined

    def _find_image_root(self, row: Row) -> str | None:
        """Looks in the dataset, and just beside it."""
        name, store = row.image_name, self.tree.store
        top, root = store.from_top()
        above = Tree(top)
        beside = [
            paths.join(paths.parent(root), n) for n in above.peek(paths.parent(root)).folders[:50]
        ]
        inner = [paths.join(f, n) for f in [root, *beside] for n in above.peek(f).folders[:20]]
        for folder in self.tree.walked:
            if self.tree.is_file(paths.join(folder, name)):
                return store.real(folder)
        return next(
            (top.real(f) for f in [*beside, *inner] if above.is_file(paths.join(f, name))), None
        )
