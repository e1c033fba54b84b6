"""The result of a scan or a clean."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from dsclean.errors import DatasetError
from dsclean.model.findings import Finding
from dsclean.text.wording import count, printable, quoted, some

SCHEMA_VERSION = 1
TRIAL_FORMAT = "loader"  # the `format` of a report from `trial`
_ERRORS_IN_EXCEPTION = 10


class Loss(NamedTuple):
    """A class or a split of which `clean` would remove over half of the records."""

    kind: str  # "class" or "split"
    name: str
    lost: int
    records: int
    rule: str  # the one that removes the most


class TrainerVerdict(NamedTuple):
    """What one trainer would do with the dataset as it is."""

    trainer: str
    # loads, stops, loses-records, loses-boxes, misreads, or unknown if its profile does not say
    verdict: str
    causes: tuple[str, ...] = ()  # the most frequent first, without those that the user ignores
    example: str = ""


@dataclass(repr=False)
class Report:
    """What a scan found. From `clean`, it describes the source, and what was done about it."""

    format: str | None  # None if the hook saw no dataset, or several formats
    findings: list[Finding]  # errors first; within a rule, worst first
    quarantined: list[str]  # ids of the records that `clean` quarantines
    records: int
    boxes: int
    repaired: int = 0  # records that `clean` edits and keeps
    skipped: list[str] = field(default_factory=list)  # checks that could not run
    notices: list[str] = field(default_factory=list)
    root: str = ""  # the folder or URL that the findings' paths are relative to
    _failing: list[Finding] = field(default_factory=list)
    _losses: tuple[Loss, ...] = ()
    _emptied: tuple[str, ...] = ()  # training splits that `clean` would leave with nothing to learn
    _way_out: str = ""  # what to do first, if `clean` must change a file that it cannot change
    trainers: tuple[TrainerVerdict, ...] = ()  # of this format; empty if a trainer was given

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]

    @property
    def warnings(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "warning"]

    @property
    def ok(self) -> bool:
        """Whether `dsclean scan` would exit with 0, given `strict` and `baseline`."""
        return not self._failing

    @property
    def summary(self) -> dict[str, int]:
        severities = Counter(finding.severity for finding in self.findings)
        return {
            "records": self.records,
            "boxes": self.boxes,
            "errors": severities["error"],
            "warnings": severities["warning"],
            "notes": severities["note"],
            "quarantined": len(self.quarantined),
            "repaired": self.repaired,
        }

    def raise_for_errors(self) -> None:
        """Raises DatasetError, which names the first few records, unless the report is `ok`."""
        if self.ok:
            return
        shown = [printable(str(finding)) for finding in self._failing[:_ERRORS_IN_EXCEPTION]]
        rest = len(self._failing) - len(shown)
        lines = [f"{counts_line(self)}:", *shown, *([f"… and {rest:,} more"] if rest else [])]
        raise DatasetError("\n".join(lines), self)

    def to_dict(self) -> dict[str, Any]:
        """Return the report as `--output-format json` prints it."""
        return {
            "schema_version": SCHEMA_VERSION,
            "format": self.format,
            "ok": self.ok,
            "summary": self.summary,
            "findings": [
                {
                    "rule": finding.rule,
                    "cause": finding.cause or finding.rule,
                    "severity": finding.severity,
                    "record": finding.record,
                    "path": finding.path,
                    "line": finding.line,
                    "message": finding.message,
                    "remedy": finding.remedy,
                    "related": list(finding.related),
                    **_trial_keys(finding),
                }
                for finding in self.findings
            ],
            "skipped": self.skipped,
            "notices": self.notices,
            "trainers": [{**own._asdict(), "causes": list(own.causes)} for own in self.trainers],
        }

    def _repr_html_(self) -> str:
        from dsclean.rules import RULES
        from dsclean.text.notebook import html_summary

        unchanged = self.records - self.repaired - len(self.quarantined)
        lines = [
            f"{counts_line(self)}.",
            f"Cleaning keeps {unchanged:,} unchanged, repairs {self.repaired:,} and quarantines "
            f"{len(self.quarantined):,}.",
        ]
        if self.format == TRIAL_FORMAT:
            lines[1] = f"{count(len(self.quarantined), 'sample')} to skip."
        counts = Counter((finding.rule, finding.severity) for finding in self.findings)
        rows = [
            (rule, severity, f"{number:,}", RULES[rule].summary.replace("`", ""))
            for (rule, severity), number in counts.items()
        ]
        verdict = "Passed" if self.ok else "Failed"
        return html_summary(verdict, lines, rows, [*self.skipped, *self.notices])

    def __repr__(self) -> str:
        return f"<Report {self.format}: {counts_line(self)}, {len(self.quarantined):,} quarantined>"


def _trial_keys(finding: Finding) -> dict[str, Any]:
    if finding.seed is None:
        return {}
    return {"seed": finding.seed, "files": list(finding.files), "exception": finding.exception}


def counts_line(report: Report) -> str:
    numbers = report.summary
    found = ", ".join(count(numbers[f"{word}s"], word) for word in ("error", "warning", "note"))
    return f"{found} in {count(report.records, 'record')} ({count(report.boxes, 'box')})"


def refusal(report: Report, max_quarantine: float) -> str | None:
    """Return why `clean` would write nothing, or None if it would write the copy."""
    if stuck := [finding for finding in report.errors if finding.remedy is None]:
        others = f" (and {len(stuck) - 1:,} more)" if stuck[1:] else ""
        return f"this error has no safe remedy{others}: {stuck[0]}"
    if len(report.quarantined) >= report.records:
        return "every record would be quarantined; see why with dsclean scan"
    if emptied := emptied_split(report):
        return f"{emptied}; see why with dsclean scan, and correct those errors in the source"
    if loss := loss_above(report, max_quarantine):
        return (
            f"{loss}, which suggests one cause behind them; see dsclean scan, or raise "
            f"--max-quarantine (now {max_quarantine:g}) to {share_needed(report):g}"
        )
    return None


def emptied_split(report: Report) -> str | None:
    """Describe the training splits that `clean` would empty. No setting allows that."""
    return (
        f"{some(report._emptied)} would have nothing left to train on" if report._emptied else None
    )


def loss_above(report: Report, max_quarantine: float) -> str | None:
    """Describe what `clean` would remove too much of: the dataset, a class or a split."""
    quarantined = len(report.quarantined)
    if quarantined > max_quarantine * report.records:
        return f"{quarantined:,} of {count(report.records, 'record')} would be quarantined"
    if heavy := [loss for loss in report._losses if loss.lost > max_quarantine * loss.records]:
        kind, name, lost, records, rule = heavy[0]
        others = f" (like {some(quoted(loss.name) for loss in heavy[1:])})" if heavy[1:] else ""
        return (
            f"the {kind} {quoted(name)}{others} would lose {lost:,} of its "
            f"{count(records, 'record')}, mostly to {rule}"
        )
    return None


def share_needed(report: Report) -> float:
    """Return the lowest `--max-quarantine`, in whole percent, under which no guard refuses."""
    parts = [
        (len(report.quarantined), report.records),
        *((loss.lost, loss.records) for loss in report._losses),
    ]
    # One percent more than fits exactly, so that rounding cannot matter.
    return min(1, max(100 * lost // max(records, 1) + 1 for lost, records in parts) / 100)
