"""What the top of the page says: the verdict, the fate of the records, and the counts by rule."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dsclean.model.edits import Unlist
from dsclean.model.findings import Finding
from dsclean.model.splits import is_evaluation
from dsclean.output.html.privacy import Redact
from dsclean.output.text import names_to_raise
from dsclean.report import Report, counts_line
from dsclean.scanning.policy import ActiveRule
from dsclean.scanning.result import Scan
from dsclean.text.wording import count

_MOST_NOTICES = 30
_REMEDIES = {
    "repair": "repairs",
    "drop-box": "drops the box",
    "quarantine": "quarantines",
    "leave-out": "leaves out",
}


class Verdict(NamedTuple):
    tone: str  # good, warning or error
    headline: str
    counts: str
    fates: dict[str, int]  # empty if an error has no remedy, so that they are not known
    notices: list[str]


class RuleRow(NamedTuple):
    rule: str
    severity: str
    total: int
    cleaning: str


class RuleSection(NamedTuple):
    name: str
    rows: list[RuleRow]  # one for each severity
    meaning: str  # the first sentence of `summary`
    summary: str
    details: list[str]  # paragraphs
    to_raise: str  # what to pass to --error, if `clean` does nothing now and then would


def verdict(report: Report, scans: Sequence[Scan], cleaned: bool, redact: Redact) -> Verdict:
    quarantined, fates = len(report.quarantined), {}
    if report.records and all(finding.remedy for finding in report.errors):
        kept = report.records - report.repaired - quarantined
        fates = {"kept": kept, "repaired": report.repaired, "quarantined": quarantined}
    sentences = [*report.skipped, *_sequences(scans), *report.notices][:_MOST_NOTICES]
    tone, headline = _headline(report, scans, cleaned)
    return Verdict(tone, headline, counts_line(report), fates, list(map(redact, sentences)))


def dataset_lines(report: Report, redact: Redact) -> list[tuple[str, str, str]]:
    """Return the name, the files and the counts of each dataset, if there are several."""
    return [
        (
            redact(own.title),
            redact(", ".join(own.contents.annotations if own.contents else ())),
            redact(f"could not be read: {own.failure}" if own.failure else counts_line(own)),
        )
        for own in report.datasets
    ]


def _headline(report: Report, scans: Sequence[Scan], cleaned: bool) -> tuple[str, str]:
    numbers = report.summary
    if cleaned:
        kept = report.records - numbers["quarantined"]
        return "good", f"Cleaned: {kept:,} of {count(report.records, 'record')} kept"
    if numbers["errors"]:
        return "error", f"Not ready for training: {count(numbers['errors'], 'error')}"
    if report.failures:
        return "error", f"{count(len(report.failures), 'dataset')} could not be read"
    if numbers["warnings"]:
        return "warning", f"No errors, but {count(numbers['warnings'], 'warning')} to look at"
    if any(e.overruled and e.overruled.severity == "error" for s in scans for e in s.evidence):
        return "good", "No errors but those that you chose to keep"
    return "good", "No errors in what was checked" if report.skipped else "Ready for training"


def _sequences(scans: Sequence[Scan]) -> Iterator[str]:
    """Yield a sentence on why more is quarantined than the findings show, if that is so."""
    blamed = {evidence.key for scan in scans for evidence in scan.evidence}
    number = sum(
        outcome.quarantined and outcome.record.sequence is not None and key not in blamed
        for scan in scans
        for key, outcome in scan.outcomes.items()
    )
    if number:
        frames = count(number, "frame")
        yield f"The quarantine includes {frames} with no fault, because it takes whole sequences."


def evaluation_changes(scans: Sequence[Scan], redact: Redact) -> dict[str, int]:
    """Return how many records cleaning changes in each evaluation split, even if that is none."""
    splits = {split for scan in scans for own in scan.splits for split in own}
    changed = Counter(
        split
        for scan in scans
        for outcome in scan.outcomes.values()
        if outcome.quarantined or not all(isinstance(edit, Unlist) for edit in outcome.edits)
        for split in outcome.record.splits
    )
    return {redact(split): changed[split] for split in sorted(filter(is_evaluation, splits))}


def rule_sections(findings: Sequence[Finding], scan: Scan) -> list[RuleSection]:
    by_rule: dict[str, dict[str, list[Finding]]] = {}
    for finding in findings:
        by_rule.setdefault(finding.rule, {}).setdefault(finding.severity, []).append(finding)
    sections = []
    for name, groups in by_rule.items():
        rows = [RuleRow(name, s, len(own), _what_clean_does(own)) for s, own in groups.items()]
        active = scan.policy.rules[name]
        summary, *details = _with_thresholds(active.rule.doc, active).split("\n\n")
        meaning = summary.replace("\n", " ").partition(". ")[0].rstrip(".")
        to_raise = names_to_raise(name, groups["warning"]) if "warning" in groups else []
        sections.append(RuleSection(name, rows, meaning, summary, details, ",".join(to_raise)))
    return sections


def _with_thresholds(text: str, active: ActiveRule) -> str:
    """Return a rule's documentation, with the current value after each setting that it names."""
    for name, value in active.options.items():
        if isinstance(value, int | float) and not isinstance(value, bool):
            setting = f"`{name.replace('_', '-')}`"
            text = text.replace(setting, f"{setting} ({value:,.10g})", 1)
    return text


def _what_clean_does(findings: Sequence[Finding]) -> str:
    nothing = "refuses" if findings[0].severity == "error" else "leaves alone"
    words = Counter(_REMEDIES.get(finding.remedy or "", nothing) for finding in findings)
    return ", ".join(f"{w} ({n:,})" if len(words) > 1 else w for w, n in words.most_common())
